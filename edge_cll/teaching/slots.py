"""`slot`, and what a lesson's marks and lists change in a store's settings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from edge_cll.encoder.encoder import Encoder
from edge_cll.encoder.loading import read_extra_head
from edge_cll.encoder.sources import COMMAND_FILE, DEFAULT
from edge_cll.errors import InputError
from edge_cll.examples import MAX_SPELLINGS, MAX_VALUES, Example, Listing, Span
from edge_cll.markup import marked_up
from edge_cll.model.slots.definition import TYPES, Definition
from edge_cll.model.slots.head import find_slot_head
from edge_cll.model.slots.indexing import build_definition
from edge_cll.model.slots.marks import marked_slots
from edge_cll.model.solver import solved
from edge_cll.model.state import Change, Setup, Snapshot
from edge_cll.results import SlotInfo
from edge_cll.store.store import Store
from edge_cll.wording import counted, listed, quoted

Values = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class SlotEdit:
    """A change to one slot. What is None stays, and with `add` nothing is taken from it."""

    type: str | None = None
    values: Values | None = None
    patterns: Sequence[str] | None = None
    closed: bool = False
    add: bool = False

    def __post_init__(self) -> None:
        if self.type not in (None, *TYPES):
            raise InputError(f"the type must be one of {', '.join(TYPES)}, not {self.type!r}")


def define_slot(store: Store, name: str, edit: SlotEdit) -> Change:
    """Change a slot's type, its list or its patterns. No example is encoded again."""

    def change(now: Snapshot) -> Change:
        before = now.setup.definitions([name])[name]
        after, warnings = edited(now.encoder, name, before, edit)
        warnings += review_edit(now, name, before, after)
        if after is before and name in now.setup.slots:
            return Change(knowledge=now.knowledge, warnings=warnings)
        setup, knowledge = replace(now.setup, slots={**now.setup.slots, name: after}), now.knowledge
        if after.type != before.type and name in now.slots:
            knowledge = solved(now.encoder, setup, knowledge)
        action = f"defining the slot {name}"
        return Change(knowledge=knowledge, warnings=warnings, setup=setup, action=action)

    return store.change(store.current(), change)


def review_edit(now: Snapshot, name: str, before: Definition, after: Definition) -> list[str]:
    """Refuse an edit that leaves a slot nothing to match, and return warnings about any other."""
    warnings = []
    if after.closed and not (after.size or after.patterns):
        raise InputError(f"{quoted(name)} would be closed with nothing listed; give its values")
    if before.closed and not after.closed:
        warnings.append(f"{name} was closed, and is now open; pass --closed to close it again")
    if name not in now.slots:
        sample = marked_up(Example("words", (), slots=(Span(name, 0, 5),)))
        warnings.append(f"no example marks {name} yet, so nothing fills it; write {sample}")
    return warnings


def slot_names(now: Snapshot) -> set[str]:
    """Return the names of all slots: those that examples mark or fix, and those only defined."""
    return {*now.slots, *now.setup.slots, *now.knowledge.fixed_slots}


def describe_slots(now: Snapshot, names: Iterable[str]) -> list[SlotInfo]:
    """Return what the store knows of these slots."""
    marked = defaultdict(list, marked_slots(row.example for row in now.knowledge.stored))
    for row in now.knowledge.stored:
        for span in row.example.fixed_slots:
            marked[row.example.intents[0]].append(span.name)
    intents = sorted(marked.items())
    return [
        SlotInfo(
            name=name,
            type=own.type,
            closed=own.closed,
            values=own.values(),
            patterns=list(own.patterns),
            intents=[intent for intent, slots in intents if name in slots],
        )
        for name, own in now.setup.definitions(names).items()
    ]


def setup_for_lesson(
    now: Snapshot, examples: Sequence[Example], listings: Sequence[Listing]
) -> tuple[Setup, list[str]]:
    """Return the settings with the heads and the lists that a lesson brings, and any warnings."""
    setup = now.setup
    additions, warnings = list_additions(now, examples, listings)
    if not (setup.slot_head or now.slots) and any(row.spoken_slots for row in examples):
        setup = with_slot_head(setup, now.encoder)
        if setup.encoder == DEFAULT and not setup.stance:
            warnings.append(
                'this store cannot tell "do" from "don\'t", so it fills slots from negated words '
                "too; `edge-cll upgrade` fixes that"
            )
    warnings += lacking_fixed_slots(now, examples)
    for name, listing in additions.items():
        before = setup.definitions([name])[name]
        edit, remarks = edit_for_listing(now, name, listing)
        after, more = edited(now.encoder, name, before, edit)
        warnings += remarks + more
        if after is not before:
            setup = replace(setup, slots={**setup.slots, name: after})
    return setup, warnings


def lacking_fixed_slots(now: Snapshot, examples: Sequence[Example]) -> list[str]:
    """Return a warning if an example has no fixed slot, where all stored ones like it have.

    Without `domain`, "kill the kitchen lights" would switch off all that is in the kitchen.
    """

    def kind(example: Example) -> tuple[object, ...]:
        return example.intents, *sorted({span.name for span in example.spoken_slots})

    stored = [row.example for row in now.knowledge.stored]
    samples = {kind(example): example for example in stored if example.fixed_slots}
    if samples and not any(example.fixed_slots for example in examples):
        plain = {kind(example) for example in stored if not example.fixed_slots}
        for example in examples:
            if not example.fixed_slots and kind(example) in samples.keys() - plain:
                return [
                    f"{quoted(example.text)} has no fixed slot, though like examples have; if it "
                    f"needs one, teach it again, marked as in: {marked_up(samples[kind(example)])}"
                ]
    return []


def edit_for_listing(now: Snapshot, name: str, listing: Listing) -> tuple[SlotEdit, list[str]]:
    """Return the edit that a file's listing asks for, and warnings if the store disagrees.

    A type that was set earlier stays. One that the slot has only by its name gives way.
    """
    before, kind, warnings = now.setup.definitions([name])[name], listing.type, []
    if kind not in (None, before.type):
        command = f"`edge-cll slot {name} --add --type"
        if before.type != Definition.default(name).type:
            warnings.append(
                f"{name} keeps its type {before.type}, though the file has {kind}; "
                f"{command} {kind}` changes it"
            )
            kind = None
        elif name in now.setup.slots or name in now.slots:
            warnings.append(
                f"{name} had the type {before.type}, and now has the file's type {kind}; "
                f"{command} {before.type}` changes it back"
            )
    # A slot that is in use stays open, since its examples may have any words in it.
    closed = bool(listing.closed and (listing.values or listing.patterns)) and name not in now.slots
    if listing.closed is False and before.closed:
        warnings.append(
            f"{name} stays closed, though the file lets any words fill it; "
            f"`edge-cll slot {name} --open` opens it"
        )
    return SlotEdit(kind, listing.values, listing.patterns or None, closed, add=True), warnings


def with_slot_head(setup: Setup, encoder: Encoder) -> Setup:
    """Return the settings with the slot head of the encoder's folder, or the shipped one.

    A store takes it with its first slot, so one without slots pays nothing. If none suits its
    encoder, the tagger goes by the encoder's own vectors. A store from before the command head
    takes that too.
    """
    head, source = find_slot_head(setup.encoder, encoder)
    if not head:
        return setup
    command_head = setup.command_head or read_extra_head(source, COMMAND_FILE)
    return replace(setup, slot_head=head, command_head=command_head)


def indexed_again(
    slots: Mapping[str, Definition], encoder: Encoder
) -> tuple[dict[str, Definition], list[str]]:
    """Return the definitions for another encoder's tokens, and warnings about what is lost."""
    rebuilt, warnings = {}, []
    for name, own in slots.items():
        values = own.values()
        rebuilt[name], lost = build_definition(encoder, own.type, own.closed, own.patterns, values)
        if len(rebuilt[name].index["keys"]) < len(own.index["keys"]):
            warnings += [f"{name}: {warning}" for warning in lost]
    return rebuilt, warnings


def edited(
    encoder: Encoder, name: str, before: Definition, edit: SlotEdit
) -> tuple[Definition, list[str]]:
    """Return the definition after an edit, which is `before` itself if nothing changes."""
    kind, closed = edit.type or before.type, edit.closed or (edit.add and before.closed)
    old = before.values()
    values = old if edit.values is None else joined_lists([old] * edit.add + [edit.values])
    patterns = before.patterns
    if edit.patterns is not None:
        patterns = tuple(dict.fromkeys([*before.patterns * edit.add, *edit.patterns]))
    if len(values) > MAX_VALUES or len(values) + sum(map(len, values.values())) > MAX_SPELLINGS:
        raise InputError(
            f"{quoted(name)} would be past the limit of {MAX_VALUES:,} values, or of "
            f"{MAX_SPELLINGS:,} with their synonyms; list fewer"
        )
    if (values, patterns) == (old, before.patterns):
        is_same = (kind, closed) == (before.type, before.closed)
        return before if is_same else replace(before, type=kind, closed=closed), []
    after, warnings = build_definition(encoder, kind, closed, patterns, values)
    return after, [f"{name}: {warning}" for warning in warnings]


def joined_lists(lists: Iterable[Values]) -> dict[str, list[str]]:
    """Return one list. A synonym that a later list gives to another value goes to that one."""
    values: dict[str, None] = {}
    owners: dict[str, str] = {}
    for each in lists:
        values |= dict.fromkeys(each)
        owners |= {word: value for value, words in each.items() for word in words if word != value}
    joined: dict[str, list[str]] = {value: [] for value in values}
    for word, value in owners.items():
        joined[value].append(word)
    return joined


def list_additions(
    now: Snapshot, examples: Sequence[Example], listings: Sequence[Listing]
) -> tuple[dict[str, Listing], list[str]]:
    """Return what markup such as `[hall](room:hallway)` and the `listings` add to each slot."""
    lists: dict[str, list[Values]] = defaultdict(list)
    patterns: dict[str, list[str]] = defaultdict(list)
    for example in examples:
        for name, start, end, value in example.spoken_slots:
            if isinstance(value, str):
                lists[name].append({value: [example.text[start:end]]})
    types: dict[str, set[str]] = defaultdict(set)
    closings: dict[str, set[bool]] = defaultdict(set)
    for listing in listings:
        if listing.slot:
            types[listing.slot] |= {listing.type} if listing.type else set()
            closings[listing.slot] |= set() if listing.closed is None else {listing.closed}
            lists[listing.slot].append(listing.values)
            patterns[listing.slot] += listing.patterns

    homeless = []
    if synonyms := [listing.values for listing in listings if listing.slot is None]:
        known = _spellings(now, examples, lists)
        for value, words in joined_lists(synonyms).items():
            spellings = {word.casefold() for word in (value, *words)}
            homes = [name for name, own in known.items() if not own.isdisjoint(spellings)]
            homeless += [] if homes else [value]
            for name in homes:
                lists[name].append({value: words})
    warning = (
        f"skipped the synonyms of {counted(len(homeless), 'value')} that no slot has "
        f"({listed(map(quoted, homeless), 3)}); add them with `edge-cll slot NAME --add --value`"
    )
    additions = {
        name: Listing(
            name,
            {value: tuple(words) for value, words in joined_lists(own).items()},
            tuple(patterns[name]),
            # Where listings disagree, the slot takes any words, as they were said.
            type="text" if len(types[name]) > 1 else next(iter(types[name]), None),
            closed=all(closings[name]) if closings[name] else None,
        )
        for name, own in lists.items()
    }
    return additions, [warning] if homeless else []


def _spellings(
    now: Snapshot, examples: Sequence[Example], lists: Mapping[str, Sequence[Values]]
) -> dict[str, set[str]]:
    """Return all that each slot has marked or listed, in the store and in a lesson."""
    known: dict[str, set[str]] = defaultdict(set)
    for example in (*examples, *(row.example for row in now.knowledge.stored)):
        for span in example.spoken_slots:
            known[span.name].add(example.text[span.start : span.end].casefold())
    stored = [(name, own.values()) for name, own in now.setup.slots.items()]
    for name, values in (*stored, *((name, each) for name, own in lists.items() for each in own)):
        known[name].update(
            word.casefold() for item in values.items() for word in (item[0], *item[1])
        )
    return known
