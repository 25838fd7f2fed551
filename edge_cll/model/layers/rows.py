"""The rows of a lesson: a layer's examples, and then the names of its new intents."""

from typing import NamedTuple

from edge_cll.arrays import Array
from edge_cll.model.layers.features import Features

# The kinds of row. All but the last are part of the bundle's format.
EXAMPLE, CORRECTION, NAME, BLANK = range(4)


class Rows(NamedTuple):
    """N rows, on a base that has C intents together with the layer's."""

    features: Features
    kinds: Array  # [N]
    labels: Array  # [N, C]: 1 for each of a row's intents

    @property
    def is_example(self) -> Array:
        """[N]: whether the row is an example, which may be a correction."""
        return self.kinds < NAME

    @property
    def counts(self) -> Array:
        """[C]: how many examples each intent has."""
        counts: Array = self.is_example @ self.labels
        return counts
