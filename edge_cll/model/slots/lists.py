"""Find listed values and patterns among an utterance's words.

A value is known by a hash of its letters, so a list is a sorted array of numbers, and a query's work
hardly grows with it. As part of the decision, `Lists` is recorded for bundles too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array, accumulate, branch, positions, search, take
from edge_cll.encoder.letters import LAST_CODE
from edge_cll.model.slots.automaton import MAYBE_SPACE, OTHER, SPACE, START, SYMBOLS
from edge_cll.model.slots.definition import Definition
from edge_cll.model.slots.keys import FACTORS, KEYS, LONGEST, counted_letters
from edge_cll.model.slots.words import Words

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
    def of(letters: Array, words: Words) -> "Letters":
        """Return those of the tokens' `letters` [T, L], which are padded with zeros."""
        counts = counted_letters(letters)
        sizes = (words.members @ counts.sum(axis=1)).astype(np.int64)
        codes = np.concatenate([letters.ravel()[counts.ravel()], 0 * _OFFSETS])
        return Letters(codes, sizes.cumsum() - sizes, sizes.cumsum())


class Lists:
    """The lists and patterns of S slots. The values are numbered through all the lists, from 1."""

    def __init__(self, definitions: Sequence[Definition]) -> None:
        self.firsts = np.cumsum([1, *(each.size for each in definitions)])
        self.has_values = np.diff(self.firsts) > 0
        self.has_patterns = np.array([bool(each.patterns) for each in definitions])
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

    def listed(self, letters: Letters, slots: Array) -> Array:
        """Return [W, W, Q]: the value that words i to j stand for in each of `slots`, or 0."""
        rows = letters.codes[(letters.starts[:, None] + _OFFSETS).ravel()].reshape(-1, LONGEST)
        hashes = (rows * FACTORS[:LONGEST]).cumsum(axis=1).ravel()
        sizes = letters.ends - letters.starts[:, None]
        fits = (sizes > 0) & (sizes <= LONGEST)
        spans = hashes[positions(letters.starts)[:, None] * LONGEST + (sizes - 1) * fits]
        values: Array = self._look_up(spans[:, :, None], slots) * fits[:, :, None]
        return values

    def misspelt(self, letters: Letters, words: Words, spans: Array, slots: Array) -> Array:
        """Return [F]: the only value that is one typo from each of F spans, or else 0.

        `spans` [F, W] marks their words. The typo must be in a word that the encoder's vocabulary
        lacks, so "Joan" is never taken for "John", and it is never a digit.
        """
        codes, places = letters.codes, positions(letters.codes)
        in_word = (places >= letters.starts[:, None]) & (places < letters.ends[:, None])
        is_odd = (words.ends - words.firsts > 1) & (letters.ends - letters.starts >= SHORTEST_TYPO)
        in_span = spans.astype(np.float32) @ in_word.astype(np.float32) > 0
        in_span = in_span & (in_span.sum(axis=1, keepdims=True) <= LONGEST)
        is_letter = (codes >= _ALPHABET[0]) & (codes <= _ALPHABET[-1])
        editable = is_letter & in_span.any(axis=0) & (in_word & is_odd[:, None]).any(axis=0)

        def nearest() -> Array:
            at = editable.nonzero()[0]
            owners = in_span[:, at]
            owner = owners.argmax(axis=0)
            start, size = in_span.argmax(axis=1)[owner], in_span.sum(axis=1)[owner]
            offsets = np.maximum((in_span.cumsum(axis=1) * in_span).sum(axis=0) - 1, 0)
            hashes = _edited(codes, offsets, at, start, start + size)
            values = self._look_up(hashes, slots[owner][:, None])[None] * owners[:, :, None]
            best = values.max(axis=2).max(axis=1)
            rivals = (values > 0) & (values != best[:, None, None])
            only: Array = best * ~rivals.any(axis=2).any(axis=1)
            return only

        return branch(editable.any(), nearest, lambda: 0 * slots)

    def matched(self, letters: Array, words: Words, slots: Array) -> Array:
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
        keys = hashes % KEYS + slots * KEYS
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
