"""Remove intents and examples for good, and with `purge` what SCN trained."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from edge_cll.encoder import Encoder
from edge_cll.errors import InputError
from edge_cll.learning.answering import check_known
from edge_cll.learning.changes import Change, Refit, Snapshot
from edge_cll.learning.removing import centroids_of, holders, without
from edge_cll.learning.teaching import solved
from edge_cll.network.weights import EncoderWeights
from edge_cll.replica import Replica
from edge_cll.results import Forgotten
from edge_cll.scn.drift import fit_drift
from edge_cll.state import Base, Ids, Knowledge
from edge_cll.store import Store
from edge_cll.wording import counted, listed, quoted


@dataclass(frozen=True, kw_only=True)
class Forgetting(Change):
    forgotten: Forgotten


def forget(
    replica: Replica,
    texts: Sequence[str],
    intents: Sequence[str],
    purge: bool,
    confirm: Callable[[list[str]], bool],
) -> Forgetting:
    start, weights = replica.trainable() if purge else (replica.current(), None)
    _, past = replica.read(Store.read_past)

    @cache
    def untrained() -> Encoder:
        assert weights is not None
        base: EncoderWeights = weights.base
        return Encoder(lambda: base)

    def change(now: Snapshot) -> Forgetting:
        knowledge, done, warnings = _removed(now, texts, intents, past)
        base, refit = replace(now.base, erasure=os.urandom(8).hex()), None
        if purge and now.base.tuning:
            if now.base.identity != start.base.identity:
                raise InputError("another writer upgraded the store meanwhile; try again")
            refit, done = Refit(untrained()), replace(done, purged=True)
            base, knowledge = _untrained(untrained(), base, knowledge)
        elif now.base.tuning:
            warnings.append(
                "the encoder keeps what SCN trained into it, which may include this; "
                "`edge-cll forget --purge` drops that"
            )
        result = solved(refit.encoder if refit else now.encoder, base, knowledge)
        return Forgetting(
            knowledge=result, warnings=warnings, base=base, refit=refit, final=True, forgotten=done
        )

    rest, done, warnings = _removed(start, texts, intents, past)
    costs = _costs(start.base, rest) if purge and start.base.tuning else []
    told = [*costs, *warnings] if costs or done.rebuilt else []
    if told and not confirm(told):
        return Forgetting(knowledge=start.knowledge, forgotten=Forgotten())
    result = replica.change(start, change)
    return replace(result, warnings=[line for line in result.warnings if line not in told])


def _removed(
    now: Snapshot, texts: Sequence[str], intents: Sequence[str], past: set[str | Ids]
) -> tuple[Knowledge, Forgotten, list[str]]:
    """What is only in the undo history, `past`, goes with that."""
    knowledge = now.knowledge
    check_known(knowledge.taught, [name for name in intents if name not in past])
    rows = {row for row in knowledge.stored if not {*intents}.isdisjoint(row.example.intents)}
    stored, rebuilt = {row.ids: row for row in knowledge.stored}, set[str]()
    sentences = {now.encoder.tokenize(text).ids: text for text in texts}
    vectors = now.encoder.encode(list(sentences))
    for (ids, text), vector in zip(sentences.items(), vectors, strict=True):
        row = stored.get(ids)
        held = holders(knowledge, row.example.text if row else text, vector, row)
        if not (row or held or ids in past):
            raise InputError(
                f"{quoted(text)} is not among the examples, so nothing was forgotten; "
                "`edge-cll intents --examples` lists the stored ones"
            )
        rows.update([row] if row else [])
        rebuilt |= held - {*intents}
    centroids = centroids_of(knowledge, {*intents, *rebuilt})
    rest = without(knowledge, rows, centroids)

    gone = tuple(name for name in knowledge.taught if name not in rest.taught)
    warnings = []
    if rebuilt:
        names = listed(name or "no intent" for name in sorted(rebuilt))
        lost = sum(row.weight for row in centroids_of(knowledge, rebuilt))
        warnings.append(
            f"the sentence may live on in centroids, so {names} is rebuilt from its stored "
            f"examples, and loses {counted(lost, 'example')} that had left memory"
        )
    if mixed := set().union(*(row.counts for row in centroids)) - {*intents, *rebuilt}:
        warnings.append(
            f"{listed(sorted(mixed))} shared centroids with what is forgotten, and loses the "
            "examples in them, which had left memory"
        )
    if shared := [r for r in rows if r.ids not in sentences and {*r.example.intents} - {*intents}]:
        warnings.append(f"also forgot {counted(len(shared), 'example')} that other intents shared")
    if emptied := [name for name in gone if name not in intents and intents]:
        warnings.append(f"removed, having no examples left: {listed(emptied)}")
    count = len(rows) + sum(row.weight for row in centroids)
    return rest, Forgotten(count, gone, tuple(sorted((rebuilt | mixed) & {*rest.taught}))), warnings


def _costs(base: Base, knowledge: Knowledge) -> list[str]:
    costs = [
        f"a purge drops what {counted(base.updates, 'SCN update')} trained into the encoder, for "
        "all intents and for good, so answers may change"
    ]
    if departed := sum(row.weight for row in knowledge.centroids):
        costs.append(
            f"examples that have left memory ({departed:,}) carry over only roughly; "
            "`learn --replace` with your files makes them exact again"
        )
    return costs


def _untrained(encoder: Encoder, base: Base, knowledge: Knowledge) -> tuple[Base, Knowledge]:
    known = [*knowledge.stored, *knowledge.names, *base.background]
    vectors = encoder.encode([row.ids for row in known])
    again = {row: replace(row, vector=vector) for row, vector in zip(known, vectors, strict=True)}
    moved = Knowledge(  # Without `imports`, so that `--replace` makes the centroids anew.
        knowledge.taught,
        tuple(again[row] for row in knowledge.stored),
        fit_drift(known, vectors, related=True).centroids(knowledge.centroids),
        tuple(again[row] for row in knowledge.names),
    )
    background = tuple(again[row] for row in base.background)
    return replace(base, tuning="", updates=0, background=background), moved
