"""The small network that the command head and the slot head are made of.

Each block reads a row together with the rows to either side, twice as far off as the block before.
As part of the decision, it is recorded for bundles too.
"""

from collections.abc import Mapping

import numpy as np

from edge_cll.arrays import Array, look_up, take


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
        hidden = vectors @ weights["project"] + take(weights["words"], look_up(self._rows, ids))
        for n in range(self._blocks):
            wide = window(hidden, 2**n) @ weights[f"{n}.widen"] + weights[f"{n}.widen_bias"]
            hidden = hidden + np.maximum(wide, 0) @ weights[f"{n}.narrow"]
        outputs: Array = hidden @ weights["output"] + weights["output_bias"]
        return outputs


def window(rows: Array, reach: int = 1) -> Array:
    """Return [n, ..., 3d]: each row between those `reach` before and after it, or zeros."""
    zeros = [rows[:1] * 0] * reach
    padded = np.concatenate([*zeros, rows, *zeros])
    return np.concatenate([padded[: -2 * reach], rows, padded[2 * reach :]], axis=-1)
