"""Turn the decision's tables of commands and slots into results, with their words and values."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from edge_cll.encoder.tokens import Tokens
from edge_cll.examples import TIMES
from edge_cll.model.slots.fixed import Combination
from edge_cll.model.state import Snapshot
from edge_cll.results import Command, Slot

Table = Sequence[Sequence[int]]

_ACCENTS = re.compile("[\u0300-\u036f]*")
_PART_OF_DAY = "(?i)morning|afternoon|evening|tonight|night"


def read_commands(
    now: Snapshot,
    text: str,
    tokens: Tokens,
    scores: Sequence[float],
    commands: Table,
    slots: Table,
    clock: datetime | None,
) -> list[Command]:
    """Return the commands that the tables of a `Decision` give. `scores` are the intents'."""
    found = []
    for number, (column, first, after, *choice) in enumerate(commands):
        own = [_slot(now, text, tokens, *row[1:]) for row in slots if row[0] == number]
        span = locate(text, tokens, first, after)
        own = _typed(now, own, clock)
        if now.chooser and any(choice):
            own = _with_fixed(own, now.chooser.combinations[choice[0] - 1], span[1])
        found.append(Command(now.intents[column], scores[column], *span, own))
    return found


def _with_fixed(spoken: list[Slot], fixed: Combination, end: int) -> list[Slot]:
    """Add the fixed slots that no words fill, and multiply by those that are factors."""
    slots = list(spoken)
    for name, _, _, value in fixed:
        if name.endswith(TIMES):
            slots = [_times(slot, value) if slot.name + TIMES == name else slot for slot in slots]
        elif all(slot.name != name for slot in spoken):
            slots.append(
                Slot(name, "", list(value) if isinstance(value, tuple) else value, end, end)
            )
    return slots


def _times(slot: Slot, factor: Any) -> Slot:
    if not isinstance(slot.value, int | float):
        return slot
    product = round(slot.value * factor, 9)  # 35 times 0.01 is not quite 0.35.
    return replace(slot, value=int(product) if product % 1 == 0 else product)


def locate(text: str, tokens: Tokens, first: int, after: int) -> tuple[int, int]:
    """Return where the words of the tokens from `first` up to `after` start and end."""
    encoding = tokens.encoding
    edges = (encoding.word_to_chars(encoding.token_to_word(at)) for at in (first, after - 1))
    return next(edges)[0], _with_accents(text, next(edges)[1])


def _slot(
    now: Snapshot, text: str, tokens: Tokens, slot: int, first: int, after: int, listed: int
) -> Slot:
    """Return a slot whose value is the listed one, or else its words."""
    assert now.model.tagger
    name, definition = list(now.slots.items())[slot]
    end = _with_accents(text, tokens.encoding.token_to_chars(after - 1)[1])
    # Some tokenisers count the space before a word as part of it.
    words = text[tokens.encoding.token_to_chars(first)[0] : end].lstrip()
    value = definition.value(listed - now.model.tagger.lists.firsts[slot]) if listed else words
    return Slot(name, words, value, end - len(words), end)


def _with_accents(text: str, end: int) -> int:
    """Move the `end` of a word past any accents that follow its last letter in pieces."""
    accents = _ACCENTS.match(text, end)
    return accents.end() if accents else end


def _typed(now: Snapshot, slots: list[Slot], clock: datetime | None) -> list[Slot]:
    """Give one command's slots the values of their types."""
    types = [now.slots[slot.name].type for slot in slots]
    if {*types} <= {"text"}:
        return slots
    from edge_cll.model.slots.types import typed_value  # Late, since it is slow to import.

    # In "at 7 tonight", the date's words say which half of the day the time is in.
    dates = " ".join(slot.text for slot, kind in zip(slots, types, strict=True) if kind == "date")
    parts_of_day, moment = re.findall(_PART_OF_DAY, dates), clock or datetime.now()

    def typed(slot: Slot, kind: str) -> Slot:
        value = typed_value(kind, str(slot.value), moment)
        if kind == "time" and len(parts_of_day) == 1:
            value = typed_value(kind, f"{slot.value} {parts_of_day[0]}", moment) or value
        return replace(slot, value=value)

    pairs = zip(slots, types, strict=True)
    return [slot if kind == "text" else typed(slot, kind) for slot, kind in pairs]
