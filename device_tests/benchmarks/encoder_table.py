"""What an encoder is worth for intents: near and distant topics, opposites, typos and rejection."""

import random
import string
from statistics import mean

import numpy as np

from device_tests.benchmarks import datasets
from device_tests.benchmarks.datasets import HINT3, SINGLE_INTENT, few_shot
from device_tests.benchmarks.opposites import opposite_accuracy
from device_tests.benchmarks.single_intent import SEEDS, SHOTS, taught

DISTANT = {"StackOverflow": datasets.stackoverflow, "M-CID": datasets.mcid}


def accuracy(data, split, encoder):
    """Each seed's store answers a third of the typos' and StackOverflow's many queries."""
    yield "Figure", "Mean", "By seed"
    figures = {}
    for name, read in (SINGLE_INTENT | DISTANT | HINT3).items():
        dataset = read(data, split)
        for seed in SEEDS:
            with taught(few_shot(dataset.train, SHOTS, seed), encoder) as learner:
                for figure, value in _figures(name, learner, dataset, seed):
                    figures.setdefault(figure, []).append(value)
    figures["HINT3"] = np.mean([figures.pop(bot) for bot in HINT3], axis=0).tolist()
    for figure, values in figures.items():
        yield figure, mean(values), ", ".join(f"{value:.1f}" for value in values)
    overall, within = opposite_accuracy(split, encoder)
    yield "Opposites, among all pairs", overall, ""
    yield "Opposites, within the pair", within, ""


def with_typo(text, rng):
    """One random edit in a random word of four letters or more. It shares no code with training."""
    words = text.split()
    long = [index for index, word in enumerate(words) if len(word) >= 4 and word.isalpha()]
    if not long:
        return text
    index = rng.choice(long)
    at, letter = rng.randrange(len(words[index]) - 1), rng.choice(string.ascii_lowercase)
    head, tail = words[index][:at], words[index][at:]
    edits = [tail[1:], letter + tail, letter + tail[1:], tail[1::-1] + tail[2:]]
    words[index] = head + rng.choice([edit for edit in edits if edit != tail])
    return " ".join(words)


def auroc(inside, outside):
    """The chance that an in-scope query scores above an out-of-scope one; a tie counts half."""
    return float((np.sign(np.subtract.outer(inside, outside)).mean() + 1) / 2)


def _figures(name, learner, dataset, seed):
    third = slice(seed, None, len(SEEDS))
    queries = dataset.queries[third] if name == "StackOverflow" else dataset.queries
    answers = learner.predict_many(text for text, _ in queries)
    yield name, _top_one(answers, queries)
    if name == "CLINC150":
        yield "CLINC150, needless second intent", 100 * mean(len(a.intents) > 1 for a in answers)
        outside = [answer.confidence for answer in learner.predict_many(dataset.outside)]
        yield "CLINC150, out-of-scope AUROC", 100 * auroc([a.confidence for a in answers], outside)
    if name in SINGLE_INTENT:
        rng = random.Random(seed)
        mistyped = learner.predict_many(with_typo(text, rng) for text, _ in queries[third])
        lost = _top_one(answers[third], queries[third]) - _top_one(mistyped, queries[third])
        yield f"{name}, lost to a typo", lost


def _top_one(answers, queries):
    pairs = zip(answers, queries, strict=True)
    return 100 * mean(answer.ranking[0].intent == label for answer, (_, label) in pairs)
