"""What every reader yields, and how to tell a user where those rows are."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from edge_cll.errors import InputError
from edge_cll.examples import Example, Listing, Origin
from edge_cll.wording import listed

MAX_ROWS = 1_000_000
UNKNOWN_ORIGIN = Origin("the files", 1)
# A message names this many lines of a file, counting a run such as 7-90 as one.
_MAX_LINES_SHOWN = 100
_MAX_PROBLEMS_SHOWN = 20
_LEADING_VALUE = re.compile(r"""^('.*?'|".*?") """)


class Row(NamedTuple):
    """An example as its file gives it, before the checks that all formats share."""

    origin: Origin
    text: str
    labels: tuple[str, ...]
    correction: bool = False
    slots: Sequence[Sequence[Any]] | None = None  # With None, the text may have markup.
    notice: str | None = None  # What was left out of the row, for a warning
    shipped: tuple[str, ...] = ()  # In a personal layer's line, the intents that its base had


class RasaList(NamedTuple):
    """A synonym, a lookup or a regex as its file gives it: a name, and the texts under it."""

    origin: Origin
    kind: str
    name: str
    entries: list[tuple[Origin, str]]


class BadRow(NamedTuple):
    """A row that cannot be read for sure. `problem` gives the cause, and what to do."""

    origin: Origin
    problem: str


class Ignored(NamedTuple):
    """Something that is in order but teaches no intent, such as a comment or a response."""

    origin: Origin
    kind: str


class Notice(NamedTuple):
    """A warning about something that was left out. Those with one message are given together."""

    origin: Origin
    message: str


# An `Example` or a `Listing` is one that its reader has already checked.
Item = Row | RasaList | Example | Listing | BadRow | Ignored | Notice


def check_row_count(path: Path, count: int) -> None:
    """Refuse too many rows. Readers call this with a cheap count, before they read any row."""
    if count > MAX_ROWS:
        raise InputError(f"{path} is past the limit of {MAX_ROWS:,} examples; split it")


def describe_bad_rows(rows: Iterable[BadRow]) -> list[str]:
    """Return a message for each kind of problem: its first row in full, and the others' lines."""
    kinds: dict[str, list[BadRow]] = defaultdict(list)
    for row in rows:
        kinds[_LEADING_VALUE.sub("", row.problem)].append(row)
    groups = list(kinds.values())
    messages = []
    for first, *others in groups[:_MAX_PROBLEMS_SHOWN]:
        message = f"{first.origin}: {first.problem}"
        if others:
            message += f" (likewise {describe_lines([row.origin for row in others])})"
        messages.append(message)
    if rest := [row.origin for group in groups[_MAX_PROBLEMS_SHOWN:] for row in group]:
        messages.append(f"there are other problems in {describe_lines(rest)}")
    return messages


def describe_lines(origins: Sequence[Origin]) -> str:
    """Return places in files in few words, such as "a.csv, lines 3, 7-9; b.csv, line 2"."""
    files: dict[str, set[int]] = defaultdict(set)
    for origin in origins:
        files[origin.file].add(origin.line)
    parts = []
    for file, lines in files.items():
        starts = sorted(line for line in lines if line - 1 not in lines)
        ends = sorted(line for line in lines if line + 1 not in lines)
        runs = [
            str(start) if start == end else f"{start}-{end}"
            for start, end in zip(starts, ends, strict=True)
        ]
        noun = "line" if len(lines) == 1 else "lines"
        parts.append(f"{file}, {noun} {listed(runs, _MAX_LINES_SHOWN)}")
    return "; ".join(parts)
