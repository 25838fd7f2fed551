"""What a user has said about a slot: its type, its list and its patterns."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge_cll.arrays import Array
from edge_cll.model.slots.symbols import SYMBOLS

TYPES = ("text", "number", "ordinal", "duration", "time", "date")
EMPTY_INDEX: dict[str, Array] = {
    "keys": np.zeros(0, np.int64),
    "numbers": np.zeros(0, np.int32),
    "table": np.zeros((2, SYMBOLS), np.int16),
    "accepting": np.zeros(2, bool),
    "spared": np.zeros(1, np.int64),
}


@dataclass(frozen=True, eq=False)
class Definition:
    """One slot's definition, with the arrays that find its values in an utterance."""

    type: str
    closed: bool
    patterns: tuple[str, ...]
    # A line of JSON for each value: itself, and then its synonyms. A query parses only its own.
    lines: bytes
    # The sorted `keys` of all spellings and their values' `numbers`, the patterns' automaton, and
    # hashes of the listed words that are `spared` from typo correction
    index: Mapping[str, Array]

    @staticmethod
    def default(name: str) -> "Definition":
        """Return that of a slot which has only been marked. One named after a type has it."""
        return Definition(name if name in TYPES else "text", False, (), b"", EMPTY_INDEX)

    @property
    def size(self) -> int:
        """How many values are listed."""
        return len(self._line_starts) - 1

    def value(self, number: int) -> str:
        """Return the listed value with this number, counting from 0."""
        start, end = self._line_starts[number : number + 2]
        return str(json.loads(self.lines[start:end])[0])

    def values(self) -> dict[str, list[str]]:
        """Return each listed value with its synonyms."""
        rows = json.loads(b"[%b]" % b",".join(self.lines.splitlines()))
        return {value: synonyms for value, *synonyms in rows}

    @cached_property
    def _line_starts(self) -> Array:
        return np.flatnonzero(np.frombuffer(b"\n" + self.lines, np.uint8) == ord("\n"))
