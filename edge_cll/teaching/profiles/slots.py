"""A profile's slots, laid over the base's.

A profile keeps only what it said. So a value that the base lists later reaches it, and one that the
base forgets leaves no copy in it.
"""

from collections.abc import Mapping, Sequence

from edge_cll.errors import InputError
from edge_cll.examples import Example, Listing
from edge_cll.model.slots.definition import Definition
from edge_cll.model.state import Snapshot
from edge_cll.store.profile_store import LaidSlot
from edge_cll.store.profiles import OwnSlot
from edge_cll.teaching.slots import SlotEdit, edited, joined_lists, list_additions
from edge_cll.wording import quoted


def with_edit(own: OwnSlot, edit: SlotEdit) -> OwnSlot:
    """Return what a profile has said about a slot, after one more edit."""
    own = own._replace(type=edit.type or own.type)
    if edit.closed or not edit.add:
        own = own._replace(closed=edit.closed)
    if edit.values is not None:
        values = joined_lists([own.values, edit.values] if edit.add else [edit.values])
        own = own._replace(values=values, replaces_values=own.replaces_values or not edit.add)
    if edit.patterns is not None:
        patterns = [*own.patterns, *edit.patterns] if edit.add else edit.patterns
        own = own._replace(
            patterns=list(dict.fromkeys(patterns)),
            replaces_patterns=own.replaces_patterns or not edit.add,
        )
    return own


def laid_slots(
    base: Snapshot,
    slots: Mapping[str, OwnSlot],
    examples: Sequence[Example],
    earlier: Mapping[str, LaidSlot],
) -> dict[str, LaidSlot]:
    """Return the slots that a profile changes, with the values that its examples' markup gives.

    Those are listed for as long as their example is kept, so forgetting it takes them along.
    """
    marked, _ = list_additions(base, examples, ())
    laid = {}
    for name in dict.fromkeys([*slots, *marked]):
        own, listing = slots.get(name, OwnSlot()), marked.get(name, Listing(name))
        sources = (base.setup.slots.get(name), own, listing)
        if name in earlier and earlier[name].sources == sources:
            laid[name] = earlier[name]
            continue
        under = base.setup.definitions([name])[name]
        try:
            laid[name] = LaidSlot(
                sources, *edited(base.encoder, name, under, _edit_of(under, own, listing))
            )
        except InputError as error:  # The base's list may have grown. The profile must still open.
            problem = f"the profile's definition of the slot {quoted(name)} cannot be used: {error}"
            laid[name] = LaidSlot(sources, under, [], problem)
    return laid


def slot_warnings(before: Mapping[str, LaidSlot], after: Mapping[str, LaidSlot]) -> list[str]:
    """Return the warnings of the slots that a change has laid anew, and refuse an unusable one."""
    changed = [own for name, own in after.items() if own is not before.get(name)]
    for own in changed:
        if own.problem:
            raise InputError(own.problem)
    return [warning for own in changed for warning in own.warnings]


def _edit_of(under: Definition, own: OwnSlot, marked: Listing) -> SlotEdit:
    """Return the one edit that turns the base's definition into the profile's."""
    values = {} if own.replaces_values else under.values()
    patterns = () if own.replaces_patterns else under.patterns
    return SlotEdit(
        type=own.type,
        values=joined_lists([values, own.values, marked.values]),
        patterns=[*patterns, *own.patterns],
        closed=under.closed if own.closed is None else own.closed,
    )
