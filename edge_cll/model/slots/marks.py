"""What the tagger learns from: the slots that examples mark, and their words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from edge_cll.arrays import Array
from edge_cll.encoder.encoder import MarkedWords
from edge_cll.encoder.tokens import TextReader, TokenIds
from edge_cll.examples import Example
from edge_cll.model.slots.words import WordReader, Words, find_words

# Features lie between -1 and 1, and are kept in 8 bits, as multiples of this.
STEP = np.float32(1 / 127)


def marked_slots(examples: Iterable[Example]) -> dict[str, list[str]]:
    """Return the sorted slots of each intent that has any.

    A mark in an example of several intents is theirs only if none of them has that slot already.
    """
    slots: dict[str, set[str]] = defaultdict(set)
    marks = dict.fromkeys((row.intents, span.name) for row in examples for span in row.spoken_slots)
    for intents, name in sorted(marks, key=lambda mark: len(mark[0])):
        if not any(name in slots[intent] for intent in intents):
            for intent in intents:
                slots[intent].add(name)
    return {intent: sorted(names) for intent, names in slots.items() if names}


def mark_words(
    tokens: TextReader, reader: WordReader, example: Example, ids: TokenIds, middle: Array
) -> MarkedWords:
    """Return an example's words, from its token `ids` and their `middle` vectors."""
    words = find_words(tokens.spell(ids)[0][1:-1])
    features = reader.features(words, np.array(ids), middle)
    return MarkedWords(np.rint(features / STEP).astype(np.int8), word_spans(tokens, example, words))


def word_spans(tokens: TextReader, example: Example, words: Words) -> Array:
    """Return each word's place in the example's `spoken_slots`, or -1. Marks take whole words."""
    spans = np.full(len(words.firsts), -1, np.int16)
    if example.spoken_slots:
        offsets = np.array(tokens.tokenizer.encode(example.text).offsets)
        starts, ends = offsets[words.firsts + 1, 0], offsets[words.ends, 1]
        for place, span in reversed(list(enumerate(example.spoken_slots))):
            spans[(starts < span.end) & (ends > span.start)] = place
    return spans


def traits(values: Sequence[str], examples: int) -> list[float]:
    """Describe a slot by the `values` that an intent's `examples` mark, for the slot head."""
    log_words = np.log([len(value.split()) for value in values]).sum()
    distinct = len({value.lower() for value in values})
    return traits_of(len(values), distinct, log_words, examples)


def traits_of(values: Any, distinct: Any, log_words: Any, examples: Any) -> list[Any]:
    """Return `traits` from the counts. `log_words` sums the logarithms of the values' lengths."""
    return [
        np.log(np.minimum(values, 30) / 5),
        np.minimum(values / examples, 1.5) * 2 - 1,
        log_words / values * 2 - 1,
        distinct / values * 2 - 1,
        np.log(np.minimum(examples, 60) / 10),
    ]
