"""CSV and TSV, as spreadsheets save and open them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import Any

from edge_cll.errors import InputError
from edge_cll.examples import NO_INTENT, Example, Origin, check_text, located, make_example, quoted
from edge_cll.formats.layout import INTENT_NAMES, TEXT_NAMES, Layout, key, pick
from edge_cll.formats.lines import numbered_lines

DELIMITERS = "\t,;|"
# The header is sought in this many lines that are not blank.
HEADER_LINES = 30
# A spreadsheet would run these as formulas. An apostrophe in front keeps them text.
_SPECIAL = re.compile(rf"'*([=+\-@]|{re.escape(NO_INTENT)}$)")
_QUOTED = re.compile('"((?:[^"]|"")*)"')
_TRUTH = {"": False, "false": False, "no": False, "0": False, "true": True, "yes": True, "1": True}


@dataclass(frozen=True)
class _Table:
    """`line` is the header's, or 0 if there is none. Columns count from 0."""

    delimiter: str
    line: int
    header: list[str]
    text: int
    intents: list[int]
    width: int = 0  # Of the header, with the empty cells at its end

    @property
    def named(self) -> int:
        """How many columns there are, up to the last that has a name or a use."""
        return max(len(self.header), self.text + 1, *(column + 1 for column in self.intents))

    def cells(self, row: list[str], labels: Collection[str] = ()) -> list[str]:
        """Columns without a name may hold notes, but not what a bare comma pushed into them."""
        after_intent = self.text < max(self.intents, default=-1)
        notes = (
            after_intent and not any(row[self.width :]) and {*row[self.named :]}.isdisjoint(labels)
        )
        if (spare := next(filter(None, row[self.named :]), None)) and not notes:
            raise InputError(
                f"{quoted(spare)} stands beyond the last column; put quotes around a sentence "
                f"that holds {self.delimiter!r}"
            )
        return row + [""] * (self.named - len(row))


def has_header(text: str) -> bool:
    """Whether the text starts as a table of sentences and intents."""
    return any(_is_header(names) for _, _, names in _first_rows(text))


def _is_header(names: list[str]) -> bool:
    return not ({*names}.isdisjoint(TEXT_NAMES) or {*names}.isdisjoint(INTENT_NAMES))


def read_table(path: Path, text: str, layout: Layout) -> Iterator[Example]:
    table = _find_table(path, text, layout)
    rows, first = _rows(path, text, table.delimiter, table.line), table.intents[0]
    known = {row[first] for _, row in rows if row[first:] and not any(row[table.named :])} - {""}
    for origin, row in rows:
        names = [key(cell) for cell in row]
        if names[: len(table.header)] == table.header and table.line:
            continue  # Files that were joined repeat the header.
        with located(origin):
            if _is_header(names) and {*names} <= {"", *table.header, *TEXT_NAMES, *INTENT_NAMES}:
                raise InputError("this is a second header, unlike the first; split the file here")
            cells = table.cells(row, known)
            labels = _labels([cells[column] for column in table.intents], table, layout)
            mark = cells[table.header.index("correction")] if "correction" in table.header else ""
            if key(mark) not in _TRUTH:
                raise InputError(f"correction must be true, false or empty, not {quoted(mark)}")
        yield layout.example(origin, _unescaped(cells[table.text]), labels, _TRUTH[key(mark)])


def read_column(
    path: Path, text: str, intents: tuple[str, ...], layout: Layout
) -> Iterator[Example]:
    """The sentences of a table without intents: its text column or, with no header, its lines."""
    if layout.text_column is None and not _names_text(text):
        for origin, line in numbered_lines(path, text):
            with located(origin):
                whole = _QUOTED.fullmatch(check_text(line))
            yield make_example(
                whole[1].replace('""', '"') if whole else line, intents, origin=origin
            )
        return
    table = _find_table(path, text, layout, labelled=False)
    if len(table.header) == 1 and '\n"' not in text:
        table = replace(table, delimiter="\t")  # A typed list leaves its commas bare.
    for origin, row in _rows(path, text, table.delimiter, table.line):
        with located(origin):
            sentence = _unescaped(table.cells(row)[table.text])
        yield make_example(sentence, intents, origin=origin)


def to_table(examples: Iterable[Example], delimiter: str) -> str:
    """A sentence's second intent goes under `intent_2`, and so on."""
    rows = list(examples)
    most = max((1, *(len(row.intents) for row in rows)))
    output = io.StringIO()
    # Always in quotes: a spreadsheet that splits at semicolons must find no formula either.
    writer = csv.writer(output, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(["text", "intent", *(f"intent_{n}" for n in range(2, most + 1)), "correction"])
    for row in rows:
        names = [_escaped(name) for name in row.intents] or [NO_INTENT]
        text = _escaped(row.text.replace("\0", "").strip())
        writer.writerow([text, *names, *[""] * (most - len(names)), "true" * row.correction])
    return output.getvalue()


def _escaped(cell: str) -> str:
    return f"'{cell}" if _SPECIAL.match(cell) else cell


def _unescaped(cell: str) -> str:
    return cell.removeprefix("'") if _SPECIAL.match(cell) else cell


def _labels(cells: list[str], table: _Table, layout: Layout) -> list[str]:
    if not any(cells) and layout.none_label != "":
        raise InputError(
            f'the intent is empty; fill it in, write {NO_INTENT}, or pass --none-label ""'
        )
    first = table.intents[0]
    plural = table.header[first : first + 1] in (["intents"], ["labels"])
    if plural and cells[0].startswith("[") and cells[0].endswith("]"):  # As pandas writes a list
        return [name for name in re.split(r"""['",]""", cells[0][1:-1]) if name.strip()]
    if plural and not layout.separator and (found := re.search("[,;|+#]", cells[0])):
        raise InputError(
            f"{quoted(cells[0])} may be several intents; pass --separator '{found[0]}', "
            "or call the column intent"
        )
    return [_unescaped(cell) for cell in cells if cell and cell != NO_INTENT]


def _first_rows(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """The first lines with their numbers, as each delimiter would cut them into names."""
    filled = ((n, line) for n, line in enumerate(io.StringIO(text), 1) if line.strip(' \n",;\t'))
    for number, line in islice(filled, HEADER_LINES):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                [cells] = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
                names = [key(cell) for cell in cells]
                while names and not names[-1]:
                    names.pop()
                yield number, delimiter, names


def _names_text(text: str) -> bool:
    """Only in the first row, since "text" or "query" may well be a sentence."""
    rows = list(_first_rows(text))
    return any(line == rows[0][0] and {*names} & {*TEXT_NAMES} for line, _, names in rows)


def _find_table(path: Path, text: str, layout: Layout, labelled: bool = True) -> _Table:
    wanted = [(layout.text_names, "--text-column"), (layout.intent_names, "--intent-column")]
    wanted = wanted[: 1 + labelled]
    numbers = [int(names[0]) - 1 if names[0].isdecimal() else None for names, _ in wanted]
    if -1 in numbers:
        raise InputError("columns are numbered from 1")
    rows = list(_first_rows(text))
    if None not in numbers and (table := _numbered(rows, [at or 0 for at in numbers])):
        return table
    for line, delimiter, names in rows:
        pairs = list(zip(wanted, numbers, strict=True))
        if all({*names} & {*each} if at is None else at < len(names) for (each, _), at in pairs):
            with located(Origin(str(path), line)):
                columns = [_column(names, *each) if at is None else at for each, at in pairs]
            more = [at for at, name in enumerate(names) if re.fullmatch(r"intent_?\d+", name)]
            own = labelled and names[columns[1]] == "intent"
            width = text.split("\n", line)[line - 1].count(delimiter) + 1
            return _Table(delimiter, line, names, columns[0], columns[1:] + more * own, width)
    sought = " and ".join(f"for {' or '.join(names)}" for names, _ in wanted)
    raise InputError(
        f"{path} has no header with a column {sought}; give names or numbers with --text-column "
        "and --intent-column, or add --intent NAME for plain sentences"
    )


def _numbered(rows: list[tuple[int, str, list[str]]], columns: list[int]) -> _Table | None:
    """A header is known only by the usual names. Commas come last, as sentences have them."""
    wide = [row for row in rows if len(row[2]) > max(columns)]
    for line, delimiter, names in wide:
        usual = [
            names[at] in each for at, each in zip(columns, (TEXT_NAMES, INTENT_NAMES), strict=False)
        ]
        if usual[0] and (line == rows[0][0] or usual[1:] == [True]):
            return _Table(delimiter, line, names, columns[0], columns[1:])
    if not wide:
        return None
    votes = Counter(delimiter for _, delimiter, names in wide if len(names) > 1)
    chosen = max("\t;|,", key=votes.__getitem__)
    widths = sorted(len(names) for _, delimiter, names in wide if delimiter == chosen)
    return _Table(chosen, 0, [""] * median_low(widths or [1]), columns[0], columns[1:])


def _column(names: list[str], wanted: tuple[str, ...], option: str) -> int:
    name = pick(names, wanted, option)
    assert name is not None
    if names.count(name) > 1:
        raise InputError(f"two columns are called {name}; rename one, or give {option} its number")
    return names.index(name)


def _rows(path: Path, text: str, delimiter: str, skip: int) -> list[tuple[Origin, list[str]]]:
    """The rows that are not blank, after `skip` lines, each with the line that it starts on."""
    body = "".join(text.split("\n", skip)[skip:])
    # A TSV file without quoting may start one sentence with a quote, and end a later one with one.
    quotes_all = delimiter != "\t" or text.startswith('"')

    def parse(source: str, **dialect: Any) -> list[tuple[Origin, list[str]]]:
        reader = csv.reader(
            io.StringIO(source), delimiter=delimiter, skipinitialspace=True, strict=True, **dialect
        )
        rows, origin = [], Origin(str(path), skip + 1)
        try:
            for row in reader:
                if not quotes_all and any("\n" in cell and "\t" in cell for cell in row):
                    raise csv.Error("a quote runs over the end of the row")
                if any(cells := [cell.strip().lstrip("\ufeff") for cell in row]):
                    rows.append((origin, cells))
                origin = origin._replace(line=skip + reader.line_num + 1)
        except csv.Error as error:
            raise InputError(
                f"{origin}: the row cannot be read ({error}); a cell that starts with a quote "
                "must end with one, and quotes inside it are doubled"
            ) from None
        return rows

    with suppress(InputError):
        return parse(body)
    try:  # `csv` takes no spaces after a closing quote.
        return parse(re.sub(f'" +(?=[{delimiter}\n]|$)', '"', body))
    except InputError:
        if delimiter != "\t":
            raise
    return parse(body, quoting=csv.QUOTE_NONE)  # Many TSV files do no quoting.
