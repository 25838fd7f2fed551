"""Rename, undo, and change a store's settings."""

from dataclasses import replace

from edge_cll import history
from edge_cll.dckpn.readout import calibrated
from edge_cll.encoder import Encoder
from edge_cll.errors import InputError
from edge_cll.history import Step
from edge_cll.learning.advice import near_misses
from edge_cll.learning.answering import check_known
from edge_cll.learning.changes import Change, Refit, Snapshot
from edge_cll.learning.removing import renamed
from edge_cll.learning.teaching import encode_names, fitted, solved
from edge_cll.network.tuning import Trainable
from edge_cll.replica import Replica
from edge_cll.wording import quoted


def rename(replica: Replica, old: str, new: str, merge: bool) -> Change:
    def change(now: Snapshot) -> Change:
        taught = now.knowledge.taught
        check_known(taught, [old])
        if old == new:
            return Change(knowledge=now.knowledge)
        if new in taught and not merge:
            raise InputError(
                f"there is an intent {quoted(new)} already; pass --merge to join the two"
            )
        name = encode_names(now.encoder, [new] * (new not in taught))
        result = solved(now.encoder, now.base, renamed(now.knowledge, old, new, name))
        return Change(
            knowledge=result,
            warnings=list(near_misses(taught, result.taught)),
            action=f"merging {old} into {new}" if new in taught else f"renaming {old} to {new}",
        )

    return replica.change(replica.current(), change)


def undo(replica: Replica) -> str:
    def change(now: Snapshot, step: Step, weights: Trainable | None) -> Change:
        refit = None
        if weights:
            tuning = weights.tuned({})
            refit = Refit(Encoder(lambda: weights.running(tuning)), tuning)
        encoder = (refit or now).encoder
        base, knowledge = history.restored(step, now.base, now.knowledge, encoder.encode)
        return Change(knowledge=solved(encoder, base, knowledge), base=base, refit=refit)

    return replica.undo(change)


def configure(replica: Replica, threshold: float | None, memory: int | None) -> Change:
    def change(now: Snapshot) -> Change:
        base, knowledge = replace(now.base, memory=memory or now.base.memory), now.knowledge
        warnings: list[str] = []
        if threshold is not None:
            base, knowledge = replace(base, threshold=threshold), calibrated(knowledge)
        # Earlier states might not fit a smaller memory, so they cannot be brought back.
        if smaller := base.memory < now.base.memory:
            kept, warnings = fitted(base, knowledge, knowledge.stored, [])
            knowledge = solved(now.encoder, base, kept)
        same = (base.memory, base.threshold) == (now.base.memory, now.base.threshold)
        return Change(
            knowledge=knowledge, warnings=warnings, base=None if same else base, final=smaller
        )

    return replica.change(replica.current(), change)
