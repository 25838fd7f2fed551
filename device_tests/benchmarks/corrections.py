"""What corrections do to their paraphrases and to other intents, and how true confidence is."""

import random
from statistics import mean

from device_tests.benchmarks.datasets import SINGLE_INTENT, by_intent, few_shot
from device_tests.benchmarks.single_intent import SEEDS, SHOTS, taught
from edge_cll.examples import Example

CORRECTIONS, AT_ONCE = 2000, 50
# A data set, how many of its intents the store has, and how many of those are corrected.
STORES = (("CLINC150", 150, 30), ("CLINC150", 50, 25), ("Banking77", 77, 20))


def reworded(text):
    return [f"please {text}", f"{text} now", " ".join(text.split()[1:]) or text]


def corrections(data, split, encoder):
    yield "Set", "Intents", "Corrected", "Others on top", "after", "Others right", "after", "Moved"
    for name, size, chosen in STORES:
        dataset, rng = SINGLE_INTENT[name](data, split), random.Random(0)
        intents = rng.sample(list(by_intent(dataset.train)), size)
        first = [row for row in few_shot(dataset.train, SHOTS, 0) if row[1] in intents]
        pool = [row for row in dataset.train if row[1] in intents[:chosen] and row not in first]
        others = [row for row in dataset.queries if row[1] in intents[chosen:]]
        fixes = [Example(text, (label,), True) for text, label in rng.sample(pool, CORRECTIONS)]
        with taught(first, encoder) as learner:
            before = learner.evaluate(others)
            for start in range(0, CORRECTIONS, AT_ONCE):
                learner.learn_many(fixes[start : start + AT_ONCE], method="dckpn")
            after = learner.evaluate(others)
            errors = rng.sample(after.errors, 20)
            for error in errors:
                learner.correct(error.text, error.expected)
            near = [(text, error.expected) for error in errors for text in reworded(error.text)]
            moved = learner.evaluate(near).accuracy
        shares = (before.top_accuracy, after.top_accuracy, before.accuracy, after.accuracy, moved)
        yield name, size, chosen, *(100 * share for share in shares)


def calibration(data, split, encoder):
    yield "Set", "Expected calibration error"
    for name, read in SINGLE_INTENT.items():
        dataset, errors = read(data, split), []
        for seed in SEEDS:
            with taught(few_shot(dataset.train, SHOTS, seed), encoder) as learner:
                errors.append(learner.evaluate(dataset.queries).calibration_error)
        yield name, f"{mean(errors):.3f}"
