"""Round a float encoder to int8, taming the few channels that would take all the precision.

On [CLS], [SEP] and punctuation one channel is up to twenty times the others. Scaling it down in the
activations and up in the weights (SmoothQuant, Xiao et al. 2023) leaves a fifth of the noise that
rounding the activations would add.
"""

from dataclasses import replace

import numpy as np
from tokenizers import Tokenizer

from edge_cll.arrays import Array
from edge_cll.network.graph import peaks_model
from edge_cll.network.runtime import start_session
from edge_cll.network.weights import EncoderWeights, quantise


def calibrated(floats: EncoderWeights, sentences: list[str]) -> EncoderWeights:
    """`floats` holds unrounded arrays, and `sentences` show which channels run high."""
    rough = replace(floats, arrays=quantise(floats.arrays))
    session = start_session(peaks_model(rough))
    names = [output.name for output in session.get_outputs()]
    tokenizer = Tokenizer.from_str(floats.tokenizer)
    tokenizer.enable_truncation(floats.architecture.max_tokens)
    runs = []
    for encoding in tokenizer.encode_batch(sentences):
        ids = np.array([encoding.ids], np.int64)
        runs.append(session.run(names, {"input_ids": ids, "attention_mask": np.ones_like(ids)}))
    peaks = zip(names, zip(*runs, strict=True), strict=True)
    smoothing = {name: _factors(np.max(seen, axis=0)) for name, seen in peaks}
    linear = {name: floats.arrays[name] for name in names}
    return replace(floats, arrays={**rough.arrays, **quantise(linear, smoothing)})


def _factors(peaks: Array) -> Array:
    """The square root splits a channel's excess evenly between activations and weights."""
    excess = np.maximum(peaks / max(float(np.median(peaks)), 1e-6), 1)
    factors: Array = (excess**-0.5).astype(np.float32)
    return factors
