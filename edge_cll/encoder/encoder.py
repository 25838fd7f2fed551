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


class Encoder:
    """A sentence encoder, running in int8 on ONNX Runtime."""

    def __init__(self, load: Callable[[], EncoderWeights]) -> None:
        """Start on what `load` gives, which can then be freed before the runtime copies it."""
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
        self, examples: Sequence[Example], progress: Progress | None = None
    ) -> list[EncodedExample]:
        """Encode a user's examples, and refuse one that has no word that the encoder knows."""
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
        vectors = self.encode(sentences, progress)
        return [EncodedExample(*row) for row in zip(examples, sentences, vectors, strict=True)]

    def encode_again(self, rows: Sequence[EncodedExample]) -> tuple[EncodedExample, ...]:
        """Give rows this encoder's vectors, where only training sets it apart from theirs."""
        vectors = self.encode([row.ids for row in rows])
        return tuple(
            EncodedExample(row.example, row.ids, vector)
            for row, vector in zip(rows, vectors, strict=True)
        )

    def word_marks(self, sentences: Iterable[TokenIds]) -> Array | None:
        """Return hashes of the words that typo correction must leave alone, if it does any."""
        return spelling.word_marks(self._speller.joins, sentences) if self._speller else None

    def endangered_marks(self, sentences: Iterable[TokenIds], most: int | None = None) -> Array:
        """Return those `word_marks` that make a difference, among the first `most` words."""
        speller = self._speller
        if not speller:
            return np.zeros(1, np.int64)
        words = dict.fromkeys(ids[word] for ids in sentences for word in speller.words(ids))
        return spelling.word_marks(speller.joins, filter(speller.offered, islice(words, most)))

    def token_states(
        self, sentences: Sequence[TokenIds], spared: Array | None = None
    ) -> Iterator[tuple[int, Array]]:
        """Yield each sentence's row number and last token vectors, as `read` finds them."""
        return ((row, states) for row, states, _ in self.read(sentences, spared))

    def read(
        self, sentences: Sequence[TokenIds], spared: Array | None = None
    ) -> Iterator[tuple[int, Array, Array]]:
        """Yield each sentence's row number, shortest first, and its last and middle token vectors.

        Given `spared`, typos in all other words are corrected.
        """
        for rows in _batches(sentences):
            ids = [list(sentences[row]) for row in rows]
            masks = [[1] * len(each) for each in ids]
            if self._speller and spared is not None:
                for sentence, mask in zip(ids, masks, strict=True):
                    self._speller.correct(sentence, mask, spared)
            feed = {"input_ids": np.array(ids, "i8"), "attention_mask": np.array(masks, "i8")}
            states, middle = self._session.run(["states", "middle"], feed)
            for at, (row, mask) in enumerate(zip(rows, masks, strict=True)):
                if all(mask):
                    yield row, states[at], middle[at]
                else:  # The other pieces of a corrected word add nothing to a sum.
                    counted = np.array(mask, np.float32)[:, None]
                    yield row, states[at] * counted, middle[at] * counted


def pool(states: Array, pooling: str) -> Array:
    """Return the unit vector of a sentence with token vectors `states` [tokens, size]."""
    return unit(states[0] if pooling == "cls" else states.sum(axis=0))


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
