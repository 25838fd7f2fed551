"""Several intents an utterance, through the public API."""

from statistics import mean

from device_tests.benchmarks.multi_intent_sets import MULTI_INTENT
from device_tests.benchmarks.single_intent import SEEDS, taught


def micro_f1(found, wanted):
    pairs = [(set(ours), set(theirs)) for ours, theirs in zip(found, wanted, strict=True)]
    hits = sum(len(ours & theirs) for ours, theirs in pairs)
    return 200 * hits / sum(len(ours) + len(theirs) for ours, theirs in pairs)


def multi_intent(data, split, encoder):
    yield "Set", "Micro-F1", "Rejection off", "Best intent only", "Given the true count"
    for name, read in MULTI_INTENT.items():
        scores = []
        for seed in SEEDS:
            dataset = read(data, split, seed)
            texts, wanted = zip(*dataset.queries, strict=True)
            with taught(dataset.train, encoder) as learner:
                answers = learner.predict_many(texts)
                unrejected = learner.predict_many(texts, threshold=0)
            ranked = [[entry.intent for entry in answer.ranking] for answer in answers]
            choices = (
                [answer.intents for answer in answers],
                [answer.intents for answer in unrejected],
                [names[:1] for names in ranked],
                [names[: len(right)] for names, right in zip(ranked, wanted, strict=True)],
            )
            scores.append([micro_f1(found, wanted) for found in choices])
        yield name, *map(mean, zip(*scores, strict=True))
