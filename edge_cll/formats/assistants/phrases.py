"""A training phrase in parts, and the sentences that it stands for once its blanks are filled."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

from edge_cll.examples import Origin
from edge_cll.formats.rows import Row

SENTENCES_A_PHRASE = 3


class Part(NamedTuple):
    """Plain words, or those of a slot. A slot without words is a blank."""

    words: str
    slot: str = ""
    kind: str = ""  # The name of the slot's type in the assistant, if the file gives one

    @property
    def is_blank(self) -> bool:
        return bool(self.slot) and not self.words


class Phrase(NamedTuple):
    origin: Origin
    intents: tuple[str, ...]  # One, or none for a phrase of the assistant's fallback
    parts: Sequence[Part]

    @property
    def sentences(self) -> int:
        """The most sentences that it stands for."""
        return SENTENCES_A_PHRASE if any(part.is_blank for part in self.parts) else 1

    @property
    def wording(self) -> str:
        """The phrase as text, with each blank's name in braces."""
        return "".join(f"{{{part.slot}}}" if part.is_blank else part.words for part in self.parts)


def split_marks(
    text: str, mark: re.Pattern[str], read: Callable[[re.Match[str]], Part]
) -> list[Part]:
    """Return the parts of a text whose slots are the matches of `mark`."""
    parts, position = [], 0
    for found in mark.finditer(text):
        parts += [Part(text[position : found.start()]), read(found)]
        position = found.end()
    return [*parts, Part(text[position:])]


def make_rows(phrase: Phrase, values: Mapping[str, Sequence[str]]) -> Iterator[Row]:
    """Yield the phrase itself or, if it has blanks, a few sentences with `values` of their kinds.

    The choice depends on this phrase alone, so an edit elsewhere in the file does not change it.
    """
    seen = set()
    for turn in range(phrase.sentences):
        text, spans = "", []
        used: set[str] = set()
        for part in phrase.parts:
            words = part.words
            if part.is_blank:
                words = _choose(values[part.kind], phrase.wording + part.slot, turn, used)
                used.add(words)
            if part.slot and words.strip():
                spans.append((part.slot, len(text), len(text) + len(words)))
            text += words
        if text not in seen:
            seen.add(text)
            yield Row(phrase.origin, text, phrase.intents, slots=spans)


def _choose(values: Sequence[str], seed: str, turn: int, used: set[str]) -> str:
    """Return a value from another stretch of the list at each turn, and a new one if possible."""
    stride = max(1, len(values) // SENTENCES_A_PHRASE)
    start = crc32(seed.encode(errors="replace")) + turn * stride
    nearby = [values[(start + step) % len(values)] for step in range(len(used) + 1)]
    return next((value for value in nearby if value not in used), nearby[0])
