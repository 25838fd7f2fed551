"""What a store holds."""

from dataclasses import dataclass

from edge_cll.dckpn.readout import threshold_of
from edge_cll.diagnostics.devices import Device, describe_device
from edge_cll.replica import Replica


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


@dataclass(frozen=True)
class Info:
    store: Contents | None
    device: Device


def describe(replica: Replica) -> Info:
    now, (format, size, actions) = replica.read(
        lambda store: (store.format(), store.size(), store.read_actions())
    )
    base, knowledge = now.base, now.knowledge
    contents = Contents(
        path=str(replica.path) if replica.path else None,
        format=format,
        size=size,
        encoder=base.encoder,
        intents=len(knowledge.taught),
        memory=base.memory,
        stored=len(knowledge.stored),
        corrections=sum(row.example.correction for row in knowledge.stored),
        departed=sum(centroid.weight for centroid in knowledge.centroids),
        threshold=threshold_of(base, knowledge),
        updates=base.updates,
        undo=actions,
    )
    return Info(contents, describe_device())
