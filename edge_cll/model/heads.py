"""Run the stance head and the command head on an encoded utterance.

Together they are about a hundred small steps, which ONNX Runtime takes in about two thirds of
numpy's time. So Python runs a recording of them, as a bundle does. Recording takes as long as a few
queries, so it waits for the second one. No lesson changes their weights, so it is then kept.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from edge_cll.arrays import FAR, Array
from edge_cll.encoder.onnx_writer import FLOAT, INT64, Graph
from edge_cll.encoder.runtime import start_session
from edge_cll.model.stance import StanceReader
from edge_cll.model.windows import WindowNetwork

_INPUTS = {"ids": INT64, "states": FLOAT, "middle": FLOAT}


class Heads:
    """The two heads of an encoder. Each is None if the encoder lacks it."""

    def __init__(self, stance: Mapping[str, Array], commands: Mapping[str, Array]) -> None:
        self.stance = StanceReader(stance) if stance else None
        self.commands = WindowNetwork(commands) if commands else None
        self._session: Any = None
        self._was_asked = False

    def read(self, ids: Array, states: Array, middle: Array) -> tuple[Array, Array]:
        """Return the command head's logits [T, 1] and `Heard.stances`, for a `Reading`."""
        is_first, self._was_asked = not self._was_asked, True
        if is_first or not isinstance(ids, np.ndarray) or not (self.stance or self.commands):
            return self._compute(ids, states, middle)
        self._session = self._session or self._record()
        feed = {"ids": ids, "states": states, "middle": middle}
        logits, stances = self._session.run(None, feed)
        return logits, stances

    def _compute(self, ids: Array, states: Array, middle: Array) -> tuple[Array, Array]:
        logits = self.commands.read(ids, middle) if self.commands else middle[:, :1] - FAR
        return logits, self.stance.read(ids, states) if self.stance else states[1:-1, :1]

    def _record(self) -> Any:
        """Return a session that runs `_compute`."""
        from edge_cll.model.tracing import Tensor  # Late, since the first query has no use for it.

        graph = Graph()
        inputs: list[Any] = [
            Tensor(graph, graph.input(name, kind), kind) for name, kind in _INPUTS.items()
        ]
        results: Any = self._compute(*inputs)
        for result in results:
            graph.result(result.name, FLOAT)
        return start_session(graph.to_bytes(), plain=True, threads=1)
