"""Fit a profile's text on the base, when it is opened and after each change."""

import os
from collections.abc import Collection, Iterator
from dataclasses import replace

from edge_cll.examples import Example
from edge_cll.model.layers import MEMORY
from edge_cll.model.layers.snapshot import personalised
from edge_cll.model.state import Snapshot
from edge_cll.results import ProfileExample
from edge_cll.store.profile_history import with_step
from edge_cll.store.profile_store import Fitted
from edge_cll.store.profiles import Profile
from edge_cll.teaching.profiles.slots import laid_slots


def fit(base: Snapshot, profile: Profile, earlier: Fitted | None) -> Fitted:
    """Return the profile fitted on the base. What still holds of `earlier` is not made again."""
    if earlier and not earlier.base.setup.encodes_as(base.setup):
        earlier = None
    examples = list(_to_fit(profile, base.knowledge.taught))
    slots = laid_slots(base, profile.slots, examples, earlier.slots if earlier else {})

    setup = base.setup
    if profile.threshold is not None:
        setup = replace(setup, threshold=profile.threshold)
    if profile.thresholds:
        setup = replace(setup, thresholds={**setup.thresholds, **profile.thresholds})
    if slots:
        own = {name: slot.definition for name, slot in slots.items()}
        setup = replace(setup, slots={**setup.slots, **own})
    if not examples and setup is base.setup:
        return Fitted(base, profile, base, slots)
    last = earlier.snapshot if earlier else None
    return Fitted(base, profile, personalised(base, examples, setup, last), slots)


def revised(
    now: Fitted,
    profile: Profile,
    action: str | None = None,
    claimed: Collection[str] = (),
    renamed: tuple[str, str] | None = None,
) -> Fitted:
    """Return `profile` as the next revision of `now`, fitted.

    `action` is what `undo` calls the change, which cannot be undone without it. The `claimed` names
    have been taught anew, so they are no longer missing.
    """
    profile = with_shipped(profile, now.base.knowledge.taught, claimed)
    if action:
        profile = with_step(action, now.profile, profile, memory_of(profile), renamed)
    return fit(now.base, replace(profile, revision=os.urandom(16).hex()), now)


def with_shipped(profile: Profile, base: Collection[str], claimed: Collection[str]) -> Profile:
    """Return the profile with each example's `shipped`: its intents that the base has or had."""
    missing = {name for name in profile.missing(base) if name not in claimed}

    def listing(example: ProfileExample) -> ProfileExample:
        shipped = tuple(name for name in example.intents if name in base or name in missing)
        return example if shipped == example.shipped else replace(example, shipped=shipped)

    return replace(profile, examples=tuple(map(listing, profile.examples)))


def memory_of(profile: Profile) -> int:
    """Return how many examples a profile keeps."""
    return profile.memory or MEMORY


def _to_fit(profile: Profile, base: Collection[str]) -> Iterator[Example]:
    """Yield the examples without their missing intents.

    A correction that has none left is no intent, so the wrong answer that it stopped stays away.
    """
    missing = set(profile.missing(base))
    for row in profile.examples:
        intents = tuple(name for name in row.intents if name not in missing)
        if intents or row.correction or not row.intents:
            yield Example(row.text, intents, row.correction, slots=row.slots if intents else ())
