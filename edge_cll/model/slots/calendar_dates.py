"""Dates from English words or digits.

What is left unsaid is filled in forwards from today. Weeks start on Monday, and 3/4 is the third
of April. Words that name no single day, such as "next week" or "April", have no value.
"""

import re
from calendar import isleap
from datetime import date, datetime, timedelta

from edge_cll.model.slots import quantities
from edge_cll.model.slots.phrases import MONTH, MONTHS, find_alone, in_digits

WEEKDAYS = (
    "mon(?:days?)?",
    "tue(?:s|sdays?)?",
    "wed(?:s|nesdays?)?",
    "thu(?:r|rs|rsdays?)?",
    "fri(?:days?)?",
    "sat(?:urdays?)?",
    "sun(?:days?)?",
)
HOLIDAYS = {
    "(?:christmas|xmas) eve": (12, 24),
    "(?:christmas|xmas)(?: day)?": (12, 25),
    "boxing day": (12, 26),
    "new years? eve": (12, 31),
    "new years?(?: day)?": (1, 1),
    "valentines?(?: day)?": (2, 14),
    "(?:st|saint) patricks(?: day)?": (3, 17),
    "april fools(?: day)?": (4, 1),
    "independence day": (7, 4),
    "halloween": (10, 31),
}
NEAR_DAYS = {
    "todays?|tonight|now|this (?:morning|afternoon|evening)": 0,
    "tomm?orr?ows?|tmrw?": 1,
    "yesterdays?|last night": -1,
}
STEPS = {"this": 0, "next": 1, "last": -1}

WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"
UNIT = "(?:minute|min|hour|day|night|week|fortnight|month|year)s?"
LENGTH = rf"(?P<length>(?:[\d.]+ |a )?{UNIT}(?: (?:and )?[\d.]+ {UNIT})?)"
TELLING = (
    f"{UNIT}|{MONTH}|{WEEKDAY}|{'|'.join([*HOLIDAYS, *NEAR_DAYS])}|"
    "next|last|previous|past|following|after|before|ago|eve|weekend|not|few|several|some|minus|"
    "easter|good|black|cyber|chinese|lunar"
)
TIME_OF_DAY = (
    r"\b(?:at [\d:.]+(?: \d\d)?(?! th)|\d\d?:[\d:]+|[\d:.]+(?= [ap]m| oclock))(?!\S)"
    r"|(?<!last )(?<!a )(?<!\d )\bnight\b"
)

DAY = r"(?P<day>\d\d?)(?: th)?"
YEAR = (
    r"(?: (?:of |in )?(?:(?P<year>\d{4}|(?:19|20) (?:0 )?\d\d?)|(?P<years>this|next|last) year))?"
)
WHICH = r"(?:(?P<which>next|last) )?"
NAMED_WEEKDAY = rf"(?:(?P<weekday>{WEEKDAY}) (?:the )?)?"


def read_date(words: str, now: datetime) -> date | None:
    """Return the day that `words` give, or else None.

    An impossible day raises ValueError, and one beyond the calendar may raise OverflowError.
    """
    text = " ".join(re.sub(TIME_OF_DAY, "", in_digits(words)).split())
    text = re.sub(r"^(?:before|after) (?!next)", "", text)
    return _single_day(text, now.date()) or _counted(text, now)


def _single_day(text: str, today: date) -> date | None:
    for read in (_near_day, _weekday, _holiday, _day_and_month, _numeric, _day_of_month, _edge):
        if day := read(text, today):
            return day
    return None


def _find(pattern: str, text: str) -> re.Match[str] | None:
    return find_alone(pattern, text, TELLING)


def _place(names: tuple[str, ...], word: str) -> int:
    return next(at for at, name in enumerate(names) if re.fullmatch(name, word))


def _near_day(text: str, today: date) -> date | None:
    for names, days in NEAR_DAYS.items():
        if _find(names, text):
            return today + timedelta(days)
    return None


def _weekday(text: str, today: date) -> date | None:
    """Read "Friday", "last Friday" or "Friday next week"."""
    match = _find(
        rf"(?:(?P<which>this|next|last|previous|past) (?:(?P<week>week) (?:on )?)?)?"
        rf"(?P<weekday>{WEEKDAY})(?: (?:of )?(?P<later>this|next|last)(?P<its_week> week)?)?",
        text,
    )
    if not match or (match["which"] and match["later"]):
        return None
    which = match["which"] or match["later"]
    ahead = _place(WEEKDAYS, match["weekday"]) - today.weekday()
    if which == "next" or match["week"] or match["its_week"]:
        return today + timedelta(ahead + 7 * STEPS.get(which, -1))
    if which == "this":
        return today + timedelta(ahead % 7)
    return today + timedelta(ahead % 7 - 7 if which else ahead % 7 or 7)


def _holiday(text: str, today: date) -> date | None:
    for names, (month, day) in HOLIDAYS.items():
        if match := _find(f"{WHICH}(?:{names}){YEAR}", text):
            return _in_a_year(match, month, day, today, earliest=today)
    return None


def _day_and_month(text: str, today: date) -> date | None:
    """Read "March 3rd" or "Wednesday the third of March 2027"."""
    month = f"(?P<month>{MONTH})"
    for order in (f"{DAY} (?:day )?(?:of )?{month}", f"{month} (?:the )?{DAY}"):
        if match := _find(f"{WHICH}{NAMED_WEEKDAY}{order}{YEAR}(?: (?:on )?{WEEKDAY})?", text):
            number = _place(MONTHS, match["month"]) + 1
            # A day earlier in this month is likelier to be meant than one nearly a year away.
            day = _in_a_year(match, number, int(match["day"]), today, today.replace(day=1))
            named = re.findall(rf"\b{WEEKDAY}\b", match[0])
            agrees = day and all(_place(WEEKDAYS, name) == day.weekday() for name in named)
            return day if agrees else None
    return None


def _in_a_year(
    match: re.Match[str], month: int, day: int, today: date, earliest: date
) -> date | None:
    """Return the day in the year that `match` gives, or else the first from `earliest` on."""
    if match["year"]:
        return date(int(match["year"].replace(" ", "")), month, day)
    if match["years"]:
        return date(today.year + STEPS[match["years"]], month, day)
    if match["which"] == "last":
        return date(today.year - ((month, day) >= (today.month, today.day)), month, day)
    return _upcoming(month, day, today + timedelta(1) if match["which"] else earliest)


def _upcoming(month: int, day: int, earliest: date) -> date:
    year = earliest.year + ((month, day) < (earliest.month, earliest.day))
    while (month, day) == (2, 29) and not isleap(year):
        year += 1
    return date(year, month, day)


def _numeric(text: str, today: date) -> date | None:
    """Read 2027-03-04, 4/3/2027, 4.3.27 or 4/3. The day comes first wherever it can."""
    if match := _find(r"(\d{4})[ /.](\d\d?)[ /.](\d\d?)(?: t)?", text):
        return date(*map(int, match.groups()))
    match = _find(r"(\d\d?)[ /.](\d\d?)[ /.](\d{4}|\d\d)", text) or _find(
        r"(\d\d?)/(\d\d?)()", text
    )
    if not match:
        return None
    day, month, year = int(match[1]), int(match[2]), match[3]
    if month > 12:
        day, month = month, day
    if not year:
        return _upcoming(month, day, today.replace(day=1))
    if len(year) == 2:  # The nearest year that ends so
        return date(today.year + (int(year) - today.year + 50) % 100 - 50, month, day)
    return date(int(year), month, day)


def _day_of_month(text: str, today: date) -> date | None:
    """Read "the 15th", "Friday the 13th" or "the 1st of next month"."""
    match = _find(
        rf"{WHICH}{NAMED_WEEKDAY}(?P<day>\d\d?) th"
        r"(?: (?:day )?(?:of )?(?:the )?(?:(?P<months>this|next|last) )?month)?",
        text,
    )
    # In "the 15th of Febuary", the month is there but cannot be read.
    if not match or text[match.end() :].startswith(" of "):
        return None
    backwards = match["which"] == "last"
    # Any day of the month comes round on any weekday within 21 months.
    steps = [STEPS[match["months"]]] if match["months"] else range(21)
    for step in steps:
        first = _add_months(today.replace(day=1), -step if backwards else step)
        day = first + timedelta(int(match["day"]) - 1)
        on_its_side = match["months"] or (day < today) == backwards
        on_its_weekday = not match["weekday"] or _place(WEEKDAYS, match["weekday"]) == day.weekday()
        if day.month == first.month and on_its_side and on_its_weekday:
            return day
    return None


def _edge(text: str, today: date) -> date | None:
    """Read "the end of the month" or "the start of next year"."""
    match = _find(
        r"(start|beginning|end|last day) of (?:the )?(this|next|last|) ?(month|year)", text
    )
    if not match:
        return None
    edge, which, unit = match.groups()
    first, months = (today.replace(day=1), 1) if unit == "month" else (date(today.year, 1, 1), 12)
    first = _add_months(first, months * STEPS.get(which, 0))
    return first if edge in ("start", "beginning") else _add_months(first, months) - timedelta(1)


def _counted(text: str, now: datetime) -> date | None:
    """Read "in three days", "two weeks ago", "a week from Friday" or "Friday in a week"."""
    if match := _find(rf"{LENGTH} (?:ago|back)", text):
        return _shifted(now, match["length"], -1)
    if match := _find(rf"in (?:about |around )?{LENGTH}(?: from now)?", text):
        return _shifted(now, match["length"], 1)
    if match := _find(rf"{LENGTH} (?:from now|later|time)", text):
        return _shifted(now, match["length"], 1)
    if match := _find(rf"(?P<start>{WEEKDAY}) in {LENGTH}", text):
        start, sign = _weekday(f"this {match['start']}", now.date()), 1
    elif match := _find(rf"{LENGTH} (?P<start>(?:from|after|before|on|today|tomorrow)\b.*)", text):
        way, _, rest = match["start"].partition(" ")
        if way not in ("from", "after", "before") and not re.search("week|fortn", match["length"]):
            return None  # "Two nights on Friday" is no count from Friday.
        named = rest if way in ("from", "after", "before") else match["start"]
        start, sign = _single_day(named, now.date()), -1 if way == "before" else 1
    else:
        return None
    return start and _shifted(datetime.combine(start, now.time()), match["length"], sign)


def _shifted(start: datetime, length: str, sign: int) -> date | None:
    """Return the day that lies `length` after `start`, or before it if `sign` is -1."""
    if match := re.fullmatch(r"(?:([\d.]+) |a |(?!.*s$))(month|year)s?", length):
        months = float(match[1] or 1) * (12 if match[2] == "year" else 1)
        return _add_months(start.date(), sign * int(months)) if months.is_integer() else None
    seconds = quantities.typed_value("duration", length)
    if seconds is None or re.search("month|year", length):
        return None
    return (start + timedelta(seconds=sign * seconds)).date()


def _add_months(day: date, months: int) -> date:
    """Return the same day of a later month, or that month's last day if it is too short."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    moved = date(year, month + 1, 1) + timedelta(day.day - 1)
    return moved if moved.month == month + 1 else moved - timedelta(moved.day)
