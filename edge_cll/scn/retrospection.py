"""Structure-based retrospection (SCN section 3.2): which vectors stand for the rest."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from edge_cll.arrays import Array, half_lengths

Key = TypeVar("Key")
_ITERATIONS = 10
_CHUNK = 4096


def fair_shares(
    needs: Mapping[Key, int], budget: int, claims: Mapping[Key, int] | None = None
) -> dict[Key, int]:
    """Split `budget` among the keys, and give what one does not need to the others.

    The parts are equal or, after one for each key, in proportion to the `claims`. A remainder goes
    to the last keys among those that need as much.
    """
    weights, least = claims or dict.fromkeys(needs, 1), int(claims is not None)
    shares, total, spare = {}, sum(weights.values()), budget - least * len(needs)
    for key in sorted(needs, key=lambda key: (needs[key] - least) / weights[key]):
        shares[key] = min(needs[key], least + spare * weights[key] // total)
        spare, total = spare - (shares[key] - least), total - weights[key]
    return shares


def select(vectors: Array, count: int) -> list[int]:
    """Return the central row of each of `count` clusters of `vectors` [n, d] (section 3.2.1)."""
    clusters = k_means(vectors, np.ones(len(vectors)), count)
    chosen = [int(rows[most_central(vectors[rows], 1)[0]]) for rows in clusters]
    return sorted(chosen)


def most_central(vectors: Array, count: int) -> list[int]:
    """Return the `count` rows nearest the mean (equation 2), which section 3.2.2 keeps."""
    distances = np.linalg.norm(vectors - vectors.mean(axis=0), axis=1)
    return sorted(np.argsort(distances, kind="stable")[:count].tolist())


def k_means(vectors: Array, weights: Array, count: int) -> list[Array]:
    """Return the rows of at most `count` clusters of weighted `vectors` [n, d].

    The same input always gives the same clusters.
    """
    centres = _initial_centres(vectors, weights, count)
    clusters: list[Array] = []
    previous = None
    for _ in range(_ITERATIONS):
        nearest = _nearest_centres(vectors, centres)
        if previous is not None and np.array_equal(nearest, previous):
            break
        previous = nearest
        order = np.argsort(nearest, kind="stable")
        clusters = np.split(order, np.flatnonzero(np.diff(nearest[order])) + 1)
        means = [weights[rows] @ vectors[rows] / weights[rows].sum() for rows in clusters]
        centres = np.array(means, vectors.dtype)
    return clusters


def _initial_centres(vectors: Array, weights: Array, count: int) -> Array:
    """Return up to `count` centres by K-means++ seeding, on a sample if there are many rows."""
    rng = np.random.default_rng(0)
    sample = rng.permutation(len(vectors))[: max(_CHUNK, 2 * count)]
    vectors, weights = vectors[sample], weights[sample]
    squared_lengths = np.square(vectors).sum(axis=1)
    # Each row's squared distance to its nearest centre. Unit vectors are at most 4 apart.
    gaps = np.full(len(vectors), 4.0)
    chosen: list[int] = []
    while len(chosen) < count and gaps.any():
        odds = weights * gaps
        row = int(rng.choice(len(vectors), p=odds / odds.sum()))
        chosen.append(row)
        distances = squared_lengths + squared_lengths[row] - 2 * (vectors @ vectors[row])
        gaps = np.minimum(gaps, np.maximum(distances, 0))
        gaps[row] = 0
    return vectors[chosen]


def _nearest_centres(vectors: Array, centres: Array) -> Array:
    """Return the index of each vector's nearest centre, [n]."""
    offsets = half_lengths(centres)
    chunks = (vectors[start : start + _CHUNK] for start in range(0, len(vectors), _CHUNK))
    return np.concatenate([(chunk @ centres.T - offsets).argmax(axis=1) for chunk in chunks])
