"""Five-shot accuracy and rejection, through the public API."""

import random
from statistics import mean

from device_tests.benchmarks.datasets import SINGLE_INTENT, by_intent, clinc150, few_shot
from edge_cll import Learner

SEEDS = range(3)
SHOTS = 5
# Intents in a store, and how many such stores are drawn.
STORES = {1: 20, 5: 10, 20: 5, 150: 3}


def taught(rows, encoder=None):
    learner = Learner(encoder=encoder)
    learner.learn_many(rows)
    return learner


def accuracy(data, split, encoder):
    yield "Set", "Top-1 accuracy", "By seed", "Needless second intent"
    for name, read in SINGLE_INTENT.items():
        dataset = read(data, split)
        texts, labels = zip(*dataset.queries, strict=True)
        scores, needless = [], []
        for seed in SEEDS:
            with taught(few_shot(dataset.train, SHOTS, seed), encoder) as learner:
                answers = learner.predict_many(texts)
            pairs = zip(answers, labels, strict=True)
            scores.append(100 * mean(answer.ranking[0].intent == label for answer, label in pairs))
            needless.append(100 * mean(len(answer.intents) > 1 for answer in answers))
        yield name, mean(scores), ", ".join(f"{score:.1f}" for score in scores), mean(needless)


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
