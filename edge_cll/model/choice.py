"""The middle of the decision: choose intents by the evidence, and give each its commands.

It is recorded for bundles too, and follows `decision.py`'s rules.
"""

from typing import Any, NamedTuple, cast

import numpy as np

from edge_cll.arrays import FAR, Array, as_table, branch, is_best, length, positions, take
from edge_cll.dckpn.count import MAX_COUNT, count_logits
from edge_cll.model.clauses import Heard, bounds
from edge_cll.model.commands import Commands, Segments, by_segments, find_commands
from edge_cll.model.evidence import NAMED, Evidence, Model, Weighed
from edge_cll.model.rank_features import rank_features
from edge_cll.model.readout import Readout
from edge_cll.model.withholding import Clauses, Verdict, find_clauses

# Intents that share an utterance share its vector, and each scores lower than it would alone.
SHARED_GAIN = 1.6
# A second intent with a lower raw score could not reach the default threshold, and the count is 1.
CONTENDER = 0.125
# The second intent counts if a clause gives it this raw score, and this lead over the best intent.
# The count predictor alone drops a short one, such as the greeting of "hello, what's my balance".
CLEAR_CLAUSE, CLEAR_LEAD = 0.3, 0.2
_NOT_WITHHELD = np.zeros(3, np.int64)
# numpy compares scalars much faster than arrays of no dimension.
_ONE = cast(Array, np.int64(1))
_FIRST_TOKEN = np.ones(1, np.int64)
_UNCALIBRATED = np.array([[0.0, 1.0], [0.0, 1.0]])


class Choice(NamedTuple):
    """A `Decision` before its slots. The commands count only if an intent is selected."""

    scores: Array
    selected: Array
    order: Array
    withheld: Array
    commands: Array  # [M, 3]
    spans: Array  # [M, T]: whether each token is part of the command


def choose(
    model: Model, weighed: Weighed, repeated: Array, threshold: Array, allowed: Array
) -> Choice:
    """Select the intents for which all of these hold:

    - It is `allowed` [C].
    - It is among as many best intents as the count predictor finds, or it wins a segment.
    - It is asked for, and not negated or only mentioned.
    - Its score reaches its own threshold, or `threshold` if it has none.

    `repeated` is the row of the stored example that the utterance repeats, or -1.
    """
    order = _best_first(weighed.evidence.scores, allowed)
    # Most utterances take the short way, which gives what all the rules would.
    return branch(
        _is_simple(model, weighed, order) & (repeated < 0),
        lambda: _best_alone(model, weighed.evidence, order, threshold, allowed),
        lambda: _by_all_rules(model, weighed, repeated, threshold, allowed),
    )


def _is_simple(model: Model, weighed: Weighed, order: Array) -> Any:
    """Tell whether the first intent in the `order` has no contender, and nothing against it."""
    heard, evidence, segments = weighed
    contenders = (evidence.scores >= _least_contender(model, evidence)).nonzero()[0]
    is_alone = (length(contenders) < 2) & (length(segments.spans) < 2)
    return is_alone & ~model.judge.has_doubts(order[:1], heard.stances) if model.judge else is_alone


def _best_alone(
    model: Model, evidence: Evidence, order: Array, threshold: Array, allowed: Array
) -> Choice:
    """Select the first intent in the `order` if it passes, for one command of all the tokens."""
    scores, best = _calibrated(model, evidence.scores) * allowed, order[:1]
    whole = evidence.parts.spans[:1]
    passes = (scores >= _thresholds(model, threshold)) & allowed
    selected = passes & (positions(order) == best)
    command = np.concatenate([best, _FIRST_TOKEN, _FIRST_TOKEN + length(whole[0])])
    return Choice(scores, selected, order, _NOT_WITHHELD * order[:, None], command[None], whole > 0)


def _by_all_rules(
    model: Model, weighed: Weighed, repeated: Array, threshold: Array, allowed: Array
) -> Choice:
    """Choose where an example may be repeated, several intents asked for, or one withheld."""
    (heard, evidence, segments), judge = weighed, model.judge
    raw_scores, order, asked = branch(
        repeated >= 0,
        lambda: _as_taught(evidence, take(model.readout.example_intents, repeated), allowed),
        lambda: _by_topic(model, evidence, segments, allowed),
    )
    verdict = plain = Verdict(raw_scores, asked, _NOT_WITHHELD * asked[:, None])

    has_doubts: Any = False
    if judge:
        has_doubts = judge.has_doubts(asked.nonzero()[0], heard.stances) & (repeated < 0)
    # One plain command needs no clauses.
    is_plain = ~((length(segments.spans) > 1) | (asked.sum() > 1) | has_doubts)
    clauses = branch(
        is_plain,
        lambda: Clauses._make([segments.scores] * 5 + [allowed[None]]),  # Never read
        lambda: _clauses(model, heard, allowed, has_doubts),
    )
    if judge:
        verdict = branch(has_doubts, lambda: judge.revised(plain, clauses), lambda: plain)

    least, scores = _thresholds(model, threshold), _calibrated(model, verdict.raw_scores) * allowed
    passes = (scores >= least) & allowed
    selected = verdict.asked & passes
    # Scores end at 1, so two more for being selected put those intents first.
    order = order[(-(scores + 2 * selected))[order].argsort(kind="stable")]

    def parted() -> Commands:
        own = np.where(allowed, segments.scores, -FAR)
        best = _calibrated(model, own.max(axis=1))[:, None]
        return find_commands(clauses, segments.spans, is_best(own, 1) & (best >= least), selected)

    whole = Commands(order[:1], evidence.parts.spans[:1] > 0)
    intents, spans = branch(selected.any() & ~is_plain, parted, lambda: whole)
    table = as_table(intents, *bounds(spans))
    return Choice(scores, selected, order, verdict.withheld * passes[:, None], table, spans)


def _calibrated(model: Model, raw_scores: Array) -> Array:
    """Return the scores that are reported, from 0 to 1."""
    curve = model.readout.calibration
    knots = _UNCALIBRATED if curve is None else curve
    scores: Array = np.interp(raw_scores, knots[0], knots[1])
    return scores


def _thresholds(model: Model, threshold: Array) -> Array:
    """Return the score [C] that each intent needs."""
    return np.where(model.thresholds < 0, threshold, model.thresholds)


def _least_contender(model: Model, evidence: Evidence) -> float:
    """Return the raw score from which a second intent is put to the count predictor.

    It counts a faint one only if there are several clauses, or stored examples with several
    intents. Elsewhere it has only been seen to say 1, which takes time.
    """
    may_be_faint = (length(evidence.part_scores) > 1) | model.readout.shares_examples
    return branch(may_be_faint, lambda: CONTENDER, lambda: NAMED)


def count_features(readout: Readout, evidence: Evidence, top: Array, allowed: Array) -> Array:
    """Return the count predictor's inputs for the columns `top` of the best intents."""
    scores = evidence.scores[top] * allowed[top]
    return rank_features(readout, evidence.parts, evidence.part_scores[:, top], scores, top)


def _clauses(model: Model, heard: Heard, allowed: Array, has_doubts: Any) -> Clauses:
    """Return the clauses. Their stances are judged only if some token's goes against an intent."""

    def plain() -> Clauses:
        return find_clauses(model.splitter, model.readout, heard, allowed)

    judge = model.judge
    return branch(has_doubts, lambda: judge.clauses(heard, allowed), plain) if judge else plain()


def _as_taught(evidence: Evidence, taught: Array, allowed: Array) -> tuple[Array, Array, Array]:
    """Return what `_by_topic` does, for a repeat of an example with the intents `taught` [C]."""
    scores = taught.astype(np.float32)
    return scores, _best_first(evidence.scores + 100 * scores, allowed), taught & allowed


def _by_topic(
    model: Model, evidence: Evidence, segments: Segments, allowed: Array
) -> tuple[Array, Array, Array]:
    """Return the raw scores [C], the order of the columns [C], and which intents are named [C]."""
    scores, order, count = _rank(model, evidence, allowed)
    named = (order[:count, None] == positions(order)).any(axis=0) & allowed
    revised, asked = branch(
        length(segments.spans) > 1,
        lambda: by_segments(model.readout, scores, named, segments, allowed),
        lambda: (scores, named),
    )
    return revised, order, asked


def _rank(model: Model, evidence: Evidence, allowed: Array) -> tuple[Array, Array, Array]:
    """Return the raw scores [C], the order of the columns [C], and how many of them to take."""

    def rank_among(intents: Array) -> tuple[Array, Array]:
        order = _best_first(evidence.scores, intents)
        return order, _count(model, evidence, order[:MAX_COUNT], intents)

    order, count = rank_among(allowed)
    # The gain goes by all the intents, so that leaving some out changes no score.
    overall = branch(allowed.all(), lambda: count, lambda: rank_among(np.ones_like(allowed))[1])
    scores = branch(overall > 1, lambda: evidence.scores * SHARED_GAIN, lambda: evidence.scores)
    return scores, order, count


def _count(model: Model, evidence: Evidence, top: Array, allowed: Array) -> Array:
    """Return how many of the best intents, in the columns `top`, the utterance has."""

    def predicted() -> Array:
        features = count_features(model.readout, evidence, top, allowed)
        logits = count_logits(model.counter, features)
        likeliest = np.where(allowed[top], logits, -FAR).argmax()
        clauses = evidence.part_scores[:, top[:2]].T
        is_clear = (clauses[1] >= CLEAR_CLAUSE) & (clauses[1] - clauses[0] >= CLEAR_LEAD)
        count: Array = np.maximum(likeliest, is_clear.any()) + _ONE
        return count

    def contested() -> Array:
        second = top[1]
        is_close = allowed[second] & (evidence.scores[second] >= _least_contender(model, evidence))
        return branch(is_close, predicted, lambda: _ONE)

    return branch(model.readout.intent_count > 1, contested, lambda: _ONE)


def _best_first(scores: Array, allowed: Array) -> Array:
    order: Array = np.where(allowed, -scores, FAR).argsort(kind="stable")
    return order
