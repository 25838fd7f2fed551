"""What a learner consists of. Nothing here changes in place, so threads can share it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array
from edge_cll.encoder.encoder import EncodedExample, Encoder
from edge_cll.encoder.tuning import Tuning
from edge_cll.encoder.weights import EncoderWeights
from edge_cll.model import traces
from edge_cll.model.clauses import Splitter
from edge_cll.model.evidence import Model
from edge_cll.model.exclusions import Exclusions
from edge_cll.model.heads import Heads
from edge_cll.model.intent_stances import find_intent_stances
from edge_cll.model.readout import Readout, order_marks
from edge_cll.model.settings import DEFAULT
from edge_cll.model.slots.definition import Definition
from edge_cll.model.slots.fixed import Chooser, fit_chooser
from edge_cll.model.slots.lists import Lists
from edge_cll.model.slots.tagger import Tagger, free_text_intents
from edge_cll.model.slots.units import find_units
from edge_cll.model.withholding import Judge


@dataclass(frozen=True, eq=False)
class Centroid:
    """What remains of some examples that have left memory."""

    vector: Array  # The mean of their vectors
    weight: int  # How many they were
    counts: Mapping[str, int]  # How many had each intent
    trace: int = traces.ANY  # Which sentences they may have been

    def __post_init__(self) -> None:
        # Half precision is plenty, and lets the undo history keep it exactly in half the space.
        object.__setattr__(self, "vector", self.vector.astype("f2").astype("f4"))


@dataclass(frozen=True)
class Setup:
    """A store's settings, and what goes with its encoder apart from the weights."""

    identity: str  # A digest of the encoder's weights before any SCN update
    encoder: str  # The encoder's name
    memory: int  # How many examples are kept as text
    background: tuple[EncodedExample, ...]  # Everyday sentences that are no intent
    separators: Mapping[int, int]  # The tokens that matter for clauses, each with its kind
    counter: Mapping[str, Array]  # The weights of the count predictor
    stance: Mapping[str, Array]  # Those of the stance head, if the encoder has one
    tuning: str = ""  # A random mark that each SCN update changes
    updates: int = 0  # How many SCN updates the encoder has had
    erasure: str = ""  # A random mark that each `forget` changes
    threshold: float | None = None  # The user's, if they have set one
    recipe: str = "default"  # A key of `settings.RECIPES`
    # Those of single intents. One that has been removed keeps its own, for `undo` to find.
    thresholds: Mapping[str, float] = field(default_factory=dict)
    # A threshold was set before the store calibrated itself, so its scores keep their old scale.
    fixed_scale: bool = False
    command_head: Mapping[str, Array] = field(default_factory=dict)  # If the encoder has one
    slot_head: Mapping[str, Array] = field(default_factory=dict)  # The first slot brings it.
    slots: Mapping[str, Definition] = field(default_factory=dict)  # Those that were defined

    @cached_property
    def heads(self) -> Heads:
        """The stance head and the command head, ready to run."""
        return Heads(self.stance, self.command_head)

    def definitions(self, names: Iterable[str]) -> dict[str, Definition]:
        """Return the definition of each of these slots, even of one that has only been marked."""
        return {name: self.slots.get(name) or Definition.default(name) for name in names}

    def encodes_as(self, other: "Setup") -> bool:
        """Tell whether the two give a sentence the same vector."""
        return (self.identity, self.tuning) == (other.identity, other.tuning)


@dataclass(frozen=True)
class Knowledge:
    """What has been taught."""

    # How many examples each intent has had, in the order of the read-out's columns.
    taught: Mapping[str, int] = field(default_factory=dict)
    stored: tuple[EncodedExample, ...] = ()  # The examples in memory, oldest first
    centroids: tuple[Centroid, ...] = ()
    names: tuple[EncodedExample, ...] = ()  # The intents' names, as words
    readout: Mapping[str, Array] = field(default_factory=dict)  # Solved from the fields above
    # A digest of each intent's rows in each file that was taught, with the intent, oldest first.
    imports: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def slots(self) -> list[str]:
        """The sorted names of the slots whose words the stored examples mark."""
        return sorted({span.name for row in self.stored for span in row.example.spoken_slots})

    @property
    def fixed_slots(self) -> list[str]:
        """The sorted names of the stored examples' fixed slots."""
        return sorted({span.name for row in self.stored for span in row.example.fixed_slots})

    @property
    def has_old_readout(self) -> bool:
        """Whether the read-out was solved before format 4."""
        return "example_marks" in self.readout


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A learner at one revision, which is None until its store has been written."""

    revision: str | None
    setup: Setup
    knowledge: Knowledge
    encoder: Encoder

    @cached_property
    def readout(self) -> Readout:
        """The solved arrays. There are none before the first example."""
        arrays = dict(self.knowledge.readout)
        if self.knowledge.has_old_readout:
            del arrays["example_marks"]  # One byte each
            arrays["order_marks"] = order_marks(self.knowledge.stored)
        return Readout.from_arrays(arrays)

    @cached_property
    def model(self) -> Model:
        """All the learned arrays that the decision takes."""
        splitter = Splitter(self.setup.separators, self.encoder.architecture.pooling)
        readout, judge = self.readout, None
        if readout.example_stances is not None:
            accepted = find_intent_stances(readout.example_stances, readout.example_intents)
            judge = Judge(splitter, readout, accepted)
        tagger = None
        if columns := readout.columns:
            units = find_units((row.example for row in self.knowledge.stored), self.slots)
            lists = Lists(list(self.slots.values()), units)
            has_free_text = free_text_intents(columns, lists, np.arange(len(self.intents)))
            tagger = Tagger(self.setup.slot_head, columns, lists, has_free_text)
        return Model(
            splitter,
            readout,
            self.setup.counter,
            judge,
            self.own_thresholds,
            self.setup.heads,
            Exclusions(self.encoder.reader),
            tagger,
            self.chooser,
        )

    @cached_property
    def chooser(self) -> Chooser | None:
        """What chooses each command's fixed slots, if any example has some."""
        knowledge = self.knowledge
        return fit_chooser(self.encoder, knowledge.stored, list(knowledge.taught), list(self.slots))

    @cached_property
    def slots(self) -> dict[str, Definition]:
        """The definitions of the marked slots, in the tagger's order."""
        return self.setup.definitions(self.knowledge.slots)

    @property
    def own_thresholds(self) -> Array:
        """[C]: each intent's own threshold, or -1 if it has none."""
        return np.array([self.setup.thresholds.get(name, -1) for name in self.knowledge.taught])

    @property
    def slot_head(self) -> Mapping[str, Array]:
        """The slot head that the tagger was solved with."""
        return self.setup.slot_head

    @cached_property
    def spared(self) -> Array | None:
        """Hashes of the taught and listed words, or None if the encoder corrects no typos."""
        taught = self.knowledge.readout.get("spared")
        listed = [own.index["spared"] for own in self.slots.values()]
        return None if taught is None else np.concatenate([taught, *listed])

    @cached_property
    def intents(self) -> Array:
        """The names [C] of the read-out's columns."""
        return np.array(list(self.knowledge.taught), object)

    @cached_property
    def all_allowed(self) -> Array:
        """[C]: true for each intent."""
        return np.ones(len(self.knowledge.taught), bool)

    @cached_property
    def threshold(self) -> float:
        """The user's threshold, or else the one that goes with the read-out's scale."""
        if self.setup.threshold is not None:
            return self.setup.threshold
        return float(self.knowledge.readout.get("threshold", DEFAULT.threshold))

    @property
    def thresholds(self) -> dict[str, float]:
        """The thresholds of the intents that have their own, by name."""
        own = sorted(self.setup.thresholds.items())
        return {name: threshold for name, threshold in own if name in self.knowledge.taught}


class NewEncoder(NamedTuple):
    """A store's next encoder: new `weights`, or a `tuning` of those that it has."""

    encoder: Encoder
    tuning: Tuning = Tuning()
    weights: EncoderWeights | None = None


@dataclass(frozen=True, kw_only=True)
class Change:
    """A learner's next state, for its store to save."""

    knowledge: Knowledge  # The very object that went in, if nothing in it changes
    warnings: list[str] = field(default_factory=list)
    setup: Setup | None = None  # None if it stays
    new_encoder: NewEncoder | None = None
    action: str | None = None  # What `undo` calls the change. Without it, it cannot be undone.
    renamed: tuple[str, str] | None = None  # An intent's old and new names, for `undo`
    final: bool = False  # Empties the undo history, and leaves no removed text in the file
