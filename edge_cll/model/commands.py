"""Split an utterance into its commands.

The command head cuts it into *segments*, with or without a conjunction, and each segment may ask
for an intent of its own. As part of the decision, this is recorded for bundles too, and follows
`decision.py`'s rules.
"""

from typing import NamedTuple

import numpy as np

from edge_cll.arrays import FAR, Array, as_table, branch, is_best, positions, unit
from edge_cll.model.clauses import Heard, bounds
from edge_cll.model.readout import Readout
from edge_cll.model.stance import stance_mask
from edge_cll.model.withholding import JUST_BEHIND, WORD_WEIGHT, Clauses

# A bundle's table of commands has this many rows, so later commands are left out everywhere.
MAX_COMMANDS = 16
# The command head's logit from which a token may start a segment, and how far above that it must.
CUT, SURE_CUT = -1.0, 2.0
# Each token's vector holds some of the whole utterance's, and so of the other commands.
SPILL = 0.5
# A segment still scores lower than it would alone. Making up for that is safe among few intents,
# where stray words seldom resemble one, so the gain is 1 plus this over the root of their number.
SEGMENT_GAIN = 2.0
# The raw score from which a segment's best intent is asked for: so much, and so much more for the
# logarithm of the number of intents, since the best of many scores higher by chance.
CLEAR_SEGMENT, CLEAR_GROWTH = 0.09, 0.056
# An intent with this share of the best one's score is nearly level with it.
NEARLY = 0.6
_PRIME = 1_048_573
_CONTEXT = stance_mask("trouble statement past lacking fine denied")


class Segments(NamedTuple):
    """The K segments of the T tokens between an utterance's end marks."""

    spans: Array  # [K, T]: 1 for each one's tokens
    scores: Array  # [K, C], raw


class Commands(NamedTuple):
    """M commands, in the order spoken."""

    intents: Array  # [M]
    spans: Array  # [M, T]: whether each token is part of the command


def find_cuts(head_logits: Array) -> Array:
    """Return `Heard.cuts` from the command head's logits [T + 2].

    Of neighbours that could start a command, the likeliest does.
    """
    logits = head_logits - CUT
    own = logits[1:-1]
    is_peak = (own > logits[:-2]) & (own >= logits[2:]) & (positions(own) > 0)
    cuts: Array = np.maximum(own, 0) * is_peak
    return cuts


def find_segments(readout: Readout, heard: Heard) -> Segments:
    """Return the segments. A doubtful cut stands only between two that name different intents."""
    possible = _scored(readout, heard, heard.cuts > 0)
    wins = _clear_winners(possible.scores, readout.intent_count)
    differs = (wins[1:] & ~wins[:-1]).any(axis=1) & wins[:-1].any(axis=1)
    stands = (heard.cuts >= SURE_CUT) | (differs.astype(np.float32) @ possible.spans[1:] > 0)
    cuts = (heard.cuts > 0) & stands
    is_same = (cuts == (heard.cuts > 0)).all()
    return branch(is_same, lambda: possible, lambda: _scored(readout, heard, cuts))


def _scored(readout: Readout, heard: Heard, cuts: Array) -> Segments:
    """Score the segments that start at `cuts` [T], each as if it had been said alone."""
    numbers, states = cuts.cumsum(), heard.states
    spans = (numbers == positions(cuts)[: numbers[-1] + 1][:, None]).astype(np.float32)
    vectors = unit(unit(spans @ states[1:-1]) - SPILL * unit(states.sum(axis=0)))
    classifier, ids = readout.classifier, heard.ids[1:-1]
    scores = classifier.scores(readout.features(vectors), ids, spans)
    # Between intents that are nearly level, as "on" and "off" are, the segment's own words decide.
    literal = scores + WORD_WEIGHT * classifier.token_scores(ids, spans)
    top = scores.max(axis=1, keepdims=True)
    favoured = is_best(np.where(scores >= NEARLY * top, literal, -FAR), axis=1)
    scores = np.where(favoured, top, np.minimum(scores, JUST_BEHIND * top))
    if readout.example_stances is not None:  # "It's too dark" is the reason for what follows.
        scores = scores * (spans @ heard.stances @ _CONTEXT < spans.sum(axis=1) / 2)[:, None]
    return Segments(spans, scores * (1 + SEGMENT_GAIN / np.sqrt(readout.intent_count)))


def _clear_winners(scores: Array, intents: Array) -> Array:
    """Mark each segment's best intent [K, C], if it is clear."""
    is_clear = scores >= CLEAR_SEGMENT + CLEAR_GROWTH * np.log(intents)
    winners: Array = is_best(scores, axis=1) & is_clear
    return winners


def by_segments(
    readout: Readout, raw_scores: Array, named: Array, segments: Segments, allowed: Array
) -> tuple[Array, Array]:
    """Revise the whole utterance's `raw_scores` and `named` intents [C] by those of its segments.

    If each clearly names an intent, those are all, unless stored examples share intents.
    """
    wins = _clear_winners(np.where(allowed, segments.scores, -FAR), readout.intent_count)
    named = named & (~wins.any(axis=1).all() | readout.shares_examples)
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

    pairs = has_command.nonzero()
    segment, intent = pairs[0], pairs[1]
    owned = (within[segment] * owns.T[intent]) @ clauses.spans
    # The conjunctions and commas between a command's clauses are part of it.
    firsts, ends = (edge[:, None] - 1 for edge in bounds(owned))
    places = positions(clauses.spans[0])
    spans = (places >= firsts) & (places < ends) & (owned == clauses.spans.sum(axis=0))
    order = spans.argmax(axis=1).argsort(kind="stable")[:MAX_COMMANDS]
    return Commands(intents[intent[order]], spans[order])


def without_repeats(commands: Array, slots: Array, ids: Array) -> tuple[Array, Array]:
    """Return the tables of `Decision`, with an intent twice only where its slots differ.

    "It's too loud, turn it down" is one command. Those that are the same share one span.
    """
    numbers = positions(commands[:, 0])
    sums = (ids * ids % _PRIME).cumsum()
    marks = (sums[slots[:, 3] - 1] - sums[slots[:, 2] - 1] + 1) * (slots[:, 1] + 1) % _PRIME
    owners = np.concatenate([slots[:, 0], numbers[:1]])  # One more, so that no table is empty
    marks = (np.concatenate([marks + 1, numbers[:1]]) * (owners == numbers[:, None])).sum(axis=1)
    kinds = commands[:, 0] + _PRIME * commands[:, 3:].sum(axis=1)  # Fixed slots count too.
    same_intent = kinds[:, None] == kinds
    same = same_intent & (marks[:, None] == marks)
    is_outdone = (marks == 0) & (same_intent & (marks > 0)).any(axis=1)
    stays = (same.argmax(axis=1) == numbers) & ~is_outdone
    merged = as_table(commands[:, 0], commands[:, 1], (same * commands[:, 2]).max(axis=1))
    merged = np.concatenate([merged, commands[:, 3:]], axis=1)
    renumbered = np.concatenate([(stays.cumsum() - 1)[slots[:, 0]][:, None], slots[:, 1:]], axis=1)
    return merged[stays], renumbered[stays[slots[:, 0]]]
