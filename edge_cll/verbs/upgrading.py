"""Move what a store was taught to another encoder."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

from edge_cll.errors import InputError
from edge_cll.learning.changes import Change, Refit
from edge_cll.learning.founding import Foundation, foundation
from edge_cll.learning.labelling import merge
from edge_cll.learning.teaching import encode_examples, encode_names, solved
from edge_cll.network.sources import DEFAULT
from edge_cll.replica import Replica
from edge_cll.results import Upgraded
from edge_cll.scn.drift import fit_drift
from edge_cll.state import Base, Knowledge
from edge_cll.wording import quoted


def move_store(
    replica: Replica, encoder: str | None, confirm: Callable[[list[str]], bool]
) -> Upgraded:
    start = replica.current()
    if encoder is None and start.base.encoder != DEFAULT:
        raise InputError(
            f"the store has an encoder of your choice ({start.base.encoder}); name the new one "
            "with --encoder, which is `default` for the shipped English one"
        )
    parts, examples = foundation(encoder or DEFAULT), len(start.knowledge.stored)
    if _fingerprint(parts.base) == _fingerprint(start.base):
        return Upgraded(False, False, examples, [], None)
    planned = _upgraded(start.base, start.knowledge, parts)
    if not confirm(list(planned.warnings)):
        return Upgraded(True, False, examples, planned.warnings, None)
    backup = replica.path and _free_name(replica.path)
    done = replica.change(
        start,
        lambda now: planned if now is start else _upgraded(now.base, now.knowledge, parts),
        backup,
    )
    kept = str(backup) if backup else None
    return Upgraded(True, True, len(done.knowledge.stored), done.warnings, kept)


def _fingerprint(base: Base) -> tuple[str, dict[str, bytes]]:
    return base.identity, {name: array.tobytes() for name, array in base.counter.items()}


def _free_name(store: Path) -> Path:
    names = (f"{store.name}.before-upgrade{f'-{n}' if n > 1 else ''}" for n in count(1))
    return next(path for path in map(store.with_name, names) if not path.exists())


def _upgraded(base: Base, knowledge: Knowledge, parts: Foundation) -> Change:
    """The change's warnings say what is not carried over whole."""
    encoder = parts.encoder
    for row in knowledge.stored:
        if not encoder.tokenize(row.example.text).known:
            raise InputError(
                f"the encoder {parts.base.encoder} knows no word of the stored example "
                f"{quoted(row.example.text)}; choose another with --encoder"
            )
    stored = encode_examples(encoder, [row.example for row in knowledge.stored])
    # Sentences that the new encoder reads alike become one example, and a correction wins.
    merged = merge(Knowledge(), sorted(stored, key=lambda row: row.example.correction))
    winners = {row.ids: row for row in merged.new}
    kept = [winners[ids] for ids in dict.fromkeys(row.ids for row in stored)]
    taught = Counter(knowledge.taught)
    taught.subtract(name for row in stored for name in row.example.intents)
    taught.update(merged.taught)

    losses = list(merged.warnings)
    if joined := len(stored) - len(kept):
        losses.append(f"stored examples that the new encoder reads as another one does: {joined}")
    if base.tuning:
        losses.append("what SCN trained into the old encoder cannot be carried over")
    centroids = knowledge.centroids
    if centroids:
        known = [*knowledge.stored, *knowledge.names, *base.background]
        again = encoder.encode([encoder.tokenize(row.example.text).ids for row in known])
        centroids = fit_drift(known, again, related=False).centroids(centroids)
        losses.append(
            f"examples that have left memory ({sum(row.weight for row in centroids):,}) have no "
            "text to encode again, so they carry over only roughly; teaching your files to a new "
            "store is more exact"
        )
    moved = Knowledge(dict(+taught), tuple(kept), centroids, tuple(encode_names(encoder, +taught)))
    moved = replace(
        moved, imports={k: n for k, n in knowledge.imports.items() if taught[n] or not n}
    )
    new_base = replace(parts.base, memory=base.memory, threshold=base.threshold)
    return Change(
        knowledge=solved(encoder, new_base, moved),
        warnings=losses,
        base=new_base,
        refit=Refit(encoder, weights=parts.weights),
        final=True,
    )
