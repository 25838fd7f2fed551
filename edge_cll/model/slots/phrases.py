"""The form of a span in which times and dates are matched: lower case, with numbers as digits."""

import re

from edge_cll.model.slots.quantities import Token, normalise, tokenise

MONTHS = (
    "jan(?:uary)?",
    "feb(?:ruary)?",
    "mar(?:ch)?",
    "apr(?:il)?",
    "may",
    "june?",
    "july?",
    "aug(?:ust)?",
    "sep(?:t|tember)?",
    "oct(?:ober)?",
    "nov(?:ember)?",
    "dec(?:ember)?",
)
MONTH = f"(?:{'|'.join(MONTHS)})"


def in_digits(words: str) -> str:
    """Return "21 th of may at 0.5 past 6 pm" for "twenty-first of May at half past six p.m."."""
    text = re.sub(r" ([ap]) m\b", r" \1m", normalise(words))
    return " ".join(_digits(token) for token in tokenise(text))


def _digits(token: Token) -> str:
    # A numeral stays as it was typed, since "7.30" and "3/4" are no fractions here.
    if token.value is None or re.fullmatch(r"[0-9.,/ ]+", token.text):
        return token.text
    return f"{token.value:.15g}"


def find_alone(pattern: str, text: str, telling: str) -> re.Match[str] | None:
    """Return a match of whole words, if no digit and no `telling` word stands outside it.

    So "please" may surround a value, while a word that could change the value may not.
    """
    for match in re.finditer(rf"(?<!\S)(?:{pattern})(?!\S)", text):
        outside = f"{text[: match.start()]} {text[match.end() :]}"
        if not re.search(rf"\d|\b(?:{telling})\b", outside):
            return match
    return None
