"""A store's tables, in parts that are each written whole and read back against a checksum."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from edge_cll.arrays import Array
from edge_cll.database import Database
from edge_cll.errors import StoreError

FORMAT = 3
APPLICATION_ID = int.from_bytes(b"eCLL", "big")
# Each table's columns, the one that names its parts, and the format that brought it.
_TABLES = {
    "settings": ("name TEXT PRIMARY KEY, value TEXT NOT NULL", "name", 1),
    "arrays": (
        """part TEXT NOT NULL, name TEXT NOT NULL, dtype TEXT NOT NULL, shape TEXT NOT NULL,
        data BLOB NOT NULL, PRIMARY KEY (part, name)""",
        "part",
        1,
    ),
    "intents": ("id INTEGER PRIMARY KEY, name TEXT NOT NULL, taught INTEGER NOT NULL", "''", 1),
    "sentences": (
        """id INTEGER PRIMARY KEY, kind TEXT NOT NULL, text TEXT NOT NULL, intents TEXT NOT NULL,
        correction INTEGER NOT NULL, tokens TEXT NOT NULL, vector BLOB NOT NULL""",
        "kind",
        1,
    ),
    "centroids": (
        """id INTEGER PRIMARY KEY, weight INTEGER NOT NULL, counts TEXT NOT NULL,
        vector BLOB NOT NULL""",
        "''",
        1,
    ),
    "imports": ("id INTEGER PRIMARY KEY, digest TEXT NOT NULL, intent TEXT NOT NULL", "''", 3),
    "history": (
        """step TEXT NOT NULL, action TEXT NOT NULL, size INTEGER NOT NULL,
        sentences INTEGER NOT NULL, record TEXT NOT NULL""",
        "step",
        3,
    ),
    "checks": ("part TEXT PRIMARY KEY, sum INTEGER NOT NULL", "part", 3),
}
_CHECKED = _TABLES["checks"][2]


class Tables(Database):
    """A row here leaves out the table's `id` and the column that names its part."""

    def format(self) -> int:
        """0 while there is no store."""
        if self._connection is None:
            return 0
        with self._errors():
            [(application,)] = self._run("PRAGMA application_id")
            [(version,)] = self._run("PRAGMA user_version")
            if application != APPLICATION_ID:
                if application or self._run("SELECT 1 FROM sqlite_master").fetchone():
                    raise StoreError(
                        f"{self.path} is another program's database; give another path"
                    )
                return 0
            if version > FORMAT:
                raise StoreError(
                    f"{self.path} has format {version}, and this edge-cll reads up to {FORMAT}; "
                    "install a newer edge-cll"
                )
            if version < 1:
                raise ValueError(f"it has format {version}")
            return int(version)

    def _migrate(self) -> None:
        """Each format only adds to the one before."""
        if (version := self.format()) < FORMAT:
            for table, (columns, _, since) in _TABLES.items():
                if since > version:
                    self._run(f"CREATE TABLE {table} ({columns})")
            for table, (_, divider, since) in _TABLES.items():
                found = f"SELECT DISTINCT {divider} FROM {table}"
                for (part,) in list(self._run(found)) if since <= version < _CHECKED else ():
                    self._check(table, part, sum(map(_checksum, self._get(table, part))))
            self._run(f"PRAGMA application_id = {APPLICATION_ID}")
            self._run(f"PRAGMA user_version = {FORMAT}")

    def _get(self, table: str, part: str = "") -> Iterator[tuple[Any, ...]]:
        columns, divider, since = _TABLES[table]
        version, total = self.format(), 0
        if version < since:
            return
        lead = columns.startswith("id ") + (divider != "''")
        order = " ORDER BY id" * columns.startswith("id ")
        for row in self._run(f"SELECT * FROM {table} WHERE {divider} = ?{order}", part):
            total += _checksum(row[lead:])
            yield row[lead:]
        if version >= _CHECKED:
            kept = self._run("SELECT sum FROM checks WHERE part = ?", f"{table} {part}").fetchone()
            if kept and kept[0] != total:
                raise ValueError(f"its table of {table} fails its checksum")

    def _put(self, table: str, part: str, rows: Iterable[tuple[Any, ...]]) -> None:
        columns, divider, _ = _TABLES[table]
        lead = (None,) * columns.startswith("id ") + (part,) * (divider != "''")
        self._drop(table, part)
        total = 0
        for row in rows:
            total += _checksum(row)
            self._run(f"INSERT INTO {table} VALUES (?{', ?' * (len(lead + row) - 1)})", *lead, *row)
        self._check(table, part, total)

    def _check(self, table: str, part: str, total: int) -> None:
        self._run("INSERT INTO checks VALUES (?, ?)", f"{table} {part}", total)

    def _drop(self, table: str, part: str) -> None:
        divider = _TABLES[table][1]
        self._run(
            f"DELETE FROM {table}" + f" WHERE {divider} = ?" * bool(part), *[part] * bool(part)
        )
        self._run("DELETE FROM checks WHERE part = ?", f"{table} {part}")

    def _setting(self, name: str, *absent: object) -> Any:
        found = [json.loads(value) for (value,) in self._get("settings", name)]
        if not (found or absent):
            raise ValueError(f"it has no {name}")
        return (*found, *absent)[0]

    def _set(self, name: str, value: object) -> None:
        self._put("settings", name, [(json.dumps(value),)])

    def _arrays(self, part: str) -> Iterator[tuple[str, Array]]:
        for name, dtype, shape, data in self._get("arrays", part):
            yield name, np.frombuffer(data, dtype).reshape(json.loads(shape))

    def _put_arrays(self, part: str, arrays: Mapping[str, Array]) -> None:
        rows = ((name, a.dtype.str, json.dumps(a.shape), a.tobytes()) for name, a in arrays.items())
        self._put("arrays", part, rows)


def _checksum(row: tuple[Any, ...]) -> int:
    """SQLite notices damage to its own structure, but not to the values that it holds."""
    *small, last = row
    if isinstance(last, bytes):
        return zlib.crc32(last, zlib.crc32("".join(map(str, small)).encode()))
    return zlib.crc32("".join(map(str, row)).encode())
