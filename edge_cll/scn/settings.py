"""The settings of a lifelong update: the product's default, and the paper's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """The defaults were chosen on validation splits, once for all data."""

    # The weights of equation 7, the margin of equation 4 and the temperature of equation 6.
    similarity: float = 2.0
    margin_weight: float = 0.01
    prediction: float = 0.005
    margin: float = 0.3
    temperature: float = 2.0
    # A logit is this times the product of a unit vector with the intent's row of the head.
    scale: float = 16.0

    epochs: int = 2
    # Passes over the balanced memory, after the epochs.
    replays: int = 1
    batch: int = 48
    head_rate: float = 1e-3
    # By depth: the highest learning rate of the encoder's part.
    adapter_rate: float = 5e-4
    top_rate: float = 1.5e-4
    full_rate: float = 5e-5
    top_layers: int = 2


DEFAULT = Settings()
PAPER = Settings(
    similarity=0.1,
    margin_weight=0.9,
    epochs=1,
    replays=3,
    batch=24,
    head_rate=3e-3,
    top_rate=5e-5,
)
