"""Which labelled sentences are no fair test: those taught before, and those of unknown intents."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from edge_cll.evaluation.metrics import NONE
from edge_cll.examples import Example
from edge_cll.model import traces
from edge_cll.model.state import Snapshot
from edge_cll.wording import counted, listed


class Fairness(NamedTuple):
    """Whether each example is a fair test of the store, and a warning for each kind that is not."""

    is_fair: list[bool]
    warnings: list[str]


def check_fairness(snapshot: Snapshot, examples: Sequence[Example]) -> Fairness:
    """Find the examples that the store cannot get right, and those that it was taught."""
    known = snapshot.knowledge.taught.keys()
    unknown = {index for index, example in enumerate(examples) if set(example.intents) - known}
    taught, perhaps_taught = _find_taught(snapshot, examples)

    warnings = []
    if unknown:
        names = {name for example in examples for name in example.intents} - known
        warnings.append(
            f"the store has no intent {listed(sorted(names))}, which makes "
            f"{counted(len(unknown), 'sentence')} count as wrong; "
            "if a label means out of scope, name it with --none-label"
        )
    warnings += _unknown_slots(snapshot, examples)
    # A crowded trace matches new sentences too, so its matches alone are no cause for a warning.
    if taught:
        count = f"{len(taught):,}"
        if perhaps_taught:
            count = f"at least {count}, and at most {len(taught | perhaps_taught):,},"
        warnings.append(
            f"{count} of the {len(examples):,} sentences are stored examples or were taught "
            "earlier, which flatters the figures; evaluate on sentences that were never taught"
        )
    unfair = unknown | taught
    return Fairness([index not in unfair for index in range(len(examples))], warnings)


def _unknown_slots(snapshot: Snapshot, examples: Sequence[Example]) -> list[str]:
    """Return a warning about marks that the store cannot fill. They still test intents fairly."""
    marks = [span.name for example in examples for span in example.slots]
    known = {*snapshot.slots, *snapshot.knowledge.fixed_slots}
    unknown = [name for name in marks if name not in known]
    if not unknown:
        return []
    effect = "so slots are not scored"
    if known:
        effect = f"which makes {counted(len(unknown), 'mark')} count as missed"
    return [
        f"no example in the store marks the slot {listed(sorted(set(unknown)))}, {effect}; "
        "check the name, or teach examples that mark it"
    ]


def _find_taught(snapshot: Snapshot, examples: Sequence[Example]) -> tuple[set[int], set[int]]:
    """Return the indices of the examples that were surely taught, and of others that may have been.

    An example that has left memory is looked for in the traces of its own intents' centroids alone,
    since a search of all of them would add up their chances of a false match.
    """
    stored = {row.ids for row in snapshot.knowledge.stored}
    traces_by_intent: dict[str, list[int]] = defaultdict(list)
    for centroid in snapshot.knowledge.centroids:
        for name in list(centroid.counts) or [NONE]:
            traces_by_intent[name].append(centroid.trace)

    taught, perhaps_taught = set(), set()
    for index, example in enumerate(examples):
        trace = traces.trace(example.text)
        candidates = traces_by_intent[example.intents[0] if example.intents else NONE]
        is_stored = snapshot.encoder.tokenize(example.text).ids in stored
        if is_stored or any(traces.holds(candidate, trace) for candidate in candidates):
            taught.add(index)
        elif any(traces.may_hold(candidate, trace) for candidate in candidates):
            perhaps_taught.add(index)
    return taught, perhaps_taught
