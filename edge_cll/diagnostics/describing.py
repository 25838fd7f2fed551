"""What a store holds."""

from dataclasses import dataclass, replace

from edge_cll.diagnostics.devices import Device, describe_device
from edge_cll.model.state import Snapshot
from edge_cll.store.profile_store import Fitted, ProfileStore
from edge_cll.store.profiles import profile_names
from edge_cll.store.records import Records
from edge_cll.store.store import Store
from edge_cll.teaching.slots import slot_names


@dataclass(frozen=True)
class Contents:
    """`departed` examples have left memory. `undo` says what it would take back, latest first.

    For a `profile`, the figures of the memory and the history are its own.
    """

    path: str | None
    format: int
    size: int
    encoder: str
    intents: int
    memory: int
    stored: int
    corrections: int
    departed: int
    threshold: float
    updates: int
    undo: list[str]
    reads_stance: bool  # Whether the encoder tells a request from a prohibition and a mention
    splits_commands: bool  # Whether it has the command head, which finds where a command starts
    slots: int  # How many are marked, fixed or defined
    listed_values: int  # In all the slots' lists, without synonyms
    profiles: int  # How many the store has
    recipe: str
    profile: str | None = None


@dataclass(frozen=True)
class Info:
    store: Contents | None
    device: Device


def describe(store: Store) -> Info:
    """Return what the store holds, and what this device can train."""
    if isinstance(store, ProfileStore):
        fitted, facts = store.read_fitted(_read_file)
        contents = _as_profile(_contents(store, fitted.snapshot, *facts), store.name, fitted)
    else:
        now, facts = store.read(_read_file)
        contents = _contents(store, now, *facts)
    return Info(contents, describe_device())


def _read_file(records: Records) -> tuple[int, int, list[str], int]:
    profiles = len(profile_names(records.tables))
    return records.format(), records.size(), records.read_actions(), profiles


def _contents(
    store: Store, now: Snapshot, format: int, size: int, actions: list[str], profiles: int
) -> Contents:
    setup, knowledge = now.setup, now.knowledge
    return Contents(
        path=str(store.path) if store.path else None,
        format=format,
        size=size,
        encoder=setup.encoder,
        intents=len(knowledge.taught),
        memory=setup.memory,
        stored=len(knowledge.stored),
        corrections=sum(row.example.correction for row in knowledge.stored),
        departed=sum(centroid.weight for centroid in knowledge.centroids),
        threshold=now.threshold,
        updates=setup.updates,
        undo=actions,
        reads_stance=bool(setup.stance),
        splits_commands=bool(setup.command_head),
        slots=len(slot_names(now)),
        listed_values=sum(definition.size for definition in setup.slots.values()),
        profiles=profiles,
        recipe=setup.recipe,
    )


def _as_profile(contents: Contents, name: str, now: Fitted) -> Contents:
    from edge_cll.teaching.profiles.fitting import memory_of

    examples = now.profile.examples
    return replace(
        contents,
        profile=name,
        memory=memory_of(now.profile),
        stored=len(examples),
        corrections=sum(example.correction for example in examples),
        departed=0,
        undo=[step.action for step in now.profile.history],
    )
