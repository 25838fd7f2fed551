"""The settings of the read-out: the product's default, and the DCKPN paper's."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge_cll.arrays import Array
from edge_cll.dckpn.propagation import PropagationSettings
from edge_cll.errors import InputError

USUAL_EXAMPLES = 5


@dataclass(frozen=True)
class ReadoutSettings(PropagationSettings):
    """The defaults were chosen on validation splits, once for all data."""

    # `appended` encodes each example again with an intent's name after it (section 3.2), and
    # `blended` adds the name's vector to the example's.
    augmentation: Literal["blended", "appended", "none"] = "blended"
    # An intent taught with more examples than this is not augmented.
    augment_up_to: float = 20
    # Whether plain examples and names are anchors beside the augmented ones.
    plain_anchors: bool = True
    # A centroid of n examples counts as n to this power.
    centroid_power: float = 0.5
    # A correction counts as this many examples, so that its paraphrases follow it.
    correction_weight: float = 8.0
    # A background sentence whose cosine to a taught anchor is higher gives way.
    give_way: float = 0.5

    classifier: Literal["ridge", "prototypes"] = "ridge"
    # Prototypes alone would give any sentence an intent. This share of the background gets none.
    background_rejected: float = 0.95
    # The ridge kernel is exp(sharpness * (cosine - 1)) + token_weight * (overlap of token bags).
    sharpness: float = 2.0
    token_weight: float = 0.2
    ridge: float = 0.2
    # An intent with fewer examples scores lower on new wording, so scores are multiplied by
    # (5 / examples) to this power, counting no more examples than `plenty`.
    scarcity: float = 0.3
    plenty: float = 100
    # How far the best score is then made up for a factor under 1: not at all at 0, fully at 1.
    lift: float = 0.6
    # Corrections to much larger intents press a small one's scores down, and push its examples out
    # of memory. It gains this much, times their share of the stored examples.
    crowding: float = 1.2

    # An intent's best clause makes up this share of its score, less `rival_weight` times the lead
    # of the intent that wins that clause.
    clause_weight: float = 0.6
    rival_weight: float = 0.5
    # From a raw score to the share of best intents that are right with it, as straight lines.
    calibration: tuple[tuple[float, ...], ...] = (
        (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1),
        (0, 0.2, 0.49, 0.74, 0.87, 0.935, 0.985, 1),
    )
    # Each store moves that curve's middle, the raw score that reads as about 0.5, up to a share of
    # what its own examples score when left out. The share rises, as a straight line, with the mean
    # cosine between its intents: a store of one domain must turn away the rest of that domain.
    middle_share: tuple[tuple[float, ...], ...] = ((0.12, 0.25), (0.39, 0.7))
    # Examples from one template score high on each other, and real rewordings do not.
    highest_middle: float = 0.38
    threshold: float = 0.5

    def handicaps(self, taught: Array) -> tuple[Array, Array]:
        """Return the target scores [C] of intents with so many examples [C], and their lifts."""
        gains = (USUAL_EXAMPLES / np.minimum(taught, self.plenty)) ** self.scarcity
        return gains, np.maximum(gains**-self.lift, 1)


DEFAULT = ReadoutSettings()
PAPER = ReadoutSettings(
    augmentation="appended",
    augment_up_to=float("inf"),
    plain_anchors=False,
    propagation="dual",
    classifier="prototypes",
    clause_weight=0.0,
)
# What a store can be created with
RECIPES = {"default": DEFAULT, "paper": PAPER}


def check_recipe(name: str | None) -> None:
    """Refuse a name that is not among the `RECIPES`."""
    if name not in (None, *RECIPES):
        raise InputError(f"the recipe must be one of {', '.join(RECIPES)}, not {name!r}")
