"""Ask a learner labelled sentences, or its own examples in turn."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from edge_cll.examples import Example
from edge_cll.model.predict import predict
from edge_cll.model.solver import solved
from edge_cll.model.state import Snapshot
from edge_cll.results import Command, Prediction, Ranked, Withheld

FOLDS = 5
# Each answer ranks every intent, so only this many are held at once.
_BATCH_SIZE = 200


class SlotQuery(NamedTuple):
    """The threshold at which slots are filled, and the moment that times are counted from."""

    threshold: float
    clock: datetime


@dataclass(frozen=True)
class Outcome:
    """A labelled sentence, and enough of its answer to judge it at any threshold."""

    example: Example
    candidates: list[Ranked]  # The intents that a threshold of 0 would choose
    best: Ranked  # The intent with the highest score, chosen or not
    is_fair: bool = True  # False if the store was taught the sentence, or lacks its intent
    held_back: Sequence[tuple[Withheld, float]] = ()  # What a threshold of 0 would withhold
    commands: Sequence[Command] = ()  # The answer to a `SlotQuery`, at that one threshold

    def chosen(self, threshold: float) -> list[str]:
        """Return the intents that `predict` would answer at `threshold`."""
        return [name for name, score in self.candidates if score >= threshold]

    def withheld(self, threshold: float) -> list[Withheld]:
        """Return what `predict` would withhold at `threshold`."""
        return [each for each, score in self.held_back if score >= threshold]

    def is_right(self, threshold: float) -> bool:
        """Return whether exactly the expected intents are chosen at `threshold`."""
        return set(self.chosen(threshold)) == set(self.example.intents)


def ask(
    snapshot: Snapshot, examples: Sequence[Example], slots: SlotQuery | None = None
) -> Iterator[Outcome]:
    """Yield the outcome of each example, in order. With `slots`, it has its commands too."""
    own_thresholds = snapshot.thresholds
    for start in range(0, len(examples), _BATCH_SIZE):
        batch = examples[start : start + _BATCH_SIZE]
        texts = [example.text for example in batch]
        predictions = predict(snapshot, texts, threshold=0)
        # The threshold decides which words each command gets, and so its slots: ask again at it.
        filled = predict(snapshot, texts, slots.threshold, clock=slots.clock) if slots else []
        for index, example in enumerate(batch):
            outcome = _outcome(example, predictions[index], own_thresholds)
            yield replace(outcome, commands=filled[index].commands) if slots else outcome


def _outcome(example: Example, prediction: Prediction, own_thresholds: Collection[str]) -> Outcome:
    # One that has passed a threshold of its own counts whatever the store's is.
    scores = dict(prediction.ranking) | dict.fromkeys(own_thresholds, 1.0)
    return Outcome(
        example,
        candidates=[Ranked(name, scores[name]) for name in prediction.intents],
        best=max(prediction.ranking, key=lambda entry: entry.score),
        held_back=[(each, scores[each.intent]) for each in prediction.withheld],
    )


def cross_validate(snapshot: Snapshot, slots: SlotQuery | None = None) -> Iterator[Outcome]:
    """Yield each stored example's outcome, from a learner that lacks the example's fold.

    That learner keeps the intents' names, the centroids, the slots' definitions and the slot head.
    """
    knowledge = snapshot.knowledge
    rows = random.Random(0).sample(knowledge.stored, len(knowledge.stored))
    # Dealing them out in this order spreads each intent, and its marks, evenly over the folds.
    rows.sort(key=lambda row: _kind(row.example))
    for fold in range(min(FOLDS, len(rows))):
        held_out = dict.fromkeys(rows[fold::FOLDS])
        counts = Counter(name for row in held_out for name in row.example.intents)
        rest = replace(
            knowledge,
            taught={name: max(1, count - counts[name]) for name, count in knowledge.taught.items()},
            stored=tuple(row for row in knowledge.stored if row not in held_out),
        )
        without_fold = replace(snapshot, knowledge=solved(snapshot.encoder, snapshot.setup, rest))
        yield from ask(without_fold, [row.example for row in held_out], slots)


def _kind(example: Example) -> tuple[list[str], list[str]]:
    return sorted(example.intents), sorted(span.name for span in example.slots)
