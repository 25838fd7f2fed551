"""Readers of the public sets with slots. Rows are `Example`s with their spans."""

import gzip
import json
import random
from collections import defaultdict

from device_tests.benchmarks.datasets import Dataset
from edge_cll.examples import Example, Span

VALIDATION_ROWS = 1200


def read_marked(data, name):
    """A row of no intent gets one, since RESTAURANTS-8K has none."""
    with gzip.open(data / f"slots/{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    return [
        Example(
            row["text"],
            tuple(row["intents"]) or ("booking",),
            slots=tuple(Span(span["name"], span["start"], span["end"]) for span in row["slots"]),
        )
        for row in rows
        if row["text"].strip()
    ]


def snips(shots):
    def read(data, split, seed):
        pool = read_marked(data, "snips/train_small")
        return Dataset(drawn(pool, shots, seed), _queries(data, "snips", split, pool))

    return read


def restaurants(size):
    def read(data, split, seed):
        subsets = [row for n in (64, 256) for row in read_marked(data, f"restaurants8k/train_{n}")]
        train = read_marked(data, f"restaurants8k/train_{size}")
        return Dataset(
            list(map(_teachable, train)), _queries(data, "restaurants8k", split, subsets)
        )

    return read


def hwu64(data, split, seed):
    spare = _queries(data, "hwu64", "validation", [])
    texts = {row.text for row in spare}
    pool = [row for row in read_marked(data, "hwu64/train") if row.text not in texts]
    return Dataset(
        drawn(pool, 10, seed), spare if split != "test" else read_marked(data, "hwu64/test")
    )


def drawn(rows, shots, seed):
    groups, rng = defaultdict(list), random.Random(seed)
    for row in rows:
        groups[row.intents].append(_teachable(row))
    return [row for own in groups.values() for row in rng.sample(own, min(shots, len(own)))]


def _queries(data, name, split, taught):
    """The test rows, or training rows that are not among those that may be `taught`."""
    if split == "test":
        return read_marked(data, f"{name}/test")
    texts = {row.text for row in taught}
    spare = [row for row in read_marked(data, f"{name}/train") if row.text not in texts]
    return random.Random(0).sample(spare, VALIDATION_ROWS)


def _teachable(row):
    """Of two spans that overlap, the first is taught. A query is scored on all of its own."""
    spans = []
    for span in sorted(row.slots, key=lambda span: span.start):
        if row.text[span.start : span.end].strip() and not (spans and span.start < spans[-1].end):
            spans.append(span)
    return Example(row.text, row.intents, slots=tuple(spans))
