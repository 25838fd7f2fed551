"""Numbers, ordinals and durations from English words or digits.

This file needs the standard library alone. export/python/values.py is a copy of
edge_cll/model/slots/quantities.py, and values.js and Values.java follow it function by function.
"""

import math
import re
import unicodedata
from decimal import ROUND_HALF_UP, Context
from typing import NamedTuple

LONGEST_SPAN = 200  # In code points. Longer words have no value, which bounds the time.
LARGEST = 1e15  # Below it, every whole number is exact in every client.


def _table(entries: str) -> dict[str, float]:
    """Return the value of each name in entries such as "one=1 two|twice=2"."""
    pairs = (entry.split("=") for entry in entries.split())
    return {name: float(value) for names, value in pairs for name in names.split("|")}


SMALL = _table(
    "zero|nought|nil|none=0 one=1 two=2 three=3 four=4 five=5 six=6 seven=7 eight=8 nine=9 "
    "ten=10 eleven=11 twelve=12 thirteen=13 fourteen=14 fifteen=15 sixteen=16 seventeen=17 "
    "eighteen=18 nineteen=19 twenty=20 thirty=30 forty|fourty=40 fifty=50 sixty=60 seventy=70 "
    "eighty=80 ninety|ninty=90"
)
SCALES = _table(
    "dozen=12 hundred|hundered=100 thousand|grand|k=1e3 lakh=1e5 million|mil=1e6 crore=1e7 "
    "billion|bn=1e9 trillion=1e12"
)
PARTS = _table(
    "half|halves=2 thirds=3 quarter|quarters|fourths=4 fifths=5 sixths=6 sevenths=7 eighths=8 "
    "ninths=9 tenths=10 hundredths=100"
)
UNITS = _table(
    "millisecond|milliseconds|ms=0.001 seconds|sec|secs|s=1 minute|minutes|min|mins|m=60 "
    "hour|hours|hr|hrs|h=3600 day|days|night|nights|d=86400 week|weeks|wk|wks|w=604800 "
    "fortnight|fortnights=1209600 month|months=2592000 year|years|yr|yrs=31536000"
)
# These count only where a span has no other number: "a ticket", "no kids", "twice".
IMPLIED = _table("no|without=0 a|another|single|once=1 pair|twice=2 thrice=3")
IRREGULAR_ORDINALS = {
    "first": "one",
    "second": "two",
    "third": "three",
    "fifth": "five",
    "eighth": "eight",
    "ninth": "nine",
    "twelfth": "twelve",
}

TOKEN = re.compile(r"(?:[0-9]|(?<![a-z.])\.(?=[0-9]))(?:[0-9.,:/]*[0-9])?|[a-z\u00df-\u024f]+")
NUMERAL = re.compile(r"(?:[0-9]{1,15}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4})(?:\.[0-9]+)?|\.[0-9]+")
RATIO = re.compile(r"([0-9]{1,3})/([1-9][0-9]{0,2})")
STOPWATCH = re.compile(r"([0-9]{1,3}):([0-5][0-9]):([0-5][0-9])")
VAGUE = re.compile(
    r" (?:few|several|many|couples|tens|dozens|hundreds|thousands|millions|billions|no idea|"
    r"no limit|no change|below$|a max(?:imum)?$|a minimum$|"
    r"a (?:lot|bit|little|tad|touch|bunch|handful|while))(?= |$)"
)


class Token(NamedTuple):
    """A word, or the run of words that makes one number."""

    text: str
    value: float | None = None


def typed_value(type: str, words: str) -> int | float | None:
    """Return the number, the ordinal or the seconds that `words` give, or else None."""
    read = {"number": _number, "ordinal": _ordinal, "duration": _duration}.get(type)
    text = normalise(words)
    value = read(text) if read and not VAGUE.search(text) else None
    if value is None or not abs(value) < LARGEST:
        return None
    # Fifteen digits leave out binary noise: 1.1 * 3600 is 3960.0000000000005.
    value = float(Context(15, ROUND_HALF_UP).create_decimal(value))
    return int(value) if value.is_integer() else value


def normalise(words: str) -> str:
    """Return the words and numerals in lower case, each with one space before it."""
    if len(words) > LONGEST_SPAN:
        return ""
    # Without the space, NFKC would turn one and a half into 11/2, and ten squared into 102.
    text = re.sub(r"[\u00b2\u00b3\u00b9\u00bc-\u00be\u2150-\u215e]", r" \g<0>", words)
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2044", "/")
    text = re.sub(r"['\u2019]", "", text)
    text = re.sub(r"(?:^ *|(?<![a-z0-9%]))[-\u2013\u2212](?=[$£€]?\.?[0-9])", " minus ", text)
    text = "".join(f" {token}" for token in TOKEN.findall(text))
    text = re.sub(r" an(?= |$)", " a", text)
    text = re.sub(r"(?: a)? couple(?: of)?(?= |$)", " two", text)
    text = re.sub(r" o clock", " oclock", text)
    return re.sub(r"([0-9]) (?:st|nd|rd)(?= |$)", r"\1 th", text)


def tokenise(text: str) -> list[Token]:
    """Return the tokens of a normalised text. An ordinal is a number and then the word "th"."""
    words = [part for word in text.split() for part in _split_ordinal(word)]
    for at, word in enumerate(words):
        if word in ("oh", "o") and any(near in SMALL for near in words[max(at - 1, 0) : at + 2]):
            words[at] = "zero"
    reader, tokens = _Reader(words), []
    while reader.peek():
        start = reader.at
        value = reader.number(math.inf)
        if value is None:
            reader.at = start + 1
        tokens.append(Token(" ".join(words[start : reader.at]), value))
    return tokens


def _split_ordinal(word: str) -> list[str]:
    stem = IRREGULAR_ORDINALS.get(word) or re.sub("th$", "", re.sub("ieth$", "y", word))
    return [stem, "th"] if stem != word and (stem in SMALL or stem in SCALES) else [word]


class _Reader:
    """A place in a list of words. Each rule moves past what it reads, or stays and gives None."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        return self.words[self.at + ahead] if self.at + ahead < len(self.words) else ""

    def next(self) -> str:
        self.at += 1
        return self.words[self.at - 1]

    def take(self, word: str) -> bool:
        found = self.peek() == word
        if found:
            self.at += 1
        return found

    def number(self, limit: float) -> float | None:
        """Read "two hundred and five thousand", with scales below `limit` only."""
        if 1 < SCALES.get(self.peek(1), 0) < limit:
            self.take("a")
        value, scale = self.amount(), 1.0
        while scale < SCALES.get(self.peek(), 0) < limit:
            scale = SCALES[self.next()]
            value = scale if value is None else value * scale
            start = self.at
            joined = self.take("and")
            rest = self.number(scale)
            if rest is None or rest >= scale:
                self.at = start
            elif joined and rest < 1 and scale != 100:  # "A million and a half"
                value += rest * scale
            else:
                value += rest
        return value

    def amount(self) -> float | None:
        """Read "five", "three quarters", "one point oh five" or "two and a half"."""
        if (part := self.fraction()) is not None:
            return part
        whole = self.small()
        if self.peek() == "point" and (self.peek(1) in SMALL or self.peek(1).isdigit()):
            self.next()
            digits = ""
            while self.peek() in SMALL or self.peek().isdigit():
                digits += self.next() if self.peek().isdigit() else f"{self.small():.0f}"
            return (whole or 0) + float(f"0.{digits}")
        if whole is None:
            return None
        start = self.at
        self.take("and")
        if (part := self.fraction()) is not None and part < 1:
            return whole + part
        self.at = start
        return whole

    def fraction(self) -> float | None:
        """Read "half a", "three quarters of a" or "3/4"."""
        start = self.at
        if ratio := RATIO.fullmatch(self.peek()):
            self.next()
            value = float(ratio[1]) / float(ratio[2])
        else:
            count = None if self.take("a") else self.small()
            if self.peek() not in PARTS:
                self.at = start
                return None
            value = (1 if count is None else count) / PARTS[self.next()]
        self.take("of")
        self.take("a")
        return value

    def small(self) -> float | None:
        """Read a numeral, or a number under a hundred in words."""
        if NUMERAL.fullmatch(self.peek()):
            return float(self.next().replace(",", ""))
        if self.peek() not in SMALL:
            return None
        value = SMALL[self.next()]
        if value >= 20 and 0 < SMALL.get(self.peek(), 0) < 10:
            value += SMALL[self.next()]
        return value


def _number(text: str) -> float | None:
    text = re.sub(r" (a|one) (third|fourth|fifth|sixth|eighth|tenth)(?= |$)", r" \1 \2s", text)
    tokens = tokenise(text)
    places = [at for at, token in enumerate(tokens) if _is_numeric(token)]
    if not places:
        return IMPLIED.get(tokens[0].text) if 1 <= len(tokens) <= 2 else None
    first, last = places[0], places[-1]
    after = _word(tokens, last + 1)
    if after == "m" or (after == "th" and first != last):  # Metres or millions; "one second"
        return None
    value = tokens[first].value if first == last else _run_together(tokens[first : last + 1])
    if value is not None and _word(tokens, first - 1) in ("minus", "negative"):
        return -value
    return value


def _run_together(tokens: list[Token]) -> float | None:
    """Return the number that is said in pieces, as in "nineteen eighty four" or "one oh five"."""
    digits = ""
    for token in tokens:
        if token.value is None or any(word not in SMALL for word in token.text.split()):
            return None
        digits += f"{token.value:.0f}"
    return float(digits)


def _ordinal(text: str) -> float | None:
    if re.search(r" (?:last|end|bottom|minus|negative)(?= |$)", text):
        return None
    tokens = tokenise(re.sub(r"^(?: the)?(?: number| no)?(?= )", "", text))
    # In "the second one", "one" is no number.
    places = [
        at
        for at, token in enumerate(tokens)
        if _is_numeric(token) and not (token.text == "one" and _word(tokens, at - 1) == "th")
    ]
    if len(places) != 1 or (len(tokens) > 1 and _word(tokens, places[0] + 1) != "th"):
        return None
    value = tokens[places[0]].value
    return value if value is not None and value >= 1 and value % 1 == 0 else None


def _duration(text: str) -> float | None:
    if re.search(r" (?:minus|negative)(?= |$)", text):
        return None
    text = STOPWATCH.sub(r"\1 h \2 m \3 s", text)
    text = re.sub(r" (?:more|extra|whole|full)(?= |$)", "", text)
    text = re.sub(r"(?:^| another| next) (second|minute|hour|day|week)(?= |$)", r" a \1", text)
    tokens = tokenise(re.sub(r" second(?= |$)", " seconds", text))
    total, previous, end = None, math.inf, 0
    for at, token in enumerate(tokens):
        unit = UNITS.get(_word(tokens, at + 1))
        count = 1 if unit and token.text == "a" else token.value
        if count is None:
            if _is_numeric(token) or (token.text in UNITS and at >= end):
                return None
            continue
        if total is not None and at != (end + 1 if _word(tokens, end) == "and" else end):
            return None
        if unit:
            if unit >= previous:
                return None
            total, previous, end = (total or 0) + count * unit, unit, at + 2
        elif total is not None and count < 1 and previous > 0:  # "An hour and a half"
            total, previous, end = total + count * previous, 0, at + 1
        elif total is not None and count < 60 and previous in (60, 3600):  # "1 hour 30"
            total, previous, end = total + count * previous / 60, 0, at + 1
        else:
            return None
    return total


def _is_numeric(token: Token) -> bool:
    """Return whether the token is a number, or digits that make none, such as "1,2,3"."""
    return token.value is not None or token.text[0] in ".0123456789"


def _word(tokens: list[Token], at: int) -> str:
    return tokens[at].text if 0 <= at < len(tokens) else ""
