"""SetFit and adaptive-classifier on the same rows as edge-cll. docs/benchmarks.md installs them."""

import sys
import tempfile
from contextlib import redirect_stdout
from statistics import mean
from time import perf_counter

from device_tests.benchmarks.datasets import HINT3, few_shot
from device_tests.benchmarks.single_intent import SHOTS, taught

PEER_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def edge_cll(rows, encoder):
    learner = taught(rows, encoder)
    return lambda texts: [answer.ranking[0].intent for answer in learner.predict_many(texts)]


def setfit(rows, encoder):
    """Twenty iterations of pairs for one epoch, as in its paper."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(PEER_ENCODER)
    examples = Dataset.from_list([{"text": text, "label": name} for text, name in rows])
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        quiet = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False}
        settings = TrainingArguments(output_dir=scratch, num_iterations=20, **quiet)
        Trainer(model, settings, examples).train()
    return model.predict


def adaptive_classifier(rows, encoder):
    from adaptive_classifier import AdaptiveClassifier

    model = AdaptiveClassifier(PEER_ENCODER, use_onnx=False)
    model.add_examples(*map(list, zip(*rows, strict=True)))
    return lambda texts: [model.predict(text)[0][0] for text in texts]


def peers(data, split, encoder):
    yield "Library", "Top-1 accuracy", "Seconds to load and teach"
    dataset = HINT3["sofmattress"](data, split)
    texts, labels = zip(*dataset.queries, strict=True)
    for teach in (edge_cll, adaptive_classifier, setfit):
        started = perf_counter()
        predict = teach(few_shot(dataset.train, SHOTS, 0), encoder)
        seconds = perf_counter() - started
        pairs = zip(predict(list(texts)), labels, strict=True)
        yield teach.__name__, 100 * mean(int(given == label) for given, label in pairs), seconds
