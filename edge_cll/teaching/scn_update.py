"""A lesson by SCN: train, check the result, and move all anchors to the new features."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from time import monotonic

import numpy as np

from edge_cll.arrays import Array
from edge_cll.encoder.encoder import EncodedExample, Encoder
from edge_cll.encoder.tokens import TokenIds
from edge_cll.encoder.tuning import Trainable, Tuning
from edge_cll.errors import EdgeCllError
from edge_cll.model.solver import solved
from edge_cll.model.state import Knowledge, NewEncoder, Setup
from edge_cll.results import Report
from edge_cll.scn.adapter import Adapter
from edge_cll.scn.drift import Drift, fit_drift
from edge_cll.scn.settings import DEFAULT, PAPER, Settings
from edge_cll.teaching import scn_course
from edge_cll.teaching.memory import Lesson, remember
from edge_cll.teaching.options import Route, fall_back
from edge_cll.teaching.scn_course import Dropped
from edge_cll.teaching.scn_trial import Trial

RECIPES = {"default": DEFAULT, "paper": PAPER}
REPORT_SECONDS = 5
# The most of the time that a quick course takes
QUICK_SHARE = 0.2
# A GPU that runs out of memory is tried with this part of the batch, in turn.
SMALLER_BATCHES = (1, 2, 4)


@dataclass(frozen=True)
class Update:
    """A trained encoder, and what it takes to move a learner to it."""

    route: Route
    encoder: Encoder
    tuning: Tuning
    drift: Drift
    seen: dict[TokenIds, Array]  # The vectors that training left for its rows
    gain: float = 0.0  # On the rows set aside, in points

    def teach(self, setup: Setup, knowledge: Knowledge, batch: Sequence[EncodedExample]) -> Lesson:
        """Teach `batch` under the new encoder. All three arguments are in the old features."""
        setup = replace(
            setup,
            tuning=os.urandom(16).hex(),
            updates=setup.updates + 1,
            background=self.encoder.encode_again(setup.background),
        )
        carried = replace(
            knowledge,
            stored=tuple(map(self._moved, knowledge.stored)),
            centroids=tuple(
                replace(row, vector=self.drift.carry(row.vector, row.counts))
                for row in knowledge.centroids
            ),
            names=self.encoder.encode_again(knowledge.names),
        )
        lesson = remember(self.encoder, setup, carried, list(map(self._moved, batch)))
        # Only what stays in memory is worth encoding again.
        stored = self.encoder.encode_again(lesson.knowledge.stored)
        return replace(
            lesson,
            knowledge=solved(self.encoder, setup, replace(lesson.knowledge, stored=stored)),
            learned=replace(lesson.learned, method="scn", depth=self.route.depth, gain=self.gain),
            setup=setup,
            new_encoder=NewEncoder(self.encoder, self.tuning),
        )

    def _moved(self, row: EncodedExample) -> EncodedExample:
        if row.ids in self.seen:
            return replace(row, vector=self.seen[row.ids])
        return replace(row, vector=self.drift.carry(row.vector, row.example.intents))


def prepare_update(
    trial: Trial, weights: Trainable, route: Route, minutes: float, report: Report, must_gain: bool
) -> Update:
    """Train on the trial's rows, and judge the result by those that it has set aside.

    It raises `Dropped` where the closed-form result is to stand. If the update `must_gain`, a
    quick course has to gain before a long one starts.
    """
    settings = RECIPES[trial.setup.recipe]
    whole = scn_course.plan_course(trial.setup, trial.before, trial.untrained, trial.new)

    def trained_on(course: scn_course.Course, route: Route, seconds: float) -> Update:
        route, trained, vectors = _train(course, weights, route, settings, seconds, report)
        if not all(np.isfinite(array).all() for array in (vectors, *trained.values())):
            raise Dropped("its training diverged")
        report("Checking the trained encoder, and encoding the examples again")
        tuning = weights.tuned(trained)
        seen = {row.ids: vector for row, vector in zip(course.rows, vectors, strict=True)}
        drift = fit_drift(course.rows, vectors, related=True)
        update = Update(route, Encoder(lambda: weights.running(tuning)), tuning, drift, seen)

        aside = update.encoder.encode_again(trial.aside)
        taught = update.teach(trial.setup, trial.before, trial.new).knowledge
        comparison = trial.compare(taught, aside)
        trial.check(comparison, must_gain)
        seen.update((row.ids, row.vector) for row in aside)
        return replace(update, gain=comparison.gain)

    quick = whole.quick(settings) if must_gain and route.depth != "adapter" else None
    if not quick:
        return trained_on(whole, route, minutes * 60)
    report("Trying SCN on a sample first")
    promise = trained_on(quick, route, minutes * 60 * QUICK_SHARE)
    report(f"The sample gained {promise.gain:.1f} points on examples kept aside")
    return trained_on(whole, promise.route, minutes * 60 * (1 - QUICK_SHARE))


def _train(
    course: scn_course.Course,
    weights: Trainable,
    route: Route,
    settings: Settings,
    seconds: float,
    report: Report,
) -> tuple[Route, dict[str, Array], Array]:
    """Return the route that worked, the arrays that it trained, and its vectors of the rows."""

    def attempt(route: Route, settings: Settings) -> tuple[Route, dict[str, Array], Array]:
        report(f"SCN trains {route}, for at most {_duration(seconds)}")
        if route.depth == "adapter":
            network = Adapter(weights.floats("head."), settings.adapter_rate)
            vectors = scn_course.train(network, course, settings, seconds, _reporter(report))
            return route, network.trained(), vectors
        from edge_cll.training.scn import TorchNetwork

        deep = TorchNetwork(weights.base, weights.floats(), route.depth, route.device, settings)
        vectors = scn_course.train(
            deep, replace(course, centroids=()), settings, seconds, _reporter(report)
        )
        return route, deep.trained(), vectors

    def attempt_where_there_is_room(route: Route) -> tuple[Route, dict[str, Array], Array]:
        if route.device == "cuda":
            from edge_cll.training.device import unless_out_of_memory

            for part in SMALLER_BATCHES:
                smaller = replace(settings, batch=max(2, settings.batch // part))
                if result := unless_out_of_memory(attempt, route, smaller):
                    return result
                route = route._replace(reason="again, in smaller batches")
            route = Route("top", "cpu", "the GPU ran out of memory")
        return attempt(route, settings)

    if route.depth != "adapter":
        try:
            return attempt_where_there_is_room(route)
        except EdgeCllError as error:
            route = fall_back(route, error)
    return attempt(route, settings)


def _reporter(report: Report) -> Callable[[float], None]:
    started = said = monotonic()

    def progress(share: float) -> None:
        nonlocal said
        if (now := monotonic()) - said >= REPORT_SECONDS and share < 1:
            said = now
            report(f"{share:4.0%}  about {_duration((now - started) * (1 - share) / share)} left")

    return progress


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.3g} min"
