"""Structure-based retrospection (SCN section 3.2): which vectors stand for the rest."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from edge_cll.arrays import Array, half_lengths

Key = TypeVar("Key")
_ITERATIONS = 10
_CHUNK = 4096


def fair_shares(needs: Mapping[Key, int], budget: int) -> dict[Key, int]:
    """Equal shares of `budget`; what one does not need goes to the others.

    A remainder goes to the last keys among those that need as much.
    """
    shares = {}
    for served, key in enumerate(sorted(needs, key=needs.__getitem__)):
        shares[key] = min(needs[key], budget // (len(needs) - served))
        budget -= shares[key]
    return shares


def select(vectors: Array, count: int) -> list[int]:
    """Section 3.2.1: for each of `count` K-means clusters of `vectors` [n, d], its central row."""
    clusters = k_means(vectors, np.ones(len(vectors)), count)
    chosen = [int(rows[most_central(vectors[rows], 1)[0]]) for rows in clusters]
    return sorted(chosen)


def most_central(vectors: Array, count: int) -> list[int]:
    """Section 3.2.2: the `count` rows that stay when those far from the mean (equation 2) go."""
    distances = np.linalg.norm(vectors - vectors.mean(axis=0), axis=1)
    return sorted(np.argsort(distances, kind="stable")[:count].tolist())


def k_means(vectors: Array, weights: Array, count: int) -> list[Array]:
    """The rows of at most `count` clusters of weighted `vectors` [n, d]. It is deterministic."""
    centres = _spread_centres(vectors, weights, count)
    clusters: list[Array] = []
    previous = None
    for _ in range(_ITERATIONS):
        nearest = _nearest(vectors, centres)
        if previous is not None and np.array_equal(nearest, previous):
            break
        previous = nearest
        order = np.argsort(nearest, kind="stable")
        clusters = np.split(order, np.flatnonzero(np.diff(nearest[order])) + 1)
        means = [weights[rows] @ vectors[rows] / weights[rows].sum() for rows in clusters]
        centres = np.array(means, vectors.dtype)
    return clusters


def _spread_centres(vectors: Array, weights: Array, count: int) -> Array:
    """K-means++ seeding, on a sample where there are many rows."""
    rng = np.random.default_rng(0)
    sample = rng.permutation(len(vectors))[: max(_CHUNK, 2 * count)]
    vectors, weights = vectors[sample], weights[sample]
    lengths = np.square(vectors).sum(axis=1)
    gaps = np.full(len(vectors), 4.0)
    chosen: list[int] = []
    while len(chosen) < count and gaps.any():
        odds = weights * gaps
        row = int(rng.choice(len(vectors), p=odds / odds.sum()))
        chosen.append(row)
        gaps = np.minimum(
            gaps, np.maximum(lengths + lengths[row] - 2 * (vectors @ vectors[row]), 0)
        )
        gaps[row] = 0
    return vectors[chosen]


def _nearest(vectors: Array, centres: Array) -> Array:
    offsets = half_lengths(centres)
    chunks = (vectors[start : start + _CHUNK] for start in range(0, len(vectors), _CHUNK))
    return np.concatenate([(chunk @ centres.T - offsets).argmax(axis=1) for chunk in chunks])
