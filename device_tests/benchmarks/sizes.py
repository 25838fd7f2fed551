"""What edits cost in stores of many intents, and what teaching many rows costs."""

import json
import shutil
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean, median

from device_tests.benchmarks.datasets import clinc150, few_shot
from device_tests.benchmarks.growth import OPENERS
from edge_cll import Learner
from edge_cll.diagnostics.timing import run_command, seconds
from edge_cll.examples import Example
from edge_cll.model.predict import predict
from edge_cll.model.solver import solved
from edge_cll.teaching.create import prepare_encoder

ROOMS = ("", "kitchen", "garden", "office", "garage", "attic", "hall", "cellar", "porch", "shed")
INTENTS, TURNS, QUERIES = (150, 500, 1500), 3, 1000


def in_rooms(rows):
    """Each of CLINC's intents ten times, with a room's name in its sentences."""
    return [(f"{text} {room}", f"{name} {room}".strip()) for room in ROOMS for text, name in rows]


def edits(data, split, encoder):
    """Every example is in memory. The stores take turns, and each figure is a median."""
    measures = ("correct (s)", "MB", "rename (s)", "MB", "forget (s)", "MB", "predict (s)", "MB")
    yield "Intents", *measures, "A correction in a running program (s)"
    rows = in_rooms(few_shot(clinc150(data, split).train, 5, 0))
    name, figures = rows[0][1], defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for count in INTENTS:
            with Learner(Path(scratch, f"{count}.db"), memory=5 * count, encoder=encoder) as made:
                made.learn_many(rows[: 5 * count], method="dckpn")
        for _ in range(TURNS):
            for count in INTENTS:
                path = shutil.copy(Path(scratch, f"{count}.db"), Path(scratch, "copy.db"))
                taken = [
                    *run_command("correct", "--store", path, "some words", "--intent", name),
                    *run_command("rename", "--store", path, name, "another name"),
                    *run_command("forget", "--store", path, "some words", "--yes"),
                    *run_command("predict", "--store", path, "some words"),
                ]
                with Learner(path) as learner:
                    taken.append(seconds(learner.correct, "other words", "another name"))
                figures[count].append(taken)
    for count, turns in figures.items():
        yield count, *map(median, zip(*turns, strict=True))


def edits_against_whole(data, split, encoder):
    """A store of 500 intents gets its last ten, and ten corrections, one at a time."""
    yield "Queries", "The same intents, %", "Top-1, edited", "Top-1, solved whole"
    dataset = clinc150(data, split)
    rows, more = in_rooms(few_shot(dataset.train, 5, 0))[:2500], dataset.train[::1500]
    names = {name for _, name in rows}
    asked = [row for row in in_rooms(dataset.queries) if row[1] in names]
    asked = asked[:: len(asked) // QUERIES]
    with Learner(memory=3000, encoder=encoder) as learner:
        learner.learn_many(rows[:2450], method="dckpn")
        for start, (text, name) in zip(range(2450, 2500, 5), more, strict=True):
            learner.learn_many(rows[start : start + 5])
            learner.correct(text, name)
        edited = learner._store.current()
    whole = replace(edited, knowledge=solved(edited.encoder, edited.setup, edited.knowledge))
    answers = [predict(state, [text for text, _ in asked]) for state in (edited, whole)]
    same = mean(one.intents == other.intents for one, other in zip(*answers, strict=True))
    right = (
        mean(answer.ranking[0].intent == name for answer, (_, name) in zip(own, asked, strict=True))
        for own in answers
    )
    yield len(asked), 100.0 * same, *(100.0 * share for share in right)


def many_rows(data, split, encoder):
    """A row is one of CLINC's after an opener. Every tenth is encoded alone, before and after."""
    yield "Rows", "Teaching (s)", "Its peak (MB)", "Encoding alone (s)", "Ratio"
    rows = [
        (f"{opener} {t}", name) for opener in OPENERS for t, name in clinc150(data, split).train
    ]
    alone = prepare_encoder(encoder or "default").encoder
    sample = [Example(text, (name,)) for text, name in rows[::10]]
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "rows.json")
        file.write_text(json.dumps(rows), encoding="utf-8")
        new = ["--store", Path(scratch, "store.db"), "--encoder", encoder or "default"]
        encoding = seconds(alone.encode_examples, sample[::2])
        taken, peak = run_command("learn", *new, "--from", file)
        encoding = 10 * (encoding + seconds(alone.encode_examples, sample[1::2]))
    yield len(rows), taken, peak, encoding, taken / encoding
