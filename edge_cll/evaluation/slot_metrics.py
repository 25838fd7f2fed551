"""The figures of slots.

A found slot matches a mark if it has the same name, start and end, and its command has one of the
sentence's intents. So the figures are those that a program gets, mistakes of intent included.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from edge_cll.evaluation.outcomes import Outcome
from edge_cll.examples import TIMES, Span
from edge_cll.model.slots.types import typed_value
from edge_cll.results import Slot

RIGHT, WRONG_VALUE, WRONG_INTENT = "right", "wrong value", "wrong intent"
MISSED, EXTRA = "missed", "extra"
_MATCHES = (RIGHT, WRONG_VALUE)
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_TIME_OR_DATE = re.compile(r"\d\d:\d\d|\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class JudgedSlot(Slot):
    """A mark or a found slot. A mark's `value` is the one that its markup gives, or else None."""

    verdict: str  # "right", "wrong value", "wrong intent", or else "missed" or "extra"


@dataclass(frozen=True)
class JudgedSentence:
    """A sentence's intents and slots, as they were expected and as they were answered."""

    text: str
    expected: list[str]
    answered: list[str]
    marked: list[JudgedSlot]
    found: list[JudgedSlot]

    @property
    def has_right_intents(self) -> bool:
        return set(self.expected) == set(self.answered)

    @property
    def has_right_slots(self) -> bool:
        return all(slot.verdict == RIGHT for slot in (*self.marked, *self.found))


@dataclass(frozen=True)
class SlotScore:
    """One slot's figures, from the spans that were `marked` and those that were `found`."""

    name: str
    marked: int
    found: int
    precision: float | None  # None if nothing was found
    recall: float | None  # None if nothing was marked
    f1: float


@dataclass(frozen=True)
class SlotEvaluation:
    """The figures of all slots together, which docs/evaluating.md defines."""

    marked: int
    found: int
    precision: float | None  # None if nothing was found
    recall: float
    f1: float
    f1_given_intent: float | None  # Over the sentences that got exactly their intents
    sentence_accuracy: float  # The share whose intents, spans and given values are all right
    by_slot: list[SlotScore] = field(repr=False)  # Weakest first
    errors: list[JudgedSentence] = field(repr=False)  # Those with the right intents first


def measure_slots(
    outcomes: Sequence[Outcome], threshold: float, types: Mapping[str, str], clock: datetime
) -> SlotEvaluation:
    """Return the slots' figures for outcomes of which at least one has a mark.

    Their commands were asked for at `threshold` and `clock`. `types` has the store's slots' types.
    """
    sentences = [_judge(outcome, threshold, types, clock) for outcome in outcomes]
    marked, found, matches = _count_spans(sentences)
    scores = [
        SlotScore(
            name=name,
            marked=marked[name],
            found=found[name],
            precision=_share(matches[name], found[name]),
            recall=_share(matches[name], marked[name]),
            f1=2 * matches[name] / (marked[name] + found[name]),
        )
        for name in sorted(marked | found)
    ]
    with_right_intents = [each for each in sentences if each.has_right_intents]
    errors = [each for each in sentences if not each.has_right_slots]
    return SlotEvaluation(
        marked=marked.total(),
        found=found.total(),
        precision=_share(matches.total(), found.total()),
        recall=matches.total() / marked.total(),
        f1=_f1(sentences) or 0.0,
        f1_given_intent=_f1(with_right_intents),
        sentence_accuracy=sum(each.has_right_slots for each in with_right_intents) / len(sentences),
        by_slot=sorted(scores, key=lambda score: score.f1),
        errors=sorted(errors, key=lambda each: not each.has_right_intents),
    )


def _judge(
    outcome: Outcome, threshold: float, types: Mapping[str, str], clock: datetime
) -> JudgedSentence:
    """Give a verdict to each mark and each found slot. Two with one name and span share theirs."""
    example = outcome.example
    expected = [mark for mark in example.slots if not (mark.is_fixed and mark.name.endswith(TIMES))]
    marks = {(mark.name, mark.start, mark.end): mark for mark in expected}
    verdicts: dict[Span, str] = {}
    found = []
    for command in outcome.commands:
        for slot in command.slots:
            mark = marks.pop((slot.name, *((slot.start, slot.end) if slot.text else (0, 0))), None)
            if mark is None:
                verdict = EXTRA
            elif command.intent not in example.intents:
                verdict = verdicts[mark] = WRONG_INTENT
            elif mark.value is not None and slot.value != _meaning(mark, types, clock):
                verdict = verdicts[mark] = WRONG_VALUE
            else:
                verdict = verdicts[mark] = RIGHT
            found.append(JudgedSlot(**vars(slot), verdict=verdict))
    marked = [
        JudgedSlot(
            **mark._asdict(),
            text=example.text[mark.start : mark.end],
            verdict=verdicts.get(mark, MISSED),
        )
        for mark in expected
    ]
    found.sort(key=lambda slot: slot.start)
    answered = outcome.chosen(threshold)
    return JudgedSentence(example.text, list(example.intents), answered, marked, found)


def _meaning(mark: Span, types: Mapping[str, str], clock: datetime) -> object:
    """Return what a mark's `value` stands for. A duration may be given as "90" or "90 seconds"."""
    if mark.is_fixed:
        return list(mark.value) if isinstance(mark.value, tuple) else mark.value
    value, slot_type = str(mark.value), types[mark.name]
    if slot_type == "text" or _TIME_OR_DATE.fullmatch(value):
        return value
    if slot_type not in ("time", "date") and _NUMBER.fullmatch(value):
        return float(value)
    read = typed_value(slot_type, value, clock)
    return value if read is None else read


def _count_spans(
    sentences: Sequence[JudgedSentence],
) -> tuple[Counter[str], Counter[str], Counter[str]]:
    """Count, for each slot, the spans that were marked, that were found, and that match."""
    marked = [slot for each in sentences for slot in each.marked]
    return (
        Counter(slot.name for slot in marked),
        Counter(slot.name for each in sentences for slot in each.found),
        Counter(slot.name for slot in marked if slot.verdict in _MATCHES),
    )


def _f1(sentences: Sequence[JudgedSentence]) -> float | None:
    marked, found, matches = _count_spans(sentences)
    return _share(2 * matches.total(), marked.total() + found.total())


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def format_score(score: float | None) -> str:
    """Return a precision or a recall for a table, with a dash for a share of nothing."""
    return "-" if score is None else f"{score:.2f}"
