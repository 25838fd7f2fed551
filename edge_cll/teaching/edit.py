"""`rename`, `undo` and `configure`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from edge_cll.encoder.encoder import EncodedExample, Encoder
from edge_cll.encoder.tuning import Trainable
from edge_cll.errors import InputError
from edge_cll.examples import check_known, check_not_reserved
from edge_cll.model.calibration import calibrated
from edge_cll.model.solver import solved
from edge_cll.model.state import Centroid, Change, Knowledge, NewEncoder, Snapshot
from edge_cll.store import history
from edge_cll.store.history import Step
from edge_cll.store.store import Store
from edge_cll.teaching.advice import near_misses
from edge_cll.teaching.memory import encode_names, fit_to_memory
from edge_cll.teaching.removing import count_examples
from edge_cll.wording import quoted


def rename(store: Store, old: str, new: str, merge: bool) -> Change:
    """Give an intent another name, which may be an existing one only with `merge`."""

    def change(now: Snapshot) -> Change:
        taught = now.knowledge.taught
        check_known(taught, [old])
        check_not_reserved(taught, [new])
        if old == new:
            return Change(knowledge=now.knowledge)
        if new in taught and not merge:
            raise InputError(
                f"there is an intent {quoted(new)} already; pass --merge to join the two"
            )
        name = [] if new in taught else encode_names(now.encoder, [new])
        renamed = _renamed(now.knowledge, old, new, name)
        result = solved(now.encoder, now.setup, renamed, earlier=now)
        return Change(
            knowledge=result,
            setup=replace(now.setup, thresholds=_with_threshold_carried(now, old, new)),
            warnings=list(near_misses(taught, result.taught)),
            action=f"merging {old} into {new}" if new in taught else f"renaming {old} to {new}",
            renamed=(old, new),
        )

    return store.change(store.current(), change)


def undo(store: Store) -> str:
    """Take back the last step of the history, and return its description."""

    def change(now: Snapshot, step: Step, weights: Trainable | None) -> Change:
        encoder, new_encoder = now.encoder, None
        if weights:  # The step was an SCN update, and these are the weights from before it.
            tuning = weights.tuned({})
            encoder = Encoder(lambda: weights.running(tuning))
            new_encoder = NewEncoder(encoder, tuning)
        setup, knowledge = history.restored(step, now.setup, now.knowledge, encoder)
        result = solved(encoder, setup, knowledge, earlier=None if weights else now)
        return Change(knowledge=result, setup=setup, new_encoder=new_encoder)

    return store.undo(change)


def configure(
    store: Store,
    threshold: float | None = None,
    memory: int | None = None,
    intents: Sequence[str] = (),
    reset: bool = False,
) -> Change:
    """Set the memory, and set or `reset` the threshold of `intents` or else of the store."""

    def change(now: Snapshot) -> Change:
        check_known(now.knowledge.taught, intents)
        setup, knowledge = replace(now.setup, memory=memory or now.setup.memory), now.knowledge
        warnings: list[str] = []
        if threshold is not None:
            knowledge = calibrated(knowledge)
            setup = replace(setup, fixed_scale=setup.fixed_scale or knowledge.has_old_readout)
        setup = replace(setup, **threshold_fields(setup.thresholds, threshold, intents, reset))
        if setup.fixed_scale and setup.threshold is None and not setup.thresholds:
            setup = replace(setup, fixed_scale=False)
            knowledge = solved(now.encoder, setup, knowledge)
        shrinks = setup.memory < now.setup.memory
        if shrinks:
            kept, warnings = fit_to_memory(knowledge, knowledge.stored, [], setup.memory)
            knowledge = solved(now.encoder, setup, kept)
        settings = attrgetter("memory", "threshold", "thresholds", "fixed_scale")
        return Change(
            knowledge=knowledge,
            warnings=warnings,
            setup=None if settings(setup) == settings(now.setup) else setup,
            final=shrinks,  # Earlier states might not fit, so they cannot be brought back.
        )

    return store.change(store.current(), change)


def threshold_fields(
    thresholds: Mapping[str, float], threshold: float | None, intents: Sequence[str], reset: bool
) -> dict[str, Any]:
    """Return what `configure` changes of the fields `threshold` and `thresholds`."""
    if not intents:
        return {"threshold": threshold} if threshold is not None or reset else {}
    own = {name: value for name, value in thresholds.items() if name not in intents}
    return {"thresholds": own if threshold is None else own | dict.fromkeys(intents, threshold)}


def _with_threshold_carried(now: Snapshot, old: str, new: str) -> dict[str, float]:
    """Give `new` the threshold of `old`. Of two that merge, the stricter one stands."""
    thresholds = {name: own for name, own in now.setup.thresholds.items() if name not in (old, new)}
    names = [name for name in (old, new) if name in now.knowledge.taught]
    strictest = max(names, key=lambda name: now.thresholds.get(name, now.threshold))
    if strictest in now.thresholds:
        thresholds[new] = now.thresholds[strictest]
    return thresholds


def _renamed(knowledge: Knowledge, old: str, new: str, name: Sequence[EncodedExample]) -> Knowledge:
    """Relabel all that `old` has. `name` is the new name as words, if that is to be added."""

    def swapped(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(new if each == old else each for each in names))

    def example(row: EncodedExample) -> EncodedExample:
        if old not in row.example.intents:
            return row
        return replace(row, example=replace(row.example, intents=swapped(row.example.intents)))

    def centroid(row: Centroid) -> Centroid:
        if old not in row.counts:
            return row
        counts = dict(row.counts)
        counts[new] = min(row.weight, counts.pop(old) + counts.get(new, 0))
        return replace(row, counts=counts)

    stored = tuple(map(example, knowledge.stored))
    centroids = tuple(map(centroid, knowledge.centroids))
    other_names = [row for row in knowledge.names if row.example.intents != (old,)]
    return Knowledge(
        taught=count_examples(swapped(knowledge.taught), stored, centroids),
        stored=stored,
        centroids=centroids,
        names=(*other_names, *name),
        imports={key: new if owner == old else owner for key, owner in knowledge.imports.items()},
    )
