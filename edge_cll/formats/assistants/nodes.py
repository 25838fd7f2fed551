"""JSON and YAML as one kind of tree, whose every part knows its line."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edge_cll.errors import InputError
from edge_cll.examples import Origin
from edge_cll.formats.rows import check_row_count
from edge_cll.wording import quoted

_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_YAML_ENTRY = re.compile(r"(?m)^ *- ")
_PHRASE_KEYS = ("samples", "utterances", "userSays")
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Mistake(InputError):
    """A part of a file that its format does not allow."""

    def __init__(self, origin: Origin, problem: str) -> None:
        super().__init__(f"{origin}: {problem}")
        self.origin, self.problem = origin, problem


@dataclass(frozen=True, slots=True)
class Node:
    """Text, a list or an object. Numbers and flags are text too, and what is missing is empty."""

    origin: Origin
    value: "str | list[Node] | dict[str, Node]" = ""

    def __bool__(self) -> bool:
        return bool(self.value)

    def __getitem__(self, key: str) -> "Node":
        """Return what an object has under a key, whatever its case."""
        fields = self.fields()
        if key in fields:
            return fields[key]
        alike = (node for name, node in fields.items() if name.lower() == key.lower())
        return next(alike, Node(self.origin))

    def fields(self) -> "dict[str, Node]":
        if isinstance(self.value, dict):
            return self.value
        self._refuse_unless_empty("an object with keys is expected here; check the brackets")
        return {}

    def members(self) -> "list[Node]":
        if isinstance(self.value, list):
            return self.value
        self._refuse_unless_empty("a list is expected here; check the brackets or the dashes")
        return []

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise Mistake(self.origin, "text is expected here; put it in quotes")
        return self.value

    def word(self) -> str:
        """Return the text without the spaces around it."""
        return self.text().strip()

    def name(self, owner: str) -> str:
        """Return the `name` that this object must have."""
        if name := self["name"].word():
            return name
        raise Mistake(self.origin, f"{owner} has no name; give it one under `name`")

    def flag(self, default: bool = False) -> bool:
        if (word := self.word().lower()) and word not in _FLAGS:
            raise Mistake(self.origin, f"{quoted(word)} is no flag; write true or false")
        return _FLAGS.get(word, default)

    def _refuse_unless_empty(self, problem: str) -> None:
        if self:
            raise Mistake(self.origin, problem)


def from_json(path: Path, text: str) -> Node:
    """Return the value in a JSON file. Too many phrases are refused before the slow walk."""
    sizes = []

    def as_tuple(pairs: list[tuple[str, Any]]) -> tuple[tuple[str, Any], ...]:
        for key, inner in pairs:
            if key in _PHRASE_KEYS and isinstance(inner, list):
                sizes.append(len(inner))
        return tuple(pairs)

    try:
        value = json.loads(
            text, object_pairs_hook=as_tuple, parse_int=str.encode, parse_float=str.encode
        )
        check_row_count(path, len(value) if isinstance(value, list) else sum(sizes))
        return _JsonWalk(path, text).node(value)
    except json.JSONDecodeError as error:
        raise Mistake(
            Origin(str(path), error.lineno),
            f"not valid JSON ({error.msg}); correct it, or export the file again",
        ) from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply; export the file again") from None


class _JsonWalk:
    """Finds the lines that `json` drops: a walk meets the strings in the order of the text."""

    def __init__(self, path: Path, text: str) -> None:
        self._last = Origin(str(path), 1)
        self._origins = self._string_origins(text)

    def node(self, value: Any) -> Node:
        if isinstance(value, tuple):
            return _object([(self.node(key), self.node(inner)) for key, inner in value], self._last)
        if isinstance(value, list):
            return Node(self._last, [self.node(inner) for inner in value])
        if isinstance(value, str):
            self._last = next(self._origins)
            return Node(self._last, value)
        if isinstance(value, bytes):  # A number, as it was written
            return Node(self._last, value.decode())
        return Node(self._last, "" if value is None else json.dumps(value))

    def _string_origins(self, text: str) -> Iterator[Origin]:
        (file, line), position = self._last, 0
        for string in _JSON_STRING.finditer(text):
            line += text.count("\n", position, string.start())
            position = string.start()
            yield Origin(file, line)


def from_yaml(path: Path, text: str, advice: str) -> list[Node]:
    """Return the documents in a YAML file. `advice` says what to do if it is not valid."""
    from edge_cll.formats.yaml_files import compose  # Late, since `yaml` is slow to import.

    def convert(node: Any) -> Node:
        origin = Origin(str(path), node.start_mark.line + 1)
        if node.id == "scalar":
            return Node(origin, node.value)
        if node.id == "sequence":
            return Node(origin, [convert(inner) for inner in node.value])
        own = _object([(convert(key), convert(inner)) for key, inner in node.value], origin)
        return Node(origin, own["<<"].fields() | own.fields())

    check_row_count(path, len(_YAML_ENTRY.findall(text)))
    try:
        return [convert(document) for document in compose(path, text, advice)]
    except RecursionError:
        raise InputError(f"{path} has an alias inside itself; write it out plainly") from None


def _object(pairs: list[tuple[Node, Node]], origin: Origin) -> Node:
    """Return an object that starts at its first key, or at `origin` if it has none."""
    fields: dict[str, Node] = {}
    for key, value in pairs:
        if key.text() in fields:
            raise Mistake(
                key.origin,
                f"{quoted(key.text())} is given twice; join the two, or part YAML's documents "
                "with a line of ---",
            )
        fields[key.text()] = value
    return Node(pairs[0][0].origin if pairs else origin, fields)
