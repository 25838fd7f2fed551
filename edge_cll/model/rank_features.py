"""What the count predictor sees of an utterance: how each of its best intents scores.

A store keeps the weights that were trained on these features, so their meaning and their order are
part of its format. Each feature is one number, or one for each of the ranks 2 to K.
"""

from typing import Any

import numpy as np

from edge_cll.arrays import FAR, Array, branch, length, positions, stack_rows, take
from edge_cll.model.clauses import Parts
from edge_cll.model.readout import Readout

_NEIGHBOUR_SHARPNESS = 10.0


def rank_features(
    readout: Readout, parts: Parts, part_scores: Array, scores: Array, top: Array
) -> Array:
    """Return features [K - 1, F] for the columns `top` [K] of the best intents.

    `part_scores` [P, K] and `scores` [K] are those intents', and K is 2 or more.
    """
    ranks = positions(top)
    # [K - 1, K], with 1 where the column's rank is better than the row's
    better = (ranks[1:, None] > ranks).astype(np.float32)
    features = [
        ranks[1:],
        *_score_features(scores, part_scores[0]),
        *_clause_features(parts, part_scores, better),
        *_example_features(readout, parts.vectors[0], top, better),
    ]
    return stack_rows(features).T


def _score_features(scores: Array, whole: Array) -> list[Any]:
    following = np.concatenate([scores[2:], np.zeros(1, np.float32)])
    return [scores[1:], scores[0], scores[:-1], following, whole[1:], whole[0]]


def _clause_features(parts: Parts, part_scores: Array, better: Array) -> list[Any]:
    """Tell whether an intent wins a clause of its own. An utterance that is not cut is one."""
    lengths = np.log(parts.spans.sum(axis=1) + 1)
    part_count = length(lengths)
    first_clause = (part_count > 1).astype(np.int64)
    scores = part_scores[first_clause:]
    clause_lengths, conjunctions = lengths[first_clause:], parts.conjunctions[first_clause:]

    best, others = scores[:, 0], scores[:, 1:]
    best_of_better = (scores[:, None] + (better - 1) * FAR).max(axis=2)
    leads = others - best_of_better
    # The clause where each intent leads most, and the one where the best intent scores highest.
    own, first = leads.argmax(axis=0), best.argmax()
    return [
        leads.max(axis=0),
        -leads.min(axis=0),
        others[own].diagonal(),
        best[first],
        best[own],
        others[first],
        clause_lengths[own],
        clause_lengths[first],
        conjunctions[own] != conjunctions[first],
        parts.conjunctions[0] > 0,
        np.log(part_count - first_clause),
        lengths[0],
    ]


def _example_features(readout: Readout, vector: Array, top: Array, better: Array) -> list[Any]:
    """Tell whether an intent resembles a better one, and whether their examples go together."""
    means, sizes = take(readout.means, top), take(readout.sizes, top)
    likeness = (means[1:] @ means.T * better).max(axis=1)

    def sharing() -> tuple[Array, ...]:
        extra = np.maximum(readout.example_counts - 1, 0)
        members = take(readout.example_intents, top, axis=1).astype(np.float32)
        together = (members.T @ members / sizes)[1:]
        extra_by_intent = extra @ members / sizes
        nearness = np.exp(_NEIGHBOUR_SHARPNESS * (readout.examples @ vector - 1))
        return (
            (together * better).max(axis=1),
            extra_by_intent[1:],
            extra_by_intent[0],
            extra.sum() / length(extra),
            (nearness * extra).sum() / nearness.sum(),
        )

    zeros = 0 * likeness
    shared = branch(readout.shares_examples, sharing, lambda: (zeros, zeros, *[zeros[0]] * 3))
    return [likeness, *shared, 1 / sizes[1:], np.log(readout.intent_count)]
