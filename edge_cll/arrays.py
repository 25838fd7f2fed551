"""The array type, and small operations that several parts of the package need."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

Array = np.ndarray[tuple[Any, ...], np.dtype[Any]]
Result = TypeVar("Result")
# Beyond any score, so that it puts a column out of a contest. Infinity times 0 would give NaN.
FAR = 1e4
_TINY = 1e-12
_REAL = (np.ndarray, np.generic)


def half_lengths(vectors: Array) -> Array:
    """Return half of each row's squared length."""
    halves: Array = (vectors * vectors).sum(axis=-1) / 2
    return halves


def unit(vectors: Array) -> Array:
    """Scale each row to length one."""
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    scaled: Array = vectors / np.maximum(lengths, _TINY)
    return scaled


def squared_distances(left: Array, right: Array) -> Array:
    """Return the squared distances [n, m] between rows [n, d] and rows [m, d]."""
    halves = half_lengths(left)[:, None] + half_lengths(right) - left @ right.T
    distances: Array = 2 * np.maximum(halves, 0)
    return distances


def target_matrix(
    rows: Sequence[Collection[str]], intents: Collection[str], dtype: type = np.float32
) -> Array:
    """Return [rows, intents], with 1 for each intent that a row lists, or the value it maps to."""
    column = {intent: index for index, intent in enumerate(intents)}
    matrix: Array = np.zeros((len(rows), len(intents)), dtype)
    for index, row in enumerate(rows):
        for intent in row:
            matrix[index, column[intent]] = row[intent] if isinstance(row, Mapping) else 1
    return matrix


def sums_by_intent(vectors: Array, members: Array) -> tuple[Array, Array]:
    """Sum the `vectors` [N, d] of each intent's `members` [N, C], and count those.

    A product of the two matrices would take N times C times d steps.
    """
    rows, columns = np.divmod(np.flatnonzero(members), members.shape[1])
    counts = np.bincount(columns, minlength=members.shape[1])
    starts, by_intent = counts.cumsum() - counts, rows[columns.argsort(kind="stable")]
    sums = np.zeros((len(counts), vectors.shape[1]), np.float32)
    sums[counts > 0] = np.add.reduceat(vectors[by_intent], starts[counts > 0])
    return sums, counts


def solve_by_products(multiply: Callable[[Array], Array], targets: Array, steps: int) -> Array:
    """Return what gives `targets` [n, m], where `multiply` applies a positive definite matrix.

    It takes `steps` of conjugate gradients, which need no inverse and so can be recorded.
    Once nothing is missing, the steps shrink to none.
    """
    solution, missing, direction = 0 * targets, targets, targets
    error = (missing * missing).sum(axis=0)
    for _ in range(steps):
        effect = multiply(direction)
        length = error / ((direction * effect).sum(axis=0) + _TINY)
        solution, missing = solution + length * direction, missing - length * effect
        earlier, error = error, (missing * missing).sum(axis=0)
        direction = missing + error / (earlier + _TINY) * direction
    return solution


def positions(vector: Array) -> Array:
    """Return `np.arange(len(vector))`, in a way that can be recorded."""
    return np.arange(len(vector)) if isinstance(vector, np.ndarray) else count_to(length(vector))


def as_table(*columns: Array) -> Array:
    """Put vectors side by side."""
    return np.concatenate([column[:, None] for column in columns], axis=1)


def is_best(scores: Array, axis: int) -> Array:
    """Mark the highest of the `scores` along an axis."""
    marks: Array = scores == scores.max(axis=axis, keepdims=True)
    return marks


def look_up(table: Array, ids: Array) -> Array:
    """Return each token's entry in a `table` whose last entry serves all later tokens."""
    if isinstance(ids, _REAL):
        return table.take(ids, 0, mode="clip")
    return take(table, np.minimum(ids, len(table) - 1))


# The decision is plain numpy, which `model/tracing.py` records as an ONNX graph by passing it
# stand-ins for arrays. Some steps never reach a stand-in through numpy, so they are functions.


def branch(condition: Any, then: Callable[[], Result], otherwise: Callable[[], Result]) -> Result:
    """Return `then() if condition else otherwise()`, where each gives an array or a tuple."""
    if isinstance(condition, _REAL):
        return then() if condition else otherwise()
    chosen: Result = condition.branch(then, otherwise)
    return chosen


def length(array: Any) -> Any:
    """Return `len(array)`, as a numpy integer."""
    return np.int64(len(array)) if isinstance(array, np.ndarray) else array.length()


def has_any(values: Any) -> Any:
    """Return `values.any()`, which takes numpy several times as long for a short array."""
    return np.bool_(len(values.nonzero()[0])) if isinstance(values, np.ndarray) else values.any()


def linear(rows: Any, weights: Array, plus: Array) -> Array:
    """Return `rows @ weights + plus` for float matrices, which a graph does in one step."""
    result: Array = rows @ weights + plus if _is_real(rows) else rows.linear(weights, plus)
    return result


def relu(values: Any) -> Array:
    """Return `np.maximum(values, 0)` for floats, which a graph has a faster operator for."""
    result: Array = np.maximum(values, 0) if _is_real(values) else values.relu()
    return result


def softmax(logits: Any) -> Array:
    """Return probabilities that sum to 1 along the last axis."""
    if not _is_real(logits):
        recorded: Array = logits.softmax()
        return recorded
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    chances: Array = weights / weights.sum(axis=-1, keepdims=True)
    return chances


def take(table: Array, places: Any, axis: int = 0) -> Array:
    """Return `table.take(places, axis)`, for a learned `table` and a query's `places`."""
    is_real = isinstance(places, _REAL)
    taken: Array = table.take(places, axis) if is_real else places.take_from(table, axis)
    return taken


def count_to(end: Any) -> Array:
    """Return `np.arange(end)`."""
    numbers: Array = np.arange(end) if _is_real(end) else end.count_to()
    return numbers


def ones_at(rows: Array, columns: Array, all_rows: Any, all_columns: Array) -> Array:
    """Return floats, with 1 at each of `rows` and `columns`, and else 0.

    The matrix has a row for each entry of `all_rows`, and a column for each of `all_columns`.
    """
    if not _is_real(all_rows):
        recorded: Array = all_rows.ones_at(rows, columns, all_columns)
        return recorded
    matrix = np.zeros((len(all_rows), len(all_columns)), np.float32)
    matrix[rows, columns] = 1
    return matrix


def for_each(function: Callable[[Array], Array], items: Any, shape: Sequence[int]) -> Array:
    """Return the stacked results of `function`, each of this `shape`, for one or more `items`."""
    if _is_real(items):
        return np.array([function(item) for item in items])
    results: Array = items.for_each(function, shape)
    return results


def when_needed(compute: Callable[[], Result], like: Array) -> Callable[[], Result]:
    """Return `compute`, which keeps its result if `like` is a real array.

    A graph records it again for each branch, since no branch can read another's values.
    """
    return cache(compute) if _is_real(like) else compute


def search(table: Array, keys: Any) -> Array:
    """Return `table.searchsorted(keys)`, for a learned `table` that ends above all keys."""
    if _is_real(keys):
        return np.asarray(table.searchsorted(keys))
    places = keys * 0
    for bit in reversed(range(len(table).bit_length())):
        places = places + 2**bit * (look_up(table, places + (2**bit - 1)) < keys)
    found: Array = places
    return found


def accumulate(step: Callable[[Array, Array], Array], state: Array, items: Any) -> Array:
    """Return the state after each of one or more `items`, where `step(state, item)` is the next."""
    if _is_real(items):
        return np.array([state := step(state, item) for item in items])
    states: Array = items.accumulate(step, state)
    return states


def stack_rows(rows: Sequence[Any]) -> Array:
    """Return floats [rows, n], where the first row has n numbers and a lone number is repeated."""
    if not _is_real(rows[0]):
        recorded: Array = rows[0].stack_rows(rows)
        return recorded
    stacked = np.empty((len(rows), len(rows[0])), np.float32)
    for index, row in enumerate(rows):
        stacked[index] = row
    return stacked


def _is_real(value: object) -> bool:
    return isinstance(value, _REAL)
