"""Train an encoder's top layers on activations that the frozen layers below give once."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from edge_cll.state import Ids
from edge_cll.training.model import SentenceModel, run_layer

# Sentences run in groups of like length, so that little work goes into padding.
GROUP = {"cpu": 24, "cuda": 512}


class TopLayers(nn.Module):
    """The trainable part of `model`: its top `depth` layers or, with None, all of it."""

    def __init__(self, model: SentenceModel, depth: int | None) -> None:
        super().__init__()
        layers = list(model.body.encoder.layer)
        self._frozen = None if depth is None else layers[: max(0, len(layers) - depth)]
        top = [model.body] if self._frozen is None else layers[len(self._frozen) :]
        self.top, self.head = nn.ModuleList(top), model.head
        self._whole = (model,)  # In a tuple, so that the frozen weights are not registered here.
        self._activations: dict[Ids, Tensor] = {}

    @property
    def size(self) -> int:
        """The length of a sentence's vector."""
        return self._whole[0].size

    def tokenize(self, text: str) -> Ids:
        return tuple(self._whole[0].tokenizer.encode(text).ids)

    def forward(self, sentences: Sequence[Ids]) -> Tensor:
        """Unit vectors [sentences, size]."""
        distinct = sorted(set(sentences), key=lambda ids: (len(ids), ids))
        size = GROUP[self._whole[0].body.device.type]
        groups = (distinct[start : start + size] for start in range(0, len(distinct), size))
        vectors = torch.cat([self._encode(group) for group in groups]).float()
        row = {ids: index for index, ids in enumerate(distinct)}
        return nn.functional.normalize(vectors[[row[ids] for ids in sentences]])

    def _encode(self, group: list[Ids]) -> Tensor:
        [model] = self._whole
        batch = model.pad(group)
        if self._frozen is None:
            return cast(Tensor, model(batch)[1])
        self._remember([ids for ids in group if ids not in self._activations], self._frozen)
        hidden = nn.utils.rnn.pad_sequence([self._activations[ids] for ids in group], True)
        for layer in self.top:
            hidden = run_layer(layer, hidden, batch.mask)
        return cast(Tensor, self.head(model.pool(hidden, batch.mask)))

    @torch.no_grad()
    def _remember(self, unseen: list[Ids], frozen: list[nn.Module]) -> None:
        if not unseen:
            return
        [model] = self._whole
        batch = model.pad(unseen)
        hidden = model.body.embeddings(batch.ids)
        hidden = getattr(model.body, "embeddings_project", nn.Identity())(hidden)
        for layer in frozen:
            hidden = run_layer(layer, hidden, batch.mask)
        for ids, states in zip(unseen, hidden, strict=True):
            self._activations[ids] = states[: len(ids)].clone()
