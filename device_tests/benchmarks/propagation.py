"""Why DCKPN's propagation gains little: what it changes, by how far it spreads."""

import random
from collections import defaultdict
from dataclasses import replace
from functools import cache
from statistics import mean

import numpy as np

from device_tests.benchmarks.multi_intent import micro_f1
from device_tests.benchmarks.multi_intent_sets import read_episodes
from edge_cll.arrays import squared_distances, target_matrix
from edge_cll.dckpn.augmentation import append, name_words
from edge_cll.dckpn.propagation import transductive
from edge_cll.dckpn.prototypes import prototypes
from edge_cll.model.settings import PAPER
from edge_cll.teaching.create import prepare_encoder

SEEDS, EPISODES = range(3), 8
SETTINGS = {
    "No propagation": replace(PAPER, propagation="none"),
    "As published": PAPER,
    **{f"alpha {alpha}": replace(PAPER, alpha=alpha) for alpha in (0.5, 0.9)},
    **{f"alpha {a}, narrow edges": replace(PAPER, alpha=a, scale=2) for a in (0.1, 0.5, 0.9)},
}


def propagation(data, split, encoder):
    """The queries are in the graph, and each is given its true count. A seed draws episodes."""
    yield "Propagation", *(f"{n}-shot {kind}" for n in (1, 5) for kind in ("F1", "changed, %"))
    reader, figures = prepare_encoder(encoder or "default").encoder, defaultdict(list)
    encode = cache(lambda ids: reader.encode([ids])[0])
    part = "test" if split == "test" else "dev"
    for shots in (1, 5):
        episodes = []
        for path in sorted(data.glob(f"stanfordlu/data/stanford/*spt_s_{shots}*/{part}.json")):
            own = read_episodes(path)
            episodes += [e for seed in SEEDS for e in random.Random(seed).sample(own, EPISODES)]
        plain = [_answers(reader, encode, each, SETTINGS["No propagation"]) for each in episodes]
        for name, settings in SETTINGS.items():
            found = [_answers(reader, encode, each, settings) for each in episodes]
            wanted = ([row.intents for row in each.queries] for each in episodes)
            pairs = (
                pair for both in zip(found, plain, strict=True) for pair in zip(*both, strict=True)
            )
            figures[name] += [
                mean(map(micro_f1, found, wanted)),
                100.0 * mean(a != b for a, b in pairs),
            ]
    for name, row in figures.items():
        yield name, *row


def _answers(reader, encode, episode, settings):
    names = {name: reader.tokenize(name_words(name)).ids for name in episode.intents}
    pairs = [(reader.tokenize(row.text).ids, n) for row in episode.support for n in row.intents]
    support = np.array([encode(append(ids, names[name])) for ids, name in pairs])
    labels = np.array([encode(names[name]) for _, name in pairs])
    queries = np.array([encode(reader.tokenize(row.text).ids) for row in episode.queries])
    known, asked = transductive(support, labels, queries, settings)
    means = prototypes(known, target_matrix([[name] for _, name in pairs], names))
    order = np.array(episode.intents)[squared_distances(asked, means).argsort(axis=1)]
    return [set(own[: len(row.intents)]) for own, row in zip(order, episode.queries, strict=True)]
