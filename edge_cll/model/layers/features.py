"""What a lesson takes of each example. It depends on no other, so an example is encoded once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import FAR, Array, as_table, positions
from edge_cll.encoder.encoder import pool
from edge_cll.encoder.spelling import marks_between
from edge_cll.model.evidence import Reading
from edge_cll.model.layers.base import LayerBase
from edge_cll.model.readout import order_mark
from edge_cll.model.slots.words import find_words

# The layer is held to the base's scores at so many of the base's anchors around each example.
NEIGHBOURS = 16
# An anchor with this cosine to an example is not held, so that the example outranks it.
OUTRANKED = 0.9


class Features(NamedTuple):
    """N examples with T tokens and W words in all. Examples are joined along the first axis."""

    vectors: Array  # [N, d]
    base_scores: Array  # [N, C]: the base's, before their lifts
    neighbours: Array  # [N, k]: rows of the base's anchors
    stances: Array  # [N, S]: each stance's share of the tokens, if the encoder has a stance head
    order_marks: Array  # [N]
    tokens: Array  # [T, 2]: the id, and 1 for an example's first token
    words: Array  # [W, 3]: the place of the first token, the place after the last, and a hash
    word_features: Array  # [W, F]: the tagger's, if there are slots


def read_example(base: LayerBase, reading: Reading) -> Features:
    """Return the features of one example, whose typos were not corrected."""
    model, ids = base.model, reading.ids[1:-1]
    classifier = model.readout.classifier
    vector = pool(reading.states, model.splitter.pooling)[None]
    features, whole = model.readout.features(vector), np.ones_like(ids[None], np.float32)
    closeness = classifier.closeness(features)
    distances = np.where(1 + closeness[0] < OUTRANKED, -closeness[0], FAR)

    stance = model.heads.stance
    stances = stance.read(reading.ids, reading.states) if stance and model.judge else whole.T
    words = find_words(reading.spelling[0][1:-1])
    word_features = words.members[:, :1]
    if base.slots:
        word_features = base.slots.reader.features(words, reading.ids, reading.middle)
    hashes = marks_between(ids, words.firsts, words.ends)
    return Features(
        vectors=vector,
        base_scores=classifier.handicapped_scores(closeness, ids, whole),
        neighbours=distances.argsort(kind="stable")[None, :NEIGHBOURS],
        stances=whole @ stances / whole.sum(),
        order_marks=order_mark(reading.ids)[None],
        tokens=as_table(ids, (positions(ids) == 0) * 1),
        words=as_table(words.firsts + 1, words.ends + 1, hashes),
        word_features=word_features,
    )


def blank_example(base: LayerBase) -> Features:
    """Return zeros in the shapes of an example that has one token."""
    readout = base.model.readout
    sizes = (
        len(readout.centre),
        len(base.taught),
        min(NEIGHBOURS, len(readout.classifier.points)),
        base.model.judge.accepted.shares.shape[1] if base.model.judge else 1,
        len(base.slots.gains) // 3 if base.slots else 1,
    )
    vectors, scores, neighbours, stances, words = (np.zeros((1, n), np.float32) for n in sizes)
    return Features(
        vectors=vectors,
        base_scores=scores,
        neighbours=neighbours.astype(np.int64),
        stances=stances,
        order_marks=np.array([-1]),
        tokens=np.array([[0, 1]]),
        words=np.array([[1, 2, 0]]),
        word_features=words,
    )


def joined(rows: Sequence[Features], blank: Features) -> Features:
    """Return the features of all `rows` together. `blank` gives their shapes if there are none."""
    none = [part[:0] for part in blank]
    return Features._make(map(np.concatenate, zip(none, *rows, strict=True)))


def spared_words(words: Array) -> Array:
    """Return the hashes by which typo correction is told to leave these `Features.words` alone."""
    hashes: Array = words[:, 2] * (words[:, 1] - words[:, 0] > 1)
    return hashes
