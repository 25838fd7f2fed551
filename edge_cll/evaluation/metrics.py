"""The figures of an evaluation. An answer is right if it has exactly the expected intents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from edge_cll.arrays import Array
from edge_cll.evaluation.outcomes import Outcome
from edge_cll.evaluation.slot_metrics import SlotEvaluation
from edge_cll.results import Withheld

BINS = 10
CONFUSED_PAIRS = 10
THRESHOLDS = np.arange(101) / 100
# It stands for no intent among intents' names, which are never empty.
NONE = ""
# How often each (expected, answered) pair of intents came up.
ConfusionCounts = Counter[tuple[str, str]]


@dataclass(frozen=True)
class IntentScore:
    """One intent's figures. `examples` counts the sentences that expect it."""

    name: str
    examples: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Confusion:
    """How often one intent was answered where another was expected."""

    expected: str
    answered: str
    count: int


@dataclass(frozen=True)
class ScopeScore:
    """How many sentences have an intent, or have none, and the shares right and rejected."""

    examples: int
    accuracy: float | None
    rejected: float | None


@dataclass(frozen=True)
class Mistake:
    """A wrong answer. `best` has the highest score, which is `confidence`, chosen or not."""

    text: str
    expected: list[str]
    answered: list[str]
    best: str
    confidence: float
    withheld: list[Withheld]


@dataclass(frozen=True)
class Evaluation:
    """The figures at `threshold`, which docs/evaluating.md defines. A share of nothing is None."""

    examples: int
    cross_validated: bool
    threshold: float
    accuracy: float
    macro_f1: float
    micro_f1: float
    top_accuracy: float | None
    calibration_error: float | None
    in_scope: ScopeScore
    out_of_scope: ScopeScore
    suggested_threshold: float
    store_threshold: float
    withheld: int  # How many sentences had an intent withheld
    intents: list[IntentScore] = field(repr=False)
    confused: list[Confusion] = field(repr=False)
    errors: list[Mistake] = field(repr=False)
    slots: SlotEvaluation | None = None  # None unless the store has slots and a sentence marks one


@dataclass(frozen=True)
class Curves:
    """Shares [T] at each of T thresholds. Without sentences of its kind, a curve is None."""

    right: Array | None  # Of those in scope
    wrong: Array | None  # Of those in scope: given an answer, but not the right one
    rejected: Array | None  # Of those out of scope


def measure(
    outcomes: Sequence[Outcome],
    *,
    threshold: float,
    store_threshold: float,
    cross_validated: bool = False,
) -> Evaluation:
    """Return the figures of `outcomes` at `threshold`, and the best threshold for the store."""
    in_scope, out_of_scope = _split_by_scope(outcomes)
    counts = count_confusions(outcomes, threshold)
    expected = Counter(name for outcome in outcomes for name in outcome.example.intents)
    answered = Counter(name for outcome in outcomes for name in outcome.chosen(threshold))
    scores = [
        _intent_score(name, counts[name, name], expected[name], answered[name])
        for name in sorted(expected | answered)
    ]
    hits = sum(counts[name, name] for name in expected)
    confused = [
        Confusion(wanted, given, count)
        for (wanted, given), count in counts.most_common()
        if wanted != given and NONE not in (wanted, given)
    ]
    errors = _mistakes(outcomes, threshold)
    best_is_right = [outcome.best.intent in outcome.example.intents for outcome in in_scope]
    confidences = [outcome.best.score for outcome in in_scope]
    return Evaluation(
        examples=len(outcomes),
        cross_validated=cross_validated,
        threshold=threshold,
        accuracy=1 - len(errors) / len(outcomes),
        macro_f1=_mean([score.f1 for score in scores]) or 0.0,
        micro_f1=2 * hits / max(1, expected.total() + answered.total()),
        top_accuracy=_mean(best_is_right),
        calibration_error=calibration_error(confidences, best_is_right),
        in_scope=_scope_score(in_scope, threshold),
        out_of_scope=_scope_score(out_of_scope, threshold),
        suggested_threshold=suggest_threshold(outcomes, store_threshold),
        store_threshold=store_threshold,
        withheld=sum(bool(outcome.withheld(threshold)) for outcome in outcomes),
        intents=sorted(scores, key=lambda score: score.f1),
        confused=confused[:CONFUSED_PAIRS],
        errors=errors,
    )


def count_confusions(outcomes: Sequence[Outcome], threshold: float) -> ConfusionCounts:
    """Count the pairs of expected and answered intent, where `NONE` is no intent."""
    counts: ConfusionCounts = Counter()
    for outcome in outcomes:
        expected = list(outcome.example.intents) or [NONE]
        answered = outcome.chosen(threshold) or [NONE]
        counts.update((name, name) for name in expected if name in answered)
        missed = [name for name in expected if name not in answered]
        extra = [name for name in answered if name not in expected]
        if not missed and not extra:
            continue
        # An intent too many goes in the first expected one's row, and one too few under no intent.
        for wanted in missed or expected[:1]:
            for given in extra or [NONE]:
                counts[wanted, given] += 1
    return counts


def calibration_error(confidences: Sequence[float], is_right: Sequence[bool]) -> float | None:
    """Return the mean gap between confidence and accuracy, in `BINS` bins of equal width."""
    if not confidences:
        return None
    gaps = np.bincount(bin_indices(confidences), weights=np.subtract(confidences, is_right))
    return float(np.abs(gaps).sum() / len(confidences))


def bin_indices(confidences: Sequence[float]) -> Array:
    """Return the bin [N] of each confidence. The last bin includes 1."""
    indices: Array = np.minimum(np.multiply(confidences, BINS).astype(int), BINS - 1)
    return indices


def threshold_curves(outcomes: Sequence[Outcome], thresholds: Array = THRESHOLDS) -> Curves:
    """Return the shares right, wrong and rejected at each of `thresholds` [T]."""
    in_scope, out_of_scope = _split_by_scope(outcomes)
    right = wrong = rejected = None
    if in_scope:
        right = _share_right(in_scope, thresholds)
        wrong = np.maximum(0, 1 - right - _share_rejected(in_scope, thresholds))
    if out_of_scope:
        rejected = _share_rejected(out_of_scope, thresholds)
    return Curves(right, wrong, rejected)


def suggest_threshold(outcomes: Sequence[Outcome], current: float) -> float:
    """Return the threshold with the most right and rejected; of several, the nearest to `current`.

    Only fair outcomes count. With nothing out of scope to show what a lower threshold lets in, it
    is only raised, and only as far as that stops more wrong answers than right ones.
    """
    candidates = np.append(THRESHOLDS, current)
    curves = threshold_curves([outcome for outcome in outcomes if outcome.is_fair], candidates)
    if curves.right is None or curves.wrong is None:
        return current
    if curves.rejected is None:
        merit = np.where(candidates >= current, curves.right - curves.wrong, -np.inf)
    else:
        merit = curves.right + curves.rejected
    best = candidates[merit >= merit.max() - 1e-9]
    return float(best[np.abs(best - current).argmin()])


def _share_right(outcomes: Sequence[Outcome], thresholds: Array) -> Array:
    """Return the share [T] of in-scope outcomes that get every expected intent and no other."""
    count = np.zeros(len(thresholds))
    for outcome in outcomes:
        scores = dict(outcome.candidates)
        expected = outcome.example.intents
        lowest_expected = min(scores.get(name, -1) for name in expected)
        highest_other = max((scores[name] for name in scores if name not in expected), default=-1)
        count += (highest_other < thresholds) & (thresholds <= lowest_expected)
    return count / len(outcomes)


def _share_rejected(outcomes: Sequence[Outcome], thresholds: Array) -> Array:
    """Return the share [T] of outcomes that get no intent."""
    count = np.zeros(len(thresholds))
    for outcome in outcomes:
        highest = max((candidate.score for candidate in outcome.candidates), default=-1)
        count += highest < thresholds
    return count / len(outcomes)


def _split_by_scope(outcomes: Sequence[Outcome]) -> tuple[list[Outcome], list[Outcome]]:
    """Return the outcomes that expect an intent, and those that expect none."""
    in_scope = [outcome for outcome in outcomes if outcome.example.intents]
    out_of_scope = [outcome for outcome in outcomes if not outcome.example.intents]
    return in_scope, out_of_scope


def _intent_score(name: str, hits: int, expected: int, answered: int) -> IntentScore:
    return IntentScore(
        name=name,
        examples=expected,
        precision=hits / max(1, answered),
        recall=hits / max(1, expected),
        f1=2 * hits / (expected + answered),
    )


def _scope_score(outcomes: Sequence[Outcome], threshold: float) -> ScopeScore:
    return ScopeScore(
        examples=len(outcomes),
        accuracy=_mean([outcome.is_right(threshold) for outcome in outcomes]),
        rejected=_mean([not outcome.chosen(threshold) for outcome in outcomes]),
    )


def _mistakes(outcomes: Sequence[Outcome], threshold: float) -> list[Mistake]:
    """Return the wrong answers, the most confident first."""
    mistakes = [
        Mistake(
            text=outcome.example.text,
            expected=list(outcome.example.intents),
            answered=outcome.chosen(threshold),
            best=outcome.best.intent,
            confidence=outcome.best.score,
            withheld=outcome.withheld(threshold),
        )
        for outcome in outcomes
        if not outcome.is_right(threshold)
    ]
    return sorted(mistakes, key=lambda mistake: -mistake.confidence)


def _mean(values: Sequence[float]) -> float | None:
    return sum(values) / len(values) if values else None
