"""From a query to its scores and chosen intents."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from edge_cll.arrays import Array
from edge_cll.dckpn.clauses import Query
from edge_cll.dckpn.count import CONTENDER, MAX_COUNT, predict_count, rank_features
from edge_cll.dckpn.evidence import weigh
from edge_cll.dckpn.readout import Readout

# A query this close to a stored example, and with its `order_mark`, is a repeat of it. The margin
# is for other CPUs, whose last float bits tip some int8 roundings the other way.
REPEAT_COSINE = 0.99
# Intents that share an utterance share its vector, and each scores lower than it would alone.
SHARED_GAIN = 1.6


@dataclass(frozen=True)
class Decision:
    """`scores` [C] from 0 to 1; the allowed intents, best first; and how many are chosen."""

    scores: Array
    order: Array
    count: int


def decide(
    readout: Readout, counter: Mapping[str, Array], query: Query, threshold: float, allowed: Array
) -> Decision:
    """`counter` is the count predictor, and `allowed` the columns of the intents to choose from."""
    evidence = weigh(readout, query)
    ranked = np.argsort(-evidence.combined, kind="stable")
    order = ranked[np.isin(ranked, allowed)] if len(allowed) < len(ranked) else ranked

    def count_among(columns: Array) -> int:
        if len(columns) < 2 or evidence.combined[columns[1]] < CONTENDER:
            return 1
        return predict_count(counter, rank_features(readout, query, evidence, columns[:MAX_COUNT]))

    marked = np.flatnonzero(readout.example_marks == query.mark)
    cosines = readout.examples[marked] @ query.vectors[0]
    if len(marked) and cosines.max() >= REPEAT_COSINE:
        scores = readout.example_intents[marked[cosines.argmax()]].astype(np.float32)
        order = order[np.argsort(-scores[order], kind="stable")]
        count = int(max(scores.max(), scores[order].sum()))
    else:
        # The gain goes by all the intents, so that leaving some out changes no score.
        overall = count_among(ranked)
        scores = np.clip(evidence.combined * (SHARED_GAIN if overall > 1 else 1), 0, 1)
        count = overall if order is ranked else count_among(order)
    scores = scores.astype(np.float64)
    if readout.calibration is not None:
        scores = np.interp(scores, *readout.calibration)
    return Decision(scores, order, int((scores[order[:count]] >= threshold).sum()))
