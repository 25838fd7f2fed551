"""Typo mending for a live learner, a word at a time, so that a clean query pays nothing for it."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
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
        self.joins, self._sizes = (self._arrays[spelling.PREFIX + k] for k in ("joins", "sizes"))
        self.offered = lru_cache(REMEMBERED_WORDS)(self._offered)

    def words(self, ids: Array) -> Iterator[slice]:
        """The words of several pieces in `ids` [tokens] whose length allows mending."""
        start = 0
        for at, joined in enumerate([*self.joins[ids].tolist(), 0]):
            if not joined:
                length = sum(self._sizes[ids[start:at]].tolist()) if at - start > 1 else 0
                if spelling.SHORTEST <= length <= spelling.LONGEST:
                    yield slice(start, at)
                start = at

    def mend(self, ids: Array, mask: Array, spared: Array) -> None:
        """Change `ids` and `mask` [tokens] in place, as `spelling.mend` would."""
        for word in list(self.words(ids)):
            pieces = tuple(ids[word].tolist())
            if spelling.word_mark(pieces) not in spared and (token := self.offered(pieces)):
                ids[word.start], mask[word.start + 1 : word.stop] = token, 0

    def _offered(self, pieces: tuple[int, ...]) -> int:
        """The token that a word is read as, or 0 if it stays."""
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
