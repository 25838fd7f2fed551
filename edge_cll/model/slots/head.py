"""Find a slot head that suits an encoder. A store holds none before its first slot."""

from pathlib import Path

import numpy as np

from edge_cll.arrays import Array, unit
from edge_cll.encoder.encoder import Encoder
from edge_cll.encoder.loading import read_extra_head
from edge_cll.encoder.sources import DEFAULT, SLOT_FILE
from edge_cll.model.slots.words import probe

# A slot head suits an encoder whose middle layer agrees this well with the one it was trained on.
SAME_MIDDLE = 0.9


def find_slot_head(name: str, encoder: Encoder) -> tuple[dict[str, Array], str]:
    """Return the head in the folder of the encoder `name` or else the shipped one, and its source.

    Both are empty if neither suits the encoder.
    """
    own_folder = [name] if Path(name).expanduser().is_dir() else []
    middle = probe(encoder)
    for source in (*own_folder, DEFAULT):
        head = read_extra_head(source, SLOT_FILE)
        if head and _agree(head["probe"], middle):
            return head, source
    return {}, ""


def _agree(trained: Array, present: Array) -> bool:
    if trained.shape != present.shape:
        return False
    return bool(np.vdot(unit(trained), unit(present)) / len(trained) >= SAME_MIDDLE)
