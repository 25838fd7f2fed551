"""Let a bundle's models share their weights, so that it holds each array once.

Protobuf merges messages that follow each other. So a model is whole once its weights are appended
to its nodes, and they may come from any file.
"""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from edge_cll.arrays import Array
from edge_cll.encoder.onnx_writer import FLOAT, TYPES, Graph, initializers

_LARGE, _INT16_MAX = 2048, np.iinfo(np.int16).max
_SHARED_BYTES = 1024

# Where each weight starts and ends in a file
Places = Mapping[str, tuple[int, int]]


class SharingGraph(Graph):
    """It writes equal constants once. If `compact`, large ones take 16 bits until it loads.

    Large constants are left out of its bytes and kept in `weights`, under names that go by their
    content. So they have the same names in each of a bundle's models.
    """

    def __init__(self, compact: bool) -> None:
        super().__init__()
        self._compact = self._rounds_floats = compact
        self.weights: dict[str, Array] = {}
        self._constants: dict[tuple[object, ...], str] = {}

    @contextmanager
    def exact_floats(self) -> Iterator[None]:
        """Keep the floats of what the block adds as they are, which the encoder needs."""
        self._rounds_floats = False
        yield
        self._rounds_floats = self._compact

    def constant(self, array: Array) -> str:
        key = (array.dtype.name, array.shape, array.tobytes())
        if key not in self._constants:
            with self.top_level():
                self._constants[key] = self._stored(array)
        return self._constants[key]

    def _stored(self, array: Array) -> str:
        if self._compact and array.size >= _LARGE:
            if array.dtype in (np.int32, np.int64) and np.abs(array).max() <= _INT16_MAX:
                narrow = np.int8 if np.abs(array).max() <= np.iinfo(np.int8).max else np.int16
                return self.op("Cast", array.astype(narrow), to=TYPES[array.dtype.name])
            if self._rounds_floats and array.dtype == np.float32 and array.ndim == 2:
                scales = np.abs(array).max(axis=0, initial=1e-12) / _INT16_MAX
                steps = np.rint(array / scales).astype(np.int16)
                return self.op("Mul", self.op("Cast", steps, to=FLOAT), scales)
        if array.nbytes < _SHARED_BYTES:
            return super().constant(array)
        digest = hashlib.sha256(f"{array.dtype} {array.shape}".encode() + array.tobytes())
        name = f"w{digest.hexdigest()[:16]}"
        self.weights[name] = array
        return name


def with_weights(graph: SharingGraph) -> tuple[bytes, Places]:
    """Return the whole model, and the places of its weights."""
    pieces, places = [graph.to_bytes()], {}
    start = len(pieces[0])
    for name, array in graph.weights.items():
        pieces.append(initializers({name: array}))
        places[name] = (start, start := start + len(pieces[-1]))
    return b"".join(pieces), places


def borrowing(graph: SharingGraph, places: Places) -> tuple[bytes, list[list[int]]]:
    """Return the model without the weights that another has in `places`, and those byte ranges."""
    own = {name: array for name, array in graph.weights.items() if name not in places}
    ranges: list[list[int]] = []
    for start, end in sorted(places[name] for name in graph.weights.keys() & places.keys()):
        if ranges and ranges[-1][1] == start:
            ranges[-1][1] = end
        else:
            ranges.append([start, end])
    return graph.to_bytes() + initializers(own), ranges
