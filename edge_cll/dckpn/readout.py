"""The read-out: kernel ridge regression over anchors, solved whenever they change."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from edge_cll.arrays import Array, unit
from edge_cll.dckpn.anchors import (
    MAX_ANCHORS,
    Anchor,
    background_anchors,
    centroid_anchors,
    sentence_anchors,
    shared_tokens,
    target_matrix,
)
from edge_cll.dckpn.settings import Settings
from edge_cll.scn.retrospection import fair_shares, select
from edge_cll.state import Encoded, Knowledge

# A query this close to a stored example is a repeat of it. The margin is for other CPUs, whose
# last float bits tip some int8 roundings the other way.
REPEAT_COSINE = 0.99


@dataclass(frozen=True)
class Readout:
    """All that a query needs, for A anchors, C intents, T shared tokens and N stored examples."""

    centre: Array  # [d]: the background's mean, taken from every vector
    anchors: Array  # [A, d]
    coefficients: Array  # [A, C]
    tokens: Array  # [T], ascending
    token_weights: Array  # [T, C]
    examples: Array  # [N, d]
    example_intents: Array  # [N, C], bool
    sharpness: Array  # []
    threshold: Array  # []

    def regress(self, vectors: Array, bags: Sequence[Collection[int]]) -> Array:
        """Unbounded scores [n, C] of unit `vectors` [n, d] and their sets of tokens."""
        near = kernel(unit(vectors - self.centre), self.anchors, float(self.sharpness))
        scores: Array = near @ self.coefficients
        for row, bag in zip(scores, bags, strict=True):
            row += self.token_weights[_positions(self.tokens, bag)].sum(axis=0) * _bag_scale(bag)
        return scores

    def repeated(self, vector: Array) -> Array | None:
        """The intents [C] of the stored example that `vector` [d] repeats, if it repeats one."""
        cosines = self.examples @ vector
        nearest = cosines.argmax()
        return self.example_intents[nearest] if cosines[nearest] >= REPEAT_COSINE else None


def kernel(left: Array, right: Array, sharpness: float) -> Array:
    """exp(sharpness * (cosine - 1)) between unit rows [n, d] and [m, d]."""
    values: Array = left @ right.T
    values -= 1
    values *= sharpness
    return np.exp(values, out=values)


def solve_ridge(gram: Array, targets: Array, penalties: Array) -> Array:
    """Coefficients [n, C] for a kernel matrix [n, n], which is overwritten."""
    gram[np.diag_indices_from(gram)] += penalties
    return np.linalg.solve(gram, targets)


def solve(knowledge: Knowledge, background: Sequence[Encoded], settings: Settings) -> Readout:
    # Some encoders put all sentences in a narrow cone; centring gives them all one scale.
    centre = np.mean([row.vector for row in background], axis=0)
    taught = _thinned(sentence_anchors(knowledge, settings) + centroid_anchors(knowledge, settings))
    anchors = taught + background_anchors(background)
    vectors = unit(np.array([anchor.vector for anchor in anchors]) - centre)

    wanted = vectors[[row for row, anchor in enumerate(taught) if anchor.targets]]
    clear = (vectors[len(taught) :] @ wanted.T).max(axis=1, initial=-1) < settings.give_way
    rows = [*range(len(taught)), *(len(taught) + np.flatnonzero(clear))]
    anchors, vectors = [anchors[row] for row in rows], vectors[rows]

    tokens = np.array(shared_tokens(knowledge), np.int64)
    bags, rarity = _bags(anchors, tokens)
    gram = kernel(vectors, vectors, settings.sharpness)
    gram += settings.token_weight * (bags @ bags.T)
    coefficients = solve_ridge(
        gram,
        target_matrix([anchor.targets for anchor in anchors], knowledge.taught),
        settings.ridge / np.array([anchor.weight for anchor in anchors], np.float32),
    )
    labels = [dict.fromkeys(row.example.intents, 1.0) for row in knowledge.stored]
    return Readout(
        centre=centre,
        anchors=vectors,
        coefficients=coefficients,
        tokens=tokens,
        token_weights=settings.token_weight * rarity[:, None] * (bags.T @ coefficients),
        examples=np.array([row.vector for row in knowledge.stored]),
        example_intents=target_matrix(labels, knowledge.taught) > 0,
        sharpness=np.array(settings.sharpness),
        threshold=np.array(settings.threshold),
    )


def _bags(anchors: Sequence[Anchor], tokens: Array) -> tuple[Array, Array]:
    """Token bags [A, T], weighted by each token's rarity among the anchors [T]."""
    bags = np.zeros((len(anchors), len(tokens)), np.float32)
    for row, anchor in zip(bags, anchors, strict=True):
        row[_positions(tokens, anchor.tokens)] = _bag_scale(anchor.tokens)
    holders = np.maximum(np.count_nonzero(bags, axis=0), 2)
    rarity = (np.log1p(len(anchors) / holders) / np.log1p(len(anchors) / 2)).astype(np.float32)
    return bags * rarity, rarity


def _positions(tokens: Array, bag: Collection[int]) -> Array:
    """Where the members of `bag` stand in the ascending `tokens`."""
    members = np.array(sorted(bag), np.int64)
    places = tokens.searchsorted(members)
    return places[places < tokens.searchsorted(members, "right")]


def _bag_scale(bag: Collection[int]) -> float:
    return float(max(1, len(bag)) ** -0.5)


def _thinned(anchors: list[Anchor]) -> list[Anchor]:
    """At most `MAX_ANCHORS` that stand for all, which only a very large memory calls for."""
    if len(anchors) <= MAX_ANCHORS:
        return anchors
    groups: dict[str | None, list[Anchor]] = {}
    for anchor in anchors:
        groups.setdefault(min(anchor.targets, default=None), []).append(anchor)
    needs = {name: len(group) for name, group in groups.items()}
    shares = fair_shares(needs, max(MAX_ANCHORS, len(groups)))
    return [
        group[row]
        for name, group in groups.items()
        for row in select(np.array([anchor.vector for anchor in group]), shares[name])
    ]
