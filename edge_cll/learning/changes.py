"""A learner's state, and what a verb makes of it for the store to save."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from edge_cll.arrays import Array
from edge_cll.dckpn.readout import Readout
from edge_cll.encoder import Encoder
from edge_cll.network.tuning import Tuning
from edge_cll.network.weights import EncoderWeights
from edge_cll.results import Learned
from edge_cll.state import Base, Knowledge


@dataclass(frozen=True)
class Snapshot:
    """A learner at one revision, which is None until its store has been written."""

    revision: str | None
    base: Base
    knowledge: Knowledge
    encoder: Encoder

    @cached_property
    def readout(self) -> Readout:
        """There is none before the first example."""
        return Readout.from_arrays(self.knowledge.readout)

    @cached_property
    def intents(self) -> Array:
        """The names [C] of the read-out's columns."""
        return np.array(list(self.knowledge.taught), object)


@dataclass(frozen=True)
class Refit:
    """A store's next encoder: new base `weights`, or a `tuning` of those that it has."""

    encoder: Encoder
    tuning: Tuning = field(default_factory=Tuning)
    weights: EncoderWeights | None = None


@dataclass(frozen=True, kw_only=True)
class Change:
    """`knowledge` is the very object that went in if it stays, and `base` is None if that does.

    With an `action`, which describes it, the change can be undone. One that is `final` empties
    the undo history, and leaves no removed text in the file.
    """

    knowledge: Knowledge
    warnings: list[str] = field(default_factory=list)
    base: Base | None = None
    refit: Refit | None = None
    action: str | None = None
    final: bool = False


@dataclass(frozen=True, kw_only=True)
class Lesson(Change):
    learned: Learned
