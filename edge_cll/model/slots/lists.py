"""Find listed values and patterns among an utterance's words.

A value is known by a hash of its letters, so a list is a sorted array of numbers, and a query's
work hardly grows with it. As part of the decision, `Lists` is recorded for bundles too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array, accumulate, branch, positions, search, take
from edge_cll.encoder.letters import LAST_CODE
from edge_cll.model.slots.definition import Definition
from edge_cll.model.slots.keys import FACTORS, KEYS, LONGEST, counted_letters
from edge_cll.model.slots.symbols import MAYBE_SPACE, OTHER, SPACE, START, SYMBOLS
from edge_cll.model.slots.words import Text, Words

# A shorter word is one typo away from too many others.
SHORTEST_TYPO = 4
_ALPHABET = np.arange(ord("a"), ord("z") + 1)
_OFFSETS = np.arange(LONGEST)
_IS_WORDLIKE = np.array([code >= OTHER or chr(code).isalnum() for code in range(LAST_CODE + 1)])


class Letters(NamedTuple):
    """The N letters of an utterance that count in a value, and where its W words lie in them."""

    codes: Array  # [N + LONGEST], with zeros at the end
    starts: Array  # [W]
    ends: Array  # [W]

    @staticmethod
    def of(text: Text) -> "Letters":
        """Return those of an utterance."""
        letters, words = text.letters, text.words
        counts = counted_letters(letters)
        sizes = (words.members @ counts.sum(axis=1)).astype(np.int64)
        codes = np.concatenate([letters.ravel()[counts.ravel()], 0 * _OFFSETS])
        return Letters(codes, sizes.cumsum() - sizes, sizes.cumsum())


class Lists:
    """The lists and patterns of S slots. The values are numbered through all the lists, from 1."""

    def __init__(self, definitions: Sequence[Definition], units: Array | None = None) -> None:
        """`units` is what `find_units` gives."""
        self.units = np.full(len(definitions), -1) if units is None else units
        self.has_units = bool((self.units >= 0).any())
        self.closed = np.array([each.closed for each in definitions])
        self.is_free_text = np.array([each.type == "text" for each in definitions]) & ~self.closed
        self.firsts = np.cumsum([1, *(each.size for each in definitions)])
        self.has_values = np.diff(self.firsts) > 0
        self._has_patterns = np.array([bool(each.patterns) for each in definitions])
        self.is_empty = not (self.has_values.any() or self._has_patterns.any())
        indexes = list(enumerate(each.index for each in definitions))
        # A key that is beyond all others ends any search.
        keys = [index["keys"] + slot * KEYS for slot, index in indexes]
        self._keys = np.concatenate([*keys, [(len(indexes) + 1) * KEYS]])
        numbers = [index["numbers"] + self.firsts[slot] for slot, index in indexes]
        self._numbers = np.concatenate([*numbers, [0]]).astype(np.int64)
        # All the automata share one table, in which a state is the place of its row.
        origins = np.cumsum([0, *(len(index["accepting"]) for _, index in indexes)])
        tables = [(index["table"] + origins[slot]).ravel() for slot, index in indexes]
        self._table = np.concatenate(tables).astype(np.int64)
        self._accepting = np.concatenate([index["accepting"] for _, index in indexes])
        self._start_states = origins[:-1] + START

    def rows(self, slots: Array) -> Array:
        """Return the place of each of `slots` among the definitions. The last serves all later."""
        places: Array = np.minimum(slots, len(self.closed) - 1)
        return places

    def known(self, text: Text, slots: Array, spans: Array) -> tuple[Array, Array]:
        """Return [W, W, Q] twice, about words i to j in each of `slots`.

        The first has the listed value that they stand for, or 0. The second says whether they are
        listed or match a pattern. `spans` is any array of that shape.
        """

        def listed() -> Array:
            order = positions(text.words.firsts)
            is_word = order[:, None] == order
            exact = self._listed(Letters.of(text), slots)
            near = self.misspelt(text, is_word, slots)[:, None] * is_word[:, :, None]
            return np.where(exact > 0, exact, near)

        values = branch(take(self.has_values, slots).any(), listed, lambda: spans * 0)
        if not self._has_patterns.any():
            return values, values > 0
        return values, branch(
            take(self._has_patterns, slots).any(),
            lambda: (values > 0) | self._matched(text.letters, text.words, slots),
            lambda: values > 0,
        )

    def misspelt(self, text: Text, spans: Array, slots: Array) -> Array:
        """Return [F, Q]: the only value of each slot that is one typo from each span, or else 0.

        `spans` [F, W] marks their words, and they do not overlap. The typo must be in a word that
        the encoder's vocabulary lacks, so "Joan" is never taken for "John". It is never a digit.
        """
        words = text.words
        is_odd = (words.ends - words.firsts > 1) & spans.any(axis=0)
        none = 0 * spans[:, :1] * slots

        def nearest() -> Array:
            letters = Letters.of(text)
            codes, places = letters.codes, positions(letters.codes)
            in_word = (places >= letters.starts[:, None]) & (places < letters.ends[:, None])
            in_span = spans.astype(np.float32) @ in_word.astype(np.float32) > 0
            in_span = in_span & (in_span.sum(axis=1, keepdims=True) <= LONGEST)
            is_long = letters.ends - letters.starts >= SHORTEST_TYPO
            editable = (in_word & (is_odd & is_long)[:, None]).any(axis=0) & in_span.any(axis=0)
            editable = editable & (codes >= _ALPHABET[0]) & (codes <= _ALPHABET[-1])
            return branch(
                editable.any(), lambda: self._only(codes, in_span, editable, slots), lambda: none
            )

        return branch(is_odd.any() & take(self.has_values, slots).any(), nearest, lambda: none)

    def _only(self, codes: Array, spans: Array, editable: Array, slots: Array) -> Array:
        """Return what `misspelt` does, for `spans` [F, N] of letters that are partly `editable`."""
        at = editable.nonzero()[0]
        owners = spans[:, at]
        owner = owners.argmax(axis=0)
        start, size = spans.argmax(axis=1)[owner], spans.sum(axis=1)[owner]
        offsets = np.maximum((spans.cumsum(axis=1) * spans).sum(axis=0) - 1, 0)
        found = self._look_up(_edited(codes, offsets, at, start, start + size), slots)
        # A span has one value if the highest number that its edits find is also the lowest.
        highest = (found.max(axis=1) * owners[:, :, None]).max(axis=1)
        by_lowest = ((self.firsts[-1] - found) * (found > 0)).max(axis=1)
        lowest = self.firsts[-1] - (by_lowest * owners[:, :, None]).max(axis=1)
        only: Array = highest * (highest == lowest)
        return only

    def _listed(self, letters: Letters, slots: Array) -> Array:
        rows = letters.codes[(letters.starts[:, None] + _OFFSETS).ravel()].reshape(-1, LONGEST)
        hashes = (rows * FACTORS[:LONGEST]).cumsum(axis=1).ravel()
        sizes = letters.ends - letters.starts[:, None]
        fits = (sizes > 0) & (sizes <= LONGEST)
        spans = hashes[positions(letters.starts)[:, None] * LONGEST + (sizes - 1) * fits]
        values: Array = self._look_up(spans, slots) * fits[:, :, None]
        return values

    def _matched(self, letters: Array, words: Words, slots: Array) -> Array:
        """Return [W, W, Q]: whether words i to j match a pattern of each of `slots`.

        `letters` [T, L] are the tokens' own, padded with zeros.
        """
        is_wordlike = take(_IS_WORDLIKE, letters[:, 0])
        is_spaced = is_wordlike & np.concatenate([is_wordlike[:1], is_wordlike[:-1]])
        starts_word = (positions(is_wordlike)[:, None] == words.firsts).any(axis=1)
        spaces = np.where(is_spaced, SPACE, MAYBE_SPACE) * starts_word
        rows = np.concatenate([spaces[:, None], np.minimum(letters, OTHER)], axis=1)
        symbols = rows.ravel()[rows.ravel() > 0]
        sizes = (words.members @ (rows > 0).sum(axis=1)).astype(np.int64)
        # A run starts at each word, after its space, and reads padding until then.
        has_begun = positions(symbols)[:, None] > sizes.cumsum() - sizes
        states = accumulate(
            lambda states, read: take(self._table, states * SYMBOLS + read[:, None]),
            take(self._start_states, slots) + 0 * sizes[:, None],
            symbols[:, None] * has_begun,
        )
        return take(self._accepting, states[sizes.cumsum() - 1]).transpose(1, 0, 2)

    def _look_up(self, hashes: Array, slots: Array) -> Array:
        """Return [n, m, Q]: the value with each of the `hashes` [n, m] in each slot, or 0."""
        keys = (hashes % KEYS)[:, :, None] + slots * KEYS
        places = search(self._keys, keys)
        numbers: Array = take(self._numbers, places) * (take(self._keys, places) == keys)
        return numbers


def _edited(codes: Array, offsets: Array, at: Array, start: Array, end: Array) -> Array:
    """Return hashes [E, 80] of the spans from `start` to `end` [E], each with one edit `at` [E].

    `offsets` gives each of the `codes` its place in its span.
    """

    def part(first: Array, after: Array, shift: int = 0) -> Array:
        terms = codes * take(FACTORS, offsets + shift)
        sums = terms.cumsum() - terms
        total: Array = (sums[after] - sums[first])[:, None]
        return total

    here, following = (take(FACTORS, offsets[at] + step)[:, None] for step in (0, 1))
    before, own, rest = part(start, at), part(at, at + 1), part(at + 1, end)
    swap = ((codes[at + 1] - codes[at]) * (at + 1 < end))[:, None] * (here - following)
    edits = [
        before + _ALPHABET * here + rest,  # Replaced
        before + _ALPHABET * here + part(at, end, 1),  # A letter before it
        before + own + _ALPHABET * following + part(at + 1, end, 1),  # A letter after it
        before + part(at + 1, end, -1),  # Dropped
        before + own + rest + swap,  # Swapped with the next
    ]
    return np.concatenate(edits, axis=1)
