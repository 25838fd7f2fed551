"""What users teach, and the checks on their sentences, slots and names."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

from edge_cll import markup
from edge_cll.errors import InputError, warn
from edge_cll.wording import NO_INTENT, quoted

MAX_CHARACTERS = 10_000
MAX_NAME_CHARACTERS = 200
MAX_INTENTS_AN_EXAMPLE = 16
MAX_VALUES = 100_000  # In one slot's list
MAX_SPELLINGS = 5 * MAX_VALUES  # A list's values and synonyms together
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


# After a fixed slot's name, it says that the value multiplies the spoken slot of that name.
TIMES = "*"
# In front of a listed value among its own synonyms, it says that only the others stand for it.
UNSAID = "!"

Intents = str | Iterable[str] | None
Scalar = str | int | float | bool


class Origin(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


class Span(NamedTuple):
    """The words `text[start:end]` of an example, marked as the slot `name`.

    A *fixed* slot has a value and no words. Its start and its end are 0.
    """

    name: str
    start: int
    end: int
    # The listed value that the words stand for, if the markup gives one. Only a fixed slot's may be
    # other than a string.
    value: Scalar | tuple[Scalar, ...] | None = None

    @property
    def is_fixed(self) -> bool:
        """Whether it is a fixed slot."""
        return self.start == self.end

    @staticmethod
    def from_json(fields: Sequence[Any]) -> "Span":
        """Return the span that JSON has made a list of."""
        return Span._make(tuple(field) if isinstance(field, list) else field for field in fields)


@dataclass(frozen=True)
class Example:
    """A sentence and its intents, which are empty for "no intent". `text` has no markup."""

    text: str
    intents: tuple[str, ...]
    correction: bool = False
    origin: Origin | None = field(default=None, compare=False)
    slots: tuple[
        Span, ...
    ] = ()  # The fixed ones, and the others in the order spoken. None overlap.

    @property
    def spoken_slots(self) -> tuple[Span, ...]:
        """The slots that have words."""
        return self.slots and tuple([span for span in self.slots if span.start < span.end])

    @property
    def fixed_slots(self) -> tuple[Span, ...]:
        """The slots that have none, sorted by name."""
        return self.slots and tuple(span for span in self.slots if span.is_fixed)


@dataclass(frozen=True)
class Listing:
    """What a file adds to a slot's list: values with their synonyms, and regular expressions.

    Rasa's synonyms name no `slot`. They go to each slot that has one of their spellings.
    """

    slot: str | None
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    patterns: tuple[str, ...] = ()
    origin: Origin | None = field(default=None, compare=False)
    type: str | None = None  # The slot's type, unless the store has given it another
    closed: bool | None = None  # Whether only listed values fill it. A file never opens a slot.


def make_example(
    text: str,
    intents: Intents,
    correction: bool = False,
    origin: Origin | None = None,
    slots: Iterable[Sequence[Any]] | None = None,
) -> Example:
    """Check and tidy a user's example.

    Its slots are read from its markup. If `slots` gives spans, even none, the text is literal.
    """
    with located(origin):
        check_text(text)
        if slots is None:
            parsed = markup.parse(text)
            text, slots = check_text(parsed.text), parsed.spans
            if parsed.has_roles and origin is None:  # A file gets one warning for all its rows.
                warn(markup.ROLES_DROPPED)
        if not text.strip():
            raise InputError("an example is empty; give a sentence for each example")
        names = intent_names(intents)
        if len(names) > MAX_INTENTS_AN_EXAMPLE:
            raise InputError(
                f"{quoted(text)} has {len(names)} intents, past the limit of "
                f"{MAX_INTENTS_AN_EXAMPLE}; split it into shorter examples"
            )
        spans = _check_spans(text, slots) if names else ()
        if len(names) > 1 and any(span.is_fixed for span in spans):
            raise InputError(
                f"{quoted(text)} has a fixed slot and several intents; "
                "split it into an example for each intent"
            )
        return Example(text.strip(), names, correction, origin, spans)


def _check_spans(text: str, slots: Iterable[Sequence[Any]]) -> tuple[Span, ...]:
    """Return the fixed spans, and the others in order, with their offsets in the stripped text."""
    checked = [_check_span(text, span) for span in slots]
    fixed = sorted((span for span in checked if span.is_fixed), key=lambda span: span.name)
    if any(first.name == second.name for first, second in pairwise(fixed)):
        raise InputError(f"{quoted(text)} fixes a slot twice; give its values as one list")
    spans = sorted((span for span in checked if not span.is_fixed), key=lambda span: span.start)
    if any(first.end > second.start for first, second in pairwise(spans)):
        raise InputError(f"{quoted(text)} has slots that overlap; give each word one slot at most")
    shift = len(text) - len(text.lstrip())
    return *fixed, *(
        span._replace(start=span.start - shift, end=span.end - shift) for span in spans
    )


def _check_span(text: str, span: Sequence[Any]) -> Span:
    """Return a span without spaces at its ends, and without a value that only repeats its words."""
    if not isinstance(span, tuple | list) or len(span) not in (3, 4):
        raise InputError(f"a slot must be (name, start, end), not {repr(span)[:60]}")
    name, start, end, value = Span(*span)
    name = check_slot_name(name)
    if not all(isinstance(at, Integral) and not isinstance(at, bool) for at in (start, end)):
        raise InputError(f"{quoted(text)} has a slot whose start or end is not a whole number")
    if start < 0 or end > len(text):
        raise InputError(
            f"{quoted(text)} has a slot outside the text; count characters from 0, not bytes"
        )
    if start == end and value is not None:
        return Span(name, 0, 0, check_fixed_value(name, value))
    words = text[start : max(start, end)]
    if not words.strip():
        raise InputError(f"{quoted(text)} has a slot without words; check its start and its end")
    if not isinstance(value, str | None):
        raise InputError(f"a slot's value must be a string, not {type(value).__name__}")
    start = int(start) + len(words) - len(words.lstrip())
    words, value = words.strip(), check_text(value or "").strip()
    return Span(name, start, start + len(words), None if value in ("", words) else value)


def check_fixed_value(name: str, value: Any) -> Scalar | tuple[Scalar, ...]:
    """Return the value of the fixed slot `name`, with a list as a tuple."""
    parts = tuple(value) if isinstance(value, list | tuple) else (value,)
    for part in parts:
        if not isinstance(part, str | int) and not (
            isinstance(part, float) and math.isfinite(part)
        ):
            raise InputError(
                f"the fixed slot {quoted(name)} cannot be {repr(value)[:60]}; "
                "give it a string, a number, true or false, or a list of those"
            )
    check_text("".join(map(str, parts)))
    if name.endswith(TIMES) and type(value) not in (int, float):
        raise InputError(f"{quoted(name)} multiplies a slot, so its value must be a number")
    return parts if isinstance(value, list | tuple) else parts[0]


def check_text(text: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"a sentence must be a string, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{quoted(text)} is longer than the limit of {MAX_CHARACTERS:,} characters; "
            "give one utterance at a time"
        )
    if _SURROGATE.search(text):
        raise InputError(f"{quoted(text)} is not valid Unicode; pass the text as UTF-8")
    return text


def intent_names(intents: Intents) -> tuple[str, ...]:
    """One name, several or None, as a tuple of checked names without repeats."""
    names = [] if intents is None else one_or_many(intents)
    return tuple(dict.fromkeys(check_name(name) for name in names))


def one_or_many(values: Any) -> list[Any]:
    """A list of the values, where a lone string is one value and not its letters."""
    single = isinstance(values, str | bytes | dict) or not isinstance(values, Iterable)
    return [values] if single else list(values)


@contextmanager
def located(origin: Origin | None) -> Iterator[None]:
    """Put the file and line in front of an `InputError`."""
    try:
        yield
    except InputError as error:
        if origin is None:
            raise
        raise InputError(f"{origin}: {error}") from None


def check_name(name: str) -> str:
    """Return an intent's name, tidied."""
    return _check_name(name, "an intent", "lights_on")


def check_value(value: str) -> str:
    """Return a listed value or a synonym, without the spaces around it."""
    if not isinstance(value, str):
        raise InputError(f"a slot's value must be a string, not {type(value).__name__}")
    if not check_text(value).strip():
        raise InputError("a value is empty; write it as kitchen, or as hallway=hall,corridor")
    return value.strip()


def check_slot_name(name: str) -> str:
    """Return a slot's name, tidied. It may be any one line, as Rasa's entities may."""
    return _check_name(name, "a slot", "room")


def _check_name(name: str, owner: str, sample: str) -> str:
    if not isinstance(name, str):
        raise InputError(f"{owner}'s name must be a string, not {type(name).__name__}")
    name = name.strip()
    if not name:
        raise InputError(f"{owner}'s name is empty; give a name such as {sample}")
    if len(name) <= MAX_NAME_CHARACTERS:  # Composing can make it longer still.
        name = unicodedata.normalize("NFC", name)
    if len(name) > MAX_NAME_CHARACTERS or _CONTROL.search(name):
        raise InputError(
            f"{quoted(name)} cannot name {owner}; use one line of at most "
            f"{MAX_NAME_CHARACTERS} characters, without tabs or control characters"
        )
    return check_text(name)


def check_not_reserved(known: Collection[str], names: Collection[str]) -> None:
    """Refuse a new intent that would print as no intent. A store that has one keeps it."""
    if NO_INTENT in names and NO_INTENT not in known:
        raise InputError(
            f"{quoted(NO_INTENT)} stands for no intent, so it cannot name one; choose another "
            "name, or teach such sentences with --none or --none-label"
        )


def check_known(known: Collection[str], names: Collection[str], kind: str = "intent") -> None:
    """Refuse a name that is not among the `known` intents or slots, and suggest one that is."""
    for name in names:
        if name not in known:
            from difflib import get_close_matches

            close = get_close_matches(name, known, 1, 0.75)
            hint = (
                f"did you mean {quoted(close[0])}?" if close else f"`edge-cll {kind}s` lists them"
            )
            raise InputError(f"there is no {kind} {quoted(name)}; {hint}")
