"""`learn` and `correct` in a profile: merge the examples, keep to the memory, fit, and save."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from edge_cll.encoder.encoder import Encoder, Progress
from edge_cll.encoder.tokens import TokenIds
from edge_cll.errors import InputError
from edge_cll.examples import Example, Listing, check_not_reserved
from edge_cll.markup import marked_up
from edge_cll.results import Learned, ProfileExample
from edge_cll.store.history import changed_slots
from edge_cll.store.profile_store import Fitted, ProfileChange, ProfileStore
from edge_cll.store.profiles import OwnSlot, Profile
from edge_cll.teaching.advice import advice
from edge_cll.teaching.learn import describe_lesson, describe_unreadable, split_unreadable
from edge_cll.teaching.memory import cut_short, first_conflicts, settle
from edge_cll.teaching.options import LearnOptions
from edge_cll.teaching.profiles.edit import RENAME
from edge_cll.teaching.profiles.fitting import fit, memory_of, revised, with_shipped
from edge_cll.teaching.profiles.memory import describe_dropped, within_memory
from edge_cll.teaching.profiles.slots import slot_warnings, with_edit
from edge_cll.teaching.removing import owners
from edge_cll.teaching.slots import edit_for_listing, list_additions
from edge_cll.wording import listed

MOST_EXAMPLES = 10_000  # In one call

Batch = Sequence[tuple[ProfileExample, TokenIds]]


@dataclass(frozen=True, kw_only=True)
class ProfileLesson(ProfileChange):
    """The change that teaching some examples makes to a profile."""

    learned: Learned


def learn(
    store: ProfileStore,
    examples: Sequence[Example],
    options: LearnOptions,
    progress: Progress | None = None,
    dry_run: bool = False,
    listings: Sequence[Listing] = (),
) -> ProfileLesson:
    """Teach the examples and lists to a profile. A dry run returns the lesson without saving it."""
    _check_request(examples, options)

    def change(now: Fitted) -> ProfileLesson:
        return _lesson(now, examples, listings, options.replace)

    lesson = change(store.fitted()) if dry_run else store.change_profile(change)
    if progress:
        progress(len(examples), len(examples))
    return lesson


def _check_request(examples: Sequence[Example], options: LearnOptions) -> None:
    usual = LearnOptions()
    names = ("device", "depth", "minutes")
    given = [f"--{name}" for name in names if getattr(options, name) != getattr(usual, name)]
    if given := ["--method scn"] * (options.method == "scn") + given:
        raise InputError(
            "SCN trains the encoder, which a profile never changes; "
            f"leave out {' and '.join(given)}, or teach without --profile"
        )
    if len(examples) > MOST_EXAMPLES:
        raise InputError(
            f"{len(examples):,} examples are past a profile's limit of {MOST_EXAMPLES:,} at once; "
            "teach fewer, or teach them without --profile"
        )


def _lesson(
    now: Fitted, examples: Sequence[Example], listings: Sequence[Listing], replacing: bool
) -> ProfileLesson:
    base, before, known = now.base.knowledge.taught, now.profile, now.snapshot.knowledge.taught
    check_not_reserved(base, {name for example in examples for name in example.intents})
    readable, unreadable = split_unreadable(now.base.encoder, examples)
    batch = _tokenized(now.base.encoder, readable)
    old = _spared(now, batch) if replacing else before.examples
    merged, counts, warnings = _merged(now, old, batch)
    kept, dropped = within_memory(merged, memory_of(before))

    # A file may list as shipped a name that this profile has taught, and that must not go missing.
    claimed = {name for row, _ in batch for name in row.intents if name not in row.shipped}
    claimed.update(before.personal(base))
    profile = replace(before, examples=tuple(map(_without_origin, kept)))
    profile = with_shipped(profile, base, claimed)
    if listings:
        profile, skipped = _with_listings(fit(now.base, profile, now), listings)
        warnings += skipped
    after = now
    if profile != with_shipped(before, base, ()):
        action = describe_lesson(readable) if readable else "updating slots from a file"
        after = revised(now, profile, action)

    taught = after.snapshot.knowledge.taught
    warnings = describe_unreadable(unreadable, taught) + warnings
    warnings += describe_dropped(dropped, memory_of(before))
    if emptied := [name for name in known if name not in taught]:
        warnings.append(f"removed, having no examples left: {listed(emptied)}")
    if after is not now:
        warnings += cut_short(now.base.encoder, batch) + slot_warnings(now.slots, after.slots)
        warnings += advice(known, after.snapshot, RENAME)
    has_values = listings or any(span.value for row, _ in batch for span in row.slots)
    learned = Learned(
        added=counts["added"],
        changed=counts["changed"],
        unchanged=len(readable) - counts.total(),
        removed=len(before.examples) - len(old),
        new_intents=tuple(name for name in taught if name not in known),
        unreadable=len(unreadable),
        lists=tuple(changed_slots(now.snapshot.setup, after.snapshot.setup) if has_values else ()),
        dropped=tuple(map(marked_up, dropped)),
    )
    return ProfileLesson(after=after, warnings=warnings, learned=learned)


def _tokenized(encoder: Encoder, examples: Sequence[Example]) -> Batch:
    """Return the examples with their token ids, and refuse a typed one that is unreadable.

    A file's unreadable row of no intent is left out, since that is its answer already.
    """
    batch = []
    for example in examples:
        tokens = encoder.tokenize(example.text)
        if tokens.known:
            row = example if isinstance(example, ProfileExample) else ProfileExample.of(example)
            batch.append((row, tokens.ids))
        elif not example.origin:
            encoder.encode_examples([example])  # It refuses, in the words that the base's does.
    return batch


def _spared(now: Fitted, batch: Batch) -> tuple[ProfileExample, ...]:
    """Return the examples that `--replace` leaves: corrections, and those of other intents."""
    wanted = {ids for _, ids in batch}
    named = {name for example, _ in batch for name in owners(example.intents)}
    return tuple(
        row
        for row in now.profile.examples
        if row.correction or now.ids(row.text) in wanted or not owners(row.intents) <= named
    )


def _merged(
    now: Fitted, old: Sequence[ProfileExample], batch: Batch
) -> tuple[list[ProfileExample], Counter[str], list[str]]:
    """Return the examples after the batch, how many it `added` and `changed`, and any warnings."""
    examples = dict(enumerate(old))
    places = defaultdict(list)  # A new encoder can make several saved examples one sentence.
    for place, example in examples.items():
        places[now.ids(example.text)].append(place)
    counts = Counter[str]()
    conflicts: list[str] = []
    for place, (example, ids) in enumerate(batch, len(old)):
        had = examples[places[ids][-1]] if places[ids] else None
        winner = settle(had, example, conflicts) if had else example
        if winner is had:
            continue
        counts["changed" if had else "added"] += 1
        for earlier in places[ids]:
            del examples[earlier]
        examples[place], places[ids] = winner, [place]
    return list(examples.values()), counts, first_conflicts(conflicts)


def _without_origin(example: ProfileExample) -> ProfileExample:
    return replace(example, origin=None) if example.origin else example


def _with_listings(now: Fitted, listings: Sequence[Listing]) -> tuple[Profile, list[str]]:
    """Return the profile with what a file adds to its slots' lists, and any warnings."""
    additions, warnings = list_additions(now.snapshot, (), listings)
    slots = dict(now.profile.slots)
    for name, listing in additions.items():
        before = slots.get(name, OwnSlot())
        edit, remarks = edit_for_listing(now.snapshot, name, listing)
        warnings += remarks
        if (after := with_edit(before, edit)) != before:
            slots[name] = after
    return replace(now.profile, slots=slots), warnings
