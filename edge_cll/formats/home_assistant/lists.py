"""The three kinds of list in a template, and the slots that they become."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hassil.util import is_template

from edge_cll.errors import InputError
from edge_cll.examples import UNSAID, Listing, Origin, check_fixed_value, check_value
from edge_cll.formats.home_assistant.documents import (
    Fields,
    Misshapen,
    Text,
    entries_of,
    fields_of,
    meaning,
    text_of,
)
from edge_cll.wording import quoted

_FRACTIONS = {None: (), "halves": (0.5,), "tenths": tuple(n / 10 for n in range(1, 10))}


class Value(NamedTuple):
    """One entry of a list of values: the ways to say it, and what Home Assistant is to get."""

    spellings: Sequence[str]
    out: Any
    context: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Values:
    """A list of values."""

    entries: Sequence[Value]


@dataclass(frozen=True)
class Numbers:
    """A range. What is said is multiplied by the `multiplier`."""

    whole: range
    fractions: Sequence[float] = ()
    multiplier: float = 1

    @staticmethod
    def between(start: int, stop: int, step: int) -> "Numbers":
        """Return the range that includes both ends."""
        if step < 1 or not -1e15 < start <= stop < 1e15:
            raise InputError("a range must run from a lower to a higher number, by a step above 0")
        return Numbers(range(start, stop + 1, step))


@dataclass(frozen=True)
class Wildcard:
    """A list that any words may fill."""

    name: str


SlotList = Values | Numbers | Wildcard


def read_list(name: str, parts: Sequence[Any], spell: Callable[[Text], Sequence[str]]) -> SlotList:
    """Return the list that one or more files define. `spell` expands a value's template."""
    kinds = "`values:`, `range:` or `wildcard: true`"
    lists = [fields_of(part, kinds) for part in parts]
    given = [entry for own in lists if "values" in own for entry in entries_of(own, "values")]
    if entries := [value for entry in given for value in _read_value(entry, spell)]:
        return Values(entries)
    if ranges := [own["range"] for own in lists if "range" in own]:
        return _read_range(ranges)
    if any(meaning(own.get("wildcard")) for own in lists):
        return Wildcard(name)
    raise Misshapen(parts[-1], f"the list {quoted(name)} is empty; give it {kinds}")


def _read_range(parts: Sequence[Any]) -> Numbers:
    given = {k: meaning(v) for part in parts for k, v in fields_of(part, "numbers").items()}
    try:
        numbers = Numbers.between(int(given["from"]), int(given["to"]), int(given.get("step", 1)))
        multiplier = float(given.get("multiplier") or 1)
        return Numbers(numbers.whole, _FRACTIONS[given.get("fractions")], multiplier)
    except (KeyError, TypeError, ValueError, OverflowError, InputError):
        raise Misshapen(
            parts[-1],
            "the range cannot be read; give it whole numbers `from:` and `to:` in rising order, "
            "and halves or tenths as any `fractions:`",
        ) from None


def _read_value(entry: Any, spell: Callable[[Text], Sequence[str]]) -> list[Value]:
    """What is said is taken as it is written, so `on` and `007` are words even without quotes."""
    fields = entry if isinstance(entry, Fields) else {"in": entry}
    if "in" not in fields:
        raise Misshapen(entry, "the value has no `in:`; write `- in: WORDS`, and `out:` below it")
    said, out = text_of(fields["in"]), meaning(fields.get("out"))
    context = meaning(fields_of(fields.get("context"), "names and values"))
    try:
        spellings = [check_value(s) for s in (spell(said) if is_template(said) else [str(said)])]
        if out is None:
            return [Value([words], words, context) for words in spellings]
        return [Value(spellings, check_fixed_value("out", out), context)] if spellings else []
    except InputError as error:
        raise Misshapen(said, getattr(error, "problem", str(error))) from None


class SlotPlan:
    """How the lists that fill one slot become its type and its own list.

    Ours has one type, and one value for a spelling. A list that does not fit is `fixed`: its words
    are not marked, and each sentence gets its value as a fixed slot.
    """

    def __init__(self, uses: Mapping[SlotList, Sequence[str]]) -> None:
        """`uses` has the intent of each template that fills the slot from each list."""
        lists = sorted(uses, key=lambda own: -len(uses[own]))
        self.is_open = any(isinstance(own, Wildcard) for own in lists)
        worded = [own for own in lists if isinstance(own, Values)]
        has_numbers = any(isinstance(own, Numbers) for own in lists)
        self.is_number = not self.is_open and (has_numbers or _gives(lists[0], (int, float)))
        scaled = (own for own in lists if isinstance(own, Numbers) and own.multiplier != 1)
        # These intents' examples name a factor even if it is 1, so that the choice is an even one.
        self.multiplied_in = {intent for own in scaled for intent in uses[own]}
        self.is_closed = not (self.is_open or has_numbers)
        self.fixed: set[Values] = set()
        self._outs: dict[str, str] = {}
        served: set[str] = set()
        for own in worded:
            outs = {
                words.lower(): str(v.out) for v in reversed(own.entries) for words in v.spellings
            }
            agrees = all(self._outs.get(words, out) == out for words, out in outs.items())
            # Within one intent nothing tells two meanings apart, so the commoner list's stands.
            is_mixed = served.issuperset(uses[own])
            if (agrees or is_mixed) and _gives(own, (int, float) if self.is_number else (str,)):
                self._outs = outs | self._outs
                served.update(uses[own])
            else:
                self.fixed.add(own)
        self._listed = [own for own in worded if own not in self.fixed]

    def listings(self, slot: str, origin: Origin, may_close: bool) -> Iterator[Listing]:
        """Yield what the slot's definition gains, if anything."""
        values: dict[str, list[str]] = defaultdict(list)
        for spellings, out, _ in (entry for own in self._listed for entry in own.entries):
            values[str(out)] += [w for w in spellings if self._outs[w.lower()] == str(out) != w]
        for value, words in values.items():
            # "Garage door" gives `garage`, but "the garage lights" must open no door.
            if value.lower() not in self._outs and any(value in each.split() for each in words):
                words.append(UNSAID + value)
        if values or self.is_number or self.is_open:
            yield Listing(
                slot,
                {value: tuple(dict.fromkeys(words)) for value, words in values.items()},
                origin=origin,
                type="number" if self.is_number else "text",
                closed=self.is_closed if may_close else None,
            )


def _gives(own: SlotList, types: tuple[type, ...]) -> bool:
    """Tell whether it is a list of values whose outs all have one of these types."""
    if not isinstance(own, Values):
        return False
    return all(type(value.out) in types and str(value.out).strip() for value in own.entries)
