"""A base and a layer's examples as one `Snapshot`, which answers and exports as any does."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edge_cll.arrays import Array
from edge_cll.dckpn.augmentation import name_words
from edge_cll.encoder.encoder import EncodedExample, Encoder
from edge_cll.encoder.tokens import TokenIds, Tokens
from edge_cll.examples import Example
from edge_cll.model.evidence import Model, Reading
from edge_cll.model.layers.base import KnownSlots, LayerBase, known_slots, layer_base
from edge_cll.model.layers.features import Features, blank_example, joined, read_example
from edge_cll.model.layers.fit import Fit, layered_model
from edge_cll.model.layers.lesson import fit_layer
from edge_cll.model.layers.rows import CORRECTION, EXAMPLE, NAME
from edge_cll.model.readout import Readout
from edge_cll.model.slots.definition import Definition
from edge_cll.model.state import Setup, Snapshot


@dataclass(frozen=True, kw_only=True)
class LayeredSnapshot(Snapshot):
    """Its knowledge is the base's followed by the layer's."""

    base: Snapshot
    fitted_on: LayerBase
    fit: Fit
    # These two spare the next lesson its work on the same sentences.
    tokens: Mapping[str, Tokens]
    features: Mapping[TokenIds, Features]

    @cached_property
    def model(self) -> Model:
        model = layered_model(self.fitted_on, self.fit)
        return model._replace(thresholds=self.own_thresholds, chooser=self.chooser)

    @cached_property
    def readout(self) -> Readout:
        return self.model.readout

    @cached_property
    def slots(self) -> dict[str, Definition]:
        return dict(self.fitted_on.slots.definitions) if self.fitted_on.slots else {}

    @property
    def slot_head(self) -> Mapping[str, Array]:
        return self.fitted_on.slots.head if self.fitted_on.slots else {}

    @cached_property
    def spared(self) -> Array | None:
        taught = self.base.spared if self.base.knowledge.taught else self.encoder.word_marks([])
        listed = [own.index["spared"] for own in self.slots.values()]
        return None if taught is None else np.concatenate([taught, self.fit.spared, *listed])


def personalised(
    base: Snapshot,
    examples: Sequence[Example],
    setup: Setup | None = None,
    earlier: Snapshot | None = None,
) -> Snapshot:
    """Return the base with a layer of these `examples`, under the layer's own `setup`.

    An example that the encoder cannot read is left out, and so is the earlier of two that it reads
    alike. What still holds of an `earlier` result is not worked out again.
    """
    setup, encoder = setup or base.setup, base.encoder
    last = earlier if isinstance(earlier, LayeredSnapshot) else None
    if last and not (last.base.knowledge is base.knowledge and last.encoder is encoder):
        last = None
    tokens = _Tokens(encoder, last.tokens if last else {})
    latest = {tokens[row.text].ids: row for row in examples if tokens[row.text].known}
    own = [row for row in examples if latest.get(tokens[row.text].ids) is row]
    taught = Counter(base.knowledge.taught)
    taught.update(name for row in own for name in row.intents)
    if not taught:
        return replace(base, setup=setup)
    names = [
        Example(name_words(name), (name,)) for name in taught if name not in base.knowledge.taught
    ]
    names = [row for row in names if tokens[row.text].known]

    slots = _slots(base, setup, own, last)
    if last and bool(slots) != bool(last.fitted_on.slots):
        last = None  # Its features lack the tagger's.
    below = last.fitted_on._replace(slots=slots) if last else layer_base(base, slots)
    sentences = [tokens[row.text].ids for row in (*own, *names)]
    features = _features(below, encoder, sentences, last.features if last else {})
    read = [features[ids] for ids in sentences]
    arrays = _lesson_arrays(
        own, names, list(taught), list(slots.definitions if slots else ()), tokens
    )
    fit = fit_layer(below, joined(read, blank_example(below)), *arrays)

    rows = [
        EncodedExample(row, ids, each.vectors[0])
        for row, ids, each in zip((*own, *names), sentences, read, strict=True)
    ]
    knowledge = replace(
        base.knowledge,
        taught=dict(taught),
        stored=(*base.knowledge.stored, *rows[: len(own)]),
        names=(*base.knowledge.names, *rows[len(own) :]),
    )
    return LayeredSnapshot(
        base.revision,
        setup,
        knowledge,
        encoder,
        base=base,
        fitted_on=below,
        fit=fit,
        tokens=dict(tokens),
        features=features,
    )


def _lesson_arrays(
    examples: Sequence[Example],
    names: Sequence[Example],
    intents: Sequence[str],
    slots: Sequence[str],
    tokens: Mapping[str, Tokens],
) -> tuple[Array, Array, Array]:
    """Return the `kinds`, `labels` and `spans` of `fit_layer`."""
    kinds = [CORRECTION if row.correction else EXAMPLE for row in examples] + [NAME] * len(names)
    columns = {name: column for column, name in enumerate(intents)}
    rows = list(enumerate([*examples, *names]))
    labels = [(number, columns[name]) for number, row in rows for name in row.intents]
    spans = []
    for number, row in rows:
        offsets = tokens[row.text].encoding.offsets if row.slots else []
        for span in row.spoken_slots:
            inside = [at for at, (a, b) in enumerate(offsets) if a < span.end and b > span.start]
            if inside:
                spans.append((number, slots.index(span.name), inside[0], inside[-1] + 1))
    return (
        np.array(kinds, np.int64),
        np.array(labels, np.int64).reshape(-1, 2),
        np.array(spans, np.int64).reshape(-1, 4),
    )


class _Tokens(dict[str, Tokens]):
    """The tokens of the texts that were asked for, taken from `earlier` ones where possible."""

    def __init__(self, encoder: Encoder, earlier: Mapping[str, Tokens]) -> None:
        self._encoder, self._earlier = encoder, earlier

    def __missing__(self, text: str) -> Tokens:
        return self.setdefault(text, self._earlier.get(text) or self._encoder.tokenize(text))


def _slots(
    base: Snapshot, setup: Setup, examples: Sequence[Example], last: LayeredSnapshot | None
) -> KnownSlots | None:
    marked = (span.name for row in examples for span in row.spoken_slots)
    names = list(dict.fromkeys([*base.slots, *marked]))
    if not names:
        return None
    defined = [(name, setup.slots.get(name)) for name in names]
    if last and defined == [(name, last.setup.slots.get(name)) for name in last.slots]:
        return last.fitted_on.slots
    return known_slots(base, setup, names)


def _features(
    base: LayerBase,
    encoder: Encoder,
    sentences: Sequence[TokenIds],
    earlier: Mapping[TokenIds, Features],
) -> dict[TokenIds, Features]:
    features = {ids: earlier[ids] for ids in sentences if ids in earlier}
    unread = [ids for ids in dict.fromkeys(sentences) if ids not in features]
    for row, states, middle in encoder.read(unread):
        ids = unread[row]
        reading = Reading(np.array(ids, np.int64), states, middle, encoder.reader.spell(ids))
        features[ids] = read_example(base, reading)
    return features
