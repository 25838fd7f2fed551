"""Whether a learner acts only when asked: negation, mentions, near misses and a growing store."""

import gzip
import json
import random
from collections import defaultdict
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from device_tests.benchmarks.datasets import SINGLE_INTENT, by_intent, clinc150, few_shot
from device_tests.benchmarks.single_intent import SEEDS, SHOTS, taught
from edge_cll.model.withholding import Judge

# Model-written, with a line for each intent. Nothing may be trained on either half.
COMMANDS = Path(__file__).with_name("commands.jsonl")
NEGATED = {"CLINC150": "clinc150", "Banking77": "banking77", "HWU64": "hwu64"}
NEAR_MISSES = {
    "CLINC150 banking": "clinc-banking",
    "CLINC150 credit cards": "clinc-credit-cards",
    "Banking77": "banking77",
}
FIRST_INTENTS = 10
REPORTED_EDITS = (0, 100, 370)
# The shares of edits that add an intent and that add examples. The rest are corrections.
NEW_INTENTS, LESSONS = 0.1, 0.5


def negated(data, split, encoder):
    """A negated row is right if it does not get the intent of the row that it was made from."""
    yield "Set", "Not given the original intent"
    for name, folder in NEGATED.items():
        train = labelled(read_part(data / "negated" / folder, "train_5"))
        rows = read_part(data / "negated" / folder, split)
        with taught(train, encoder) as learner:
            answers = learner.predict_many([row["text"] for row in rows])
        pairs = zip(rows, answers, strict=True)
        yield name, _percent(row["original_intent"] not in answer.intents for row, answer in pairs)


def commands(split, encoder):
    """Each domain is a store, taught with three plain commands an intent."""
    yield "Sentences", "Rows", "Right"
    domains = defaultdict(list)
    for line in COMMANDS.read_text(encoding="utf-8").splitlines():
        intent = json.loads(line)
        if intent["split"] == split:
            domains[intent["domain"]].append(intent)

    marks = defaultdict(list)
    for intents in domains.values():
        train = [(text, intent["intent"]) for intent in intents for text in intent["examples"]]
        with taught(train, encoder) as learner:
            for intent in intents:
                for answer in learner.predict_many(intent["wanted"]):
                    marks["Wanted commands that fire"].append(intent["intent"] in answer.intents)
                    marks["The same, with no other intent"].append(
                        answer.intents == [intent["intent"]]
                    )
                for kind, title in (
                    ("prohibited", "Prohibitions that fire nothing"),
                    ("mentioned", "Mentions that fire nothing"),
                    ("other", "Other verbs and things that fire nothing"),
                ):
                    answers = learner.predict_many(intent[kind])
                    marks[title] += [not answer.intents for answer in answers]
    for title, right in marks.items():
        yield title, len(right), _percent(right)


def near_misses(data, split, encoder):
    """A store has most intents of one domain, and should reject those that it was not taught."""
    yield "Set", "Right", "Untaught intents rejected", "Mean of both", "Other topics rejected"
    for name, folder in NEAR_MISSES.items():
        train = labelled(read_part(data / "near-misses" / folder, "train"))
        rows = read_part(data / "near-misses" / folder, split)
        marks = defaultdict(list)
        for seed in SEEDS:
            with taught(few_shot(train, SHOTS, seed), encoder) as learner:
                answers = learner.predict_many([row["text"] for row in rows])
            for row, answer in zip(rows, answers, strict=True):
                marks[row.get("oos") or "taught"].append(answer.intents[:1] == row["intents"])
        right, rejected = _percent(marks["taught"]), _percent(marks["id"])
        yield name, right, rejected, (right + rejected) / 2, _percent(marks["ood"])


def stance_losses(data, split, encoder):
    """An in-scope query is lost if it gets its intent only when stance is not read."""
    yield "Set", "Right", "Lost to stance"
    for name, read in SINGLE_INTENT.items():
        dataset, right, lost = read(data, split), [], []
        texts = [text for text, _ in dataset.queries]
        for seed in SEEDS:
            with taught(few_shot(dataset.train, SHOTS, seed), encoder) as learner:
                answers = learner.predict_many(texts)
                with patch.object(Judge, "revised", lambda judge, plain, _: plain):
                    by_topic = learner.predict_many(texts)
            for (_, label), answer, plain in zip(dataset.queries, answers, by_topic, strict=True):
                right.append(answer.intent == label)
                lost.append(label in plain.intents and label not in answer.intents)
        yield name, _percent(right), _percent(lost)


def growing_rejection(data, split, encoder):
    """A CLINC150 store gains intents, examples and corrections, most of them for a few intents."""
    yield "Edits", "Intents", "Examples", "In-scope correct", "Out-of-scope rejected"
    dataset, rng = clinc150(data, split), random.Random(0)
    unused = {
        name: [text for text, _ in rng.sample(rows, len(rows))]
        for name, rows in by_intent(dataset.train).items()
    }
    order = rng.sample(list(unused), len(unused))
    names = order[:FIRST_INTENTS]

    def take(name, count):
        texts, unused[name] = unused[name][:count], unused[name][count:]
        return [(text, name) for text in texts]

    def edit(learner):
        kind = rng.random()
        if kind < NEW_INTENTS:
            names.append(order[len(names)])
            learner.learn_many(take(names[-1], rng.randint(2, 6)))
            return
        with_rows = [name for name in names if unused[name]]
        [name] = rng.choices(with_rows, [1 / (rank + 2) for rank in range(len(with_rows))])
        if kind < NEW_INTENTS + LESSONS:
            learner.learn_many(take(name, rng.randint(1, 8)), method="dckpn")
        else:
            [(text, _)] = take(name, 1)
            learner.correct(text, name)

    with taught([row for name in names for row in take(name, SHOTS)], encoder) as learner:
        for edits in range(REPORTED_EDITS[-1] + 1):
            if edits:
                edit(learner)
            if edits in REPORTED_EDITS:
                inside = [row for row in dataset.queries if row[1] in names]
                correct = _percent(learner.predict(text).intent == label for text, label in inside)
                rejected = _percent(
                    not each.intents for each in learner.predict_many(dataset.outside)
                )
                examples = sum(intent.taught for intent in learner.intents())
                yield edits, len(names), examples, correct, rejected


def read_part(folder, part):
    """Return the rows of one gzipped file of JSON lines. Validation rows are in `dev`."""
    name = "dev" if part == "validation" else part
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def labelled(rows):
    return [(row["text"], row["intents"][0]) for row in rows if row["intents"]]


def _percent(marks):
    return 100.0 * mean(marks)
