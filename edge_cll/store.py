"""The SQLite file that holds a whole learner. docs/store.md describes its format."""

import json
import os
import sqlite3
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from edge_cll.arrays import Array
from edge_cll.errors import StoreError
from edge_cll.examples import Example
from edge_cll.network.tuning import Trainable, Tuning
from edge_cll.network.weights import Architecture, EncoderWeights
from edge_cll.state import Base, Centroid, Encoded, Knowledge

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"eCLL", "big")
WAIT_SECONDS = 60

_SCHEMA = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE arrays (part TEXT NOT NULL, name TEXT NOT NULL, dtype TEXT NOT NULL,
       shape TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (part, name))""",
    "CREATE TABLE intents (id INTEGER PRIMARY KEY, name TEXT NOT NULL, taught INTEGER NOT NULL)",
    """CREATE TABLE sentences (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, text TEXT NOT NULL,
       intents TEXT NOT NULL, correction INTEGER NOT NULL, tokens TEXT NOT NULL,
       vector BLOB NOT NULL)""",
    """CREATE TABLE centroids (id INTEGER PRIMARY KEY, weight INTEGER NOT NULL,
       counts TEXT NOT NULL, vector BLOB NOT NULL)""",
    f"PRAGMA application_id = {APPLICATION_ID}",
)
_ADVICE = {
    "locked": "another process is writing to it; try again",
    "readonly": "make the file and its folder writable, or teach a copy",
    "full": "free some space and try again",
    "I/O": "check the disk and its free space",
    "unable to open": "check the path and its permissions",
    "not a database": "it is not an edge-cll store; give another path",
}
_DAMAGED = "it is damaged; restore a backup, or teach a new store"


class Store:
    """One connection, for one thread at a time. With no path the store lives in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    @contextmanager
    def transaction(self, write: bool = False, create: bool = False) -> Iterator[None]:
        """All reads and writes happen in one. Only `create` makes a missing file."""
        with self._errors():
            self._connect(create)
        if self._connection is None:
            yield
            return
        try:
            with self._errors():
                self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield
            with self._errors():
                self._connection.commit()
        finally:
            self._connection.rollback()

    def stamp(self) -> tuple[int, int] | None:
        """A cheap sign of change: it differs once another connection has written.

        It is None when there is nothing to go by, such as when the file has been replaced.
        """
        try:
            if self._connection and self.path and self.path.stat().st_ino == self._inode:
                return self._inode, self._run("PRAGMA data_version").fetchone()[0]
        except (OSError, sqlite3.Error):
            pass  # The next transaction reports the cause.
        return None

    def revision(self) -> str | None:
        """A mark that every write changes, or None while there is no store."""
        if self._connection is None:
            return None
        with self._errors():
            [(application,)] = self._run("PRAGMA application_id")
            if application != APPLICATION_ID:
                if application or self._run("SELECT 1 FROM sqlite_master").fetchone():
                    raise StoreError(
                        f"{self.path} is another program's database; give another path"
                    )
                return None
            [(version,)] = self._run("PRAGMA user_version")
            if version > FORMAT:
                raise StoreError(
                    f"{self.path} has format {version}, and this edge-cll reads up to {FORMAT}; "
                    "install a newer edge-cll"
                )
            return str(self._setting("revision"))

    def create(self, base: Base, weights: EncoderWeights) -> None:
        with self._errors():
            for statement in _SCHEMA:
                self._run(statement)
        self.write_encoder(base, Tuning(), weights)

    def write_encoder(self, base: Base, tuning: Tuning, weights: EncoderWeights | None) -> None:
        """Without `weights`, the base weights stay."""
        with self._errors():
            self._mark_written()
            if weights:
                self._set("architecture", asdict(weights.architecture))
                self._set("tokenizer", weights.tokenizer)
                self._write_arrays("encoder", weights.arrays)
            self._set("identity", base.identity)
            self._set("tuning", base.tuning)
            self._set("memory", base.memory)
            self._set("separators", list(base.separators.items()))
            self._write_arrays("counter", base.counter)
            self._write_arrays("difference", tuning.difference)
            self._write_arrays("tuned", tuning.rounded)
            self._write_sentences("background", base.background)

    def write(self, knowledge: Knowledge) -> None:
        with self._errors():
            self._mark_written()
            self._run("DELETE FROM intents")
            self._run("DELETE FROM centroids")
            for name, taught in knowledge.taught.items():
                self._run("INSERT INTO intents VALUES (NULL, ?, ?)", name, taught)
            for centroid in knowledge.centroids:
                row = (centroid.weight, json.dumps(centroid.counts), _blob(centroid.vector))
                self._run("INSERT INTO centroids VALUES (NULL, ?, ?, ?)", *row)
            self._write_sentences("example", knowledge.stored)
            self._write_sentences("name", knowledge.names)
            self._write_arrays("readout", knowledge.readout)

    def read_base(self) -> Base:
        with self._errors():
            return Base(
                identity=self._setting("identity"),
                encoder=self._setting("architecture")["name"],
                memory=self._setting("memory"),
                background=self._read_sentences("background"),
                separators=dict(self._setting("separators")),
                counter=self._read_arrays("counter"),
                tuning=self._setting("tuning", absent=""),
            )

    def read_weights(self) -> EncoderWeights:
        """The encoder as it is run: the base, less what SCN has replaced."""
        return self._read_weights("encoder", "tuned")

    def read_trainable(self) -> Trainable:
        with self._errors():
            return Trainable(self._read_weights("encoder"), self._read_arrays("difference"))

    def read_knowledge(self) -> Knowledge:
        with self._errors():
            centroids = self._run("SELECT weight, counts, vector FROM centroids ORDER BY id")
            return Knowledge(
                taught=dict(self._run("SELECT name, taught FROM intents ORDER BY id")),
                stored=self._read_sentences("example"),
                centroids=tuple(
                    Centroid(np.frombuffer(vector, "<f4"), weight, json.loads(counts))
                    for weight, counts, vector in centroids
                ),
                names=self._read_sentences("name"),
                readout=self._read_arrays("readout"),
            )

    def copy_to(self, target: Path) -> None:
        """Write a whole copy under a name that is free, or leave nothing. Call it in a read."""
        assert self._connection is not None
        try:
            if target.exists():
                raise StoreError(f"{target} exists already; give the backup a new name")
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                partial = Path(scratch) / "partial"
                partial.touch(0o600)
                with closing(sqlite3.connect(partial)) as copy:
                    self._connection.backup(copy)
                partial.replace(target)
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", error)
            raise StoreError(
                f"cannot write the backup {target}: {cause}; check its folder and the free space"
            ) from error

    def _connect(self, create: bool) -> None:
        if self.path:
            exists = self.path.exists()
            if create and not exists:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            inode = self.path.stat().st_ino if exists or create else None
            if inode != self._inode:  # The file was removed, or another was moved over it.
                self.close()
            self._inode = inode
        if self._connection or (self.path and self._inode is None):
            return
        address = f"{self.path.as_uri()}?mode=rw" if self.path else ":memory:"
        self._connection = sqlite3.connect(
            address, WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        self._run("PRAGMA trusted_schema = OFF")
        self._run("PRAGMA temp_store = MEMORY")
        self._run("PRAGMA secure_delete = ON")  # Text that leaves memory leaves the file too.

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            problem = f"{error.strerror}; {_ADVICE['unable to open']}"
            raise StoreError(f"cannot use the store {self.path}: {problem}") from error
        except (sqlite3.Error, ValueError, TypeError, KeyError) as error:
            # Python 3.10 gives SQLite's errors no codes, only messages.
            advice = next((text for key, text in _ADVICE.items() if key in str(error)), _DAMAGED)
            raise StoreError(f"cannot use the store {self.path}: {error}; {advice}") from error

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        assert self._connection is not None
        return self._connection.execute(statement, values)

    def _mark_written(self) -> None:
        self._set("revision", uuid.uuid4().hex)
        self._run(f"PRAGMA user_version = {FORMAT}")  # Format 2 only adds to format 1.

    def _setting(self, name: str, absent: object = None) -> Any:
        found = self._run("SELECT value FROM settings WHERE name = ?", name).fetchone()
        return absent if found is None and absent is not None else json.loads(found[0])

    def _read_weights(self, *parts: str) -> EncoderWeights:
        with self._errors():
            arrays: dict[str, Array] = {}
            for part in parts:
                arrays.update(self._arrays(part))
            architecture = Architecture(**self._setting("architecture"))
            return EncoderWeights(architecture, self._setting("tokenizer"), arrays)

    def _set(self, name: str, value: object) -> None:
        self._run("REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))

    def _write_arrays(self, part: str, arrays: Mapping[str, Array]) -> None:
        self._run("DELETE FROM arrays WHERE part = ?", part)
        for name, array in arrays.items():
            row = (part, name, array.dtype.str, json.dumps(array.shape), array.tobytes())
            self._run("INSERT INTO arrays VALUES (?, ?, ?, ?, ?)", *row)

    def _read_arrays(self, part: str) -> dict[str, Array]:
        return dict(self._arrays(part))

    def _arrays(self, part: str) -> Iterator[tuple[str, Array]]:
        rows = self._run("SELECT name, dtype, shape, data FROM arrays WHERE part = ?", part)
        for name, dtype, shape, data in rows:
            yield name, np.frombuffer(data, dtype).reshape(json.loads(shape))

    def _write_sentences(self, kind: str, sentences: Iterable[Encoded]) -> None:
        self._run("DELETE FROM sentences WHERE kind = ?", kind)
        for sentence in sentences:
            example = sentence.example
            self._run(
                "INSERT INTO sentences VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                *(kind, example.text, json.dumps(example.intents), example.correction),
                *(json.dumps(sentence.ids), _blob(sentence.vector)),
            )

    def _read_sentences(self, kind: str) -> tuple[Encoded, ...]:
        columns = "text, intents, correction, tokens, vector"
        rows = self._run(f"SELECT {columns} FROM sentences WHERE kind = ? ORDER BY id", kind)
        return tuple(
            Encoded(
                Example(text, tuple(json.loads(intents)), bool(correction)),
                tuple(json.loads(tokens)),
                np.frombuffer(vector, "<f4"),
            )
            for text, intents, correction, tokens, vector in rows
        )


def _blob(vector: Array) -> bytes:
    return vector.astype("<f4", copy=False).tobytes()
