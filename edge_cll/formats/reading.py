"""Pick the reader for a user's file."""

import os
from pathlib import Path

from edge_cll.errors import InputError
from edge_cll.examples import Example, Intents
from edge_cll.formats.json_lines import read_json_lines
from edge_cll.formats.lines import read_lines

PathLike = str | os.PathLike[str]


def read_examples(
    path: PathLike, intents: Intents = None, encoding: str = "utf-8"
) -> list[Example]:
    """A labelled file or, with `intents` (empty for "no intent"), one utterance a line."""
    if intents is None:
        examples = read_json_lines(as_path(path), encoding)
    else:
        examples = read_lines(as_path(path), intents, encoding)
    if not examples:
        raise InputError(f"{path} holds no examples; add one a line")
    return examples


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fspath(path):
        raise InputError(f"{repr(path)[:60]} is not a path; give a string or a Path")
    return Path(os.path.expanduser(path))
