"""A fitted layer, and the model that it makes together with its base."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array, half_lengths
from edge_cll.model.evidence import Model
from edge_cll.model.intent_stances import IntentStances
from edge_cll.model.layers.base import LayerBase
from edge_cll.model.readout import Readout, Scorer, token_bags
from edge_cll.model.settings import DEFAULT
from edge_cll.model.slots.tagger import Columns, Tagger


class Residual(NamedTuple):
    """What a layer adds to the base's scores. Its examples fall into G groups of like ones."""

    points: Array  # [n, d]: its own anchors
    offsets: Array  # [n]
    anchors: Array  # [A]: those, and the base's that it is held at, by their places among all
    coefficients: Array  # [A, G]: they give how far an utterance belongs to each group
    tokens: Array  # [V]
    token_weights: Array  # [V, G]
    shifts: Array  # [G, C]: what the base's scores lack for each group
    new: Array  # [the layer's new intents]: zeros


class Tables(NamedTuple):
    """The base's arrays with the layer's C intents and N examples. `Readout` describes them."""

    lifts: Array
    means: Array
    sizes: Array
    intent_count: Array
    examples: Array
    order_marks: Array
    example_intents: Array
    example_counts: Array
    shares_examples: Array
    thresholds: Array


class Fit(NamedTuple):
    """All that a lesson gives."""

    residual: Residual
    tables: Tables
    spared: Array  # Hashes of the layer's words that typo correction must leave alone
    accepted: IntentStances | None  # None if the encoder has no stance head
    columns: Columns | None  # These two are None if there are no slots.
    has_free_text: Array | None


@dataclass(frozen=True)
class LayeredClassifier(Scorer):
    """The base's classifier, and a layer's on top of it."""

    base: Scorer
    own: Residual
    lifts: Array

    @cached_property
    def points(self) -> Array:  # type: ignore[override]
        """The anchors of both, for a further layer on top of these two."""
        return np.concatenate([self.base.points, self.own.points])

    def closeness(self, features: Array) -> Array:
        own = features @ self.own.points.T - self.own.offsets - half_lengths(features)[:, None]
        return np.concatenate([self.base.closeness(features), own], axis=1)

    def handicapped_scores(self, closeness: Array, ids: Array, spans: Array) -> Array:
        base = self.base.handicapped_scores(closeness[:, : len(self.base.points)], ids, spans)
        kernels = np.exp(closeness[:, self.own.anchors] * DEFAULT.sharpness)
        groups = kernels @ self.own.coefficients + token_bags(ids, spans) @ self._own_weights(ids)
        return self._added(base, groups)

    def weights_of(self, ids: Array) -> Array:
        return self._added(self.base.weights_of(ids), self._own_weights(ids))

    def _own_weights(self, ids: Array) -> Array:
        weights: Array = (ids[:, None] == self.own.tokens) @ self.own.token_weights
        return weights

    def _added(self, base: Array, groups: Array) -> Array:
        widened = np.concatenate([base, groups[:, :1] * self.own.new], axis=1)
        scores: Array = widened + groups @ self.own.shifts
        return scores


@dataclass(frozen=True)
class _LayeredReadout(Readout):
    """What a read-out works out on first use, the lesson has given here."""

    sizes: Array = field(kw_only=True)
    intent_count: Array = field(kw_only=True)
    shares_examples: Array = field(kw_only=True)


def layered_model(base: LayerBase, fit: Fit) -> Model:
    """Return the model that the decision takes."""
    model, tables = base.model, fit.tables._asdict()
    below = model.readout.classifier
    classifier = LayeredClassifier(below, fit.residual, tables.pop("lifts"))
    thresholds = tables.pop("thresholds")
    kept = {each.name: getattr(model.readout, each.name) for each in fields(Readout)}
    kept.update(tables, classifier=classifier, columns=fit.columns)
    readout = _LayeredReadout(**kept)
    judge = tagger = None
    if model.judge and fit.accepted:
        judge = model.judge._replace(readout=readout, accepted=fit.accepted)
    if base.slots and fit.columns and fit.has_free_text is not None:
        tagger = Tagger(base.slots.head, fit.columns, base.slots.lists, fit.has_free_text)
    return model._replace(readout=readout, judge=judge, thresholds=thresholds, tagger=tagger)
