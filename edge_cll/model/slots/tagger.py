"""The tagger: which words of an utterance fill which slots.

Each slot of each intent is a *column*, with linear weights that say of a word whether it is inside a
value, starts one and ends one. `fitting.py` solves them. The best spans that do not overlap win.
As part of the decision, this is recorded for bundles too, and follows `decision.py`'s rules.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import FAR, Array, accumulate, branch, positions, take
from edge_cll.model.slots.definition import Definition
from edge_cll.model.slots.lists import Letters, Lists
from edge_cll.model.slots.words import WordReader, Words, find_words
from edge_cll.model.windows import window

# A word's inside, start and end scores become logits as (score - NEUTRAL) * GAIN.
NEUTRAL, GAIN = np.array([[0.25, 0.35, 0.35], [4, 6, 6]], np.float32)
# What every span gains, and what one gains by being listed or by matching a pattern.
SPAN_BONUS, LISTED_BONUS = 1.0, 6.0
# Enough to keep a span off a word, and small enough to leave a running sum exact.
_BARRED = 100


@dataclass(frozen=True)
class Columns:
    """What is solved for Q columns. The names of the fields are part of the store's format."""

    intents: Array  # [Q]: each one's intent
    slots: Array  # [Q]: its slot, by its place among the sorted names of the marked slots
    weights: Array  # [Q, 3 F, 3], over a word's features and its neighbours'
    traits: Array  # [Q, 5]: what its marked values are like, as `fitting.traits` gives it
    # [M, 4]: a stored example's row, and the slot, first word and last word of a span in it. A
    # correction that marks nothing has one with the slot -1.
    marks: Array


class Text(NamedTuple):
    """An utterance as the tagger reads it."""

    words: Words
    features: Array  # [W, 3 F]
    letters: Array  # [T, L]


class Filled(NamedTuple):
    """For each of W words, the span that starts there and fills a slot, if one does."""

    scores: Array  # [W]: above 0 if one does
    columns: Array  # [W]
    lasts: Array  # [W]: its last word
    values: Array  # [W]: the number of the listed value that it stands for, or 0


class Tagger:
    """A store's slots, ready to find."""

    def __init__(
        self, head: Mapping[str, Array], columns: Columns, definitions: Sequence[Definition]
    ) -> None:
        self._head, self._reader = head, WordReader(head)
        self.columns, self.lists = columns, Lists(definitions)
        self._closed = np.array([each.closed for each in definitions])[columns.slots]
        is_text = np.array([each.type == "text" for each in definitions])[columns.slots]
        self.is_free_text = is_text & ~self._closed

    def read(self, ids: Array, middle: Array, joins: Array, letters: Array) -> Text:
        """Read an utterance. All four arrays have a row for each token, with the end marks."""
        words = find_words(joins[1:-1])
        return Text(words, window(self._reader.features(words, ids, middle)), letters[1:-1])

    def fill(self, text: Text, columns: Array, places: Array, repeated: Array) -> Filled:
        """Fill the slots of `columns` [Q].

        `places` [W, Q] numbers the stretches of words in which each may be, with 0 for none.
        If the utterance repeats the stored example in the row `repeated`, that one's marks stand.
        """
        lists, slots = self.lists, take(self.columns.slots, columns)
        order = positions(text.words.firsts)
        logits = self._logits(text, columns)
        inside = np.where(places > 0, logits[:, :, 0], -_BARRED)
        sums = inside.cumsum(axis=0)
        scores = (inside - sums + logits[:, :, 1])[:, None] + (sums + logits[:, :, 2]) + SPAN_BONUS
        fits = (places[:, None] == places) & (order[:, None] <= order)[:, :, None]

        values, known = self._known(text, slots, fits)
        scores = np.where(fits, scores + LISTED_BONUS * known, -FAR)
        is_own = self.columns.marks[:, 0] == repeated
        guessed, may_start = scores, (places > 0)[:, None]
        scores = branch(
            is_own.any(),
            lambda: np.where(self._as_marked(is_own, order, slots), 1.0 * may_start, -FAR),
            lambda: guessed,
        )
        is_first, is_last = _best_spans(scores.max(axis=2))

        # From here on, row i is about the best span from word i, whether or not it was chosen.
        def of_spans(table: Array) -> Array:
            rows: Array = (table * is_last[:, :, None]).sum(axis=1)
            return rows

        best, lasts = of_spans(scores).argmax(axis=1), is_last.argmax(axis=1)
        is_best = positions(slots) == best[:, None]
        values, known = ((of_spans(each) * is_best).sum(axis=1) for each in (values, known))
        doubtful = is_first & (known == 0) & take(lists.has_values, slots[best])

        def misspelt() -> Array:
            spans = (order >= order[:, None]) & (order <= lasts[:, None]) & doubtful[:, None]
            letters = Letters.of(text.letters, text.words)
            numbers: Array = values + lists.misspelt(letters, text.words, spans, slots[best])
            return numbers

        numbers = branch(doubtful.any(), misspelt, lambda: values)
        fills = is_first & ((known + numbers > 0) | ~take(self._closed, columns[best]))
        return Filled(of_spans(scores).max(axis=1) * fills, columns[best], lasts, numbers)

    def _logits(self, text: Text, columns: Array) -> Array:
        """Return [W, Q, 3]. A slot head corrects them by the rival columns and the neighbours."""
        scores = (text.features @ take(self.columns.weights, columns)).transpose(1, 0, 2)
        logits: Array = (scores - NEUTRAL) * GAIN
        if head := self._head:
            rivals = scores.sum(axis=1, keepdims=True) - scores
            hidden = window(np.concatenate([scores, rivals], axis=2)) @ head["from_scores"]
            hidden = hidden + take(self.columns.traits, columns) @ head["from_traits"]
            logits = logits + np.maximum(hidden + head["bias"], 0) @ head["to_logits"]
        return logits

    def _as_marked(self, is_own: Array, order: Array, slots: Array) -> Array:
        """Return [W, W, Q]: whether one of the marks `is_own` gives words i to j to each slot."""
        marks = take(self.columns.marks, is_own.nonzero()[0])
        starts, ends = (order[:, None] == marks[:, part] for part in (2, 3))
        counts = (starts[:, None] & ends).astype(np.float32) @ (marks[:, 1:2] == slots)
        is_marked: Array = counts > 0
        return is_marked

    def _known(self, text: Text, slots: Array, fits: Array) -> tuple[Array, Array]:
        """Return each span's listed value [W, W, Q], and whether it is listed or matches."""
        lists = self.lists
        values = fits * 0
        if lists.has_values.any():
            values = branch(
                take(lists.has_values, slots).any(),
                lambda: lists.listed(Letters.of(text.letters, text.words), slots),
                lambda: fits * 0,
            )
        if not lists.has_patterns.any():
            return values, values > 0
        return values, branch(
            take(lists.has_patterns, slots).any(),
            lambda: (values > 0) | lists.matched(text.letters, text.words, slots),
            lambda: values > 0,
        )


def _best_spans(scores: Array) -> tuple[Array, Array]:
    """Find the disjoint spans with the highest total, by Viterbi's algorithm.

    `scores` [W, W] are those of the spans from word i to word j. Return whether a chosen span
    starts at each word [W], and where the best span from each word ends [W, W].
    """
    order = positions(scores[0])
    # A word that is left alone counts as a span that scores 0.
    steps = np.where(order[:, None] == order, np.maximum(scores, 0), scores)
    # Entry j is the best total of the words after word j.
    after = accumulate(
        lambda after, word: np.where(order == word - 1, (steps[word] + after).max(), after),
        scores[0] * 0,
        order[-1:] - order,
    )[-1]
    lasts = (steps + after).argmax(axis=1)
    following = np.concatenate([lasts + 1, order[-1:] + 1])
    reached = accumulate(lambda word, _: following[word], order[:1], order)
    is_reached = (reached == order).any(axis=0) | (order == 0)
    is_last = order == lasts[:, None]
    return is_reached & (is_last & (scores > 0)).any(axis=1), is_last
