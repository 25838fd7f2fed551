"""`model/windows.py`'s network in torch, and the loop that trains either head."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

FREQUENT = 255
RATE, WEIGHT_DECAY, WARM_UP = 2e-3, 0.05, 50
# As a share of the vectors' spread. A store's later training moves them a little.
NOISE = 0.3
HIDDEN_WORDS = 0.15


class Whitening(NamedTuple):
    """A map that centres vectors and evens out their variance, of which topics take up most."""

    centre: Tensor  # [d]
    matrix: Tensor  # [d, d]

    @staticmethod
    def of(sample: Tensor) -> "Whitening":
        """Return the map for vectors like `sample` [n, d]. Its results have a spread of 1."""
        centre = sample.mean(0)
        variances, axes = torch.linalg.eigh(torch.cov(sample.T))
        matrix = axes * (variances + 0.5 * variances.mean()).rsqrt()
        return Whitening(centre, matrix / ((sample - centre) @ matrix).std())

    def __call__(self, vectors: Tensor) -> Tensor:
        return (vectors - self.centre) @ self.matrix


class WindowNetwork(nn.Module):
    """Gives each token or word some `outputs`, from its vector and those around it."""

    def __init__(self, ids: Tensor, size: int, width: int, blocks: int, outputs: int) -> None:
        """`ids` is a sample of tokens, and `size` is that of their vectors."""
        super().__init__()
        self.frequent = ids.bincount().argsort(descending=True, stable=True)[:FREQUENT]
        self.rows = torch.zeros(int(self.frequent.max()) + 2, dtype=torch.long)
        self.rows[self.frequent] = torch.arange(1, len(self.frequent) + 1)
        self.project = nn.Linear(size, width, bias=False)
        self.words = nn.Embedding(len(self.frequent) + 1, width)
        nn.init.normal_(self.words.weight, std=0.3)
        self.widen = nn.ModuleList(nn.Linear(3 * width, 2 * width) for _ in range(blocks))
        self.narrow = nn.ModuleList(nn.Linear(2 * width, width, bias=False) for _ in range(blocks))
        self.output = nn.Linear(width, outputs)

    def forward(self, ids: Tensor, vectors: Tensor, mask: Tensor | float = 1.0) -> Tensor:
        """Return [batch, n, outputs] from whitened `vectors`. `mask` [batch, n, 1] is 0 to pad."""
        rows = self.rows[ids.clamp(max=len(self.rows) - 1)] * (torch.rand(ids.shape) > HIDDEN_WORDS)
        hidden = (
            self.project(vectors + NOISE * torch.randn_like(vectors)) + self.words(rows)
        ) * mask
        for n, (widen, narrow) in enumerate(zip(self.widen, self.narrow, strict=True)):
            hidden = (hidden + narrow(functional.relu(widen(window(hidden, 2**n))))) * mask
        outputs: Tensor = self.output(hidden)
        return outputs

    def weights(self, whitening: Whitening) -> dict[str, Tensor]:
        """Return the weights for vectors that have not been whitened."""
        projection = whitening.matrix @ self.project.weight.T
        weights = {
            "frequent": self.frequent.int(),
            "words": self.words.weight - whitening.centre @ projection,
            "project": projection,
            "output": self.output.weight.T,
            "output_bias": self.output.bias,
        }
        for n, (widen, narrow) in enumerate(zip(self.widen, self.narrow, strict=True)):
            assert isinstance(widen, nn.Linear) and isinstance(narrow, nn.Linear)
            weights[f"{n}.widen"], weights[f"{n}.widen_bias"] = widen.weight.T, widen.bias
            weights[f"{n}.narrow"] = narrow.weight.T
        return weights


def window(rows: Tensor, reach: int = 1) -> Tensor:
    """Return [..., n, 3d]: each row between those that are `reach` before and after it."""
    padded = functional.pad(rows, (0, 0, reach, reach))
    return torch.cat([padded[..., : -2 * reach, :], rows, padded[..., 2 * reach :, :]], -1)


def fit(
    head: nn.Module, loss: Callable[[], Tensor], steps: int, say: Callable[[str], None]
) -> None:
    """Train `head` on `steps` batches, each of which `loss` draws."""
    optimizer = torch.optim.AdamW(
        head.parameters(), RATE, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / WARM_UP, 1 - step / steps)
    )
    losses = []
    for step in range(1, steps + 1):
        value = loss()
        optimizer.zero_grad()
        torch.autograd.backward(value)
        torch.nn.utils.clip_grad_norm_(head.parameters(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        losses.append(value.item())
        if step % max(1, steps // 5) == 0:
            say(f"Step {step:,} of {steps:,}: loss {np.mean(losses):.3f}")
            losses = []
