"""A slot's list as users write it: a value a line, with its synonyms as `hallway=hall,corridor`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from edge_cll.errors import InputError, warn
from edge_cll.examples import MAX_VALUES, Origin, check_text, check_value, located, one_or_many
from edge_cll.formats import lines
from edge_cll.formats.rows import MAX_ROWS, describe_lines
from edge_cll.formats.writing import unescape_cell
from edge_cll.paths import PathLike, as_path
from edge_cll.wording import counted, quoted

_EQUALS = re.compile(r"(?<!\\)=")
_COMMA = re.compile(r"(?<!\\),")
_ESCAPE = re.compile(r"\\([=,])")
# A spreadsheet pads rows with empty cells. It puts quotes around a cell that has a delimiter.
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')
_PADDING = ",;\t "
_SECOND_CELL = re.compile(r'\t|^"(?:[^"]|"")*" *[,;]|[,;]"[^"]*"$')
# In a CSV file, a bare comma or semicolon parts cells too, unless it parts synonyms or words.
_SECOND_CSV_CELL = re.compile(r"[^=]*(?<!\\)[,;]\S")


def parse_value(line: str) -> tuple[str, tuple[str, ...]]:
    r"""Return the value and the synonyms in `hallway=hall,corridor`.

    A value may hold commas. `\=` and `\,` stand for those characters.
    """
    value, *rest = _EQUALS.split(check_text(line))
    if len(rest) > 1:
        raise InputError(
            f"{quoted(line)} has more than one equals sign; part synonyms with commas, "
            "and write \\= for a sign that belongs to the words"
        )
    value = check_value(_ESCAPE.sub(r"\1", value))
    synonyms = [_ESCAPE.sub(r"\1", part).strip() for part in _COMMA.split("".join(rest))]
    return value, tuple(dict.fromkeys(word for word in synonyms if word not in ("", value)))


def read_values(
    paths: PathLike | Iterable[PathLike], encoding: str = "utf-8"
) -> dict[str, tuple[str, ...]]:
    """Return each value in the files with its synonyms. A repeated value has all of them."""
    values: dict[str, dict[str, None]] = {}
    for path in map(as_path, one_or_many(paths)):
        is_csv = ".csv" in map(str.lower, path.suffixes)
        for origin, line in _value_lines(path, encoding):
            with located(origin):
                value, synonyms = parse_value(_only_cell(line, is_csv))
                values.setdefault(value, {}).update(dict.fromkeys(synonyms))
                if len(values) > MAX_VALUES:
                    raise InputError(
                        f"the list is past the limit of {MAX_VALUES:,} values; "
                        "keep those that are said most"
                    )
    return {value: tuple(synonyms) for value, synonyms in values.items()}


def _value_lines(path: Path, encoding: str) -> Iterator[tuple[Origin, str]]:
    """Yield the lines that are not blank or comments, without a spreadsheet's empty cells."""
    text = lines.read_text(path, encoding)
    if text.count("\n") > MAX_ROWS:
        raise InputError(f"{path} has too many lines for a list of at most {MAX_VALUES:,} values")
    comments, is_empty = [], True
    for origin, line in lines.numbered_lines(path, text):
        if lines.COMMENT.match(line):
            comments.append(origin)
        elif line.strip(f'{_PADDING}"') and not re.fullmatch("sep=[,;|]", line):
            is_empty = False
            yield origin, line if line.endswith("\\,") else line.rstrip(_PADDING)
    if is_empty:
        raise InputError(f"{path} holds no values; add one a line")
    if comments:
        warn(f"skipped {counted(len(comments), 'comment')} ({describe_lines(comments)})")


def _only_cell(line: str, is_csv: bool) -> str:
    """Return a line without the quotes that a spreadsheet adds, and refuse a second column."""
    if cell := _QUOTED_CELL.fullmatch(check_text(line)):
        return unescape_cell(cell[1].replace('""', '"'))
    if is_csv and line.startswith('"') and line.count('"') % 2:
        raise InputError(f"{quoted(line)} has no closing quote; keep each value on one line")
    if _SECOND_CELL.search(line) or (is_csv and _SECOND_CSV_CELL.match(line)):
        raise InputError(
            f"{quoted(line)} has more than one column; keep one, put quotes around a value "
            "with a comma, and write synonyms as hallway=hall,corridor"
        )
    return unescape_cell(line)
