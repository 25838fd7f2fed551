"""Start a new store."""

from dataclasses import replace

from edge_cll.learning.changes import Change
from edge_cll.learning.founding import foundation
from edge_cll.network.sources import DEFAULT
from edge_cll.replica import Replica


def create_store(replica: Replica, encoder: str | None, memory: int | None, saved: bool) -> None:
    """Unless it is `saved` now, its first change writes it."""
    parts = foundation(encoder or DEFAULT)
    replica.found(
        replace(parts.base, memory=memory or parts.base.memory), parts.encoder, parts.weights
    )
    if saved:
        replica.change(replica.current(), lambda now: Change(knowledge=now.knowledge))
