"""The copy of a store in memory, kept in step with what other threads and processes write."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from edge_cll.encoder import Encoder
from edge_cll.errors import StoreError, StoreNotFoundError
from edge_cll.founding import Foundation
from edge_cll.network.weights import EncoderWeights
from edge_cll.state import Base, Knowledge
from edge_cll.store import Store
from edge_cll.teaching import Lesson


@dataclass(frozen=True)
class Snapshot:
    """A learner at one revision, which is None until its store has been written."""

    revision: str | None
    base: Base
    knowledge: Knowledge
    encoder: Encoder


class Replica:
    def __init__(self, path: Path | None) -> None:
        self._store = Store(path)
        self._lock = threading.Lock()
        self._snapshot: Snapshot | None = None
        self._unsaved: EncoderWeights | None = None
        self._closed = False

    def open(self) -> Snapshot | None:
        """The store's present state, or None if there is no store yet."""
        with self._lock, self._store.transaction():
            return self._refresh()

    def found(self, parts: Foundation, memory: int) -> None:
        """Start as an empty learner. The first `change` creates its store."""
        self._snapshot = Snapshot(
            None, replace(parts.base, memory=memory), Knowledge(), parts.encoder
        )
        self._unsaved = parts.weights

    def current(self) -> Snapshot:
        """The latest state, without waiting for a thread that is in the middle of a change."""
        self._check_open()
        if self._lock.acquire(blocking=False):
            try:
                with self._store.transaction():
                    self._refresh()
            finally:
                self._lock.release()
        assert self._snapshot is not None
        return self._snapshot

    def change(self, expected: Base, lesson: Callable[[Snapshot], Lesson]) -> Lesson:
        """Apply `lesson` to the latest state and save the result, all in one transaction."""
        with self._lock:
            self._check_open()
            with self._store.transaction(write=True):
                before = self._refresh()
                assert before is not None
                if before.base.identity != expected.identity:
                    raise StoreError(
                        f"another process gave {self._store.path} a different encoder; try again"
                    )
                result = lesson(before)
                if before.revision is None:
                    assert self._unsaved is not None
                    self._store.create(before.base, self._unsaved)
                if result.knowledge is not before.knowledge:
                    self._store.write(result.knowledge)
                revision = self._store.revision()
            self._snapshot = replace(before, revision=revision, knowledge=result.knowledge)
            self._unsaved = None
            return result

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._store.close()

    def _check_open(self) -> None:
        if self._closed:
            raise StoreError("this Learner is closed; open a new one")

    def _refresh(self) -> Snapshot | None:
        revision, known = self._store.revision(), self._snapshot
        if revision == (known.revision if known else None):
            return known
        if revision is None:
            raise StoreNotFoundError(f"{self._store.path} has been emptied; open it again")
        base = self._store.read_base()
        same = known and known.base.identity == base.identity
        encoder = known.encoder if known and same else self._load_encoder()
        self._snapshot = Snapshot(revision, base, self._store.read_knowledge(), encoder)
        return self._snapshot

    def _load_encoder(self) -> Encoder:
        weights = self._store.read_weights()
        try:
            return Encoder(weights)
        except Exception as error:  # `tokenizers` and ONNX Runtime raise plain `Exception`.
            raise StoreError(
                f"the encoder in {self._store.path} does not load ({type(error).__name__}); "
                "restore a backup, or teach a new store"
            ) from error
