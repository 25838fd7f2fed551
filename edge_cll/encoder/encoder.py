"""Sentences to vectors, on ONNX Runtime."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array, unit
from edge_cll.encoder import spelling
from edge_cll.encoder.graph import encoder_graph
from edge_cll.encoder.runtime import start_session
from edge_cll.encoder.spelling import Speller
from edge_cll.encoder.tokens import TextReader, TokenIds, Tokens
from edge_cll.encoder.weights import EncoderWeights
from edge_cll.errors import InputError
from edge_cll.examples import Example, located
from edge_cll.wording import quoted

# Bounds the memory of one run; larger batches are no faster.
BATCH_TOKENS = 256

Progress = Callable[[int, int], None]


class MarkedWords(NamedTuple):
    """An example's W words, as the slot tagger learns from them."""

    features: Array  # [W, F], int8
    spans: Array  # [W]: the place in the example's `slots` of the span that has the word, or -1


@dataclass(frozen=True, eq=False)
class EncodedExample:
    """An example with its token ids, which identify it, and its unit vector."""

    example: Example
    ids: TokenIds
    vector: Array
    stances: Array | None = None  # Each stance's share of the tokens, once they have been read
    words: MarkedWords | None = None  # Read only where one of its intents has slots
    # Its last and middle token vectors, kept from its encoding until those two have been read
    token_vectors: tuple[Array, Array] | None = None


class Encoder:
    """A sentence encoder, running in int8 on ONNX Runtime."""

    def __init__(self, load: Callable[[], EncoderWeights]) -> None:
        """Start the encoder whose weights `load` returns.

        It takes a function so that no caller holds the weights while the runtime copies them.
        """
        weights = load()
        self.architecture, graph = weights.architecture, encoder_graph(weights)
        self.reader = TextReader(weights)
        corrects_typos = spelling.PREFIX + "joins" in weights.arrays
        self._speller = Speller(weights.arrays) if corrects_typos else None
        del weights
        self._session = start_session(graph.to_bytes(), graph.apart, plain=True)

    def tokenize(self, text: str) -> Tokens:
        """Cut a text into the tokens that the encoder reads."""
        return self.reader.tokenize(text)

    def encode(self, sentences: Sequence[TokenIds], progress: Progress | None = None) -> Array:
        """Return unit vectors [sentences, size]."""
        vectors = np.empty(0, np.float32)
        for done, (row, states) in enumerate(self.token_states(sentences), 1):
            if done == 1:
                vectors = np.empty((len(sentences), states.shape[1]), np.float32)
            vectors[row] = pool(states, self.architecture.pooling)
            if progress:
                progress(done, len(sentences))
        return vectors

    def encode_examples(
        self, examples: Sequence[Example], progress: Progress | None = None, keep: bool = False
    ) -> list[EncodedExample]:
        """Encode a user's examples, and refuse one that has no word that the encoder knows.

        With `keep` they get their `token_vectors`, which are too large for more than a few.
        """
        sentences = []
        for example in examples:
            tokens = self.tokenize(example.text)
            if not tokens.known:
                with located(example.origin):
                    raise InputError(
                        f"the encoder knows no word of {quoted(example.text)}; for other "
                        "languages, create a store with a multilingual --encoder"
                    )
            sentences.append(tokens.ids)
        if not keep:
            vectors = self.encode(sentences, progress)
            return [EncodedExample(*row) for row in zip(examples, sentences, vectors, strict=True)]
        rows = {}
        for row, states, middle in self.read(sentences):
            vector, kept = pool(states, self.architecture.pooling), (states, middle)
            rows[row] = EncodedExample(examples[row], sentences[row], vector, token_vectors=kept)
            if progress:
                progress(len(rows), len(sentences))
        return [rows[row] for row in range(len(rows))]

    def encode_again(self, rows: Sequence[EncodedExample]) -> tuple[EncodedExample, ...]:
        """Return the rows with this encoder's vectors. Their tokeniser must be the same."""
        vectors = self.encode([row.ids for row in rows])
        return tuple(
            EncodedExample(row.example, row.ids, vector)
            for row, vector in zip(rows, vectors, strict=True)
        )

    def word_marks(self, sentences: Iterable[TokenIds]) -> Array | None:
        """Return hashes that keep these sentences' words from typo correction, if there is any."""
        return spelling.word_marks(self._speller.joins, sentences) if self._speller else None

    def endangered_marks(self, sentences: Iterable[TokenIds], most: int | None = None) -> Array:
        """Return the `word_marks` of only those words that typo correction would change.

        It looks at no more than `most` different words.
        """
        speller = self._speller
        if not speller:
            return np.zeros(1, np.int64)
        words = dict.fromkeys(ids[word] for ids in sentences for word in speller.words(ids))
        return spelling.word_marks(speller.joins, filter(speller.offered, islice(words, most)))

    def token_states(
        self, sentences: Sequence[TokenIds], spared: Array | None = None
    ) -> Iterator[tuple[int, Array]]:
        """Yield what `read` does, without the middle layer's vectors."""
        return ((row, states) for row, states, _ in self.read(sentences, spared))

    def read(
        self, sentences: Sequence[TokenIds], spared: Array | None = None
    ) -> Iterator[tuple[int, Array, Array]]:
        """Yield each sentence's row number, and its token vectors in the last and middle layers.

        The shortest sentences come first.

        With `spared`, typos are corrected in all words whose hashes it lacks. A corrected word's
        vector stands at its first piece, and its other pieces get zeros.
        """
        read, places = list(sentences), {}
        if self._speller and spared is not None:
            for row, ids in enumerate(sentences):
                if corrected := self._speller.correct(ids, spared):
                    read[row], places[row] = tuple(corrected.values()), list(corrected)
        for rows in _batches(read):
            feed = {"input_ids": np.array([read[row] for row in rows], np.int64)}
            outputs = self._session.run(None, feed)
            for at, row in enumerate(rows):
                states, middle = outputs[0][at], outputs[1][at]
                if row in places:
                    count = len(sentences[row])
                    states, middle = (_spread(own, places[row], count) for own in (states, middle))
                yield row, states, middle


def pool(states: Array, pooling: str) -> Array:
    """Return the unit vector of a sentence with token vectors `states` [tokens, size]."""
    return unit(states[0] if pooling == "cls" else states.sum(axis=0))


def _spread(vectors: Array, places: list[int], count: int) -> Array:
    """Return `count` rows, with the `vectors` at their `places` and zeros in the others."""
    rows = np.zeros((count, vectors.shape[1]), np.float32)
    rows[places] = vectors
    return rows


def _batches(sentences: Sequence[TokenIds]) -> Iterator[list[int]]:
    """Yield row numbers in batches of one length, so that no work goes into padding."""
    if len(sentences) == 1:
        yield [0]
        return
    by_length = sorted((len(ids), row) for row, ids in enumerate(sentences))
    for length, group in groupby(by_length, key=lambda pair: pair[0]):
        rows = [row for _, row in group]
        size = max(1, BATCH_TOKENS // length)
        yield from (rows[start : start + size] for start in range(0, len(rows), size))
