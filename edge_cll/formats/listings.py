"""Keep slots' lists within their limits, and make listings of Rasa's synonyms, lookups and regexes.

What cannot be used is skipped with a notice, so that the file's examples are still learned.
"""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

from edge_cll.errors import InputError
from edge_cll.examples import MAX_VALUES, Listing, Origin, check_slot_name, check_value
from edge_cll.formats.rows import UNKNOWN_ORIGIN, Notice, RasaList
from edge_cll.model.slots.automaton import check_pattern, compile_patterns
from edge_cll.wording import quoted


class Listings:
    """Converts the lists of one import. It keeps each slot within its limits over all of them."""

    def __init__(self) -> None:
        self._values: dict[str, set[str]] = defaultdict(set)
        self._patterns: dict[str, list[str]] = defaultdict(list)

    def convert(self, source: RasaList) -> Iterator[Listing | Notice]:
        """Yield a notice for each part that is skipped, and a listing of the rest, if any."""
        try:
            if source.kind == "regex":
                slot = check_slot_name(source.name)
                patterns = yield from self._admit_patterns(slot, source.entries)
                if patterns:
                    yield Listing(slot, patterns=patterns, origin=source.origin)
            elif source.kind == "lookup":
                slot, values = check_slot_name(source.name), _values(source.entries)
                self._admit_values(slot, values)
                if values:
                    yield Listing(slot, values, origin=source.origin)
            else:
                synonyms = {check_value(source.name): tuple(_values(source.entries))}
                yield Listing(None, synonyms, origin=source.origin)
        except InputError as error:
            yield Notice(source.origin, f"skipped a {source.kind}: {error}")

    def limit(self, listing: Listing) -> Iterator[Listing | Notice]:
        """Yield a reader's own listing without what would pass a limit, and a notice for that."""
        if listing.slot is None:
            yield listing
            return
        origin = listing.origin or UNKNOWN_ORIGIN
        try:
            self._admit_values(listing.slot, listing.values)
        except InputError as error:
            yield Notice(origin, f"skipped a list: {error}")
            return
        entries = [(origin, pattern) for pattern in listing.patterns]
        patterns = yield from self._admit_patterns(listing.slot, entries)
        # Closed without one of its patterns, the slot would refuse what the file allows.
        is_whole = set(listing.patterns) <= set(self._patterns[listing.slot])
        yield replace(listing, patterns=patterns, closed=listing.closed and is_whole)

    def _admit_values(self, slot: str, values: Iterable[str]) -> None:
        if len(self._values[slot].union(values)) > MAX_VALUES:
            raise InputError(f"{quoted(slot)} would pass the limit of {MAX_VALUES:,} values")
        self._values[slot].update(values)

    def _admit_patterns(
        self, slot: str, entries: list[tuple[Origin, str]]
    ) -> Generator[Notice, None, tuple[str, ...]]:
        """Return the patterns that are new to a slot, and yield a notice for each unusable one."""
        known = self._patterns[slot]
        before = len(known)
        for origin, pattern in entries:
            if pattern in known:
                continue
            try:
                check_pattern(pattern)
                if known:  # A slot's patterns share one table.
                    compile_patterns([*known, pattern])
                known.append(pattern)
            except InputError as error:
                yield Notice(origin, f"skipped a regex: {error}")
        return tuple(known[before:])


def _values(entries: list[tuple[Origin, str]]) -> dict[str, tuple[str, ...]]:
    """Return the entries that are not blank, once each, as values without synonyms."""
    return {check_value(text): () for _, text in entries if text.strip()}
