"""BERT's and ELECTRA's layers over real tokens alone, since a CPU pays in full for padding."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

# oneDNN compiles a bfloat16 kernel for each new shape, so row counts are multiples of this.
_ROWS = 32


def embedded(body: Any, ids: Tensor, mask: Tensor) -> Tensor:
    """The first layer's input [tokens, width], for the real tokens of `ids` [sentences, length]."""
    project = getattr(body, "embeddings_project", torch.nn.Identity())
    with torch.autocast(ids.device.type, enabled=False):
        tokens: Tensor = project(body.embeddings(ids)[mask.bool()])
    return tokens


def run_layers(layers: Iterable[Any], tokens: Tensor, masks: Sequence[Tensor]) -> Tensor:
    """`tokens` [tokens, width] fill the real places of each mask [sentences, length] in turn."""
    count, places, first = len(tokens), [], 0
    for mask in masks:
        # Padding repeats a real token, which the mask then hides.
        rows = first + mask.flatten().cumsum(0) - 1
        hidden = (1.0 - mask[:, None, None, :]) * -1e9
        places.append((rows, mask.flatten().nonzero()[:, 0], hidden))
        first += int(mask.sum())
    spare = (0, 0, 0, -count % _ROWS)
    tokens = pad(tokens, spare)
    for layer in layers:
        own = layer.attention.self
        parts = [part(tokens).float() for part in (own.query, own.key, own.value)]
        mixed = torch.cat([_attend(parts, own.num_attention_heads, *each) for each in places])
        tokens = layer.attention.output(pad(mixed, spare), tokens)
        tokens = layer.output(layer.intermediate(tokens), tokens)
    return tokens[:count]


def _attend(parts: list[Tensor], heads: int, rows: Tensor, real: Tensor, hidden: Tensor) -> Tensor:
    shape = (len(hidden), hidden.shape[-1], heads, -1)
    query, key, value = (p.index_select(0, rows).view(shape).transpose(1, 2) for p in parts)
    with torch.autocast(rows.device.type, enabled=False):
        mixed = torch.nn.functional.scaled_dot_product_attention(query, key, value, hidden)
    return mixed.transpose(1, 2).reshape(len(rows), -1).index_select(0, real)
