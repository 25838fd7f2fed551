"""The files in a folder or in a zip, read in the same way. A zip is never unpacked to the disk."""

import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from edge_cll.errors import InputError
from edge_cll.formats import lines
from edge_cll.formats.detection import Format

MAX_ZIP_BYTES = 100_000_000  # Both as it lies on the disk, and unpacked
MAX_ZIP_FILES = 50_000
_NOT_THE_USERS = ("__MACOSX", "node_modules")


class Files:
    """The files on the disk."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding

    def under(self, folder: Path) -> list[Path]:
        """Return the files in a folder and below it, without the hidden ones."""
        return [path for path in _visible(folder, folder.rglob("*")) if path.is_file()]

    def has(self, path: Path) -> bool:
        return os.path.isfile(path)

    def text(self, path: Path) -> str:
        return lines.read_text(path, self._encoding)


class ZippedFiles(Files):
    """The files in a zip, at the paths that they would have if it were a folder."""

    def __init__(self, path: Path, encoding: str) -> None:
        super().__init__(encoding)
        self._contents = _unpack(path)

    def under(self, folder: Path) -> list[Path]:
        return _visible(folder, (path for path in self._contents if path.is_relative_to(folder)))

    def has(self, path: Path) -> bool:
        return path in self._contents

    def text(self, path: Path) -> str:
        return lines.read_text(path, self._encoding, self._contents[path])


class File(NamedTuple):
    """A file's text and format, and where to find the files beside it."""

    path: Path
    text: str
    format: Format | None
    home: Files


def _visible(folder: Path, paths: Iterable[Path]) -> list[Path]:
    return sorted(
        path
        for path in paths
        if not any(
            part.startswith(".") or part in _NOT_THE_USERS
            for part in path.relative_to(folder).parts
        )
    )


def _unpack(path: Path) -> dict[Path, bytes]:
    from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

    try:
        _check_size(path, path.stat().st_size)
        with ZipFile(path) as archive:
            members = archive.infolist()
            _check_size(path, sum(member.file_size for member in members), len(members))
            contents = {}
            for member in members:
                # The other methods cannot be stopped at a size.
                if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.flag_bits & 1:
                    raise BadZipFile("it has a password, or an unusual compression")
                name = member.filename.replace("\\", "/").lstrip("/")
                if name and not name.endswith("/"):
                    with archive.open(member) as file:
                        # One that is longer than it says stops here, and fails its checksum.
                        contents[path / name] = file.read(member.file_size + 1)
            return contents
    except InputError:
        raise
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"cannot read {path}: {cause}; check the path and the file") from error
    except (BadZipFile, EOFError, ValueError, NotImplementedError, zlib.error) as error:
        raise InputError(
            f"cannot read {path}: {error}; export it again, or unpack it and name the folder"
        ) from error


def _check_size(path: Path, size: int, count: int = 0) -> None:
    if size > MAX_ZIP_BYTES or count > MAX_ZIP_FILES:
        raise InputError(
            f"{path} is past the limit for a zip, which is {MAX_ZIP_BYTES:,} bytes unpacked and "
            f"{MAX_ZIP_FILES:,} files; if you trust it, unpack it and name the folder"
        )
