"""Slots through the public API: their spans, their effect on intents, and their cost."""

import random
import re
import string
from collections import defaultdict
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from time import perf_counter

from device_tests.benchmarks.slot_peer import crf_spans
from device_tests.benchmarks.slot_sets import drawn, hwu64, restaurants, snips
from edge_cll import Learner
from edge_cll.examples import Example
from edge_cll.formats.reading import read_examples

# Each set's reader, how many draws it has, and whether its F1 is the mean over its slots.
SETS = {
    "SNIPS, 10 an intent": (snips(10), 3, False),
    "SNIPS, 70 an intent": (snips(70), 3, False),
    "RESTAURANTS-8K, 64 rows": (restaurants(64), 1, True),
    "RESTAURANTS-8K, 256 rows": (restaurants(256), 1, True),
    "HWU64, 10 an intent": (hwu64, 3, False),
}
HERE = Path(__file__).parent
LONG_LIST = 100_000


def span_f1(found, queries, by_slot=False):
    counts = defaultdict(lambda: [0, 0])
    for ours, row in zip(found, queries, strict=True):
        wanted = {span[:3] for span in row.slots}
        for span in [*ours, *wanted]:
            count = counts[by_slot and span[0]]
            count[0] += span in ours and span in wanted
            count[1] += 1
    return 100 * mean(hits / spans for hits, spans in counts.values())


def taught(rows, encoder, path=None):
    learner = Learner(path, encoder=encoder)
    learner.learn_many(rows, method="dckpn")
    return learner


def found_spans(learner, row):
    """Those of the row's own intent. A command that is withheld has none."""
    answer = learner.predict(row.text, only=row.intents, threshold=0)
    return {(s.name, s.start, s.end) for command in answer.commands for s in command.slots}


def slots(data, split, encoder):
    has_peer = find_spec("sklearn_crfsuite") is not None
    yield "Set", "edge-cll", *(["A CRF an intent", "One shared CRF"] * has_peer)
    for name, (read, draws, by_slot) in SETS.items():
        scores = []
        for seed in range(draws):
            dataset = read(data, split, seed)
            with taught(dataset.train, encoder) as learner:
                found = [[found_spans(learner, row) for row in dataset.queries]]
            found += [
                crf_spans(dataset.train, dataset.queries, s) for s in (False, True) if has_peer
            ]
            scores.append([span_f1(each, dataset.queries, by_slot) for each in found])
        yield name, *map(mean, zip(*scores, strict=True))


def slots_and_intents(data, split, encoder):
    yield "Set", "Right intent, no marks", "With marks"
    for name in ("SNIPS, 10 an intent", "HWU64, 10 an intent"):
        read, draws, _ = SETS[name]
        scores = []
        for seed in range(draws):
            dataset = read(data, split, seed)
            versions = (_unmarked(dataset.train), dataset.train)
            scores.append([_right(rows, dataset.queries, encoder) for rows in versions])
        yield name, *map(mean, zip(*scores, strict=True))
    home = read_examples(HERE.parents[1] / "docs/home.yml")
    for part in re.split(r"(?m)^\[", (HERE / "misleading.txt").read_text(encoding="utf-8"))[1:]:
        name, *lines = part.splitlines()
        queries = [
            Example(text, (intent,)) for intent, text in (line.split(" ", 1) for line in lines)
        ]
        versions = (_unmarked(home), home)
        yield f"home.yml, {name[:-1]}", *(_right(rows, queries, encoder) for rows in versions)


def slot_speed(data, split, encoder):
    yield "Store", "Query, ms", "With slots", "And a long list", "Lesson, ms", "With slots"
    stores = {
        "SNIPS, 10 an intent": 10,
        "SNIPS, 70 an intent": 70,
        "SNIPS, a full memory": 100,
        "HWU64, 5 an intent": 5,
    }
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(2 * LONG_LIST)]
    values = [f"{one} {other}" for one, other in zip(words[::2], words[1::2], strict=True)]
    for name, shots in stores.items():
        dataset = (hwu64 if "HWU" in name else snips(300))(data, split, 0)
        rows, queries = (
            drawn(dataset.train, shots, 0),
            [row for row in dataset.queries if row.slots],
        )
        lesson = [row for row in queries if row.intents == queries[0].intents][:5]
        with TemporaryDirectory() as folder:
            versions = enumerate((_unmarked(rows), rows, rows))
            plain, marked, listed = (
                taught(own, encoder, Path(folder, f"{n}.db")) for n, own in versions
            )
            commonest = max(listed.slots(), key=lambda slot: len(slot.intents))
            listed.define_slot(commonest.name, values=values)
            texts = [row.text for row in queries if row.intents[0] in commonest.intents]
            asking = _times([each.predict for each in (plain, marked, listed)], texts * 2)
            lessons = [_lesson(plain, _unmarked(lesson)), _lesson(marked, lesson)]
            teaching = _times(lessons, range(9), undo=(plain, marked))
            for each in (plain, marked, listed):
                each.close()
        ratios = asking[1] / asking[0], asking[2] / asking[1]
        yield name, asking[0], *ratios, teaching[0], teaching[1] / teaching[0]


def _unmarked(rows):
    return [replace(row, slots=()) for row in rows]


def _right(rows, queries, encoder):
    with taught(rows, encoder) as learner:
        answers = learner.predict_many([row.text for row in queries])
    return 100 * mean(a.intents == [*row.intents] for a, row in zip(answers, queries, strict=True))


def _lesson(learner, rows):
    return lambda _: learner.learn_many(rows)


def _times(calls, arguments, undo=()):
    """Each call's median in ms. They take turns, so that a busy machine slows all alike."""
    times = [[] for _ in calls]
    for argument in arguments:
        for call, own in zip(calls, times, strict=True):
            start = perf_counter()
            call(argument)
            own.append(1000 * (perf_counter() - start))
        for learner in undo:
            learner.undo()
    return [median(own) for own in times]
