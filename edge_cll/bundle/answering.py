"""What a bundle's models do around the decision: from token ids to it, and from it to outputs."""

from typing import Any

import numpy as np

from edge_cll.arrays import Array, take
from edge_cll.bundle.sharing import SharingGraph
from edge_cll.encoder.float_graph import StandardNetwork
from edge_cll.encoder.graph import int8_network
from edge_cll.encoder.onnx_writer import FLOAT
from edge_cll.encoder.tokens import is_readable, without_final_stops
from edge_cll.encoder.weights import MAX_TOKENS, EncoderWeights
from edge_cll.model.commands import MAX_COMMANDS
from edge_cll.model.decision import decide
from edge_cll.model.evidence import Model, Reading
from edge_cll.model.state import Snapshot
from edge_cll.model.tracing import Tensor

OUTPUTS = ("scores", "selected", "withheld", "commands", "slots")
# Clients sort by score, so intents that tie at 1 are set this far apart, in the learner's order.
_TIE_STEP = 1e-6


class Steps:
    """The steps for one learner's encoder. Each takes stand-ins for arrays, and records itself."""

    def __init__(self, snapshot: Snapshot, weights: EncoderWeights, precision: str) -> None:
        self._weights, self._precision = weights, precision
        reader = snapshot.encoder.reader
        vocabulary = range(len(weights.arrays["embeddings.word_embeddings.weight"]))
        self._kinds = np.array([reader.kind(token) for token in vocabulary])
        self._stops = np.array([-1, *weights.architecture.final_stops])
        self._spellings = reader.spell(vocabulary)
        self._spared = _spared_marks(snapshot)
        # The last two outputs have these shapes, since all of a batch's rows need one.
        self.table_shapes = ((MAX_COMMANDS, 4 if snapshot.chooser else 3), (MAX_TOKENS, 5))

    def new_graph(self) -> SharingGraph:
        """Return an empty graph of the bundle's precision."""
        return SharingGraph(compact=self._precision == "int8")

    def tokens_to_read(self, ids: Array, mask: Array) -> Array:
        """Return the `mask` [T] of one row without its final stops."""
        is_token = mask > 0
        is_stop = (ids[:, None] == self._stops).any(axis=1) & is_token
        return without_final_stops(is_stop, is_token & ~is_stop).astype(np.int64)

    def encode(self, ids: Any, mask: Any, more_spared: Any = None) -> tuple[Any, Any]:
        """Return the last and the middle token vectors of a batch."""
        graph, spared = ids.graph, self._spared
        if spared is not None and more_spared is not None:
            spared = np.concatenate([spared, more_spared]).name  # type: ignore[attr-defined]
        make_network = int8_network(self._weights) if self._precision == "int8" else StandardNetwork
        with graph.exact_floats():
            network = make_network(self._weights, graph, ids.name, mask.name, spared)
        return Tensor(graph, network.states, FLOAT), Tensor(graph, network.middle, FLOAT)

    def joins(self, ids: Array) -> Array:
        """Tell which tokens go on with the word before."""
        return take(self._spellings[0], ids)

    def is_readable(self, ids: Array) -> Array:
        """Tell whether a sentence has a word. The decision could not index one without."""
        return is_readable(take(self._kinds, ids[1:-1]))

    def answer(
        self, model: Model, reading: Reading, threshold: Array, allowed: Array
    ) -> tuple[Array, ...]:
        """Return the `OUTPUTS` for one utterance that `is_readable`."""
        spelling = tuple(take(table, reading.ids) for table in self._spellings if model.tagger)
        decision = decide(model, reading._replace(spelling=spelling), threshold, allowed)
        scores = decision.scores - (decision.scores >= 1) * decision.order.argsort() * _TIE_STEP
        padded = map(_padded, (decision.commands, decision.slots), self.table_shapes)
        return scores, decision.selected, decision.withheld, *padded

    def no_answer(self, allowed: Array) -> tuple[Array, ...]:
        """Return `OUTPUTS` of zeros, for as many intents as `allowed` has."""
        none = allowed & False
        tables = (np.zeros(shape, np.int64) for shape in self.table_shapes)
        return none.astype(np.float32), none, none[:, None] * np.zeros(3, np.int64), *tables


def _padded(table: Array, shape: tuple[int, int]) -> Array:
    return np.concatenate([table, np.zeros(shape, np.int64)])[: shape[0]]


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
