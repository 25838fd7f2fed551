"""From a query's vector to its scores and chosen intents."""

from dataclasses import dataclass

import numpy as np

from edge_cll.arrays import Array
from edge_cll.dckpn.readout import Readout
from edge_cll.state import Ids


@dataclass(frozen=True)
class Decision:
    """`scores` [C] from 0 to 1; the allowed intents, best first; and how many are chosen."""

    scores: Array
    order: Array
    count: int


def decide(readout: Readout, ids: Ids, vector: Array, threshold: float, allowed: Array) -> Decision:
    """`allowed` holds the columns of the intents to choose from."""
    evidence = readout.regress(vector[None], [set(ids[1:-1])])[0]
    scores, most = np.clip(evidence, 0, 1), 1
    if (taught := readout.repeated(vector)) is not None:
        scores, most = taught.astype(np.float32), max(1, int(taught[allowed].sum()))
    order = allowed[np.lexsort((-evidence[allowed], -scores[allowed]))]
    return Decision(scores, order, int((scores[order[:most]] >= threshold).sum()))
