"""A personal layer on a base, against one store that was taught everything."""

import random
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from device_tests.benchmarks.acting import NEGATED, labelled, read_part
from device_tests.benchmarks.datasets import banking77, by_intent, clinc150, few_shot
from device_tests.benchmarks.single_intent import SEEDS, SHOTS
from device_tests.benchmarks.slot_sets import hwu64, snips
from device_tests.benchmarks.slots import found_spans, span_f1
from edge_cll import Learner
from edge_cll.examples import Example

PERSONAL_INTENTS, MISTAKES = 10, 100
BASES = {"5 an intent": SHOTS, "all rows": 1000}


def personal_intents(names, seed, count=PERSONAL_INTENTS):
    """Each seed takes other intents, as far as there are any."""
    shuffled = random.Random(0).sample(sorted(names), len(names)) * len(SEEDS)
    return set(shuffled[seed * count : (seed + 1) * count])


@contextmanager
def store_and_layer(shipped, own, encoder):
    """Yield a store that was taught both lists of rows, and a profile that has only `own`."""
    with TemporaryDirectory() as folder:
        base, whole = Path(folder, "base.db"), Path(folder, "whole.db")
        with Learner(base, encoder=encoder) as learner:
            learner.learn_many(shipped, method="dckpn")
            learner.backup(whole)
        with Learner(whole) as store, Learner(base, profile="user") as layer:
            for each in (store, layer):
                each.learn_many(own)
            yield store, layer


def layers(data, split, encoder):
    kinds = ("Personal", "Base", "Personal at the threshold", "Base at the threshold", "Rejected")
    yield "Set", "Base", *kinds
    for name, read in {"CLINC150": clinc150, "Banking77": banking77}.items():
        dataset = read(data, split)
        for base, shots in BASES.items():
            figures = []
            for seed in SEEDS:
                own = personal_intents(by_intent(dataset.train), seed)
                shipped = [row for row in few_shot(dataset.train, shots, seed) if row[1] not in own]
                taught = [row for row in few_shot(dataset.train, SHOTS, seed) if row[1] in own]
                with store_and_layer(shipped, taught, encoder) as learners:
                    figures.append([_accuracies(each, dataset, own) for each in learners])
            yield name, base, *_side_by_side(figures)


def layer_corrections(data, split, encoder):
    """A 5-shot base's mistakes on spare training rows are corrected, or taught as examples."""
    yield "Set", "Taught as", "Right", "At the threshold"
    for name, read in {"CLINC150": clinc150, "Banking77": banking77}.items():
        dataset = read(data, split)
        shipped, spare = few_shot(dataset.train, SHOTS, 0), few_shot(dataset.train, 20, 1)
        with Learner(encoder=encoder) as base:
            base.learn_many(shipped)
            pairs = zip(spare, base.predict_many(text for text, _ in spare), strict=True)
            wrong = [row for row, answer in pairs if answer.intent != row[1]]
            yield name, "Not taught", *_right(base, dataset.queries)
        wrong = random.Random(0).sample(wrong, MISTAKES)
        for kind, is_correction in (("Corrections", True), ("Examples", False)):
            taught = [Example(text, (intent,), is_correction) for text, intent in wrong]
            with store_and_layer(shipped, taught, encoder) as learners:
                figures = [[_right(each, dataset.queries) for each in learners]]
            yield name, kind, *_side_by_side(figures)


def layer_slots(data, split, encoder):
    """The F1 is that of the personal intents' queries."""
    yield "Set", "Personal intents", "Exact-span F1"
    for name, read, count in (("SNIPS", snips(10), 3), ("HWU64", hwu64, 20)):
        figures = []
        for seed in SEEDS:
            dataset = read(data, split, seed)
            own = personal_intents({row.intents for row in dataset.train}, seed, count)
            shipped = [row for row in dataset.train if row.intents not in own]
            taught = [row for row in dataset.train if row.intents in own]
            queries = [row for row in dataset.queries if row.intents in own]
            with store_and_layer(shipped, taught, encoder) as learners:
                found = [[found_spans(each, row) for row in queries] for each in learners]
            figures.append([[span_f1(spans, queries)] for spans in found])
        yield name, count, *_side_by_side(figures)


def layer_stance(data, split, encoder):
    """Each seed takes another third of the intents as the personal ones."""
    yield "Set", "Negated, and not given the original personal intent"
    for name, folder in NEGATED.items():
        train = labelled(read_part(data / "negated" / folder, "train_5"))
        rows, names = read_part(data / "negated" / folder, split), by_intent(train)
        figures = []
        for seed in SEEDS:
            own = personal_intents(names, seed, len(names) // 3)
            shipped, taught = ([r for r in train if (r[1] in own) == kind] for kind in (0, 1))
            asked = [row for row in rows if row["original_intent"] in own]
            with store_and_layer(shipped, taught, encoder) as learners:
                figures.append([[_withholds(each, asked)] for each in learners])
        yield name, *_side_by_side(figures)


def _accuracies(learner, dataset, own):
    groups = ([row for row in dataset.queries if (row[1] in own) == kind] for kind in (1, 0))
    best, chosen = zip(*(_right(learner, group) for group in groups), strict=True)
    outside = [not answer.intents for answer in learner.predict_many(dataset.outside)]
    return [*best, *chosen, *([100 * mean(outside)] if outside else [])]


def _right(learner, queries):
    """Return how often the best intent is right, and how often it is also chosen."""
    pairs = list(zip(learner.predict_many(text for text, _ in queries), queries, strict=True))
    best = mean(answer.ranking[0].intent == name for answer, (_, name) in pairs)
    return 100.0 * best, 100.0 * mean(answer.intent == name for answer, (_, name) in pairs)


def _withholds(learner, rows):
    pairs = zip(rows, learner.predict_many(row["text"] for row in rows), strict=True)
    return 100 * mean(row["original_intent"] not in answer.intents for row, answer in pairs)


def _side_by_side(figures):
    """From each seed's figures for the store and for the layer, return their means as cells."""
    store, layer = (map(mean, zip(*each, strict=True)) for each in zip(*figures, strict=True))
    return [f"{ours:.1f} ({theirs:.1f})" for ours, theirs in zip(layer, store, strict=True)]
