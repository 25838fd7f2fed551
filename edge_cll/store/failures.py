"""Turn what goes wrong with a store into one line that gives the cause and what to do."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge_cll.errors import StoreError

# Python 3.10 gives SQLite's errors no codes, so they are told apart by words in their messages.
_ADVICE = {
    "locked": "another process is writing to it; try again",
    "readonly": "make the file and its folder writable, or teach a copy",
    "disk is full": "free some space and try again",
    "I/O": "check the disk and its free space",
    "unable to open": "check the path and its permissions",
    "too big": "make the change in smaller batches",
}
_SIGNS_OF_DAMAGE = (
    "malformed",
    "unsupported file format",
    "not decode",
    "no such",
    "already exists",
    "values were supplied",
    "constraint failed",
    "datatype mismatch",
    "not authorized",
    "prohibited",
    "is a view",
)
# numpy raises `SyntaxError` for some names of a dtype.
_DATA_ERRORS = (ValueError, TypeError, LookupError, RecursionError, SyntaxError)


class UnreadableStoreError(StoreError):
    """The file's own bytes are at fault, and not the device, the path or another process."""


def damaged(path: Path | None, cause: str) -> UnreadableStoreError:
    return UnreadableStoreError(
        f"cannot use the store {path}: {cause}; it is damaged; "
        "put a backup in its place with `edge-cll restore FILE`, or teach a new store"
    )


def not_a_store(path: Path | None) -> UnreadableStoreError:
    return UnreadableStoreError(
        f"cannot use the store {path}: it is not an edge-cll store; give another path"
    )


def short_cause(error: BaseException) -> str:
    """Return an error's message on one short line."""
    return " ".join(str(error).split())[:200]


@contextmanager
def explaining_sqlite(path: Path | None) -> Iterator[None]:
    """Raise SQLite's errors as `StoreError`."""
    try:
        yield
    except sqlite3.Error as error:
        cause = short_cause(error)
        if "not a database" in cause:
            raise not_a_store(path) from error
        if any(sign in cause for sign in _SIGNS_OF_DAMAGE):
            raise damaged(path, cause) from error
        advice = next(
            (advice for words, advice in _ADVICE.items() if words in cause),
            "check the path and the disk",
        )
        raise StoreError(f"cannot use the store {path}: {cause}; {advice}") from error


@contextmanager
def decoding(path: Path | None) -> Iterator[None]:
    """Report a value of the wrong type or shape as damage. Use it only around reading."""
    try:
        yield
    except _DATA_ERRORS as error:
        cause = f"it does not load ({type(error).__name__}: {short_cause(error)})"
        raise damaged(path, cause) from error
