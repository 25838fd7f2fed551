"""The small network that the command head and the slot head are made of.

Each block reads a row together with the rows to either side, twice as far off as the block before.
As part of the decision, it is recorded for bundles too.
"""

from collections.abc import Mapping

import numpy as np

from edge_cll.arrays import Array, linear, look_up, positions, relu, take


class WindowNetwork:
    """The network with one head's weights, ready to run."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = weights
        self._blocks = sum(name.endswith(".narrow") for name in weights)
        # Frequent tokens have a vector of their own. All the others share row 0.
        frequent = weights["frequent"]
        self._rows = np.zeros(frequent.max() + 2, np.int64)
        self._rows[frequent] = np.arange(1, len(frequent) + 1)

    def read(self, ids: Array, vectors: Array) -> Array:
        """Return outputs [n, m] for n tokens or words, from their `ids` and `vectors` [n, d]."""
        weights = self._weights
        words = take(weights["words"], look_up(self._rows, ids))
        hidden = linear(vectors, weights["project"], words)
        width, places = weights["project"].shape[1], positions(ids)[:, None]
        for n in range(self._blocks):
            zeros = np.zeros((2**n, width), np.float32)
            windows = take(np.concatenate([zeros, hidden, zeros]), places + 2**n * np.arange(3))
            flat = windows.reshape(-1, 3 * width)
            wide = linear(flat, weights[f"{n}.widen"], weights[f"{n}.widen_bias"])
            hidden = linear(relu(wide), weights[f"{n}.narrow"], hidden)
        return linear(hidden, weights["output"], weights["output_bias"])


def window(rows: Array) -> Array:
    """Return [n, ..., 3d]: each row between the one before and the one after it, or zeros."""
    zeros = rows[:1] * 0
    padded = np.concatenate([zeros, rows, zeros])
    return np.concatenate([padded[:-2], rows, padded[2:]], axis=-1)
