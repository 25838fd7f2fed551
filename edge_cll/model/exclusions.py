"""Find the words that a command leaves out: those after "except", "instead of" and the like.

As part of the decision, this is recorded for bundles too, and follows `decision.py`'s rules.
"""

import numpy as np

from edge_cll.arrays import Array, branch, positions
from edge_cll.encoder.tokens import TextReader

_PHRASES = (
    *("except", "excluding", "apart from", "other than", "instead of", "rather than"),
    *("but the", "but not", "and not", ", not", "but leave", "but keep"),
)
_ANY = -1


class Exclusions:
    """Knows those phrases by one encoder's tokens."""

    def __init__(self, reader: TextReader) -> None:
        phrases = [reader.tokenize(phrase).ids[1:-1] for phrase in _PHRASES]
        pairs = [(_ANY, *ids)[-2:] for ids in phrases if len(ids) <= 2]
        known = [pair for pair in pairs if reader.unknown.isdisjoint(pair)]
        self._befores, self._lasts = np.array([(0, _ANY), *known]).T
        self._comma = reader.tokenize("a,").ids[-2]

    def phrase_ends(self, ids: Array) -> Array:
        """Tell which of the tokens between the end marks [T] end such a phrase."""
        follows = (ids[:-2, None] == self._befores) | (self._befores == _ANY)
        ends: Array = (follows & (ids[1:-1, None] == self._lasts)).sum(axis=1) > 0
        return ends

    def without_left_out(self, slots: Array, ids: Array, cuts: Array, applies: Array) -> Array:
        """Drop the rows of `Decision.slots` that follow such a phrase, unless it is in a value."""
        ends = self.phrase_ends(ids)

        def kept() -> Array:
            places = positions(ends) + 1
            in_value = ((places >= slots[:, 2:3]) & (places < slots[:, 3:4])).any(axis=0)
            rows: Array = slots[~self._left_out(ids, ends & ~in_value, cuts)[slots[:, 2] - 1]]
            return rows

        return branch(ends.any() & applies, kept, lambda: slots)

    def _left_out(self, ids: Array, ends: Array, cuts: Array) -> Array:
        """Tell which tokens [T] follow one of the phrases' `ends`, up to a comma or a cut."""
        places = positions(ends)
        so_far = (places <= places[:, None]) * (places + 1)
        stops = (ids[1:-1] == self._comma) | (cuts > 0)
        follows: Array = (so_far * ends).max(axis=1) >= (so_far * stops).max(axis=1)
        return follows & (ends.cumsum() > 0) & ~ends
