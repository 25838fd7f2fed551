"""Warnings about new intents that look like a slip, or like one that is there already."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache

import numpy as np

from edge_cll.arrays import Array, sums_by_intent, unit
from edge_cll.dckpn.augmentation import name_words
from edge_cll.model.state import Snapshot
from edge_cll.wording import quoted

SHOWN = 5
# Names shorter than this differ by one letter too often to mean anything.
SHORTEST_SLIP = 6
# Two intents collide from these cosines: between their means, names included, or between their
# examples' means after allowing for how few those are. Opposites reach about 0.7 and 0.95.
SAME_MEANS, SAME_EXAMPLES = 0.8, 0.98
_LEAST_COHESION = 0.3
# These are one letter apart, and yet many assistants have both for the same thing.
_GET_AND_SET = {"get", "set"}
_MERGE = "edge-cll rename --merge"


def advice(before: Collection[str], after: Snapshot, merge: str = _MERGE) -> list[str]:
    """Return warnings about the intents that `after` has, and `before` lacks.

    They name `merge` as the command that joins two intents.
    """
    slips = near_misses(before, after.knowledge.taught, merge)
    found = [list(slips), list(_collisions(before, after, merge))]
    for lines in found:
        if len(lines) > SHOWN:
            lines[SHOWN - 1 :] = [f"{lines[SHOWN - 1]} (and {len(lines) - SHOWN:,} more like it)"]
    return [line for lines in found for line in lines]


def near_misses(
    before: Collection[str], after: Collection[str], merge: str = _MERGE
) -> Iterator[str]:
    """Yield a warning for each new name that is spelled almost like another."""
    new = [name for name in after if name not in before]
    if not new:
        return
    wanted = {key for name in new for key in _spellings(name)}
    old = [name for name in after if name in before and not wanted.isdisjoint(_spellings(name))]
    seen: dict[str, list[str]] = defaultdict(list)
    for name in old + new:
        spellings = _spellings(name)
        others = (other for key in spellings for other in seen[key] if _is_slip(name, other))
        if name not in before and (other := next(others, None)):
            yield (
                f"the new intent {quoted(name)} is spelled almost like {quoted(other)}; "
                f"if they are one, join them with `{merge}`"
            )
        for key in spellings:
            seen[key].append(name)


def _letters(name: str) -> str:
    return name_words(name).replace(" ", "") or name


@lru_cache(4096)  # Each new intent is compared with all the old ones.
def _spellings(name: str) -> tuple[str, ...]:
    """Return forms of a name, of which two names that are one slip apart share one."""
    letters = _letters(name)
    cuts = range(len(letters)) if len(letters) >= SHORTEST_SLIP else ()
    return letters, *(letters[:at] + letters[at + 1 :] for at in cuts if letters[at].isalpha())


def _is_slip(one: str, other: str) -> bool:
    """Tell a typo from names that differ on purpose, as `room_a` and `room_b` do."""
    differing = set(name_words(one).split()) ^ set(name_words(other).split())
    if differing == _GET_AND_SET:
        return False
    return _letters(one) == _letters(other) or min(map(len, differing), default=0) > 2


def _collisions(before: Collection[str], after: Snapshot, merge: str) -> Iterator[str]:
    names = list(after.knowledge.taught)
    is_old = np.array([name in before for name in names])
    if is_old.all() or not is_old.any():
        return
    readout = after.readout
    means, members = readout.means, readout.example_intents
    steady = _steady_means(unit(readout.examples - readout.centre), members)
    for column in np.flatnonzero(~is_old):
        # Intents that share an example are alike on purpose.
        apart = is_old & ~members[members[:, column]].any(axis=0)
        likeness = apart * np.maximum(
            means @ means[column] / SAME_MEANS, steady @ steady[column] / SAME_EXAMPLES
        )
        if likeness.max() >= 1:
            yield (
                f"the new intent {quoted(names[column])} collides with "
                f"{quoted(names[likeness.argmax()])}: their examples are much alike; teach "
                f"sentences that tell them apart, or join them with `{merge}`"
            )


def _steady_means(vectors: Array, members: Array) -> Array:
    """Return means [C, d] of unit `vectors` [N, d], over the likely length of the true means.

    That is the root of the mean cosine between an intent's examples, so it takes two of them.
    """
    sums, counts = sums_by_intent(vectors, members)
    cohesion = (np.square(sums).sum(axis=1) - counts) / np.maximum(counts * (counts - 1), 1)
    lengths = np.sqrt(np.maximum(cohesion, _LEAST_COHESION)) * np.maximum(counts, 1)
    means: Array = sums * ((counts > 1) / lengths)[:, None]
    return means
