"""Judge SCN's training on rows that are set aside: before it starts, and when it is done."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array
from edge_cll.encoder.encoder import EncodedExample
from edge_cll.model.readout import Readout
from edge_cll.model.solver import solved
from edge_cll.model.state import Knowledge, Snapshot
from edge_cll.teaching.memory import by_intent, merge, remember
from edge_cll.teaching.scn_course import Dropped

# One row in so many is set aside, from intents that have this many.
ASIDE_NEW, ASIDE_OLD, MOST_ASIDE = 10, 3, 500
# With more than this share of those rows right already, training gains too little for its time.
RIGHT_ENOUGH = 0.9
# A gain must be this many standard errors of chance. It must be more where a store has centroids,
# since training blurs those, which the rows set aside hardly show.
LEAST_ERRORS, BESIDE_CENTROIDS = 1, 2


class Comparison(NamedTuple):
    """How an update answers the `rows` set aside, against no training."""

    rows: int
    right: int  # Without training
    won: int
    lost: int

    @property
    def gain(self) -> float:
        """In points of accuracy."""
        return 100 * (self.won - self.lost) / self.rows

    @property
    def is_worse(self) -> bool:
        """Whether more rows went wrong than came right, by over a standard error of chance."""
        return bool(self.lost - self.won > (self.lost + self.won) ** 0.5)

    def is_better(self, errors: float) -> bool:
        """Tell whether more came right than went wrong, by over so many standard `errors`."""
        return bool(self.won - self.lost > errors * (self.lost + self.won) ** 0.5)

    def __str__(self) -> str:
        return (
            f"it answered {self.right + self.won - self.lost} of {self.rows} examples kept aside, "
            f"against {self.right} without it"
        )


class Trial:
    """A batch and a memory, less some rows, and what the closed form makes of the rest."""

    def __init__(self, start: Snapshot, batch: Sequence[EncodedExample]) -> None:
        """It raises `Dropped` if there is nothing to train on, or nothing to judge by."""
        encoder, setup, knowledge = start.encoder, start.setup, start.knowledge
        merged = merge(knowledge, batch)
        if len(merged.taught) < 2:
            raise Dropped("it needs two intents to tell apart")
        self.aside = _set_aside(merged.old, merged.new, merged.taught)
        if not self.aside:
            raise Dropped("there are too few examples to keep some aside and check it")
        held = {row.ids for row in self.aside}
        self.setup, self.new = setup, [row for row in merged.new if row.ids not in held]
        self.before = replace(
            knowledge, stored=tuple(row for row in knowledge.stored if row.ids not in held)
        )
        taught = remember(encoder, setup, self.before, self.new).knowledge
        self.untrained = solved(encoder, setup, taught)
        self._right = _answered_right(self.untrained, self.aside)

    def check_room(self) -> None:
        """Raise `Dropped` if training has too little left to gain."""
        if self._right.mean() > RIGHT_ENOUGH:
            right, rows = self._right.sum(), len(self.aside)
            raise Dropped(f"{right} of {rows} examples kept aside are answered right without it")

    def compare(self, trained: Knowledge, aside: Sequence[EncodedExample]) -> Comparison:
        """Compare with what an update has `trained`, whose encoder has read the rows `aside`."""
        was, now = self._right, _answered_right(trained, aside)
        return Comparison(
            len(was), int(was.sum()), int((now & ~was).sum()), int((was & ~now).sum())
        )

    def check(self, comparison: Comparison, must_gain: bool) -> None:
        """Raise `Dropped` for an update that does harm or, if it `must_gain`, shows no gain."""
        errors = BESIDE_CENTROIDS if self.before.centroids else LEAST_ERRORS
        if comparison.is_worse or (must_gain and not comparison.is_better(errors)):
            raise Dropped(str(comparison))


def _set_aside(
    old: Sequence[EncodedExample], new: Sequence[EncodedExample], taught: Mapping[str, int]
) -> list[EncodedExample]:
    """Choose some rows of the batch, and one each of old intents."""
    rng = random.Random(0)

    def groups(rows: Sequence[EncodedExample]) -> list[list[EncodedExample]]:
        plain = (row for row in rows if row.example.intents and not row.example.correction)
        return list(by_intent(((row, row.example.intents) for row in plain), taught).values())

    fresh = [row for group in groups(new) for row in rng.sample(group, len(group) // ASIDE_NEW)]
    stored = [rng.choice(group) for group in groups(old) if len(group) >= ASIDE_OLD]
    return [row for rows in (fresh, stored) for row in rng.sample(rows, min(MOST_ASIDE, len(rows)))]


def _answered_right(knowledge: Knowledge, rows: Sequence[EncodedExample]) -> Array:
    best = Readout.from_arrays(knowledge.readout).sentence_scores(rows).argmax(axis=1)
    names = list(knowledge.taught)
    pairs = zip(best, rows, strict=True)
    return np.array([names[column] in row.example.intents for column, row in pairs])
