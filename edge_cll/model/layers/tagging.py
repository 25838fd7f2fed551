"""Fit the tagger's columns for the intents that a layer has examples of.

The steps are those of `slots/fitting.py`. A column of the base starts from its own weights, and a
new one from what the base and the layer's other intents say of its slot.
"""

from typing import NamedTuple

import numpy as np

from edge_cll.arrays import (
    Array,
    as_table,
    branch,
    count_to,
    for_each,
    look_up,
    ones_at,
    positions,
    solve_by_products,
    take,
)
from edge_cll.model.layers.base import KnownSlots
from edge_cll.model.layers.rows import CORRECTION, Rows
from edge_cll.model.slots.fitting import OVERLOOKED, OWN_RIDGE, SHARED_RIDGE
from edge_cll.model.slots.marks import traits_of
from edge_cll.model.slots.tagger import Columns

# These bound a lesson's work. The newest words count.
MOST_OWN_WORDS, MOST_SHARED_WORDS = 800, 200
STEPS = 14


class _Words(NamedTuple):
    """The W words of all rows."""

    rows: Array  # [W]: each one's row
    features: Array  # [W, F]
    windows: Array  # [W, 3]: the word before, itself and the one after, or else the blank row's
    slots: Array  # [W]: its slot's number, or -1
    roles: Array  # [W, 3]: whether it is inside a value, starts one and ends one
    is_marked: Array  # [W]: whether its example has any marks

    def last(self, of_rows: Array, most: int) -> Array:
        """Return the places of the last `most` words of the rows that `of_rows` [N] marks."""
        places: Array = of_rows[self.rows].nonzero()[0][-most:]
        return places

    def inputs(self, places: Array, size: int) -> Array:
        """Return [n, 3 F] for the words in `places`. `size` is 3 F."""
        return self.features[self.windows[places].ravel()].reshape(-1, size)

    def targets(self, places: Array, slot: Array) -> Array:
        """Return the scores [n, 3] that are wanted for a slot."""
        wanted = (self.slots[places] == slot)[:, None] & self.roles[places]
        targets: Array = wanted.astype(np.float32)
        return targets


def fit_slots(known: KnownSlots, rows: Rows, spans: Array, first_row: int) -> Columns:
    """Return the base's columns and the layer's, whose examples are numbered from `first_row`."""
    base = known.columns
    # A span of no row spares all that follows the case of none.
    spans = np.concatenate([spans, np.array([[-1, len(known.definitions), 0, 0]])])
    slots = count_to(spans[:, 1].max() + 1)
    word_rows = (rows.features.words[:, 0] == 1).cumsum() - 1
    firsts, ends = rows.features.words[:, 0], rows.features.words[:, 1]
    members = (word_rows == spans[:, :1]) & (ends > spans[:, 2:3]) & (firsts < spans[:, 3:4])
    has_words = members.any(axis=1)
    marked = ones_at(spans[:, 0][has_words], spans[:, 1][has_words], rows.kinds, slots)
    has_slot = _intents_with_slots(base, rows, marked)
    is_refitted = rows.counts > 0
    is_fitted = has_slot & is_refitted[:, None]  # [C, S]
    pairs = is_fitted.nonzero()

    def fitted() -> tuple[Array, Array]:
        words = _words(rows, word_rows, spans, members, marked)
        intents, own_slots = pairs[0], pairs[1]
        examples = rows.labels.T[intents] * rows.is_example  # [Q, N]
        earlier = (intents[:, None] == base.intents) & (own_slots[:, None] == base.slots)
        is_new = (earlier.sum(axis=1) == 0)[:, None]
        teachers = rows.labels @ has_slot * marked.sum(axis=1, keepdims=True) > 0  # [N, S]
        starts = _shared(known, words, teachers, own_slots) * is_new[:, :, None]
        traits = _traits(rows, spans, members, examples, own_slots) * is_new
        if len(base.intents):
            places = earlier.argmax(axis=1)
            starts = starts + take(base.weights, places) * ~is_new[:, :, None]
            traits = traits + take(base.traits, places) * ~is_new

        def own(column: Array) -> Array:
            return _own(known, words, examples[column] > 0, own_slots[column], starts[column])

        return for_each(own, positions(intents), base.weights.shape[1:]), traits

    none = base.weights[:0], base.traits[:0]
    weights, traits = branch(is_fitted.any(), fitted, lambda: none)
    marks = _marks(rows, word_rows, spans, members, marked) + np.array([first_row, 0, 0, 0])
    stays = (~is_refitted[base.intents]).nonzero()[0]
    return Columns(
        intents=np.concatenate([take(base.intents, stays), pairs[0]]),
        slots=np.concatenate([take(base.slots, stays), pairs[1]]),
        weights=np.concatenate([take(base.weights, stays), weights]),
        traits=np.concatenate([take(base.traits, stays), traits]),
        marks=np.concatenate([base.marks, marks]),
    )


def _intents_with_slots(base: Columns, rows: Rows, marked: Array) -> Array:
    """Return [C, S] as `marked_slots` would, where `marked` [N, S] has each row's slots."""
    labels = rows.labels
    alone = labels * (labels.sum(axis=1, keepdims=True) == 1)
    has_slot = ones_at(base.intents, base.slots, labels[0], marked[0]) + alone.T @ marked
    found: Array = has_slot + labels.T @ (marked * (labels @ has_slot == 0)) > 0
    return found


def _words(rows: Rows, word_rows: Array, spans: Array, members: Array, marked: Array) -> _Words:
    """`members` [M, W] says which words each of the `spans` has."""
    places = positions(word_rows)
    is_inside = members.sum(axis=0) > 0
    own = np.where(is_inside, members.argmax(axis=0), -1)
    # The last word is the blank row's, whose features are zeros, and which is in no span.
    following = (places + 1) % (places[-1] + 1)
    before, after = (np.where(word_rows[at] == word_rows, at, -1) for at in (places - 1, following))
    return _Words(
        rows=word_rows,
        features=rows.features.word_features,
        windows=as_table(before, places, after),
        slots=np.where(is_inside, spans[:, 1][own], -1),
        roles=as_table(is_inside, own[before] != own, own[after] != own),
        is_marked=marked.sum(axis=1)[word_rows] > 0,
    )


def _shared(known: KnownSlots, words: _Words, teachers: Array, slots: Array) -> Array:
    """Return weights [Q, 3 F, 4] for `slots` [Q], by the words alone of their `teachers` [N, S]."""
    size = len(known.gains)

    def of_slot(slot: Array) -> Array:
        # With the blank row's word there is at least one.
        places = np.concatenate([words.last(teachers.T[slot], MOST_SHARED_WORDS), np.array([-1])])
        start, inputs = look_up(known.weights, slot), words.features[places]
        missing = words.targets(places, slot) - words.inputs(places, size) @ start
        middle = _ridge(inputs, missing, SHARED_RIDGE)
        weights = start + np.concatenate([0 * middle, middle, 0 * middle])
        return np.concatenate([weights, np.zeros((size, 1), np.float32)], axis=1)

    distinct, places = np.unique(slots, return_inverse=True)
    weights: Array = for_each(of_slot, distinct, (size, 4))[places]
    return weights


def _own(known: KnownSlots, words: _Words, examples: Array, slot: Array, start: Array) -> Array:
    """Return a column's weights [3 F, 4]: `start`, and what its `examples` [N] add to that."""
    places = words.last(examples, MOST_OWN_WORDS)
    inputs = words.inputs(places, len(known.gains))
    scores = inputs @ start
    # An example without marks must not teach that a value in it is none.
    counts = words.is_marked[places] | (scores[:, 0] < OVERLOOKED)
    is_outside = (words.slots[places] < 0).astype(np.float32)[:, None]
    missing = np.concatenate([words.targets(places, slot), is_outside], axis=1) - scores
    added = _ridge(inputs * known.gains * counts[:, None], missing, OWN_RIDGE)
    weights: Array = start + known.gains[:, None] * added
    return weights


def _ridge(inputs: Array, targets: Array, penalty: float) -> Array:
    places = positions(inputs[:, 0])
    gram = inputs @ inputs.T + (places[:, None] == places).astype(np.float32) * penalty
    weights: Array = inputs.T @ solve_by_products(lambda rows: gram @ rows, targets, STEPS)
    return weights


def _traits(rows: Rows, spans: Array, members: Array, examples: Array, slots: Array) -> Array:
    """Return `Columns.traits` [Q, 5], for columns with these `examples` [Q, N] and `slots` [Q]."""
    lengths = members.sum(axis=1).astype(np.float32)
    own = examples[:, spans[:, 0]] * (slots[:, None] == spans[:, 1]) * (lengths > 0)  # [Q, M]
    hashes = (members * rows.features.words[:, 2]).sum(axis=1)
    distinct = (own / np.maximum(own @ (hashes[:, None] == hashes), 1)).sum(axis=1)
    values, log_words = np.maximum(own.sum(axis=1), 1), own @ np.log(np.maximum(lengths, 1))
    return as_table(*traits_of(values, distinct, log_words, examples.sum(axis=1)))


def _marks(rows: Rows, word_rows: Array, spans: Array, members: Array, marked: Array) -> Array:
    """Return the rows of `Columns.marks`, with the layer's examples numbered from 0."""
    first_words = members.argmax(axis=1) - (word_rows == spans[:, :1]).argmax(axis=1)
    last_words = first_words + members.sum(axis=1) - 1
    marks = as_table(spans[:, 0], spans[:, 1], first_words, last_words)[members.any(axis=1)]
    numbers = positions(rows.kinds)
    unmarked = as_table(numbers, 0 * numbers - 1, 0 * numbers, 0 * numbers)
    return np.concatenate([marks, unmarked[(rows.kinds == CORRECTION) & ~marked.any(axis=1)]])
