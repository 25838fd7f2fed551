"""Tell an intent's number slots apart by their units: "5 minutes" never fills `hours`.

To the tagger's vectors, one unit looks much like another. `by_units` is part of the decision, so it
is recorded for bundles too, and follows `decision.py`'s rules.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from edge_cll.arrays import FAR, Array
from edge_cll.encoder.letters import LAST_CODE, letter_codes
from edge_cll.examples import Example
from edge_cll.model.slots.definition import Definition
from edge_cll.model.slots.words import Text

# A slot's unit is a word that follows at least so many of its values, and this share of them.
FEWEST, SHARE = 2, 0.4
# What a span gains by having its slot's unit after it
UNIT_BONUS = 1.0
# A unit is known by its first three letters, so that "minute", "minutes" and "mins" are one.
_FACTORS = (LAST_CODE + 1) ** np.arange(3)
_FOLLOWING = re.compile(r"\s*-?\s*([^\W\d_]{3})")
[_HYPHEN] = letter_codes("-")


def find_units(examples: Iterable[Example], slots: Mapping[str, Definition]) -> Array:
    """Return [S + 1]: a number for the unit of each of the `slots`, or -1. The last has none."""
    following: dict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        for name, _, end, _ in example.spoken_slots:
            if slots[name].type == "number":
                found = _FOLLOWING.match(example.text, end)
                following[name][found[1].lower() if found else ""] += 1
    units = dict.fromkeys(slots, -1)
    for name, counts in following.items():
        [(word, count)] = counts.most_common(1)
        if word and count >= max(FEWEST, SHARE * counts.total()):
            units[name] = int(letter_codes(word)[:3] @ _FACTORS)
    return np.array([*units.values(), -1])


def by_units(scores: Array, text: Text, units: Array, is_open: Array) -> Array:
    """Give each span that a unit follows to the columns with that unit, among those that have one.

    `scores` [W, W, Q] are those of words i to j, and `units` [Q] the columns'. Only the spans that
    are `is_open` [W, W, Q] take part.
    """
    keys = (text.letters[text.words.firsts][:, :3] * _FACTORS).sum(axis=1)
    padded = np.concatenate([keys, np.zeros(2, np.int64)])
    following = np.where(padded[1:-1] == _HYPHEN, padded[2:], padded[1:-1])
    contenders = is_open & (units >= 0)
    owners = contenders & ((following[:, None] == units) & (keys != _HYPHEN)[:, None])
    best, own_best = (
        np.where(marks, scores, -FAR).max(axis=2, keepdims=True) for marks in (contenders, owners)
    )
    is_lost = contenders & owners.any(axis=2)[:, :, None]
    return np.where(owners, scores + best - own_best + UNIT_BONUS, np.where(is_lost, -FAR, scores))
