"""The encoder that the SCN paper's methods train, made cheap enough for many runs."""

from copy import deepcopy

import numpy as np
import torch
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from edge_cll.encoder.tuning import Trainable
from edge_cll.training.checkpoints import model_from_arrays
from edge_cll.training.layers import TopLayers

READ_AT_ONCE = 64


class OneToken(TopLayers):
    """The top layer run for one token, which attends to all. Its vector is not normalised.

    The token is [CLS], the paper's feature (section 3.1), or if `pooled` the mean of the tokens
    that enter the layer. A sentence then costs about as much as one of its tokens.
    """

    def __init__(self, model, pooled):
        super().__init__(model, 1)
        self.pooled = pooled
        # It adds the same to all of a query's logits, so it has no gradient.
        self.top[0].attention.self.key.bias.requires_grad_(False)

    def forward(self, sentences):
        if unseen := [ids for ids in dict.fromkeys(sentences) if ids not in self._activations]:
            self._cache_activations(unseen, self._frozen)
        tokens = pad_sequence([self._activations[ids] for ids in sentences], batch_first=True)
        lengths = torch.tensor([[len(ids)] for ids in sentences])
        padding = torch.arange(tokens.shape[1]) >= lengths
        layer = self.top[0]
        token = tokens.sum(1) / lengths if self.pooled else tokens[:, 0]
        state = layer.attention.output(_attend(layer.attention.self, token, tokens, padding), token)
        return self.head(layer.output(layer.intermediate(state), state))


def _attend(attention, token, tokens, padding):
    """Return attention's output for `token` [N, width] over `tokens` [N, length, width].

    The keys' matrix is applied to the query, and the values' matrix after the weighted sum.
    """
    count, width = token.shape
    heads = attention.num_attention_heads
    keys = attention.key.weight.view(heads, -1, width)
    values = attention.value.weight.view(heads, -1, width)
    query = attention.query(token).view(count, heads, -1).transpose(0, 1)
    logits = (query @ keys).transpose(0, 1) @ tokens.mT / keys.shape[1] ** 0.5
    mixed = logits.masked_fill(padding[:, None], -torch.inf).softmax(2) @ tokens
    context = values @ mixed.permute(1, 2, 0)
    return context.reshape(width, count).T + attention.value.bias


class SharedEncoder:
    """An encoder that runs train in turn, so that its frozen layers read each sentence once.

    `features` is `mean` or `cls` for `OneToken`, or `top` for the product's top two layers.
    """

    def __init__(self, parts, features):
        model = model_from_arrays(parts.weights, Trainable(parts.weights, {}).floats())
        self.parts = parts
        self._layers = (
            TopLayers(model, 2) if features == "top" else OneToken(model, features == "mean")
        )
        self._untrained = deepcopy(self._layers.state_dict())

    def untrained(self):
        """Return the trainable layers, with the last run's training undone."""
        self._layers.load_state_dict(self._untrained)
        return self._layers


class Network:
    """The product's `TorchNetwork` over given layers, with the hooks that baselines need."""

    def __init__(self, layers, method):
        self.layers = layers
        self.method = method
        self.weights = [weight for weight in layers.parameters() if weight.requires_grad]
        self.gradient_norms = []

    def begin_task(self, objective):
        """Start a new optimiser, as each of the product's updates does."""
        self._optimiser = torch.optim.Adam(self.weights, fused=True)

    def begin_replay(self, objective, prototypes):
        """Prepare for the passes over the memory; `prototypes()` gives its means [C, d]."""

    def end_task(self, objective, rows, rng):
        """Note what the next task needs of this one."""

    def encode(self, sentences):
        vectors = self.layers(sentences)
        return vectors if self.method.linear else normalize(vectors)

    def forward(self, rows):
        self.layers.zero_grad()
        self.outputs = self.encode([row.ids for row in rows])
        return self.outputs.detach().numpy()

    def backward(self, gradient, pace):
        self.outputs.backward(torch.from_numpy(gradient).float())
        norm = sum(float(weight.grad.flatten() @ weight.grad.flatten()) for weight in self.weights)
        self.gradient_norms.append(norm**0.5)
        if self.method.clip and norm > 1:
            for weight in self.weights:
                weight.grad /= norm**0.5
        self._optimiser.param_groups[0]["lr"] = self.method.settings.top_rate * pace
        self._optimiser.step()

    @torch.no_grad()
    def vectors(self, rows):
        by_length = np.argsort([len(row.ids) for row in rows], kind="stable")
        groups = np.split(by_length, range(READ_AT_ONCE, len(rows), READ_AT_ONCE))
        vectors = torch.cat([self.encode([rows[index].ids for index in own]) for own in groups])
        return vectors.numpy()[by_length.argsort()]
