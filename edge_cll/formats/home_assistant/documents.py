"""Read a file of templates as plain data, in which each scalar knows its line and its spelling."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from edge_cll.errors import InputError
from edge_cll.examples import Origin
from edge_cll.formats.yaml_files import compose

_QUOTE = "put each template in quotes"


class Text(str):
    """A scalar as it is written. `meaning` is what Home Assistant reads, such as True for `on`."""

    origin: Origin
    meaning: Any


class Fields(dict[str, Any]):
    """A mapping, and where it starts."""

    origin: Origin


class Entries(list[Any]):
    """A list, and where it starts."""

    origin: Origin


class Misshapen(InputError):
    """A part of a file that cannot be used."""

    def __init__(self, part: Text | Fields | Entries, problem: str) -> None:
        super().__init__(f"{part.origin}: {problem}")
        self.origin, self.problem = part.origin, problem


def read_document(path: Path, text: str) -> Fields:
    """Return a file's top mapping. JSON is YAML too."""
    nodes = [n for n in compose(path, text, f"indent with spaces, and {_QUOTE}") if n.value]
    reader = yaml.SafeLoader("")

    def built(node: yaml.Node) -> Text | Fields | Entries:
        origin = Origin(str(path), node.start_mark.line + 1)
        if node.tag.startswith("!"):
            raise InputError(f"{origin}: {node.tag} is not read in templates; write the text out")
        part: Text | Fields | Entries
        if isinstance(node, yaml.MappingNode):
            part = Fields((text_of(built(key)), built(value)) for key, value in node.value)
            merged = part.pop("<<", [])
            for other in merged if isinstance(merged, list) else [merged]:
                part = Fields(fields_of(other, "names and values") | part)
        elif isinstance(node, yaml.SequenceNode):
            part = Entries(map(built, node.value))
        else:
            part = Text(node.value)
            part.meaning = (
                node.value if getattr(node, "style", None) else _plain(reader, node.value)
            )
        part.origin = origin
        return part

    if nodes[1:]:
        origin = Origin(str(path), nodes[1].start_mark.line + 1)
        raise InputError(f"{origin}: a second YAML document starts here; give each its own file")
    try:
        return fields_of(built(nodes[0]) if nodes else None, "`language:` and `intents:`")
    except RecursionError:
        raise InputError(f"{path} has an alias inside itself; write the text out") from None


def _plain(reader: yaml.SafeLoader, words: str) -> Any:
    """Return a scalar without quotes as a number, a bool or None, if YAML reads it as one."""
    tag = reader.resolve(yaml.ScalarNode, words, (True, False))  # type: ignore[no-untyped-call]
    with suppress(ValueError):
        if tag.endswith((":int", ":float", ":bool", ":null")):
            return reader.construct_object(yaml.ScalarNode(tag, words))
    return words


def text_of(part: Any) -> Text:
    """Return a part that must be a scalar."""
    if not isinstance(part, Text):
        raise Misshapen(part, f"text is expected here; {_QUOTE}")
    return part


def fields_of(part: Any, expected: str) -> Fields:
    """Return a part that must be a mapping, with what is `expected` in it. It may be left out."""
    if part is None or (isinstance(part, Text) and part.meaning is None):
        return Fields()
    if not isinstance(part, Fields):
        raise Misshapen(part, f"a mapping of {expected} is expected here; check the indentation")
    return part


def entries_of(fields: Fields, key: str) -> Entries:
    """Return the list under a key that a mapping must have."""
    if key not in fields:
        raise Misshapen(fields, f"`{key}:` is missing here; check its spelling and indentation")
    if not isinstance(entries := fields[key], Entries):
        raise Misshapen(entries, f"`{key}:` takes a list; start each entry with a dash")
    return entries


def meaning(part: Any) -> Any:
    """Return a part as Home Assistant reads it."""
    if isinstance(part, Mapping):
        return {str(key): meaning(value) for key, value in part.items()}
    if isinstance(part, list):
        return [meaning(entry) for entry in part]
    return part.meaning if isinstance(part, Text) else part
