"""The copy of a store in memory, kept in step with what other threads and processes write."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from edge_cll.encoder.encoder import Encoder
from edge_cll.encoder.tuning import Trainable, Tuning
from edge_cll.encoder.weights import EncoderWeights
from edge_cll.errors import InputError, StoreError, StoreNotFoundError, warn
from edge_cll.forks import delaying_forks
from edge_cll.model.calibration import rescaled
from edge_cll.model.state import Change, Knowledge, Setup, Snapshot
from edge_cll.store.backups import restore_backup, write_backup
from edge_cll.store.database import Database, Stamp
from edge_cll.store.failures import decoding
from edge_cll.store.history import Step, step_back
from edge_cll.store.records import Records, open_records

AnyChange = TypeVar("AnyChange", bound=Change)
Result = TypeVar("Result")


class Store:
    """A learner's latest state, and the way to change it. With no path it lives in memory.

    Reads and writes have a connection and a lock each, so that no query waits behind a writer that
    is itself waiting for another process.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._reader = Records(Database(path))
        self._writer = Records(Database(path))
        self._reader_lock = threading.Lock()
        self._writer_lock = threading.Lock()
        self._snapshot: Snapshot | None = None
        self._stamp: Stamp | None = None  # The reader's, from before it read `_snapshot`
        self._unsaved_weights: EncoderWeights | None = None
        self._closed = False

    def open(self) -> Snapshot | None:
        """Return the store's present state, or None if there is no store yet."""
        with delaying_forks(), self._reader_lock:
            self._check_open()
            if self.path is None:  # No one else can write to a store in memory.
                return self._snapshot
            stamp = self._reader.database.stamp()
            if stamp is None or stamp != self._stamp:
                self._stamp = None
                with self._reader.database.transaction():
                    self._refresh()
                self._stamp = stamp
            return self._snapshot

    def found(self, setup: Setup, encoder: Encoder, weights: EncoderWeights) -> Snapshot:
        """Start as an empty learner, and return that. The first `change` creates its store."""
        self._snapshot = Snapshot(None, setup, Knowledge(), encoder)
        self._unsaved_weights = weights
        return self._snapshot

    def current(self) -> Snapshot:
        """Return the present state of a store that has been opened or founded."""
        snapshot = self.open()
        assert snapshot is not None
        return snapshot

    def change(
        self, start: Snapshot, make: Callable[[Snapshot], AnyChange], backup: Path | None = None
    ) -> AnyChange:
        """Save, in one transaction, what `make` makes of the latest state, and return that.

        It is tried on `start` before the store is locked or created, and again under the lock only
        if someone else has written since. `backup` gets the very state that is replaced.
        """
        with delaying_forks():
            change = make(start)
        with self._holding_writer(), ExitStack() as on_failure:
            with self._transaction(write=True, create=start.revision is None) as latest:
                before = start
                if latest.revision != start.revision:
                    before = latest
                    change = make(latest)
                if backup:
                    self._copy_file(backup)
                    on_failure.callback(backup.unlink)
                after = self._write(before, change)
            on_failure.pop_all()
            self._adopt(after)
        warn(*rescaled(before.knowledge, after.knowledge, after.setup))
        return change

    def undo(self, make: Callable[[Snapshot, Step, Trainable | None], Change]) -> str:
        """Take back the last step, and return what it was.

        `make` turns the present state and the step into the earlier state. If the step trained the
        encoder, it also gets the encoder from before.
        """
        with self._holding_writer():
            with self._transaction(write=True) as before:
                step, weights = self._pop_step()
                after = self._write(before, make(before, step, weights))
            self._adopt(after)
        return step.action

    def read(self, more: Callable[[Records], Result]) -> tuple[Snapshot, Result]:
        """Return the latest state, and what `more` reads from the store of that very state."""
        with self._holding_writer(), self._transaction() as latest, decoding(self.path):
            return latest, more(self._writer)

    def trainable(self) -> tuple[Snapshot, Trainable]:
        """Return the latest state, and its encoder as training needs it."""

        def read_weights(records: Records) -> Trainable:
            if self._unsaved_weights and records.revision() is None:
                return Trainable(self._unsaved_weights, {})
            return records.read_trainable()

        return self.read(read_weights)

    def backup(self, target: Path) -> None:
        """Copy the whole store to a new file."""
        self.open()
        if self.path:
            self._copy_file(target)
        else:
            with self._holding_writer(), self._transaction():
                write_backup(self._writer.database, target)

    def restore(self, file: Path) -> None:
        """Become a copy of the store in `file`. This store may be missing or damaged."""
        with self._holding_writer():
            # SQLite cannot change the page size of a database in memory, so that one starts anew.
            target = self._writer if self.path else Records(Database(None))
            snapshot, warnings = restore_backup(file, target.database)
            self._writer.database.close()
            self._writer = target
            self._adopt(snapshot)
        warn(*warnings)

    def close(self) -> None:
        with delaying_forks(), self._writer_lock, self._reader_lock:
            self._closed = True
            self._reader.database.close()
            self._writer.database.close()

    @contextmanager
    def _holding_writer(self) -> Iterator[None]:
        with delaying_forks(), self._writer_lock:
            self._check_open()
            yield

    @contextmanager
    def _transaction(self, write: bool = False, create: bool = False) -> Iterator[Snapshot]:
        """Yield the latest state, in a transaction of the writer's connection."""
        with self._writer.database.transaction(write=write, create=create):
            latest = self._latest(self._writer)
            assert latest is not None
            yield latest

    def _refresh(self) -> None:
        """Read what others have written, in a transaction of the reader's connection."""
        self._snapshot = self._latest(self._reader)

    def _latest(self, records: Records) -> Snapshot | None:
        known = self._snapshot
        revision = records.revision()
        if revision == (known.revision if known else None):
            return known
        if revision is None:
            raise StoreNotFoundError(f"the store {self.path} is gone; open a new Learner")
        return records.read_snapshot(known)

    def _write(self, before: Snapshot, change: Change) -> Snapshot:
        """Write what `change` changes, and return the state after it."""
        records = self._writer
        setup, knowledge = change.setup or before.setup, change.knowledge
        is_new = before.revision is None
        rewrites_knowledge = knowledge is not before.knowledge or change.final
        if not (is_new or rewrites_knowledge or change.setup):
            return before
        records.mark_written()
        if is_new:
            records.write_encoder(before.setup, Tuning(), self._unsaved_weights)
        if change.final:
            records.scrub(setup)
        elif change.action:
            step = step_back(
                change.action, before.setup, before.knowledge, setup, knowledge, change.renamed
            )
            records.history.push(step, setup.memory)
        encoder = before.encoder
        if change.new_encoder:
            encoder = change.new_encoder.encoder
            records.write_encoder(setup, change.new_encoder.tuning, change.new_encoder.weights)
        elif change.setup:
            records.write_settings(setup, before.setup)
        if rewrites_knowledge:
            records.write_knowledge(knowledge, None if is_new or change.final else before.knowledge)
        return Snapshot(records.revision(), setup, knowledge, encoder)

    def _pop_step(self) -> tuple[Step, Trainable | None]:
        with decoding(self.path):
            popped = self._writer.history.pop()
            if popped is None:
                raise InputError(
                    "there is nothing to undo; the history holds the last uses of `learn`, "
                    "`correct`, `rename` and `slot`, and `forget` and `upgrade` empty it"
                )
            step, difference = popped
            if not step.trained:
                return step, None
            return step, self._writer.read_trainable()._replace(difference=difference)

    def _adopt(self, saved: Snapshot) -> None:
        with self._reader_lock:
            self._snapshot = saved
            self._stamp = None
        self._unsaved_weights = None

    def _copy_file(self, target: Path) -> None:
        assert self.path is not None
        with open_records(self.path) as source:
            write_backup(source.database, target)

    def _check_open(self) -> None:
        if self._closed:
            raise StoreError("this Learner is closed; open a new one")
