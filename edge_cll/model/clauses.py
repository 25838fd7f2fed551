"""Cut an utterance at conjunctions and punctuation, so that each clause can be scored too.

A clause's vector is the mean of its tokens' vectors in the whole sentence. That costs no second
encoding and keeps the context: the "roll" of "play rock and roll" is still about music.
"""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array, branch, has_any, look_up, positions, take, unit
from edge_cll.encoder.encoder import Encoder, pool
from edge_cll.encoder.weights import MAX_TOKENS

# Further clauses join the last, which bounds the work of a query.
MAX_CLAUSES = 8
# The kinds of token. They are part of the store's format.
_KINDS = 8
WORD, STOP, CONJUNCTION, FULL_STOP, COMMA, NUMBER, ABBREVIATION, DOMAIN = range(_KINDS)
# Each as it is written after a word. A lone "t" is left out, since it is the end of "don't".
_SPELLINGS = {
    STOP: list(";?!"),
    FULL_STOP: ["."],
    COMMA: [","],
    CONJUNCTION: [" and", " then", " also", " plus", " but", " &", " und", " y", " et"],
    ABBREVIATION: [
        f" {word}" for word in [*"abcdefghijklmnopqrsuvwxz", "mr", "mrs", "ms", "dr", "st", "vs"]
    ],
    DOMAIN: [" com", " org", " net", " io"],
}
_NO_CONJUNCTIONS = np.zeros(1, np.int64)


def _role(before: int, kind: int, after: int) -> int:
    """Return `WORD`, `STOP` or `CONJUNCTION` for a token between two others.

    The marks in "2.5", "1,000", "7 a.m." and "example.com" end no clause.
    """
    if kind in (FULL_STOP, COMMA) and before == after == NUMBER:
        return WORD
    if kind == FULL_STOP and (before == ABBREVIATION or after == DOMAIN):
        return WORD
    if kind in (STOP, FULL_STOP, COMMA):
        return STOP
    return CONJUNCTION if kind == CONJUNCTION else WORD


_ROLES = np.array([_role(*kinds) for kinds in product(range(_KINDS), repeat=3)])


class Heard(NamedTuple):
    """An utterance of T tokens and two end marks, with what the two heads found in it."""

    ids: Array  # [T + 2]
    states: Array  # [T + 2, d]: the tokens' vectors
    cuts: Array  # [T]: above 0 where a further command may start, by how sure that is
    stances: Array  # [T, S], if the encoder has a stance head


class Parts(NamedTuple):
    """An utterance in P parts: first the whole, and then its clauses if it has two or more."""

    vectors: Array  # [P, d], of unit length
    spans: Array  # [P, T]: 1 for each of the part's tokens, without the first and last marks
    conjunctions: Array  # [P]: how many the whole has, and how many stand before each clause


class Splitter:
    """Finds the parts of utterances for one encoder."""

    def __init__(self, separators: Mapping[int, int], pooling: str) -> None:
        self.pooling = pooling
        # The last entry serves all later tokens.
        self._kinds = np.full(max(separators, default=0) + 2, WORD)
        self._kinds[list(separators)] = list(separators.values())
        self._may_cut = np.isin(self._kinds, (STOP, CONJUNCTION, FULL_STOP, COMMA))

    def split(self, ids: Array, states: Array, cuts: Array | None = None) -> Parts:
        """Return the parts of an utterance, from its token `ids` and their vectors `states`.

        `cuts` [T - 2] marks further tokens that start a clause. With them no clause is joined to
        another, since a prohibition could hide there.
        """
        whole = Parts(
            vectors=pool(states, self.pooling)[None],
            spans=np.ones_like(ids[None, 1:-1], np.float32),
            conjunctions=_NO_CONJUNCTIONS,
        )
        if cuts is not None:
            return self._cut(whole, ids, states, cuts, MAX_TOKENS)
        # Most utterances have no separator, and skip the search.
        may_cut = has_any(look_up(self._may_cut, ids))
        return branch(
            may_cut, lambda: self._cut(whole, ids, states, False, MAX_CLAUSES), lambda: whole
        )

    def _cut(self, whole: Parts, ids: Array, states: Array, cuts: Array | bool, most: int) -> Parts:
        kinds = look_up(self._kinds, ids)
        roles = take(_ROLES, (kinds[:-2] * _KINDS + kinds[1:-1]) * _KINDS + kinds[2:])
        is_word, is_conjunction = roles == WORD, roles == CONJUNCTION
        follows_word = np.concatenate([np.zeros(1, bool), is_word])[:-1]
        starts_clause = is_word & (~follows_word | cuts)
        whole = whole._replace(conjunctions=is_conjunction.sum()[None])

        def with_clauses() -> Parts:
            started = starts_clause.cumsum()
            numbers = np.arange(1, most + 1)
            exists = numbers <= started[-1]
            members = (np.minimum(started, most) == numbers[:, None]) & is_word
            spans = members[exists].astype(np.float32)
            before = is_conjunction.cumsum()[starts_clause][:most]
            return Parts(
                vectors=np.concatenate([whole.vectors, unit(spans @ states[1:-1])]),
                spans=np.concatenate([whole.spans, spans]),
                conjunctions=np.concatenate([whole.conjunctions, before]),
            )

        return branch(starts_clause.sum() >= 2, with_clauses, lambda: whole)


def bounds(spans: Array) -> tuple[Array, Array]:
    """Return where in the ids each of `spans` starts, and the place after its last token."""
    return spans.argmax(axis=1) + 1, (spans * (positions(spans[0]) + 1)).argmax(axis=1) + 2


def find_separators(encoder: Encoder) -> dict[int, int]:
    """Return the encoder's tokens that matter for clauses, each with its kind."""
    if encoder.architecture.pooling != "mean":  # Its token vectors were not trained to be averaged.
        return {}
    tokenizer = encoder.reader.tokenizer
    vocabulary = sorted(tokenizer.get_vocab().items())
    separators = {index: NUMBER for token, index in vocabulary if token.lstrip("#▁").isdecimal()}
    one_word = len(tokenizer.encode("a").ids)
    for kind, spellings in _SPELLINGS.items():
        for spelling in spellings:
            ids = tokenizer.encode(f"a{spelling}").ids
            if len(ids) == one_word + 1 and ids[-2] not in encoder.reader.unknown:
                separators[ids[-2]] = kind
    return separators
