"""Pieces of one-line messages."""

from collections.abc import Iterable

NO_INTENT = "(no intent)"


def quoted(text: str) -> str:
    """A user's text for a one-line message: shortened, with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Iterable[str], most: int = 5) -> str:
    """For a one-line message: the first few, and how many more there are."""
    names = list(names)
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def label(intents: Iterable[str], none: str = NO_INTENT) -> str:
    return " + ".join(intents) or none
