"""One lesson, from encoded examples to the knowledge that results. It touches no store."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from edge_cll.dckpn.anchors import centroid_budget, gather
from edge_cll.dckpn.augmentation import name_words
from edge_cll.dckpn.readout import solve
from edge_cll.dckpn.settings import DEFAULT, Settings
from edge_cll.encoder import Encoder, Progress
from edge_cll.errors import InputError
from edge_cll.examples import Example, located, quoted
from edge_cll.labelling import merge
from edge_cll.network.tuning import Tuning
from edge_cll.network.weights import EncoderWeights
from edge_cll.results import Learned
from edge_cll.scn.memory import condense, retain
from edge_cll.state import Base, Encoded, Knowledge


@dataclass(frozen=True)
class Refit:
    """A store's next encoder: new base `weights`, or a `tuning` of those that it has."""

    base: Base
    encoder: Encoder
    tuning: Tuning = field(default_factory=Tuning)
    weights: EncoderWeights | None = None


@dataclass(frozen=True)
class Lesson:
    """`knowledge` is the very object that went in, if the examples changed nothing."""

    knowledge: Knowledge
    learned: Learned
    warnings: list[str]
    refit: Refit | None = None


def encode_examples(
    encoder: Encoder, examples: Sequence[Example], progress: Progress | None = None
) -> list[Encoded]:
    sentences = []
    for example in examples:
        tokens = encoder.tokenize(example.text)
        if not tokens.known:
            with located(example.origin):
                raise InputError(
                    f"the encoder knows no word of {quoted(example.text)}; for other languages, "
                    "create a store with a multilingual --encoder"
                )
        sentences.append(tokens.ids)
    vectors = encoder.encode(sentences, progress)
    return [Encoded(*row) for row in zip(examples, sentences, vectors, strict=True)]


def teach(
    encoder: Encoder,
    base: Base,
    knowledge: Knowledge,
    batch: Sequence[Encoded],
    settings: Settings = DEFAULT,
) -> Lesson:
    lesson = remember(encoder, base, knowledge, batch, settings)
    if lesson.knowledge is knowledge:
        return lesson
    return replace(lesson, knowledge=solved(encoder, base, lesson.knowledge, settings))


def remember(
    encoder: Encoder,
    base: Base,
    knowledge: Knowledge,
    batch: Sequence[Encoded],
    settings: Settings = DEFAULT,
) -> Lesson:
    """The memory and the centroids with `batch` in them. The read-out is left to `solved`."""
    merged = merge(knowledge, batch)
    if not merged.new:
        return Lesson(knowledge, merged.learned, merged.warnings)
    taught = merged.taught
    stored, leaving, warnings = retain(merged.old, merged.new, taught, base.memory)
    names = [row for row in knowledge.names if row.example.intents[0] in taught]
    names += encode_names(encoder, (name for name in taught if name not in knowledge.taught))
    result = Knowledge(taught, tuple(stored), names=tuple(names))
    room = centroid_budget(result, base.memory, settings)
    result = replace(result, centroids=tuple(condense(knowledge.centroids, leaving, taught, room)))
    return Lesson(result, merged.learned, merged.warnings + warnings + _cut(encoder, merged.new))


def solved(
    encoder: Encoder, base: Base, knowledge: Knowledge, settings: Settings = DEFAULT
) -> Knowledge:
    support = gather(knowledge, base.background, settings, encoder.encode)
    spared = encoder.word_marks(row.ids for row in (*knowledge.stored, *knowledge.names))
    readout = replace(solve(knowledge, support, settings), spared=spared)
    return replace(knowledge, readout=readout.to_arrays())


def _cut(encoder: Encoder, rows: Sequence[Encoded]) -> list[str]:
    most = encoder.architecture.max_tokens
    long = [row.example for row in rows if len(row.ids) == most]
    if not long:
        return []
    return [
        f"the encoder reads {most} tokens, which cuts {len(long)} of the examples short; "
        f"the first is {long[0].origin or quoted(long[0].text)}"
    ]


def encode_names(encoder: Encoder, names: Iterable[str]) -> list[Encoded]:
    """A name that the encoder cannot read is no evidence, and is left out."""
    worded = (Example(name_words(name), (name,)) for name in names)
    return encode_examples(encoder, [name for name in worded if encoder.tokenize(name.text).known])
