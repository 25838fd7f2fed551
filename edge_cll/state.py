"""What a learner consists of. Nothing here changes in place, so threads can share it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from edge_cll import traces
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
    trace: int = traces.ANY

    def __post_init__(self) -> None:
        # Half precision is plenty, and lets the undo history keep it exactly in half the space.
        object.__setattr__(self, "vector", self.vector.astype("f2").astype("f4"))


@dataclass(frozen=True)
class Base:
    """A store's settings, and what goes with its encoder but for the weights.

    `identity` is a digest of the base weights. `tuning` is a mark that each of the SCN `updates`
    changes, and `erasure` one that forgetting does. `background` holds sentences that are no
    intent, `separators` the tokens that part clauses, and `counter` the count predictor's weights.
    `threshold` is the user's, if they set one.
    """

    identity: str
    encoder: str
    memory: int
    background: tuple[Encoded, ...]
    separators: Mapping[int, int]
    counter: Mapping[str, Array]
    tuning: str = ""
    updates: int = 0
    erasure: str = ""
    threshold: float | None = None

    def encodes_as(self, other: "Base") -> bool:
        return (self.identity, self.tuning) == (other.identity, other.tuning)


@dataclass(frozen=True)
class Knowledge:
    """What has been taught.

    `taught` counts examples by intent, in the order of the read-out's columns. `stored` runs from
    oldest to newest. `names` holds the intents' names as words, and `readout` the arrays that
    were solved from all the rest. `imports` has a digest of each intent's rows in each file that
    was taught, with the intent, oldest first.
    """

    taught: Mapping[str, int] = field(default_factory=dict)
    stored: tuple[Encoded, ...] = ()
    centroids: tuple[Centroid, ...] = ()
    names: tuple[Encoded, ...] = ()
    readout: Mapping[str, Array] = field(default_factory=dict)
    imports: Mapping[str, str] = field(default_factory=dict)
