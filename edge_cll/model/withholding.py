"""Withhold the intents that an utterance names without asking for them.

This is part of the decision, so it is recorded for bundles, and follows `decision.py`'s rules.
"""

from typing import Any, NamedTuple

import numpy as np

from edge_cll.arrays import FAR, Array, as_table, has_any, is_best, length, take
from edge_cll.model.clauses import Heard, Splitter, bounds
from edge_cll.model.intent_stances import IntentStances
from edge_cll.model.readout import Readout
from edge_cll.model.stance import stance_mask

# A reason's number is its place here, plus one. The numbers are part of the bundle's format.
REASONS = ("negated", "mentioned")
# A clause is refused when this much of it has stances that the intent does not answer to.
SURE = 0.9
# A new clause starts where two neighbouring tokens are less likely than this to be of one kind.
SAME_KIND = 0.5
# A refused clause counts this much more in naming an intent, so that a stray word cannot fire it.
REFUSAL_EDGE = 0.3
# An example excuses a prohibition of its intent's own commands only within this cosine.
VERBATIM = 0.95
# The raw score that an intent needs in a clause, to take the place of a withheld one.
SUBSTITUTE = 0.125
# Unless the clause is a command, the substitute must also have this share of its stance.
TYPICAL = 0.3
# The encoder reads "don't turn on" as "turn off". So in telling which intent a clause names, the
# words that it shares with the examples count this much more.
WORD_WEIGHT = 10
JUST_BEHIND = 0.98

_COMMAND = stance_mask("asked wish stop enquiry")
_MENTION = stance_mask("question howto recall past statement later")
_PROHIBITION, _COMPLAINT = stance_mask("negated kept"), stance_mask("trouble")
_DENIAL = stance_mask("lacking fine denied unwanted negated kept")
_RETRACTION = stance_mask("retracted")
_BAD, _GOOD = stance_mask("trouble lacking"), stance_mask("fine")
_KINDS = np.array(
    [
        _COMMAND + stance_mask("social rejection trouble"),
        _MENTION,
        _DENIAL,
        _RETRACTION,
    ]
).T


class Verdict(NamedTuple):
    """What an utterance wants of C intents, before any threshold."""

    raw_scores: Array  # [C]
    asked: Array  # [C], bool
    # [C, 3]: the reason's number or else 0, the clause's first token, and the one after its last
    withheld: Array


class Clauses(NamedTuple):
    """The K clauses of an utterance, cut where its stance changes too."""

    vectors: Array  # [K, d]
    spans: Array  # [K, T - 2]
    stances: Array  # [K, S], if there is a judge
    scores: Array  # [K, C]: raw, and far below 0 for an intent that is not allowed
    literal_scores: Array  # [K, C]: the same, going mostly by the words
    refused: Array  # [K, C]: whether the intent does not answer to the clause's stance

    @property
    def refused_winner(self) -> Array:
        """[K, C]: whether the intent has the clause's best score, and is refused there."""
        marks: Array = is_best(self.scores, axis=1) & self.refused
        return marks


def find_clauses(splitter: Splitter, readout: Readout, heard: Heard, allowed: Array) -> Clauses:
    """Cut the utterance at its conjunctions, punctuation and cuts, and score each clause."""
    parts = splitter.split(heard.ids, heard.states, heard.cuts > 0)
    first = (length(parts.spans) > 1).astype(np.int64)  # The whole counts only if it is not cut.
    vectors, spans = parts.vectors[first:], parts.spans[first:]
    scores = readout.classifier.scores(readout.features(vectors), heard.ids[1:-1], spans)
    scores = np.where(allowed, scores, -FAR)
    return Clauses(vectors, spans, spans, scores, scores, refused=scores > FAR)


class Judge(NamedTuple):
    """Decides which intents to withhold, by the stances that each one answers to."""

    splitter: Splitter
    readout: Readout
    accepted: IntentStances

    def has_doubts(self, columns: Array, stances: Array) -> Any:
        """Tell whether any token's `stances` [T, S] go against any of the intents in `columns`."""
        refusals = take(self.accepted.refusals, columns)
        return has_any(refusals @ stances.T > SURE)

    def clauses(self, heard: Heard, allowed: Array) -> Clauses:
        """Cut the utterance at changes of stance too, and find what each clause refuses."""
        kinds = heard.stances @ _KINDS
        changes = (kinds[1:] * kinds[:-1]).sum(axis=1) < SAME_KIND
        heard = heard._replace(cuts=heard.cuts + np.concatenate([np.zeros(1, bool), changes]))
        plain = find_clauses(self.splitter, self.readout, heard, allowed)
        shares = plain.spans @ heard.stances / plain.spans.sum(axis=1, keepdims=True)
        by_words = self.readout.classifier.token_scores(heard.ids[1:-1], plain.spans)
        return plain._replace(
            stances=shares,
            literal_scores=plain.scores + WORD_WEIGHT * by_words,
            refused=(self._refusal(plain.vectors, shares) > SURE) & allowed,
        )

    def _refusal(self, vectors: Array, stances: Array) -> Array:
        """Return how much [K, C] of each clause's `stances` [K, S] each intent does not answer to.

        The stored example that is nearest to a clause excuses its own stance, for its own intents.
        """
        accepted, cosines = self.accepted, vectors @ self.readout.examples.T
        nearest = cosines.argmax(axis=1)
        shared = stances * take(accepted.exceptions, nearest)
        is_reworded = cosines.max(axis=1, keepdims=True) < VERBATIM
        excused = shared @ accepted.refusals.T - shared @ accepted.prohibitions.T * is_reworded
        own = take(self.readout.example_intents, nearest)
        # Beside a prohibition, "it's dark" is the reason for it, and no hint at a command.
        has_prohibition = (stances @ _PROHIBITION).max() > SURE
        reasons = (stances @ _COMPLAINT)[:, None] * accepted.prohibitions.max(axis=1)
        refusal: Array = stances @ accepted.refusals.T - excused * own + reasons * has_prohibition
        return refusal

    def revised(self, plain: Verdict, clauses: Clauses) -> Verdict:
        """Drop each intent that is refused in its home clause, which is the one that suits it best.

        In "don't turn on the lights, play jazz", the first clause is the home of `lights_off`,
        which wins it and is dropped. It names `lights_on`, which is reported as withheld. The
        second clause gives `play_music` as a substitute, if the plain verdict lacked it.
        """
        claims = clauses.scores + REFUSAL_EDGE * np.maximum(clauses.scores, 0) * clauses.refused
        refused_at_home = is_best(claims, axis=0) & clauses.refused
        losers = refused_at_home & clauses.refused_winner
        literal_scores = np.where(clauses.refused, clauses.literal_scores, -FAR)
        named = is_best(literal_scores, axis=1) & _any_in_row(losers)

        dropped = plain.asked & refused_at_home.any(axis=0)
        barred = (refused_at_home | named).sum(axis=0) > 0
        substitutes = self._substitutes(clauses, barred) * dropped.any()
        asked = (plain.asked & ~dropped) | (substitutes > 0)

        # What a clause names is reported in place of its winner, and ranks just behind that.
        reported = (named | (refused_at_home & dropped & ~losers)) & ~asked
        losers_scores = (losers * plain.raw_scores).max(axis=1, keepdims=True)
        behind = np.where(named & ~asked, JUST_BEHIND * losers_scores, -FAR).max(axis=0)
        is_substitute = asked & (dropped | ~plain.asked)
        raw_scores = np.where(is_substitute, substitutes, np.maximum(plain.raw_scores, behind))
        rows = _described(clauses)[np.where(reported, claims, -FAR).argmax(axis=0)]
        return Verdict(raw_scores, asked, rows * _any_in_row(reported.T))

    def _substitutes(self, clauses: Clauses, barred: Array) -> Array:
        """Return the raw scores [C] of what the clauses do ask for, with 0 for all else.

        An intent that is `barred` [C] comes back only if a clear command names it in words.
        """
        shares, means, stances = self.accepted.shares, self.readout.means, clauses.stances
        # A denied state passes its score to a like intent that was taught with the opposite state.
        both_bad = (stances @ _BAD)[:, None] * (shares @ _BAD)
        both_good = (stances @ _GOOD)[:, None] * (shares @ _GOOD)
        is_opposite = both_bad + both_good > TYPICAL
        passed_on = np.maximum((clauses.scores * clauses.refused_winner) @ means @ means.T, 0)
        scores = clauses.scores + passed_on * is_opposite

        commanding = (stances @ _COMMAND)[:, None]
        is_typical = is_opposite | (stances @ shares.T > TYPICAL) | (commanding > 0.5)
        is_spelled_out = (commanding > SURE) & is_best(clauses.literal_scores, axis=1)
        scores = scores * (~clauses.refused & is_typical & (~barred | is_spelled_out))
        best: Array = (scores * (is_best(scores, axis=1) & (scores >= SUBSTITUTE))).max(axis=0)
        return best


def _described(clauses: Clauses) -> Array:
    """Return each clause's row [K, 3] for `Verdict.withheld`."""
    reasons = 1 + (clauses.stances @ (_DENIAL + _RETRACTION) < 0.5)
    starts, ends = bounds(clauses.spans)
    return as_table(reasons, starts, ends)


def _any_in_row(marks: Array) -> Array:
    found: Array = marks.sum(axis=1, keepdims=True) > 0
    return found
