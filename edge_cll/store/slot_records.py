"""Slots' definitions and examples' marks, to and from a store's tables."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from edge_cll.encoder.encoder import EncodedExample, MarkedWords
from edge_cll.examples import Span
from edge_cll.model.slots.definition import EMPTY_INDEX, TYPES, Definition
from edge_cll.store.tables import Tables


def read_definitions(tables: Tables) -> dict[str, Definition]:
    """Return the slots that were defined, by name."""
    arrays, slots = tables.read_arrays("lists"), {}
    for number, (name, kind, closed, patterns, lines) in enumerate(list(tables.read("slots"))):
        if kind not in TYPES:
            raise ValueError("a slot's type is not valid")
        index = {part: arrays[f"{number}.{part}"] for part in EMPTY_INDEX}
        slots[name] = Definition(kind, bool(closed), tuple(json.loads(patterns)), lines, index)
    return slots


def write_definitions(tables: Tables, slots: Mapping[str, Definition]) -> None:
    """Write the whole table, which leaves no copy of a removed value in its pages."""
    rows = [
        (name, own.type, int(own.closed), json.dumps(own.patterns), own.lines)
        for name, own in slots.items()
    ]
    tables.write("slots", rows)
    indexes = enumerate(own.index for own in slots.values())
    tables.write_arrays("lists", {f"{n}.{part}": own[part] for n, own in indexes for part in own})


def with_marks(tables: Tables, stored: Sequence[EncodedExample]) -> tuple[EncodedExample, ...]:
    """Return the stored examples with their slots and their words."""
    rows = list(stored)
    for place, spans in list(tables.read("marks")):
        slots = tuple(map(Span.from_json, json.loads(spans)))
        rows[place] = replace(rows[place], example=replace(rows[place].example, slots=slots))
    if arrays := tables.read_arrays("words"):
        ends = arrays["counts"].cumsum()
        for place in np.flatnonzero(arrays["counts"]):
            own = slice(ends[place] - arrays["counts"][place], ends[place])
            words = MarkedWords(arrays["features"][own], arrays["spans"][own])
            rows[place] = replace(rows[place], words=words)
    return tuple(rows)


def write_marks(tables: Tables, stored: Sequence[EncodedExample]) -> None:
    """Write what `with_marks` reads."""
    marks = ((place, row.example.slots) for place, row in enumerate(stored))
    tables.write("marks", ((place, json.dumps(spans)) for place, spans in marks if spans))
    arrays = {}
    if read := [row.words for row in stored if row.words]:
        arrays = {
            "features": np.concatenate([words.features for words in read]),
            "spans": np.concatenate([words.spans for words in read]),
            "counts": np.array([len(row.words.spans) if row.words else 0 for row in stored]),
        }
    tables.write_arrays("words", arrays)
