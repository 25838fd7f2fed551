"""Personal layers in Python, Node, Chromium and Java: whether they agree, and what they cost."""

import json
import random
from functools import partial
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from device_tests.benchmarks.datasets import by_intent, clinc150, few_shot
from device_tests.benchmarks.slot_sets import drawn, hwu64
from device_tests.clients import Java, JavaScript, java_layers
from device_tests.clients.python_layers import commands_of, play_profile
from edge_cll import Learner
from edge_cll.examples import Example
from edge_cll.formats.writing import examples_text
from edge_cll.markup import marked_up

QUERIES, LESSONS, TIMED_QUERIES = 1000, 10, 150
ROOMS = ("", "kitchen", "garden", "office", "garage", "attic", "hall", "cellar", "porch", "shed")


def _clients(folder):
    js, java = JavaScript(folder / "js"), Java(folder / "java")
    return {
        "Node": partial(js.play, "node"),
        "Chromium": partial(js.play, "chromium"),
        "Java": partial(java_layers.play, java),
    }


def _base(folder, rows, encoder):
    """Return the paths of a store that was taught the rows, and of its bundle, and that's size."""
    folder.mkdir()
    intents = len({row.intents for row in rows})
    with Learner(folder / "store.db", encoder=encoder, memory=max(500, intents)) as learner:
        learner.learn_many(rows, method="dckpn")
        size = learner.export(folder / "bundle").size
    return folder / "store.db", folder / "bundle", size / 1e6


def _clinc(data, split):
    dataset = clinc150(data, split)
    rows = [Example(text, (name,)) for text, name in few_shot(dataset.train, 5, 0)]
    return rows, [Example(text, (name,)) for text, name in dataset.queries]


def _hwu(data, split):
    dataset = hwu64(data, split, 0)
    return drawn(dataset.train, 5, 0), dataset.queries


def layer_agreement(data, split, encoder):
    """The lessons: twenty intents, examples for five shipped ones, corrections, and forgetting."""
    with TemporaryDirectory() as scratch:
        clients = _clients(Path(scratch))
        yield "Set", *clients, "All four"
        for name, read in {"CLINC150": _clinc, "HWU64, with slots": _hwu}.items():
            (rows, queries), rng = read(data, split), random.Random(0)
            intents = rng.sample(sorted({row.intents for row in rows}), 25)
            own, extended = intents[:20], intents[20:]
            queries = rng.sample(queries, QUERIES + 30)
            shipped = [row for row in rows if row.intents not in own]
            store, bundle, _ = _base(Path(scratch, name), shipped, encoder)
            steps = [_lesson(rows, intent, 5) for intent in own]
            steps += [_lesson(queries, intent, 2) for intent in extended]
            steps += [["correct", row.text, list(rng.choice(intents))] for row in queries[:20]]
            steps += [["learn", None, [row.text for row in queries[20:30]]]]
            steps += [["forget", {"intent": own[0][0]}], ["forget", queries[20].text]]
            steps = [step for step in steps if step[-1]]
            steps += [["predict", row.text] for row in queries[30:]]
            plays = [play_profile(store, steps), *(c(bundle, steps) for c in clients.values())]
            wanted, *found = ([commands_of(s["result"]) for s in p[-QUERIES:]] for p in plays)
            same = [[a == b for a, b in zip(each, wanted, strict=True)] for each in found]
            yield name, *(100.0 * mean(e) for e in (*same, map(all, zip(*same, strict=True))))


def layer_speed(data, split, encoder):
    """The layer has twenty of HWU64's intents, with five examples each."""
    columns = ("A query, ms", "With a layer", "A lesson, in queries", "A lesson, ms")
    yield "Base", "Bundle, MB", "Layer", "Client", *columns
    dataset = clinc150(data, split)
    few, marked = few_shot(dataset.train, 5, 0), _hwu(data, split)[0]
    texts = [text for text, _ in random.Random(0).sample(dataset.queries, TIMED_QUERIES)]
    intents = random.Random(0).sample(sorted({row.intents for row in marked}), 21)
    layers = {"With slots": marked, "Plain": [Example(row.text, row.intents) for row in marked]}
    with TemporaryDirectory() as scratch:
        clients = _clients(Path(scratch))
        for rooms, kinds in ((ROOMS[:1], list(layers)), (ROOMS, ["Plain"])):
            rows = [
                Example(f"{t} {r}".strip(), (f"{n} {r}".strip(),)) for r in rooms for t, n in few
            ]
            size = len(by_intent(few)) * len(rooms)
            store, bundle, megabytes = _base(Path(scratch, str(size)), rows, encoder)
            plays = {"Python": partial(play_profile, store)}
            plays |= {name: partial(play, bundle) for name, play in clients.items()}
            for kind in kinds:
                for name, play in plays.items():
                    yield size, megabytes, kind, name, *_costs(play, layers[kind], intents, texts)


def _costs(play, rows, intents, texts):
    """A fifth of the queries are of the layer's intents.

    Queries with and without the layer take turns with each other and with the lessons, so that a
    busy machine slows all alike. The first round is not timed.
    """
    last, *first = intents
    texts = [*texts, *[f"{row.text} now" for row in rows if row.intents in first][::3]]
    random.Random(0).shuffle(texts)
    steps = [["learnFrom", examples_text([row for row in rows if row.intents in first], "jsonl")]]
    for turn in range(LESSONS + 1):
        steps += [[kind, t] for t in texts[turn % 5 :: 5] for kind in ("without", "predict")]
        steps += [_lesson(rows, last, 5), ["forget", {"intent": last[0]}]]
    timed = list(zip(steps, _times(play(steps)), strict=True))[len(steps) // (LESSONS + 1) :]
    query, layered, lesson = (
        median(ms for step, ms in timed if step[0] == kind)
        for kind in ("without", "predict", "learn")
    )
    return query, layered / query, lesson / query, lesson


def _lesson(rows, intents, count):
    return ["learn", list(intents), [marked_up(r) for r in rows if r.intents == intents][:count]]


def _times(played):
    if failed := [step for step in played if "error" in step]:
        raise RuntimeError(json.dumps(failed[0]))
    return [step["ms"] for step in played]
