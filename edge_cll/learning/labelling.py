"""What a batch of examples adds to the stored ones, and which of them it relabels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from edge_cll.examples import Example
from edge_cll.results import Learned
from edge_cll.state import Encoded, Knowledge
from edge_cll.wording import label, listed, quoted

SHOWN_CONFLICTS = 5


@dataclass(frozen=True)
class Merged:
    """The stored examples that stand, those that join them, and the counts by intent after both."""

    old: list[Encoded]
    new: list[Encoded]
    taught: dict[str, int]
    learned: Learned
    warnings: list[str]


def merge(knowledge: Knowledge, batch: Sequence[Encoded]) -> Merged:
    """The last label of a sentence wins, but a file's plain row never undoes a correction."""
    conflicts: list[str] = []
    incoming: dict[tuple[int, ...], Encoded] = {}
    for row in batch:
        incoming[row.ids] = _settle(incoming.get(row.ids), row, conflicts)

    old = {row.ids: row for row in knowledge.stored}
    taught = Counter(knowledge.taught)
    new, changed = [], 0
    for ids, row in incoming.items():
        before = old.get(ids)
        winner = _settle(before, row, conflicts)
        if winner is before:
            continue
        if before:
            taught.subtract(old.pop(ids).example.intents)
            changed += 1
        taught.update(winner.example.intents)
        new.append(winner)

    warnings = conflicts[:SHOWN_CONFLICTS]
    if len(conflicts) > SHOWN_CONFLICTS:
        warnings.append(f"{len(conflicts) - SHOWN_CONFLICTS} more examples had conflicting intents")
    if emptied := [name for name, count in taught.items() if not count]:
        warnings.append(f"removed, having no examples left: {listed(emptied)}")
    learned = Learned(len(new) - changed, changed, len(batch) - len(new))
    return Merged(list(old.values()), new, dict(+taught), learned, warnings)


def _settle(before: Encoded | None, row: Encoded, conflicts: list[str]) -> Encoded:
    """Which of two labellings of one sentence stands."""
    if before is None:
        return row
    had, wanted = before.example, row.example
    if set(had.intents) == set(wanted.intents):
        return row if wanted.correction and not had.correction else before
    subject = f"{wanted.origin}: " * bool(wanted.origin) + quoted(wanted.text)
    if had.text.lower().split() != wanted.text.lower().split():
        subject += f", which the encoder reads as it does {quoted(had.text)},"
    if had.correction and wanted.origin and not wanted.correction:
        conflicts.append(f"{subject} stays {_label(had)}: a correction outranks a file")
        return before
    conflicts.append(f"{subject} was {_label(had)}, and is now {_label(wanted)}")
    return replace(row, example=replace(wanted, correction=had.correction or wanted.correction))


def _label(example: Example) -> str:
    return label(example.intents, "no intent")
