"""The value that a span's words have in each of the built-in types."""

from datetime import datetime

from edge_cll.model.slots import quantities
from edge_cll.model.slots.calendar_dates import read_date
from edge_cll.model.slots.clock import read_time


def typed_value(type: str, words: str, now: datetime) -> int | float | str | None:
    """Return the value of `words` in any type but "text", or None if they are no such value.

    A number or an ordinal is an int if it is whole, and so are a duration's seconds. A time is
    "HH:MM" and a date is "YYYY-MM-DD"; "in an hour" and "tomorrow" are counted from `now`.
    """
    try:
        if type == "time":
            time = read_time(words, now)
            return time.isoformat("minutes") if time else None
        if type == "date":
            date = read_date(words, now)
            return date.isoformat() if date else None
    except (ValueError, OverflowError):  # February 30th, or a million years from now
        return None
    return quantities.typed_value(type, words)
