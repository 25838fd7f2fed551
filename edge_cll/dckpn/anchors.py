"""Anchors: the labelled vectors that the read-out is solved on."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edge_cll.arrays import Array, unit
from edge_cll.dckpn.augmentation import blend
from edge_cll.dckpn.settings import Settings
from edge_cll.state import Encoded, Knowledge

ANCHORS_PER_MEMORY = 4
# The solve is cubic in the anchors, so a very large memory does not bring more than this.
MAX_ANCHORS = 6000


@dataclass(frozen=True)
class Anchor:
    """`targets` maps intents to the score wanted here; all others are to score 0."""

    vector: Array
    targets: Mapping[str, float]
    tokens: frozenset[int] = frozenset()
    weight: float = 1.0


def anchor_budget(memory: int) -> int:
    return min(ANCHORS_PER_MEMORY * memory, MAX_ANCHORS)


def sentence_anchors(knowledge: Knowledge, settings: Settings) -> list[Anchor]:
    """Stored examples, names, and one augmented anchor for each intent of an example."""
    anchors = [_plain(row) for row in (*knowledge.stored, *knowledge.names)]
    names = {
        row.example.intents[0]: row
        for row in knowledge.names
        if settings.name_weight
        and knowledge.taught[row.example.intents[0]] <= settings.augment_up_to
    }
    for row in knowledge.stored:
        for intent in row.example.intents:
            if name := names.get(intent):
                vector = blend(row.vector, name.vector, settings.name_weight)
                anchors.append(Anchor(vector, {intent: 1.0}, _words(row) | _words(name)))
    return anchors


def centroid_anchors(knowledge: Knowledge, settings: Settings) -> list[Anchor]:
    return [
        Anchor(
            unit(centroid.vector),
            {intent: count / centroid.weight for intent, count in centroid.counts.items()},
            weight=centroid.weight**settings.centroid_power,
        )
        for centroid in knowledge.centroids
    ]


def background_anchors(background: Iterable[Encoded]) -> list[Anchor]:
    return [_plain(row) for row in background]


def shared_tokens(knowledge: Knowledge) -> list[int]:
    """Tokens of names, and those of two examples or more.

    A weight for a token of one example alone would give that example's words away.
    """
    counts = Counter(token for row in knowledge.stored for token in _words(row))
    named = {token for row in knowledge.names for token in _words(row)}
    return sorted(named.union(token for token, count in counts.items() if count > 1))


def target_matrix(rows: Sequence[Mapping[str, float]], intents: Collection[str]) -> Array:
    """[rows, intents]"""
    column = {intent: index for index, intent in enumerate(intents)}
    matrix = np.zeros((len(rows), len(intents)), np.float32)
    for index, targets in enumerate(rows):
        for intent, value in targets.items():
            matrix[index, column[intent]] = value
    return matrix


def _plain(row: Encoded) -> Anchor:
    return Anchor(row.vector, dict.fromkeys(row.example.intents, 1.0), _words(row))


def _words(row: Encoded) -> frozenset[int]:
    return frozenset(row.ids[1:-1])
