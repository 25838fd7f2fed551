"""The decision: from one encoded utterance to its scores, its chosen intents and its commands.

This is the only place where it is written. Python runs it on numpy arrays. `export` runs it once on
the stand-ins of `tracing.py`, which record it as an ONNX graph. So here, and in what this calls,
nothing that depends on the utterance may pass through Python's `if`, `for` or `len`; `arrays.py`
has `branch`, `for_each` and `length` for that.
"""

from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from edge_cll.arrays import (
    FAR,
    Array,
    as_table,
    branch,
    is_best,
    length,
    positions,
    take,
    when_needed,
)
from edge_cll.dckpn.count import MAX_COUNT, count_logits
from edge_cll.encoder.encoder import pool
from edge_cll.model.clauses import Heard, bounds
from edge_cll.model.commands import (
    Commands,
    Segments,
    by_segments,
    find_commands,
    without_repeats,
)
from edge_cll.model.evidence import (
    NAMED,
    Evidence,
    Model,
    Reading,
    by_carriers,
    hear,
    weigh_segments,
)
from edge_cll.model.rank_features import rank_features
from edge_cll.model.readout import Readout, order_mark
from edge_cll.model.slots.filling import NO_SLOTS, fill_commands
from edge_cll.model.slots.tagger import Tagger
from edge_cll.model.withholding import Clauses, Verdict, find_clauses

# A query this close to a stored example, and with its `order_mark`, is a repeat of it. The margin
# is for other CPUs, whose last float bits tip some int8 roundings the other way.
REPEAT_COSINE = 0.99
# Intents that share an utterance share its vector, and each scores lower than it would alone.
SHARED_GAIN = 1.6
# A second intent with a lower raw score could not reach the default threshold, and the count is 1.
CONTENDER = 0.125
# The second intent counts if a clause gives it this raw score, and this lead over the best intent.
# The count predictor alone drops a short one, such as the greeting of "hello, what's my balance".
CLEAR_CLAUSE, CLEAR_LEAD = 0.3, 0.2
# A value that reads like another intent is unlike those that were marked. So spans gain this much,
# times how far the best intent that was not selected scores above `CONTENDER`.
MISLEADING_BONUS = 6.0
_NOT_WITHHELD = np.zeros(3, np.int64)
# numpy compares scalars much faster than arrays of no dimension.
_NO_ROW, _ONE = cast(Array, np.int64(-1)), cast(Array, np.int64(1))
_UNCALIBRATED = np.array([[0.0, 1.0], [0.0, 1.0]])


class Decision(NamedTuple):
    """The answer for C intents."""

    scores: Array  # [C], from 0 to 1, and 0 for an intent that is not allowed
    selected: Array  # [C], bool
    order: Array  # [C]: the columns from best to worst; the selected first, and the barred last
    withheld: Array  # [C, 3], as in a `Verdict`
    # [M, 3]: each one's intent, its first token, and the one after its last. With a chooser, a
    # fourth column has the number of its fixed slots.
    commands: Array
    slots: Array  # [F, 5], as `fill_commands` gives them


def decide(model: Model, reading: Reading, threshold: Array, allowed: Array) -> Decision:
    """Answer one utterance.

    An intent is selected if all of these hold:

    - It is `allowed` [C].
    - It is among as many best intents as the count predictor finds, or it wins a segment.
    - It is asked for, and not negated or only mentioned.
    - Its score reaches its own threshold, or `threshold` if it has none.
    """
    readout, tagger, judge = model.readout, model.tagger, model.judge
    repeated = _find_repeat(model, reading, allowed)
    heard = hear(model, reading)
    evidence, segments = weigh_segments(model, heard)
    if tagger:
        # Only a query for an intent that has slots pays for reading its words.
        read = partial(tagger.read, reading.ids, reading.middle, *reading.spelling)
        text = when_needed(read, like=reading.ids)
        as_said = evidence.scores
        heard, evidence, segments = by_carriers(model, text, heard, evidence, segments, repeated)
    raw_scores, order, asked = branch(
        repeated >= 0,
        lambda: _as_taught(evidence, take(readout.example_intents, repeated), allowed),
        lambda: _by_topic(model, evidence, segments, allowed),
    )
    verdict = plain = Verdict(raw_scores, asked, _NOT_WITHHELD * asked[:, None])

    # Most utterances are one plain command, and need no clauses.
    has_doubts = judge.has_doubts(asked, heard.stances) & (repeated < 0) if judge else False
    is_plain = ~((length(segments.spans) > 1) | (asked.sum() > 1) | has_doubts)
    clauses = branch(
        is_plain,
        lambda: Clauses._make([segments.scores] * 5 + [allowed[None]]),  # Never read
        lambda: _clauses(model, heard, allowed, has_doubts),
    )
    if judge:
        verdict = branch(has_doubts, lambda: judge.revised(plain, clauses), lambda: plain)

    knots = _UNCALIBRATED if readout.calibration is None else readout.calibration
    least = np.where(model.thresholds < 0, threshold, model.thresholds)
    scores = np.interp(verdict.raw_scores, knots[0], knots[1]) * allowed
    passes = (scores >= least) & allowed
    selected = verdict.asked & passes
    # Scores end at 1, so one more for being selected puts those intents first.
    order = order[(-(scores + selected))[order].argsort(kind="stable")]

    def parted() -> Commands:
        own = np.where(allowed, segments.scores, -FAR)
        best = np.interp(own.max(axis=1), knots[0], knots[1])[:, None]
        return find_commands(clauses, segments.spans, is_best(own, 1) & (best >= least), selected)

    def filled(tagger: Tagger, commands: Commands) -> Array:
        bonus = MISLEADING_BONUS * np.maximum((as_said * ~selected).max() - CONTENDER, 0)
        slots = fill_commands(tagger, text(), commands, repeated, bonus)
        return model.exclusions.without_left_out(slots, reading.ids, heard.cuts, repeated < 0)

    def tables() -> tuple[Array, Array]:
        commands = branch(is_plain, lambda: Commands(order[:1], segments.spans > 0), parted)
        slots = NO_SLOTS
        if tagger:
            has_slots = (commands.intents[:, None] == tagger.columns.intents).any()
            slots = branch(has_slots, lambda: filled(tagger, commands), lambda: NO_SLOTS)
        table = as_table(commands.intents, *bounds(commands.spans))
        if model.chooser:
            fixed = model.chooser.choose(reading.ids, reading.states, table, slots, repeated)
            table = np.concatenate([table, fixed[:, None]], axis=1)
        return branch(
            is_plain, lambda: (table, slots), lambda: without_repeats(table, slots, reading.ids)
        )

    width = 4 if model.chooser else 3
    has_commands = selected.any() & (length(reading.ids) > 2)
    commands, slots = branch(has_commands, tables, lambda: (NO_SLOTS[:, :width], NO_SLOTS))
    return Decision(scores, selected, order, verdict.withheld * passes[:, None], commands, slots)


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
        # The predictor counts a faint second intent only if there are several clauses, or stored
        # examples with several intents. Elsewhere it has only been seen to say 1, which takes time.
        may_be_faint = (length(evidence.part_scores) > 1) | model.readout.shares_examples
        score = evidence.scores[second]
        is_close = allowed[second] & ((score >= NAMED) | (may_be_faint & (score >= CONTENDER)))
        return branch(is_close, predicted, lambda: _ONE)

    return branch(model.readout.intent_count > 1, contested, lambda: _ONE)


def _best_first(scores: Array, allowed: Array) -> Array:
    order: Array = np.where(allowed, -scores, FAR).argsort(kind="stable")
    return order


def _find_repeat(model: Model, reading: Reading, allowed: Array) -> Array:
    """Return the row of the stored example that the utterance repeats, or -1."""
    readout = model.readout
    same_order = readout.order_marks == order_mark(reading.ids)

    def nearest() -> Array:
        rows = same_order.nonzero()[0]
        cosines = take(readout.examples, rows) @ pool(reading.states, model.splitter.pooling)
        row = rows[cosines.argmax()]
        taught = take(readout.example_intents, row)
        # An example of intents that are not allowed says nothing about those that are.
        applies = (taught & allowed).any() | ~taught.any()
        return np.where((cosines.max() >= REPEAT_COSINE) & applies, row, _NO_ROW)

    return branch(same_order.any(), nearest, lambda: _NO_ROW)
