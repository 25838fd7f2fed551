"""A profile as the store keeps it: text and settings, in one row of the table `profiles`."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from edge_cll.errors import InputError
from edge_cll.examples import make_example
from edge_cll.model.slots.definition import TYPES
from edge_cll.results import ProfileExample, ProfileInfo
from edge_cll.store.failures import UnreadableStoreError, decoding, explaining_sqlite, short_cause
from edge_cll.store.records import Records
from edge_cll.store.tables import Tables


class OwnSlot(NamedTuple):
    """What a profile has said about a slot. What is None is as the base has it."""

    type: str | None = None
    closed: bool | None = None
    values: Mapping[str, Sequence[str]] = {}
    patterns: Sequence[str] = ()
    replaces_values: bool = False  # If false, `values` are added to the base's.
    replaces_patterns: bool = False


class ProfileStep(NamedTuple):
    """A step of a profile's undo history. `record` is JSON, which only `undo` and `forget` read."""

    action: str
    sentences: int  # How many examples the record holds in full
    record: str


@dataclass(frozen=True)
class Profile:
    """One person's examples and settings. Nothing in it depends on the encoder."""

    revision: str | None = None  # New at each write, and None until the first
    examples: tuple[ProfileExample, ...] = ()  # Oldest first
    threshold: float | None = None  # None for the base's
    thresholds: Mapping[str, float] = field(default_factory=dict)
    memory: int | None = None  # None for the default
    slots: Mapping[str, OwnSlot] = field(default_factory=dict)
    history: tuple[ProfileStep, ...] = ()  # Latest first
    damage: str | None = None  # Why its row does not load, in which case the rest is empty

    @property
    def intents(self) -> list[str]:
        """The intents of its examples, in order of first appearance."""
        return list(dict.fromkeys(name for example in self.examples for name in example.intents))

    def missing(self, base: Collection[str]) -> list[str]:
        """Return the intents that the base once had and now lacks, sorted."""
        return sorted({name for row in self.examples for name in row.shipped if name not in base})

    def personal(self, base: Collection[str]) -> list[str]:
        """Return the intents that are the profile's alone, sorted."""
        return sorted({name for name in self.intents if name not in base} - {*self.missing(base)})


def profile_names(tables: Tables) -> list[str]:
    """Return the names of the store's profiles, sorted."""
    if not tables.has("profiles"):
        return []
    query = "SELECT CAST(profile AS TEXT) FROM profiles ORDER BY profile"
    return [name for (name,) in tables.database.execute(query)]


def describe_profiles(records: Records) -> list[ProfileInfo]:
    """Return a summary of each profile, without fitting any."""
    base = records.read_taught()
    profiles = (
        (name, read_profile(records.tables, name)) for name in profile_names(records.tables)
    )
    return [
        ProfileInfo(
            name, len(own.examples), own.personal(base), own.missing(base), bool(own.damage)
        )
        for name, own in profiles
    ]


def read_profile(tables: Tables, name: str, known: Profile | None = None) -> Profile:
    """Return a profile, checked. It is empty if the store lacks it, and `known` if that is it.

    Damage is returned and not raised, since such a profile can still be listed and removed.
    """
    path = tables.database.path
    try:
        with decoding(path), explaining_sqlite(path):
            if known and known.revision == _read_revision(tables, name):
                return known
            rows = list(tables.read("profiles", name))
            if not rows:
                return Profile()
            [(revision, record, history)] = rows
            return _checked(_from_fields(revision, json.loads(record), json.loads(history)))
    except UnreadableStoreError as error:
        cause = short_cause(error.__cause__) if error.__cause__ else "it fails its checksum"
        # SQLite goes on to quote the text that it cannot decode, which is the person's own.
        return Profile(revision="damaged", damage=cause.partition(" with text ")[0])


def write_profile(tables: Tables, name: str, profile: Profile) -> None:
    """Replace a profile's row or, if the profile has no revision, delete it."""
    if profile.revision is None:
        tables.delete("profiles", name)
        return
    record = {
        "examples": [example_fields(example) for example in profile.examples],
        "threshold": profile.threshold,
        "thresholds": profile.thresholds,
        "memory": profile.memory,
        "slots": profile.slots,
    }
    row = (profile.revision, json.dumps(record), json.dumps(profile.history))
    tables.write("profiles", [row], name)


def example_fields(example: ProfileExample) -> list[Any]:
    """Return an example as a list for JSON."""
    return [example.text, example.intents, example.correction, example.shipped, *example.slots]


def example_from(fields: Sequence[Any]) -> ProfileExample:
    """Return the example that `example_fields` gave, checked as a user's is."""
    text, intents, correction, shipped, *spans = fields
    return ProfileExample.of(make_example(text, intents, bool(correction), slots=spans), shipped)


def _read_revision(tables: Tables, name: str) -> str | None:
    if not tables.has("profiles"):
        return None
    query = "SELECT revision FROM profiles WHERE profile = ?"
    return next((revision for (revision,) in tables.database.execute(query, name)), None)


def _from_fields(revision: str, record: Mapping[str, Any], history: Sequence[Any]) -> Profile:
    examples = []
    for number, fields in enumerate(record["examples"], 1):
        try:
            examples.append(example_from(fields))
        except InputError as error:
            raise ValueError(f"example {number} is not valid") from error
    return Profile(
        revision=revision,
        examples=tuple(examples),
        threshold=record["threshold"],
        thresholds=dict(record["thresholds"]),
        memory=record["memory"],
        slots={name: OwnSlot(*own) for name, own in dict(record["slots"]).items()},
        history=tuple(ProfileStep(str(action), int(n), str(step)) for action, n, step in history),
    )


def _checked(profile: Profile) -> Profile:
    """Raise `ValueError` for values that no release writes, which a checksum alone lets pass."""
    thresholds = [profile.threshold or 0, *profile.thresholds.values()]
    if not ((profile.memory or 1) >= 1 and all(0 <= threshold <= 1 for threshold in thresholds)):
        raise ValueError("a setting is out of range")
    if not all(own.type in (None, *TYPES) for own in profile.slots.values()):
        raise ValueError("a slot's type is not valid")
    for own in profile.slots.values():
        synonyms = (word for words in dict(own.values).values() for word in words)
        if not all(isinstance(text, str) for text in (*synonyms, *own.patterns)):
            raise ValueError("a slot's list is not valid")
    return profile
