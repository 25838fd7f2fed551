"""Read and write Rasa's slot markup, as in "wake me in [an hour](duration)".

A mark with a value and no words, as in "lights on [](domain:light)", is a fixed slot.
Other brackets are plain text. A backslash in front of would-be markup makes it plain text too.
There, and nowhere else, two backslashes stand for one, so that every text can be written.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from edge_cll.errors import InputError
from edge_cll.wording import quoted

ADVICE = 'write [words](name) or [words]{"entity": "name"}'
ROLES_DROPPED = "roles and groups of entities are dropped; give each role a slot name of its own"
_NAME = r"[^\W\d]\w*(?:-\w+)*"
_LINK = r"(?:mailto:|[\w-]+://)"
# Markup, and what can only be a slip in it. The words may hold brackets, one deep.
_MARKUP = re.compile(
    rf"""
    (?<!\\) (?P<backslashes> \\* )
    \[ (?P<words> [^\[\]]* (?: \[ [^\[\]]* \] [^\[\]]* )* ) \]
    (?: \( (?!{_LINK}) (?P<name> {_NAME} )
        (?: (?: : (?P<value> [^()]* ) )? (?P<closed> \) )
          | (?! [\w-] | [./@]\w ) (?= [^()]* (?: \Z | \]\( ) )
        )
      | (?= (?: \[ \s* )? \{{ [^{{}}]* ["']entity["'] \s* : )
    )
    """,
    re.VERBOSE,
)
_DECODER = json.JSONDecoder()


class Mark(NamedTuple):
    """What markup says about some words, before it is checked. It may name no slot."""

    words: str
    name: str | None
    value: Any = None  # A string, unless there are no words
    has_role: bool = False


class Parsed(NamedTuple):
    """A text without its markup, and each mark after the offset of its words in that text."""

    text: str
    marks: list[tuple[int, Mark]]

    @property
    def spans(self) -> list[tuple[str, int, int, Any]]:
        return [
            (mark.name, start, start + len(mark.words), mark.value)
            for start, mark in self.marks
            if mark.name is not None
        ]

    @property
    def has_roles(self) -> bool:
        return any(mark.has_role for _, mark in self.marks)


class _Example(Protocol):
    """The part of `examples.Example` that is written. That module imports this one."""

    @property
    def text(self) -> str: ...

    @property
    def slots(self) -> Sequence[tuple[str, int, int, Any]]: ...


def parse(text: str) -> Parsed:
    """Return a text without its markup, and what the markup says. Refuse broken markup."""
    return take_out(text, _MARKUP, _read_mark)


def plain_text(text: str) -> str:
    """Return a text without its markup. Refuse broken markup."""
    return parse(text).text


def take_out(
    text: str, pattern: re.Pattern[str], read_mark: Callable[[re.Match[str]], tuple[Mark, int]]
) -> Parsed:
    """Parse one dialect of markup, whose `pattern` starts with the group `backslashes`.

    `read_mark` returns the mark at a match, and where its markup ends.
    """
    plain, marks, position = "", [], 0
    while "[" in text and (found := pattern.search(text, position)):
        pairs, is_escaped = divmod(len(found["backslashes"]), 2)
        plain += text[position : found.start()] + "\\" * pairs
        if is_escaped:
            plain += "["
            position = found.end("backslashes") + 1
        else:
            mark, position = read_mark(found)
            if not mark.words and text[position : position + 1] == " " and plain[-1:] == " ":
                position += 1  # A fixed slot between two words leaves one space.
            marks.append((len(plain), mark))
            plain += mark.words
    return Parsed(plain + text[position:], marks)


def entity_mark(words: str, entity: Mapping[str, Any]) -> Mark:
    """Return the mark that one of Rasa's entity objects gives to some words."""
    name, value = entity.get("entity"), entity.get("value")
    return Mark(
        words,
        str(name) if type(name) in (str, int) else None,
        str(value) if type(value) in (str, int, float) else None,
        bool(entity.get("role") or entity.get("group")),
    )


def marked_up(example: _Example) -> str:
    """Return an example's text with markup for its slots, so that `parse` gives both back."""
    # From right to left, since what follows a bracket decides whether it needs a backslash.
    text, slots = example.text, [span for span in example.slots if span[1] < span[2]]
    fixed = (Mark("", name, value) for name, start, end, value in example.slots if start == end)
    tail = "".join(map(_write_mark, fixed))
    ends = [0, *(end for _, _, end, _ in slots)]
    written = _prepend(text[ends.pop() :], tail and f" {tail}")
    for name, start, end, value in reversed(slots):
        before = text[ends.pop() : start]
        mark = _write_mark(Mark(text[start:end], name, value))
        written = _prepend(before, "\\" * _final_backslashes(before) + mark + written)
    return written


def _read_mark(found: re.Match[str]) -> tuple[Mark, int]:
    if _MARKUP.search(found["words"]):
        raise _broken(found, "one slot stands inside another")
    if found["name"]:
        if not found["closed"]:
            raise _broken(found, "a closing parenthesis is missing")
        mark, end = Mark(found["words"], found["name"], found["value"]), found.end()
    else:
        mark, end = _read_json_mark(found)
    if not mark.words.strip() and (mark.words or mark.value is None):
        raise _broken(found, "a slot has no words")
    return mark, end


def _read_json_mark(found: re.Match[str]) -> tuple[Mark, int]:
    try:
        entity, end = _DECODER.raw_decode(found.string, found.end())
    except (ValueError, RecursionError):
        raise _broken(found, "what follows the words is not valid JSON") from None
    if isinstance(entity, list):
        entity = entity[0]
    words = entity.get("words")
    mark = entity_mark(words if isinstance(words, str) else found["words"], entity)
    if mark.name is None:
        raise _broken(found, "the entity has no name")
    if not mark.words:
        value = entity.get("value")
        mark = mark._replace(value=tuple(value) if isinstance(value, list) else value)
    return mark, end


def _broken(found: re.Match[str], cause: str) -> InputError:
    return InputError(
        f"{quoted(found.string)} has broken slot markup: {cause}; {ADVICE}, "
        "or put a backslash before a bracket that is plain text"
    )


def _prepend(literal: str, written: str) -> str:
    """Return plain text in front of what is `written`, with its would-be markup escaped."""
    *pieces, last = literal.split("[")
    written = last + written
    for piece in reversed(pieces):
        written = f"[{written}"
        if _MARKUP.match(written):
            piece += "\\" * (_final_backslashes(piece) + 1)
        written = piece + written
    return written


def _final_backslashes(text: str) -> int:
    return len(text) - len(text.rstrip("\\"))


def _write_mark(mark: Mark) -> str:
    """Return the shortest form of markup that reads back as this mark."""
    entity = {"entity": mark.name} | ({} if mark.value is None else {"value": mark.value})
    label = ":".join(map(str, entity.values()))
    short, full = f"[{mark.words}]({label})", f"[{mark.words}]{_json(entity)}"
    if label.isprintable() and _reads_as(short, mark):
        return short
    if _reads_as(full, mark):
        return full
    # Brackets that do not pair up cannot stand between ours, so the JSON holds the exact words.
    shown = re.sub(r"[\[\]]", "", mark.words)
    return f"[{shown}]{_json(entity | {'words': mark.words})}"


def _reads_as(form: str, mark: Mark) -> bool:
    try:
        return parse(form) == (mark.words, [(0, mark)])
    except InputError:
        return False


def _json(entity: Mapping[str, object]) -> str:
    return json.dumps(entity, ensure_ascii=False)
