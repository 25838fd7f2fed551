"""The scale of a store's scores: each store finds its own curve, from its own examples."""

from dataclasses import replace

import numpy as np

from edge_cll.arrays import Array
from edge_cll.model.settings import DEFAULT, ReadoutSettings
from edge_cll.model.state import Knowledge, Setup

# The raw score that the settings' curve reads as about 0.5. No store's own is lower.
LOWEST_MIDDLE = 0.2


def held_out_score(
    inverse: Array, coefficients: Array, targets: Array, probes: Array, lifts: Array | None
) -> float:
    """Return the mean raw score that examples get for their own intents when each is left out.

    `coefficients` and `targets` [P, C] belong to P anchors, and `probes` [P] numbers the example
    that each is from. `inverse` [P, P] is their block of the kernel matrix's inverse.
    Without the anchors r, the scores at them would be
    `targets[r] - solve(inverse[r, r], coefficients[r])`, which needs no second fit.
    """
    if not len(probes):
        return 0.0
    # An example leaves together with its augmented copies, which would give it away.
    blocks = inverse * (probes[:, None] == probes)
    _, plain = np.unique(probes, return_index=True)
    scores = (targets - np.linalg.solve(blocks, coefficients))[plain]
    if lifts is not None:
        scores = scores * lifts
    own = targets[plain] > 0
    return float(np.mean((scores * own).sum(axis=1) / own.sum(axis=1)))


def store_curve(held_out: float, means: Array, settings: ReadoutSettings) -> Array:
    """Return one store's curve [2, K] from raw to reported scores.

    `held_out` is its `held_out_score`, and `means` [C, d] are its intents' unit mean vectors.
    """
    # This is the mean cosine between two intents, without a matrix of all the pairs.
    pairs = max(1, len(means) * (len(means) - 1))
    tightness = (np.square(means.sum(axis=0)).sum() - np.square(means).sum()) / pairs
    cosines, shares = settings.middle_share
    share = np.interp(tightness, cosines, shares)
    middle = np.clip(share * held_out, LOWEST_MIDDLE, settings.highest_middle)
    raw, reported = settings.calibration
    return np.array([np.interp(raw, (0, LOWEST_MIDDLE, 1), (0, middle, 1)), reported])


def calibrated(knowledge: Knowledge) -> Knowledge:
    """Give a read-out from before format 3 the calibrated scale. It chooses as it did."""
    if not knowledge.readout or "calibration" in knowledge.readout:
        return knowledge
    curve = np.array(DEFAULT.calibration)
    threshold = np.array(np.interp(knowledge.readout["threshold"], curve[0], curve[1]))
    scale = {"calibration": curve, "threshold": threshold}
    return replace(knowledge, readout={**knowledge.readout, **scale})


def rescaled(before: Knowledge, after: Knowledge, setup: Setup) -> list[str]:
    """Return a warning if a change has moved an older store's scores to another scale."""
    if not before.has_old_readout or "calibration" not in after.readout:
        return []
    if "calibration" not in before.readout:
        knots = after.readout["calibration"].T[1:-1]
        pairs = ", ".join(f"{raw:.2g} is now {new:g}" for raw, new in knots)
        return [
            "this store's scores are calibrated from now on; if your program has a threshold of "
            f"its own, raise it: {pairs}"
        ]
    if after.has_old_readout or setup.fixed_scale:
        return []
    return [
        "this store's scores are calibrated on its own examples from now on, and may be lower; if "
        "your program has a threshold of its own, check it with `edge-cll evaluate`"
    ]
