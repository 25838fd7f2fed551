"""Readers of the public sets, each in its own folder as docs/benchmarks.md lays them out."""

import csv
import json
import random
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

from edge_cll.formats.reading import read_examples

VALIDATION_ROWS = 20
NO_HINT = "NO_NODES_DETECTED"


@dataclass(frozen=True)
class Dataset:
    """Rows are (text, intent). `outside` holds queries that belong to no intent."""

    train: list
    queries: list
    outside: list = field(default_factory=list)


def clinc150(data, split):
    parts = json.loads((data / "clinc150/data/data_full.json").read_bytes())
    outside = parts["oos_test"] if split == "test" else parts["oos_val"] + parts["oos_train"]
    queries = parts["test" if split == "test" else "val"]
    return Dataset(
        [tuple(row) for row in parts["train"]],
        [tuple(row) for row in queries],
        [text for text, _ in outside],
    )


def banking77(data, split):
    def read(name):
        rows = _table(data / "banking77/banking_data" / name)
        return [(row["text"], row["category"]) for row in rows]

    return _without_validation_split(read("train.csv"), read("test.csv"), split)


def hwu64(data, split):
    root = data / "liu57/CrossValidation/autoGeneFromRealAnno/autoGene_2018_03_22-13_01_25_169"

    def read(folder):
        paths = sorted((root / "CrossValidation/KFold_1" / folder).glob("*.csv"))
        if not paths:
            raise FileNotFoundError(2, "No such file or directory", str(root))
        rows = [row for path in paths for row in _table(path, delimiter=";")]
        labelled = [(row["answer_from_anno"], f"{row['scenario']}_{row['intent']}") for row in rows]
        return [row for row in labelled if row[0].strip()]

    return _without_validation_split(read("trainset"), read("testset/csv"), split)


def stackoverflow(data, split):
    def read(name):
        rows = _table(data / f"stackoverflow/data/stackoverflow/{name}.tsv", delimiter="\t")
        return [(row["text"], row["label"]) for row in rows]

    return Dataset(read("train"), read("test" if split == "test" else "dev"))


def mcid(data, split):
    def read(name):
        path = data / f"mcid/data/mcid/original/en/{name}.tsv"
        rows = _table(path, fieldnames=["text", "label"], delimiter="\t", quoting=csv.QUOTE_NONE)
        return [(row["text"], row["label"].strip().removeprefix("intent:")) for row in rows]

    return Dataset(read("train"), read("test" if split == "test" else "eval"))


def hint3(bot, data, split):
    """One chatbot of version 1, without its out-of-scope queries."""

    def read(name):
        rows = _table(data / f"hint3/dataset/v1/{name}/{bot}_{name}.csv")
        return [(row["sentence"], row["label"]) for row in rows if row["label"] != NO_HINT]

    return _without_validation_split(read("train"), read("test"), split)


def carbon_bot(data, split):
    """A random fifth of the distinct messages is for testing, and a fifth of the rest validates."""
    examples = read_examples(data / "carbon-bot/nlu.yml")
    # A row without one plain letter cannot be taught.
    usable = (row for row in examples if len(row.intents) == 1 and re.search("[A-Za-z]", row.text))
    rows = list({row.text.lower(): (row.text, row.intents[0]) for row in usable}.values())
    random.Random(0).shuffle(rows)
    for _ in range(1 if split == "test" else 2):
        queries, rows = rows[: len(rows) // 5], rows[len(rows) // 5 :]
    return Dataset(rows, queries)


SINGLE_INTENT = {"CLINC150": clinc150, "Banking77": banking77, "HWU64": hwu64}
HINT3 = {bot: partial(hint3, bot) for bot in ("curekart", "powerplay11", "sofmattress")}


def by_intent(rows):
    groups = defaultdict(list)
    for row in rows:
        groups[row[1]].append(row)
    return dict(sorted(groups.items()))


def few_shot(rows, shots, seed):
    """`shots` random rows of each intent."""
    rng = random.Random(seed)
    groups = by_intent(rows).values()
    return [row for group in groups for row in rng.sample(group, min(shots, len(group)))]


def _without_validation_split(train, test, split):
    """Where the publisher gives no validation split, one is set aside from the training rows."""
    if split == "test":
        return Dataset(train, test)
    rng = random.Random(0)
    kept, held = [], []
    for group in by_intent(train).values():
        rng.shuffle(group)
        count = min(VALIDATION_ROWS, len(group) // 2)
        held += group[:count]
        kept += group[count:]
    return Dataset(kept, held)


def _table(path, **options):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **options))
