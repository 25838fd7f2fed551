"""`upgrade`: move what a store was taught to another encoder."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge_cll.encoder.encoder import Encoder
from edge_cll.encoder.sources import DEFAULT
from edge_cll.errors import InputError
from edge_cll.model.solver import solved
from edge_cll.model.state import Centroid, Change, Knowledge, NewEncoder, Setup, Snapshot
from edge_cll.paths import free_name
from edge_cll.results import Upgraded
from edge_cll.scn.drift import fit_drift
from edge_cll.store.store import Store
from edge_cll.teaching.create import PreparedEncoder, prepare_encoder
from edge_cll.teaching.memory import encode_names, merge
from edge_cll.teaching.removing import NONE
from edge_cll.teaching.slots import indexed_again, with_slot_head
from edge_cll.wording import quoted

# Two encoders whose vectors agree this well, on average, differ only by some training.
_RELATED_COSINE = 0.5


def upgrade(store: Store, encoder: str | None, confirm: Callable[[list[str]], bool]) -> Upgraded:
    """Move the store to `encoder`, or to the shipped one, if `confirm` accepts the losses."""
    start = store.current()
    if encoder is None and start.setup.encoder != DEFAULT:
        raise InputError(
            f"the store has an encoder of your choice ({start.setup.encoder}); name the new one "
            "with --encoder, which is `default` for the shipped English one"
        )
    prepared = prepare_encoder(encoder or DEFAULT)
    result = Upgraded(
        needed=False, upgraded=False, examples=len(start.knowledge.stored), losses=[], backup=None
    )
    if start.slots:
        prepared = replace(prepared, setup=with_slot_head(prepared.setup, prepared.encoder))
    if _fingerprint(prepared.setup, start) == _fingerprint(start.setup, start):
        return result
    planned = _upgraded(start, prepared)
    if not confirm(list(planned.warnings)):
        return replace(result, needed=True, losses=planned.warnings)
    backup = free_name(Path(f"{store.path}.before-upgrade")) if store.path else None
    done = store.change(
        start, lambda now: planned if now is start else _upgraded(now, prepared), backup
    )
    return Upgraded(
        needed=True,
        upgraded=True,
        examples=len(done.knowledge.stored),
        losses=done.warnings,
        backup=str(backup) if backup else None,
    )


def carry_centroids(setup: Setup, knowledge: Knowledge, encoder: Encoder) -> tuple[Centroid, ...]:
    """Move centroids, which have no text, to `encoder`, by how the sentences with text move."""
    if not knowledge.centroids:
        return ()
    known = [*knowledge.stored, *knowledge.names, *setup.background]
    vectors = encoder.encode([encoder.tokenize(row.example.text).ids for row in known])
    old = np.array([row.vector for row in known])
    related = old.shape == vectors.shape and np.vdot(old, vectors) / len(old) > _RELATED_COSINE
    drift = fit_drift(known, vectors, bool(related))
    return tuple(
        replace(row, vector=drift.carry(row.vector, row.counts)) for row in knowledge.centroids
    )


def _fingerprint(setup: Setup, now: Snapshot) -> tuple[object, ...]:
    """Return all of an encoder that no lesson changes, in a form that can be compared."""
    heads = [
        {name: array.tobytes() for name, array in head.items()}
        for head in (
            setup.counter,
            setup.stance,
            setup.command_head,
            setup.slot_head if now.slots else {},
        )
    ]
    return setup.identity, heads, [row.ids for row in setup.background]


def _upgraded(now: Snapshot, prepared: PreparedEncoder) -> Change:
    """Encode all text again. The change's warnings say what is not carried over whole."""
    knowledge, encoder = now.knowledge, prepared.encoder
    for row in knowledge.stored:
        if not encoder.tokenize(row.example.text).known:
            raise InputError(
                f"the encoder {prepared.setup.encoder} knows no word of the stored example "
                f"{quoted(row.example.text)}; choose another with --encoder"
            )
    stored = encoder.encode_examples([row.example for row in knowledge.stored])
    # Sentences that the new encoder reads alike become one example, and a correction wins.
    merged = merge(Knowledge(), sorted(stored, key=lambda row: row.example.correction))
    winners = {row.ids: row for row in merged.new}
    kept = [winners[ids] for ids in dict.fromkeys(row.ids for row in stored)]
    counts = Counter(knowledge.taught)
    counts.subtract(name for row in stored for name in row.example.intents)
    counts.update(merged.taught)
    taught = {name: count for name, count in counts.items() if count > 0}

    losses = list(merged.warnings)
    if joined := len(stored) - len(kept):
        losses.append(f"stored examples that the new encoder reads as another one does: {joined}")
    if now.setup.threshold is not None or now.thresholds:
        losses.append(
            "scores move with the encoder, so check the thresholds that you set with `evaluate`"
        )
    if now.setup.tuning:
        losses.append("what SCN trained into the old encoder cannot be carried over")
    if departed := sum(row.weight for row in knowledge.centroids):
        losses.append(
            f"examples that are no longer kept as text ({departed:,}) cannot be encoded again, so "
            "they carry over only roughly; teaching your files to a new store is more exact"
        )
    slots, unlisted = indexed_again(now.setup.slots, encoder)
    losses += unlisted
    owners = {*taught, NONE}
    moved = Knowledge(
        taught=taught,
        stored=tuple(kept),
        centroids=carry_centroids(now.setup, knowledge, encoder),
        names=tuple(encode_names(encoder, taught)),
        imports={key: name for key, name in knowledge.imports.items() if name in owners},
    )
    setup = replace(
        prepared.setup,
        memory=now.setup.memory,
        recipe=now.setup.recipe,
        threshold=now.setup.threshold,
        thresholds=now.thresholds,
        fixed_scale=now.setup.fixed_scale,
        slots=slots,
    )
    return Change(
        knowledge=solved(encoder, setup, moved),
        warnings=losses,
        setup=setup,
        new_encoder=NewEncoder(encoder, weights=prepared.weights),
        final=True,
    )
