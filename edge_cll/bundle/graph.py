"""A bundle's model.onnx: the encoder, and the decision recorded for each row of a batch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edge_cll.arrays import Array, branch
from edge_cll.bundle.answering import OUTPUTS, Steps
from edge_cll.bundle.sharing import Places, with_weights
from edge_cll.encoder.onnx_writer import BOOL, FLOAT, INT64, Shape, extra_output, initializers
from edge_cll.model.evidence import Reading
from edge_cll.model.state import Snapshot
from edge_cll.model.tracing import Tensor, for_each_row


@dataclass(frozen=True)
class BundleModel:
    """`graph` alone is a model that requires all four inputs; `defaults` after it frees two.

    `more_outputs` after either adds the others. Programs that unpack two would break on them.
    """

    graph: bytes
    defaults: bytes
    more_outputs: bytes
    weights: Places  # In `graph`


def bundle_model(snapshot: Snapshot, steps: Steps) -> BundleModel:
    """Build the model from token ids to `scores`, `selected` and the three further outputs."""
    intents, graph = len(snapshot.knowledge.taught), steps.new_graph()
    ids = Tensor(graph, graph.input("input_ids", INT64, ["batch", "tokens"]), INT64)
    padding = Tensor(graph, graph.input("attention_mask", INT64, ["batch", "tokens"]), INT64)
    threshold: Any = Tensor(graph, graph.input("threshold", FLOAT, []), FLOAT)
    allowed: Any = Tensor(graph, graph.input("allowed", BOOL, [intents]), BOOL)

    def answer(row_mask: Array, *row: Array) -> tuple[Array, ...]:
        own_ids, states, middle = (each[row_mask > 0] for each in row)
        reading = Reading(own_ids, states, middle)
        return branch(
            steps.is_readable(own_ids),
            lambda: steps.answer(snapshot.model, reading, threshold, allowed),
            lambda: steps.no_answer(allowed),
        )

    mask = for_each_row(steps.tokens_to_read, ids, padding, shapes=[["tokens"]])
    shapes = [(intents,), (intents,), (intents, 3), *steps.table_shapes]
    results = for_each_row(answer, mask, ids, *steps.encode(ids, mask), shapes=shapes)
    outputs: list[tuple[str, str, int, Shape]] = [
        (name, result.name, result.type, ["batch", *shape])
        for name, result, shape in zip(OUTPUTS, results, shapes, strict=True)
    ]
    for output in outputs[:2]:
        graph.output(*output)
    more_outputs = b"".join(extra_output(*output) for output in outputs[2:])
    optional = {
        "threshold": np.array(snapshot.threshold, np.float32),
        "allowed": np.ones(intents, bool),
    }
    model, places = with_weights(graph)
    return BundleModel(model, initializers(optional), more_outputs, places)
