"""The parts that a new store starts with: an encoder, its background and a count predictor."""

import hashlib
from dataclasses import dataclass
from functools import cache

from edge_cll.dckpn.clauses import find_separators
from edge_cll.encoder import Encoder
from edge_cll.errors import EncoderError
from edge_cll.examples import Example
from edge_cll.learning.teaching import encode_examples
from edge_cll.network import folder
from edge_cll.network.sources import DEFAULT, background_sentences
from edge_cll.network.weights import EncoderWeights
from edge_cll.state import Base

DEFAULT_MEMORY = 500


@dataclass(frozen=True)
class Foundation:
    weights: EncoderWeights
    encoder: Encoder
    base: Base


def foundation(name: str) -> Foundation:
    """The shipped encoder is prepared once a process; a user's folder may change between calls."""
    return _shipped() if name == DEFAULT else _prepare(name)


@cache
def _shipped() -> Foundation:
    return _prepare(DEFAULT)


def _prepare(name: str) -> Foundation:
    weights = folder.read_encoder(name)
    with folder.reading(name):
        encoder = Encoder(lambda: weights)
        lines = [line for line in background_sentences() if encoder.tokenize(line).known]
        background = tuple(encode_examples(encoder, [Example(line, ()) for line in lines]))
    if not background:
        raise EncoderError(f"the encoder {name} has no tokens for Latin letters; choose another")
    digest = hashlib.sha256(weights.tokenizer.encode())
    for key in sorted(weights.arrays):
        digest.update(weights.arrays[key].tobytes())
    base = Base(
        identity=digest.hexdigest(),
        encoder=name,
        memory=DEFAULT_MEMORY,
        background=background,
        separators=find_separators(encoder),
        counter=folder.read_counter(name),
    )
    return Foundation(weights, encoder, base)
