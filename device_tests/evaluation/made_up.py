"""Made-up outcomes, whose figures can be worked out by hand."""

from dataclasses import replace
from datetime import datetime

from edge_cll.evaluation.metrics import measure
from edge_cll.evaluation.outcomes import Outcome
from edge_cll.evaluation.slot_metrics import measure_slots
from edge_cll.examples import Example, make_example
from edge_cll.results import Command, Ranked, Slot


def outcome(expected, text="text", **scores):
    """Return an outcome whose candidates have these `scores`, best first."""
    ranking = [Ranked(name, score) for name, score in scores.items()]
    return Outcome(Example(text, tuple(expected)), ranking, ranking[0])


def filled(marked, found, intent="a", answered="a", value=None):
    """Return the outcome of a `marked` sentence, whose answer has the slots that `found` marks.

    With `answered` None, it is rejected. A `value` is that of every found slot.
    """
    example = make_example(marked, intent)
    slots = []
    for name, start, end, _ in make_example(found, "any").slots:
        words = example.text[start:end]
        slots.append(Slot(name, words, words if value is None else value, start, end))
    best = Ranked(answered or "a", 0.9 if answered else 0.1)
    commands = [Command(*best, 0, len(example.text), slots)] if answered else []
    return Outcome(example, [best], best, commands=commands)


def measure_with_slots(outcomes, slot_type="text"):
    """Return the figures at a threshold of 0.5, for a store whose slots all have one type."""
    types = {span.name: slot_type for each in outcomes for span in each.example.slots}
    slots = measure_slots(outcomes, 0.5, types, datetime(2027, 3, 15, 9, 30))
    return replace(measure_at(outcomes, 0.5), slots=slots)


def measure_at(outcomes, threshold):
    """Return the figures of a store that has this threshold."""
    return measure(outcomes, threshold=threshold, store_threshold=threshold)
