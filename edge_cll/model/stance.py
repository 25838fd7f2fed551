"""Read the stance of each token: whether it is part of a request, a prohibition or a mention.

The head is two small attention blocks over the encoder's token vectors. `edge-cll train-stance`
trains it. As part of the decision, `StanceReader.read` is recorded as a graph (`heads.py`).
"""

from collections.abc import Mapping

import numpy as np

from edge_cll.arrays import Array, linear, look_up, positions, relu, softmax, take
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
        self._biases = [weights[f"{n}.distance"][:, distances] for n in range(BLOCKS)]
        # Each block's maps [width, 3 * heads * size] to all heads' queries, keys and values
        self._maps = [
            np.hstack([own for part in ("query", "key", "value") for own in weights[f"{n}.{part}"]])
            for n in range(BLOCKS)
        ]

    def read(self, ids: Array, states: Array) -> Array:
        """Return the chances [T - 2, S] of each stance, for the tokens between the end marks."""
        weights, places = self._weights, positions(ids)
        words = take(weights["words"], look_up(self._rows, ids))
        hidden, distances = linear(states, weights["project"], words), places - places[:, None]
        for n in range(BLOCKS):
            hidden = self._with_attention(n, hidden, distances)
            wide = relu(linear(hidden, weights[f"{n}.widen"], weights[f"{n}.widen_bias"]))
            hidden = linear(wide, weights[f"{n}.narrow"], hidden)
        return softmax(linear(hidden[1:-1], weights["classify"], weights["classify_bias"]))

    def _with_attention(self, block: int, hidden: Array, distances: Array) -> Array:
        """Add one block's attention to `hidden` [T, width]. `distances` [T, T] are the tokens'."""
        merge = self._weights[f"{block}.merge"]
        heads, size, width = merge.shape
        mapped = (hidden @ self._maps[block]).reshape(-1, 3, heads, size).transpose(1, 2, 0, 3)
        queries, keys, values = mapped[0], mapped[1], mapped[2]  # Each is [heads, T, size].
        logits = queries @ keys.transpose(0, 2, 1) + take(self._biases[block], distances, axis=1)
        attended = (softmax(logits) @ values).transpose(1, 0, 2).reshape(-1, heads * size)
        return linear(attended, merge.reshape(-1, width), hidden)


def fits(weights: Mapping[str, Array], size: int) -> bool:
    """Tell whether a head reads token vectors of this `size`, and gives today's stances."""
    try:
        chances = StanceReader(weights).read(np.zeros(3, np.int64), np.zeros((3, size)))
    except (KeyError, IndexError, ValueError):
        return False
    return chances.shape == (1, len(STANCES))
