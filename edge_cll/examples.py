"""What users teach, and the checks on their sentences and intent names."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from edge_cll.errors import InputError
from edge_cll.wording import NO_INTENT, quoted

MAX_CHARACTERS = 10_000
MAX_NAME_CHARACTERS = 200
MAX_INTENTS_AN_EXAMPLE = 16
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


Intents = str | Iterable[str] | None


class Origin(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


class Span(NamedTuple):
    """The words `text[start:end]` of an example, marked as the slot `name`."""

    name: str
    start: int
    end: int
    value: str | None = None  # The listed value that the words stand for, if the markup gives one


@dataclass(frozen=True)
class Example:
    """A sentence and its intents, which are empty for "no intent". `text` has no markup."""

    text: str
    intents: tuple[str, ...]
    correction: bool = False
    origin: Origin | None = field(default=None, compare=False)
    slots: tuple[Span, ...] = ()  # In the order spoken. They do not overlap.


@dataclass(frozen=True)
class Listing:
    """What a file adds to a slot's list: values with their synonyms, and regular expressions.

    Rasa's synonyms name no `slot`. They go to each slot that has one of their spellings.
    """

    slot: str | None
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    patterns: tuple[str, ...] = ()
    origin: Origin | None = field(default=None, compare=False)


def make_example(
    text: str, intents: Intents, correction: bool = False, origin: Origin | None = None
) -> Example:
    """Check and tidy a user's example."""
    with located(origin):
        if not check_text(text).strip():
            raise InputError("an example is empty; give a sentence for each example")
        names = intent_names(intents)
        if len(names) > MAX_INTENTS_AN_EXAMPLE:
            raise InputError(
                f"{quoted(text)} has {len(names)} intents, past the limit of "
                f"{MAX_INTENTS_AN_EXAMPLE}; split it into shorter examples"
            )
        return Example(text.strip(), names, correction, origin)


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
    if not isinstance(name, str):
        raise InputError(f"an intent's name must be a string, not {type(name).__name__}")
    name = name.strip()
    if not name:
        raise InputError("an intent's name is empty; give a name such as lights_on")
    if len(name) > MAX_NAME_CHARACTERS or _CONTROL.search(name):
        raise InputError(
            f"{quoted(name)} cannot name an intent; use one line of at most "
            f"{MAX_NAME_CHARACTERS} characters, without tabs or control characters"
        )
    return unicodedata.normalize("NFC", check_text(name))


def check_not_reserved(known: Collection[str], names: Collection[str]) -> None:
    """Refuse a new intent that would print as no intent. A store that has one keeps it."""
    if NO_INTENT in names and NO_INTENT not in known:
        raise InputError(
            f"{quoted(NO_INTENT)} stands for no intent, so it cannot name one; choose another "
            "name, or teach such sentences with --none or --none-label"
        )


def check_known(known: Collection[str], names: Collection[str]) -> None:
    """Refuse a name that is not among the `known` intents, and suggest one that is."""
    for name in names:
        if name not in known:
            from difflib import get_close_matches

            close = get_close_matches(name, known, 1, 0.75)
            hint = f"did you mean {quoted(close[0])}?" if close else "`edge-cll intents` lists them"
            raise InputError(f"there is no intent {quoted(name)}; {hint}")
