"""Anchors: the labelled vectors that the read-out is solved on."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from heapq import nsmallest
from itertools import chain
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array, unit
from edge_cll.dckpn.augmentation import append, blend
from edge_cll.encoder.encoder import EncodedExample
from edge_cll.encoder.tokens import TokenIds
from edge_cll.model.matrices import Sparse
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
    targets: Sparse  # [A, C]: the scores wanted at each anchor
    weights: Array  # [A]
    bags: Sparse  # [A, V]: each anchor's distinct tokens, over the root of their number
    probes: Array  # [P]: for each of the last P anchors, a number for the example that it is from
    tokens: Array  # [V], ascending: those that may get a weight
    names: Array  # [C, d]: zero where the encoder cannot read the name
    taught: Array  # [C]: how many examples each intent has had
    corrected: Array  # [C]: the share of the stored examples that are each intent's corrections
    keys: Array  # [A]: a hash that tells each anchor from all others, before and after an edit
    passed_over: Array  # The keys of those that `MAX_ANCHORS` had no room for

    @property
    def labels(self) -> Array:
        """The class-level features [A, d] of DCKPN's section 3.3.1: each anchor's intent's name."""
        return unit(self.targets.dense() @ self.names)

    @property
    def members(self) -> Sparse:
        """How much each anchor counts towards each intent's mean, [A, C]."""
        targets = self.targets
        return targets._replace(values=targets.values * self.weights[targets.rows])


class _Anchor(NamedTuple):
    """A sentence or a centroid, or an example that is augmented with an intent's `name`."""

    source: EncodedExample | Centroid
    tokens: TokenIds
    targets: Mapping[str, float]
    weight: float
    key: int
    name: EncodedExample | None = None


def gather_anchors(
    knowledge: Knowledge,
    background: Sequence[EncodedExample],
    settings: ReadoutSettings,
    encode: Encode,
    passed_over: Collection[int] = (),
) -> Anchors:
    """Collect examples, names, augmented examples, centroids, and background clear of those.

    What the state before an edit has `passed_over` stays out if it can, so that little changes.
    """

    def vectors_of(anchors: Sequence[_Anchor]) -> Array:
        return _vectors(anchors, encode if settings.augmentation == "appended" else None)

    wanted = _taught_anchors(knowledge, settings)
    taught = _thinned(wanted, vectors_of, passed_over)
    probes = _choose_probes(knowledge)
    probed = [anchor for anchor in taught if anchor.source in probes]
    others = [anchor for anchor in taught if anchor.source not in probes]
    anchors = [*others, *(_sentence_anchor(row, "background") for row in background), *probed]

    vectors, outside = vectors_of(anchors), slice(len(others), len(others) + len(background))
    # Some encoders put all sentences in a narrow cone; centring gives them all one scale.
    centre = vectors[outside].sum(axis=0) / max(1, len(background))
    vectors = unit(vectors - centre)
    has_intent = np.array([bool(anchor.targets) for anchor in anchors])
    nearest_intent = (vectors[has_intent] @ vectors[outside].T).max(axis=0, initial=-1)
    is_kept = np.ones(len(anchors), bool)
    is_kept[outside] = nearest_intent < settings.give_way
    anchors = [anchors[row] for row in np.flatnonzero(is_kept)]

    names = {row.example.intents[0]: row.vector for row in knowledge.names}
    name_vectors = np.array([names.get(intent, centre) for intent in knowledge.taught], np.float32)
    corrections = [
        dict.fromkeys(row.example.intents, 1 / len(knowledge.stored))
        for row in knowledge.stored
        if row.example.correction
    ]
    corrected = _targets(corrections, knowledge)
    tokens = _shared_tokens(knowledge)
    return Anchors(
        centre=centre,
        vectors=vectors[is_kept],
        targets=_targets([anchor.targets for anchor in anchors], knowledge),
        weights=np.array([anchor.weight for anchor in anchors], np.float32),
        bags=_bags(anchors, tokens),
        probes=np.array([probes[anchor.source] for anchor in probed], np.int64),
        tokens=tokens,
        names=unit(name_vectors.reshape(-1, len(centre)) - centre),
        taught=np.array(list(knowledge.taught.values()), np.float32),
        corrected=np.bincount(corrected.columns, corrected.values, corrected.width).astype("f4"),
        keys=_keys(anchors),
        passed_over=np.setdiff1d(_keys(wanted), _keys(taught), assume_unique=True),
    )


def centroid_budget(knowledge: Knowledge, memory: int, settings: ReadoutSettings) -> int:
    """Return how many anchors the stored examples and the names leave for centroids."""
    used = len(knowledge.stored) + len(knowledge.names) + len(_to_augment(knowledge, settings))
    return min(ANCHORS_PER_MEMORY * memory, MAX_ANCHORS) - used


def _taught_anchors(knowledge: Knowledge, settings: ReadoutSettings) -> list[_Anchor]:
    pairs = _to_augment(knowledge, settings)
    stored, names = knowledge.stored, knowledge.names
    if not settings.plain_anchors:
        # An example of no intent, or of one whose name cannot be read, has no other anchor.
        named = {name.example.intents[0] for _, name in pairs}
        stored = tuple(row for row in stored if not named.issuperset(row.example.intents or [""]))
        names = ()
    return [
        *(_sentence_anchor(row, "example", settings.correction_weight) for row in stored),
        *(_sentence_anchor(row, "name") for row in names),
        *(_augmented_anchor(row, name) for row, name in pairs),
        *(_centroid_anchor(centroid, settings) for centroid in knowledge.centroids),
    ]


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


def _sentence_anchor(row: EncodedExample, kind: str, correction_weight: float = 1.0) -> _Anchor:
    intents, weight = row.example.intents, correction_weight if row.example.correction else 1.0
    key = hash((row.ids, _label_hash(kind, *intents), weight))
    return _Anchor(row, row.ids[1:-1], dict.fromkeys(intents, 1.0), weight, key)


def _augmented_anchor(row: EncodedExample, name: EncodedExample) -> _Anchor:
    """It has one intent, so that the intents of a multi-intent example do not merge."""
    [intent] = name.example.intents
    key = hash((row.ids, _label_hash("augmented", intent)))
    return _Anchor(row, row.ids[1:-1] + name.ids[1:-1], {intent: 1.0}, 1.0, key, name)


def _centroid_anchor(centroid: Centroid, settings: ReadoutSettings) -> _Anchor:
    shares = {intent: count / centroid.weight for intent, count in centroid.counts.items()}
    place = zlib.crc32(centroid.vector.tobytes())
    key = hash((place, _label_hash("centroid", *shares), centroid.weight))
    return _Anchor(centroid, (), shares, centroid.weight**settings.centroid_power, key)


@lru_cache(8192)
def _label_hash(*words: str) -> int:
    """Python's own hash of a string differs between processes, where that of numbers does not."""
    return zlib.crc32("\n".join(words).encode())


def _keys(anchors: Sequence[_Anchor]) -> Array:
    return np.array([anchor.key for anchor in anchors], np.int64)


def _vectors(anchors: Sequence[_Anchor], encode: Encode | None) -> Array:
    """Return unit vectors [n, d]. With `encode`, names are appended, and otherwise blended in."""
    vectors = np.array([anchor.source.vector for anchor in anchors])
    centroids = [at for at, anchor in enumerate(anchors) if isinstance(anchor.source, Centroid)]
    vectors[centroids] = unit(vectors[centroids])
    named = {
        at: (anchor.source, anchor.name)
        for at, anchor in enumerate(anchors)
        if anchor.name and isinstance(anchor.source, EncodedExample)
    }
    if named and encode:
        vectors[[*named]] = encode([append(row.ids, name.ids) for row, name in named.values()])
    elif named:
        names = np.array([name.vector for _, name in named.values()])
        vectors[[*named]] = blend(vectors[[*named]], names)
    return vectors


def _choose_probes(knowledge: Knowledge) -> dict[EncodedExample | Centroid, int]:
    """Number a sample of the examples. It goes by a hash, so that a lesson changes little of it."""
    rows = (row for row in knowledge.stored if row.example.intents)
    chosen = nsmallest(MAX_PROBES, rows, key=lambda row: zlib.crc32(repr(row.ids).encode()))
    return {row: number for number, row in enumerate(chosen)}


def _targets(rows: Sequence[Mapping[str, float]], knowledge: Knowledge) -> Sparse:
    column = {intent: number for number, intent in enumerate(knowledge.taught)}
    columns = np.array([column[intent] for row in rows for intent in row], np.int64)
    values = np.array([value for row in rows for value in row.values()], np.float32)
    return Sparse.of([len(row) for row in rows], columns, values, len(column))


def _bags(anchors: Sequence[_Anchor], tokens: Array) -> Sparse:
    bags = [set(anchor.tokens) for anchor in anchors]
    sizes = [len(bag) for bag in bags]
    ids = np.fromiter(chain.from_iterable(bags), np.int64)
    columns = np.full(max(ids.max(initial=0), tokens.max(initial=0)) + 1, -1)
    columns[tokens] = np.arange(len(tokens))
    values = (np.repeat(sizes, sizes) ** -0.5).astype(np.float32)
    return Sparse.of(sizes, columns[ids], values, len(tokens))


def _shared_tokens(knowledge: Knowledge) -> Array:
    """Return the tokens of names, and those that two examples or more have.

    A weight for a token of one example alone would give that example's words away.
    """
    rows = (*knowledge.stored, *knowledge.names, *knowledge.names)  # So a name counts as two.
    ids = np.fromiter(chain.from_iterable(set(row.ids[1:-1]) for row in rows), np.int64)
    return np.flatnonzero(np.bincount(ids) > 1).astype(np.int64)


def _thinned(
    anchors: list[_Anchor],
    vectors_of: Callable[[Sequence[_Anchor]], Array],
    passed_over: Collection[int],
) -> list[_Anchor]:
    """Keep at most `MAX_ANCHORS` that stand for all, which only a very large memory calls for.

    The latest corrections stay, in up to a tenth of the places, so that their rewordings follow.
    """
    if len(anchors) <= MAX_ANCHORS:
        return anchors
    corrections = [anchor for anchor in anchors if _is_correction(anchor)]
    kept = corrections[-(MAX_ANCHORS // 10) :]
    pinned, outs = {anchor.key for anchor in kept}, set(passed_over)
    groups: dict[str | None, list[_Anchor]] = defaultdict(list)
    for anchor in anchors:
        if anchor.key not in pinned:
            groups[min(anchor.targets, default=None)].append(anchor)
    needs = {name: len(group) for name, group in groups.items()}
    shares = fair_shares(needs, max(MAX_ANCHORS - len(kept), len(groups)))
    for name, group in groups.items():
        own = [anchor for anchor in group if anchor.key not in outs]
        if len(own) < shares[name]:
            own = group
        if len(own) > shares[name]:
            own = [own[row] for row in select(vectors_of(own), shares[name])]
        kept += own
    return kept


def _is_correction(anchor: _Anchor) -> bool:
    source = anchor.source
    return isinstance(source, EncodedExample) and source.example.correction and not anchor.name
