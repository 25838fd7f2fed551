"""A function that is recorded as a graph gives what it gives on numpy arrays."""

import numpy as np
import pytest

from edge_cll.arrays import branch, length, linear, positions, relu, softmax, stack_rows, take, unit
from edge_cll.encoder.onnx_writer import FLOAT, Graph
from edge_cll.encoder.runtime import start_session
from edge_cll.model.tracing import Tensor, for_each_row

TABLE = np.arange(24, dtype=np.float32).reshape(6, 4)
ROWS = np.array([[0.5, -1, 0.5, 2], [3, 0.25, 0, -2], [0, 0, 0, 0]], np.float32)
FUNCTIONS = {
    "arithmetic": lambda x: np.exp(-x) / 2 + np.log(np.maximum(x, 1)) - unit(x) @ TABLE[:4],
    "whole numbers": lambda x: ((x > 0).cumsum() * 7 + 1) % 4,
    "logic": lambda x: ((x != 0) & ~(x < 0)) | (x > 0).all() | (x <= -2).any(),
    "reductions": lambda x: (x[:, None] * TABLE.T).min(axis=0) + x.max() + x.argmax(),
    "a stable sort": lambda x: x.argsort(kind="stable"),
    "picking": lambda x: x[x >= 0].sum() + x[(x > 0).sum() :].sum() + x[x.argsort()][1:-1],
    "a table": lambda x: take(TABLE, (x >= 0).nonzero()[0], axis=1).sum(axis=1),
    "a diagonal": lambda x: (x[:, None] + TABLE[:4]).diagonal(),
    "stacking": lambda x: stack_rows([x, 1.5, x[0], x > 0]).T[1],
    "joining": lambda x: np.concatenate([np.ones_like(x), np.where(x > 0, x, 9)]),
    "a curve": lambda x: np.interp(x, np.array([0, 0.3, 1]), np.array([0, 0.8, 1])),
    "a layer": lambda x: softmax(relu(linear(x[None], TABLE[:4] / 9, TABLE[0] - 1)))[0],
    "lengths": lambda x: x + length(x[x > 0]) + positions(x[x >= 0]).sum(),
    "a branch": lambda x: branch((x > 0).any(), lambda: x[x > 0].max() * x, lambda: x - 1),
}


def recorded(function, shape=()):
    graph = Graph()
    batch = Tensor(graph, graph.input("rows", FLOAT, ["batch", 4]), FLOAT)
    result = for_each_row(function, batch, shapes=[shape])
    graph.output("result", result.name, result.type)
    return start_session(graph.to_bytes()).run(None, {"rows": ROWS})[0]


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_the_graph_computes_what_numpy_does(function):
    wanted = np.array([function(row) for row in ROWS])
    np.testing.assert_allclose(recorded(function, wanted.shape[1:]), wanted, atol=1e-5)


@pytest.mark.parametrize(
    "function", [lambda x: x if x.any() else -x, lambda x: x[: len(x)], lambda x: [*x]]
)
def test_python_that_depends_on_the_values_is_refused_and_not_frozen(function):
    with pytest.raises(TypeError):
        recorded(function)
