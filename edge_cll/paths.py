"""The paths that users give, and whole files written to them."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge_cll.errors import InputError

PathLike = str | os.PathLike[str]
JETSON_FILE = Path("/etc/nv_tegra_release")  # Only a Jetson has it.
_SCRATCH, _STALE_SECONDS = ".edge-cll-scratch-", 86_400


def as_path(path: PathLike) -> Path:
    with suppress(TypeError, UnicodeError):
        if os.fspath(path) and b"\0" not in os.fsencode(path):
            return Path(os.path.expanduser(path))
    raise InputError(f"{repr(path)[:60]} is not a path; give a string or a Path")


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A private folder that is removed afterwards, as are those that killed runs left here."""
    import shutil  # Late, since a query needs neither.
    import tempfile

    for old in folder.glob(f"{_SCRATCH}*"):
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > _STALE_SECONDS:
                shutil.rmtree(old)
    with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=folder) as scratch:
        yield Path(scratch)


@contextmanager
def workshop(folder: Path) -> Iterator[Path]:
    """`scratch_in` a folder that may not be there yet."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_in(folder) as scratch:
            yield scratch
    except OSError as error:
        raise InputError(
            f"cannot work in {folder}: {error.strerror}; choose a folder that is writable"
        ) from error


def flush(path: Path) -> None:
    """Do this before a rename, or a power cut may leave an empty file under the new name."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def write_file(path: Path, text: str) -> None:
    """All of it or nothing, readable by its owner alone since it holds what was taught."""
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and (not target.is_file() or _is_database(target)):
            raise InputError(f"{path} is a store, a folder or a device; name another file")
        with scratch_in(target.parent) as scratch:
            partial = scratch / "partial"
            partial.touch(0o600)
            partial.write_bytes(text.encode(errors="backslashreplace"))
            flush(partial)
            partial.replace(target)
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}; check its folder and the free space"
        ) from error


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(6) == b"SQLite"
