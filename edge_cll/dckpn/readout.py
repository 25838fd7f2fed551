"""The read-out: all that a query needs, solved in closed form whenever the anchors change."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from edge_cll.arrays import Array, flatten, nest, unit
from edge_cll.dckpn.anchors import Support, order_mark, target_matrix
from edge_cll.dckpn.classifier import Classifier, class_means, fit
from edge_cll.dckpn.propagation import Inductive, Level, propagate
from edge_cll.dckpn.settings import DEFAULT, Settings
from edge_cll.state import Base, Knowledge


@dataclass(frozen=True)
class Readout:
    """For C intents and N stored examples."""

    centre: Array  # [d]
    graph: Inductive
    classifier: Classifier
    means: Array  # [C, d], of unit length: which intents resemble each other
    examples: Array  # [N, d]
    example_marks: Array  # [N]: each one's `order_mark`
    example_intents: Array  # [N, C], bool
    example_counts: Array  # [N]: how many intents each has
    clause_weight: Array  # []
    rival_weight: Array  # []
    threshold: Array  # []
    spared: Array | None = None  # The `word_marks` of the stored examples and the names
    calibration: Array | None = None  # [2, K]; a read-out from before format 3 has none.

    def scores(self, vectors: Array, bags: Sequence[Collection[int]]) -> Array:
        """Unbounded scores [n, C] of unit `vectors` [n, d] and their sets of tokens."""
        return self.classifier.scores(self.features(vectors), bags)

    def features(self, vectors: Array) -> Array:
        return self.graph.features(unit(vectors - self.centre))

    def marked(self, mark: int) -> list[int]:
        """The stored examples with this `order_mark`."""
        return self._by_mark.get(mark, [])

    @cached_property
    def sizes(self) -> list[int]:
        """[C]: each intent's stored examples, and at least 1."""
        sizes: list[int] = np.maximum(self.example_intents.sum(axis=0), 1).tolist()
        return sizes

    @cached_property
    def extra_intents(self) -> Array | None:
        """[N]: how many intents each example has past its first, if any example has several."""
        extra: Array = np.maximum(self.example_counts - 1, 0)
        return extra if extra.any() else None

    @cached_property
    def _by_mark(self) -> dict[int, list[int]]:
        rows: dict[int, list[int]] = {}
        for row, mark in enumerate(self.example_marks.tolist()):
            rows.setdefault(mark, []).append(row)
        return rows

    def to_arrays(self) -> dict[str, Array]:
        return flatten(self)

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "Readout":
        parts: dict[str, Any] = nest(arrays)
        levels = {name: Level(**level) for name, level in parts.pop("graph", {}).items()}
        return Readout(
            classifier=Classifier(**parts.pop("classifier")), graph=Inductive(**levels), **parts
        )


def solve(knowledge: Knowledge, support: Support, settings: Settings) -> Readout:
    features, graph = propagate(support.vectors, support.labels, settings)
    labels = target_matrix([row.example.intents for row in knowledge.stored], knowledge.taught)
    return Readout(
        centre=support.centre,
        graph=graph,
        classifier=fit(support, features, settings),
        means=unit(class_means(support, support.vectors)),
        examples=np.array([row.vector for row in knowledge.stored]),
        example_marks=np.array([order_mark(row.ids) for row in knowledge.stored], np.int64),
        example_intents=labels > 0,
        example_counts=labels.sum(axis=1),
        clause_weight=np.array(settings.clause_weight, np.float32),
        rival_weight=np.array(settings.rival_weight, np.float32),
        threshold=np.array(settings.threshold),
        calibration=np.array(settings.calibration),
    )


def calibrated(knowledge: Knowledge) -> Knowledge:
    """A read-out from before format 3 with today's scale of scores. It chooses as it did."""
    if not knowledge.readout or "calibration" in knowledge.readout:
        return knowledge
    curve = np.array(DEFAULT.calibration)
    threshold = np.array(np.interp(knowledge.readout["threshold"], curve[0], curve[1]))
    scale = {"calibration": curve, "threshold": threshold}
    return replace(knowledge, readout={**knowledge.readout, **scale})


def rescaled(before: Knowledge, after: Knowledge) -> list[str]:
    """A warning, if a change has calibrated a read-out that was not."""
    if not before.readout or "calibration" not in after.readout.keys() - before.readout.keys():
        return []
    pairs = ", ".join(
        f"{raw:g} is now {new:g}" for raw, new in after.readout["calibration"].T[1:-1]
    )
    return [
        "this store's scores are calibrated from now on; if your program has a threshold of its "
        f"own, raise it: {pairs}"
    ]


def threshold_of(base: Base, knowledge: Knowledge) -> float:
    """The store's own: the user's, or else the read-out's."""
    default = float(knowledge.readout.get("threshold", DEFAULT.threshold))
    return default if base.threshold is None else base.threshold
