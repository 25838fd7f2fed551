"""A bundle's ONNX model: the encoder, and the decision recorded for each row of a batch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edge_cll.arrays import Array, branch, take
from edge_cll.bundle.tracing import Tensor, for_each_row
from edge_cll.encoder.float_graph import StandardNetwork
from edge_cll.encoder.graph import int8_network
from edge_cll.encoder.onnx_writer import BOOL, FLOAT, INT64, TYPES, Graph, defaults, extra_output
from edge_cll.encoder.tokens import is_readable, without_final_stops
from edge_cll.encoder.weights import MAX_TOKENS, EncoderWeights
from edge_cll.model.commands import MAX_COMMANDS
from edge_cll.model.decision import decide
from edge_cll.model.evidence import Reading
from edge_cll.model.state import Snapshot

# Clients sort by score, so intents that tie at 1 are set this far apart, in the learner's order.
_TIE_STEP = 1e-6
_LARGE, _INT16_MAX = 2048, np.iinfo(np.int16).max


@dataclass(frozen=True)
class BundleModel:
    """`graph` alone is a model that requires all four inputs; `defaults` after it frees two.

    `more_outputs` after either adds the others. Programs that unpack two would break on them.
    """

    graph: bytes
    defaults: bytes
    more_outputs: bytes


def bundle_model(snapshot: Snapshot, weights: EncoderWeights, precision: str) -> BundleModel:
    """Build the model from token ids to `scores`, `selected` and the three further outputs."""
    intents = len(snapshot.knowledge.taught)
    graph = _SharingGraph(compact=precision == "int8")
    ids = Tensor(graph, graph.input("input_ids", INT64, ["batch", "tokens"]), INT64)
    padding = Tensor(graph, graph.input("attention_mask", INT64, ["batch", "tokens"]), INT64)
    threshold: Any = Tensor(graph, graph.input("threshold", FLOAT, []), FLOAT)
    allowed: Any = Tensor(graph, graph.input("allowed", BOOL, [intents]), BOOL)
    vocabulary = len(weights.arrays["embeddings.word_embeddings.weight"])
    kinds = np.array([snapshot.encoder.reader.kind(token) for token in range(vocabulary)])
    stops = np.array([-1, *weights.architecture.final_stops])
    spellings = snapshot.encoder.reader.spell(range(vocabulary)) if snapshot.model.tagger else ()
    more = {"withheld": (intents, 3), "commands": (MAX_COMMANDS, 3), "slots": (MAX_TOKENS, 5)}

    def tokens_to_read(row_ids: Array, row_mask: Array) -> Array:
        is_token = row_mask > 0
        is_stop = (row_ids[:, None] == stops).any(axis=1) & is_token
        return without_final_stops(is_stop, is_token & ~is_stop).astype(np.int64)

    def decided(own_ids: Array, states: Array, middle: Array) -> tuple[Array, ...]:
        spelling = tuple(take(table, own_ids) for table in spellings)
        reading = Reading(own_ids, states, middle, spelling)
        decision = decide(snapshot.model, reading, threshold, allowed)
        scores = decision.scores - (decision.scores >= 1) * decision.order.argsort() * _TIE_STEP
        tables = (decision.withheld, decision.commands, decision.slots)
        return scores, decision.selected, *map(_padded, tables, more.values())

    def no_answer() -> tuple[Array, ...]:
        tables = (np.zeros(shape, np.int64) for shape in more.values())
        return np.zeros(intents, np.float32), np.zeros(intents, bool), *tables

    def answer(row_mask: Array, *row: Array) -> tuple[Array, ...]:
        own_ids, states, middle = (each[row_mask > 0] for each in row)
        # As in `predict`, the decision never sees a text without a word, which it could not index.
        readable = is_readable(take(kinds, own_ids[1:-1]))
        return branch(readable, lambda: decided(own_ids, states, middle), no_answer)

    mask = for_each_row(tokens_to_read, ids, padding, shapes=[["tokens"]])
    make_network = int8_network if precision == "int8" else StandardNetwork
    spared = _spared_marks(snapshot)
    network = make_network(weights, spared, graph, (ids.name, mask.name))
    graph.round_floats = graph.compact  # Not before, since the encoder's floats must stay exact.
    vectors = (Tensor(graph, name, FLOAT) for name in (network.states, network.middle))
    shapes = [[intents], [intents], *more.values()]
    scores, selected, *tables = for_each_row(answer, mask, ids, *vectors, shapes=shapes)
    graph.output("scores", scores.name, FLOAT, ["batch", intents])
    graph.output("selected", selected.name, BOOL, ["batch", intents])
    optional = {
        "threshold": np.array(snapshot.threshold, np.float32),
        "allowed": np.ones(intents, bool),
    }
    more_outputs = b"".join(
        extra_output(name, table.name, INT64, ["batch", *shape])
        for (name, shape), table in zip(more.items(), tables, strict=True)
    )
    return BundleModel(graph.to_bytes(), defaults(optional), more_outputs)


def _padded(table: Array, shape: tuple[int, int]) -> Array:
    """Fill a table up with rows of zeros, since all of a batch's rows need one shape."""
    return np.concatenate([table, np.zeros(shape, np.int64)])[: shape[0]]


class _SharingGraph(Graph):
    """It writes equal constants once. If `compact`, large ones take 16 bits until it loads."""

    def __init__(self, compact: bool) -> None:
        super().__init__()
        self.compact, self.round_floats = compact, False
        self._constants: dict[tuple[object, ...], str] = {}

    def constant(self, array: Array) -> str:
        key = (array.dtype.name, array.shape, array.tobytes())
        if key not in self._constants:
            with self.top_level():
                self._constants[key] = self._stored(array)
        return self._constants[key]

    def _stored(self, array: Array) -> str:
        if self.compact and array.size >= _LARGE:
            if array.dtype in (np.int32, np.int64) and np.abs(array).max() <= _INT16_MAX:
                narrow = np.int8 if np.abs(array).max() <= np.iinfo(np.int8).max else np.int16
                return self.op("Cast", array.astype(narrow), to=TYPES[array.dtype.name])
            if self.round_floats and array.dtype == np.float32 and array.ndim == 2:
                scales = np.abs(array).max(axis=0, initial=1e-12) / _INT16_MAX
                steps = np.rint(array / scales).astype(np.int16)
                return self.op("Mul", self.op("Cast", steps, to=FLOAT), scales)
        return super().constant(array)


def _spared_marks(snapshot: Snapshot) -> Array | None:
    """Return hashes of the taught and listed words that typo correction would change.

    A word can be found from its hash by trial. So a bundle gets only these few, where the store
    has all words of several pieces.
    """
    if snapshot.spared is None:
        return None
    rows = (*snapshot.knowledge.stored, *snapshot.knowledge.names)
    taught = snapshot.encoder.endangered_marks(row.ids for row in rows)
    listed = [own.index["spared"] for own in snapshot.slots.values()]
    return np.unique(np.concatenate([taught, *listed]))
