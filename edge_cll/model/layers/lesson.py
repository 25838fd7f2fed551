"""Fit a layer to what its base gets wrong, by kernel ridge regression in products and sums."""

from typing import NamedTuple

import numpy as np

from edge_cll.arrays import (
    Array,
    count_to,
    half_lengths,
    ones_at,
    positions,
    solve_by_products,
    take,
    unit,
)
from edge_cll.dckpn.augmentation import blend
from edge_cll.model.decision import REPEAT_COSINE
from edge_cll.model.evidence import NAMED
from edge_cll.model.intent_stances import IntentStances, exceptions_of, intent_stances
from edge_cll.model.layers.base import LayerBase
from edge_cll.model.layers.features import Features, blank_example, spared_words
from edge_cll.model.layers.fit import Fit, Residual, Tables
from edge_cll.model.layers.rows import BLANK, CORRECTION, NAME, Rows
from edge_cll.model.layers.tagging import fit_slots
from edge_cll.model.settings import DEFAULT
from edge_cll.model.slots.tagger import free_text_intents

# A bundle does not say which words the base's anchors have, so nothing opposes a word's weight.
# Words therefore count less than in the base, and less again if the base has a weight for them.
TOKEN_WEIGHT, KNOWN_TOKEN = 0.1, 0.4
STEPS = 20


class _Anchors(NamedTuple):
    """The layer's own n anchors: its rows, and its examples blended with their intents' names."""

    rows: Array  # [n]: the row that each is from
    vectors: Array  # [n, d]
    bags: Array  # [n, V]: whether it has each token


def fit_layer(
    base: LayerBase, examples: Features, kinds: Array, labels: Array, spans: Array
) -> Fit:
    """Fit N rows, of which the examples come before the names. N may be 0.

    `kinds` [N] are those of `rows.py`. `labels` [L, 2] has a row and the column of one of its
    intents. `spans` [M, 4] has a row, a slot's number, its first token and the one after its last.
    """
    # One blank row spares all that follows the case of none.
    features = Features._make(map(np.concatenate, zip(examples, blank_example(base), strict=True)))
    kinds = np.concatenate([kinds, np.array([BLANK])])
    last = np.concatenate([labels[:, 1], np.array([len(base.taught) - 1])]).max()
    intents = count_to(last + 1)
    rows = Rows(features, kinds, ones_at(labels[:, 0], labels[:, 1], kinds, intents))
    new = 0 * intents[len(base.taught) :].astype(np.float32)

    # A base intent keeps its handicap, since the layer adds to scores that have it.
    gains, lifts = DEFAULT.handicaps(np.concatenate([base.taught, rows.counts[len(base.taught) :]]))
    tables = _tables(base, rows, new, lifts)
    columns = has_free_text = None
    if base.slots:
        columns = fit_slots(base.slots, rows, spans, first_row=len(base.model.readout.examples))
        has_free_text = free_text_intents(columns, base.slots.lists, intents)
    return Fit(
        residual=_residual(base, rows, new, gains),
        tables=tables,
        spared=np.unique(spared_words(features.words)),
        accepted=_stances(base, rows, new, tables.sizes),
        columns=columns,
        has_free_text=has_free_text,
    )


def _residual(base: LayerBase, rows: Rows, new: Array, gains: Array) -> Residual:
    """Solve for how far an utterance belongs to each group of rows, and to none at base anchors.

    One solve for each group, and none for each of the base's intents, keeps a lesson as quick on a
    large base as on a small one.
    """
    readout, features = base.model.readout, rows.features
    classifier = readout.classifier
    scores = np.concatenate([features.base_scores, features.vectors[:, :1] * new], axis=1)
    overlaps = rows.labels @ rows.labels.T
    groups = _groups(rows, overlaps, scores)
    shifts = groups.T @ (rows.labels * gains - scores) / np.maximum(groups.sum(axis=0), 1)[:, None]

    tokens, token_columns = np.unique(features.tokens[:, 0], return_inverse=True)
    bags = ones_at(features.tokens[:, 1].cumsum() - 1, token_columns, rows.kinds, tokens)
    own = _anchors(rows, overlaps, bags)
    rarity = np.where((classifier.weights_of(tokens) != 0).sum(axis=1) > 0, KNOWN_TOKEN, 1)
    rarity = rarity.astype(np.float32)
    bags = unit(own.bags) * rarity

    held = np.unique(features.neighbours.ravel())
    # Transposed as for a query, so that a bundle holds the matrix once.
    others = take(classifier.points.T, held, axis=1).T
    points, nowhere = readout.features(own.vectors), 0 * others[:, :1]
    anchors = np.concatenate([len(classifier.points) + positions(own.rows), held])
    gram = _kernel(np.concatenate([points, others]), TOKEN_WEIGHT * bags @ bags.T)
    weights = np.where(rows.kinds[own.rows] == CORRECTION, DEFAULT.correction_weight, 1)
    ridges = DEFAULT.ridge / np.concatenate([weights.astype(np.float32)[:, None], nowhere + 1])
    targets = np.concatenate([groups[own.rows], nowhere * groups[0]])
    coefficients = solve_by_products(lambda rows: gram @ rows + ridges * rows, targets, STEPS)
    token_weights = TOKEN_WEIGHT * rarity[:, None] * (bags.T @ coefficients[positions(own.rows)])
    offsets = half_lengths(points)
    return Residual(points, offsets, anchors, coefficients, tokens, token_weights, shifts, new)


def _groups(rows: Rows, overlaps: Array, scores: Array) -> Array:
    """Return [N, G]: rows are of one group if they have the same intents and the same rival.

    `overlaps` [N, N] counts the intents that two rows share, and `scores` [N, C] are the base's.
    """
    counts = rows.labels.sum(axis=1)
    named = np.concatenate([0 * counts[:, None] + NAMED, scores], axis=1).argmax(axis=1)
    same = (overlaps == counts) & (overlaps == counts[:, None]) & (named == named[:, None])
    is_first = same.argmax(axis=1) == positions(counts)
    groups: Array = (same[:, is_first] & (rows.kinds != BLANK)[:, None]).astype(np.float32)
    return groups


def _anchors(rows: Rows, overlaps: Array, bags: Array) -> _Anchors:
    """Add DCKPN's label augmentation to the rows, as a store does."""
    vectors, is_name = rows.features.vectors, rows.kinds == NAME
    names = overlaps * (is_name & (rows.labels @ rows.counts <= DEFAULT.augment_up_to))
    blended = ((names.sum(axis=1) > 0) & ~is_name).nonzero()[0]
    return _Anchors(
        rows=np.concatenate([positions(is_name), blended]),
        vectors=np.concatenate([vectors, blend(vectors, unit(names @ vectors))[blended]]),
        bags=np.concatenate([bags, np.minimum(bags + names @ bags, 1)[blended]]),
    )


def _kernel(points: Array, by_tokens: Array) -> Array:
    """Return the Gaussian kernel of `points` [A, d], with `by_tokens` [n, n] added to the first."""
    offsets, ones = half_lengths(points)[:, None], np.ones_like(points[:, :1])
    # The offsets ride along in the product, which spares three passes over the large matrix.
    left = DEFAULT.sharpness * np.concatenate([points, -offsets, ones], axis=1)
    gram = np.exp(left @ np.concatenate([points, ones, -offsets], axis=1).T)
    size = np.ones_like(by_tokens[0], np.int64).sum()
    top = np.concatenate([gram[:size, :size] + by_tokens, gram[:size, size:]], axis=1)
    return np.concatenate([top, gram[size:]])


def _tables(base: LayerBase, rows: Rows, new: Array, lifts: Array) -> Tables:
    readout, is_example = base.model.readout, rows.is_example
    vectors, marks = rows.features.vectors, rows.features.order_marks[is_example]
    labels, counts = rows.labels[is_example], rows.labels.sum(axis=1)[is_example]
    sums = rows.labels.T @ unit(vectors - readout.centre)
    example_counts = np.concatenate([readout.example_counts, counts])
    has_several: Array = (example_counts > 1).sum() > 0
    of_new = np.zeros((len(readout.examples), 1), bool) & (new > 0)
    of_base = np.concatenate([readout.example_intents, of_new], axis=1)
    # A sentence that both have taught is a repeat of the layer's example alone.
    is_same = readout.order_marks[:, None] == rows.features.order_marks
    is_same = is_same & (readout.examples @ vectors.T >= REPEAT_COSINE) & is_example
    sizes = _extended(readout.sizes, new)
    return Tables(
        lifts=lifts,
        means=unit(_extended(readout.means, new) * sizes[:, None] + sums),
        sizes=sizes + rows.counts,
        intent_count=np.ones_like(lifts).sum(),
        examples=np.concatenate([readout.examples, vectors[is_example]]),
        order_marks=np.concatenate([np.where(is_same.any(axis=1), -1, readout.order_marks), marks]),
        example_intents=np.concatenate([of_base, labels > 0]),
        example_counts=example_counts,
        shares_examples=has_several,
        thresholds=np.concatenate([base.model.thresholds, new - 1]),
    )


def _stances(base: LayerBase, rows: Rows, new: Array, sizes: Array) -> IntentStances | None:
    """Return the stances that each intent answers to, going by the base's and the layer's rows."""
    if not base.model.judge:
        return None
    before, stances = base.model.judge.accepted, rows.features.stances
    sums = _extended(before.shares * base.model.readout.sizes[:, None], new)
    sums = sums + rows.labels.T @ (stances * rows.is_example[:, None])
    exceptions = np.concatenate([before.exceptions, exceptions_of(stances)[rows.is_example]])
    return intent_stances(sums / sizes[:, None], exceptions)


def _extended(table: Array, new: Array) -> Array:
    """Give a table of the base's intents a row of zeros for each `new` one."""
    if table.ndim == 1:
        return np.concatenate([table, new])
    return np.concatenate([table, new[:, None] * np.zeros(table.shape[1], np.float32)])
