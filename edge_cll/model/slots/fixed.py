"""Fixed slots: values that a command has without words for them, such as `domain: light`.

The fixed slots of one example are a *combination*. Examples are of one *kind* if they have the same
combination, and words for the same slots. A command gets the combination of the kind that suits it
best, among those of its intent's stored examples. `Chooser.choose` is part of the decision, so it
is recorded for bundles too, and follows `decision.py`'s rules.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import FAR, Array, branch, positions, target_matrix, unit
from edge_cll.encoder.encoder import EncodedExample, Encoder, pool
from edge_cll.examples import Example, Span

# How much a filled slot, a word outside the slots, and the sentence's vector count in the choice
SLOT_WEIGHT, TOKEN_WEIGHT, VECTOR_WEIGHT = 1.0, 0.3, 1.5
RIDGE = 0.1
# A fixed slot is taken from this likelihood. It is under a half, since one narrows a command.
LIKELY = 0.45
# What a kind loses for each slot that only it or only the command has words for
MISMATCH = 0.3
# It loses more if it fixes a slot that the command's words fill, and its own do not.
CLASH = 10.0
# What a value gains by a word that all its examples have, and no other of the intent's
TELLING = 1.5

Combination = tuple[Span, ...]


class Chooser(NamedTuple):
    """Linear scores for K kinds, which are numbered from 1."""

    combinations: list[Combination]  # [K]
    intents: Array  # [K]: each one's intent
    bias: Array  # [K]
    slot_weights: Array  # [S, K]
    tokens: Array  # [V]
    token_weights: Array  # [V, K]
    vector_weights: Array  # [d, K]
    rows: Array  # [R]: the stored examples that it was solved from
    row_choices: Array  # [R]: the number of each one's kind
    pooling: str

    def choose(
        self, ids: Array, states: Array, commands: Array, slots: Array, repeated: Array
    ) -> Array:
        """Return [M]: the number of each command's kind, or 0 if its intent has none.

        `commands` and `slots` are as in a `Decision`. A repeat of the stored example in the row
        `repeated` gets that one's combination.
        """
        is_own = commands[:, :1] == self.intents  # [M, K]

        def best() -> Array:
            places = positions(ids)
            # One more row, of no command and no words, so that the table is never empty
            spans = np.concatenate([slots, np.full((1, 5), -1)])
            inside = (places >= commands[:, 1:2]) & (places < commands[:, 2:3])  # [M, T]
            is_value = ((places >= spans[:, 2:3]) & (places < spans[:, 3:4])).any(axis=0)
            carriers = (inside & ~is_value).astype(np.float32)
            has_token = carriers @ (ids[:, None] == self.tokens) > 0
            owns = (positions(commands[:, 0])[:, None] == spans[:, 0]).astype(np.float32)
            is_filled = owns @ (spans[:, 1:2] == np.arange(len(self.slot_weights))) > 0
            scores = self.bias + is_filled @ self.slot_weights + has_token @ self.token_weights
            if self.pooling == "mean":
                scores = scores + unit(inside @ states) @ self.vector_weights
            else:
                scores = scores + pool(states, self.pooling) @ self.vector_weights
            taught = ((self.rows == repeated) * self.row_choices).sum()
            scores = scores + FAR / 2 * (positions(self.intents) + 1 == taught)
            numbers: Array = (np.where(is_own, scores, -FAR).argmax(axis=1) + 1) * is_own.any(1)
            return numbers

        return branch(is_own.any(), best, lambda: commands[:, 0] * 0)


class _Scores(NamedTuple):
    """The part of a `Chooser` that is about one intent."""

    bias: Array
    slot_weights: Array
    token_weights: dict[int, Array]
    vector_weights: Array


def fit_chooser(
    encoder: Encoder, stored: Sequence[EncodedExample], intents: Sequence[str], slots: Sequence[str]
) -> Chooser | None:
    """Return the chooser for the stored examples, or None if they have no fixed slot."""
    names = {row.example.intents[0] for row in stored if row.example.fixed_slots}
    places: dict[str, list[int]] = defaultdict(list)
    for place, row in enumerate(stored):
        if len(row.example.intents) == 1 and row.example.intents[0] in names:
            places[row.example.intents[0]].append(place)
    if not places:
        return None

    # A weight for a token of one example alone would give that example's words away.
    counts = Counter(token for row in stored for token in set(row.ids))
    shared = {token for token, count in counts.items() if count > 1}
    combinations: list[Combination] = []
    columns, choices, parts = [], [], []
    for name, own in places.items():
        rows = [stored[place] for place in own]
        keys = [_kind(row.example) for row in rows]
        kinds = dict(zip(keys, rows, strict=True))
        numbers = np.array([list(kinds).index(key) for key in keys])
        parts.append(_solve(encoder, rows, numbers, slots, shared))
        choices.append(numbers + len(combinations) + 1)
        combinations += (row.example.fixed_slots for row in kinds.values())
        columns += [intents.index(name)] * len(kinds)
    tokens = sorted({0, *(token for part in parts for token in part.token_weights)})
    by_token = [[part.token_weights.get(t, 0 * part.bias) for t in tokens] for part in parts]
    return Chooser(
        combinations=combinations,
        intents=np.array(columns),
        bias=np.hstack([part.bias for part in parts], dtype=np.float32),
        slot_weights=np.hstack([part.slot_weights for part in parts], dtype=np.float32),
        tokens=np.array(tokens),
        token_weights=np.hstack(by_token, dtype=np.float32),
        vector_weights=np.hstack([part.vector_weights for part in parts], dtype=np.float32),
        rows=np.concatenate(list(places.values())),
        row_choices=np.concatenate(choices),
        pooling=encoder.architecture.pooling,
    )


def _kind(example: Example) -> str:
    """Return what is the same for examples with the same fixed values and spoken slots."""
    return json.dumps([example.fixed_slots, sorted({span.name for span in example.spoken_slots})])


def _solve(
    encoder: Encoder,
    rows: Sequence[EncodedExample],
    numbers: Array,
    slots: Sequence[str],
    shared: set[int],
) -> _Scores:
    """Score the kinds of one intent, whose `rows` are of those with these `numbers`.

    Each fixed slot is predicted on its own, so kinds that share a value share its examples. Only
    the `shared` tokens get weights.
    """
    _, firsts = np.unique(numbers, return_index=True)
    kinds = [{s.name: json.dumps(s.value) for s in rows[at].example.fixed_slots} for at in firsts]
    columns = [*slots, ""]  # One more, so that a store without spoken slots has no empty array
    spoken = [[span.name for span in row.example.spoken_slots] for row in rows]
    filled = target_matrix([[name for name in own if name in slots] for own in spoken], columns)
    carriers = [_carrier(encoder, row) if len(kinds) > 1 else set() for row in rows]
    tokens = sorted(shared & set().union(*carriers))
    bags = np.array([[token in own for token in tokens] for own in carriers])
    features = [filled, bags, np.array([row.vector for row in rows])]
    sizes = [part.shape[1] for part in features]
    gains = np.repeat([SLOT_WEIGHT, TOKEN_WEIGHT, VECTOR_WEIGHT], sizes)
    inputs = np.hstack(features) * gains

    weights = np.zeros((len(gains) + 1, len(kinds)))
    for name in dict.fromkeys(name for kind in kinds for name in kind):
        has = np.array([name in kind for kind in kinds])
        same = np.array([[one.get(name) == other.get(name) for other in kinds] for one in kinds])
        # Whether the slot is there is learned from all rows, and its value from those that have it.
        own = has[numbers]
        weights += has * _ridge(inputs, own[:, None] - LIKELY)
        weights += has * _ridge(inputs[own], same[numbers[own]] - 1.0)
    by_slot, by_token, by_vector = np.split(gains[:, None] * weights[:-1], np.cumsum(sizes)[:2])
    by_token = by_token + TELLING * _telling(bags, numbers, kinds)

    spoken_in = filled[firsts].T
    clashes = target_matrix([[name for name in kind if name in slots] for kind in kinds], columns).T
    return _Scores(
        bias=weights[-1] - MISMATCH * spoken_in.sum(axis=0),
        slot_weights=by_slot + MISMATCH * (2 * spoken_in - 1) - CLASH * clashes * (1 - spoken_in),
        token_weights=dict(zip(tokens, by_token, strict=True)),
        vector_weights=by_vector,
    )


def _telling(bags: Array, numbers: Array, kinds: Sequence[dict[str, str]]) -> Array:
    """Return [V, K]: whether a token of `bags` [R, V] comes with just one of a kind's values.

    The regression trusts filled slots more, but "lock the gate" must not open it as a cover.
    """
    telling = np.zeros((bags.shape[1], len(kinds)), bool)
    for value in {pair for kind in kinds for pair in kind.items()}:
        has = np.array([value in kind.items() for kind in kinds])
        if has[numbers].sum() > 1:
            telling |= (bags == has[numbers][:, None]).all(axis=0)[:, None] & has
    return telling


def _ridge(inputs: Array, targets: Array) -> Array:
    """Return the weights [F + 1, m] of ridge regression, whose last row is the intercept."""
    centre, mean = inputs.mean(axis=0), targets.mean(axis=0)
    centred = inputs - centre
    gram = centred @ centred.T + RIDGE * np.eye(len(inputs))
    weights = centred.T @ np.linalg.solve(gram, targets - mean)
    return np.vstack([weights, mean - centre @ weights])


def _carrier(encoder: Encoder, row: EncodedExample) -> set[int]:
    """Return an example's tokens outside its slots."""
    encoding, spans = encoder.tokenize(row.example.text).encoding, row.example.spoken_slots
    return {
        token
        for token, (start, end) in zip(encoding.ids[1:-1], encoding.offsets[1:-1], strict=True)
        if not any(start < span.end and end > span.start for span in spans)
    }
