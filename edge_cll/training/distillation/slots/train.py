"""Train the command head and the slot head for an encoder, and write them to its folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.numpy import save
from torch import Tensor

from edge_cll.encoder.encoder import Encoder
from edge_cll.encoder.loading import read_encoder
from edge_cll.encoder.sources import COMMAND_FILE, SLOT_FILE
from edge_cll.encoder.tokens import with_text_rules
from edge_cll.examples import Example
from edge_cll.model.slots.words import probe
from edge_cll.training.distillation.slots.command_head import train_command_head
from edge_cll.training.distillation.slots.slot_head import train_slot_head
from edge_cll.training.distillation.slots.tasks import TaskMaker


@dataclass(frozen=True)
class Outcome:
    """What `train_heads` wrote."""

    files: list[str]


def train_heads(
    folder: Path,
    labelled: Sequence[Sequence[Example]],
    text: Sequence[str],
    *,
    sentences: int,
    seed: int,
    say: Callable[[str], None],
) -> Outcome:
    """Train each head on so many `sentences`, made from files of `labelled` examples and `text`."""
    torch.manual_seed(seed)
    weights = with_text_rules(read_encoder(str(folder)))
    encoder = Encoder(lambda: weights)
    tasks = TaskMaker([row for rows in labelled for row in rows], text, seed)
    unmarked = [rows for rows in labelled if not any(row.spoken_slots for row in rows)]
    requests = [own for rows in unmarked if (own := [r.text for r in rows if len(r.intents) == 1])]

    command_head = train_command_head(encoder, tasks, requests, text, sentences, seed, say)
    files = [_write(folder / COMMAND_FILE, command_head)]
    slot_head = train_slot_head(encoder, tasks, sentences, seed, say)
    files.append(_write(folder / SLOT_FILE, slot_head | {"probe": torch.tensor(probe(encoder))}))
    return Outcome(files)


def _write(path: Path, weights: Mapping[str, Tensor]) -> str:
    partial = path.with_suffix(".partial")
    partial.write_bytes(
        save({k: each.detach().contiguous().numpy() for k, each in weights.items()})
    )
    return str(partial.replace(path))
