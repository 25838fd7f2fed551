"""Which stances each intent answers to, going by those of its own examples.

"Is the door locked" suits an intent that was taught with questions, and not one that was taught
with commands.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array, sums_by_intent
from edge_cll.model.stance import stance_mask

_ASKING = "question howto recall"
_TELLING = "past statement later"
_SOME, _MANY, _MOST = 0.05, 0.3, 0.55
# If this share of an intent's examples has the first stances, it answers to the second ones.
_RULES = (
    # "It's too dark" asks for light, however the intent was taught.
    (0, "", "asked wish stop enquiry social rejection trouble"),
    (_SOME, "wish", "howto"),
    (_SOME, "stop", "unwanted"),
    (_SOME, _ASKING, f"{_ASKING} statement lacking denied"),
    (_SOME, "past statement", "past statement"),
    (_SOME, "later", "later"),
    (_SOME, "trouble lacking", "lacking"),
    (_MANY, "enquiry", f"{_ASKING} lacking"),
    (_MANY, "rejection", "statement lacking denied unwanted negated"),
    (_MANY, "negated", "negated unwanted"),
    (_MANY, "kept", "kept"),
    (_MANY, "unwanted", "unwanted"),
    (_MANY, "denied", "denied lacking"),
    (_MANY, "fine social statement", "fine"),
)
# An intent that mostly describes or asks about things is a topic, and not an action. One example
# cannot show that.
_TOPIC_RULES = (
    (_MOST, f"{_TELLING} recall social trouble lacking fine denied", f"{_ASKING} {_TELLING}"),
    (_MOST, f"{_TELLING} denied", "lacking denied"),
    (_MOST, _ASKING, "later"),
)
# Each kind of command, and the stance that forbids it. While an intent has more of the first, it
# refuses the second: one "don't leave the door locked" must not let "don't unlock it" unlock it.
_PROHIBITIONS = (("asked wish", "negated"), ("stop", "kept"))


class IntentStances(NamedTuple):
    """The S stances of C intents and of their N stored examples."""

    shares: Array  # [C, S]: how much of each intent's examples has each stance
    refusals: Array  # [C, S]: 1 for a stance that the intent does not answer to
    prohibitions: Array  # [C, S]: 1 for those of them that forbid its own commands
    exceptions: Array  # [N, S]: 1 for one that it does answer to, when this example is the nearest


def find_intent_stances(example_stances: Array, example_intents: Array) -> IntentStances:
    """Return them from the examples' stances [N, S] and their intents [N, C]."""
    stances = example_stances.astype(np.float32)
    sums, counts = sums_by_intent(stances, example_intents)
    shares = sums / np.maximum(counts, 1, dtype=np.float32)[:, None]
    return intent_stances(shares, exceptions_of(stances))


def exceptions_of(stances: Array) -> Array:
    """Return `IntentStances.exceptions` for examples with these `stances` [N, S]."""
    return _answered(stances, _RULES)


def intent_stances(shares: Array, exceptions: Array) -> IntentStances:
    """Return the `IntentStances` that have these two fields. A layer's lesson records it."""
    commands, forbidding = map(_masks, zip(*_PROHIBITIONS, strict=True))
    is_command = shares @ commands.T > np.maximum(shares @ forbidding.T, _MANY)
    prohibitions = is_command @ forbidding
    refusals = np.maximum(1 - _answered(shares, _RULES + _TOPIC_RULES), prohibitions)
    return IntentStances(shares, refusals, prohibitions, exceptions)


def _answered(shares: Array, rules: Sequence[tuple[float, str, str]]) -> Array:
    """Return [n, S], with 1 for each stance that examples with these `shares` [n, S] answer to."""
    least, taught, opened = zip(*rules, strict=True)
    applies = shares @ _masks(taught).T >= np.array(least, np.float32)
    answered: Array = np.minimum(applies @ _masks(opened), 1)
    return answered


def _masks(stances: Sequence[str]) -> Array:
    return np.array([stance_mask(names) for names in stances])
