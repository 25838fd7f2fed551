"""From utterances to answers. It touches no store."""

from collections.abc import Collection, Sequence

import numpy as np

from edge_cll.arrays import Array
from edge_cll.dckpn.decision import Decision, decide
from edge_cll.dckpn.readout import Readout
from edge_cll.encoder import Encoder
from edge_cll.errors import InputError
from edge_cll.examples import quoted
from edge_cll.results import Neighbour, Prediction, Ranked
from edge_cll.state import Knowledge

NEIGHBOURS = 3


def answer(
    encoder: Encoder,
    knowledge: Knowledge,
    texts: Sequence[str],
    threshold: float | None,
    only: Collection[str] | None,
) -> list[Prediction]:
    names = list(knowledge.taught)
    allowed = _columns(names, only)
    queries = [encoder.tokenize(text) for text in texts]
    if not len(allowed):
        return [
            Prediction(text, [], [], q.truncated) for text, q in zip(texts, queries, strict=True)
        ]
    readout = Readout(**knowledge.readout)
    threshold = float(readout.threshold if threshold is None else threshold)
    vectors = encoder.encode([query.ids for query in queries])
    answers = []
    # One query at a time: a product of matrices would round differently for each size of batch.
    for text, query, vector in zip(texts, queries, vectors, strict=True):
        if query.known:
            decision = decide(readout, query.ids, vector, threshold, allowed)
        else:
            decision = Decision(np.zeros(len(names)), allowed, 0)
        ranked = [names[column] for column in decision.order.tolist()]
        ranking = list(map(Ranked, ranked, decision.scores[decision.order].tolist()))
        answers.append(Prediction(text, ranked[: decision.count], ranking, query.truncated))
    return answers


def neighbours(encoder: Encoder, knowledge: Knowledge, text: str) -> list[Neighbour]:
    query = encoder.tokenize(text)
    if not (query.known and knowledge.stored):
        return []
    cosines = Readout(**knowledge.readout).examples @ encoder.encode([query.ids])[0]
    nearest = [
        (knowledge.stored[row].example, cosines[row]) for row in np.argsort(-cosines)[:NEIGHBOURS]
    ]
    return [
        Neighbour(row.text, list(row.intents), min(1.0, float(cosine))) for row, cosine in nearest
    ]


def _columns(names: list[str], only: Collection[str] | None) -> Array:
    if only is None:
        return np.arange(len(names))
    for name in only:
        if name not in names:
            raise InputError(f"there is no intent {quoted(name)}; `edge-cll intents` lists them")
    return np.flatnonzero([name in only for name in names])
