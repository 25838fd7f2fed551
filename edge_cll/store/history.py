"""The undo history. A step is the state before a change, told by way of the state after it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from edge_cll.arrays import Array
from edge_cll.encoder.encoder import EncodedExample, Encoder
from edge_cll.encoder.tokens import TokenIds
from edge_cll.examples import Example, Span
from edge_cll.model import traces
from edge_cll.model.slots.definition import Definition
from edge_cll.model.state import Centroid, Knowledge, Setup
from edge_cll.store.failures import decoding
from edge_cll.store.tables import Tables

# Older steps go past this many, at a second large one, or once they hold more examples than the
# memory does.
MOST_STEPS = 20
LARGE_BYTES = 128_000

Row = TypeVar("Row", EncodedExample, Centroid)


class Step(NamedTuple):
    """In `record`, a row that the change kept is its place afterwards, and any other is in full.

    `arrays` hold the vectors and traces of such centroids, and `sentences` counts such examples.
    Sentences are encoded again when they come back.
    """

    action: str
    record: dict[str, Any]
    arrays: Mapping[str, Array]
    sentences: int

    @property
    def trained(self) -> bool:
        """Whether the change was an SCN update, whose `difference` goes back with it."""
        return "tuning" in self.record


class _Entry(NamedTuple):
    """What can be known of a stored step without reading its record."""

    name: str  # A number, which grows with each step
    action: str
    size: int  # In bytes, with its arrays
    sentences: int


class History:
    """The steps in a store's tables, for use in a transaction."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def push(self, step: Step, memory: int) -> None:
        """Add a step before its change is written, since one of SCN's keeps the `difference`."""
        tables = self._tables
        record = json.dumps(step.record)
        with decoding(tables.database.path):
            difference = tables.read_arrays("difference") if step.trained else {}
            arrays = [*step.arrays.values(), *difference.values()]
            size = len(record) + sum(array.nbytes for array in arrays)
            earlier = self._entries()
            name = str(int(earlier[0].name) + 1) if earlier else "1"
            entries = [_Entry(name, step.action, size, step.sentences), *earlier]
            costs = [(entry.size, entry.sentences) for entry in entries]
            outdated = entries[count_to_keep(costs, memory) :]
        for entry in outdated:
            self._delete(entry.name)
        tables.write("history", [(step.action, size, step.sentences, record)], name)
        tables.write_arrays(f"step {name}", step.arrays)
        tables.write_arrays(f"difference {name}", difference)

    def pop(self) -> tuple[Step, dict[str, Array]] | None:
        """Take out the last step, and return it with the `difference` from before it trained."""
        entries = self._entries()
        if not entries:
            return None
        last = entries[0]
        arrays = self._tables.read_arrays(f"step {last.name}")
        step = Step(last.action, self._read_record(last.name), arrays, last.sentences)
        difference = self._tables.read_arrays(f"difference {last.name}")
        self._delete(last.name)
        return step, difference

    def clear(self) -> None:
        for entry in self._entries():
            self._delete(entry.name)
        self._tables.delete("history")  # This also overwrites the unused space of its pages.

    def actions(self) -> list[str]:
        """Return what each step would take back, latest first."""
        return [entry.action for entry in self._entries()]

    def contents(self) -> set[str | TokenIds]:
        """Return the intents' names and the examples' token ids that the steps hold."""
        found: set[str | TokenIds] = set()
        for entry in self._entries():
            record = self._read_record(entry.name)
            found.update(name for name, _ in record["taught"])
            found.update(tuple(row[3]) for row in record["stored"] if isinstance(row, list))
        return found

    def _entries(self) -> list[_Entry]:
        """Return the steps, latest first."""
        if not self._tables.has("history"):
            return []
        query = "SELECT step, action, size, sentences FROM history ORDER BY -step"
        return [_Entry(*row) for row in self._tables.database.execute(query)]

    def _read_record(self, name: str) -> Any:
        [(_, _, _, record)] = self._tables.read("history", name)
        return json.loads(record)

    def _delete(self, name: str) -> None:
        self._tables.delete("history", name)
        self._tables.delete("arrays", f"step {name}")
        self._tables.delete("arrays", f"difference {name}")


def step_back(
    action: str,
    setup: Setup,
    before: Knowledge,
    new_setup: Setup,
    after: Knowledge,
    renamed: tuple[str, str] | None = None,
) -> Step:
    """Return the step that leads from `after` back to `before`, and takes back any renaming."""
    record: dict[str, Any] = {
        "taught": list(before.taught.items()),
        "stored": _places_or_fields(before.stored, after.stored),
        "names": _places_or_fields(before.names, after.names),
        "centroids": _places_or_fields(before.centroids, after.centroids),
    }
    if before.imports != after.imports:
        record["imports"] = dict(before.imports)
    if changed := changed_slots(setup, new_setup):
        record["slots"] = {name: _definition_fields(setup.slots.get(name)) for name in changed}
    if renamed:
        earlier = {name: setup.thresholds.get(name) for name in renamed if name in before.taught}
        record["thresholds"] = [earlier, renamed[1], new_setup.thresholds.get(renamed[1])]
    if not setup.encodes_as(new_setup):
        record |= {"tuning": setup.tuning, "updates": setup.updates}
    kept = set(after.centroids)
    lost = [row for row in before.centroids if row not in kept]
    arrays = {
        "vectors": np.array([row.vector for row in lost], np.float16),
        "traces": traces.packed([row.trace for row in lost]),
    }
    return Step(action, record, arrays, sum(isinstance(row, list) for row in record["stored"]))


def changed_slots(before: Setup, after: Setup) -> list[str]:
    """Return the names of the slots that a change has defined anew."""
    return [name for name, own in after.slots.items() if own is not before.slots.get(name)]


def restored(
    step: Step, setup: Setup, after: Knowledge, encoder: Encoder
) -> tuple[Setup, Knowledge]:
    """Return the state before `step`, its read-out still to solve. `encoder` is that state's."""
    record = step.record
    lost = zip(step.arrays["vectors"], traces.unpacked(step.arrays["traces"]), strict=True)

    def sentence(
        text: str, intents: list[str], correction: bool, ids: list[int], *spans: list[Any]
    ) -> EncodedExample:
        [vector] = encoder.encode([tuple(ids)])
        example = Example(text, tuple(intents), correction, slots=tuple(map(Span.from_json, spans)))
        return EncodedExample(example, tuple(ids), vector)

    def centroid(weight: int, counts: Mapping[str, int]) -> Centroid:
        vector, trace = next(lost)
        return Centroid(vector, weight, counts, trace)

    def rows(name: str, later: Sequence[Row], make: Any = sentence) -> tuple[Row, ...]:
        return tuple(later[row] if isinstance(row, int) else make(*row) for row in record[name])

    before = Knowledge(
        taught=dict(record["taught"]),
        stored=rows("stored", after.stored),
        names=rows("names", after.names),
        centroids=rows("centroids", after.centroids, centroid),
        imports=record.get("imports", after.imports),
    )
    if "thresholds" in record:
        setup = replace(setup, thresholds=before_renaming(setup.thresholds, *record["thresholds"]))
    if "slots" in record:
        setup = replace(setup, slots=_slots_before(setup.slots, record["slots"], encoder))
    if step.trained:
        stored, names, background = (
            tuple(sentence(*_fields(row)) for row in each)
            for each in (before.stored, before.names, setup.background)
        )
        before = replace(before, stored=stored, names=names)
        setup = replace(
            setup, tuning=record["tuning"], updates=record["updates"], background=background
        )
    return setup, before


def _definition_fields(own: Definition | None) -> list[Any] | None:
    return [own.type, own.closed, own.patterns, own.values()] if own else None


def _slots_before(
    present: Mapping[str, Definition], changed: Mapping[str, Any], encoder: Encoder
) -> dict[str, Definition]:
    """Return the slots with the `changed` ones as their `_definition_fields` give them."""
    from edge_cll.model.slots.indexing import build_definition  # Late, since no query needs it.

    return {
        name: build_definition(encoder, *changed[name])[0] if name in changed else own
        for name, own in present.items()
        if changed.get(name, own)
    }


def before_renaming(
    present: Mapping[str, float], earlier: Mapping[str, float | None], new: str, given: float | None
) -> dict[str, float]:
    """Return the intents' thresholds once a renaming to `new` has been taken back.

    The renaming found the `earlier` ones, and left `new` with `given`. If the user has changed that
    since, their choice goes to the earlier names.
    """
    if present.get(new) != given:
        earlier = dict.fromkeys(earlier, present.get(new))
    thresholds = {**present, new: None, **earlier}
    return {name: threshold for name, threshold in thresholds.items() if threshold is not None}


def count_to_keep(costs: Sequence[tuple[int, int]], memory: int) -> int:
    """Return how many steps stay, given the bytes and the sentences of each, latest first.

    The latest always stays.
    """
    large_steps = np.cumsum([size > LARGE_BYTES for size, _ in costs])
    sentences = np.cumsum([count for _, count in costs])
    fitting = int(np.sum((large_steps < 2) & (sentences <= memory)))
    return min(MOST_STEPS, max(1, fitting))


def _places_or_fields(rows: Sequence[Row], later: Sequence[Row]) -> list[Any]:
    """Return each row's place in `later` or, if it is not there, its fields."""
    places = {row: place for place, row in enumerate(later)}
    known = set(rows)
    others = {_identity(row): place for row, place in places.items() if row not in known}
    told: list[Any] = []
    for row in rows:
        place = places[row] if row in places else others.get(_identity(row))
        told.append(_fields(row) if place is None else place)
    return told


def _identity(row: EncodedExample | Centroid) -> object:
    """A sentence stays the same one when an SCN update encodes it again."""
    return row if isinstance(row, Centroid) else (row.example, row.ids)


def _fields(row: EncodedExample | Centroid) -> list[Any]:
    if isinstance(row, Centroid):
        return [row.weight, dict(row.counts)]
    example = row.example
    return [example.text, example.intents, example.correction, row.ids, *example.slots]
