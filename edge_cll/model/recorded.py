"""Run a small network on ONNX Runtime, which takes its many steps in less time than numpy does."""

from collections.abc import Callable
from typing import Any

import numpy as np

from edge_cll.arrays import Array
from edge_cll.encoder.onnx_writer import Graph
from edge_cll.encoder.runtime import start_session


class Recorded:
    """A function from arrays to a tuple of arrays, which follows `decision.py`'s rules.

    Recording it takes as long as a few queries, so its first call runs in numpy. So does a call on
    the stand-ins of a bundle, which records it itself.
    """

    def __init__(self, function: Callable[..., tuple[Array, ...]]) -> None:
        self._function, self._was_called = function, False
        self._session: Any = None

    def __call__(self, *arrays: Array) -> Any:
        is_first, self._was_called = not self._was_called, True
        if is_first or not isinstance(arrays[0], np.ndarray):
            return self._function(*arrays)
        feed = {f"input {number}": array for number, array in enumerate(arrays)}
        self._session = self._session or self._record(feed)
        return self._session.run(None, feed)

    def _record(self, feed: dict[str, Array]) -> Any:
        from edge_cll.model.tracing import Tensor, type_of  # Late, for a quick start.

        graph, types = Graph(), {name: type_of(array) for name, array in feed.items()}
        inputs = [Tensor(graph, graph.input(name, kind), kind) for name, kind in types.items()]
        results: Any = self._function(*inputs)
        for result in results:
            graph.result(result.name, result.type)
        return start_session(graph.to_bytes(), plain=True, threads=1)
