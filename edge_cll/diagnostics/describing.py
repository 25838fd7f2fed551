"""What a store holds."""

from dataclasses import dataclass

from edge_cll.diagnostics.devices import Device, describe_device
from edge_cll.store.store import Store


@dataclass(frozen=True)
class Contents:
    """`departed` examples have left memory. `undo` says what it would take back, latest first."""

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
    slots: int  # How many are marked or defined
    listed_values: int  # In all the slots' lists, without synonyms


@dataclass(frozen=True)
class Info:
    store: Contents | None
    device: Device


def describe(store: Store) -> Info:
    """Return what the store holds, and what this device can train."""
    now, (format, size, actions) = store.read(
        lambda store: (store.format(), store.size(), store.read_actions())
    )
    setup, knowledge = now.setup, now.knowledge
    contents = Contents(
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
        slots=len({*now.slots, *setup.slots}),
        listed_values=sum(definition.size for definition in setup.slots.values()),
    )
    return Info(contents, describe_device())
