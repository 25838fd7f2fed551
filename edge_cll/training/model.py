"""A sentence encoder in torch: a `transformers` body, pooling and a linear head."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from edge_cll.network.weights import MAX_TOKENS


@dataclass(frozen=True)
class Batch:
    """Token ids and their mask, both [sentences, tokens]."""

    ids: Tensor
    mask: Tensor


class SentenceModel(nn.Module):
    def __init__(self, body: Any, tokenizer: Tokenizer, pooling: str = "mean") -> None:
        super().__init__()
        self.body = body
        self.head: nn.Module = nn.Identity()
        self.pooling = pooling
        self.tokenizer = tokenizer
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(MAX_TOKENS, body.config.max_position_embeddings))

    def batch(self, texts: list[str]) -> Batch:
        return self.pad([encoding.ids for encoding in self.tokenizer.encode_batch(texts)])

    def pad(self, rows: Sequence[Sequence[int]]) -> Batch:
        lengths = torch.tensor([len(row) for row in rows])
        ids = nn.utils.rnn.pad_sequence(
            [torch.tensor(row) for row in rows], True, self.body.config.pad_token_id or 0
        )
        mask = torch.arange(ids.shape[1]) < lengths[:, None]
        return Batch(ids.to(self.body.device), mask.long().to(self.body.device))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Token vectors [sentences, tokens, size] and sentence vectors [sentences, size]."""
        tokens = self.head(self.body(batch.ids, attention_mask=batch.mask).last_hidden_state)
        return tokens, self.pool(tokens, batch.mask)

    def pool(self, tokens: Tensor, mask: Tensor) -> Tensor:
        if self.pooling == "cls":
            return tokens[:, 0]
        return (tokens * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def run_layer(layer: nn.Module, hidden: Tensor, mask: Tensor) -> Tensor:
    """One transformer layer over `hidden` [batch, tokens, width], padded where `mask` is 0."""
    bias = (1 - mask[:, None, None, :].to(hidden.dtype)) * torch.finfo(hidden.dtype).min
    output = layer(hidden, attention_mask=bias.expand(-1, 1, mask.shape[1], -1))
    result: Tensor = (
        output[0] if isinstance(output, tuple) else output
    )  # A tuple in transformers 4.
    return result
