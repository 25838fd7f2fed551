"""What training has changed in an encoder, kept apart from its base weights.

Each update starts from the base plus the half-precision difference, never from rounded weights, so
that rounding does not pile up.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array
from edge_cll.encoder.weights import (
    SMOOTHING,
    EncoderWeights,
    by_column,
    dequantise,
    quantise,
    widen,
)


class Tuning(NamedTuple):
    """The arrays that training has changed."""

    difference: Mapping[str, Array] = {}  # float16, from the base.
    rounded: Mapping[str, Array] = {}  # The sums in int8, as they run.


class Trainable(NamedTuple):
    """An encoder's base weights, with the difference that earlier updates have made."""

    base: EncoderWeights
    difference: Mapping[str, Array]

    def floats(self, prefix: str = "") -> dict[str, Array]:
        """Return the current arrays whose names start with `prefix`, in float32.

        A linear head is always among them. It is the identity if the base has none.
        """
        wanted = {
            name: array for name, array in self.base.arrays.items() if name.startswith(prefix)
        }
        arrays = self._identity_head() | dequantise(wanted)
        for name in arrays.keys() & self.difference.keys():
            arrays[name] = arrays[name] + self.difference[name]
        return arrays

    def tuned(self, trained: Mapping[str, Array]) -> Tuning:
        """Return the tuning after an update, given the float32 arrays that it has `trained`."""
        arrays = self._identity_head() | dict(self.base.arrays)

        def untrained(name: str) -> Array:
            return widen(arrays, name) if name in self.base.arrays else arrays[name]

        difference = dict(self.difference)
        for name, array in trained.items():
            difference[name] = (array - untrained(name)).astype(np.float16)
        smoothing = {name: arrays.get(name + SMOOTHING) for name in difference}
        sums = {name: untrained(name) + change for name, change in difference.items()}
        return Tuning(difference, by_column(quantise(sums, smoothing, dither=True)))

    def running(self, tuning: Tuning) -> EncoderWeights:
        """Return the weights that answer queries under `tuning`."""
        return replace(self.base, arrays={**self.base.arrays, **tuning.rounded})

    def _identity_head(self) -> dict[str, Array]:
        """Return a linear head that changes no vector."""
        size = len(self.base.arrays["encoder.layer.0.output.dense.bias"])
        identity = np.eye(size, dtype=np.float32)
        return {"head.weight": identity, "head.bias": np.zeros(size, np.float32)}
