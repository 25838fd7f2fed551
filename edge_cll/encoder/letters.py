"""Spell tokens as numbers, so that a bundle can search slots' lists from token ids alone."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

from edge_cll.arrays import Array

# A code is a character's ASCII code, or a hash of any other. No value has an unknown word's.
UNKNOWN_CODE = LAST_CODE = 2**13 - 1
_HASHED_CODES = LAST_CODE - 128
# Few tokens are longer, and their further letters are left out.
TOKEN_LETTERS = 18
_REMEMBERED_TOKENS = 4096


def letter_codes(text: str) -> list[int]:
    """Return a code for each character, whatever its case."""
    points = map(ord, text.lower())
    return [point if point < 128 else 128 + point % _HASHED_CODES for point in points]


class TokenSpeller:
    """Spells the tokens of one tokeniser."""

    def __init__(self, tokenizer: Tokenizer, unknown: Collection[int]) -> None:
        self._tokenizer, self._unknown = tokenizer, unknown
        # WordPiece marks the pieces that go on with a word, and SentencePiece those that start one.
        self._prefix = getattr(tokenizer.model, "continuing_subword_prefix", None)
        self._row = lru_cache(_REMEMBERED_TOKENS)(self._spell)

    def spell(self, ids: Collection[int]) -> tuple[Array, Array]:
        """Return whether each token goes on with the word before [T], and its codes [T, L]."""
        rows = np.frombuffer(b"".join(map(self._row, ids)), np.int16)
        rows = rows.reshape(-1, 1 + TOKEN_LETTERS).astype(np.int64)
        return rows[:, 0] > 0, rows[:, 1:]

    def _spell(self, token: int) -> bytes:
        piece = self._tokenizer.id_to_token(token) or ""
        if self._prefix:
            joins, letters = piece.startswith(self._prefix), piece.removeprefix(self._prefix)
        else:
            joins, letters = piece[:1].isalnum(), piece.removeprefix("▁")
        is_unknown = token in self._unknown and len(letters) > 1  # An emoji is known by its token.
        codes = [UNKNOWN_CODE] if is_unknown else letter_codes(letters)[:TOKEN_LETTERS]
        return np.array([joins, *codes, *[0] * (TOKEN_LETTERS - len(codes))], np.int16).tobytes()
