"""An encoder as data: a few settings, a tokeniser and named arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edge_cll.arrays import Array

MAX_TOKENS = 128
# These suffixes name the arrays that go with an int8 matrix; `quantise` explains the first two.
SCALE = ".scale"
SMOOTHING = ".smoothing"
# The least and the most that a linear map's smoothed inputs are taken to be, if that is fixed.
RANGE = ".range"


@dataclass(frozen=True)
class Architecture:
    """What the arrays' shapes do not say about a BERT or ELECTRA network."""

    name: str  # As the user gave it: `default`, a folder or a hub name.
    layers: int
    heads: int  # Attention heads in each layer.
    epsilon: float  # LayerNorm's.
    pooling: str  # `mean` or `cls`.
    max_tokens: int  # A longer sentence is cut.
    final_stops: Sequence[int] = ()  # The tokens that are dropped from the end of a sentence.
    first_emoji: int | None = None  # From this id on, tokens are emoji that it was not trained on.


@dataclass(frozen=True)
class EncoderWeights:
    """All that is needed to run an encoder."""

    architecture: Architecture
    tokenizer: str  # The JSON of a `tokenizers.Tokenizer`.
    arrays: Mapping[str, Array]  # By their `transformers` names, as `quantise` gives them.


def quantise(
    arrays: Mapping[str, Array],
    smoothing: Mapping[str, Array | None] | None = None,
    dither: bool = False,
) -> dict[str, Array]:
    """Round each matrix to int8, such that `matrix = int8 * scale[:, None] * smoothing`.

    A matrix's `smoothing` holds a factor for each input channel, and is 1 unless given.

    x86 CPUs without VNNI add the products of two neighbouring weights in 16 bits. The scale keeps
    each such pair's sum within 128, so that they cannot saturate and all CPUs agree.

    `dither` rounds up with the chance of the fraction. Rounding to the nearest would erase small
    changes to weights that were rounded before.
    """
    smoothing = smoothing or {}
    result = {}
    for name, array in arrays.items():
        array = array.astype(np.float32, copy=False)
        if array.ndim != 2:
            result[name] = array
            continue
        factors = smoothing.get(name)
        if factors is None:
            factors = np.ones(array.shape[1], np.float32)
        smoothed = array / factors
        pair_sums = smoothed[:, :-1:2] + smoothed[:, 1::2]
        largest_pair = np.abs(pair_sums).max(axis=1, initial=1e-12)
        scale = np.maximum(np.abs(smoothed).max(axis=1), largest_pair) / np.float32(127)
        steps = smoothed / scale[:, None]
        if dither:
            # Just under half a step, so that 127 cannot round up to 128.
            steps += 0.998 * (np.random.default_rng(0).random(steps.shape, np.float32) - 0.5)
        result[name + SCALE] = scale
        result[name + SMOOTHING] = factors
        result[name] = np.rint(steps).astype(np.int8)
    return result


def by_column(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Return `arrays` with the linear maps in column order, which saves a copy at each start."""
    result = dict(arrays)
    for name, array in arrays.items():
        if name + SCALE in arrays and "embeddings." not in name:
            result[name] = np.asfortranarray(array)
    return result


def widen(arrays: Mapping[str, Array], name: str) -> Array:
    """Return the float32 array that the quantised array `name` stands for."""
    if arrays[name].ndim != 2:
        return arrays[name]
    rows = np.ascontiguousarray(arrays[name])
    wide: Array = rows * arrays[name + SCALE][:, None] * arrays[name + SMOOTHING]
    return wide


def dequantise(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Return all the arrays in float32, as training starts from them."""
    names = (name for name in arrays if not name.endswith((SCALE, SMOOTHING, RANGE)))
    return {name: widen(arrays, name) for name in names}
