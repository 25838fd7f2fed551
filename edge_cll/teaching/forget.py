"""`forget`: remove intents and examples for good, and with `purge` what SCN trained."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from edge_cll.arrays import Array, unit
from edge_cll.encoder.encoder import EncodedExample, Encoder
from edge_cll.encoder.tokens import TokenIds
from edge_cll.errors import InputError
from edge_cll.examples import check_known
from edge_cll.markup import plain_text
from edge_cll.model import traces
from edge_cll.model.solver import solved
from edge_cll.model.state import Centroid, Change, Knowledge, NewEncoder, Setup, Snapshot
from edge_cll.results import Forgotten
from edge_cll.store.store import Store
from edge_cll.teaching.removing import centroid_owners, centroids_of, owners, without
from edge_cll.teaching.slots import slot_names
from edge_cll.teaching.upgrade import carry_centroids
from edge_cll.wording import counted, listed, quoted

# A centroid whose trace is too full to tell may hold a sentence with this cosine to it.
NEAR = 0.4


@dataclass(frozen=True, kw_only=True)
class Forgetting(Change):
    """The change that forgetting makes."""

    forgotten: Forgotten


def forget(
    store: Store,
    texts: Sequence[str],
    intents: Sequence[str],
    slots: Sequence[str],
    purge: bool,
    confirm: Callable[[list[str]], bool],
) -> Forgetting:
    """Remove sentences, intents and slots. If that costs more, `confirm` is asked first."""
    start, weights = store.trainable() if purge else (store.current(), None)
    _, past = store.read(lambda records: records.read_past())

    @cache
    def untrained_encoder() -> Encoder:
        assert weights is not None
        return Encoder(lambda: weights.base)

    def change(now: Snapshot) -> Forgetting:
        removal = _remove(now, texts, intents, past)
        knowledge, forgotten, warnings = removal.knowledge, removal.forgotten, removal.warnings
        setup, knowledge = _without_slots(now, knowledge, slots)
        forgotten = replace(forgotten, slots=tuple(slots))
        thresholds = {name: own for name, own in now.thresholds.items() if name in knowledge.taught}
        setup = replace(setup, erasure=os.urandom(8).hex(), thresholds=thresholds)
        encoder, new_encoder = now.encoder, None
        if purge and setup.tuning:
            if setup.identity != start.setup.identity:
                raise InputError("another writer upgraded the store meanwhile; try again")
            encoder = untrained_encoder()
            new_encoder, forgotten = NewEncoder(encoder), replace(forgotten, purged=True)
            setup, knowledge = _untrained(encoder, setup, knowledge)
        elif setup.tuning:
            warnings.append(
                "the encoder keeps what SCN trained into it, which may include this; "
                "`edge-cll forget --purge` drops that"
            )
        return Forgetting(
            knowledge=solved(encoder, setup, knowledge),
            warnings=warnings,
            setup=setup,
            new_encoder=new_encoder,
            final=True,
            forgotten=forgotten,
        )

    planned = _remove(start, texts, intents, past)
    costs = _purge_costs(start.setup, planned.knowledge) if purge and start.setup.tuning else []
    told = [*costs, *planned.warnings] if costs or planned.forgotten.rebuilt else []
    if told and not confirm(told):
        return Forgetting(knowledge=start.knowledge, forgotten=Forgotten())
    result = store.change(start, change)
    return replace(result, warnings=[line for line in result.warnings if line not in told])


def _remove(
    now: Snapshot, texts: Sequence[str], intents: Sequence[str], past: set[str | TokenIds]
) -> Forgetting:
    """Take them out of the knowledge. What is only in the undo history, `past`, goes with that."""
    knowledge, named = now.knowledge, set(intents)
    check_known(knowledge.taught, [name for name in intents if name not in past])
    asked_rows, holders = _find_sentences(now, texts, past)
    rows = asked_rows | {row for row in knowledge.stored if named & set(row.example.intents)}
    rebuilt = holders - named
    centroids = centroids_of(knowledge, named | rebuilt)
    rest = without(knowledge, rows, centroids)

    gone = tuple(name for name in knowledge.taught if name not in rest.taught)
    warnings = []
    if rebuilt:
        names = listed(name or "no intent" for name in sorted(rebuilt))
        lost = sum(row.weight for row in centroids_of(knowledge, rebuilt))
        warnings.append(
            f"the sentence may have been averaged with others, so {names} is rebuilt from its "
            f"stored examples, and loses {counted(lost, 'example')} no longer kept as text"
        )
    if mixed := {name for row in centroids for name in row.counts} - named - rebuilt:
        warnings.append(
            f"some examples of {listed(sorted(mixed))} were averaged with what is forgotten, "
            "and are lost too"
        )
    if shared := [row for row in rows - asked_rows if set(row.example.intents) - named]:
        warnings.append(f"also forgot {counted(len(shared), 'example')} that other intents shared")
    if named and (emptied := [name for name in gone if name not in named]):
        warnings.append(f"removed, having no examples left: {listed(emptied)}")
    forgotten = Forgotten(
        examples=len(rows) + sum(row.weight for row in centroids),
        intents=gone,
        rebuilt=tuple(sorted(name for name in rebuilt | mixed if name in rest.taught)),
    )
    return Forgetting(knowledge=rest, warnings=warnings, forgotten=forgotten)


def _without_slots(
    now: Snapshot, knowledge: Knowledge, names: Sequence[str]
) -> tuple[Setup, Knowledge]:
    """Take out these slots' lists and marks. The marked words stay in their examples."""
    if not names:
        return now.setup, knowledge
    check_known(slot_names(now), names, "slot")

    def unmarked(row: EncodedExample) -> EncodedExample:
        spans = tuple(span for span in row.example.slots if span.name not in names)
        if spans == row.example.slots:
            return row
        return replace(row, example=replace(row.example, slots=spans), words=None)

    stored = tuple(map(unmarked, knowledge.stored))
    pairs = zip(stored, knowledge.stored, strict=True)
    touched = {name for row, old in pairs if row is not old for name in row.example.intents}
    # Their files are news again, so that teaching one brings the slot back.
    imports = {key: name for key, name in knowledge.imports.items() if name not in touched}
    slots = {name: own for name, own in now.setup.slots.items() if name not in names}
    return replace(now.setup, slots=slots), replace(knowledge, stored=stored, imports=imports)


def _find_sentences(
    now: Snapshot, texts: Sequence[str], past: set[str | TokenIds]
) -> tuple[set[EncodedExample], set[str]]:
    """Return the texts' stored examples, and the intents in whose centroids they may live on."""
    stored = {row.ids: row for row in now.knowledge.stored}
    known = {*stored, *past}
    # An example may be given with its markup, and one from before slots may look like markup.
    plain = (t if now.encoder.tokenize(t).ids in known else plain_text(t) for t in texts)
    sentences = {now.encoder.tokenize(text).ids: text for text in plain}
    vectors = now.encoder.encode(list(sentences))
    rows, holders = set(), set()
    for (ids, text), vector in zip(sentences.items(), vectors, strict=True):
        row = stored.get(ids)
        held = _holders(now.knowledge.centroids, row.example.text if row else text, vector, row)
        if not (row or held or ids in past):
            raise InputError(
                f"{quoted(text)} is not among the examples, so nothing was forgotten; "
                "`edge-cll intents --examples` lists the stored ones"
            )
        if row:
            rows.add(row)
        holders |= held
    return rows, holders


def _holders(
    centroids: Sequence[Centroid], text: str, vector: Array, stored: EncodedExample | None
) -> set[str]:
    marks = traces.traces_of_spellings(text)
    possible = [row for row in centroids if any(traces.may_hold(row.trace, m) for m in marks)]
    if sure := [row for row in possible if any(traces.holds(row.trace, m) for m in marks)]:
        return {name for row in sure for name in centroid_owners(row)}
    if stored:
        candidates = {name for row in possible for name in centroid_owners(row)}
        return candidates & owners(stored.example.intents)
    nearest = max(possible, key=lambda row: float(unit(row.vector) @ vector), default=None)
    return centroid_owners(nearest) if nearest and unit(nearest.vector) @ vector >= NEAR else set()


def _purge_costs(setup: Setup, knowledge: Knowledge) -> list[str]:
    costs = [
        f"a purge drops what {counted(setup.updates, 'SCN update')} trained into the encoder, for "
        "all intents and for good, so answers may change"
    ]
    if departed := sum(row.weight for row in knowledge.centroids):
        costs.append(
            f"examples that are no longer kept as text ({departed:,}) carry over only roughly; "
            "`learn --replace` with your files makes them exact again"
        )
    return costs


def _untrained(encoder: Encoder, setup: Setup, knowledge: Knowledge) -> tuple[Setup, Knowledge]:
    """Move all vectors to `encoder`, which is the store's without what SCN trained."""
    moved = Knowledge(  # Without `imports`, so that `--replace` makes the centroids anew.
        taught=knowledge.taught,
        stored=encoder.encode_again(knowledge.stored),
        centroids=carry_centroids(setup, knowledge, encoder),
        names=encoder.encode_again(knowledge.names),
    )
    background = encoder.encode_again(setup.background)
    return replace(setup, tuning="", updates=0, background=background), moved
