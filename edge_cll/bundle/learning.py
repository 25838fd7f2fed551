"""The two models with which an app learns a personal layer.

The lesson model turns examples into a fit. The ask model answers with that fit as its inputs, or
else reads one example for the lesson.
"""

import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from edge_cll.arrays import Array, branch
from edge_cll.bundle.answering import OUTPUTS, Steps
from edge_cll.bundle.sharing import Places, SharingGraph, borrowing
from edge_cll.encoder.onnx_writer import BOOL, FLOAT, INT64, Shape
from edge_cll.encoder.spelling import marks_between
from edge_cll.model.evidence import Reading
from edge_cll.model.layers import MEMORY
from edge_cll.model.layers.base import LayerBase, known_slots, layer_base
from edge_cll.model.layers.features import Features, blank_example, joined, read_example
from edge_cll.model.layers.fit import Fit, layered_model
from edge_cll.model.layers.lesson import fit_layer
from edge_cll.model.slots.definition import TYPES, Definition
from edge_cll.model.slots.words import find_words
from edge_cll.model.state import Snapshot
from edge_cll.model.tracing import Tensor, type_of

_LESSON_INPUTS = {"kinds": (0,), "labels": (0, 2), "spans": (0, 4)}


def write_learning(
    folder: Path, snapshot: Snapshot, steps: Steps, weights: Places
) -> tuple[dict[str, Any], Mapping[str, Definition]]:
    """Write both models, less the `weights` in model.onnx.

    Return the manifest's field `personal`, and all the slots that the models know.
    """
    # A user may mark a slot that the base has only defined, or one that is named after a type.
    slots = known_slots(snapshot, snapshot.setup, [*snapshot.setup.slots, *TYPES[1:]])
    base = layer_base(snapshot, slots)
    blank = blank_example(base)
    no_rows = joined([], blank)
    no_labels = {name: np.zeros(shape, np.int64) for name, shape in _LESSON_INPUTS.items()}
    empty = fit_layer(base, no_rows, **no_labels)

    def write(name: str, graph: SharingGraph) -> dict[str, Any]:
        content, shared = borrowing(graph, weights)
        (folder / name).write_bytes(content)
        return {"file": name, "crc32": zlib.crc32(content), "shared": shared}

    further = list(slots.definitions.items())[len(snapshot.slots) :]
    personal = {
        "memory": MEMORY,
        "stops": list(snapshot.encoder.architecture.final_stops),
        "slots": [{"name": name, "type": own.type} for name, own in further],
        "ask": write("personal.onnx", _ask_graph(steps, base, empty)),
        "lesson": write("lesson.onnx", _lesson_graph(steps, base, no_rows, no_labels, empty)),
        "example": {
            name: {"type": part.dtype.name, "shape": part.shape[1:]}
            for name, part in blank._asdict().items()
        },
    }
    return personal, slots.definitions


def _lesson_graph(
    steps: Steps, base: LayerBase, rows: Features, labels: Mapping[str, Array], like: Fit
) -> SharingGraph:
    """Record `fit_layer`. Its inputs are like `rows` and `labels`, but for their lengths."""
    graph = steps.new_graph()
    inputs = {
        name: _input(graph, name, type_of(part), [f"{name}_rows", *part.shape[1:]])
        for name, part in {**rows._asdict(), **labels}.items()
    }
    examples = Features._make(inputs.pop(name) for name in Features._fields)
    shapes: dict[str, Shape] = {}
    _mapped(lambda name, part: shapes.setdefault(name, _any_size(name, part)), like)
    fit = fit_layer(base, examples, **inputs)
    _mapped(lambda name, part: graph.output(name, part.name, part.type, shapes[name]), fit)
    return graph


def _ask_graph(steps: Steps, base: LayerBase, like: Fit) -> SharingGraph:
    graph = steps.new_graph()
    given = _input(graph, "input_ids", INT64, [1, "tokens"])[0]
    threshold = _input(graph, "threshold", FLOAT, [])
    allowed = _input(graph, "allowed", BOOL, ["intents"])
    is_example = _input(graph, "is_example", BOOL, [])
    fit = _mapped(
        lambda name, part: _input(graph, name, type_of(part), _any_size(name, part)), like
    )
    ids = given[steps.tokens_to_read(given, np.ones_like(given)) > 0]

    def own_words() -> Array:
        """An example is read as it was typed."""
        words = find_words(steps.joins(ids))
        return marks_between(ids, words.firsts, words.ends)

    spared = branch(is_example, own_words, lambda: fit.spared)
    states, middle = steps.encode(ids[None], np.ones_like(ids[None]), spared)
    reading, blank = Reading(ids, states[0], middle[0]), blank_example(base)
    readable = steps.is_readable(ids)

    def read() -> Features:
        return read_example(base, reading._replace(spelling=(steps.joins(ids),)))

    def answer() -> tuple[Array, ...]:
        return steps.answer(layered_model(base, fit), reading, threshold, allowed)

    results: Any = branch(readable & ~is_example, answer, lambda: steps.no_answer(allowed))
    for name, result, rank in zip(OUTPUTS, results, (1, 1, 2, 2, 2), strict=True):
        shape: Shape = [1, *(f"{name}_{axis}" for axis in range(rank))]
        graph.output(name, result[None].name, result.type, shape)
    features: Any = branch(is_example & readable, read, lambda: blank)
    for name, result, part in zip(Features._fields, features, blank, strict=True):
        graph.output(name, result.name, result.type, _any_size(name, part))
    graph.output("readable", readable.name, BOOL, [])  # type: ignore[attr-defined]
    return graph


def _input(graph: SharingGraph, name: str, type: int, shape: Shape) -> Any:
    return Tensor(graph, graph.input(name, type, shape), type)


def _any_size(name: str, like: Array) -> Shape:
    return [f"{name}_{axis}" for axis in range(like.ndim)]


def _mapped(function: Callable[[str, Any], Any], whole: Any, name: str = "fit") -> Any:
    """Return `whole` with `function` of each array in its place, and of that one's dotted name."""
    names = getattr(whole, "__match_args__", None)  # The fields of a dataclass or a named tuple
    if names is None:
        return None if whole is None else function(name, whole)
    parts = (_mapped(function, getattr(whole, part), f"{name}.{part}") for part in names)
    rebuild: Any = type(whole)
    return rebuild(*parts)
