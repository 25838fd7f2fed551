"""Typo mending for a live learner, a word at a time, so that a clean query pays nothing for it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from edge_cll.arrays import Array
from edge_cll.network import spelling
from edge_cll.network.onnx_writer import INT64, Graph
from edge_cll.network.runtime import start_session

REMEMBERED_WORDS = 4096


class Speller:
    """It runs the same nodes as a bundle does."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._arrays = {k: array for k, array in arrays.items() if k.startswith(spelling.PREFIX)}
        self.joins = self._arrays[spelling.PREFIX + "joins"]
        self._joins, self._sizes = self.joins.data, self._arrays[spelling.PREFIX + "sizes"].data
        self.offered = lru_cache(REMEMBERED_WORDS)(self._offered)

    def words(self, ids: Sequence[int]) -> Iterator[slice]:
        """The words of several pieces whose length allows mending."""
        if not any(map(self._joins.__getitem__, ids)):
            return
        starts = [at for at, token in enumerate(ids) if not (at and self._joins[token])]
        for start, stop in pairwise([*starts, len(ids)]):
            if stop - start > 1:
                length = sum(self._sizes[token] for token in ids[start:stop])
                if spelling.SHORTEST <= length <= spelling.LONGEST:
                    yield slice(start, stop)

    def mend(self, ids: list[int], mask: list[int], spared: Array) -> None:
        """Change `ids` and `mask` in place, as `spelling.mend` would."""
        for word in list(self.words(ids)):
            pieces = tuple(ids[word])
            if spelling.word_mark(pieces) not in spared and (token := self.offered(pieces)):
                ids[word.start], mask[word] = token, [1] + [0] * (len(pieces) - 1)

    def _offered(self, pieces: tuple[int, ...]) -> int:
        """The token that a word is read as, or 0 if it stays."""
        if spelling.is_right(self._arrays, pieces):
            return 0
        [[ids], [mask]] = self._session.run(None, {"pieces": np.array([pieces], np.int64)})
        # The ids alone would not tell: "romantica" is mended to its own first piece.
        return 0 if mask[-1] else int(ids[0])

    @cached_property
    def _session(self) -> Any:
        graph, shape = Graph(), (1, "pieces")
        pieces = graph.input("pieces", INT64, shape)
        # A token id is never 0, so the ids serve as the mask. No word has the mark -1.
        read = spelling.mend(graph, self._arrays, pieces, pieces, np.array([-1]))
        for name, value in zip(("ids", "mask"), read, strict=True):
            graph.output(name, value, INT64, shape)
        return start_session(graph.to_bytes(), plain=True)
