"""One SQLite connection to a store's file, and its transactions."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path, PurePath
from urllib.parse import quote

from edge_cll.errors import StoreError
from edge_cll.forks import close_before_forks
from edge_cll.paths import making_folder
from edge_cll.store.failures import decoding, explaining_sqlite, not_a_store

WAIT_SECONDS = 60
_PRAGMAS = (
    "page_size = 16384",  # For a new file: weights load in fewer reads.
    "trusted_schema = OFF",
    "temp_store = MEMORY",
    "secure_delete = ON",  # Text that leaves the tables leaves the file too.
    "synchronous = EXTRA",  # A commit is the journal's removal, which a power cut must not undo.
    "fullfsync = ON",  # On macOS, a plain fsync stops at the drive's cache.
)
_SQLITE_BUSY = 5  # Python 3.10 has no name for it.

Stamp = tuple[int, int]


class Database:
    """A connection for one thread at a time, opened when needed. With no path it is in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        # The file's size and times when `stamp` last asked SQLite, and the answer.
        self._last_stamp: tuple[tuple[int, int, int], Stamp] | None = None

    @property
    def exists(self) -> bool:
        """Whether the transaction in progress found a database."""
        return self._connection is not None

    def execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        assert self._connection is not None
        return self._connection.execute(statement, values)

    def insert(self, table: str, rows: Iterator[tuple[object, ...]]) -> None:
        """Add rows that have a value for each column, in place of any with the same key."""
        assert self._connection is not None
        if first := next(rows, None):
            statement = f"REPLACE INTO {table} VALUES ({', '.join('?' * len(first))})"
            self._connection.executemany(statement, chain([first], rows))

    def pragma(self, name: str) -> int:
        [(value,)] = self.execute(f"PRAGMA {name}")
        return int(value)

    @contextmanager
    def transaction(self, write: bool = False, create: bool = False) -> Iterator[None]:
        """Commit what the block does, or nothing. Only `create` makes a missing file."""
        with self._connected(create):
            if self._connection is None:
                yield
                return
            try:
                self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield
                self._connection.commit()
            finally:
                self._connection.rollback()
            if write:
                self._check_in_place()

    def copy_from(self, source: "Database") -> None:
        """Replace all that is here, in one transaction. `source` must be in a transaction too."""

        def stop_if_busy(status: int, remaining: int, total: int) -> None:
            if status == _SQLITE_BUSY:  # SQLite has waited already, and Python would never stop.
                raise sqlite3.OperationalError("database is locked")

        with self._connected(create=True):
            assert source._connection is not None and self._connection is not None
            source._connection.backup(self._connection, progress=stop_if_busy)
            self._check_in_place()

    def stamp(self) -> Stamp | None:
        """Return a value that changes when another connection writes, and is cheap to read.

        It is None when there is nothing to go by, such as when the file has been replaced.
        """
        if not (self._connection and self.path):
            return None
        try:
            now = time.time_ns()
            file = os.stat(self.path)
            if file.st_ino != self._inode:
                return None
            state = (file.st_size, file.st_mtime_ns, file.st_ctime_ns)
            if self._last_stamp and self._last_stamp[0] == state:
                return self._last_stamp[1]
            stamp = file.st_ino, self.pragma("data_version")
            [(journal,)] = self.execute("PRAGMA journal_mode")
        except (OSError, sqlite3.Error, UnicodeError):
            return None  # The next transaction reports the cause.
        # With a write-ahead log, which a user may turn on, a write leaves the file as it is.
        reliable = journal != "wal" and _shows_next_write(file, now)
        self._last_stamp = (state, stamp) if reliable else None
        return stamp

    def close(self) -> None:
        self._last_stamp = None
        if self._connection:
            self._connection.close()
            self._connection = None

    @contextmanager
    def _connected(self, create: bool) -> Iterator[None]:
        """Connect, if there is a file. What `create` makes is removed if it stays empty."""
        with explaining_sqlite(self.path), ExitStack() as cleanup:
            try:
                if self.path and create and not self.path.exists():
                    cleanup.enter_context(making_folder(self.path.parent))
                    cleanup.callback(self._remove_if_empty, self.path)
                    self.path.touch(0o600)
                elif self.path and create and self.path.is_file() and not self.path.stat().st_size:
                    self.path.chmod(0o600)  # An empty file that another program made
                if self.path is None or self._find_file(self.path):
                    self._connect()
            except OSError as error:
                raise StoreError(
                    f"cannot use the store {self.path}: {error.strerror}; "
                    "check the path, its permissions and the free space"
                ) from error
            yield

    def _find_file(self, path: Path) -> bool:
        """Return whether there is a file, and let go of one that was removed or replaced."""
        file = path.stat() if path.exists() else None
        if file and file.st_size == 1:  # SQLite would take it for empty, and write over it.
            raise not_a_store(path)
        inode = file.st_ino if file else None
        if inode != self._inode:
            self.close()
        self._inode = inode
        return file is not None

    def _connect(self) -> None:
        if self._connection:
            return
        self._connection = sqlite3.connect(
            file_uri(self.path) if self.path else ":memory:",
            timeout=WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        try:
            self._connection.set_authorizer(_refuse_stored_sql)
            with decoding(self.path):  # SQLite's message can quote a schema that is not UTF-8.
                for pragma in _PRAGMAS:
                    self.execute(f"PRAGMA {pragma}")
        except BaseException:
            self.close()
            raise
        if self.path:
            close_before_forks(self)

    def _remove_if_empty(self, path: Path) -> None:
        with suppress(OSError, sqlite3.Error), ExitStack() as cleanup:
            if self._connection:
                # This read undoes a write that failed, and its lock keeps others from committing.
                cleanup.callback(self._connection.rollback)
                self.execute("BEGIN")
                self.execute("SELECT 1 FROM sqlite_master").fetchall()
            if path.stat().st_size == 0:
                cleanup.pop_all()
                cleanup.callback(self.close)
                if os.name == "nt":  # Windows removes a file only if no one has it open.
                    self.close()
                path.unlink()

    def _check_in_place(self) -> None:
        """Fail if what was just committed went to a file that has lost its name."""
        if self.path and not (self.path.exists() and self.path.stat().st_ino == self._inode):
            raise StoreError(f"the store {self.path} was removed during the change; try again")


def file_uri(path: PurePath) -> str:
    """Return SQLite's address of a file that it may not create.

    Slashes are escaped too, since SQLite would read the server of a UNC path as a host, and refuse.
    """
    return f"file:{quote(os.fsencode(path), safe='')}?mode=rw"


def _refuse_stored_sql(action: int, *context: str | None) -> int:
    """Keep a stranger's file from running the SQL of its own views and triggers."""
    view_or_trigger = context[-1]
    return sqlite3.SQLITE_DENY if view_or_trigger else sqlite3.SQLITE_OK


def _shows_next_write(file: os.stat_result, now: int) -> bool:
    """Return whether any write from `now` on must change the file's time.

    One in the same tick as the last would not. A round time hints at a file system whose ticks are
    as long as FAT's two seconds. Windows may hold the time back while a writer has the file open.
    """
    tick = 3e9 if file.st_mtime_ns % 10_000_000 == 0 else 1e8
    return os.name == "posix" and now - file.st_mtime_ns > tick
