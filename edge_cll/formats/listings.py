"""Make listings of Rasa's synonyms, lookups and regexes, whether they come from YAML or JSON.

What cannot be used is skipped with a notice, so that the file's examples are still learned.
"""

from collections import defaultdict
from collections.abc import Iterator

from edge_cll.errors import InputError
from edge_cll.examples import MAX_VALUES, Listing, Origin, check_slot_name, check_value
from edge_cll.formats.rows import Notice, RasaList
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
                yield from self._convert_regex(source, check_slot_name(source.name))
            elif source.kind == "lookup":
                yield from self._convert_lookup(source, check_slot_name(source.name))
            else:
                synonyms = {check_value(source.name): tuple(_values(source.entries))}
                yield Listing(None, synonyms, origin=source.origin)
        except InputError as error:
            yield Notice(source.origin, f"skipped a {source.kind}: {error}")

    def _convert_lookup(self, source: RasaList, slot: str) -> Iterator[Listing]:
        values = _values(source.entries)
        if len(self._values[slot] | values.keys()) > MAX_VALUES:
            raise InputError(f"{quoted(slot)} would pass the limit of {MAX_VALUES:,} values")
        self._values[slot].update(values)
        if values:
            yield Listing(slot, values, origin=source.origin)

    def _convert_regex(self, source: RasaList, slot: str) -> Iterator[Listing | Notice]:
        known = self._patterns[slot]
        before = len(known)
        for origin, pattern in source.entries:
            if pattern in known:
                continue
            try:
                check_pattern(pattern)
                if known:  # A slot's patterns share one table.
                    compile_patterns([*known, pattern])
                known.append(pattern)
            except InputError as error:
                yield Notice(origin, f"skipped a regex: {error}")
        if known[before:]:
            yield Listing(slot, patterns=tuple(known[before:]), origin=source.origin)


def _values(entries: list[tuple[Origin, str]]) -> dict[str, tuple[str, ...]]:
    """Return the entries that are not blank, once each, as values without synonyms."""
    return {check_value(text): () for _, text in entries if text.strip()}
