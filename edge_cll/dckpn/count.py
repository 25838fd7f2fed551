"""The adaptive intent count (DCKPN equation 10), from features of the scores.

The paper's network reads the sentence's vector, which ties it to one encoder. This one reads how
the best intents score, so it outlives a change of encoder. It rates each rank from the second on,
and the logit of a count is the sum of the ratings up to it.
"""

from collections.abc import Mapping

import numpy as np

from edge_cll.arrays import Array
from edge_cll.dckpn.clauses import Query
from edge_cll.dckpn.evidence import Evidence
from edge_cll.dckpn.readout import Readout

MAX_COUNT = 6
NEIGHBOUR_SHARPNESS = 10.0
# A second intent with a lower raw score could not reach the default threshold, and the count is 1.
CONTENDER = 0.125


def predict_count(network: Mapping[str, Array], features: Array) -> int:
    """`features` [K - 1, F] describe ranks 2 to K."""
    logits = np.cumsum(perceptron(network, features)[:, 0])
    return 1 + int(np.argmax(np.concatenate([[0], logits])))


def perceptron(network: Mapping[str, Array], inputs: Array) -> Array:
    """The layers of a torch `Sequential` of linear maps with ReLU between them."""
    for layer in range(0, len(network), 2):
        inputs = np.maximum(inputs, 0) if layer else inputs
        inputs = inputs @ network[f"{layer}.weight"].T + network[f"{layer}.bias"]
    return inputs


def rank_features(readout: Readout, query: Query, evidence: Evidence, top: Array) -> Array:
    """[K - 1, F] for the columns `top` [K] of the best intents, K being 2 or more.

    A store keeps the weights that were trained on these features, so their meaning and order are
    part of its format.
    """
    ranks = np.arange(1, len(top))
    columns = [
        ranks,
        *_score_features(evidence, top),
        *_clause_features(query, evidence, top),
        *_support_features(readout, evidence, top),
    ]
    features = np.empty((len(ranks), len(columns)), np.float32)
    for index, column in enumerate(columns):
        features[:, index] = column
    return features


def _score_features(evidence: Evidence, top: Array) -> list[Array]:
    combined, whole = evidence.combined[top], evidence.parts[0, top]
    following = np.append(combined[2:], 0)
    return [combined[1:], combined[0], combined[:-1], following, whole[1:], whole[0]]


def _clause_features(query: Query, evidence: Evidence, top: Array) -> list[Array]:
    """Has the intent a clause of its own? An utterance without clauses counts as one."""
    rows = slice(1, None) if len(evidence.parts) > 1 else slice(None)
    scores = evidence.parts[rows][:, top]
    leads = scores[:, 1:] - np.maximum.accumulate(scores, axis=1)[:, :-1]
    own, first = leads.argmax(axis=0), scores[:, 0].argmax()
    lengths, conjunctions = np.log1p(query.lengths[rows]), query.conjunctions[rows]
    return [
        leads.max(axis=0),
        -leads.min(axis=0),
        scores[own, np.arange(1, len(top))],
        scores[first, 0],
        scores[own, 0],
        scores[first, 1:],
        lengths[own],
        lengths[first],
        conjunctions[own] != conjunctions[first],
        query.conjunctions[0] > 0,
        np.log(len(scores)),
        np.log1p(query.lengths[0]),
    ]


def _support_features(readout: Readout, evidence: Evidence, top: Array) -> list[Array]:
    """Is the intent a look-alike of a better one, and do such examples have several intents?"""
    earlier = np.tri(len(top), k=-1)[1:]
    members = readout.example_intents[:, top].astype(np.float32)
    sizes = np.maximum(members.sum(axis=0), 1)
    means = readout.means[top]
    extra = np.maximum(readout.example_counts - 1, 0)
    extra_by_intent = extra @ members / sizes
    nearness = np.exp(NEIGHBOUR_SHARPNESS * (evidence.cosines - 1))
    return [
        (earlier * (means[1:] @ means.T)).max(axis=1),
        (earlier * (members[:, 1:].T @ members) / sizes).max(axis=1),
        extra_by_intent[1:],
        extra_by_intent[0],
        extra.mean(),
        nearness @ extra / nearness.sum(),
        1 / sizes[1:],
        np.log(len(readout.means)),
    ]
