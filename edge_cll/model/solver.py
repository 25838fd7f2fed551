"""Solve the read-out in closed form: the classifier, the stances and the slot tagger."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from edge_cll.arrays import Array, half_lengths, squared_distances, unit
from edge_cll.dckpn.propagation import Inductive, propagate
from edge_cll.dckpn.prototypes import prototypes
from edge_cll.encoder.encoder import EncodedExample, Encoder
from edge_cll.model.anchors import Anchors, gather_anchors
from edge_cll.model.calibration import LOWEST_MIDDLE, store_curve
from edge_cll.model.readout import Classifier, Readout, example_arrays, order_marks
from edge_cll.model.ridge import Fitted, Start, fit_ridge
from edge_cll.model.settings import RECIPES, ReadoutSettings
from edge_cll.model.slots.fitting import fit_columns
from edge_cll.model.slots.marks import mark_words, marked_slots
from edge_cll.model.slots.words import WordReader
from edge_cll.model.stance import StanceReader
from edge_cll.model.state import Knowledge, Setup, Snapshot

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
    start = _start(earlier, knowledge)
    passed_over = start.solved_on.passed_over.tolist() if start else []
    anchors = gather_anchors(knowledge, background, settings, encoder.encode, passed_over)
    spared = encoder.word_marks(row.ids for row in (*knowledge.stored, *knowledge.names))
    readout = replace(solve_readout(knowledge, anchors, settings, start), spared=spared)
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
        if row.token_vectors
        or (setup.stance and row.stances is None)
        or (needs_words[place] and not row.words)
    ]
    stance = StanceReader(setup.stance) if setup.stance and unread else None
    reader = WordReader(setup.slot_head)
    for number, states, middle in _token_vectors(encoder, [rows[place] for place in unread]):
        place = unread[number]
        row = replace(rows[place], token_vectors=None)
        if stance and row.stances is None:
            shares = stance.read(np.array(row.ids), states).mean(axis=0)
            row = replace(row, stances=shares.astype(np.float16))
        if needs_words[place]:
            words = mark_words(encoder.reader, reader, row.example, row.ids, middle)
            row = replace(row, words=words)
        rows[place] = row
    return tuple(rows)


def _token_vectors(
    encoder: Encoder, rows: Sequence[EncodedExample]
) -> Iterator[tuple[int, Array, Array]]:
    """Yield what `Encoder.read` does, and run the encoder only for rows that have not kept it."""
    yield from ((at, *row.token_vectors) for at, row in enumerate(rows) if row.token_vectors)
    others = [at for at, row in enumerate(rows) if not row.token_vectors]
    for number, states, middle in encoder.read([rows[at].ids for at in others]):
        yield others[number], states, middle


def solve_readout(
    knowledge: Knowledge, anchors: Anchors, settings: ReadoutSettings, start: Start | None = None
) -> Readout:
    """Fit the classifier to the anchors, and add what the decision needs of the examples."""
    features, graph = anchors.vectors, Inductive()
    if settings.propagation != "none":
        features, graph = propagate(anchors.vectors, anchors.labels, settings)
    classifier, held_out, solved_on = fit_classifier(anchors, features, settings, start)
    means = unit(anchors.members.weighted_sums(anchors.vectors))
    repeated = example_arrays(knowledge.stored, knowledge.taught)
    return Readout(
        centre=anchors.centre,
        graph=graph,
        classifier=classifier,
        means=means,
        examples=repeated["examples"],
        order_marks=order_marks(knowledge.stored),
        example_intents=repeated["example_intents"],
        example_counts=np.array([len(row.example.intents) for row in knowledge.stored], "f4"),
        clause_weight=np.array(settings.clause_weight, np.float32),
        rival_weight=np.array(settings.rival_weight, np.float32),
        threshold=np.array(settings.threshold),
        calibration=store_curve(held_out, means, settings),
        solved_on=solved_on,
    )


def fit_classifier(
    anchors: Anchors, features: Array, settings: ReadoutSettings, start: Start | None = None
) -> Fitted:
    """Fit to `features` [A, d], which are the anchors' vectors after any propagation."""
    if settings.classifier == "prototypes":
        return Fitted(_prototype_classifier(anchors, features, settings), held_out=0.0)
    return fit_ridge(anchors, features, settings, start)


def _start(earlier: Snapshot | None, knowledge: Knowledge) -> Start | None:
    """Return what an edit can start from, which only a large store keeps."""
    if not (earlier and earlier.knowledge.stored and earlier.readout.solved_on):
        return None
    classifier = earlier.readout.classifier
    assert isinstance(classifier, Classifier)
    columns = {name: column for column, name in enumerate(earlier.knowledge.taught)}
    places = np.array([columns.get(name, -1) for name in knowledge.taught], np.int64)
    return Start(classifier, earlier.readout.solved_on, places)


def _prototype_classifier(
    anchors: Anchors, features: Array, settings: ReadoutSettings
) -> Classifier:
    """Score by DCKPN's equation 8, a softmax of -scale * squared distance.

    Each example of no intent is a prototype of its own, which takes from the others' scores.
    """
    of_no_intent = np.delete(features, anchors.targets.rows, axis=0)
    points = np.concatenate([prototypes(features, anchors.members.dense()), of_no_intent])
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
