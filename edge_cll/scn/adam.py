"""Adam (Kingma and Ba 2015) for one array, since the core has no torch."""

import numpy as np

from edge_cll.arrays import Array


class Adam:
    """It changes `weights` in place."""

    def __init__(self, weights: Array) -> None:
        self.weights = weights
        self._mean, self._square, self._steps = np.zeros_like(weights), np.zeros_like(weights), 0

    def step(self, gradient: Array, rate: float) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient * gradient - self._square)
        spread = np.sqrt(self._square / (1 - 0.999**self._steps)) + 1e-8
        self.weights -= rate / (1 - 0.9**self._steps) * self._mean / spread
