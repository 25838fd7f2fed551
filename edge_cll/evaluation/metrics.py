"""The figures of an evaluation. An answer is right if it has exactly the expected intents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from edge_cll.arrays import Array
from edge_cll.evaluation.outcomes import Outcome

BINS, PAIRS = 10, 10
THRESHOLDS = np.arange(101) / 100


@dataclass(frozen=True)
class IntentScore:
    name: str
    examples: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Confusion:
    expected: str
    answered: str
    count: int


@dataclass(frozen=True)
class Scope:
    """How many sentences have an intent, or have none, and the shares right and rejected."""

    examples: int
    accuracy: float | None
    rejected: float | None


@dataclass(frozen=True)
class Mistake:
    text: str
    expected: list[str]
    answered: list[str]
    best: str
    confidence: float


@dataclass(frozen=True)
class Evaluation:
    """docs/evaluating.md defines the fields. A share of nothing is None."""

    examples: int
    cross_validated: bool
    threshold: float
    accuracy: float
    macro_f1: float
    micro_f1: float
    top_accuracy: float | None
    calibration_error: float | None
    in_scope: Scope
    out_of_scope: Scope
    suggested_threshold: float
    intents: list[IntentScore] = field(repr=False)
    confused: list[Confusion] = field(repr=False)
    errors: list[Mistake] = field(repr=False)


@dataclass(frozen=True)
class Curves:
    """Shares at each of `THRESHOLDS`. Without sentences of its kind, a curve is None."""

    right: Array | None  # Of those in scope
    wrong: Array | None  # Of those in scope: answered, but not rightly
    rejected: Array | None  # Of those out of scope


def measure(outcomes: Sequence[Outcome], threshold: float, cross_validated: bool) -> Evaluation:
    inside = [each for each in outcomes if each.example.intents]
    outside = [each for each in outcomes if not each.example.intents]
    expected = Counter(name for each in inside for name in each.example.intents)
    answered = Counter(name for each in outcomes for name in each.chosen(threshold))
    cells = confusions(outcomes, threshold)
    scores = [
        IntentScore(
            name,
            expected[name],
            cells[name, name] / max(1, answered[name]),
            cells[name, name] / max(1, expected[name]),
            2 * cells[name, name] / (expected[name] + answered[name]),
        )
        for name in sorted(expected | answered)
    ]
    hits, all_named = sum(cells[name, name] for name in expected), (expected + answered).total()
    wrong = [each for each in outcomes if not each.is_right(threshold)]
    pairs = [Confusion(a, b, count) for (a, b), count in cells.most_common() if a and b and a != b]
    on_top = [each.best.intent in each.example.intents for each in inside]
    return Evaluation(
        examples=len(outcomes),
        cross_validated=cross_validated,
        threshold=threshold,
        accuracy=1 - len(wrong) / len(outcomes),
        macro_f1=_mean([score.f1 for score in scores]) or 0.0,
        micro_f1=2 * hits / max(1, all_named),
        top_accuracy=_mean(on_top),
        calibration_error=calibration_error([each.best.score for each in inside], on_top),
        in_scope=_scope(inside, threshold),
        out_of_scope=_scope(outside, threshold),
        suggested_threshold=suggest(curves(outcomes), threshold),
        intents=sorted(scores, key=lambda score: score.f1),
        confused=pairs[:PAIRS],
        errors=[
            Mistake(each.example.text, [*each.example.intents], each.chosen(threshold), *each.best)
            for each in sorted(wrong, key=lambda each: -each.best.score)
        ],
    )


def confusions(outcomes: Sequence[Outcome], threshold: float) -> Counter[tuple[str, str]]:
    """Counts by expected and answered intent, where "" is no intent."""
    cells: Counter[tuple[str, str]] = Counter()
    for each in outcomes:
        expected, chosen = each.example.intents or ("",), each.chosen(threshold) or [""]
        missed = [name for name in expected if name not in chosen]
        extra = [name for name in chosen if name not in expected]
        cells.update((name, name) for name in expected if name in chosen)
        if missed or extra:
            cells.update((one, other) for one in missed or expected[:1] for other in extra or [""])
    return cells


def calibration_error(confidences: Sequence[float], right: Sequence[bool]) -> float | None:
    """The mean gap between confidence and accuracy, in `BINS` bins of equal width."""
    if not confidences:
        return None
    gaps = np.bincount(bins(confidences), np.subtract(confidences, right))
    return float(np.abs(gaps).sum() / len(confidences))


def bins(confidences: Sequence[float]) -> Array:
    places: Array = np.minimum(np.multiply(confidences, BINS).astype(int), BINS - 1)
    return places


def curves(outcomes: Sequence[Outcome]) -> Curves:
    right, silent = np.zeros((2, 2, len(THRESHOLDS)))
    for each in outcomes:
        wanted, scores = {*each.example.intents}, dict(each.candidates)
        least = min((scores.get(name, -1) for name in wanted), default=1)
        rival = max((score for name, score in scores.items() if name not in wanted), default=-1)
        right[int(bool(wanted))] += (rival < THRESHOLDS) & (least >= THRESHOLDS)
        silent[int(bool(wanted))] += max(scores.values(), default=-1) < THRESHOLDS
    inside = sum(bool(each.example.intents) for each in outcomes)
    outside = len(outcomes) - inside
    return Curves(
        right=right[1] / inside if inside else None,
        wrong=1 - (right[1] + silent[1]) / inside if inside else None,
        rejected=right[0] / outside if outside else None,
    )


def suggest(shares: Curves, present: float) -> float:
    """The threshold with the most right and rejected, or of several such the nearest to `present`.

    With nothing out of scope to show what a lower one lets in, it is only raised, and only as far
    as that stops more wrong answers than right ones.
    """
    if shares.right is None or shares.wrong is None:
        return present
    if shares.rejected is None:
        worth = np.where(present - 0.005 <= THRESHOLDS, shares.right - shares.wrong, -2)
    else:
        worth = shares.right + shares.rejected
    best = THRESHOLDS[worth >= worth.max() - 1e-9]
    return float(best[np.abs(best - present).argmin()])


def _scope(outcomes: Sequence[Outcome], threshold: float) -> Scope:
    right = _mean([each.is_right(threshold) for each in outcomes])
    return Scope(len(outcomes), right, _mean([not each.chosen(threshold) for each in outcomes]))


def _mean(values: Sequence[float]) -> float | None:
    return sum(values) / len(values) if values else None
