"""Do intents taught with five examples survive beside intents taught with all their rows?"""

import random
from statistics import mean

from device_tests.benchmarks.datasets import banking77, by_intent, few_shot
from device_tests.benchmarks.single_intent import SEEDS, SHOTS, taught
from edge_cll import Learner

WAYS = {
    "No training": {"method": "dckpn"},
    "Adapter": {"method": "scn", "depth": "adapter"},
    "Top layers": {"method": "scn", "depth": "top"},
}
ORDERS = ("before", "after")


def personal(data, split, encoder):
    """Each seed takes another fifth of the intents as the small ones."""
    yield "Store", "Small intents", "The others"
    dataset, figures = banking77(data, split), {}
    names = list(by_intent(dataset.train))
    random.Random(0).shuffle(names)
    for seed in SEEDS:
        small = set(names[seed::5])
        few = few_shot(dataset.train, SHOTS, seed)
        with taught(few, encoder) as learner:
            figures.setdefault("All 5-shot", []).append(_accuracies(learner, dataset, small))
        own = [row for row in few if row[1] in small]
        large = [row for row in dataset.train if row[1] not in small]
        for way, how in WAYS.items():
            for order in ORDERS if how["method"] == "scn" else ORDERS[:1]:
                lessons = [(own, {}), (large, how)]
                with Learner(encoder=encoder) as learner:
                    for rows, keywords in lessons if order == "before" else lessons[::-1]:
                        learner.learn_many(rows, **keywords)
                    label = f"{way}, small ones taught {order}"
                    figures.setdefault(label, []).append(_accuracies(learner, dataset, small))
    for label, pairs in figures.items():
        yield label, *map(mean, zip(*pairs, strict=True))


def _accuracies(learner, dataset, small):
    answers = learner.predict_many(text for text, _ in dataset.queries)
    right = {True: [], False: []}
    for answer, (_, name) in zip(answers, dataset.queries, strict=True):
        right[name in small].append(answer.ranking[0].intent == name)
    return 100.0 * mean(right[True]), 100.0 * mean(right[False])
