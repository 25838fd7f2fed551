"""Times of day from English words or digits.

An hour without am, pm or a part of the day is read as it is said, on the 24-hour clock. So
"quarter past six" is 06:15 at any time of day, and only "now" and "in an hour" depend on the clock.
"""

import re
from datetime import datetime, time, timedelta, timezone

from edge_cll.model.slots import quantities
from edge_cll.model.slots.phrases import MONTH, find_alone, in_digits

DAY_PART = r"\b(?:am|pm|morning|afternoon|evening|night|tonight)\b"
TELLING = "past|after|before|between|ago|minus|noon|midnight|hours?|minutes?|mins?|seconds?"
DAY = rf"(?:\d\d? th(?: of)?(?: {MONTH})?|{MONTH}(?: the)? \d\d?(?: th)?)(?: \d{{4}})?"
DATE = rf"\b{DAY}(?= at )| on (?:the )?{DAY}$"

HOUR = r"(?P<hour>\d\d?)"
OFFSET = (
    r"(?P<offset>0\.5|0\.25|\d\d?)(?P<unit> minutes?| mins?)?"
    rf" (?P<way>past|after|to|till?|before|of) {HOUR}"
)
HOUR_AND_MINUTE = rf"(?:0 )?{HOUR}(?:[:. ]| h |)(?P<minute>\d\d|(?<= )0 \d)(?::\d\d)?"
# What may follow a lone number for it to be an hour, which "7 people" is not.
AFTER_AN_HOUR = r"$|oclock|h\b|ish|sharp|or so|please|on |to(?:day|morrow)|\w+day"


def read_time(words: str, now: datetime) -> time | None:
    """Return the time of day that `words` give, or else None."""
    text = in_digits(words)
    if find_alone(r"now|right away|immediately", text, f"{TELLING}|from|not"):
        return now.time()
    return _counted_from(now, words, text) or _on_the_clock(text)


def _counted_from(now: datetime, words: str, text: str) -> time | None:
    """Read "in 20 minutes", "an hour from now" or "ten minutes ago"."""
    seconds = quantities.typed_value("duration", words)
    from_elsewhere = re.search(rf"before|. after|noon|midnight|midday|{DAY_PART}", text)
    if seconds is None or seconds > 86400 or from_elsewhere:
        return None
    if re.search(r"\bago\b", text):
        seconds = -seconds
    elif not re.search(r"\b(?:in|within|from now|later)\b|^after ", text):
        return None
    if now.tzinfo is None:
        return (now + timedelta(seconds=seconds)).time()
    # Counted in UTC, so that an hour is an hour on the night when the clocks change.
    later = now.astimezone(timezone.utc) + timedelta(seconds=seconds)
    return later.astimezone(now.tzinfo).time()


def _on_the_clock(text: str) -> time | None:
    text = re.sub(DATE, "", text)
    text = re.sub(r"\b(?:12 (?:oclock )?)?(?:noon|midday|mid day)\b", "12 pm", text)
    text = re.sub(r"\b(?:12 (?:oclock )?)?(?:midnight|mid night)\b", "12 am", text)
    text = re.sub(r"(?<=\d) ([ap])$", r" \1m", re.sub(r"\bi am\b", "", text))
    text = re.sub(r"(\d{3}|:\d\d) (?:hours|hrs)\b", r"\1", text)
    text = re.sub(r"^(?:before|after) |\b0 (?=\d{3}\b)", "", text)
    text = re.sub(r"\b0\.5 (?=\d)", "0.5 past ", text)  # The British "half six"
    parts = re.findall(DAY_PART, text)
    # Where both are said, "am" and "pm" decide: "2 am tonight".
    exact = {part for part in parts if part in ("am", "pm")}
    if len(exact) > 1 or (not exact and len(set(parts)) > 1):
        return None
    part = next(iter(exact or parts), "")

    if match := find_alone(OFFSET, text, f"{TELLING}|from"):
        return _offset_time(match, part)
    if match := find_alone(HOUR_AND_MINUTE, text, TELLING):
        hour, minute = int(match["hour"]), int(match["minute"].replace(" ", ""))
    elif match := find_alone(HOUR, text, f"{TELLING}|th|{MONTH}|in(?= *$)"):
        if not part and not re.match(AFTER_AN_HOUR, text[match.end() :].strip()):
            return None
        hour, minute = int(match["hour"]), 0
    else:
        return None
    return _time(0 if (hour, minute) == (24, 0) else hour, minute, part)


def _offset_time(match: re.Match[str], part: str) -> time | None:
    """Read "quarter past six" or "ten to eight"."""
    hour, offset = int(match["hour"]), float(match["offset"])
    minutes = round(offset * 60 if offset < 1 else offset)
    if match["way"] in ("past", "after"):
        return _time(hour, minutes, part)
    # "Nine to five" is a stretch of time, and not 04:51.
    if not 0 < minutes < 60 or (minutes % 5 and not match["unit"]):
        return None
    if part in ("am", "pm"):  # They belong to the hour that is named: "ten to 12 pm" is 11:50.
        named = _time(hour, 0, part)
        return named and time((named.hour - 1) % 24, 60 - minutes)
    return _time(12 if hour == 1 else (hour - 1) % 24, 60 - minutes, part) if hour <= 24 else None


def _time(hour: int, minute: int, part: str) -> time | None:
    """Return the time at which the clock shows this in that part of the day, if it ever does."""
    if hour > 23 or minute > 59:
        return None
    if part in ("am", "morning"):
        return time(hour % 12, minute) if hour <= 12 else None
    if not part or hour > 12:
        return time(hour, minute)
    small_hours = {"night": 6, "tonight": 5, "evening": 1}.get(part, 0)
    return time(hour % 12 + (0 if hour % 12 < small_hours else 12), minute)
