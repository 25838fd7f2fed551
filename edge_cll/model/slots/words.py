"""An utterance's words, and the features that the tagger reads of each.

As part of the decision, this is recorded for bundles too, and follows `decision.py`'s rules.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array, positions, unit
from edge_cll.encoder.encoder import Encoder
from edge_cll.model.windows import WindowNetwork

_PROBE = "send two red letters to paris on friday at noon"


class Words(NamedTuple):
    """The W words of the T tokens between an utterance's end marks. Punctuation is a word too."""

    firsts: Array  # [W]: each one's first token
    ends: Array  # [W]: the token after its last
    members: Array  # [W, T]: 1 for each of its tokens


class Text(NamedTuple):
    """An utterance as the tagger reads it."""

    words: Words
    features: Array  # [W, 3 F]
    letters: Array  # [T, L]: each token's, padded with zeros
    corrected: Array  # [W]: whether typo correction has changed the word


def find_words(joins: Array) -> Words:
    """Return the words of tokens, of which those in `joins` [T] go on with the word before."""
    places = positions(joins)
    starts = ~joins | (places == 0)
    firsts = places[starts]
    members = starts.cumsum() == positions(firsts)[:, None] + 1
    return Words(firsts, firsts + members.sum(axis=1), members.astype(np.float32))


def word_inputs(words: Words, ids: Array, middle: Array) -> tuple[Array, Array]:
    """Return each word's token [W], or 0 if it has several, and its mean vector [W, d].

    `ids` and the `middle` vectors are the whole utterance's, with its end marks.
    """
    # A word whose typo was corrected has one piece with a vector, and zeros for the others.
    members = words.members * (middle[1:-1, 0] != 0)
    vectors = members @ middle[1:-1] / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return ids[1:-1][words.firsts] * (words.ends - words.firsts == 1), vectors


def probe(encoder: Encoder) -> Array:
    """Return the middle vectors of a fixed sentence, by which a slot head knows its encoder."""
    [(_, _, middle)] = encoder.read([encoder.tokenize(_PROBE).ids])
    return middle


class WordReader:
    """Turns words' vectors into features. Without a slot head they are the vectors themselves."""

    def __init__(self, head: Mapping[str, Array]) -> None:
        self._head = head
        self._network = WindowNetwork(head) if head else None

    def features(self, words: Words, ids: Array, middle: Array) -> Array:
        """Return [W, F]."""
        return self.features_of(*word_inputs(words, ids, middle))

    def features_of(self, tokens: Array, vectors: Array) -> Array:
        """Return [W, F] from the `word_inputs`."""
        if self._network is None:
            return unit(vectors)
        whitened = (vectors - self._head["centre"]) @ self._head["whitening"]
        return np.concatenate([unit(whitened), unit(self._network.read(tokens, vectors))], axis=1)
