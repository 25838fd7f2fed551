"""Readers of the public sets with several intents an utterance. Rows are (text, intents)."""

import json
import random

from device_tests.benchmarks.datasets import Dataset, few_shot
from edge_cll.dckpn.episodes import Episode, covering
from edge_cll.examples import Example

NLUPP_FOLDS = {"train": range(2), "validation": range(2, 6), "test": range(6, 20)}


def mixsnips(data, split, seed):
    return _mixed(data, "snips/agif/data/SNIPS", "mixsnips/data/MixSNIPS_clean", split, seed)


def mixatis(data, split, seed):
    return _mixed(data, "atis/data/ATIS", "mixatis/data/MixATIS_clean", split, seed)


def nlupp(domain):
    """Taught about five rows an intent from the training folds, which hold multi-intent rows."""

    def read(data, split, seed):
        def folds(part):
            paths = [data / f"nlupp/nlupp/data/{domain}/fold{n}.json" for n in NLUPP_FOLDS[part]]
            rows = [row for path in paths for row in json.loads(path.read_bytes())]
            return [(row["text"], tuple(row["intents"])) for row in rows if row.get("intents")]

        support = covering([Example(*row) for row in folds("train")], 5, random.Random(seed))
        return Dataset([(row.text, row.intents) for row in support], folds(split))

    return read


MULTI_INTENT = {
    "MixSNIPS": mixsnips,
    "MixATIS": mixatis,
    "NLU++ banking": nlupp("banking"),
    "NLU++ hotels": nlupp("hotels"),
}


def read_episodes(path):
    """A file of Hou et al. 2021: StanfordLU's or TourSG's, with or without a second list level."""
    episodes = []
    for listed in json.loads(path.read_bytes()).values():
        for item in listed:
            for episode in item if isinstance(item, list) else [item]:
                support, queries = (_episode_rows(episode[part]) for part in ("support", "query"))
                episodes.append(Episode(support, queries))
    return episodes


def _episode_rows(part):
    pairs = zip(part["seq_ins"], part["labels"], strict=True)
    return [Example(" ".join(tokens), tuple(dict.fromkeys(labels))) for tokens, labels in pairs]


def _mixed(data, single, joined, split, seed):
    """Taught five single-intent rows an intent, and asked the joined ones."""
    train = [row for row in read_agif(data / single / "train.txt") if len(row[1]) == 1]
    queries = read_agif(data / joined / ("test.txt" if split == "test" else "dev.txt"))
    return Dataset(few_shot(train, 5, seed), queries)


def read_agif(path):
    rows = []
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        *tokens, intents = block.strip().split("\n")
        text = " ".join(line.split()[0] for line in tokens)
        rows.append((text, tuple(dict.fromkeys(intents.strip().split("#")))))
    return rows
