"""The SCN paper's three benchmarks and some small sets, each as tasks of new intents."""

import random
import re
from collections import Counter
from itertools import pairwise

from device_tests.benchmarks import datasets
from device_tests.benchmarks.datasets import Dataset, by_intent
from device_tests.benchmarks.multi_intent_sets import read_agif

TASKS = 10


def clinc(data, split):
    return [datasets.clinc150(data, split)]


def banking_ml(data, split):
    home = datasets.hwu64(data, split)
    frequent = _most_frequent(datasets.hwu64(data, "test").train, 57)
    liu57 = Dataset(*(_only(rows, frequent) for rows in (home.train, home.queries)))
    return [datasets.banking77(data, split), datasets.mcid(data, split), liu57]


def stack_sha(data, split):
    def agif(folder, name):
        rows = read_agif(data / folder / f"{name}.txt")
        return [(text, intents[0]) for text, intents in rows if len(intents) == 1]

    asked = "test" if split == "test" else "dev"
    snips = Dataset(*(agif("snips/agif/data/SNIPS", name) for name in ("train", asked)))
    atis = [row for name in ("train", "dev", "test") for row in agif("atis/data/ATIS", name)]
    bots = [read(data, "test") for read in datasets.HINT3.values()]
    # A row without one plain letter cannot be taught.
    hint3 = [
        row for bot in bots for row in bot.train + bot.queries if re.search("[A-Za-z]", row[0])
    ]
    cut = [_three_one_one(rows, count, split) for rows, count in ((hint3, 15), (atis, 8))]
    return [datasets.stackoverflow(data, split), snips, *cut]


STREAMS = {"CLINC": clinc, "Banking-ML": banking_ml, "Stack-SHA": stack_sha}
# Text that the encoder reads badly
SMALL_SETS = {**datasets.HINT3, "M-CID": datasets.mcid, "carbon-bot": datasets.carbon_bot}


def read_tasks(name, data, split, count=TASKS):
    """The intents in one fixed random order, shared out evenly among `count` tasks."""
    sets = STREAMS[name](data, split) if name in STREAMS else [SMALL_SETS[name](data, split)]
    train = [row for each in sets for row in each.train]
    queries = [row for each in sets for row in each.queries]
    intents = list(by_intent(train))
    random.Random(0).shuffle(intents)
    edges = [len(intents) * task // count for task in range(count + 1)]
    groups = (set(intents[start:end]) for start, end in pairwise(edges))
    outside = [text for each in sets for text in each.outside]
    return [Dataset(_only(train, group), _only(queries, group), outside) for group in groups]


def _three_one_one(rows, count, split):
    """The `count` most frequent intents, split 3:1:1 after dropping repeated sentences."""
    rng, train, queries = random.Random(0), [], []
    distinct = list({text.lower(): (text, name) for text, name in rows}.values())
    for group in by_intent(_only(distinct, _most_frequent(distinct, count))).values():
        rng.shuffle(group)
        fifth = len(group) // 5
        queries += group[:fifth] if split == "test" else group[fifth : 2 * fifth]
        train += group[2 * fifth :]
    return Dataset(train, queries)


def _most_frequent(rows, count):
    return {name for name, _ in Counter(name for _, name in rows).most_common(count)}


def _only(rows, intents):
    return [row for row in rows if row[1] in intents]
