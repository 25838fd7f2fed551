"""What a learner consists of. Nothing here changes in place, so threads can share it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from edge_cll.arrays import Array
from edge_cll.examples import Example

Ids = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Encoded:
    """An example with its token ids, which identify it, and its unit vector."""

    example: Example
    ids: Ids
    vector: Array


@dataclass(frozen=True, eq=False)
class Centroid:
    """The mean vector of `weight` examples that left memory, and their count by intent."""

    vector: Array
    weight: int
    counts: Mapping[str, int]


@dataclass(frozen=True)
class Base:
    """What goes with a store's encoder, but for its weights.

    `identity` is a digest of the base weights, and `tuning` a mark that each SCN update changes.
    `background` holds sentences that are no intent, `separators` the tokens that part clauses,
    and `counter` the count predictor's weights.
    """

    identity: str
    encoder: str
    memory: int
    background: tuple[Encoded, ...]
    separators: Mapping[int, int]
    counter: Mapping[str, Array]
    tuning: str = ""

    def encodes_as(self, other: "Base") -> bool:
        return (self.identity, self.tuning) == (other.identity, other.tuning)


@dataclass(frozen=True)
class Knowledge:
    """What has been taught.

    `taught` counts examples by intent, in the order of the read-out's columns. `stored` runs from
    oldest to newest. `names` holds the intents' names as words, and `readout` the arrays that
    were solved from all the rest.
    """

    taught: Mapping[str, int] = field(default_factory=dict)
    stored: tuple[Encoded, ...] = ()
    centroids: tuple[Centroid, ...] = ()
    names: tuple[Encoded, ...] = ()
    readout: Mapping[str, Array] = field(default_factory=dict)
