"""Solve the tagger in closed form, by ridge regression on the stored examples' words.

Three steps each fit what the one before leaves: what the slot head knows of a built-in type, then
what all the intents that have a slot say of it, and then what one intent's own examples say.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product, zip_longest
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array
from edge_cll.encoder.encoder import EncodedExample
from edge_cll.model.matrices import solve_symmetric
from edge_cll.model.slots.definition import TYPES
from edge_cll.model.slots.marks import STEP, marked_slots, traits
from edge_cll.model.slots.tagger import Columns
from edge_cll.model.state import Knowledge, Setup, Snapshot

SHARED_RIDGE, OWN_RIDGE = 1.0, 0.3
# How much a word's neighbours count beside itself, where no slot head says so.
_PLAIN_GAINS = np.array([0.5, 1, 0.5], np.float32)
# In an example with no marks, a word that scores this much as a value was probably overlooked.
OVERLOOKED = 0.25
# These bound a lesson's work. Sharing matters only while a slot has few examples.
MOST_OWN_WORDS, MOST_SHARED_WORDS = 6_000, 400
ENOUGH_MARKED = 30


class _Block(NamedTuple):
    """The N words of some examples."""

    features: Array  # [N, F]
    edges: Array  # [N + 1]: whether a sentence starts at the word, and true at the end
    slots: Array  # [N]: the number of each one's slot, or -1
    roles: Array  # [N, 3]: whether it is inside a value, starts one and ends one
    is_marked: Array  # [N]: whether its example has any marks

    def targets(self, slots: Sequence[int]) -> Array:
        """Return the scores [N, 3 Q] that are wanted for `slots` [Q]."""
        wanted = (self.slots[:, None] == np.array(slots))[:, :, None] & self.roles[:, None]
        return np.array(wanted.reshape(len(wanted), -1), np.float32)

    def windows(self) -> Array:
        """Return [N, 3 F], as `windows.window` does for each sentence."""
        size = self.features.shape[1]
        rows = np.empty((len(self.features), 3 * size), np.float32)
        rows[1:, :size], rows[:-1, -size:] = self.features[:-1], self.features[1:]
        rows[self.edges[:-1], :size] = rows[self.edges[1:], -size:] = 0
        rows[:, size:-size] = self.features
        return rows


class _Lessons:
    """The stored examples of each intent that has slots."""

    def __init__(self, knowledge: Knowledge, setup: Setup) -> None:
        self.slots = marked_slots(row.example for row in knowledge.stored)
        self.rows: dict[str, list[EncodedExample]] = {
            name: [] for name in knowledge.taught if name in self.slots
        }
        for row in knowledge.stored:
            for name in self.rows.keys() & row.example.intents:
                self.rows[name].append(row)
        self.marked = {
            name: [row for row in rows if row.example.spoken_slots]
            for name, rows in self.rows.items()
        }
        self.definitions = setup.definitions(knowledge.slots)
        self.owners: dict[str, list[str]] = defaultdict(list)
        for name in self.rows:
            for slot in self.slots[name]:
                self.owners[slot].append(name)

    def columns(self) -> list[tuple[str, str]]:
        """Return each column's intent and slot."""
        return [(name, slot) for name in self.rows for slot in self.slots[name]]

    def teachers(self, name: str, slot: str) -> tuple[str, ...]:
        """Return the intents whose examples show one of an intent's slots.

        Only those that have the slot do, since a song may be called "Lights Out".
        """
        return (name,) if len(self.marked[name]) >= ENOUGH_MARKED else tuple(self.owners[slot])

    def sources(self, name: str) -> list[object]:
        """Return all that an intent's weights are solved from."""
        return [
            (slot, self.definitions[slot].type, [self.rows[n] for n in self.teachers(name, slot)])
            for slot in self.slots.get(name, ())
        ]


def fit_columns(knowledge: Knowledge, setup: Setup, earlier: Snapshot | None = None) -> Columns:
    """Solve the tagger from the stored examples, which have `words` where an intent has slots.

    An intent keeps the weights that it had in an `earlier` state, if their sources are the same.
    """
    lessons = _Lessons(knowledge, setup)
    weights: dict[tuple[str, str], Array] = {}
    if earlier and earlier.slots and earlier.readout.columns:
        old = _Lessons(earlier.knowledge, earlier.setup)
        same = {name for name in lessons.rows if lessons.sources(name) == old.sources(name)}
        pairs = zip(old.columns(), earlier.readout.columns.weights, strict=True)
        weights = {column: own for column, own in pairs if column[0] in same}
    solver = _Solver(lessons, setup.slot_head)
    for name, slots in lessons.slots.items():
        if (name, slots[0]) not in weights:
            weights.update(zip(product([name], slots), solver.weights(name), strict=True))

    intents, columns = list(knowledge.taught), lessons.columns()
    described = {name: _traits(rows) for name, rows in lessons.rows.items()}
    return Columns(
        intents=np.array([intents.index(name) for name, _ in columns]),
        slots=np.array([solver.numbers[slot] for _, slot in columns]),
        weights=np.array([weights[column] for column in columns]),
        traits=np.array([described[name][slot] for name, slot in columns], np.float32),
        marks=np.array(list(_marks(knowledge.stored, solver.numbers)), np.int64).reshape(-1, 4),
    )


def shown_weights(knowledge: Knowledge, setup: Setup, slot: str, size: int) -> Array:
    """Return the weights [3 F, 3] from which a further intent with this slot would start.

    They are what its type and the stored examples say of it. `size` is F.
    """
    read = tuple(row for row in knowledge.stored if row.words)
    lessons, head = _Lessons(replace(knowledge, stored=read), setup), setup.slot_head
    if teachers := tuple(lessons.owners[slot]):
        return _Solver(lessons, head).shared_weights(teachers)[slot]
    kind = TYPES.index(setup.definitions([slot])[slot].type)
    return head["types"][:, kind] if head and kind else np.zeros((3 * size, 3), np.float32)


def window_gains(head: Mapping[str, Array], size: int) -> Array:
    """Return how much [3 F] each feature of a word and of its neighbours counts. `size` is F."""
    return head["gains"] if head else np.repeat(_PLAIN_GAINS, size)


class _Solver:
    """Solves intents' weights, and keeps what they share."""

    def __init__(self, lessons: _Lessons, head: Mapping[str, Array]) -> None:
        self._lessons, self._head = lessons, head
        self.numbers = {slot: number for number, slot in enumerate(lessons.definitions)}
        self._shared: dict[tuple[str, ...], dict[str, Array]] = {}

    def weights(self, name: str) -> Array:
        """Return the weights [Q, 3 F, 4] of one intent's slots."""
        slots = self._lessons.slots[name]
        block = _block(self._lessons.rows[name], self.numbers, MOST_OWN_WORDS)
        shown = [self.shared_weights(self._lessons.teachers(name, slot))[slot] for slot in slots]
        shared = np.stack(shown, axis=1)
        inputs = block.windows()
        scores = inputs @ shared.reshape(len(shared), -1)
        # Examples from before a slot was first marked must not teach that their values are none.
        counts = block.is_marked | (np.maximum(scores[:, ::3], 0).sum(axis=1) < OVERLOOKED)
        missing = block.targets([self.numbers[slot] for slot in slots]) - scores
        wanted = np.hstack([missing, block.slots[:, None] < 0])
        gains = window_gains(self._head, len(shared) // 3)
        inputs *= gains
        inputs[~counts] = 0
        solution = gains[:, None] * ridge(inputs, wanted, OWN_RIDGE)
        own = shared + solution[:, :-1].reshape(shared.shape)
        outside = np.broadcast_to(solution[:, -1:, None], (*shared.shape[:2], 1))
        return np.concatenate([own, outside], axis=2).transpose(1, 0, 2)

    def shared_weights(self, teachers: tuple[str, ...]) -> dict[str, Array]:
        """Return [3 F, 3] for each slot that these intents all have, from their marked examples."""
        if teachers in self._shared:
            return self._shared[teachers]
        lessons = self._lessons
        slots = sorted(set.intersection(*({*lessons.slots[name]} for name in teachers)))
        marked = (lessons.marked[name] for name in teachers)
        # Each intent has its turn, and the newest examples come last.
        rows = [row for turn in zip_longest(*map(reversed, marked)) for row in turn if row][::-1]
        block = _block(rows, self.numbers, MOST_SHARED_WORDS)
        size = block.features.shape[1]
        weights = np.zeros((3 * size, len(slots), 3), np.float32)
        wanted = block.targets([self.numbers[slot] for slot in slots])
        types = [TYPES.index(lessons.definitions[slot].type) for slot in slots]
        if self._head and any(types):
            weights += self._head["types"][:, types]
            wanted -= block.windows() @ weights.reshape(len(weights), -1)
        # This goes by a word alone, since its neighbours differ between intents.
        weights[size:-size] += ridge(block.features, wanted, SHARED_RIDGE).reshape(size, -1, 3)
        self._shared[teachers] = dict(zip(slots, weights.transpose(1, 0, 2), strict=True))
        return self._shared[teachers]


def ridge(inputs: Array, targets: Array, penalty: float) -> Array:
    """Return the weights [F, m] of ridge regression, by whichever of its two forms is smaller."""
    is_dual = len(inputs) < inputs.shape[1]
    gram = inputs @ inputs.T if is_dual else inputs.T @ inputs
    gram[np.diag_indices_from(gram)] += penalty
    wanted = targets.copy() if is_dual else inputs.T @ targets
    solution, _ = solve_symmetric(lambda own: gram[own, own.start :], wanted)
    return inputs.T @ solution if is_dual else solution


def _marks(rows: Sequence[EncodedExample], numbers: Mapping[str, int]) -> Iterator[list[int]]:
    """Yield the rows of `Columns.marks`."""
    for place, row in enumerate(rows):
        if not row.words:
            continue
        spoken, spans = row.example.spoken_slots, row.words.spans.tolist()
        if not spoken and (row.example.correction or row.example.fixed_slots):
            yield [place, -1, 0, 0]
        for number, span in enumerate(spoken):
            if own := [word for word, within in enumerate(spans) if within == number]:
                yield [place, numbers[span.name], own[0], own[-1]]


def _block(rows: Sequence[EncodedExample], numbers: Mapping[str, int], most: int) -> _Block:
    """Return the words of the last `rows` that have at most `most` together."""
    read = [(row.words, row.example) for row in rows if row.words]
    fitting = np.cumsum([len(words.spans) for words, _ in reversed(read)]) <= most
    read = read[-fitting.sum() :]
    sizes = [len(words.spans) for words, _ in read]
    spans = np.concatenate([words.spans for words, _ in read])
    names = [
        np.array([*(numbers[span.name] for span in own.spoken_slots), -1])[words.spans]
        for words, own in read
    ]
    edges = np.zeros(len(spans) + 1, bool)
    edges[np.cumsum([0, *sizes])] = True
    changes = edges | (np.diff(spans, prepend=-1, append=-1) != 0)
    return _Block(
        features=np.concatenate([words.features for words, _ in read]) * STEP,
        edges=edges,
        slots=np.concatenate(names),
        roles=np.stack([spans >= 0, changes[:-1], changes[1:]], axis=1),
        is_marked=np.repeat([bool(own.slots) for _, own in read], sizes),
    )


def _traits(rows: Sequence[EncodedExample]) -> dict[str, list[float]]:
    """Return the `traits` of each slot that one intent's `rows` mark."""
    values = defaultdict(list)
    for row in rows:
        for span in row.example.spoken_slots:
            values[span.name].append(row.example.text[span.start : span.end])
    return {slot: traits(own, len(rows)) for slot, own in values.items()}
