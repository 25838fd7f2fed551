"""The tagger: which words of an utterance fill which slots.

Each slot of each intent is a *column*, with linear weights that say of a word whether it is inside
a value, starts one, ends one, or is like the words around the intent's values. `fitting.py` solves
them. The best spans that do not overlap win.
As part of the decision, this is recorded for bundles too, and follows `decision.py`'s rules.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import FAR, Array, accumulate, branch, positions, take
from edge_cll.model.recorded import Recorded
from edge_cll.model.slots.lists import Lists
from edge_cll.model.slots.units import by_units
from edge_cll.model.slots.words import Text, WordReader, find_words, word_inputs
from edge_cll.model.windows import window

# A word's inside, start and end scores become logits as (score - NEUTRAL) * GAIN.
NEUTRAL, GAIN = np.array([[0.25, 0.35, 0.35], [4, 6, 6]], np.float32)
# What a span gains by being listed or by matching a pattern, for each of its words: in an open
# list, and in a closed one.
LISTED_BONUS, CLOSED_BONUS = 4.5, 7.0
# What a span loses in a slot with a list, if it is not listed there and is in another slot
LISTED_ELSEWHERE = 10.0
# What a word gains in a slot of free text, if typo correction has taken it for another.
CORRECTED_BONUS = 3.0
# Enough to keep a span off a word, and small enough to leave a running sum exact.
_BARRED = 100


class Columns(NamedTuple):
    """What is solved for Q columns. The names of the fields are part of the store's format."""

    intents: Array  # [Q]: each one's intent
    slots: Array  # [Q]: its slot, by its place among the sorted names of the marked slots
    weights: Array  # [Q, 3 F, 4], over a word's features and its neighbours'
    traits: Array  # [Q, 5]: what its marked values are like, as `marks.traits` gives it
    # [M, 4]: a stored example's row, and the slot, first word and last word of a span in it. A
    # correction that marks nothing has one with the slot -1.
    marks: Array


class Filled(NamedTuple):
    """For each of W words, the span that starts there and fills a slot, if one does."""

    scores: Array  # [W]: above 0 if one does
    columns: Array  # [W]
    lasts: Array  # [W]: its last word
    values: Array  # [W]: the number of the listed value that it stands for, or 0


class Tagger:
    """A store's slots, ready to find."""

    def __init__(
        self, head: Mapping[str, Array], columns: Columns, lists: Lists, has_free_text: Array
    ) -> None:
        """`has_free_text` [C] is what `free_text_intents` gives."""
        self._head, reader = head, WordReader(head)
        self._features = Recorded(lambda *inputs: (window(reader.features_of(*inputs)),))
        self.columns, self.lists, self.has_free_text = columns, lists, has_free_text
        self._definitions = lists.rows(columns.slots)
        self._closed = take(lists.closed, self._definitions)
        self.is_free_text = take(lists.is_free_text, self._definitions)
        self._has_open_list = take(lists.has_values, self._definitions) & self.is_free_text

    def read(self, ids: Array, middle: Array, joins: Array, letters: Array) -> Text:
        """Read an utterance. All four arrays have a row for each token, with the end marks."""
        words = find_words(joins[1:-1])
        [features] = self._features(*word_inputs(words, ids, middle))
        return Text(words, features, letters[1:-1], words.members @ (middle[1:-1, 0] == 0) > 0)

    def fill(
        self, text: Text, columns: Array, places: Array, repeated: Array, bonus: Array | float
    ) -> Filled:
        """Fill the slots of `columns` [Q].

        `places` [W, Q] numbers the stretches of words in which each may be, with 0 for none.
        If the utterance repeats the stored example in the row `repeated`, that one's marks stand.
        Every span gains the `bonus`.
        """
        slots, order = take(self._definitions, columns), positions(text.words.firsts)
        logits = self._logits(text, columns, places)
        may_be_name = text.corrected[:, None] & take(self.is_free_text, columns)
        inside = np.where(places > 0, logits[:, :, 0] + CORRECTED_BONUS * may_be_name, -_BARRED)
        sums = inside.cumsum(axis=0)
        guessed = (inside - sums + logits[:, :, 1] + bonus)[:, None] + (sums + logits[:, :, 2])
        lengths = (order - order[:, None] + 1).astype(np.float32)[:, :, None]
        fits = (places[:, None] == places) & (lengths > 0)
        unlisted = fits & (places > 0)
        if not self.lists.is_empty:
            values, known = self.lists.known(text, slots, fits)
            guessed = self._favouring_listed(guessed, known & unlisted, lengths, columns)
            # The "half" of "two and a half hours" is listed as minutes.
            is_word = text.letters[text.words.firsts][:, 0] > ord("9")
            unlisted = unlisted & ~(known & is_word[:, None, None])
        if self.lists.has_units:
            units, plain = take(self.lists.units, slots), guessed
            guessed = branch(
                (units >= 0).any(), lambda: by_units(plain, text, units, unlisted), lambda: plain
            )

        is_own = self.columns.marks[:, 0] == repeated
        scores = branch(
            is_own.any(),
            lambda: np.where(self._as_marked(is_own, order, columns) & (places > 0), 1.0, -FAR),
            lambda: np.where(fits, guessed, -FAR),
        )
        top_scores = scores.max(axis=2)
        is_first, lasts = _best_spans(top_scores)

        # From here on, row i is about the best span from word i, whether or not it was chosen.
        def of_spans(table: Array) -> Array:
            rows: Array = (table * (order == lasts[:, None])[:, :, None]).sum(axis=1)
            return rows

        by_column = of_spans(scores)
        best = by_column.argmax(axis=1)
        filled = Filled(by_column.max(axis=1) * is_first, columns[best], lasts, 0 * lasts)
        if self.lists.is_empty:
            return filled
        is_best = positions(slots) == best[:, None]
        is_known = (of_spans(known) * is_best).any(axis=1)
        # A value of several words is only now tried for a typo, since few spans are left.
        spans = (order >= order[:, None]) & (order <= lasts[:, None])
        doubtful = spans & (is_first & ~is_known & (lasts > order))[:, None]
        numbers = ((of_spans(values) + self.lists.misspelt(text, doubtful, slots)) * is_best).sum(1)
        may_fill = is_known | (numbers > 0) | ~take(self._closed, filled.columns)
        return filled._replace(scores=filled.scores * may_fill, values=numbers)

    def _logits(self, text: Text, columns: Array, places: Array) -> Array:
        """Return [W, Q, 3]. A slot head corrects them by the rival columns and the neighbours."""
        scores = (text.features @ take(self.columns.weights, columns)).transpose(1, 0, 2)
        logits: Array = (scores[:, :, :3] - NEUTRAL) * GAIN
        if head := self._head:
            own = scores[:, :, :3] * (places > 0)[:, :, None]
            rivals = own.sum(axis=1, keepdims=True) - own
            hidden = window(np.concatenate([scores, rivals], axis=2)) @ head["from_scores"]
            hidden = hidden + take(self.columns.traits, columns) @ head["from_traits"]
            logits = logits + np.maximum(hidden + head["bias"], 0) @ head["to_logits"]
        return logits

    def _favouring_listed(
        self, scores: Array, known: Array, lengths: Array, columns: Array
    ) -> Array:
        """Raise the `scores` [W, W, Q] of `known` spans. "Bedroom 2" also outdoes its "bedroom"."""
        bonus = np.where(take(self._closed, columns), CLOSED_BONUS, LISTED_BONUS)
        scores = scores + bonus * lengths * known
        has_list = take(self._has_open_list, columns)
        is_listed = known.sum(axis=2, keepdims=True) > 0
        scores = scores - LISTED_ELSEWHERE * (~known & has_list & is_listed)
        is_long = known & (lengths > 1)

        def outdoing_parts() -> Array:
            order, places = positions(lengths[0, :, 0]), is_long.nonzero()
            first, last, column = (places[axis][:, None] for axis in range(3))
            inside = (order >= first) & (order <= last)  # [F, W]
            parts = inside[:, :, None] & inside[:, None] & (lengths[:, :, 0] > 0)
            own = scores.transpose(2, 0, 1)[column[:, 0]]  # [F, W, W]
            best = np.where(parts, own, -FAR).max(axis=2).max(axis=1) + inside.sum(axis=1) / 10
            ends = (order == first)[:, :, None] & (order == last)[:, None]
            by_column = best[:, None] * (column == positions(columns))
            raised: Array = np.where(
                is_long, ends.transpose(1, 2, 0).astype(np.float32) @ by_column, scores
            )
            return raised

        return branch(is_long.any(), outdoing_parts, lambda: scores)

    def _as_marked(self, is_own: Array, order: Array, columns: Array) -> Array:
        """Return [W, W, Q]: whether one of the marks `is_own` gives words i to j to a column."""
        slots = take(self.columns.slots, columns)
        marks = take(self.columns.marks, is_own.nonzero()[0])
        starts, ends = (order[:, None] == marks[:, part] for part in (2, 3))
        counts = (starts[:, None] & ends).astype(np.float32) @ (marks[:, 1:2] == slots)
        is_marked: Array = counts > 0
        return is_marked


def free_text_intents(columns: Columns, lists: Lists, intents: Array) -> Array:
    """Tell which of the `intents` [C] have a slot that any words may fill."""
    is_free = take(lists.is_free_text, lists.rows(columns.slots))
    found: Array = ((intents[:, None] == columns.intents) & is_free).sum(axis=1) > 0
    return found


def _best_spans(scores: Array) -> tuple[Array, Array]:
    """Find the disjoint spans with the highest total, by Viterbi's algorithm.

    `scores` [W, W] are those of the spans from word i to word j. Return whether a chosen span
    starts at each word [W], and where the best span from each word ends [W].
    """
    order = positions(scores[0])
    # A word that is left alone counts as a span that scores 0.
    steps = np.where(order[:, None] == order, np.maximum(scores, 0), scores)
    backwards = order[-1:] - order
    # Entry j is the best total of the words after word j. Few words start a span that adds to it.
    after = accumulate(
        lambda after, word: np.where(order < word, (steps[word] + after).max(), after),
        scores[0] * 0,
        backwards[(scores.max(axis=1) > 0)[backwards] | (backwards == 0)],
    )[-1]
    lasts = (steps + after).argmax(axis=1)
    following = np.concatenate([lasts + 1, order[-1:] + 1])
    reached = accumulate(lambda word, _: following[word], order[:1], order)
    is_reached = (reached == order).any(axis=0) | (order == 0)
    return is_reached & ((order == lasts[:, None]) & (scores > 0)).any(axis=1), lasts
