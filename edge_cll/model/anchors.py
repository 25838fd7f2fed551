"""Anchors: the labelled vectors that the read-out is solved on."""

import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edge_cll.arrays import Array, target_matrix, unit
from edge_cll.dckpn.augmentation import append, blend
from edge_cll.encoder.encoder import EncodedExample
from edge_cll.encoder.tokens import TokenIds
from edge_cll.model.settings import ReadoutSettings
from edge_cll.model.state import Centroid, Knowledge
from edge_cll.scn.retrospection import fair_shares, select

ANCHORS_PER_MEMORY = 4
# The solve is cubic in the anchors, so a very large memory does not bring more than this.
MAX_ANCHORS = 6000
# At most this many examples are left out in turn, to calibrate the scores.
MAX_PROBES = 128

Encode = Callable[[Sequence[TokenIds]], Array]


@dataclass(frozen=True)
class Anchors:
    """A anchors of C intents. Vectors have had `centre` taken from them, and are of unit length."""

    centre: Array  # [d]
    vectors: Array  # [A, d]
    targets: Array  # [A, C]: the scores wanted at each anchor
    weights: Array  # [A]
    bags: list[frozenset[int]]  # Each anchor's tokens
    probes: Array  # [P]: for each of the last P anchors, a number for the example that it is from
    tokens: Array  # [V], ascending: those that may get a weight
    names: Array  # [C, d]: zero where the encoder cannot read the name
    taught: Array  # [C]: how many examples each intent has had
    corrected: Array  # [C]: the share of the stored examples that are each intent's corrections

    @property
    def labels(self) -> Array:
        """The class-level features [A, d] of DCKPN's section 3.3.1: each anchor's intent's name."""
        return unit(self.targets @ self.names)


@dataclass(frozen=True)
class _Anchor:
    vector: Array
    targets: Mapping[str, float]
    bag: frozenset[int] = frozenset()
    weight: float = 1.0
    source: EncodedExample | None = None


def gather_anchors(
    knowledge: Knowledge,
    background: Sequence[EncodedExample],
    settings: ReadoutSettings,
    encode: Encode,
) -> Anchors:
    """Collect examples, names, augmented examples, centroids, and background clear of those."""
    taught = _thinned(_taught_anchors(knowledge, settings, encode))
    anchors = taught + [_sentence_anchor(row) for row in background]
    vectors = np.array([anchor.vector for anchor in anchors])
    # Some encoders put all sentences in a narrow cone; centring gives them all one scale.
    centre = vectors[len(taught) :].sum(axis=0) / max(1, len(background))
    vectors = unit(vectors - centre)

    with_intents = vectors[[row for row, anchor in enumerate(taught) if anchor.targets]]
    nearest_intent = (vectors[len(taught) :] @ with_intents.T).max(axis=1, initial=-1)
    clear_background = len(taught) + np.flatnonzero(nearest_intent < settings.give_way)
    probes = _choose_probes(knowledge)
    probe_rows = [row for row, anchor in enumerate(taught) if anchor.source in probes]
    other_rows = [row for row, anchor in enumerate(taught) if anchor.source not in probes]
    rows = [*other_rows, *clear_background, *probe_rows]

    names = {row.example.intents[0]: row.vector - centre for row in knowledge.names}
    name_vectors = [names.get(intent, np.zeros_like(centre)) for intent in knowledge.taught]
    corrections = [row.example.intents for row in knowledge.stored if row.example.correction]
    return Anchors(
        centre=centre,
        vectors=vectors[rows],
        targets=target_matrix([anchors[row].targets for row in rows], knowledge.taught),
        weights=np.array([anchors[row].weight for row in rows], np.float32),
        bags=[anchors[row].bag for row in rows],
        probes=np.array([probes.get(taught[row].source) for row in probe_rows], np.int64),
        tokens=_shared_tokens(knowledge),
        names=unit(np.array(name_vectors, np.float32).reshape(-1, len(centre))),
        taught=np.array(list(knowledge.taught.values()), np.float32),
        corrected=target_matrix(corrections, knowledge.taught).sum(axis=0) / len(knowledge.stored),
    )


def centroid_budget(knowledge: Knowledge, memory: int, settings: ReadoutSettings) -> int:
    """Return how many anchors the stored examples and the names leave for centroids."""
    used = len(knowledge.stored) + len(knowledge.names) + len(_to_augment(knowledge, settings))
    return min(ANCHORS_PER_MEMORY * memory, MAX_ANCHORS) - used


def _taught_anchors(
    knowledge: Knowledge, settings: ReadoutSettings, encode: Encode
) -> list[_Anchor]:
    pairs = _to_augment(knowledge, settings)
    if settings.augmentation == "appended":
        vectors = list(encode([append(row.ids, name.ids) for row, name in pairs]))
    else:
        vectors = [blend(row.vector, name.vector) for row, name in pairs]
    # One intent each, so that the intents of a multi-intent example do not merge.
    augmented = [
        _Anchor(vector, {name.example.intents[0]: 1.0}, _bag(row) | _bag(name), source=row)
        for (row, name), vector in zip(pairs, vectors, strict=True)
    ]
    if settings.plain_anchors:
        sentences = (*knowledge.stored, *knowledge.names)
    else:
        copies = Counter(row for row, _ in pairs)
        # An example of no intent, or of one whose name cannot be read, has no other anchor.
        sentences = tuple(
            row for row in knowledge.stored if copies[row] < max(1, len(row.example.intents))
        )
    plain = [
        _sentence_anchor(row, settings.correction_weight if row.example.correction else 1.0)
        for row in sentences
    ]
    centroids = [_centroid_anchor(centroid, settings) for centroid in knowledge.centroids]
    return [*plain, *augmented, *centroids]


def _to_augment(
    knowledge: Knowledge, settings: ReadoutSettings
) -> list[tuple[EncodedExample, EncodedExample]]:
    """Pair each stored example with the name of each of its intents that is augmented."""
    if settings.augmentation == "none":
        return []
    names = {row.example.intents[0]: row for row in knowledge.names}
    return [
        (row, names[intent])
        for row in knowledge.stored
        for intent in row.example.intents
        if intent in names and knowledge.taught[intent] <= settings.augment_up_to
    ]


def _sentence_anchor(row: EncodedExample, weight: float = 1.0) -> _Anchor:
    return _Anchor(row.vector, dict.fromkeys(row.example.intents, 1.0), _bag(row), weight, row)


def _choose_probes(knowledge: Knowledge) -> dict[EncodedExample | None, int]:
    """Number a sample of the examples. It goes by a hash, so that a lesson changes little of it."""
    rows = [row for row in knowledge.stored if row.example.intents]
    rows.sort(key=lambda row: zlib.crc32(repr(row.ids).encode()))
    return {row: number for number, row in enumerate(rows[:MAX_PROBES])}


def _centroid_anchor(centroid: Centroid, settings: ReadoutSettings) -> _Anchor:
    shares = {intent: count / centroid.weight for intent, count in centroid.counts.items()}
    return _Anchor(unit(centroid.vector), shares, weight=centroid.weight**settings.centroid_power)


def _bag(row: EncodedExample) -> frozenset[int]:
    return frozenset(row.ids[1:-1])


def _shared_tokens(knowledge: Knowledge) -> Array:
    """Return the tokens of names, and those that two examples or more have.

    A weight for a token of one example alone would give that example's words away.
    """
    counts = Counter(token for row in knowledge.stored for token in _bag(row))
    shared = {token for token, count in counts.items() if count > 1}
    named = {token for row in knowledge.names for token in _bag(row)}
    return np.array(sorted(shared | named), np.int64)


def _thinned(anchors: list[_Anchor]) -> list[_Anchor]:
    """Keep at most `MAX_ANCHORS` that stand for all, which only a very large memory calls for."""
    if len(anchors) <= MAX_ANCHORS:
        return anchors
    groups: dict[str | None, list[_Anchor]] = {}
    for anchor in anchors:
        groups.setdefault(min(anchor.targets, default=None), []).append(anchor)
    needs = {name: len(group) for name, group in groups.items()}
    shares = fair_shares(needs, max(MAX_ANCHORS, len(groups)))
    return [
        group[row]
        for name, group in groups.items()
        for row in select(np.array([anchor.vector for anchor in group]), shares[name])
    ]
