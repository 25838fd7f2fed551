"""YAML as a tree of nodes, within limits. Every scalar stays a string."""

from pathlib import Path

import yaml

from edge_cll.errors import InputError
from edge_cll.examples import Origin

MAX_DEPTH = 50
# Aliases may make a document this many times as long as its file.
MAX_EXPANSION = 10
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def compose(path: Path, text: str, advice: str) -> list[yaml.Node]:
    """Return a file's documents. `advice` says what to do if it is not valid YAML."""
    try:
        _check_size(path, text)
        return list(yaml.compose_all(text, _LOADER))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
        cause = getattr(error, "problem", None) or getattr(error, "reason", error)
        origin = Origin(str(path), line + 1)
        raise InputError(f"{origin}: not valid YAML ({cause}); {advice}") from None


def _check_size(path: Path, text: str) -> None:
    """Refuse deep nesting and alias bombs from the parser's events, before anything is built."""
    size = 0
    anchors: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            anchors[anchor] = size - start
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = len(event.value) + 1
            size += anchors[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            size += anchors.get(event.anchor, 0)
        if len(opened) > MAX_DEPTH:
            problem = f"it is nested more than {MAX_DEPTH} deep"
        elif size > MAX_EXPANSION * len(text):
            problem = f"its aliases make it more than {MAX_EXPANSION} times as long"
        else:
            continue
        origin = Origin(str(path), getattr(event.start_mark, "line", 0) + 1)
        raise InputError(f"{origin}: {problem}; write the examples out plainly")
