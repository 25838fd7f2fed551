"""Read the stance of each token: whether it is part of a request, a prohibition or a mention.

The head is two small attention blocks over the encoder's token vectors. `edge-cll train-stance`
trains it. As part of the decision, `StanceReader.read` is recorded for bundles too.
"""

from collections.abc import Mapping

import numpy as np

from edge_cll.arrays import Array, look_up, positions, take
from edge_cll.encoder.weights import MAX_TOKENS

# The head's outputs, each with an example. Their order is part of the format of its weights.
STANCES = (
    "asked",  # open the door
    "wish",  # I want to change my PIN
    "stop",  # turn the fan off
    "enquiry",  # show my balance
    "social",  # good morning
    "rejection",  # no thanks
    "trouble",  # it's too dark
    "question",  # is the door locked
    "howto",  # how do I lock it
    "recall",  # who opened the door
    "past",  # I opened it yesterday
    "statement",  # the door is open
    "later",  # remind me to lock it
    "lacking",  # my card isn't working
    "fine",  # my card works again
    "denied",  # I'm not at home
    "unwanted",  # I don't want a refund
    "negated",  # don't open the door
    "kept",  # don't turn it off
    "retracted",  # the words before "no wait"
)
BLOCKS = 2
# Attention knows how far apart two tokens are, up to this distance.
REACH = 16


def stance_mask(names: str) -> Array:
    """Return [S], with 1 for each of the stances that `names` lists with spaces between."""
    mask = np.zeros(len(STANCES), np.float32)
    mask[[STANCES.index(name) for name in names.split()]] = 1
    return mask


class StanceReader:
    """A stance head, ready to run."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = weights
        # Emoji come after the tokens that the head knows, and get the row of a rare word.
        self._rows = np.append(weights["word_rows"], 0)
        # A negative distance counts from the end of this table, as numpy and ONNX both index.
        distances = np.r_[0:MAX_TOKENS, -MAX_TOKENS:0].clip(-REACH, REACH) + REACH
        self._biases = np.array([weights[f"{n}.distance"][:, distances] for n in range(BLOCKS)])

    def read(self, ids: Array, states: Array) -> Array:
        """Return the chances [T - 2, S] of each stance, for the tokens between the end marks."""
        weights = self._weights
        rows = look_up(self._rows, ids)
        hidden = states @ weights["project"] + take(weights["words"], rows)
        places = positions(ids)
        biases = take(self._biases, places - places[:, None], axis=2)
        for n in range(BLOCKS):
            keys = weights[f"{n}.key"].swapaxes(1, 2) @ hidden.T
            attention = _softmax(hidden @ weights[f"{n}.query"] @ keys + biases[n])
            attended = attention @ (hidden @ weights[f"{n}.value"])
            hidden = hidden + (attended @ weights[f"{n}.merge"]).sum(axis=0)
            wide = np.maximum(hidden @ weights[f"{n}.widen"] + weights[f"{n}.widen_bias"], 0)
            hidden = hidden + wide @ weights[f"{n}.narrow"]
        return _softmax(hidden[1:-1] @ weights["classify"] + weights["classify_bias"])


def fits(weights: Mapping[str, Array], size: int) -> bool:
    """Tell whether a head reads token vectors of this `size`, and gives today's stances."""
    try:
        chances = StanceReader(weights).read(np.zeros(3, np.int64), np.zeros((3, size)))
    except (KeyError, IndexError, ValueError):
        return False
    return chances.shape == (1, len(STANCES))


def _softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    chances: Array = weights / weights.sum(axis=-1, keepdims=True)
    return chances
