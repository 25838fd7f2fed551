"""Five-shot rejection, through the public API."""

import random
from statistics import mean

from device_tests.benchmarks.datasets import by_intent, clinc150, few_shot
from edge_cll import Learner

SEEDS = range(3)
SHOTS = 5
# Intents in a store, and how many such stores are drawn.
STORES = {1: 20, 5: 10, 20: 5, 150: 3}


def taught(rows, encoder=None):
    learner = Learner(encoder=encoder)
    learner.learn_many(rows)
    return learner


def rejection(data, split, encoder):
    yield "Intents", "In-scope correct", "Out-of-scope rejected"
    dataset = clinc150(data, split)
    for size, draws in STORES.items():
        correct, rejected = [], []
        for seed in range(draws):
            chosen = set(random.Random(seed).sample(list(by_intent(dataset.train)), size))
            rows = [row for row in few_shot(dataset.train, SHOTS, seed) if row[1] in chosen]
            with taught(rows, encoder) as learner:
                inside = [row for row in dataset.queries if row[1] in chosen]
                correct += [learner.predict(text).intent == label for text, label in inside]
                rejected += [not answer.intents for answer in learner.predict_many(dataset.outside)]
        yield size, 100 * mean(correct), 100 * mean(rejected)
