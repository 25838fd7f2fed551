"""Entity markup in Rasa's YAML, where any name goes and a stray bracket is likely to be a slip."""

import json
import re

from edge_cll import markup
from edge_cll.errors import InputError
from edge_cll.examples import MAX_CHARACTERS, Origin, check_slot_name
from edge_cll.formats.rows import BadRow, Row
from edge_cll.markup import Mark
from edge_cll.wording import quoted

# [Paris](city), [Paris]{"entity": "city"} and [Paris][{"entity": "city"}, ...]
_ENTITY = re.compile(
    r"""
    (?<!\\) (?P<backslashes> \\* ) \[ (?P<words> [^\[\]]+ ) \]
    (?: \( (?P<label> [^()\[\]]+ ) \) | (?P<json> \{ [^{}]+ \} | \[ \s* \{ [^\[\]]+ \] ) )
    """,
    re.VERBOSE,
)
# What is left of markup that has a slip in it. Any other bracket, as in "[sic]", is plain text.
_BROKEN_ENTITY = re.compile(
    r"""
      \] (\( | \{ | \[\s*\{)                          # [Paris](city   Paris](city)   [Paris]()
    | \] \s+ \( [\w.-]+ (:[^()]*)? \)                 # [Paris] (city)
    | ^ [^(]* \] [\w.-]+ \)                           # [Paris]city)
    | \[ [^\[\]()]+ \)? \( [\w.:-]+ \) (?![^\[]*\])   # [Paris(city)
    | \w \) \[ [^\W\d][\w.-]* \]                      # (Paris)[city]
    | ["']entity["'] \s* :                            # [Paris] {"entity": "city"}
    """,
    re.VERBOSE,
)
_UNNAMED = f"kept the words of markup that names no entity; {markup.ADVICE}"


def read_sentence(origin: Origin, sentence: str, intent: str) -> Row | BadRow:
    """Return the row of a sentence, with a span for each of its entities."""
    if len(sentence) > MAX_CHARACTERS:  # Searching it would be slow, and it is refused later.
        return Row(origin, sentence, (intent,))
    if _is_broken(sentence):
        return BadRow(origin, f"{quoted(sentence)} has broken entity markup; {markup.ADVICE}")
    parsed = markup.take_out(sentence, _ENTITY, _read_mark)
    notice = markup.ROLES_DROPPED if parsed.has_roles else None
    if len(parsed.spans) < len(parsed.marks):
        notice = _UNNAMED
    return Row(origin, parsed.text, (intent,), slots=parsed.spans, notice=notice)


def _is_broken(sentence: str) -> bool:
    plain = _ENTITY.sub(r"\g<words>", sentence)
    # An entity inside a bracket that never closes has lost a part of its neighbour's markup.
    unbalanced = plain != sentence and plain.count("[") != plain.count("]")
    return unbalanced or bool(_BROKEN_ENTITY.search(plain))


def _read_mark(found: re.Match[str]) -> tuple[Mark, int]:
    """Return the mark at a match, and its end. A link, or JSON with a slip, names no slot."""
    words = found["words"]
    try:
        if found["json"]:
            entity = json.loads(found["json"])
            mark = markup.entity_mark(words, entity[0] if isinstance(entity, list) else entity)
        else:
            name, _, value = found["label"].partition(":")
            mark = Mark(words, None if value.startswith("//") else name, value)
        check_slot_name(mark.name or "")
    except (ValueError, RecursionError, InputError):
        return Mark(words, None), found.end()
    return mark if words.strip() else Mark(words, None), found.end()
