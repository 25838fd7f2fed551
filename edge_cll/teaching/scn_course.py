"""An SCN update's training: which rows it sees, and in what order."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge_cll.arrays import Array, unit
from edge_cll.encoder.encoder import EncodedExample
from edge_cll.examples import Example
from edge_cll.model.readout import Readout
from edge_cll.model.state import Knowledge, Setup
from edge_cll.scn.consolidation import WARM_UP_STEPS, Network, Objective, consolidate, shuffled
from edge_cll.scn.retrospection import fair_shares
from edge_cll.scn.settings import Settings
from edge_cll.teaching.memory import by_intent

# These bound an update's memory: the top layers keep an activation for every token.
MOST_ROWS, MOST_TOKENS = 6000, 120_000
# A quick course learns from about so many batches of a large one, and from the memory.
QUICK_BATCHES = 50


class Dropped(Exception):
    """The update is not to be used. The message says why."""


@dataclass(frozen=True)
class Course:
    """The rows of an update. `replay` is balanced, and a part of `rows`.

    `centroids` stand for examples whose text is gone, so only an adapter can train on them.
    """

    rows: Sequence[EncodedExample]
    replay: Sequence[EncodedExample]
    centroids: Sequence[EncodedExample]
    objective: Callable[[Settings], Objective]

    def quick(self, settings: Settings) -> "Course | None":
        """Return a sample of the course, or None if the whole takes hardly longer."""
        most = QUICK_BATCHES * settings.batch // settings.epochs
        if len(self.rows) <= 2 * most:
            return None
        rows = [*random.Random(0).sample(self.rows, most), *self.replay]
        return replace(self, rows=list(dict.fromkeys(rows)))


def plan_course(
    setup: Setup, before: Knowledge, after: Knowledge, new: Sequence[EncodedExample]
) -> Course:
    """Choose the rows to train on. `after` is `before` with `new` taught in closed form."""
    fresh = {row.ids for row in new}
    stored = [row for row in before.stored if row.ids not in fresh]
    replay = _sample(after.stored, after, 0.5)
    readout = Readout.from_arrays(after.readout)
    # The background and the names train too, or rejection and the names' anchors would drift.
    near = (
        unit(np.array([row.vector for row in setup.background]) - readout.centre) @ readout.means.T
    )
    clear = [row for row, own in zip(setup.background, near, strict=True) if own.max() < 0.5]
    rows = [*_sample([*stored, *new], after, 1), *replay, *after.names, *clear]
    centroids = [
        EncodedExample(Example("", tuple(own)), (), unit(centroid.vector))
        for centroid in before.centroids
        if (own := [name for name, count in centroid.counts.items() if 2 * count > centroid.weight])
    ]
    names = list(after.taught)
    old = sum(name in before.taught for name in names)

    def objective(settings: Settings) -> Objective:
        return Objective(names, readout.means, old, readout.centre, settings)

    return Course(list(dict.fromkeys(rows)), replay, centroids, objective)


def train(
    network: Network,
    course: Course,
    settings: Settings,
    seconds: float,
    progress: Callable[[float], None],
) -> Array:
    """Train `network`, and return its vectors of the course's rows."""
    rng = random.Random(0)
    learning = shuffled([*course.rows, *course.centroids], settings.epochs, settings.batch, rng)
    replay = shuffled(course.replay, settings.replays, settings.batch, rng)
    taken = consolidate(network, course.objective(settings), learning, replay, seconds, progress)
    if taken < min(WARM_UP_STEPS, len(learning)):
        raise Dropped("its time ran out before it had warmed up")
    return network.vectors(course.rows)


def _sample(
    rows: Sequence[EncodedExample], knowledge: Knowledge, share: float
) -> list[EncodedExample]:
    """Take no more than `share` of the bounds on rows and tokens, fairly from the intents."""
    tokens = sum(len(row.ids) for row in rows)
    most = int(share * min(MOST_ROWS, MOST_TOKENS * len(rows) / max(1, tokens)))
    groups = by_intent(((row, row.example.intents) for row in rows), knowledge.taught)
    shares = fair_shares({name: len(group) for name, group in groups.items()}, most)
    rng = random.Random(0)
    return [row for name, group in groups.items() for row in rng.sample(group, shares[name])]
