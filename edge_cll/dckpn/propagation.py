"""Instance-level and class-level propagation (DCKPN section 3.3), in two forms.

`transductive` is the paper's: the queries are nodes of the graph, so each answer depends on the
others and needs two inverses. `Inductive` solves the support side once, and a query then only
receives one round of messages from it.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from edge_cll.arrays import Array, squared_distances

TINY = 1e-12


@dataclass(frozen=True)
class PropagationSettings:
    """The settings of the paper's graph."""

    propagation: Literal["none", "instance", "dual"] = "none"
    # How far features spread, in equations 4 and 6.
    alpha: float = 0.1
    # The paper's distances are between raw vectors. This is the squared length given to unit ones.
    scale: float = 10.0


class Level(NamedTuple):
    """One level's graph over S support nodes, solved."""

    nodes: Array  # [S, d]
    width: Array  # []: sigma squared, equation 1
    degrees: Array  # [S]: equation 3
    values: Array  # [S, d]: what was spread, after equation 4 or 6
    alpha: Array  # []

    def messages(self, queries: Array) -> Array:
        """Return what queries [Q, d] receive: their rows of `alpha * L`, times the values."""
        edges = np.exp(-squared_distances(queries, self.nodes) / self.width)
        own = edges.sum(axis=1, keepdims=True) + TINY
        received: Array = self.alpha * (edges / np.sqrt(own * (self.degrees + edges))) @ self.values
        return received


class Inductive(NamedTuple):
    """The levels that are switched on."""

    instances: Level | None = None
    classes: Level | None = None

    def features(self, queries: Array) -> Array:
        """Return the fused features (equation 7) of queries [Q, d], each by itself."""
        if self.instances:
            queries = queries + self.instances.messages(queries)
        if self.classes:
            return np.concatenate([queries, self.classes.messages(queries)], axis=1)
        return queries


def propagate(
    vectors: Array, labels: Array, settings: PropagationSettings
) -> tuple[Array, Inductive]:
    """Return the fused features of nodes [S, d] with `labels` [S, d], and the solved levels."""
    if settings.propagation == "none":
        return vectors, Inductive()
    instances = _spread(vectors, vectors, settings)
    if settings.propagation == "instance":
        return instances.values, Inductive(instances)
    classes = _spread(instances.values, labels, settings)
    return np.hstack([instances.values, classes.values]), Inductive(instances, classes)


def transductive(
    support: Array, labels: Array, queries: Array, settings: PropagationSettings
) -> tuple[Array, Array]:
    """Return fused features of the support [S, d] and of queries [Q, d], which have no labels."""
    nodes, known = np.vstack([support, queries]), np.vstack([labels, np.zeros_like(queries)])
    features, _ = propagate(nodes, known, settings)
    return features[: len(support)], features[len(support) :]


def _spread(nodes: Array, values: Array, settings: PropagationSettings) -> Level:
    """Spread `values` [S, d] over the graph of `nodes` [S, d]: equations 1, 3, and 4 or 6."""
    distances = squared_distances(nodes, nodes)
    # Equation 1 for vectors of squared length `scale`: s * d / Var(s * d) = d / (s * Var(d)).
    width = np.float32(settings.scale * distances.var() + TINY)
    edges = np.exp(-distances / width)
    np.fill_diagonal(edges, 0)
    degrees = edges.sum(axis=1) + TINY
    laplacian = edges / np.sqrt(np.outer(degrees, degrees))
    alpha = np.float32(settings.alpha)
    spread = np.linalg.solve(np.eye(len(nodes), dtype=nodes.dtype) - alpha * laplacian, values)
    return Level(nodes, np.array(width), degrees, spread, np.array(alpha))
