"""The solver's matrices that are too large to hold whole: sparse ones, and symmetric ones."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array


class Sparse(NamedTuple):
    """A matrix [height, width] that is 0 but for its `values` [n], in order of their columns."""

    rows: Array
    columns: Array
    values: Array
    height: int
    width: int

    @staticmethod
    def of(lengths: Sequence[int], columns: Array, values: Array, width: int) -> "Sparse":
        """Build it from each row's entries in turn. Those in column -1 are left out."""
        rows = np.repeat(np.arange(len(lengths)), lengths)
        order = np.argsort(columns, kind="stable")[np.count_nonzero(columns < 0) :]
        return Sparse(rows[order], columns[order], values[order], len(lengths), width)

    def dense(self, rows: Array | None = None, columns: Array | None = None) -> Array:
        """Return the matrix as an array, or only these distinct `rows` and `columns` of it."""
        at_row, height = _places(rows, self.height, self.rows)
        at_column, width = _places(columns, self.width, self.columns)
        wanted = (at_row >= 0) & (at_column >= 0)
        matrix = np.zeros((height, width), np.float32)
        matrix[at_row[wanted], at_column[wanted]] = self.values[wanted]
        return matrix

    def products(self, rows: Array, others: Array) -> Array:
        """Return the dot products [rows, others] between two sets of its rows."""
        used = np.unique(self.columns[_places(rows, self.height, self.rows)[0] >= 0])
        products: Array = self.dense(rows, used) @ self.dense(others, used).T
        return products

    def weighted_sums(self, matrix: Array) -> Array:
        """Return its transpose times `matrix` [height, m], which is [width, m]."""
        sums = np.empty((self.width, matrix.shape[1]), np.float32)
        edges = np.searchsorted(self.columns, np.arange(self.width + 1)).tolist()
        for column, (start, end) in enumerate(pairwise(edges)):
            sums[column] = self.values[start:end] @ matrix[self.rows[start:end]]
        return sums


def solve_symmetric(
    strip: Callable[[slice], Array], targets: Array, last_block: int = 0
) -> tuple[Array, Array]:
    """Solve a positive definite matrix K [n, n] for `targets` [n, m], which it overwrites.

    `strip(rows)` gives `K[rows, rows.start:]`, to be overwritten too. So only half of K is held,
    where `np.linalg.solve` would hold it three times, twice in float64. Return the solution, and
    the block of K's inverse that has its `last_block` rows and columns.
    """
    size = len(targets)
    edges = sorted({*range(0, size - last_block, max(48, size // 24)), size - last_block, size})
    blocks = [slice(start, stop) for start, stop in pairwise(edges)]
    strips = [strip(own) for own in blocks]
    for number, (own, rows) in enumerate(zip(blocks, strips, strict=True)):
        square, rest = np.hsplit(rows, [len(rows)])
        inverse = np.linalg.inv(square)
        factors, targets[own] = inverse @ rest, inverse @ targets[own]
        for later, later_rows in zip(blocks[number + 1 :], strips[number + 1 :], strict=True):
            first = later.start - own.stop
            coupling = rest[:, first : first + len(later_rows)].T
            later_rows -= coupling @ factors[:, first:]
            targets[later] -= coupling @ targets[own]
        rest[:] = factors
    for own, rows in zip(blocks[::-1], strips[::-1], strict=True):
        targets[own] -= rows[:, len(rows) :] @ targets[own.stop :]
    return targets, inverse[:last_block, :last_block]


def _places(chosen: Array | None, count: int, entries: Array) -> tuple[Array, int]:
    """Return each entry's place among the `chosen` of `count` numbers or -1, and their number."""
    if chosen is None:
        return entries, count
    places = np.full(count, -1)
    places[chosen] = np.arange(len(chosen))
    return places[entries], len(chosen)
