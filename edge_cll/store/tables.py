"""The store's format: tables in parts, each read back against a checksum."""

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np

from edge_cll.arrays import Array
from edge_cll.errors import StoreError
from edge_cll.store.database import Database
from edge_cll.store.failures import damaged

# Raise it when an earlier release would misread a store, or lose something by writing to it.
FORMAT = 7
APPLICATION_ID = int.from_bytes(b"eCLL", "big")
# SQLite copies each row whole, and refuses one of a billion bytes, so a large array takes several.
PIECE_BYTES = 1_000_000
_CHECKED_SINCE = 3
_BY_COLUMN = " by column"
_PIECE = " piece "

Row = tuple[Any, ...]


class _Table(NamedTuple):
    columns: str
    numbered: bool = False  # Its first column is an `id`, which keeps the rows' order.
    part_column: str | None = None  # The next column, if the table has several parts
    since: int = 1  # The format that brought it
    sorted_by: str | None = None  # The column that orders its rows, unless it is `numbered`

    @property
    def order(self) -> str:
        """The clause that puts its rows in order."""
        column = "id" if self.numbered else self.sorted_by
        return f"ORDER BY {column}" if column else ""

    def keys(self, part: str) -> list[str | None]:
        """Return the values that stand before a row's own."""
        keys: list[str | None] = [None] if self.numbered else []
        if self.part_column:
            keys.append(part)
        return keys

    def where(self, part: str) -> tuple[str, list[str]]:
        """Return the clause that selects a part, and its parameters."""
        return (f"WHERE {self.part_column} = ?", [part]) if part else ("", [])


_TABLES = {
    "settings": _Table("name TEXT PRIMARY KEY, value TEXT NOT NULL", part_column="name"),
    "arrays": _Table(
        """part TEXT NOT NULL, name TEXT NOT NULL, dtype TEXT NOT NULL, shape TEXT NOT NULL,
        data BLOB NOT NULL, PRIMARY KEY (part, name)""",
        part_column="part",
        sorted_by="name",
    ),
    "intents": _Table(
        "id INTEGER PRIMARY KEY, name TEXT NOT NULL, taught INTEGER NOT NULL", numbered=True
    ),
    "sentences": _Table(
        """id INTEGER PRIMARY KEY, kind TEXT NOT NULL, text TEXT NOT NULL, intents TEXT NOT NULL,
        correction INTEGER NOT NULL, tokens TEXT NOT NULL, vector BLOB NOT NULL""",
        numbered=True,
        part_column="kind",
    ),
    "centroids": _Table(
        """id INTEGER PRIMARY KEY, weight INTEGER NOT NULL, counts TEXT NOT NULL,
        vector BLOB NOT NULL""",
        numbered=True,
    ),
    "imports": _Table(
        "id INTEGER PRIMARY KEY, digest TEXT NOT NULL, intent TEXT NOT NULL", numbered=True, since=3
    ),
    "history": _Table(
        """step TEXT NOT NULL, action TEXT NOT NULL, size INTEGER NOT NULL,
        sentences INTEGER NOT NULL, record TEXT NOT NULL""",
        part_column="step",
        since=3,
    ),
    "marks": _Table(
        "id INTEGER PRIMARY KEY, example INTEGER NOT NULL, spans TEXT NOT NULL",
        numbered=True,
        since=5,
    ),
    "slots": _Table(
        """id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL, closed INTEGER NOT NULL,
        patterns TEXT NOT NULL, list BLOB NOT NULL""",
        numbered=True,
        since=5,
    ),
    "profiles": _Table(
        """profile TEXT PRIMARY KEY, revision TEXT NOT NULL, record TEXT NOT NULL,
        history TEXT NOT NULL""",
        part_column="profile",
        since=6,
    ),
    "checks": _Table(
        "part TEXT PRIMARY KEY, sum INTEGER NOT NULL", part_column="part", since=_CHECKED_SINCE
    ),
}


class Tables:
    """The tables of a database, for use in one of its transactions.

    A row here leaves out the table's `id` and the column that names its part. A table that has no
    such column is one part, named "". A part or a table that the file lacks reads as empty.
    """

    def __init__(self, database: Database) -> None:
        self.database = database

    def format(self) -> int:
        """Return the store's format, or 0 while there is no store."""
        path = self.database.path
        if not self.holds_store():
            return 0
        version = self.database.pragma("user_version")
        if version > FORMAT:
            raise StoreError(
                f"{path} has format {version}, and this edge-cll reads up to {FORMAT}; "
                "install a newer edge-cll"
            )
        if version < 1:
            raise damaged(path, f"it has format {version}")
        return version

    def holds_store(self) -> bool:
        """Return whether there is a store of any format, and refuse another program's database."""
        database = self.database
        if not database.exists:
            return False
        application = database.pragma("application_id")
        if application == APPLICATION_ID:
            return True
        if application or database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise StoreError(f"{database.path} is another program's database; give another path")
        return False

    def has(self, name: str) -> bool:
        """Return whether the store's format has this table."""
        return self.format() >= _TABLES[name].since

    def migrate(self) -> None:
        """Bring an empty or older store to `FORMAT`. Each format only adds to the one before."""
        version = self.format()
        if version == FORMAT:
            return
        for name, table in _TABLES.items():
            if table.since > version:
                self.database.execute(f"CREATE TABLE {name} ({table.columns})")
        if 0 < version < _CHECKED_SINCE:
            for name, part in self._parts():
                self.append(name, (), part)
        self.database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        self.database.execute(f"PRAGMA user_version = {FORMAT}")

    def verify(self) -> None:
        """Check the whole file, with the parts that only training and `undo` read."""
        database = self.database
        if database.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
            raise damaged(database.path, "it fails SQLite's integrity check")
        stored_sql = "SELECT 1 FROM sqlite_master WHERE type IN ('view', 'trigger')"
        if database.execute(stored_sql).fetchone():
            raise damaged(database.path, "it holds a view or a trigger")
        for name, part in self._parts():
            for _ in self.read(name, part):
                pass

    def read(self, name: str, part: str = "") -> Iterator[Row]:
        """Yield a part's rows. Its checksum is compared after the last one."""
        table, version = _TABLES[name], self.format()
        if version < table.since:
            return
        where, parameters = table.where(part)
        key_count = len(table.keys(part))
        total = 0
        for row in self.database.execute(
            f"SELECT * FROM {name} {where} {table.order}", *parameters
        ):
            total += _checksum(own := row[key_count:])
            yield own
        if version >= _CHECKED_SINCE and self._stored_checksum(name, part) not in (None, total):
            raise damaged(self.database.path, f"its table of {name} fails its checksum")

    def write(self, name: str, rows: Iterable[Row], part: str = "") -> None:
        """Replace a part's rows."""
        self.delete(name, part)
        self._insert(name, rows, part)

    def append(self, name: str, rows: Iterable[Row], part: str = "") -> None:
        """Add rows after those that a part has. One that has no checksum gets it."""
        so_far = self._stored_checksum(name, part)
        if so_far is None:
            so_far = sum(map(_checksum, self.read(name, part)))
        self._insert(name, rows, part, so_far)

    def delete(self, name: str, part: str = "") -> None:
        """Delete a part or, with none, all of the table's rows."""
        where, parameters = _TABLES[name].where(part)
        self.database.execute(f"DELETE FROM {name} {where}", *parameters)
        self.database.execute("DELETE FROM checks WHERE part = ?", f"{name} {part}")

    def rewrite(self, name: str) -> None:
        """Write a table's rows again as they are, which leaves no copy of a removed one.

        Deleting only some rows can leave such copies in the unused space of the table's pages. The
        rows stay in SQLite's memory meanwhile, since Python could not decode a damaged one.
        """
        self.database.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {name}")
        self.database.execute(f"DELETE FROM {name}")
        self.database.execute(f"INSERT INTO {name} SELECT * FROM temp.kept")
        self.database.execute("DROP TABLE temp.kept")

    def read_settings(self, names: Iterable[str]) -> dict[str, Any]:
        """Return those of the named settings that the store has."""
        return {
            name: json.loads(value) for name in names for (value,) in self.read("settings", name)
        }

    def read_setting(self, name: str) -> Any:
        """Return a setting that every store has."""
        return self.read_settings([name])[name]

    def write_setting(self, name: str, value: object) -> None:
        self.write("settings", [(json.dumps(value),)], name)

    def read_arrays(self, part: str) -> dict[str, Array]:
        """Return a part's arrays by name. They are read-only."""
        query = "SELECT name, length(data) FROM arrays WHERE part = ?"
        sizes: Counter[str] = Counter()
        for piece_name, size in self.database.execute(query, part):
            sizes[_whole_name(piece_name)] += size
        by_array = groupby(self.read("arrays", part), lambda row: _whole_name(row[0]))
        # Nothing is decoded until the last row has been read, and has passed the checksum.
        joined = {name: _joined(pieces, sizes[name]) for name, pieces in by_array}
        return {name: _array(*row) for name, row in joined.items()}

    def write_arrays(self, part: str, arrays: Mapping[str, Array]) -> None:
        """Replace a part's arrays.

        Each row takes the pages of the one that it replaces. If all were deleted first, SQLite
        would write those pages twice: once with zeros, and once with the new rows.
        """
        [(last_old,)] = self.database.execute("SELECT max(rowid) FROM arrays")
        rows = (row for name, array in arrays.items() for row in _array_rows(name, array))
        self._insert("arrays", rows, part)
        self.database.execute("DELETE FROM arrays WHERE part = ? AND rowid <= ?", part, last_old)

    def _parts(self) -> list[tuple[str, str]]:
        """Return the table and the name of each part that holds some of the learner."""
        parts = []
        for name, table in _TABLES.items():
            if name == "checks" or not self.has(name):
                continue
            if table.part_column:
                found = self.database.execute(f"SELECT DISTINCT {table.part_column} FROM {name}")
                parts += [(name, part) for (part,) in found]
            else:
                parts.append((name, ""))
        return parts

    def _insert(self, name: str, rows: Iterable[Row], part: str, so_far: int = 0) -> None:
        """Add rows, and give the part their checksum plus that of the rows that it has `so_far`."""
        keys, checksums = _TABLES[name].keys(part), [so_far]

        def checked(row: Row) -> Row:
            checksums.append(_checksum(row))
            return (*keys, *row)

        self.database.insert(name, map(checked, rows))
        self.database.execute("REPLACE INTO checks VALUES (?, ?)", f"{name} {part}", sum(checksums))

    def _stored_checksum(self, name: str, part: str) -> int | None:
        query = "SELECT sum FROM checks WHERE part = ?"
        found = self.database.execute(query, f"{name} {part}").fetchone()
        return found[0] if found else None


def _array_rows(name: str, array: Array) -> Iterator[Row]:
    """Yield an array's rows. A matrix keeps its order in memory, so that no start transposes it."""
    dtype = array.dtype.str
    if np.isfortran(array):
        dtype += _BY_COLUMN
    shape, data = json.dumps(array.shape), array.ravel("A").view(np.uint8).data
    yield name, dtype, shape, data[:PIECE_BYTES]
    for number, start in enumerate(range(PIECE_BYTES, len(data), PIECE_BYTES), 1):
        piece = data[start : start + PIECE_BYTES]
        yield f"{name}{_PIECE}{number:06}", dtype, shape, piece  # The names sort in order.


def _whole_name(piece_name: str) -> str:
    return piece_name.partition(_PIECE)[0]


def _joined(rows: Iterator[Row], size: int) -> Row:
    """Return the dtype, the shape and all `size` bytes of an array's rows, holding none twice."""
    _, dtype, shape, data = next(rows)
    if len(data) < size:
        pieces, data = chain([data], (row[-1] for row in rows)), np.empty(size, np.uint8).data
        start = 0
        for piece in pieces:
            data[start : start + len(piece)] = piece
            start += len(piece)
    return dtype, shape, data


def _array(dtype: str, shape: str, data: bytes | memoryview) -> Array:
    element_type, by_column, _ = str(dtype).partition(_BY_COLUMN)
    values = np.frombuffer(memoryview(data).toreadonly(), element_type)
    return values.reshape(json.loads(shape), order="F" if by_column else "C")


def _checksum(row: Row) -> int:
    """Return a row's CRC-32. SQLite notices damage to its own structure, but not to values."""
    *small, last = row
    if isinstance(last, bytes | memoryview):
        return zlib.crc32(last, zlib.crc32("".join(map(str, small)).encode()))
    return zlib.crc32("".join(map(str, row)).encode())
