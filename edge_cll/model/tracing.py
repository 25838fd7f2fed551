"""Record numpy code as ONNX nodes, by running it on stand-ins for its arrays.

A `Tensor` answers the numpy operators, methods and functions that `model/decision.py` uses, and
raises an error for any other. Real arrays that meet one become constants of the graph. All values
are bool, int64 or float32.
"""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from edge_cll.arrays import Array
from edge_cll.encoder.onnx_writer import BOOL, FLOAT, INT64, Attribute, Graph, Shape

# From the narrowest type to the widest, and each numpy kind's type.
_PROMOTION = [BOOL, INT64, FLOAT]
_TYPE_OF_KIND = {"b": BOOL, "u": INT64, "i": INT64, "f": FLOAT}
_DTYPES = {BOOL: np.bool_, INT64: np.int64, FLOAT: np.float32}
_END = 2**30

# Each numpy function's operator, and the narrowest type that it takes.
_ARITHMETIC: dict[Any, tuple[str, int]] = {
    np.add: ("Add", INT64),
    np.subtract: ("Sub", INT64),
    np.multiply: ("Mul", INT64),
    np.remainder: ("Mod", INT64),
    np.negative: ("Neg", INT64),
    np.maximum: ("Max", INT64),
    np.minimum: ("Min", INT64),
    np.true_divide: ("Div", FLOAT),
    np.matmul: ("MatMul", FLOAT),
    np.power: ("Pow", FLOAT),
    np.exp: ("Exp", FLOAT),
    np.log: ("Log", FLOAT),
    np.sqrt: ("Sqrt", FLOAT),
    np.bitwise_and: ("And", BOOL),
    np.bitwise_or: ("Or", BOOL),
    np.invert: ("Not", BOOL),
}
_COMPARISONS: dict[Any, str] = {
    np.equal: "Equal",
    np.less: "Less",
    np.less_equal: "LessOrEqual",
    np.greater: "Greater",
    np.greater_equal: "GreaterOrEqual",
}


class Tensor(NDArrayOperatorsMixin):
    """A value in a graph, which behaves as a numpy array does."""

    def __init__(self, graph: Graph, name: str, type: int) -> None:
        self.graph, self.name, self.type = graph, name, type

    def __bool__(self) -> bool:
        raise TypeError("a graph cannot record Python's `if`; use `arrays.branch`")

    def __iter__(self) -> Any:
        raise TypeError("a graph cannot record a loop over values")

    def __array_ufunc__(self, ufunc: Any, method: str, *values: Any) -> "Tensor":
        if ufunc is np.not_equal:
            return self.__array_ufunc__(np.equal, method, *values)._op("Not")
        if ufunc in _COMPARISONS:
            return self._node(_COMPARISONS[ufunc], self._alike(values, INT64), BOOL)
        operator, narrowest = _ARITHMETIC[ufunc]
        operands = self._alike(values, narrowest)
        return self._node(operator, operands, operands[0].type)

    def __array_function__(self, function: Any, _: Any, args: Any, kwargs: Any) -> "Tensor":
        recorded: Tensor = getattr(self, f"_{function.__name__}")(*args, **kwargs)
        return recorded

    def __getitem__(self, key: Any) -> "Tensor":
        """Index by numbers, slices, None, and one array of places or of bools."""
        result, axis = self, 0
        for part in key if isinstance(key, tuple) else (key,):
            if part is None:
                result = result._op("Unsqueeze", np.array([axis]))
            elif isinstance(part, slice):
                result = result._slice(part, axis)
            elif (places := self._tensor(part)).type == BOOL:
                result = result._op("Compress", places, axis=axis)
            else:
                result = result._op("Gather", places, axis=axis)
            if not isinstance(part, int):
                axis += 1
        return result

    @property
    def T(self) -> "Tensor":
        return self._op("Transpose")

    def astype(self, dtype: Any) -> "Tensor":
        return self._cast(_TYPE_OF_KIND[np.dtype(dtype).kind])

    def sum(self, axis: int | None = None, keepdims: bool = False) -> "Tensor":
        axes = [] if axis is None else [np.array([axis])]
        return self._number()._op("ReduceSum", *axes, keepdims=int(keepdims))

    def max(self, axis: int | None = None, keepdims: bool = False) -> "Tensor":
        axes: dict[str, Attribute] = {} if axis is None else {"axes": [axis]}
        return self._op("ReduceMax", keepdims=int(keepdims), **axes)

    def min(self, axis: int | None = None) -> "Tensor":
        return self._op("Neg").max(axis)._op("Neg")

    def any(self, axis: int | None = None) -> Any:
        return self.sum(axis) != 0

    def all(self, axis: int | None = None) -> Any:
        return (~self).sum(axis) == 0

    def cumsum(self, axis: int = 0) -> "Tensor":
        return self._number()._op("CumSum", np.array(axis))

    def transpose(self, *axes: int) -> "Tensor":
        return self._op("Transpose", perm=list(axes))

    def reshape(self, *shape: int) -> "Tensor":
        return self._op("Reshape", np.array(shape))

    def ravel(self) -> "Tensor":
        return self.reshape(-1)

    def argmax(self, axis: int = 0) -> "Tensor":
        return self._node("ArgMax", [self._cast(FLOAT)], INT64, axis=axis, keepdims=0)

    def argsort(self, kind: str = "stable") -> "Tensor":
        """Sort a vector. TopK puts equal values in the order of their places."""
        values = self._cast(FLOAT)
        _, places = self.graph.node("TopK", [values.name, self._shape().name], outputs=2, largest=0)
        return Tensor(self.graph, places, INT64)

    def nonzero(self) -> "Tensor":
        """Return the places along each axis, as rows. Index them, since they cannot be unpacked."""
        return self._node("NonZero", [self], INT64)

    def diagonal(self) -> "Tensor":
        diagonal: Tensor = (self * self._op("EyeLike")).sum(axis=0)
        return diagonal

    def length(self) -> "Tensor":
        """Record `arrays.length`."""
        return self._shape()[0]

    def linear(self, weights: Any, plus: Any) -> "Tensor":
        """Record `arrays.linear`."""
        return self._op("Gemm", weights, plus)

    def relu(self) -> "Tensor":
        """Record `arrays.relu`."""
        return self._op("Relu")

    def softmax(self) -> "Tensor":
        """Record `arrays.softmax`."""
        return self._op("Softmax")

    def take_from(self, table: Array, axis: int) -> "Tensor":
        """Record `arrays.take`."""
        return self._tensor(table)._op("Gather", self, axis=axis)

    def count_to(self) -> "Tensor":
        """Record `arrays.count_to`."""
        return self._tensor(0)._op("Range", self, 1)

    def ones_at(self, rows: Any, columns: Any, all_columns: "Tensor") -> "Tensor":
        """Record `arrays.ones_at`, with this tensor as `all_rows`."""
        shape = self._concatenate([self._shape(), all_columns._shape()])
        places = self._concatenate([rows[:, None], columns[:, None]], axis=1)
        ones = self._ones_like(self._tensor(rows), np.float32)
        # A place may come twice, which only a reduction allows.
        sums = (
            self._tensor(0.0)._op("Expand", shape)._op("ScatterND", places, ones, reduction="add")
        )
        return sums._op("Sign")

    def for_each(self, function: Callable[[Any], Any], shape: Sequence[int]) -> Any:
        """Record `arrays.for_each` over this tensor's rows."""
        return for_each_row(function, self, shapes=[shape])

    def stack_rows(self, rows: Sequence[Any]) -> "Tensor":
        """Record `arrays.stack_rows`, with this tensor as the first."""
        shape = self[None]._shape()
        return self._concatenate([row._op("Expand", shape) for row in self._alike(rows, FLOAT)])

    def accumulate(self, step: Callable[[Any, Any], Any], state: Any) -> "Tensor":
        """Record `arrays.accumulate` over this tensor's rows, as a `Scan`.

        ONNX Runtime 1.20 must be told the rank of the state, so it is passed on as a vector.
        """
        state = self._tensor(state)
        shape, inputs = state._shape(), [state.ravel(), self]

        def flat_step(flat: Tensor, row: Tensor) -> tuple[Tensor, Tensor]:
            following = step(flat._op("Reshape", shape), row).ravel()
            return following, following

        _, types, body = self._subgraph(inputs, flat_step, [[f"size_of_{inputs[0].name}"]] * 2)
        _, states = self.graph.node(
            "Scan", [each.name for each in inputs], outputs=2, body=body, num_scan_inputs=1
        )
        stacked = self._concatenate([np.array([-1]), shape])
        return Tensor(self.graph, states, types[0])._op("Reshape", stacked)

    def branch(self, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        """Record `arrays.branch`, as an `If` that runs only the side that it takes."""
        result, types, then_graph = self._subgraph([], then)
        _, other_types, else_graph = self._subgraph([], otherwise)
        if types != other_types:
            raise TypeError("the two sides of a branch must give the same types")
        names = self.graph.node(
            "If", [self.name], outputs=len(types), then_branch=then_graph, else_branch=else_graph
        )
        return self._shaped_like(result, names, types)

    def _subgraph(
        self, inputs: Sequence["Tensor"], body: Callable[..., Any], shapes: Sequence[Shape] = ()
    ) -> Any:
        """Record `body` apart, and return its result, the types in that, and the subgraph."""
        with self.graph.subgraph() as subgraph:
            arguments = [
                Tensor(self.graph, self.graph.input(None, each.type), each.type) for each in inputs
            ]
            result = body(*arguments)
            outputs = [self._tensor(v) for v in _leaves(result)]
            for output, shape in zip_longest(outputs, shapes):
                self.graph.output(None, output.name, output.type, shape)
        return result, [output.type for output in outputs], subgraph

    def _shaped_like(self, result: Any, names: list[str], types: list[int]) -> Any:
        tensors = (Tensor(self.graph, *pair) for pair in zip(names, types, strict=True))

        def like(part: Any) -> Any:
            if not isinstance(part, tuple):
                return next(tensors)
            return getattr(part, "_make", tuple)([like(each) for each in part])

        return like(result)

    # The numpy functions, which `__array_function__` finds by name.

    def _concatenate(self, values: Sequence[Any], axis: int = 0) -> "Tensor":
        operands = self._alike(values, BOOL)
        return self._node("Concat", operands, operands[0].type, axis=axis)

    def _where(self, condition: Any, chosen: Any, otherwise: Any) -> "Tensor":
        operands = self._alike([chosen, otherwise], INT64)  # ONNX Runtime has no `Where` of bools.
        return self._node("Where", [self._tensor(condition), *operands], operands[0].type)

    def _ones_like(self, model: "Tensor", dtype: Any = None) -> "Tensor":
        one = self._tensor(np.ones((), dtype or _DTYPES[model.type]))
        return one._op("Expand", model._shape())

    def _unique(self, values: "Tensor", return_inverse: bool = False) -> Any:
        names = self.graph.node("Unique", [values.name], outputs=3)
        distinct, places = (Tensor(self.graph, names[at], INT64) for at in (0, 2))
        return (distinct, places) if return_inverse else distinct

    def _interp(self, values: Any, knots: Array, heights: Array) -> "Tensor":
        """Sum a ramp for each stretch of a rising curve, and keep the last height exact."""
        widths = np.diff(knots)
        ramps = np.minimum(np.maximum(values[:, None] - knots[:-1], 0), widths)
        curve = np.minimum(heights[0] + ramps @ (np.diff(heights) / widths), heights[-1])
        return self._where(values >= knots[-1], heights[-1], curve)

    def _slice(self, part: slice, axis: int) -> "Tensor":
        if part.start is None and part.stop is None:
            return self
        start = 0 if part.start is None else part.start
        stop = _END if part.stop is None else part.stop
        bounds = [
            end[None] if isinstance(end, Tensor) else np.array([end]) for end in (start, stop)
        ]
        return self._op("Slice", *bounds, np.array([axis]))

    def _shape(self) -> "Tensor":
        return self._node("Shape", [self], INT64)

    def _op(self, operator: str, /, *others: Any, **attributes: Attribute) -> "Tensor":
        """Add a node whose result has this tensor's type."""
        return self._node(operator, [self, *map(self._tensor, others)], self.type, **attributes)

    def _node(
        self, operator: str, inputs: Sequence["Tensor"], type: int, /, **attributes: Any
    ) -> "Tensor":
        [name] = self.graph.node(operator, [each.name for each in inputs], **attributes)
        return Tensor(self.graph, name, type)

    def _cast(self, type: int) -> "Tensor":
        return self if type == self.type else self._node("Cast", [self], type, to=type)

    def _number(self) -> "Tensor":
        return self._cast(INT64) if self.type == BOOL else self

    def _alike(self, values: Sequence[Any], narrowest: int) -> list["Tensor"]:
        """Return the values as tensors of the widest type among them."""
        widest = max([narrowest, *map(type_of, values)], key=_PROMOTION.index)
        return [self._tensor(value, widest) for value in values]

    def _tensor(self, value: Any, type: int | None = None) -> "Tensor":
        type = type or type_of(value)
        if isinstance(value, Tensor):
            return value._cast(type)
        return Tensor(self.graph, self.graph.constant(np.asarray(value, _DTYPES[type])), type)


def for_each_row(function: Callable[..., Any], *batches: Tensor, shapes: Sequence[Shape]) -> Any:
    """Record `function` of one row of each batch, as a `Scan` that stacks its results.

    `shapes` are those of one row's results. ONNX Runtime 1.20 cannot always work them out.
    """
    first = batches[0]
    result, types, body = first._subgraph(batches, function, shapes)
    inputs = [batch.name for batch in batches]
    names = first.graph.node(
        "Scan", inputs, outputs=len(types), body=body, num_scan_inputs=len(inputs)
    )
    return first._shaped_like(result, names, types)


def _leaves(result: Any) -> list[Any]:
    """Return the arrays in a result, which is an array or a tuple of results."""
    return (
        [leaf for part in result for leaf in _leaves(part)]
        if isinstance(result, tuple)
        else [result]
    )


def type_of(value: Any) -> int:
    """Return the ONNX type that a graph gives to a tensor, an array or a number."""
    return value.type if isinstance(value, Tensor) else _TYPE_OF_KIND[np.asarray(value).dtype.kind]
