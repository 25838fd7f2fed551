"""How often a bundle chooses the live learner's intents, in Python, Node and Chromium."""

import random
import tempfile
from pathlib import Path
from statistics import mean
from time import perf_counter

from device_tests.benchmarks.datasets import clinc150, few_shot
from device_tests.benchmarks.multi_intent_sets import mixsnips, read_agif
from device_tests.clients import Files, JavaScript
from edge_cll import Learner

BATCH, IN_JAVASCRIPT = 32, 500
# SCN is given this many rows an intent, which fills the memory and the anchors with 150 intents.
ROWS = 30


def _clinc(data, split):
    dataset = clinc150(data, split)
    return dataset.train, [text for text, _ in dataset.queries] + dataset.outside


def _mixsnips(data, split):
    train = read_agif(data / "snips/agif/data/SNIPS/train.txt")
    queries = mixsnips(data, split, 0).queries
    return [row for row in train if len(row[1]) == 1], [text for text, _ in queries]


def bundles(data, split, encoder):
    agreement = ("One a run", "Padded", "Node", "Chromium", "Stored examples", "Float")
    yield "Set", "Training", *agreement, "MB", "Seconds"
    with tempfile.TemporaryDirectory() as scratch:
        js, folder = JavaScript(Path(scratch, "app")), Path(scratch, "bundle")
        for name, read in {"CLINC150": _clinc, "MixSNIPS": _mixsnips}.items():
            train, texts = read(data, split)
            for depth in (None, "adapter", "top", "full"):
                with Learner(encoder=encoder) as learner:
                    if depth:
                        lesson = few_shot(train, ROWS, 0)
                        kept = learner.learn_many(lesson, method="scn", depth=depth).depth
                    else:
                        kept = learner.learn_many(few_shot(train, 5, 0), method="dckpn").depth
                    yield name, kept or "None", *_measure(learner, texts, js, folder)


def _measure(learner, texts, js, folder):
    def same(found, wanted):
        pairs = zip(found, wanted, strict=True)
        return 100.0 * mean(set(ours) == set(theirs) for ours, theirs in pairs)

    live = [answer.intents for answer in learner.predict_many(texts)]
    started = perf_counter()
    size = learner.export(folder).size
    seconds = perf_counter() - started
    files, stored = Files(folder), learner.examples()
    figures = [same(files.chosen(texts, batch), live) for batch in (1, BATCH)]
    sample = random.Random(0).sample(range(len(texts)), IN_JAVASCRIPT)
    asked, wanted = [texts[at] for at in sample], [live[at] for at in sample]
    for client in (js.node, js.chromium):
        answers = client(folder, [[text, {}] for text in asked])
        figures.append(same([answer["intents"] for answer in answers], wanted))
    figures.append(same(files.chosen([row.text for row in stored]), [r.intents for r in stored]))
    learner.export(folder, precision="float")
    return *figures, same(Files(folder).chosen(asked), wanted), size / 1e6, seconds
