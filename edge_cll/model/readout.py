"""The read-out: the arrays that turn a sentence's vector into a score for each intent.

`solver.py` finds them. The names of the fields are part of the store's format.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from edge_cll.arrays import Array, half_lengths, look_up, positions, take, target_matrix, unit
from edge_cll.dckpn.propagation import Inductive, Level
from edge_cll.encoder.encoder import EncodedExample
from edge_cll.encoder.weights import MAX_TOKENS
from edge_cll.model.slots.tagger import Columns

# These fields of a read-out only repeat the stored examples, so a store does not write them.
REPEATED = ("examples", "example_intents")
_FAINT = 1e-6
# A prime above any token id, so that swapping two tokens always changes an `order_mark`.
_MARKS = 1_048_573
_POSITION_FACTORS = np.array([pow(48_271, place, _MARKS) for place in range(MAX_TOKENS + 1)])


class Scorer(ABC):
    """What scores C intents: a `Classifier`, or a personal layer on top of one."""

    points: Array  # [A, d]
    lifts: Array | None  # [C]: what makes up for each intent's handicap, if any has one

    def scores(self, features: Array, ids: Array, spans: Array) -> Array:
        """Return unbounded scores [P, C] for the P parts of one utterance.

        `features` [P, d] are the parts' vectors, and `spans` [P, T] says which of the utterance's
        token `ids` [T] each part has.
        """
        scores = self.handicapped_scores(self.closeness(features), ids, spans)
        if self.lifts is None:
            return scores
        # A handicap decides between intents. It must not push the winner under the threshold.
        best = np.maximum(scores.max(axis=1, keepdims=True), _FAINT)
        lifted = np.maximum((scores * self.lifts).max(axis=1, keepdims=True), _FAINT)
        scaled: Array = scores * (lifted / best)
        return scaled

    def token_scores(self, ids: Array, spans: Array) -> Array:
        """Sum the weights of each part's distinct tokens, over the root of their number."""
        scores: Array = token_bags(ids, spans) @ self.weights_of(ids)
        return scores

    @abstractmethod
    def closeness(self, features: Array) -> Array:
        """Return [P, A]: less than 0 by half the squared distance from each part to each point."""

    @abstractmethod
    def handicapped_scores(self, closeness: Array, ids: Array, spans: Array) -> Array:
        """Return the `scores` before their lifts."""

    @abstractmethod
    def weights_of(self, ids: Array) -> Array:
        """Return each token's weights [T, C], with zeros for one that has none."""


@dataclass(frozen=True, eq=False)
class Classifier(Scorer):
    """A weighted sum of Gaussian kernels at A points, and a weight for each of V tokens."""

    points: Array  # [A, d]
    offsets: Array  # [A]: half of each point's squared length
    sharpness: Array  # []
    coefficients: Array  # [A, C]
    tokens: Array  # [V], ascending
    token_weights: Array  # [V, C]
    lifts: Array | None = None
    # []: with it the kernels are scaled to sum to 1, together with this much for no intent
    outside: Array | None = None

    def closeness(self, features: Array) -> Array:
        offsets = self.offsets + half_lengths(features)[:, None]
        # Row by row, since BLAS would copy the whole matrix for a product with several rows.
        closeness: Array = (features[:, None] @ self.points.T)[:, 0] - offsets
        return closeness

    def handicapped_scores(self, closeness: Array, ids: Array, spans: Array) -> Array:
        kernels = np.exp(closeness * self.sharpness)[:, None]
        if self.outside is not None:
            kernels = kernels / (kernels.sum(axis=2, keepdims=True) + self.outside)
        scores: Array = (kernels @ self.coefficients)[:, 0] + self.token_scores(ids, spans)
        return scores

    def weights_of(self, ids: Array) -> Array:
        if not len(self.tokens):
            return np.zeros(self.coefficients.shape[1], np.float32) * (ids[:, None] < 0)
        rows = look_up(self._token_rows, ids)
        weights: Array = take(self.token_weights, rows) * (rows >= 0)[:, None]
        return weights

    @cached_property
    def _token_rows(self) -> Array:
        """Each token's row of `token_weights`, or -1. The last entry serves all later tokens."""
        rows = np.full(self.tokens[-1] + 2, -1)
        rows[self.tokens] = np.arange(len(self.tokens))
        return rows


class SolvedOn(NamedTuple):
    """What lets the next edit of a large store solve only a part of its classifier again."""

    keys: Array  # [A]: those of the anchors at its points
    passed_over: Array  # The keys of the anchors that it had no room for
    gains: Array  # [C]: each intent's target score
    held_out: Array  # []: the `held_out_score` of the last whole solve
    changed: Array  # []: how many anchors have come or gone since then


@dataclass(frozen=True, eq=False)
class Readout:
    """All that is solved for C intents and N stored examples."""

    centre: Array  # [d]: it is taken from every vector
    graph: Inductive  # DCKPN's propagation, which the default settings leave off
    classifier: Scorer
    means: Array  # [C, d], of unit length: they show which intents resemble each other
    examples: Array  # [N, d]: the stored examples' vectors
    order_marks: Array  # [N]: each one's `order_mark`
    example_intents: Array  # [N, C], bool
    example_counts: Array  # [N]: how many intents each has
    clause_weight: Array  # []
    rival_weight: Array  # []
    threshold: Array  # []
    spared: Array | None = None  # Hashes of the taught words, which typo correction leaves alone
    calibration: Array | None = None  # [2, K]; a read-out from before format 3 has none.
    example_stances: Array | None = None  # [N, S], if the encoder has a stance head
    columns: Columns | None = None  # The slot tagger's, if any slot is marked
    solved_on: SolvedOn | None = None

    def features(self, vectors: Array) -> Array:
        """Return the classifier's inputs for unit `vectors` [n, d]."""
        return self.graph.features(unit(vectors - self.centre))

    def sentence_scores(self, sentences: Sequence[EncodedExample]) -> Array:
        """Return unbounded scores [n, C] of whole sentences, without clauses or a decision."""
        scores = []
        for sentence in sentences:
            ids = np.array(sentence.ids[1:-1], np.int64)
            whole = np.ones((1, len(ids)), np.float32)
            scores.append(self.classifier.scores(self.features(sentence.vector[None]), ids, whole))
        return np.concatenate(scores)

    @cached_property
    def sizes(self) -> Array:
        """[C]: how many stored examples each intent has, and at least 1."""
        sizes: Array = np.maximum(self.example_intents.sum(axis=0), 1).astype(np.float32)
        return sizes

    @cached_property
    def intent_count(self) -> Any:
        """[]: how many intents there are."""
        return np.float32(len(self.means))

    @cached_property
    def shares_examples(self) -> Any:
        """[]: whether any stored example has several intents."""
        return (self.example_counts > 1).any()

    def to_arrays(self) -> dict[str, Array]:
        """Return the arrays under dotted names, such as `classifier.points`."""
        return _flattened(self)

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "Readout":
        """Rebuild a read-out from what `to_arrays` gave."""
        parts = _nested(arrays)
        levels = {name: Level(**level) for name, level in parts.pop("graph", {}).items()}
        classifier = Classifier(**parts.pop("classifier"))
        if "columns" in parts:
            parts["columns"] = Columns(**parts["columns"])
        if "solved_on" in parts:
            parts["solved_on"] = SolvedOn(**parts["solved_on"])
        return Readout(classifier=classifier, graph=Inductive(**levels), **parts)


def token_bags(ids: Array, spans: Array) -> Array:
    """Return [P, T]: how much each token counts in each part. A repeated one counts once."""
    bags = spans / np.maximum(spans @ (ids[:, None] == ids), 1)
    scaled: Array = bags / np.sqrt(np.maximum(bags.sum(axis=1, keepdims=True), 1))
    return scaled


def order_mark(ids: Array) -> Array:
    """Return a checksum of the order of token `ids` [T], which a sentence's vector barely shows.

    "From savings to checking" and its reverse are as close as one sentence on two CPUs can be.
    """
    mark: Array = (ids * take(_POSITION_FACTORS[1:], positions(ids))).sum() % _MARKS
    return mark


def order_marks(sentences: Sequence[EncodedExample]) -> Array:
    """Return each sentence's `order_mark`."""
    lengths = np.array([len(row.ids) for row in sentences], np.int64)
    ids = np.fromiter(chain.from_iterable(row.ids for row in sentences), np.int64)
    starts = lengths.cumsum() - lengths
    places = np.arange(1, len(ids) + 1) - np.repeat(starts, lengths)
    marks: Array = np.add.reduceat(ids * _POSITION_FACTORS[places], starts) % _MARKS
    return marks


def example_arrays(stored: Sequence[EncodedExample], intents: Collection[str]) -> dict[str, Array]:
    """Return the `REPEATED` fields of a read-out."""
    vectors = np.array([row.vector for row in stored])
    members = target_matrix([row.example.intents for row in stored], intents, bool)
    return dict(zip(REPEATED, (vectors, members), strict=True))


def _flattened(parts: Any, prefix: str = "") -> dict[str, Array]:
    arrays = {}
    for name in parts.__match_args__:  # The fields of a dataclass, or of a named tuple
        part = getattr(parts, name)
        if isinstance(part, np.ndarray):
            arrays[prefix + name] = part
        elif part is not None:
            arrays.update(_flattened(part, f"{prefix}{name}."))
    return arrays


def _nested(arrays: Mapping[str, Array]) -> dict[str, Any]:
    root: dict[str, Any] = {}
    for name, array in arrays.items():
        *path, leaf = name.split(".")
        branch = root
        for step in path:
            branch = branch.setdefault(step, {})
        branch[leaf] = array
    return root
