"""The taught words that a bundle must spare from typo mending.

A word can be found from its checksum by trial. So a bundle gets only the few that mending would
change, where the store has all words of several pieces.
"""

import numpy as np

from edge_cll.arrays import Array
from edge_cll.network import spelling
from edge_cll.network.onnx_writer import INT64, Graph
from edge_cll.network.runtime import start_session
from edge_cll.network.weights import EncoderWeights
from edge_cll.state import Knowledge


def spared_marks(weights: EncoderWeights, knowledge: Knowledge) -> Array:
    if "spared" not in knowledge.readout:
        return spelling.AS_TYPED
    joins = weights.arrays[spelling.PREFIX + "joins"]
    ids = np.concatenate([row.ids for row in (*knowledge.stored, *knowledge.names)])
    words = {
        tuple(word) for word in np.split(ids, np.flatnonzero(joins[ids] == 0)) if word.size > 1
    }

    graph, shape = Graph(), (1, "pieces")
    pieces = graph.input("pieces", INT64, shape)
    read = spelling.mend(graph, weights.arrays, pieces, pieces, spelling.word_marks(joins, []))
    graph.output("mask", read.mask, INT64, shape)
    session = start_session(graph.to_bytes())

    def is_mended(word: tuple[int, ...]) -> bool:
        # The ids would not tell: "romantica" is mended to its own first piece.
        [mask] = session.run(None, {"pieces": np.array([word], np.int64)})
        return not mask[0, -1]

    return spelling.word_marks(joins, [word for word in words if is_mended(word)])
