"""One lesson, from encoded examples to the knowledge that results."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from edge_cll.dckpn.anchors import centroid_budget, gather
from edge_cll.dckpn.augmentation import name_words
from edge_cll.dckpn.readout import solve
from edge_cll.dckpn.settings import DEFAULT, Settings
from edge_cll.encoder import Encoder, Progress
from edge_cll.errors import InputError
from edge_cll.examples import Example, located
from edge_cll.learning.changes import Lesson
from edge_cll.learning.labelling import merge
from edge_cll.scn.memory import condense, least_memory, retain
from edge_cll.state import Base, Encoded, Knowledge
from edge_cll.wording import quoted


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
        return Lesson(knowledge=knowledge, learned=merged.learned, warnings=merged.warnings)
    taught = merged.taught
    names = [row for row in knowledge.names if row.example.intents[0] in taught]
    names += encode_names(encoder, (name for name in taught if name not in knowledge.taught))
    named = replace(knowledge, taught=taught, names=tuple(names))
    result, warnings = fitted(base, named, merged.old, merged.new, settings)
    warnings = merged.warnings + warnings + _cut(encoder, merged.new)
    return Lesson(knowledge=result, learned=merged.learned, warnings=warnings)


def fitted(
    base: Base,
    knowledge: Knowledge,
    old: Sequence[Encoded],
    new: Sequence[Encoded],
    settings: Settings = DEFAULT,
) -> tuple[Knowledge, list[str]]:
    """`knowledge` with these examples in place of its stored ones, and within its budgets."""
    stored, leaving, warnings = retain(old, new, knowledge.taught, base.memory)
    result = replace(knowledge, stored=tuple(stored), readout={})
    room = centroid_budget(result, base.memory, settings)
    centroids = condense(knowledge.centroids, leaving, knowledge.taught, room)
    return replace(result, centroids=tuple(centroids)), warnings


def check_room(
    encoder: Encoder, base: Base, knowledge: Knowledge, examples: Sequence[Example]
) -> None:
    """Refuse more intents than the memory can hold, before any example is encoded."""
    if len({*knowledge.taught, *(name for row in examples for name in row.intents)}) > base.memory:
        # Relabelling may empty some.
        blank = np.empty(0)
        rows = [Encoded(row, encoder.tokenize(row.text).ids, blank) for row in examples]
        merged = merge(knowledge, rows)
        rejections = any(not row.example.intents for row in (*merged.old, *merged.new))
        least_memory(len(merged.taught), rejections, base.memory)


def solved(
    encoder: Encoder, base: Base, knowledge: Knowledge, settings: Settings = DEFAULT
) -> Knowledge:
    if not knowledge.stored:
        return Knowledge()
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
