"""The array type, and small operations that several parts of the package need."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_TINY = 1e-12


def half_lengths(vectors: Array) -> Array:
    """Half of each row's squared length."""
    halves: Array = np.square(vectors).sum(axis=-1) / 2
    return halves


def unit(vectors: Array) -> Array:
    """Scale each row to length one."""
    lengths: Array | float
    if vectors.size == vectors.shape[-1]:  # One row, as in most queries, takes fewer calls.
        lengths = max(float(np.vdot(vectors, vectors)) ** 0.5, _TINY)
    else:
        lengths = np.maximum(np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True)), _TINY)
    scaled: Array = vectors / lengths
    return scaled


def squared_distances(left: Array, right: Array) -> Array:
    """[n, m] between rows [n, d] and [m, d]."""
    halves = half_lengths(left)[:, None] + half_lengths(right) - left @ right.T
    distances: Array = 2 * np.maximum(halves, 0)
    return distances


def flatten(parts: Any, prefix: str = "") -> dict[str, Array]:
    """The arrays of nested dataclasses, under dotted names."""
    arrays = {}
    for name in (field.name for field in fields(parts)):
        part = getattr(parts, name)
        if isinstance(part, np.ndarray):
            arrays[prefix + name] = part
        elif part is not None:
            arrays.update(flatten(part, f"{prefix}{name}."))
    return arrays


def nest(arrays: Mapping[str, Array]) -> dict[str, Any]:
    """Arrays with dotted names, as nested dictionaries."""
    root: dict[str, Any] = {}
    for name, array in arrays.items():
        *path, leaf = name.split(".")
        branch = root
        for step in path:
            branch = branch.setdefault(step, {})
        branch[leaf] = array
    return root


def solve_in_place(matrix: Array, targets: Array, block: int | None = None) -> Array:
    """Solve a positive definite `matrix` [n, n] for `targets` [n, m], overwriting both.

    It goes by blocks, since `np.linalg.solve` holds two more copies of its matrix, in float64.
    """
    block = block or max(128, len(matrix) // 12)
    steps = [
        (slice(at, at + block), slice(at + block, None)) for at in range(0, len(matrix), block)
    ]
    for own, rest in steps:
        solved = np.linalg.solve(matrix[own, own], np.hstack([targets[own], matrix[own, rest]]))
        targets[own], matrix[own, rest] = np.hsplit(solved, [targets.shape[1]])
        matrix[rest, rest] -= matrix[rest, own] @ matrix[own, rest]
        targets[rest] -= matrix[rest, own] @ targets[own]
    for own, rest in reversed(steps):
        targets[own] -= matrix[own, rest] @ targets[rest]
    return targets
