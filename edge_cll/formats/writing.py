"""Stored examples as a file that `learn --from` reads back."""

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path

from edge_cll.errors import InputError
from edge_cll.examples import MAX_CHARACTERS, Example
from edge_cll.markup import marked_up
from edge_cll.paths import write_file
from edge_cll.results import ProfileExample
from edge_cll.wording import NO_INTENT

FORMATS = ("jsonl", "csv", "tsv")
# A spreadsheet would run the first four as formulas. An apostrophe in front keeps them text.
_NEEDS_ESCAPE = re.compile(rf"'*([=+\-@]|{re.escape(NO_INTENT)}$)")


def write_examples(examples: Sequence[Example], path: Path) -> None:
    """Write the examples in the format that the file's name ends with."""
    format = path.suffix.lower().lstrip(".")
    if format not in FORMATS:
        raise InputError(f"cannot tell a format from {path}; end it in .{', .'.join(FORMATS)}")
    text = examples_text(examples, format)
    # Excel takes a table for UTF-8 only after a byte-order mark.
    write_file(path, text if format == "jsonl" else f"\ufeff{text}")


def examples_text(examples: Sequence[Example], format: str) -> str:
    """Return the examples as the text of a file in one of the `FORMATS`."""
    if format == "jsonl":
        return "".join(f"{_json_line(example)}\n" for example in examples)
    return _table(examples, "," if format == "csv" else "\t")


def escape_cell(cell: str) -> str:
    return f"'{cell}" if _NEEDS_ESCAPE.match(cell) else cell


def unescape_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_ESCAPE.match(cell) else cell


def _json_line(example: Example) -> str:
    text = marked_up(example)
    row: dict[str, object] = {"text": text, "intents": list(example.intents)}
    if len(text) > MAX_CHARACTERS:  # It would not read back.
        row |= {"text": example.text, **_spans(example)}
    if example.correction:
        row["correction"] = True
    if isinstance(example, ProfileExample) and example.shipped:
        row["shipped"] = list(example.shipped)
    return json.dumps(row)


def _spans(example: Example) -> dict[str, object]:
    """Return the marks as Rasa's spans, which hold values, or as those that the clients read."""
    key, names = "entities", ["entity", "start", "end", "value"]
    if isinstance(example, ProfileExample) and not example.fixed_slots:
        key, names = "slots", ["name", "start", "end"]
    return {key: [dict(zip(names, span, strict=False)) for span in example.slots]}


def _table(examples: Sequence[Example], delimiter: str) -> str:
    """Return a table in which a sentence's second intent goes under `intent_2`, and so on."""
    most = max((len(example.intents) for example in examples), default=1)
    intent_columns = ["intent", *(f"intent_{number}" for number in range(2, most + 1))]
    output = io.StringIO()
    # Always in quotes: a spreadsheet that splits at semicolons must find no formula either.
    writer = csv.writer(output, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(["text", *intent_columns, "correction"])
    for example in examples:
        text = escape_cell(marked_up(example).replace("\0", "").strip())
        names = [escape_cell(name) for name in example.intents] or [NO_INTENT]
        names += [""] * (len(intent_columns) - len(names))
        writer.writerow([text, *names, "true" if example.correction else ""])
    return output.getvalue()
