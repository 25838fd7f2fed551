"""Part an utterance into its commands.

The command head cuts it into *segments*, with or without a conjunction, and each segment may ask for
an intent of its own. As part of the decision, this is recorded for bundles too, and follows
`decision.py`'s rules.
"""

from typing import NamedTuple

import numpy as np

from edge_cll.arrays import FAR, Array, is_best, positions, unit
from edge_cll.model.clauses import Heard, bounds
from edge_cll.model.readout import Readout
from edge_cll.model.windows import WindowNetwork
from edge_cll.model.withholding import Clauses

# A bundle's table of commands has this many rows, so later commands are left out everywhere.
MAX_COMMANDS = 16
# The command head's logit from which a token starts a segment.
CUT = 0.0
# Each token's vector holds some of the whole utterance's, and so of the other commands.
SPILL = 0.4
# The raw score with which a segment's best intent is asked for.
CLEAR_SEGMENT = 0.2


class Segments(NamedTuple):
    """The K segments of the T tokens between an utterance's end marks."""

    spans: Array  # [K, T]: 1 for each one's tokens
    scores: Array  # [K, C], raw


class Commands(NamedTuple):
    """M commands, in the order spoken."""

    intents: Array  # [M]
    spans: Array  # [M, T]: whether each token is part of the command


def find_cuts(head: WindowNetwork, ids: Array, middle: Array) -> Array:
    """Tell which of the tokens between the end marks [T] start a further segment."""
    logits = head.read(ids, middle)[:, 0]
    cuts: Array = (logits[1:-1] > CUT) & (logits[:-2] <= CUT) & (positions(ids[2:]) > 0)
    return cuts


def score_segments(readout: Readout, heard: Heard) -> Segments:
    """Score the segments that start at the cuts, each as if it had been said alone."""
    ids, states, cuts, _ = heard
    numbers = cuts.cumsum()
    spans = (numbers == positions(cuts)[: numbers[-1] + 1][:, None]).astype(np.float32)
    vectors = unit(unit(spans @ states[1:-1]) - SPILL * unit(states.sum(axis=0)))
    return Segments(spans, readout.classifier.scores(readout.features(vectors), ids[1:-1], spans))


def by_segments(
    raw_scores: Array, named: Array, segments: Segments, allowed: Array, shared: bool
) -> tuple[Array, Array]:
    """Revise the whole utterance's `raw_scores` and `named` intents [C] by those of its segments.

    If each clearly names an intent, those are all, unless the store's examples have `shared` intents.
    """
    scores = np.where(allowed, segments.scores, -FAR)
    wins = is_best(scores, axis=1) & (scores >= CLEAR_SEGMENT)
    named = named & (~wins.any(axis=1).all() | shared)
    return np.maximum(raw_scores, segments.scores.max(axis=0)), wins.any(axis=0) | named


def find_commands(clauses: Clauses, segments: Array, passing: Array, selected: Array) -> Commands:
    """Give each `selected` intent [C] a command in its best segment, and in any other that it wins.

    `segments` [K, T] are their spans, and `passing` [K, C] marks the intent that wins each with a
    score at its threshold. A command has those of a segment's `clauses` that suit it best. So it
    has none that is negated or only a mention, and no slot is filled from there.
    """
    intents = selected.nonzero()[0]
    refused = clauses.refused[:, intents]
    scores = clauses.scores[:, intents] - FAR * refused  # [P, I]
    within = is_best(segments @ clauses.spans.T, axis=0).astype(np.float32)  # [K, P]

    wins = passing[:, intents] & (within @ ~refused > 0)
    is_home = is_best(scores + FAR / 2 * (within.T @ wins), axis=0)
    has_command = wins | (within @ is_home > 0)  # [K, I]
    contenders = np.where(within.T @ has_command > 0, scores, -2 * FAR)
    owns = is_home | (is_best(contenders, axis=1) & ~refused)

    segment, intent = has_command.nonzero()[0], has_command.nonzero()[1]
    owned = (within[segment] * owns.T[intent]) @ clauses.spans
    # The conjunctions and commas between a command's clauses are part of it.
    firsts, ends = (edge[:, None] - 1 for edge in bounds(owned))
    places = positions(clauses.spans[0])
    spans = (places >= firsts) & (places < ends) & (owned == clauses.spans.sum(axis=0))
    order = spans.argmax(axis=1).argsort(kind="stable")[:MAX_COMMANDS]
    return Commands(intents[intent[order]], spans[order])
