"""The parts that a new store starts with: an encoder and its background sentences."""

import hashlib
from dataclasses import dataclass
from functools import cache

from edge_cll.encoder import Encoder
from edge_cll.errors import EncoderError
from edge_cll.examples import Example
from edge_cll.network.folder import DEFAULT, background_sentences, read_encoder, reading
from edge_cll.network.weights import EncoderWeights
from edge_cll.state import Base, Encoded
from edge_cll.teaching import encode_examples


@dataclass(frozen=True)
class Foundation:
    weights: EncoderWeights
    encoder: Encoder
    identity: str
    background: tuple[Encoded, ...]

    def base(self, memory: int) -> Base:
        return Base(self.identity, self.weights.architecture.name, memory, self.background)


def foundation(name: str) -> Foundation:
    """The shipped encoder is prepared once a process; a user's folder may change between calls."""
    return _shipped() if name == DEFAULT else _prepare(name)


@cache
def _shipped() -> Foundation:
    return _prepare(DEFAULT)


def _prepare(name: str) -> Foundation:
    weights = read_encoder(name)
    lines = background_sentences()
    with reading(name):
        encoder = Encoder(weights)
        readable = [Example(line, ()) for line in lines if encoder.tokenize(line).known]
        background = tuple(encode_examples(encoder, readable))
    if not background:
        raise EncoderError(f"the encoder {name} has no tokens for Latin letters; choose another")
    digest = hashlib.sha256(weights.tokenizer.encode())
    for key in sorted(weights.arrays):
        digest.update(weights.arrays[key].tobytes())
    return Foundation(weights, encoder, digest.hexdigest(), background)
