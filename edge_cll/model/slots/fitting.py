"""Solve the tagger in closed form, by ridge regression on the stored examples' words.

Three steps each fit what the one before leaves: what the slot head knows of a built-in type, then
what all intents' examples say of a slot, and then what one intent's own examples say.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array, solve_in_place
from edge_cll.encoder.encoder import EncodedExample, MarkedWords
from edge_cll.encoder.tokens import TextReader, TokenIds
from edge_cll.examples import Example
from edge_cll.model.slots.definition import TYPES, Definition
from edge_cll.model.slots.tagger import Columns
from edge_cll.model.slots.words import WordReader, Words, find_words

SHARED_RIDGE, OWN_RIDGE = 1.0, 0.4
# How much a word's neighbours count beside itself, where no slot head says so.
_PLAIN_GAINS = np.array([0.5, 1, 0.5], np.float32)
TYPE_SHARE = 0.5
# In an example with no marks, a word that scores this much as a value was probably overlooked.
OVERLOOKED = 0.5
# These bound a lesson's work under a very large memory.
MOST_OWN_WORDS, MOST_WORDS = 6_000, 20_000


class _Block(NamedTuple):
    """The N words of one intent's examples."""

    features: Array  # [N, F]
    edges: Array  # [N + 1]: whether a sentence starts at the word, and true at the end
    slots: Array  # [N]: the number of each one's slot, or -1
    roles: Array  # [N, 3]: whether it is inside a value, starts one and ends one
    is_marked: Array  # [N]: whether its example has any marks

    def targets(self, slots: Array) -> Array:
        """Return the scores [N, 3 Q] that are wanted for `slots` [Q]."""
        wanted = (self.slots[:, None] == slots)[:, :, None] & self.roles[:, None]
        return np.array(wanted.reshape(len(wanted), -1), np.float32)

    def windows(self) -> Array:
        """Return [N, 3 F], as `windows.window` does for each sentence."""
        size = self.features.shape[1]
        rows = np.empty((len(self.features), 3 * size), np.float32)
        rows[1:, :size], rows[:-1, -size:] = self.features[:-1], self.features[1:]
        rows[self.edges[:-1], :size] = rows[self.edges[1:], -size:] = 0
        rows[:, size:-size] = self.features
        return rows


def marked_slots(examples: Iterable[Example]) -> dict[str, list[str]]:
    """Return the sorted slots of each intent that has any.

    A mark in an example of several intents is theirs only if none of them has that slot already.
    """
    slots: dict[str, set[str]] = defaultdict(set)
    marked = [example for example in examples if example.slots]
    for example in sorted(marked, key=lambda example: len(example.intents)):
        for span in example.slots:
            if not any(span.name in slots[intent] for intent in example.intents):
                for intent in example.intents:
                    slots[intent].add(span.name)
    return {intent: sorted(names) for intent, names in slots.items() if names}


def mark_words(
    tokens: TextReader, reader: WordReader, example: Example, ids: TokenIds, middle: Array
) -> MarkedWords:
    """Return an example's words, from its token `ids` and their `middle` vectors."""
    words = find_words(tokens.spell(ids)[0][1:-1])
    features = reader.features(words, np.array(ids), middle)
    return MarkedWords(features.astype(np.float16), word_spans(tokens, example, words))


def word_spans(tokens: TextReader, example: Example, words: Words) -> Array:
    """Return each word's place in the example's `slots`, or -1. A mark takes in whole words."""
    spans = np.full(len(words.firsts), -1, np.int16)
    if example.slots:
        offsets = np.array(tokens.tokenizer.encode(example.text).offsets)
        starts, ends = offsets[words.firsts + 1, 0], offsets[words.ends, 1]
        for place, span in reversed(list(enumerate(example.slots))):
            spans[(starts < span.end) & (ends > span.start)] = place
    return spans


def traits(values: Sequence[str], examples: int) -> list[float]:
    """Describe a slot by the `values` that an intent's `examples` mark, for the slot head."""
    return [
        np.log(min(len(values), 30) / 5),
        min(len(values) / examples, 1.5) * 2 - 1,
        float(np.log([len(value.split()) for value in values]).mean()) * 2 - 1,
        len({value.lower() for value in values}) / len(values) * 2 - 1,
        np.log(min(examples, 60) / 10),
    ]


def fit_columns(
    rows: Sequence[EncodedExample],
    intents: Sequence[str],
    definitions: Mapping[str, Definition],
    head: Mapping[str, Array],
) -> Columns:
    """Solve the tagger from stored `rows`, which have their `words` where an intent has slots.

    `definitions` has each marked slot, in sorted order.
    """
    numbers = {name: number for number, name in enumerate(definitions)}
    own_slots = marked_slots(row.example for row in rows)
    groups: dict[str, list[EncodedExample]] = {name: [] for name in intents if name in own_slots}
    for row in rows:
        for name in groups.keys() & row.example.intents:
            groups[name].append(row)
    blocks = {name: _block(group, numbers) for name, group in groups.items()}

    size = next(iter(blocks.values())).features.shape[1]
    gains = head["gains"] if head else np.repeat(_PLAIN_GAINS, size)
    shared = np.zeros((3 * size, len(numbers), 3), np.float32)
    if head:
        types = [TYPES.index(each.type) for each in definitions.values()]
        shared += TYPE_SHARE * head["types"][:, types]
    shared[size:-size] += _shared_weights(list(blocks.values()), shared)

    columns, weights = [], []
    for name, block in blocks.items():
        slots = np.array([numbers[slot] for slot in own_slots[name]])
        weights.append(_own_weights(block, slots, shared[:, slots], gains))
        for slot in own_slots[name]:
            examples = [row.example for row in groups[name]]
            values = [e.text[s.start : s.end] for e in examples for s in e.slots if s.name == slot]
            columns.append((intents.index(name), numbers[slot], traits(values, len(examples))))
    owners, slot_numbers, described = zip(*columns, strict=True)
    return Columns(
        np.array(owners),
        np.array(slot_numbers),
        np.concatenate(weights),
        np.array(described, np.float32),
        np.array(list(_marks(rows, numbers)), np.int64).reshape(-1, 4),
    )


def ridge(inputs: Array, targets: Array, penalty: float) -> Array:
    """Return the weights [F, m] of ridge regression, by whichever of its two forms is smaller."""
    is_dual = len(inputs) < inputs.shape[1]
    gram = inputs @ inputs.T if is_dual else inputs.T @ inputs
    gram[np.diag_indices_from(gram)] += penalty
    solution = solve_in_place(gram, targets.copy() if is_dual else inputs.T @ targets)
    return inputs.T @ solution if is_dual else solution


def _marks(rows: Sequence[EncodedExample], numbers: Mapping[str, int]) -> Iterator[list[int]]:
    """Yield the rows of `Columns.marks`."""
    for place, row in enumerate(rows):
        if row.words and row.example.correction and not row.example.slots:
            yield [place, -1, 0, 0]
        for number, span in enumerate(row.example.slots):
            if row.words and len(own := np.flatnonzero(row.words.spans == number)):
                yield [place, numbers[span.name], own[0], own[-1]]


def _block(rows: Sequence[EncodedExample], numbers: Mapping[str, int]) -> _Block:
    read = [(row.words, row.example.slots) for row in rows if row.words]
    fitting = np.cumsum([len(words.spans) for words, _ in reversed(read)]) <= MOST_OWN_WORDS
    read = read[-fitting.sum() :]
    sizes = [len(words.spans) for words, _ in read]
    spans = np.concatenate([words.spans for words, _ in read])
    names = [np.array([*(numbers[s.name] for s in own), -1])[words.spans] for words, own in read]
    edges = np.zeros(len(spans) + 1, bool)
    edges[np.cumsum([0, *sizes])] = True
    changes = edges | (np.diff(spans, prepend=-1, append=-1) != 0)
    return _Block(
        features=np.concatenate([words.features for words, _ in read], dtype=np.float32),
        edges=edges,
        slots=np.concatenate(names),
        roles=np.stack([spans >= 0, changes[:-1], changes[1:]], axis=1),
        is_marked=np.repeat([bool(own) for _, own in read], sizes),
    )


def _shared_weights(blocks: Sequence[_Block], by_type: Array) -> Array:
    """Return [F, S, 3], from the marked examples of all intents. Neighbours differ by intent."""
    slots, typed = np.arange(by_type.shape[1]), by_type.any(axis=(0, 2))
    inputs, targets = [], []
    for block in blocks:
        wanted = block.targets(slots)
        if typed.any():
            known = block.windows() @ by_type[:, typed].reshape(len(by_type), -1)
            wanted[:, np.repeat(typed, 3)] -= known
        rows = np.flatnonzero(block.is_marked)[-max(1, MOST_WORDS // len(blocks)) :]
        inputs.append(block.features[rows])
        targets.append(wanted[rows])
    weights = ridge(np.concatenate(inputs), np.concatenate(targets), SHARED_RIDGE)
    return weights.reshape(len(weights), -1, 3)


def _own_weights(block: _Block, slots: Array, shared: Array, gains: Array) -> Array:
    """Return one intent's weights [Q, 3 F, 3] for its `slots`, from the `shared` [3 F, Q, 3]."""
    inputs, start = block.windows(), shared.reshape(len(shared), -1)
    scores = inputs @ start
    # Examples from before a slot was first marked must not teach that their values are none.
    counts = block.is_marked | (scores[:, ::3].max(axis=1) < OVERLOOKED)
    inputs *= gains
    correction = ridge(inputs[counts], (block.targets(slots) - scores)[counts], OWN_RIDGE)
    weights: Array = start + gains[:, None] * correction
    return weights.reshape(len(weights), -1, 3).transpose(1, 0, 2)
