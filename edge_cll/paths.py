"""The paths that users give, and whole files written to them."""

import os
import tempfile
from pathlib import Path

from edge_cll.errors import InputError

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fspath(path):
        raise InputError(f"{repr(path)[:60]} is not a path; give a string or a Path")
    return Path(os.path.expanduser(path))


def write_file(path: Path, text: str) -> None:
    """All of it or nothing, readable by its owner alone since it holds what was taught."""
    try:
        target = Path(os.path.realpath(path))
        if target.exists():
            with target.open("rb") as old:
                if not target.is_file() or old.read(6) == b"SQLite":
                    raise InputError(f"{path} is a store or a device; name another file")
        with tempfile.TemporaryDirectory(prefix=".edge-cll-", dir=target.parent) as scratch:
            partial = Path(scratch, "partial")
            partial.touch(0o600)
            partial.write_bytes(text.encode(errors="backslashreplace"))
            partial.replace(target)
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}; check its folder and the free space"
        ) from error
