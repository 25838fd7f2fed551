"""Correct typos, in ONNX nodes, so that a bundle corrects them as Python does.

A typo makes the tokeniser cut a word into pieces that mean other things. So a word of several
pieces is read as a common word that is one edit away, unless the word list has it as it is.

Only queries are corrected, and never in a word that the user has taught: "iban" is one edit from
"iran". The argument `spared` holds the hashes of those words, as `word_marks` gives them.

For arithmetic, a word is one integer, its *code*, with five bits a letter and the first lowest.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from edge_cll.arrays import Array
from edge_cll.encoder.onnx_writer import INT32, INT64, Graph
from edge_cll.encoder.runtime import start_session

PREFIX = "spelling."
# With a letter added, the longest word still fits in 63 bits.
SHORTEST, LONGEST = 4, 11
_BASE = 32
_PLACES = _BASE ** np.arange(LONGEST + 1, dtype=np.int64)
_LETTERS = np.arange(1, 27, dtype=np.int64)
# The size of the hash table of common words, a prime. Of two that collide, the rarer is left out.
_SLOTS = 131_071
# A taught word is known by a checksum of its pieces, modulo this prime.
_MARKS = 1_048_573
_REMEMBERED_WORDS = 4096


class Corrected(NamedTuple):
    """Values [batch, tokens]. A correction replaces a word's first piece, and masks the others."""

    ids: str
    mask: str


def spelling_arrays(words: Iterable[str], tokenizer: Tokenizer) -> dict[str, Array]:
    """Build the tables from `words`, commonest first. Only a whole token can be a correction."""
    vocabulary = tokenizer.get_vocab()
    codes, sizes, joins = np.zeros((3, tokenizer.get_vocab_size()), np.int64)
    for token, index in vocabulary.items():
        letters = token.removeprefix("##")
        joins[index], sizes[index] = letters != token, LONGEST + 1
        if _fits(letters):
            codes[index], sizes[index] = _code(letters), len(letters)
    fitting = list(filter(_fits, words))
    arrays: dict[str, Array] = {
        "codes": codes,
        "sizes": sizes.astype(np.int8),
        "joins": joins.astype(np.int8),
        "common": np.array([vocabulary[word] for word in fitting if word in vocabulary], np.int64),
        "right": np.array([0, *(_code(word) for word in fitting if word not in vocabulary)]),
    }
    return {PREFIX + name: array for name, array in arrays.items()}


def _is_listed(arrays: Mapping[str, Array], pieces: Sequence[int]) -> bool:
    """Tell whether the word list has this word, which must have at most `LONGEST` letters."""
    code = 0
    for piece in reversed(pieces):
        code *= _BASE ** int(arrays[PREFIX + "sizes"][piece])
        code += int(arrays[PREFIX + "codes"][piece])
    return code in arrays[PREFIX + "right"]


def word_mark(pieces: Sequence[int]) -> int:
    """Return the hash by which a taught word is known."""
    return sum(piece * piece for piece in pieces) % _MARKS


def word_marks(joins: Array, sentences: Iterable[Sequence[int]]) -> Array:
    """Return the `word_mark` of each word of several pieces, and a 0, so it is never empty."""
    ids = np.array([0, *(token for sentence in sentences for token in sentence)], np.int64)
    starts = np.flatnonzero(joins[ids] == 0)
    marks = np.add.reduceat(ids * ids, starts) % _MARKS
    return np.union1d([0], marks[np.diff(starts, append=len(ids)) > 1]).astype(np.int64)


def marks_between(ids: Array, firsts: Array, ends: Array) -> Array:
    """Return the `word_mark` of each word `ids[first:end]`, in steps that a bundle can record."""
    squares = ids * ids
    sums = squares.cumsum()
    marks: Array = (sums[ends - 1] - (sums - squares)[firsts]) % _MARKS
    return marks


def correct_typos(
    graph: Graph, arrays: Mapping[str, Array], ids: str, mask: str, spared: Array | str
) -> Corrected:
    """Add nodes that correct all words but those whose `word_marks` are in `spared`."""
    op, zero, one = graph.op, np.array(0), np.array(1)
    joins, sizes = (
        op("Cast", op("Gather", arrays[PREFIX + name], ids), to=INT64)
        for name in ("joins", "sizes")
    )
    starts, nothing = op("Sub", one, joins), op("Mul", ids, zero)
    word = op("Sub", op("CumSum", starts, one), one)

    def over_word(values: str) -> str:
        """Return, for each token, the sum over the tokens of its word."""
        sums = op("ScatterElements", nothing, word, values, axis=1, reduction="add")
        return op("GatherElements", sums, word, axis=1)

    length, before = over_word(sizes), op("CumSum", sizes, one, exclusive=1)
    fits = op("And", op("Greater", length, one * SHORTEST - 1), op("Less", length, one + LONGEST))
    offset = op("Where", fits, op("Sub", before, over_word(op("Mul", before, starts))), zero)
    pieces = op("Mul", op("Gather", arrays[PREFIX + "codes"], ids), op("Gather", _PLACES, offset))
    doubtful = op("And", fits, op("Greater", op("Mul", starts, over_word(joins)), zero))
    marks = op(
        "Unsqueeze", op("Mod", over_word(op("Mul", ids, ids)), np.array(_MARKS)), np.array([-1])
    )
    taught = op("Cast", op("Equal", marks, spared), to=INT32)
    untaught = op("Less", op("ReduceMax", taught, axes=[-1], keepdims=0), np.array(1, np.int32))
    doubtful = op("And", doubtful, untaught)
    places = op("Transpose", op("NonZero", doubtful))
    codes = op("GatherND", over_word(pieces), places)
    offered = op("ScatterND", nothing, places, _nearest_word(graph, arrays, codes))
    dropped = op("Mul", joins, op("Sign", over_word(offered)))
    corrected = op("Where", op("Greater", offered, zero), offered, ids)
    return Corrected(corrected, op("Mul", mask, op("Sub", one, dropped)))


def _nearest_word(graph: Graph, arrays: Mapping[str, Array], codes: str) -> str:
    """Return, for words [W], the token of the commonest word one edit away, or 0."""
    op, base, last = graph.op, np.array(_BASE), np.array([-1])
    tokens = np.concatenate([[0], arrays[PREFIX + "common"][::-1]])
    keys = np.concatenate([[-1], arrays[PREFIX + "codes"][tokens[1:]]])
    table = np.zeros(_SLOTS, np.int32)
    np.maximum.at(table, keys[1:] % _SLOTS, np.arange(1, len(keys), dtype=np.int32))

    # Each is [W, place], about the letter in that place.
    code = op("Unsqueeze", codes, last)
    from_here = op("Div", code, _PLACES)
    earlier, later = op("Mod", code, _PLACES), op("Div", from_here, base)
    step = op("Sub", op("Mod", from_here, base), op("Mod", later, base))
    edits = [
        op("Add", earlier, op("Mul", later, _PLACES)),  # Dropped
        op("Add", code, op("Mul", step, _PLACES * (_BASE - 1))),  # Swapped with the next
    ]
    for rest in (later, from_here):  # Replaced by, or preceded by, each letter
        gapped = op("Unsqueeze", op("Add", earlier, op("Mul", rest, _PLACES * _BASE)), last)
        edits.append(op("Flatten", op("Add", gapped, _PLACES[:, None] * _LETTERS)))
    variants = op("Concat", *edits, axis=1)

    ranks = op("Gather", table, op("Mod", op("Abs", variants), np.array(_SLOTS)))
    found = op("Cast", op("Equal", op("Gather", keys, ranks), variants), to=INT32)
    best = op("ReduceMax", op("Mul", ranks, found), axes=[1], keepdims=0)
    known = op("Cast", op("Equal", code, arrays[PREFIX + "right"]), to=INT32)
    wrong = op("Sub", np.array(1, np.int32), op("ReduceMax", known, axes=[1], keepdims=0))
    return op("Gather", tokens, op("Mul", best, wrong))


def _fits(word: str) -> bool:
    return word.isascii() and word.isalpha() and word.islower() and len(word) <= LONGEST


def _code(word: str) -> int:
    return sum((ord(letter) - ord("a") + 1) << 5 * place for place, letter in enumerate(word))


class Speller:
    """Corrects typos in Python. It runs a bundle's nodes, but only on words that may have one."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._arrays = {k: array for k, array in arrays.items() if k.startswith(PREFIX)}
        self.joins = self._arrays[PREFIX + "joins"]
        self._joins, self._sizes = self.joins.data, self._arrays[PREFIX + "sizes"].data
        self.offered = lru_cache(_REMEMBERED_WORDS)(self._offered)

    def words(self, ids: Sequence[int]) -> Iterator[slice]:
        """Yield the words of several pieces whose length allows a correction."""
        if not any(map(self._joins.__getitem__, ids)):
            return
        starts = [at for at, token in enumerate(ids) if not (at and self._joins[token])]
        for start, stop in pairwise([*starts, len(ids)]):
            if stop - start > 1:
                length = sum(self._sizes[token] for token in ids[start:stop])
                if SHORTEST <= length <= LONGEST:
                    yield slice(start, stop)

    def correct(self, ids: Sequence[int], spared: Array) -> dict[int, int]:
        """Return the tokens to read, by their places in `ids`, or nothing if there is no typo.

        They are the tokens that the nodes of `correct_typos` leave unmasked.
        """
        tokens: dict[int, int] = {}
        for word in self.words(ids):
            pieces = tuple(ids[word])
            if word_mark(pieces) not in spared and (token := self.offered(pieces)):
                tokens = tokens or dict(enumerate(ids))
                tokens[word.start] = token
                for place in range(word.start + 1, word.stop):
                    del tokens[place]
        return tokens

    def _offered(self, pieces: tuple[int, ...]) -> int:
        """Return the token that corrects a word, or 0 if the word stays as it is."""
        if _is_listed(self._arrays, pieces):
            return 0
        [[ids], [mask]] = self._session.run(None, {"pieces": np.array([pieces], np.int64)})
        # The ids alone would not tell: "romantica" is corrected to its own first piece.
        return 0 if mask[-1] else int(ids[0])

    @cached_property
    def _session(self) -> Any:
        graph, shape = Graph(), (1, "pieces")
        pieces = graph.input("pieces", INT64, shape)
        # A token id is never 0, so the ids serve as the mask. No word has the mark -1.
        read = correct_typos(graph, self._arrays, pieces, pieces, np.array([-1]))
        for name, value in zip(("ids", "mask"), read, strict=True):
            graph.output(name, value, INT64, shape)
        return start_session(graph.to_bytes(), plain=True)
