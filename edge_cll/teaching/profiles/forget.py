"""`forget` in a profile: remove its own examples, intents and slots for good, or all of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from edge_cll.encoder.tokens import TokenIds
from edge_cll.errors import InputError
from edge_cll.markup import plain_text
from edge_cll.results import Forgotten, ProfileExample
from edge_cll.store.failures import decoding
from edge_cll.store.profile_history import past_examples
from edge_cll.store.profile_store import Fitted, ProfileChange, ProfileStore
from edge_cll.store.profiles import Profile
from edge_cll.teaching.profiles.edit import check_own
from edge_cll.teaching.profiles.fitting import fit, revised
from edge_cll.teaching.slots import slot_names
from edge_cll.wording import quoted


@dataclass(frozen=True, kw_only=True)
class ProfileForgetting(ProfileChange):
    """The change that forgetting makes to a profile."""

    forgotten: Forgotten


def forget(
    store: ProfileStore, texts: Sequence[str], intents: Sequence[str], slots: Sequence[str]
) -> ProfileForgetting:
    """Remove sentences, intents and slots, and the undo history, which may be all that has them."""

    def change(now: Fitted) -> ProfileForgetting:
        before, base = now.profile, now.base
        with decoding(store.path):
            held = [*before.examples, *past_examples(before)]
        own_slots = {*before.slots, *(span.name for row in held for span in row.slots)}
        own_intents = {name for row in held for name in row.intents}
        check_own(own_intents, base.knowledge.taught, intents, "intent", "forgotten")
        check_own(own_slots, slot_names(base), slots, "slot", "forgotten")
        unwanted = _find_sentences(now, texts, held)

        kept, count = [], 0
        for row in before.examples:
            rest = _without(row, intents, slots)
            is_asked = bool(unwanted) and now.ids(row.text) in unwanted
            count += is_asked or rest.intents != row.intents
            if not is_asked and (rest.intents or not row.intents):
                kept.append(rest)
        own = {name: slot for name, slot in before.slots.items() if name not in slots}
        profile = replace(before, examples=tuple(kept), slots=own, history=())
        remaining = {*profile.intents, *base.knowledge.taught}
        thresholds = {name: at for name, at in before.thresholds.items() if name in remaining}
        gone = tuple(name for name in before.intents if name not in remaining)
        return ProfileForgetting(
            after=revised(now, replace(profile, thresholds=thresholds)),
            final=True,
            forgotten=Forgotten(count, gone, slots=tuple(slots)),
        )

    return store.change_profile(change)


def forget_all(store: ProfileStore) -> ProfileForgetting:
    """Remove the profile from the store, with its name and its settings, even if it is damaged."""

    def change(now: Fitted) -> ProfileForgetting:
        before = now.profile
        gone = tuple(name for name in before.intents if name not in now.base.knowledge.taught)
        return ProfileForgetting(
            after=fit(now.base, Profile(), None) if before.revision else now,
            final=True,
            forgotten=Forgotten(len(before.examples), gone, slots=tuple(before.slots)),
        )

    return store.change_profile(change, discards=True)


def _find_sentences(
    now: Fitted, texts: Sequence[str], held: Sequence[ProfileExample]
) -> set[TokenIds]:
    """Return the token ids of the sentences, which may be given with or without their markup."""
    known = {now.ids(row.text) for row in held} if texts else set()
    found = set()
    for text in texts:
        ids = now.base.encoder.tokenize(text).ids
        if ids not in known:
            ids = now.base.encoder.tokenize(plain_text(text)).ids
        if ids not in known:
            raise InputError(
                f"{quoted(text)} is not among the profile's examples, so nothing was forgotten; "
                "an example that all profiles share cannot be forgotten from one of them, "
                "but a correction outranks it"
            )
        found.add(ids)
    return found


def _without(
    example: ProfileExample, intents: Collection[str], slots: Collection[str]
) -> ProfileExample:
    """Return an example without these intents, and without the marks of these slots."""
    return replace(
        example,
        intents=tuple(name for name in example.intents if name not in intents),
        shipped=tuple(name for name in example.shipped if name not in intents),
        slots=tuple(span for span in example.slots if span.name not in slots),
    )
