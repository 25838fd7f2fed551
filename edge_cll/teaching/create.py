"""Start a new store, with an encoder and all that goes with it."""

import hashlib
from dataclasses import dataclass, replace
from functools import cache

from edge_cll.arrays import Array
from edge_cll.encoder import loading
from edge_cll.encoder.encoder import Encoder
from edge_cll.encoder.sources import COMMAND_FILE, DEFAULT, STANCE_FILE, background_sentences
from edge_cll.encoder.tokens import with_text_rules
from edge_cll.encoder.weights import EncoderWeights
from edge_cll.errors import EncoderError
from edge_cll.examples import Example
from edge_cll.model.clauses import find_separators
from edge_cll.model.stance import fits
from edge_cll.model.state import Change, Setup
from edge_cll.store.store import Store

DEFAULT_MEMORY = 500


@dataclass(frozen=True)
class PreparedEncoder:
    """An encoder with all that a store needs beside it."""

    weights: EncoderWeights
    encoder: Encoder
    setup: Setup


def create_store(
    store: Store, encoder: str | None, memory: int | None, recipe: str | None, saved: bool
) -> None:
    """Make `store` an empty learner. Unless it is `saved` now, its first change writes it."""
    prepared = prepare_encoder(encoder or DEFAULT)
    setup = replace(prepared.setup, memory=memory or DEFAULT_MEMORY, recipe=recipe or "default")
    start = store.found(setup, prepared.encoder, prepared.weights)
    if saved:
        store.change(start, lambda now: Change(knowledge=now.knowledge))


def prepare_encoder(name: str) -> PreparedEncoder:
    """Load an encoder. The shipped one is loaded once; a user's folder may change between calls."""
    return _shipped() if name == DEFAULT else _prepare(name)


@cache
def _shipped() -> PreparedEncoder:
    return _prepare(DEFAULT)


def _prepare(name: str) -> PreparedEncoder:
    with loading.reading(name):
        weights = with_text_rules(loading.read_encoder(name))
        encoder = Encoder(lambda: weights)
        lines = [line for line in background_sentences() if encoder.tokenize(line).known]
        background = encoder.encode_examples([Example(line, ()) for line in lines])
    if not background:
        raise EncoderError(f"the encoder {name} has no tokens for Latin letters; choose another")
    digest = hashlib.sha256(weights.tokenizer.encode())
    digest.update(str(weights.architecture.final_stops).encode())
    for key in sorted(weights.arrays):
        digest.update(weights.arrays[key].tobytes())
    setup = Setup(
        identity=digest.hexdigest(),
        encoder=name,
        memory=DEFAULT_MEMORY,
        background=tuple(background),
        separators=find_separators(encoder),
        counter=loading.read_counter(name),
        stance=_checked_stance_head(name, size=len(background[0].vector)),
        command_head=loading.read_extra_head(name, COMMAND_FILE),
    )
    return PreparedEncoder(weights, encoder, setup)


def _checked_stance_head(name: str, size: int) -> dict[str, Array]:
    """Return the encoder's stance head, if it has one that reads vectors of this `size`."""
    head = loading.read_extra_head(name, STANCE_FILE)
    if head and not fits(head, size):
        raise EncoderError(
            f"the {STANCE_FILE} of the encoder {name} does not fit it; delete the file, or make "
            "it again with `edge-cll train-stance`"
        )
    return head
