"""Checks on what a program passes to a `Learner`."""

import os
from collections.abc import Iterator, Mapping, Sized
from datetime import date, datetime
from importlib.util import find_spec
from itertools import islice
from math import inf
from numbers import Integral, Real
from typing import Any, cast

from edge_cll.errors import ExportError, InputError
from edge_cll.examples import (
    MAX_NAME_CHARACTERS,
    MAX_VALUES,
    Example,
    check_name,
    check_value,
    make_example,
    one_or_many,
)
from edge_cll.paths import PathLike, as_path
from edge_cll.results import ProfileExample

MAX_MEMORY = 1_000_000
_PRECISIONS = {"bundle": ("int8", "float"), "optimum": ("float",)}


def as_memory(memory: int | None) -> int | None:
    if memory is not None and not _is_number(memory, Integral, 1, MAX_MEMORY):
        raise InputError(f"memory must be a whole number from 1 to {MAX_MEMORY:,}, not {memory!r}")
    return None if memory is None else int(memory)


def as_threshold(threshold: float | None) -> float | None:
    if threshold is not None and not _is_number(threshold, Real, 0, 1):
        raise InputError(f"the threshold must be a number from 0 to 1, not {threshold!r}")
    return None if threshold is None else float(threshold)


def as_minutes(minutes: float) -> float:
    if not _is_number(minutes, Real, 0, inf) or not minutes:
        raise InputError(f"minutes must be a number above 0, not {minutes!r}")
    return float(minutes)


def as_encoder(encoder: PathLike | None) -> str | None:
    if encoder is None:
        return None
    as_path(encoder)
    return os.fspath(encoder)


def as_profile(name: str) -> str:
    """Return a profile's name, tidied as an intent's is."""
    try:
        return check_name(name)
    except InputError:
        raise InputError(
            f"{repr(name)[:60]} cannot name a profile; use one line of 1 to "
            f"{MAX_NAME_CHARACTERS} characters, such as anna"
        ) from None


def as_example(row: Any) -> Example:
    if isinstance(row, Example):
        if row.origin:  # A file's row was checked when it was read.
            return row
        example = make_example(row.text, row.intents, row.correction, slots=row.slots)
        if isinstance(row, ProfileExample):
            return ProfileExample.of(example, row.shipped)
        return example
    if not isinstance(row, tuple | list) or len(row) != 2:
        raise InputError(f"each row must be a (text, intent) pair, not {repr(row)[:60]}")
    return make_example(*row)


def as_clock(now: datetime | date | str | None) -> datetime | None:
    """Return the moment that times and dates are counted from, as its own clock shows it."""
    if now is None:
        return None
    try:  # A date and a time print in ISO 8601 too. Python 3.10 does not read its "Z".
        return datetime.fromisoformat(str(now).removesuffix("Z")).replace(tzinfo=None)
    except ValueError:
        raise InputError(
            f"now must be a date and time such as 2027-03-15T09:30, not {repr(now)[:60]}"
        ) from None


def as_values(values: Any) -> dict[str, list[str]] | None:
    """Return a slot's values with their synonyms, from a mapping or from strings."""
    if values is None:
        return None
    given = list(islice(values, MAX_VALUES + 1)) if isinstance(values, Iterator) else values
    if isinstance(given, Sized) and not isinstance(given, str) and len(given) > MAX_VALUES:
        raise InputError(f"a list is past the limit of {MAX_VALUES:,} values; list fewer")
    if not isinstance(given, Mapping):
        return {check_value(value): [] for value in one_or_many(given)}
    return {
        check_value(value): [check_value(word) for word in one_or_many(synonyms or ())]
        for value, synonyms in given.items()
    }


def _is_number(value: Any, kind: type, least: float, most: float) -> bool:
    return (
        isinstance(value, kind)
        and not isinstance(value, bool)
        and least <= cast(Any, value) <= most
    )


def check_forgetting(names_some: bool, all: bool, in_profile: bool) -> None:
    """Refuse a `forget` of nothing, and `all` beside other things or outside a profile."""
    if not (names_some or all):
        raise InputError("there is nothing to forget; give sentences, an intent or a slot")
    if all and not in_profile:
        raise InputError("--all removes a profile; name one, or delete the store's file")
    if all and names_some:
        raise InputError("--all removes the whole profile; give it alone, or leave it out")


def check_export(format: str, precision: str | None) -> None:
    """Refuse an unknown format or precision, and a format whose extra is not installed."""
    if format not in tuple(_PRECISIONS):
        raise InputError(f"the format must be {' or '.join(_PRECISIONS)}, not {format!r}")
    if precision not in (None, *_PRECISIONS[format]):
        raise InputError(
            f"the {format} format's precision must be {' or '.join(_PRECISIONS[format])}, "
            f"not {precision!r}"
        )
    if format == "optimum" and not (find_spec("optimum") and find_spec("optimum.onnxruntime")):
        raise ExportError(
            'this format needs Optimum: in the edge-cll folder, run pip install ".[optimum]"'
        )
