"""Write an ONNX model.

A store holds arrays, not a graph, so that a stranger's store has no operators to run and no paths
to follow. The graph is therefore written at every start, where the `onnx` package is not
installed. Field numbers are those of onnx.proto; the tests hold the output to `onnx.checker`.
"""

import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache

import numpy as np

from edge_cll.arrays import Array

FLOAT, INT32, INT64, BOOL = 1, 6, 7, 9
CONTRIB = "com.microsoft"
TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int16": 5, "int32": 6, "int64": 7, "bool": 9}
# numpy is slow to give a dtype's name, and every start writes hundreds of constants.
_TYPE_OF_DTYPE = {np.dtype(name): kind for name, kind in TYPES.items()}
_IR_VERSION = 8
_LARGE = 2**16
_OPSETS = {"": 17, CONTRIB: 1}

# A message stays in pieces until the end, so that the weights are copied once.
Message = list[bytes | memoryview]
Shape = Sequence[int | str]


class Subgraph:
    """The encoded nodes, inputs and outputs of a graph, or of the body of an `If` or a `Scan`."""

    def __init__(self, name: str) -> None:
        self.fields: Message = _field(2, name)


Attribute = float | str | list[int] | Subgraph


class Graph:
    """Nodes in the order that they run. Methods return the name of the value that they make.

    With `large_apart`, large constants stay out of the bytes and are kept in `apart`, for a session
    to take from memory. That saves three copies of each.
    """

    def __init__(self, large_apart: bool = False) -> None:
        self.apart: dict[str, Array] = {}
        self._large_apart = large_apart
        self._top = self._current = Subgraph("edge-cll")
        self._values = 0
        self._domains = {""}

    def input(self, name: str | None, kind: int, shape: Shape | None = None) -> str:
        """Declare an input. That of a subgraph needs neither a name nor a shape."""
        name = name or self._new_name()
        self._current.fields += _field(11, _value_info(name, kind, shape))
        return name

    def output(self, name: str | None, value: str, kind: int, shape: Shape | None = None) -> None:
        """Declare `value` an output. That of a subgraph needs neither a name nor a shape."""
        self._current.fields += _output(name or self._new_name(), value, kind, shape)

    def result(self, value: str, kind: int) -> None:
        """Declare a node's `value` an output under its own name, which saves a copy of it."""
        self._current.fields += _field(12, _value_info(value, kind, None))

    def op(self, kind: str, *inputs: str | Array, domain: str = "", **attributes: Attribute) -> str:
        """Add a node with one output. An array becomes a constant, and "" skips an input."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        return self.node(kind, names, outputs=1, domain=domain, **attributes)[0]

    def node(
        self,
        kind: str,
        inputs: Sequence[str],
        outputs: int = 1,
        domain: str = "",
        **attributes: Attribute,
    ) -> list[str]:
        """Add a node, and return the names of its outputs."""
        names = [self._new_name() for _ in range(outputs)]
        self._domains.add(domain)
        node: Message = []
        for name in inputs:
            node += _field(1, name)
        for name in names:
            node += _field(2, name)
        # ONNX Runtime 1.20 names what it fuses after the nodes, and refuses two of one name.
        node += _field(3, names[0]) + _field(4, kind) + _field(7, domain)
        for name, setting in attributes.items():
            node += _field(5, _field(1, name) + _attribute(setting))
        self._current.fields += _field(1, node)
        return names

    def constant(self, array: Array) -> str:
        """Add an array to the graph."""
        name = self._new_name()
        if self._large_apart and array.nbytes >= _LARGE:
            self.apart[name] = np.ascontiguousarray(array)
        self._current.fields += _initializer(name, array, name in self.apart)
        return name

    def subgraph(self) -> AbstractContextManager[Subgraph]:
        """Send what the block adds to a new subgraph, which may use the values made so far."""
        return self._adding_to(Subgraph(self._new_name()))

    def top_level(self) -> AbstractContextManager[Subgraph]:
        """Send what the block adds to the main graph, where every later subgraph can use it."""
        return self._adding_to(self._top)

    def to_bytes(self) -> bytes:
        """Return the graph as an ONNX model."""
        model = _field(1, _IR_VERSION) + _field(2, "edge-cll") + _field(7, self._top.fields)
        for domain in sorted(self._domains):
            model += _field(8, _field(1, domain) + _field(2, _OPSETS[domain]))
        return b"".join(model)

    @contextmanager
    def _adding_to(self, subgraph: Subgraph) -> Iterator[Subgraph]:
        outer, self._current = self._current, subgraph
        yield subgraph
        self._current = outer

    def _new_name(self) -> str:
        self._values += 1
        return f"v{self._values}"


def initializers(values: Mapping[str, Array]) -> bytes:
    """Return bytes that, after a model, add these constants, or these defaults for its inputs."""
    graph = [piece for name, array in values.items() for piece in _initializer(name, array)]
    return b"".join(_field(7, graph))


def extra_output(name: str, value: str, kind: int, shape: Shape) -> bytes:
    """Return bytes that, after a model, make its `value` one more output."""
    return b"".join(_field(7, _output(name, value, kind, shape)))


def _output(name: str, value: str, kind: int, shape: Shape | None) -> Message:
    identity = _field(1, value) + _field(2, name) + _field(4, "Identity")
    return _field(1, identity) + _field(12, _value_info(name, kind, shape))


def _initializer(name: str, array: Array, apart: bool = False) -> Message:
    tensor = [piece for size in array.shape for piece in _field(1, size)]
    tensor += _field(2, _TYPE_OF_DTYPE[array.dtype]) + _field(8, name)
    if apart:  # External data, whose location is never opened.
        return _field(
            5, tensor + _field(13, _field(1, "location") + _field(2, "-")) + _field(14, 1)
        )
    return _field(5, tensor + _field(9, [np.ascontiguousarray(array).ravel().view(np.uint8).data]))


def _attribute(value: Attribute) -> Message:
    if isinstance(value, Subgraph):
        return _field(6, value.fields) + _field(20, 5)
    if isinstance(value, list):
        return [piece for item in value for piece in _field(8, item)] + _field(20, 7)
    if isinstance(value, str):
        return _field(4, value) + _field(20, 3)
    if isinstance(value, int):
        return _field(3, value) + _field(20, 2)
    return _field(2, value) + _field(20, 1)


def _value_info(name: str, kind: int, shape: Shape | None) -> Message:
    tensor_type = _field(1, kind)
    if shape is not None:
        sizes: Message = []
        for size in shape:
            sizes += _field(1, _field(2 if isinstance(size, str) else 1, size))
        tensor_type += _field(2, sizes)
    return _field(1, name) + _field(2, _field(1, tensor_type))


def _field(number: int, value: float | str | Message) -> Message:
    if isinstance(value, int):
        return [_varint(number << 3) + _varint(value % 2**64)]
    if isinstance(value, float):
        return [_varint(number << 3 | 5) + struct.pack("<f", value)]
    if isinstance(value, str):
        return [_varint(number << 3 | 2) + _varint(len(text := value.encode())) + text]
    return [_varint(number << 3 | 2) + _varint(sum(map(len, value))), *value]


@lru_cache(1024)
def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)
