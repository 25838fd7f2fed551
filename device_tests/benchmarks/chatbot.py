"""Accuracy beside SetFit and adaptive-classifier on a real chatbot, far from the training data."""

import tempfile
from pathlib import Path
from statistics import mean

from device_tests.benchmarks.datasets import HINT3, few_shot
from device_tests.benchmarks.peers import Adaptive, EdgeCll, SetFit
from device_tests.benchmarks.single_intent import SHOTS


def peers(data, split, encoder):
    yield "Library", "Top-1 accuracy"
    dataset = HINT3["sofmattress"](data, split)
    rows = few_shot(dataset.train, SHOTS, 0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for model in (EdgeCll(rows, folder, encoder), Adaptive(rows, folder), SetFit(rows, folder)):
            yield model.name, 100 * mean(model.best(text) == name for text, name in dataset.queries)
