"""ONNX Runtime sessions, set up for a small device."""

import os
from collections.abc import Mapping
from typing import Any

from edge_cll.arrays import Array
from edge_cll.forks import delaying_forks, never_free_in_child

# A sentence gains little from more.
_MOST_THREADS = 4


class _Session:
    """A session. A fork waits for its runs, since the child would inherit their locks."""

    def __init__(self, session: Any) -> None:
        self._session, self._outputs = session, [output.name for output in session.get_outputs()]
        # The runtime's Python wrapper only adds checks, which take 1% of a query on each run.
        self._run = getattr(session, "_sess", session).run

    def run(self, outputs: list[str] | None, feed: Mapping[str, Array]) -> Any:
        """Return the arrays that `outputs` names, or with None all of them."""
        with delaying_forks():
            return self._run(outputs or self._outputs, feed, None)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._session, name)


def start_session(
    model: bytes,
    apart: Mapping[str, Array] | None = None,
    plain: bool = False,
    threads: int | None = None,
) -> Any:
    """Return an ONNX Runtime session that runs `model` on the CPU.

    `apart` holds the large constants that a `Graph` keeps outside its bytes. A `plain` graph has
    nothing left to optimise, and so starts sooner. `threads` defaults to `thread_count()`.
    """
    import onnxruntime  # Late, so that `--help` and wrong usage do not wait for it.

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or thread_count()
    options.log_severity_level = 4
    # Threads that spin between queries drain a battery.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if plain:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if apart:  # The session copies them.
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in apart.values()]
        options.add_external_initializers(list(apart), values)
    with delaying_forks():
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        never_free_in_child(session)
    return _Session(session)


def thread_count() -> int:
    """Return `OMP_NUM_THREADS`, which numpy and torch obey too, or else a few of the cores."""
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    if wanted.isdecimal():
        return int(wanted)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(_MOST_THREADS, cores or 1)
