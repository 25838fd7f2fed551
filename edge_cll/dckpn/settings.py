"""The settings of the read-out: one default for all data, chosen on validation splits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # The kernel is exp(sharpness * (cosine - 1)) + token_weight * (overlap of token bags).
    sharpness: float = 2.0
    token_weight: float = 0.15
    ridge: float = 0.1
    # How far an augmented example moves towards its intent's name; 0 makes none.
    name_weight: float = 1.0
    # An intent taught with more examples than this gains nothing from augmentation.
    augment_up_to: int = 20
    # A centroid of n examples counts as n to this power.
    centroid_power: float = 0.5
    # A background sentence whose cosine to a taught anchor is higher gives way.
    give_way: float = 0.5
    threshold: float = 0.25


DEFAULT = Settings()
