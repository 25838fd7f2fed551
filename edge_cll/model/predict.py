"""From utterances to answers: tokenise, encode, decide, and name the intents."""

from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import repeat

import numpy as np

from edge_cll.arrays import Array
from edge_cll.encoder.encoder import pool
from edge_cll.encoder.tokens import Tokens
from edge_cll.examples import check_known
from edge_cll.model.answers import locate, read_commands
from edge_cll.model.decision import Decision, decide
from edge_cll.model.evidence import Reading
from edge_cll.model.state import Snapshot
from edge_cll.model.withholding import REASONS
from edge_cll.results import Neighbour, Prediction, Ranked, Withheld

NEIGHBOURS = 3


def predict(
    now: Snapshot,
    texts: Sequence[str],
    threshold: float | None = None,
    only: Collection[str] | None = None,
    clock: datetime | None = None,
) -> list[Prediction]:
    """Answer each text, at the store's threshold unless one is given, among `only` or all.

    Slots' times and dates are counted from `clock`, or else from the present.
    """
    allowed = now.all_allowed if only is None else _allowed(now.knowledge.taught, only)
    tokens = [now.encoder.tokenize(text) for text in texts]
    least = now.threshold if threshold is None else threshold

    decisions: dict[int, Decision] = {}
    if now.knowledge.taught:
        sentences = [each.ids for each in tokens]
        # One query at a time: a product of matrices would round differently for each size of batch.
        for row, states, middle in now.encoder.read(sentences, now.spared):
            if tokens[row].known:
                spelling = now.encoder.reader.spell(sentences[row]) if now.model.tagger else ()
                reading = Reading(np.array(sentences[row], np.int64), states, middle, spelling)
                decisions[row] = decide(now.model, reading, least, allowed)
    return [
        _prediction(now, text, tokens[row], decisions.get(row), allowed, clock)
        for row, text in enumerate(texts)
    ]


def nearest_examples(now: Snapshot, text: str) -> list[Neighbour]:
    """Return the stored examples that are most like `text`, nearest first."""
    tokens = now.encoder.tokenize(text)
    if not tokens.known:
        return []
    [(_, states)] = now.encoder.token_states([tokens.ids], now.spared)
    vector = pool(states, now.encoder.architecture.pooling)
    neighbours = [
        Neighbour(row.example.text, list(row.example.intents), min(1.0, float(row.vector @ vector)))
        for row in now.knowledge.stored
    ]
    return sorted(neighbours, key=lambda neighbour: -neighbour.similarity)[:NEIGHBOURS]


def _allowed(intents: Collection[str], only: Collection[str]) -> Array:
    check_known(intents, only)
    return np.array([name in only for name in intents], bool)


def _prediction(
    now: Snapshot,
    text: str,
    tokens: Tokens,
    decision: Decision | None,
    allowed: Array,
    clock: datetime | None,
) -> Prediction:
    """Name a decision's intents. Text that the encoder cannot read has none, and scores 0."""
    if decision is None:
        ranking = [Ranked(name, 0.0) for name in now.intents[allowed]]
        return Prediction(text, [], ranking, tokens.truncated)
    order = decision.order[: len(allowed.nonzero()[0])]
    names = now.intents[order]
    pairs = zip(names.tolist(), decision.scores[order].tolist(), strict=True)
    # This skips the Python-level constructor, which a query would call for every intent.
    ranking = list(map(tuple.__new__, repeat(Ranked), pairs))
    chosen = names[: len(decision.selected.nonzero()[0])].tolist()
    tables = decision.commands.tolist(), decision.slots.tolist()
    commands = read_commands(now, text, tokens, decision.scores.data, *tables, clock)
    withheld = _withheld(now, text, tokens, decision)
    return Prediction(text, chosen, ranking, tokens.truncated, withheld, commands)


def _withheld(now: Snapshot, text: str, tokens: Tokens, decision: Decision) -> list[Withheld]:
    found = []
    for column in decision.withheld[:, 0].nonzero()[0]:
        reason, first, end = decision.withheld[column].tolist()
        span = locate(text, tokens, first, end)
        found.append(Withheld(now.intents[column], REASONS[reason - 1], *span))
    return sorted(found, key=lambda each: each.start)
