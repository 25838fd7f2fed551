"""Solve the read-out in closed form, by kernel ridge regression on the anchors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge_cll.arrays import (
    Array,
    half_lengths,
    solve_in_place,
    squared_distances,
    target_matrix,
    unit,
)
from edge_cll.dckpn.propagation import propagate
from edge_cll.dckpn.prototypes import prototypes
from edge_cll.encoder.encoder import EncodedExample, Encoder
from edge_cll.model.anchors import Anchors, gather_anchors
from edge_cll.model.calibration import LOWEST_MIDDLE, held_out_score, store_curve
from edge_cll.model.readout import Classifier, Readout, order_marks
from edge_cll.model.settings import RECIPES, ReadoutSettings
from edge_cll.model.slots.fitting import fit_columns
from edge_cll.model.slots.marks import mark_words, marked_slots
from edge_cll.model.slots.words import WordReader
from edge_cll.model.stance import StanceReader
from edge_cll.model.state import Knowledge, Setup, Snapshot

_OUTNUMBERED = 4
_FAINTEST = 1e-30


def solved(
    encoder: Encoder,
    setup: Setup,
    knowledge: Knowledge,
    settings: ReadoutSettings | None = None,
    earlier: Snapshot | None = None,
) -> Knowledge:
    """Return `knowledge` with the read-out that its examples, names and centroids call for.

    What still holds of an `earlier` state with the same encoder is not solved again. The
    `settings` are those of the store's recipe, unless others are given.
    """
    if not knowledge.stored:
        return Knowledge()
    settings = settings or RECIPES[setup.recipe]
    if setup.fixed_scale:
        settings = replace(settings, highest_middle=LOWEST_MIDDLE)
    is_ridge = settings.classifier == "ridge"
    # The paper's graph has only the examples as nodes.
    background = setup.background if is_ridge else ()
    anchors = gather_anchors(knowledge, background, settings, encoder.encode)
    spared = encoder.word_marks(row.ids for row in (*knowledge.stored, *knowledge.names))
    readout = replace(solve_readout(knowledge, anchors, settings), spared=spared)
    if not is_ridge:
        readout = _rejecting(readout, np.array([row.vector for row in setup.background]), settings)
    stored = _read_by_heads(encoder, setup, knowledge.stored)
    if setup.stance:
        readout = replace(readout, example_stances=np.array([row.stances for row in stored]))
    knowledge = replace(knowledge, stored=stored)
    if knowledge.slots:
        readout = replace(readout, columns=fit_columns(knowledge, setup, earlier))
    return replace(knowledge, readout=readout.to_arrays())


def _read_by_heads(
    encoder: Encoder, setup: Setup, stored: Sequence[EncodedExample]
) -> tuple[EncodedExample, ...]:
    """Return the examples with their stances and, where an intent has slots, with their words."""
    with_slots = marked_slots(row.example for row in stored).keys()
    needs_words = [not with_slots.isdisjoint(row.example.intents) for row in stored]
    rows = [
        replace(row, words=None) if row.words and not needed else row
        for row, needed in zip(stored, needs_words, strict=True)
    ]
    unread = [
        place
        for place, row in enumerate(rows)
        if (setup.stance and row.stances is None) or (needs_words[place] and not row.words)
    ]
    stance = StanceReader(setup.stance) if setup.stance and unread else None
    reader = WordReader(setup.slot_head)
    for number, states, middle in encoder.read([rows[place].ids for place in unread]):
        place = unread[number]
        row = rows[place]
        if stance and row.stances is None:
            shares = stance.read(np.array(row.ids), states).mean(axis=0)
            row = replace(row, stances=shares.astype(np.float16))
        if needs_words[place]:
            words = mark_words(encoder.reader, reader, row.example, row.ids, middle)
            row = replace(row, words=words)
        rows[place] = row
    return tuple(rows)


def solve_readout(knowledge: Knowledge, anchors: Anchors, settings: ReadoutSettings) -> Readout:
    """Fit the classifier to the anchors, and add what the decision needs of the examples."""
    features, graph = propagate(anchors.vectors, anchors.labels, settings)
    labels = target_matrix([row.example.intents for row in knowledge.stored], knowledge.taught)
    classifier, held_out = fit_classifier(anchors, features, settings)
    means = unit(_class_means(anchors, anchors.vectors))
    return Readout(
        centre=anchors.centre,
        graph=graph,
        classifier=classifier,
        means=means,
        examples=np.array([row.vector for row in knowledge.stored]),
        order_marks=order_marks(knowledge.stored),
        example_intents=labels > 0,
        example_counts=labels.sum(axis=1),
        clause_weight=np.array(settings.clause_weight, np.float32),
        rival_weight=np.array(settings.rival_weight, np.float32),
        threshold=np.array(settings.threshold),
        calibration=store_curve(held_out, means, settings),
    )


def fit_classifier(
    anchors: Anchors, features: Array, settings: ReadoutSettings
) -> tuple[Classifier, float]:
    """Fit to `features` [A, d], which are the anchors' vectors after any propagation.

    Return the classifier and its `held_out_score`. Prototypes have none, and give 0.
    """
    if settings.classifier == "prototypes":
        return _prototype_classifier(anchors, features, settings), 0.0
    offsets = half_lengths(features)
    bags, rarity = _token_bags(anchors)
    gram = _gaussian_kernel(features, offsets, settings.sharpness)
    gram += settings.token_weight * (bags @ bags.T)
    gram[np.diag_indices_from(gram)] += settings.ridge / anchors.weights

    gains, lifts = _size_gains(anchors, settings)
    first_probe = len(gram) - len(anchors.probes)
    targets = (anchors.targets * gains).astype(gram.dtype)
    coefficients = solve_in_place(gram, targets, last_block=len(anchors.probes))
    held_out = held_out_score(
        schur=gram[first_probe:, first_probe:],
        coefficients=coefficients[first_probe:],
        targets=anchors.targets[first_probe:] * gains,
        probes=anchors.probes,
        lifts=lifts,
    )
    classifier = Classifier(
        # One query reads these two matrices fastest by column.
        points=np.asfortranarray(features),
        coefficients=np.asfortranarray(coefficients),
        offsets=offsets,
        sharpness=np.array(settings.sharpness, np.float32),
        tokens=anchors.tokens,
        # The overlap of bags is linear, so it folds into one table of weights.
        token_weights=settings.token_weight * rarity[:, None] * (bags.T @ coefficients),
        lifts=lifts,
    )
    return classifier, held_out


def _size_gains(anchors: Anchors, settings: ReadoutSettings) -> tuple[Array, Array | None]:
    """Return each intent's target score [C], which evens out their sizes, and the `lifts`."""
    gains, lifts = settings.handicaps(anchors.taught)
    outnumbered = anchors.taught[:, None] * _OUTNUMBERED <= anchors.taught
    crowded = gains * (1 + settings.crowding * (outnumbered @ anchors.corrected))
    return crowded, lifts if (gains < 1).any() else None


def _class_means(anchors: Anchors, features: Array) -> Array:
    return prototypes(features, anchors.targets * anchors.weights[:, None])


def _prototype_classifier(
    anchors: Anchors, features: Array, settings: ReadoutSettings
) -> Classifier:
    """Score by DCKPN's equation 8, a softmax of -scale * squared distance.

    Each example of no intent is a prototype of its own, which takes from the others' scores.
    """
    points = np.concatenate([_class_means(anchors, features), features[~anchors.targets.any(1)]])
    intents = len(anchors.taught)
    return Classifier(
        points=points,
        offsets=half_lengths(points),
        sharpness=np.array(2 * settings.scale, np.float32),
        coefficients=np.eye(len(points), intents, dtype=np.float32),
        tokens=np.zeros(0, np.int64),
        token_weights=np.zeros((0, intents), np.float32),
        outside=np.array(_FAINTEST, np.float32),
    )


def _rejecting(readout: Readout, background: Array, settings: ReadoutSettings) -> Readout:
    """Give prototypes a weight for no intent that turns most of the `background` [n, d] away."""
    classifier = readout.classifier
    assert isinstance(classifier, Classifier)
    points = classifier.points[: len(readout.means)]
    distances = squared_distances(readout.features(background), points)
    best = np.exp(-settings.scale * distances).max(axis=1, initial=_FAINTEST)
    outside = np.quantile(best, settings.background_rejected) * (1 / LOWEST_MIDDLE - 1)
    return replace(readout, classifier=replace(classifier, outside=np.array(outside, np.float32)))


def _gaussian_kernel(points: Array, offsets: Array, sharpness: float) -> Array:
    """Return exp(-sharpness * squared distance / 2) [A, A], built in place since it is large."""
    values: Array = points @ points.T
    values -= offsets
    values -= offsets[:, None]
    values *= sharpness
    return np.exp(values, out=values)


def _token_bags(anchors: Anchors) -> tuple[Array, Array]:
    """Return the anchors' tokens [A, V], weighted by each one's rarity among them, and that [V]."""
    column = {token: index for index, token in enumerate(anchors.tokens.tolist())}
    bags = np.zeros((len(anchors.bags), len(column)), np.float32)
    for row, bag in zip(bags, anchors.bags, strict=True):
        row[[column[token] for token in bag if token in column]] = max(1, len(bag)) ** -0.5
    rarity = _rarity(bags)
    return bags * rarity, rarity


def _rarity(bags: Array) -> Array:
    holders = np.maximum(np.count_nonzero(bags, axis=0), 2)
    rarity: Array = np.log1p(len(bags) / holders) / np.log1p(len(bags) / 2)
    return rarity.astype(np.float32)
