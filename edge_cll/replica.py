"""The copy of a store in memory, kept in step with what other threads and processes write."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from edge_cll.dckpn.readout import Readout
from edge_cll.encoder import Encoder
from edge_cll.errors import StoreError, StoreNotFoundError
from edge_cll.founding import Foundation
from edge_cll.network.tuning import Trainable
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
    """Reads and writes have a connection each, so that no query waits behind a waiting writer."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._reader, self._reading = Store(path), threading.Lock()
        self._writer, self._writing = Store(path), threading.Lock()
        self._snapshot: Snapshot | None = None
        self._unsaved: EncoderWeights | None = None
        self._stamp: tuple[int, int] | None = None
        self._closed = False

    def open(self) -> Snapshot | None:
        """The store's present state, or None if there is no store yet."""
        with self._reading:
            self._check_open()
            if self.path is None:  # No one else can write to a store in memory.
                return self._snapshot
            stamp = self._reader.stamp()
            if stamp is None or stamp != self._stamp:
                self._stamp = None
                with self._reader.transaction():
                    self._snapshot = self._latest(self._reader)
                self._stamp = stamp
            return self._snapshot

    def found(self, parts: Foundation, memory: int) -> None:
        """Start as an empty learner. The first `change` creates its store."""
        self._snapshot = Snapshot(
            None, replace(parts.base, memory=memory), Knowledge(), parts.encoder
        )
        self._unsaved = parts.weights

    def current(self) -> Snapshot:
        snapshot = self.open()
        assert snapshot is not None
        return snapshot

    def change(
        self, start: Snapshot, lesson: Callable[[Snapshot], Lesson], backup: Path | None = None
    ) -> Lesson:
        """Save what `lesson` makes of the latest state, in one transaction.

        It is tried on `start` before the store is locked or created, and again under the lock only
        if someone else has written since. `backup` gets the very state that is replaced.
        """
        result = lesson(start)
        with self._writing, ExitStack() as on_failure:
            self._check_open()
            with self._writer.transaction(write=True, create=start.revision is None):
                before = self._latest(self._writer)
                assert before is not None
                if before.revision != start.revision:
                    result = lesson(before)
                if backup:
                    self._copy(backup)
                    on_failure.callback(backup.unlink)
                after = self._write(before, result)
            on_failure.pop_all()
            with self._reading:
                self._snapshot, self._stamp = after, None
            self._unsaved = None
        return result

    def trainable(self) -> tuple[Snapshot, Trainable]:
        """The latest state, with its encoder as training needs it."""
        with self._held() as snapshot:
            if snapshot.revision is None:
                assert self._unsaved is not None
                return snapshot, Trainable(self._unsaved, {})
            return snapshot, self._writer.read_trainable()

    def running(self) -> tuple[Snapshot, EncoderWeights]:
        """The latest state, with the weights that its encoder runs."""
        with self._held() as snapshot:
            return snapshot, self._writer.read_weights()

    def backup(self, target: Path) -> None:
        self.current()
        if self.path:
            self._copy(target)
        else:
            with self._writing:
                self._writer.copy_to(target)

    def close(self) -> None:
        with self._writing, self._reading:
            self._closed = True
            self._reader.close()
            self._writer.close()

    @contextmanager
    def _held(self) -> Iterator[Snapshot]:
        """The latest state, which no one changes while the writer's connection reads more of it."""
        with self._writing:
            self._check_open()
            with self._writer.transaction():
                snapshot = self._latest(self._writer)
                assert snapshot is not None
                yield snapshot

    def _write(self, before: Snapshot, lesson: Lesson) -> Snapshot:
        if before.revision is None:
            assert self._unsaved is not None
            self._writer.create(before.base, self._unsaved)
        if refit := lesson.refit:
            self._writer.write_encoder(refit.base, refit.tuning, refit.weights)
            before = replace(before, base=refit.base, encoder=refit.encoder)
        if lesson.knowledge is not before.knowledge:
            self._writer.write(lesson.knowledge)
        return replace(before, revision=self._writer.revision(), knowledge=lesson.knowledge)

    def _copy(self, target: Path) -> None:
        with closing(Store(self.path)) as source, source.transaction():
            source.revision()  # This first read takes the lock that holds writers off.
            source.copy_to(target)

    def _check_open(self) -> None:
        if self._closed:
            raise StoreError("this Learner is closed; open a new one")

    def _latest(self, store: Store) -> Snapshot | None:
        known, revision = self._snapshot, store.revision()
        if revision == (known.revision if known else None):
            return known
        if revision is None:
            raise StoreNotFoundError(f"the store {self.path} is gone; open a new Learner")
        base = store.read_base()
        try:
            same = known and known.base.encodes_as(base)
            encoder = known.encoder if known and same else Encoder(store.read_weights)
            knowledge = store.read_knowledge()
            if knowledge.stored:
                Readout.from_arrays(knowledge.readout)
        except StoreError:
            raise
        except Exception as error:  # `tokenizers` and ONNX Runtime raise plain `Exception`.
            raise StoreError(
                f"the store {self.path} is damaged, and does not load ({type(error).__name__}); "
                "restore a backup, or teach a new store"
            ) from error
        return Snapshot(revision, base, knowledge, encoder)
