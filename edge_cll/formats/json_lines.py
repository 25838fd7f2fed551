"""JSON lines: `text` with `intent` or `intents`, and `correction` where it is one."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edge_cll.errors import InputError
from edge_cll.examples import Example, intent_names, located, make_example
from edge_cll.formats.lines import numbered_lines

_SHAPE = 'write each line as {"text": "...", "intent": "..."}'


@dataclass
class Object:
    """A JSON object as it was written, with any key that is given twice."""

    pairs: list[tuple[str, Any]]


def read_json_lines(path: Path, encoding: str = "utf-8") -> list[Example]:
    return [example for example, _ in read_with_domains(path, encoding)]


def read_with_domains(path: Path, encoding: str = "utf-8") -> Iterator[tuple[Example, str]]:
    """Each example with its `domain`, which is the file if it names none."""
    for origin, line in numbered_lines(path, encoding):
        with located(origin):
            row = _parse(line)
            fields = _fields(row)
        yield make_example(*fields, origin=origin), str(row.get("domain") or path)


def to_json_line(example: Example) -> str:
    row: dict[str, Any] = {"text": example.text, "intents": list(example.intents)}
    if example.correction:
        row["correction"] = True
    return json.dumps(row)


def _parse(line: str) -> dict[str, Any]:
    if not line.startswith("{"):
        raise InputError(f"not a JSON object; {_SHAPE}, or add --intent NAME for plain sentences")
    try:
        pairs: list[tuple[str, Any]] = json.loads(line, object_pairs_hook=Object).pairs
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON ({getattr(error, 'msg', error)}); {_SHAPE}") from None
    fields = {key.strip().lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise InputError('a key is given twice; list several intents as "intents": ["a", "b"]')
    return fields


def _fields(row: dict[str, Any]) -> tuple[str, tuple[str, ...], bool]:
    if "text" not in row:
        raise InputError(f'"text" is missing; {_SHAPE}')
    labels = [intent_names(row[key]) for key in ("intent", "intents") if key in row]
    if not labels:
        raise InputError(f'"intent" is missing; {_SHAPE}, with "intents": [] for no intent')
    intents = max(labels, key=len)
    if not all(set(label) <= set(intents) for label in labels):
        raise InputError('"intent" and "intents" disagree; keep one of them')
    correction = row.get("correction")
    if not isinstance(correction, bool | None):
        raise InputError('"correction" must be true or false, without quotes')
    return row["text"], intents, bool(correction)
