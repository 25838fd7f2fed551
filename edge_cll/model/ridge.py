"""Kernel ridge regression on the anchors: solved whole or, in a large store, around an edit."""

from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array, half_lengths
from edge_cll.model.anchors import Anchors
from edge_cll.model.calibration import held_out_score
from edge_cll.model.matrices import solve_symmetric
from edge_cll.model.readout import Classifier, SolvedOn
from edge_cll.model.settings import ReadoutSettings

# Up to this many anchors, which is more than the default memory gives, every edit is solved whole.
LARGE = 2500
# An edit is solved on its own anchors, so many near them, and so many from all over.
NEAR, SPREAD = 256, 64
# Only the anchors that are solved hold a new intent's scores down elsewhere. So each new anchor
# brings so many more from all over, and an edit with more new ones than this is solved whole.
SPREAD_A_NEW, MOST_NEW = 4, 100
# A whole solve follows once the anchors that came or went since the last one pass this share of
# those with an intent. Only a whole solve calibrates, and it does so on those.
MOST_CHANGED = 0.1
_OUTNUMBERED = 4
_ROWS_AT_ONCE = 256


class Fitted(NamedTuple):
    """A classifier, its `held_out_score`, and in a large store what the next edit starts from."""

    classifier: Classifier
    held_out: float
    solved_on: SolvedOn | None = None


class Start(NamedTuple):
    """A large store's classifier before an edit."""

    classifier: Classifier
    solved_on: SolvedOn
    columns: Array  # [C]: each present intent's column in it, or -1


def fit_ridge(
    anchors: Anchors, features: Array, settings: ReadoutSettings, start: Start | None = None
) -> Fitted:
    """Fit to `features` [A, d]. From a `start`, only what lies near the edit is solved again."""
    system = _System(anchors, features, settings)
    if start:
        earlier = _earlier_rows(anchors.keys, start.solved_on.keys)
        came, went = np.count_nonzero(earlier < 0), len(start.solved_on.keys) - np.sum(earlier >= 0)
        changed = int(start.solved_on.changed + came + went)
        with_intent = len(np.unique(anchors.targets.rows))
        if len(features) > LARGE and came <= MOST_NEW and changed <= MOST_CHANGED * with_intent:
            coefficients = system.solve_near(start, earlier)
            return system.fitted(coefficients, float(start.solved_on.held_out), changed)
    return system.fitted(*system.solve_whole(), changed=0)


class _System:
    """The equations (K + ridge / weights) @ coefficients = targets * gains.

    K is exp(-sharpness * squared distance / 2) + token_weight * (the overlap of token bags).
    """

    def __init__(self, anchors: Anchors, features: Array, settings: ReadoutSettings) -> None:
        self._anchors, self._features, self._settings = anchors, features, settings
        self._offsets = half_lengths(features)
        bags = anchors.bags
        self._rarity = _rarity(np.bincount(bags.columns, minlength=bags.width), bags.height)
        self._bags = bags._replace(values=bags.values * self._rarity[bags.columns])
        self._gains, self._lifts = _size_gains(anchors, settings)

    def solve_whole(self) -> tuple[Array, float]:
        """Return the exact coefficients [A, C], and their `held_out_score`."""
        probes, rows = self._anchors.probes, np.arange(len(self._features))
        last = rows[len(rows) - len(probes) :]
        coefficients, inverse = solve_symmetric(
            lambda own: self._matrix(rows[own], own.start), self._targets(), len(probes)
        )
        held_out = held_out_score(
            inverse, coefficients[last], self._targets(last), probes, self._lifts
        )
        return coefficients, held_out

    def solve_near(self, start: Start, earlier: Array) -> Array:
        """Return coefficients [A, C] that are exact near the edit, given those far from it.

        `earlier` [A] has each anchor's row in the `start`, or -1. This is one step of block
        Gauss-Seidel, so it also makes up for what earlier edits have left over at these anchors.
        """
        coefficients = self._carried(start, earlier)
        rows = self._near_edit(start, earlier)
        matrix = self._matrix(rows, 0)
        missing, square = self._targets(rows) - matrix @ coefficients, matrix[:, rows]
        coefficients[rows] += solve_symmetric(lambda own: square[own, own.start :], missing)[0]
        return coefficients

    def fitted(self, coefficients: Array, held_out: float, changed: int) -> Fitted:
        """Return the classifier that has these coefficients."""
        anchors, settings = self._anchors, self._settings
        # The overlap of bags is linear, so it folds into one table of weights.
        token_weights = self._bags.weighted_sums(coefficients)
        token_weights *= settings.token_weight * self._rarity[:, None]
        # A query reads small matrices fastest by column, and an edit reads large ones by row.
        is_large = len(coefficients) > LARGE
        arranged = np.asarray if is_large else np.asfortranarray
        classifier = Classifier(
            points=arranged(self._features),
            coefficients=arranged(coefficients),
            offsets=self._offsets,
            sharpness=np.array(settings.sharpness, np.float32),
            tokens=anchors.tokens,
            token_weights=token_weights,
            lifts=self._lifts,
        )
        solved_on = SolvedOn(
            anchors.keys, anchors.passed_over, self._gains, np.array(held_out), np.array(changed)
        )
        return Fitted(classifier, held_out, solved_on if is_large else None)

    def _matrix(self, rows: Array, first: int) -> Array:
        """Return the left side's `rows`, from column `first` on. It is built in place."""
        values: Array = self._features[rows] @ self._features[first:].T
        values -= self._offsets[first:]
        values -= self._offsets[rows, None]
        values *= self._settings.sharpness
        np.exp(values, out=values)
        overlaps = self._bags.products(rows, np.arange(first, len(self._features)))
        overlaps *= self._settings.token_weight
        values += overlaps
        ridge = self._settings.ridge / self._anchors.weights[rows]
        values[np.arange(len(rows)), rows - first] += ridge
        return values

    def _targets(self, rows: Array | None = None) -> Array:
        targets = self._anchors.targets.dense(rows)
        targets *= self._gains
        return targets

    def _carried(self, start: Start, earlier: Array) -> Array:
        """Return the coefficients from before the edit, with 0 for new anchors and intents."""
        # An intent's coefficients are in proportion to its target score.
        scales = self._gains / start.solved_on.gains[start.columns] * (start.columns >= 0)
        coefficients = np.empty((len(earlier), len(scales)), np.float32)
        for first in range(0, len(earlier), _ROWS_AT_ONCE):
            own = slice(first, first + _ROWS_AT_ONCE)
            rows = start.classifier.coefficients[earlier[own]].take(start.columns, axis=1)
            np.multiply(rows, scales, out=coefficients[own])
        coefficients[earlier < 0] = 0
        return coefficients

    def _near_edit(self, start: Start, earlier: Array) -> Array:
        """Return the new anchors, those nearest to what came or went, and a sample of all."""
        came = np.flatnonzero(earlier < 0)
        went = np.setdiff1d(np.arange(len(start.solved_on.keys)), earlier)
        edited = np.concatenate([self._features[came], start.classifier.points[went]])
        cosines = (self._features @ edited.T).max(axis=1, initial=-1)
        nearest = np.argsort(-cosines)[: len(edited) + NEAR]
        rng = np.random.default_rng(int(start.solved_on.changed))
        sample = rng.integers(len(earlier), size=SPREAD + SPREAD_A_NEW * len(came))
        return np.unique(np.concatenate([came, nearest, sample]))


def _earlier_rows(keys: Array, earlier_keys: Array) -> Array:
    """Return the place of each of `keys` among the earlier ones, or -1. No place comes twice."""
    places = {key: place for place, key in enumerate(earlier_keys.tolist())}
    return np.array([places.pop(key, -1) for key in keys.tolist()], np.int64)


def _size_gains(anchors: Anchors, settings: ReadoutSettings) -> tuple[Array, Array | None]:
    """Return each intent's target score [C], which evens out their sizes, and the `lifts`."""
    gains, lifts = settings.handicaps(anchors.taught)
    corrected = np.flatnonzero(anchors.corrected)
    outnumbered = anchors.taught[:, None] * _OUTNUMBERED <= anchors.taught[corrected]
    crowded = gains * (1 + settings.crowding * (outnumbered @ anchors.corrected[corrected]))
    return crowded, lifts if (gains < 1).any() else None


def _rarity(holders: Array, anchors: int) -> Array:
    """Return a weight [V] for each token, from how many of the `anchors` hold it [V]."""
    rarity: Array = np.log1p(anchors / np.maximum(holders, 2)) / np.log1p(anchors / 2)
    return rarity.astype(np.float32)
