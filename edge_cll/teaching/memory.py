"""Add examples to what a learner remembers, within its fixed memory.

The examples that do not fit are folded into centroids. Intents share the examples' places equally,
and the centroids' by the square roots of their sizes.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isqrt
from typing import TypeVar

import numpy as np

from edge_cll.arrays import Array
from edge_cll.dckpn.augmentation import name_words
from edge_cll.encoder.encoder import EncodedExample, Encoder
from edge_cll.encoder.tokens import TokenIds
from edge_cll.errors import InputError
from edge_cll.examples import Example
from edge_cll.model import traces
from edge_cll.model.anchors import centroid_budget
from edge_cll.model.settings import DEFAULT
from edge_cll.model.state import Centroid, Change, Knowledge, Setup
from edge_cll.results import Learned
from edge_cll.scn.retrospection import fair_shares, k_means, most_central, select
from edge_cll.teaching.slot_memory import claim, covering_slots
from edge_cll.wording import label, listed, quoted

SHOWN_CONFLICTS = 5

Row = TypeVar("Row")
AnyExample = TypeVar("AnyExample", bound=Example)


@dataclass(frozen=True, kw_only=True)
class Lesson(Change):
    """The change that teaching some examples makes."""

    learned: Learned


@dataclass(frozen=True)
class Merged:
    """A batch of examples beside the stored ones."""

    old: list[EncodedExample]  # The stored examples that stand
    new: list[EncodedExample]  # Those that join them, or take the place of one
    taught: dict[str, int]  # The counts by intent after both
    learned: Learned
    warnings: list[str]


def remember(
    encoder: Encoder, setup: Setup, knowledge: Knowledge, batch: Sequence[EncodedExample]
) -> Lesson:
    """Put `batch` into the memory and the centroids. The read-out is left for `solved`."""
    merged = merge(knowledge, batch)
    if not merged.new:
        return Lesson(knowledge=knowledge, learned=merged.learned, warnings=merged.warnings)
    names = [row for row in knowledge.names if row.example.intents[0] in merged.taught]
    names += encode_names(encoder, (name for name in merged.taught if name not in knowledge.taught))
    named = replace(knowledge, taught=merged.taught, names=tuple(names))
    result, warnings = fit_to_memory(named, merged.old, merged.new, setup.memory)
    warnings += cut_short(encoder, ((row.example, row.ids) for row in merged.new))
    warnings = merged.warnings + warnings
    return Lesson(knowledge=result, learned=merged.learned, warnings=warnings)


def merge(knowledge: Knowledge, batch: Sequence[EncodedExample]) -> Merged:
    """Find which rows of `batch` are new, and which give a stored sentence other intents."""
    conflicts: list[str] = []
    incoming: dict[TokenIds, EncodedExample] = {}
    for row in batch:
        incoming[row.ids] = _settle_rows(incoming.get(row.ids), row, conflicts)

    old = {row.ids: row for row in knowledge.stored}
    taught = Counter(knowledge.taught)
    new, changed = [], 0
    for ids, row in incoming.items():
        before = old.get(ids)
        winner = _settle_rows(before, row, conflicts)
        if winner is before:
            continue
        if before:
            taught.subtract(old.pop(ids).example.intents)
            changed += 1
        taught.update(winner.example.intents)
        new.append(winner)

    warnings = first_conflicts(conflicts)
    if emptied := [name for name, count in taught.items() if not count]:
        warnings.append(f"removed, having no examples left: {listed(emptied)}")
    learned = Learned(added=len(new) - changed, changed=changed, unchanged=len(batch) - len(new))
    remaining = {name: count for name, count in taught.items() if count > 0}
    return Merged(list(old.values()), new, remaining, learned, warnings)


def fit_to_memory(
    knowledge: Knowledge, old: Sequence[EncodedExample], new: Sequence[EncodedExample], memory: int
) -> tuple[Knowledge, list[str]]:
    """Return `knowledge` with these examples in place of its stored ones, and any warnings."""
    stored, leaving, warnings = _retain(old, new, knowledge.taught, memory)
    result = replace(knowledge, stored=tuple(stored), readout={})
    kept = {*result.slots, *result.fixed_slots}
    if lost := {span.name for row in leaving for span in row.example.slots} - kept:
        warnings.append(
            f"the memory has no room for an example of the slots {listed(sorted(lost))}, so they "
            "are not filled; raise it with `edge-cll configure --memory`, and teach them again"
        )
    if leaving or knowledge.centroids:
        budget = centroid_budget(result, memory, DEFAULT)
        centroids = _condense(knowledge.centroids, leaving, knowledge.taught, budget)
        result = replace(result, centroids=tuple(centroids))
    return result, warnings


def check_memory(intents: Collection[str], rows: Sequence[EncodedExample], memory: int) -> int:
    """Return the least memory for these rows, and refuse one that is smaller.

    That is a place for each intent, and one for no intent if it has examples.
    """
    has_none = any(not row.example.intents for row in rows)
    needed = len(intents) + int(has_none)
    if needed > memory:
        and_none = " and of no intent" if has_none else ""
        raise InputError(
            f"a memory of {memory:,} cannot keep an example of each of {len(intents):,} intents"
            f"{and_none}; it takes --memory {needed} or more, given to "
            "`edge-cll configure` or, for a new store, to `learn`"
        )
    return needed


def encode_names(encoder: Encoder, names: Iterable[str]) -> list[EncodedExample]:
    """Encode intents' names as words. One that the encoder cannot read is left out."""
    worded = (Example(name_words(name), (name,)) for name in names)
    return encoder.encode_examples([name for name in worded if encoder.tokenize(name.text).known])


def by_intent(
    rows: Iterable[tuple[Row, Collection[str]]], taught: Mapping[str, int]
) -> dict[str | None, list[Row]]:
    """Group rows by their intents. One with several goes to the rarest, and None is no intent."""
    groups = defaultdict(list)
    for row, intents in rows:
        groups[min(intents, key=taught.__getitem__, default=None)].append(row)
    return groups


def settle(had: AnyExample, wanted: AnyExample, conflicts: list[str]) -> AnyExample:
    """Choose between two labellings of a sentence, and add what the user should hear of it.

    The later wins, but no file undoes a fix. If nothing changes, the result is `had` itself.
    """
    same_intents = set(had.intents) == set(wanted.intents)
    if same_intents and _marks(had) == _marks(wanted):
        return wanted if wanted.correction and not had.correction else had
    subject = f"{wanted.origin}: {quoted(wanted.text)}" if wanted.origin else quoted(wanted.text)
    is_outranked = had.correction and wanted.origin and not wanted.correction
    if same_intents:
        if is_outranked:
            conflicts.append(f"{subject} keeps its slots: a correction outranks a file")
        elif had.slots and not wanted.slots:
            conflicts.append(f"{subject} had slots marked, and now has none")
    else:
        if had.text.lower().split() != wanted.text.lower().split():
            subject += f", which the encoder reads as it does {quoted(had.text)},"
        old_label, new_label = label(had.intents, "no intent"), label(wanted.intents, "no intent")
        if is_outranked:
            conflicts.append(f"{subject} stays {old_label}: a correction outranks a file")
        else:
            conflicts.append(f"{subject} was {old_label}, and is now {new_label}")
    return had if is_outranked else replace(wanted, correction=had.correction or wanted.correction)


def first_conflicts(conflicts: Sequence[str]) -> list[str]:
    """Return the first few of `settle`'s conflicts as warnings, and one that counts the rest."""
    warnings = list(conflicts[:SHOWN_CONFLICTS])
    if len(conflicts) > SHOWN_CONFLICTS:
        warnings.append(f"{len(conflicts) - SHOWN_CONFLICTS} more examples had conflicting intents")
    return warnings


def cut_short(encoder: Encoder, examples: Iterable[tuple[Example, TokenIds]]) -> list[str]:
    """Return a warning about the examples that are longer than the encoder reads, if any are."""
    most = encoder.architecture.max_tokens
    full = (example for example, ids in examples if len(ids) == most)
    cut = [example for example in full if encoder.tokenize(example.text).truncated]
    if not cut:
        return []
    return [
        f"the encoder reads {most} tokens, which cuts {len(cut)} of the examples short; "
        f"the first is {cut[0].origin or quoted(cut[0].text)}"
    ]


def _settle_rows(
    before: EncodedExample | None, row: EncodedExample, conflicts: list[str]
) -> EncodedExample:
    if before is None:
        return row
    winner = settle(before.example, row.example, conflicts)
    return before if winner is before.example else replace(row, example=winner)


def _marks(example: Example) -> list[tuple[object, ...]]:
    """Return an example's slots, in a form that case and spacing do not change."""
    text = example.text
    return [
        (name, text[start:end].lower().split(), len("".join(text[:start].split())), value)
        for name, start, end, value in example.slots
    ]


def _retain(
    old: Sequence[EncodedExample],
    new: Sequence[EncodedExample],
    taught: Mapping[str, int],
    memory: int,
) -> tuple[list[EncodedExample], list[EncodedExample], list[str]]:
    """Split examples into those that `memory` keeps and those that leave, with any warnings."""
    rows = [*old, *new]
    needed = check_memory(taught, rows, memory)
    corrections = [row for row in rows if row.example.correction]
    room = min(memory // 2, memory - needed)
    lapsed = set(corrections[: max(0, len(corrections) - room)])
    pinned = set(corrections) - lapsed

    kept = set(rows)
    if len(rows) > memory:
        others = ((row, row.example.intents) for row in rows if row not in pinned)
        groups = by_intent(others, taught)
        needs = {name: len(group) for name, group in groups.items()}
        claims = {name: claim(group) for name, group in groups.items()}
        shares, fresh = fair_shares(needs, memory - len(pinned), claims), set(new)
        kept = set(pinned)
        for name, group in groups.items():
            kept.update(_choose(group, shares[name], fresh))

    stored = [_ordinary(row) if row in lapsed else row for row in rows if row in kept]
    warning = (
        f"corrections may take {room} of the memory's {memory} places, so the oldest "
        f"{len(lapsed)} became ordinary; `edge-cll configure --memory {2 * memory}` keeps more"
    )
    return stored, [row for row in rows if row not in kept], [warning] if lapsed else []


def _choose(
    group: list[EncodedExample], share: int, fresh: set[EncodedExample]
) -> list[EncodedExample]:
    """Keep `share` of an intent's examples, by SCN's retrospection (section 3.2).

    What was just taught stays if it fits, since its author will try it next.
    """
    if len(group) <= share:
        return group
    kept = covering_slots(sorted(group, key=lambda row: row not in fresh), share)
    group, share = [row for row in group if row not in kept], share - len(kept)
    new = [row for row in group if row in fresh]
    if len(new) > share:
        return kept + [group[index] for index in (select(_vectors(group), share) if share else ())]
    old = [row for row in group if row not in fresh]
    return kept + [old[index] for index in most_central(_vectors(old), share - len(new))] + new


def _condense(
    centroids: Sequence[Centroid],
    leaving: Sequence[EncodedExample],
    taught: Mapping[str, int],
    budget: int,
) -> list[Centroid]:
    """Fold examples that leave memory into `budget` centroids, and at least one an intent."""
    singles = [
        Centroid(
            row.vector, 1, dict.fromkeys(row.example.intents, 1), traces.trace(row.example.text)
        )
        for row in leaving
    ]
    groups = by_intent(((row, row.counts) for row in [*centroids, *singles]), taught)
    needs = {name: len(group) for name, group in groups.items()}
    # A large intent has more ways of being said, though not as many more as it has examples.
    claims = {name: isqrt(100 * sum(row.weight for row in own)) for name, own in groups.items()}
    shares = fair_shares(needs, max(budget, len(groups)), claims)
    return [row for name, group in groups.items() for row in _cluster(group, shares[name])]


def _cluster(group: list[Centroid], share: int) -> list[Centroid]:
    if len(group) <= share:
        return group
    weights = np.array([centroid.weight for centroid in group])
    clusters = k_means(_vectors(group), weights, share)
    return [_joined([group[row] for row in rows]) for rows in clusters]


def _joined(centroids: list[Centroid]) -> Centroid:
    if len(centroids) == 1:
        return centroids[0]
    counts: Counter[str] = Counter()
    trace = 0
    for centroid in centroids:
        counts.update(centroid.counts)
        trace |= centroid.trace
    weights = [centroid.weight for centroid in centroids]
    mean = np.average(_vectors(centroids), axis=0, weights=weights).astype(np.float32)
    return Centroid(mean, sum(weights), dict(counts), trace)


def _ordinary(row: EncodedExample) -> EncodedExample:
    return replace(row, example=replace(row.example, correction=False))


def _vectors(rows: Sequence[EncodedExample | Centroid]) -> Array:
    return np.array([row.vector for row in rows])
