"""What a `Learner` returns and reports."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from edge_cll.examples import Example, Scalar

# It takes a line of text about work that is under way.
Report = Callable[[str], None]


class Ranked(NamedTuple):
    """`score` runs from 0 to 1 for this intent alone; scores need not add up to 1."""

    intent: str
    score: float


class Neighbour(NamedTuple):
    """A stored example and its cosine to a query."""

    text: str
    intents: list[str]
    similarity: float


@dataclass(frozen=True)
class Slot:
    """The words `text`, from `start` to `end` of the utterance, that fill the slot `name`.

    `value` is what they stand for. It is None if they are no value of the slot's type. A fixed
    slot has no words, starts and ends where its command ends, and may have a bool or a list too.
    """

    name: str
    text: str
    value: str | int | float | list[Scalar] | None = field(hash=False)
    start: int
    end: int


@dataclass(frozen=True)
class Command:
    """One thing to do, which `text[start:end]` asks for. `slots` are in the order spoken.

    Any fixed slots come last.
    """

    intent: str
    score: float
    start: int
    end: int
    slots: list[Slot] = field(default_factory=list)


@dataclass(frozen=True)
class Withheld:
    """An intent that `text[start:end]` names without asking for it.

    The `reason` is `negated` or `mentioned`.
    """

    intent: str
    reason: str
    start: int
    end: int


@dataclass(frozen=True)
class Prediction:
    """An answer. `truncated` says that the text was cut at the encoder's length.

    `ranking` starts with the chosen `intents`. `commands` and `withheld` are in the order spoken.
    """

    text: str
    intents: list[str]
    ranking: list[Ranked] = field(repr=False)
    truncated: bool = False
    withheld: list[Withheld] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)

    @property
    def intent(self) -> str | None:
        """The best of the chosen intents, or None for no intent."""
        return self.intents[0] if self.intents else None

    @property
    def confidence(self) -> float:
        """The score of `intent` or, if there is none, the best score."""
        return self.ranking[0].score if self.ranking else 0.0


@dataclass(frozen=True)
class Learned:
    """How many of a call's examples were new, changed a stored one, or changed nothing.

    `method` is the one whose result was kept, and `depth` what SCN trained. `removed` counts the
    examples that `replace` took out, `unreadable` a file's rows that were skipped since the encoder
    knows no word in them, and `condensed` the new examples that memory had no room to keep as text.
    `lists` names the slots whose list or type has changed, and `dropped` the sentences that a
    profile's memory had no room for.
    """

    added: int
    changed: int
    unchanged: int
    method: str = "dckpn"
    depth: str | None = None
    removed: int = 0
    new_intents: tuple[str, ...] = field(default=(), compare=False)
    unreadable: int = field(default=0, compare=False)
    condensed: int = field(default=0, compare=False)
    lists: tuple[str, ...] = field(default=(), compare=False)
    dropped: tuple[str, ...] = field(default=(), compare=False)
    # What SCN added to the accuracy on examples kept aside, in points, if its update was kept
    gain: float | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Forgotten:
    """`intents` and `slots` are gone. Intents `rebuilt` have lost what had left memory."""

    examples: int = 0
    intents: tuple[str, ...] = ()
    rebuilt: tuple[str, ...] = ()
    purged: bool = False
    slots: tuple[str, ...] = ()


@dataclass(frozen=True)
class Configuration:
    """A store's settings. `thresholds` holds those of the intents that have their own."""

    threshold: float
    memory: int
    thresholds: dict[str, float] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Upgraded:
    """`needed` says that the store had another encoder, and `upgraded` that it has been moved."""

    needed: bool
    upgraded: bool
    examples: int
    losses: list[str]
    backup: str | None


@dataclass(frozen=True)
class Exported:
    """`size` is the folder's, in bytes, and `checked` counts the sentences that it was tried on."""

    folder: str
    intents: int
    size: int
    checked: int


@dataclass(frozen=True)
class SlotInfo:
    """A slot, and the `intents` whose stored examples mark it.

    `values` maps each listed value to its synonyms.
    """

    name: str
    type: str
    closed: bool
    values: dict[str, list[str]] = field(repr=False)
    patterns: list[str]
    intents: list[str]


@dataclass(frozen=True)
class Intent:
    """`taught` counts the examples ever taught, and `stored` those now in memory."""

    name: str
    taught: int
    stored: int


@dataclass(frozen=True)
class ProfileExample(Example):
    """A profile's example. `shipped` are those of its intents that the base has, or once had."""

    shipped: tuple[str, ...] = ()

    @staticmethod
    def of(example: Example, shipped: Collection[str] = ()) -> "ProfileExample":
        """Return an example with those of the `shipped` names that are its intents."""
        own = tuple(name for name in example.intents if name in shipped)
        return ProfileExample(
            example.text, example.intents, example.correction, example.origin, example.slots, own
        )

    def plain(self) -> Example:
        """Return the example as the base keeps it."""
        return Example(self.text, self.intents, self.correction, self.origin, self.slots)


@dataclass(frozen=True)
class ProfileInfo:
    """A profile, and how many `examples` it has.

    `personal` are the intents that it alone has, and `missing` those that the base has dropped.
    A `damaged` profile cannot be read, so it shows none of these.
    """

    name: str
    examples: int
    personal: list[str]
    missing: list[str]
    damaged: bool = False


def answer_fields(answer: Prediction) -> dict[str, Any]:
    """Return an answer's JSON object, for `json.dumps` with `default=vars`."""
    return {
        "text": answer.text,
        "intent": answer.intent,
        "intents": answer.intents,
        "confidence": answer.confidence,
        "ranking": [{"intent": intent, "score": score} for intent, score in answer.ranking],
        "commands": answer.commands,
        "withheld": answer.withheld,
        "truncated": answer.truncated,
    }
