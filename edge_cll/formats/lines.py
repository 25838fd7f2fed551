"""A file's text, and the two formats of one sentence a line: plain, and fastText's."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from edge_cll.errors import InputError
from edge_cll.examples import Origin
from edge_cll.formats.options import FileOptions
from edge_cll.formats.rows import BadRow, Ignored, Item, Row, check_row_count

MAX_FILE_CHARACTERS = 100_000_000
FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*)")
# "#1 hits" and "#help" are sentences, so the mark must stand apart.
COMMENT = re.compile(r"\s*(#+|//)( |$)")


def read_text(path: Path, encoding: str = "utf-8", content: bytes | None = None) -> str:
    """Return a file's text, with every line ending as a line feed. A `.gz` file is unpacked.

    `content` stands for a file that is not on the disk, such as one in a zip.
    """
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with (
            opener(path, "rt", encoding=encoding)
            if content is None
            else io.TextIOWrapper(io.BytesIO(content), encoding)
        ) as file:
            text = file.read(MAX_FILE_CHARACTERS + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {cause}; check the path and the file") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding} text; save it as UTF-8, or name its --encoding"
        ) from error
    except LookupError as error:
        raise InputError(f"{encoding} is not an encoding; try utf-16 or cp1252") from error
    if len(text) > MAX_FILE_CHARACTERS:
        raise InputError(
            f"{path} is past the limit of {MAX_FILE_CHARACTERS:,} characters; split the file"
        )
    if "\0" in text:
        raise InputError(f"{path} holds NUL bytes; save it as UTF-8 text, or name its --encoding")
    return text.lstrip("\ufeff")


def numbered_lines(path: Path, text: str) -> Iterator[tuple[Origin, str]]:
    """Yield the lines that are not blank, each after its origin."""
    file = str(path)
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.lstrip("\ufeff").strip():
            yield Origin(file, number), line


def check_line_count(path: Path, text: str) -> None:
    """Refuse a file of one row a line that has too many, before any of them is read."""
    check_row_count(path, sum(1 for _ in re.finditer(r"\S.*", text)))


def read_plain(path: Path, text: str) -> Iterator[Item]:
    """Yield a row without labels for each line."""
    check_line_count(path, text)
    for origin, line in numbered_lines(path, text):
        yield Ignored(origin, "comment") if COMMENT.match(line) else Row(origin, line, ())


def read_fasttext(path: Path, text: str, options: FileOptions) -> Iterator[Item]:
    """Yield a row for each line, whose `__label__NAME` words are its labels."""
    check_line_count(path, text)
    for origin, line in numbered_lines(path, text):
        labels = tuple(FASTTEXT_LABEL.findall(line))
        if COMMENT.match(line):
            yield Ignored(origin, "comment")
        elif labels or options.allows_empty_label:
            yield Row(origin, FASTTEXT_LABEL.sub("", line), labels)
        else:
            yield BadRow(origin, "the line has no label; start it with __label__NAME")
