"""`rename`, `undo`, `configure` and `slot` in a profile."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from edge_cll.errors import InputError
from edge_cll.examples import check_known, check_not_reserved
from edge_cll.model.layers import MEMORY
from edge_cll.results import Configuration, ProfileExample
from edge_cll.store.failures import decoding
from edge_cll.store.profile_history import stepped_back
from edge_cll.store.profile_store import Fitted, ProfileChange, ProfileStore
from edge_cll.store.profiles import OwnSlot
from edge_cll.teaching.advice import near_misses
from edge_cll.teaching.edit import threshold_fields
from edge_cll.teaching.profiles.fitting import memory_of, revised
from edge_cll.teaching.profiles.memory import describe_dropped, within_memory
from edge_cll.teaching.profiles.slots import slot_warnings, with_edit
from edge_cll.teaching.slots import SlotEdit, review_edit
from edge_cll.wording import quoted

RENAME = "edge-cll rename --profile"  # The command that advice names


@dataclass(frozen=True, kw_only=True)
class _Undoing(ProfileChange):
    action: str


def rename(store: ProfileStore, old: str, new: str) -> ProfileChange:
    """Move the profile's own examples of `old` to `new`, which may exist."""

    def moved(example: ProfileExample) -> ProfileExample:
        intents = dict.fromkeys(new if name == old else name for name in example.intents)
        shipped = tuple(name for name in example.shipped if name != old)
        return replace(example, intents=tuple(intents), shipped=shipped)

    def change(now: Fitted) -> ProfileChange:
        base, known = now.base.knowledge.taught, now.snapshot.knowledge.taught
        check_own(now.profile.intents, base, [old], "intent", "renamed")
        check_not_reserved(base, [new])
        if old == new and old in known:
            return ProfileChange(after=now)
        profile = replace(
            now.profile,
            examples=tuple(map(moved, now.profile.examples)),
            thresholds=_with_threshold_carried(now, old, new),
        )
        action = f"merging {old} into {new}" if new in known else f"renaming {old} to {new}"
        after = revised(now, profile, action, claimed=[new], renamed=(old, new))
        warnings = list(near_misses(known, after.snapshot.knowledge.taught, RENAME))
        return ProfileChange(after=after, warnings=warnings)

    return store.change_profile(change)


def undo(store: ProfileStore) -> str:
    """Take back the last step of the profile's own history, and return its description."""

    def change(now: Fitted) -> _Undoing:
        with decoding(store.path):
            earlier = stepped_back(now.profile)
        return _Undoing(after=revised(now, earlier), action=now.profile.history[0].action)

    return store.change_profile(change).action


def configure(
    store: ProfileStore,
    threshold: float | None,
    memory: int | None,
    intents: Sequence[str],
    reset: bool,
) -> ProfileChange:
    """Set the profile's memory, and set or `reset` its threshold or those of `intents`."""
    if memory and memory > MEMORY:
        raise InputError(f"a profile keeps at most {MEMORY} examples; give a memory up to that")

    def change(now: Fitted) -> ProfileChange:
        before = now.profile
        # A threshold that has outlived its intent can still be reset.
        known = {*now.base.knowledge.taught, *before.intents, *(before.thresholds if reset else ())}
        check_known(known, intents)
        profile = replace(before, memory=memory or before.memory)
        profile = replace(profile, **threshold_fields(before.thresholds, threshold, intents, reset))
        if profile == before:
            return ProfileChange(after=now)
        kept, dropped = within_memory(before.examples, memory_of(profile))
        shrinks = memory_of(profile) < memory_of(before)
        if shrinks:  # Earlier states might not fit, so they cannot be brought back.
            profile = replace(profile, examples=kept, history=())
        warnings = describe_dropped(dropped, memory_of(profile))
        return ProfileChange(after=revised(now, profile), warnings=warnings, final=shrinks)

    return store.change_profile(change)


def settings(now: Fitted) -> Configuration:
    """Return the settings that a profile answers with, which are the base's where it has none."""
    return Configuration(now.snapshot.threshold, memory_of(now.profile), now.snapshot.thresholds)


def define_slot(store: ProfileStore, name: str, edit: SlotEdit) -> ProfileChange:
    """Change a slot's type, its list or its patterns, for this profile alone."""

    def change(now: Fitted) -> ProfileChange:
        own = with_edit(now.profile.slots.get(name, OwnSlot()), edit)
        after = now
        if own != now.profile.slots.get(name):
            profile = replace(now.profile, slots={**now.profile.slots, name: own})
            after = revised(now, profile, f"defining the slot {name}")
        warnings = slot_warnings(now.slots, after.slots)
        old, new = (each.snapshot.setup.definitions([name])[name] for each in (now, after))
        warnings += review_edit(now.snapshot, name, old, new)
        return ProfileChange(after=after, warnings=warnings)

    return store.change_profile(change)


def check_own(
    own: Collection[str], base: Collection[str], names: Sequence[str], kind: str, deed: str
) -> None:
    """Refuse an intent or a slot that the profile has not been taught."""
    for name in names:
        if name not in own and name in base:
            raise InputError(
                f"the profile has nothing of its own for the {kind} {quoted(name)}; "
                f"what all profiles share cannot be {deed} from one of them"
            )
    check_known(own, names, kind)


def _with_threshold_carried(now: Fitted, old: str, new: str) -> dict[str, float]:
    """Give `new` the threshold of `old`, unless it exists and its own is as strict."""
    thresholds, snapshot = dict(now.profile.thresholds), now.snapshot
    carried = snapshot.thresholds.get(old, thresholds.get(old))
    if old not in now.base.knowledge.taught:
        thresholds.pop(old, None)
    exists = new in snapshot.knowledge.taught
    standing = snapshot.thresholds.get(new, snapshot.threshold) if exists else -1
    if carried is not None and carried > standing:
        thresholds[new] = carried
    return thresholds
