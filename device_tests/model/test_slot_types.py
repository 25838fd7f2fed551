"""A span's words give their typed value, or none. The cases are model-written."""

import json
import random
import time
from datetime import date, datetime, timedelta, tzinfo
from pathlib import Path

import pytest

from edge_cll.model.slots.definition import TYPES
from edge_cll.model.slots.types import typed_value

NOW = datetime(2022, 3, 15, 9, 0)  # A Tuesday
LINES = Path(__file__).with_name("slot_values.jsonl").read_bytes().splitlines()
CASES = [json.loads(line) for line in LINES]

TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
UNDER_TWENTY = f"zero one two three four five six seven eight nine {TEENS}".split()
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
SCALES = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}


def spelled(number, rng):
    """Return the number in words, with or without hyphens, commas and "and"."""
    for size, name in SCALES.items():
        if number >= size:
            count, rest = divmod(number, size)
            joint = rng.choice([" ", " and " if rest < 100 else ", "])
            return f"{spelled(count, rng)} {name}" + (joint + spelled(rest, rng) if rest else "")
    if number < 20:
        return UNDER_TWENTY[number]
    tens, ones = divmod(number, 10)
    return TENS[tens - 2] + (rng.choice(" -") + UNDER_TWENTY[ones] if ones else "")


def word_salads(types, count):
    """Return seeded mixtures of the words in those types' cases, and of odd characters."""
    rng = random.Random(0)
    words = [word for case in CASES if case["type"] in types for word in case["words"].split()]
    words += [*UNDER_TWENTY, *TENS, *"-.,:/'’\n\t\0\u00a0éßİΣ⑳٣万😀", "constructor", "__proto__"]
    return [
        "".join(word + rng.choice([*"      -", ""]) for word in rng.choices(words, k=size)).strip()
        for size in rng.choices([1, 2, 2, 3, 3, 4, 5, 8], k=count)
    ]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['type']}: {case['words']}")
def test_words_give_their_value_or_none(case):
    # The repr tells 5 from 5.0.
    assert repr(typed_value(case["type"], case["words"], NOW)) == repr(case["value"])


def test_spelled_numbers_are_read_back():
    rng = random.Random(0)
    for number in [*range(1100), *(rng.randrange(10 ** rng.randint(4, 12)) for _ in range(1000))]:
        words = spelled(number, rng)
        assert typed_value("number", words, NOW) == number, words
        assert typed_value("number", f"minus {number:,}", NOW) == -number
        assert typed_value("duration", f"for {words} minutes", NOW) == 60 * number, words


def test_every_minute_of_a_day_is_read_back():
    rng = random.Random(0)
    for hour in range(24):
        for minute in range(60):
            expected, half = f"{hour:02}:{minute:02}", "am" if hour < 12 else "pm"
            minutes = "oh " * (0 < minute < 10) + (spelled(minute, rng) if minute else "")
            for words in (expected, f"{spelled(hour % 12 or 12, rng)} {minutes} {half}"):
                assert typed_value("time", words, NOW) == expected, words


def test_every_day_of_a_leap_year_is_read_back():
    rng = random.Random(0)
    for day in (date(2028, 1, 1) + timedelta(days) for days in range(366)):
        spoken = f"{day:%B} {spelled(day.day, rng)}, twenty twenty eight"
        for words in (str(day), f"{day:%d/%m/%Y}", f"{day:%A %d %b %Y}", spoken):
            assert typed_value("date", words, NOW) == str(day), words


def test_an_hour_without_am_or_pm_does_not_depend_on_the_clock():
    values = {typed_value("time", "quarter past six", NOW.replace(hour=hour)) for hour in range(24)}
    assert values == {"06:15"}


def test_a_holiday_that_has_just_passed_is_next_years():
    assert typed_value("date", "Christmas", datetime(2022, 12, 29)) == "2023-12-25"


class Spring(tzinfo):
    """A zone whose clocks go from 01:00 to 02:00."""

    def utcoffset(self, moment):
        return self.dst(moment)

    def dst(self, moment):
        return timedelta(hours=moment.hour >= 1)


def test_an_hour_is_an_hour_when_the_clocks_change():
    now = datetime(2022, 3, 27, 0, 30, tzinfo=Spring())
    assert typed_value("time", "in an hour", now) == "02:30"


def test_no_words_raise_an_error():
    for words in [*word_salads(TYPES, 1500), "\ud800", "⑳" * 200]:
        for type in TYPES:
            for now in (NOW, datetime.max):
                assert isinstance(typed_value(type, words, now), int | float | str | None)


@pytest.mark.parametrize("piece", ["9", "1,", "one ", "a ", "day after ", "\u0301\u0316", "ﷺ"])
def test_long_words_are_read_quickly(piece):
    started = time.process_time()
    for type in TYPES:
        for length in (200, 10_000):
            assert typed_value(type, (piece * length)[:length], NOW) is None
    assert time.process_time() - started < 1
