"""What a layer needs to know of its base."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array, half_lengths, unit
from edge_cll.dckpn.propagation import Inductive
from edge_cll.model.evidence import Model
from edge_cll.model.readout import Classifier, Readout
from edge_cll.model.settings import DEFAULT, USUAL_EXAMPLES
from edge_cll.model.slots.definition import Definition
from edge_cll.model.slots.fitting import shown_weights, window_gains
from edge_cll.model.slots.head import find_slot_head
from edge_cll.model.slots.lists import Lists
from edge_cll.model.slots.tagger import Columns
from edge_cll.model.slots.units import find_units
from edge_cll.model.slots.words import WordReader, probe
from edge_cll.model.stance import STANCES
from edge_cll.model.state import Knowledge, Setup, Snapshot


class KnownSlots(NamedTuple):
    """S slots, and one more row in `lists` and `weights` that serves any other."""

    head: Mapping[str, Array]  # The slot head, if one suits the encoder
    reader: WordReader
    definitions: Mapping[str, Definition]  # First the base's marked slots, in its tagger's order
    lists: Lists
    weights: Array  # [S + 1, 3 F, 3]: those from which a new intent with each slot starts
    gains: Array  # [3 F]
    columns: Columns  # The base's, which may be none


class LayerBase(NamedTuple):
    """A base of C intents."""

    model: Model
    taught: Array  # [C]: how many examples each has had, as far as its handicap goes
    slots: KnownSlots | None  # None only if neither the base nor the layer marks a slot


def layer_base(base: Snapshot, slots: KnownSlots | None) -> LayerBase:
    """Return the base for a layer. It may have no intent."""
    if not base.knowledge.taught:
        base = replace(base, knowledge=Knowledge(readout=_empty_readout(base.setup).to_arrays()))
    taught = np.array(list(base.knowledge.taught.values()), np.float32)
    if base.readout.classifier.lifts is None:  # It handicaps no intent, and nor must its layer.
        taught = np.minimum(taught, USUAL_EXAMPLES)
    return LayerBase(base.model, taught, slots)


def known_slots(base: Snapshot, setup: Setup, more: Iterable[str]) -> KnownSlots:
    """Return the base's marked slots and some `more`, as `setup` defines them."""
    head = base.slot_head if base.slots else find_slot_head(setup.encoder, base.encoder)[0]
    # A word's features are its vector, and what the head's network makes of it.
    size = len(head["gains"]) // 3 if head else probe(base.encoder).shape[1]
    setup, definitions = replace(setup, slot_head=head), setup.definitions([*base.slots, *more])
    weights = [shown_weights(base.knowledge, setup, name, size) for name in definitions]
    units = find_units((row.example for row in base.knowledge.stored), definitions)
    nothing = np.zeros(0, np.int64)
    none = Columns(
        intents=nothing,
        slots=nothing,
        weights=np.zeros((0, 3 * size, 4), np.float32),
        traits=np.zeros((0, 5), np.float32),
        marks=nothing.reshape(0, 4),
    )
    return KnownSlots(
        head=head,
        reader=WordReader(head),
        definitions=definitions,
        lists=Lists([*definitions.values(), Definition.default("")], units),
        weights=np.array([*weights, np.zeros((3 * size, 3))], np.float32),
        gains=window_gains(head, size),
        columns=(base.readout.columns if base.slots else None) or none,
    )


def _empty_readout(setup: Setup) -> Readout:
    """Return a read-out of no intent, whose anchors are the background sentences."""
    background = np.array([row.vector for row in setup.background])
    centre = background.mean(axis=0)
    points, nothing = unit(background - centre), np.zeros(0, np.int64)
    no_weights = np.zeros((0, 0), np.float32)
    return Readout(
        centre=centre,
        graph=Inductive(),
        classifier=Classifier(
            points=points,
            offsets=half_lengths(points),
            sharpness=np.array(DEFAULT.sharpness, np.float32),
            coefficients=points[:, :0],
            tokens=nothing,
            token_weights=no_weights,
        ),
        means=points[:0],
        examples=points[:0],
        order_marks=nothing,
        example_intents=no_weights > 0,
        example_counts=np.zeros(0, np.float32),
        clause_weight=np.array(DEFAULT.clause_weight, np.float32),
        rival_weight=np.array(DEFAULT.rival_weight, np.float32),
        threshold=np.array(DEFAULT.threshold),
        calibration=np.array(DEFAULT.calibration),
        example_stances=np.zeros((0, len(STANCES)), np.float32) if setup.stance else None,
    )
