"""Round a float encoder to int8, taming the few channels that would take all the precision.

On [CLS], [SEP] and punctuation one channel is up to twenty times the others. Scaling it down in the
activations and up in the weights (SmoothQuant, Xiao et al. 2023) leaves a fifth of the noise that
rounding the activations would add.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from tokenizers import Tokenizer

from edge_cll.arrays import Array, unit
from edge_cll.encoder.graph import encoder_graph, inputs_model
from edge_cll.encoder.runtime import start_session
from edge_cll.encoder.weights import RANGE, SMOOTHING, EncoderWeights, quantise

# This share of tokens has a channel cut off at each end of a fixed range.
_CLIPPED = 0.003
# Fixed ranges are kept only if they leave sentences' vectors this close, on average.
_FIXED_COSINE = 0.996
# How much of a channel's excess moves to the weights. Fixed ranges need more of it gone.
_EVEN_SHARE, _FIXED_SHARE = 0.5, 0.7


def calibrated(
    floats: EncoderWeights, sentences: list[str], share: float = _EVEN_SHARE
) -> EncoderWeights:
    """Return the encoder `floats` in int8, smoothed where `sentences` make a channel run high."""
    rough = replace(floats, arrays=quantise(floats.arrays))

    def channel_peaks(name: str, inputs: Array) -> Array:
        peaks: Array = np.abs(inputs).max(axis=0, keepdims=True)
        return peaks

    peaks = _measure_inputs(rough, sentences, channel_peaks)
    smoothing = {name: _smoothing_factors(rows.max(axis=0), share) for name, rows in peaks.items()}
    matrices = {name: floats.arrays[name] for name in peaks}
    return replace(floats, arrays={**rough.arrays, **quantise(matrices, smoothing)})


def with_fixed_ranges(floats: EncoderWeights, sentences: list[str]) -> EncoderWeights:
    """Return `floats` in int8 with fixed ranges for its activations, which make a faster graph.

    An encoder whose activations vary too much for that is only `calibrated`.
    """
    weights = calibrated(floats, sentences, _FIXED_SHARE)

    def token_extremes(name: str, inputs: Array) -> Array:
        """Return how far each token's channels reach below and above zero, [tokens, 2]."""
        smoothed = inputs * weights.arrays[name + SMOOTHING]
        below = -smoothed.min(axis=1, initial=0)
        above = smoothed.max(axis=1, initial=1e-6)
        return np.stack([below, above], axis=1)

    ranges = {}
    for name, extremes in _measure_inputs(weights, sentences, token_extremes).items():
        below, above = np.quantile(extremes, 1 - _CLIPPED, axis=0)
        ranges[name + RANGE] = np.array([-below, above], np.float32)
    fixed = replace(weights, arrays={**weights.arrays, **ranges})
    products = _centred_vectors(fixed, sentences) * _centred_vectors(weights, sentences)
    if products.sum(axis=1).mean() >= _FIXED_COSINE:
        return fixed
    return calibrated(floats, sentences)


def _measure_inputs(
    weights: EncoderWeights, sentences: list[str], measure: Callable[[str, Array], Array]
) -> dict[str, Array]:
    """Return for each linear map the rows that `measure` makes of its inputs [tokens, width]."""
    session = start_session(inputs_model(weights))
    names = [output.name for output in session.get_outputs()]
    measured: dict[str, list[Array]] = {name: [] for name in names}
    for feed in _feeds(weights, sentences):
        for name, [inputs] in zip(names, session.run(names, feed), strict=True):
            measured[name].append(measure(name, inputs))
    return {name: np.concatenate(rows) for name, rows in measured.items()}


def _centred_vectors(weights: EncoderWeights, sentences: list[str]) -> Array:
    """Return unit vectors [sentences, size], centred since some encoders use a narrow cone."""
    graph = encoder_graph(weights)
    session = start_session(graph.to_bytes(), graph.apart, plain=True)
    pooled = []
    for feed in _feeds(weights, sentences):
        [tokens] = session.run(None, feed)[0]
        pooled.append(tokens[0] if weights.architecture.pooling == "cls" else tokens.mean(axis=0))
    vectors = np.array(pooled)
    return unit(vectors - vectors.mean(axis=0))


def _feeds(weights: EncoderWeights, sentences: list[str]) -> Iterator[dict[str, Array]]:
    """Yield the graph's inputs for one sentence at a time."""
    tokenizer = Tokenizer.from_str(weights.tokenizer)
    tokenizer.enable_truncation(weights.architecture.max_tokens)
    for encoding in tokenizer.encode_batch(sentences):
        yield {"input_ids": np.array([encoding.ids], np.int64)}


def _smoothing_factors(peaks: Array, share: float) -> Array:
    """Return factors [width] that take `share` of each channel's excess over the median away."""
    excess = np.maximum(peaks / max(float(np.median(peaks)), 1e-6), 1)
    factors: Array = (excess**-share).astype(np.float32)
    return factors
