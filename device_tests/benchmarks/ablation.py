"""What each hand-set part of the read-out is worth: every store is solved again without it."""

import random
from contextlib import nullcontext
from dataclasses import replace
from statistics import mean
from unittest.mock import patch

import numpy as np

from device_tests.benchmarks import datasets
from device_tests.benchmarks.datasets import HINT3, SINGLE_INTENT, by_intent, few_shot
from device_tests.benchmarks.multi_intent import micro_f1
from device_tests.benchmarks.multi_intent_sets import MULTI_INTENT
from edge_cll.arguments import as_example
from edge_cll.examples import Example
from edge_cll.model import choice, ridge, solver
from edge_cll.model.predict import predict
from edge_cll.model.settings import DEFAULT
from edge_cll.model.state import Knowledge, Snapshot
from edge_cll.teaching import memory
from edge_cll.teaching.create import prepare_encoder
from edge_cll.teaching.memory import remember

MOST_QUERIES = 1000
SMALL_TALK = {"greeting", "goodbye", "thank_you", "yes", "no", "maybe"}
# Each row gives settings that take its part out, or a module's constant with such a value.
WITHOUT = {
    "Nothing": {},
    "Blending each example with its intent's name": {"augmentation": "none"},
    "Not blending for large intents": {"augment_up_to": float("inf")},
    "Plain examples and names, beside their blends": {"plain_anchors": False},
    "More weight for an average of more examples": {"centroid_power": 0},
    "More weight for a correction": {"correction_weight": 1},
    "Background sentences, as examples of no intent": {"give_way": -2},
    "Leaving out background that is like an example": {"give_way": 2},
    "The kernel's sharpness, against a quarter of it": {"sharpness": 0.5},
    "The ridge penalty, against a tenth of it": {"ridge": 0.02},
    "Rewarding shared tokens": {"token_weight": 0},
    "More weight for rare tokens": (
        ridge,
        "_rarity",
        lambda holders, _: np.ones(len(holders), np.float32),
    ),
    "Scaling scores down for large intents": {"scarcity": 0},
    "The cap on that scaling": {"plenty": float("inf")},
    "Raising all scores again after that scaling": {"lift": 0},
    "A bonus for intents beside much-corrected ones": {"crowding": 0},
    "Counting only much larger intents for that bonus": (ridge, "_OUTNUMBERED", 0),
    "Scoring each clause": {"clause_weight": 0},
    "Less for a clause that a rival intent wins": {"rival_weight": 0},
    "Higher scores for several intents at once": (choice, "SHARED_GAIN", 1.0),
    "The least score of a second intent": (choice, "CONTENDER", -1.0),
}


class Remembering:
    """An encoder that works out each query's token vectors once."""

    def __init__(self, encoder):
        self._encoder, self._states = encoder, {}

    def __getattr__(self, name):
        return getattr(self._encoder, name)

    def read(self, sentences, spared=None):
        unseen = list({ids for ids in sentences if ids not in self._states})
        for row, *states in self._encoder.read(unseen, spared):
            self._states[unseen[row]] = states
        return ((row, *self._states[ids]) for row, ids in enumerate(sentences))


class Trial:
    """A store's lessons, and its questions: each a column, a measure and labelled rows."""

    def __init__(self, prepared, lessons, questions, memory=500):
        self.questions, self._encoder = questions, Remembering(prepared.encoder)
        self._setup, self._memories = replace(prepared.setup, memory=memory), {}
        self._lessons = [self._encoder.encode_examples(list(map(as_example, r))) for r in lessons]

    def figures(self, settings):
        knowledge = solver.solved(self._encoder, self._setup, self._memory(settings), settings)
        now, answers = Snapshot(None, self._setup, knowledge, self._encoder), {}
        for name, measure, rows in self.questions:
            if id(rows) not in answers:
                answers[id(rows)] = predict(now, [text for text, _ in rows])
            yield name, measure(answers[id(rows)], [label for _, label in rows])

    def _memory(self, settings):
        """Only the blended anchors change it, since they take room from the centroids."""
        key = settings.augmentation, settings.augment_up_to
        if key not in self._memories:
            knowledge = Knowledge()
            with patch.object(memory, "DEFAULT", settings):
                for batch in self._lessons:
                    knowledge = remember(self._encoder, self._setup, knowledge, batch).knowledge
            self._memories[key] = knowledge
        return self._memories[key]


def ablation(data, split, encoder):
    prepared = prepare_encoder(encoder or "default")
    trials = [*_few_shot_trials(data, split, prepared), *_uneven_trials(data, split, prepared)]
    columns = list(dict.fromkeys(name for trial in trials for name, _, _ in trial.questions))
    yield "Without", *columns
    for part, change in WITHOUT.items():
        is_constant = isinstance(change, tuple)
        settings = DEFAULT if is_constant else replace(DEFAULT, **change)
        with patch.object(*change) if is_constant else nullcontext():
            figures = [pair for trial in trials for pair in trial.figures(settings)]
        yield part, *(mean(value for name, value in figures if name == each) for each in columns)


def _top_one(answers, labels):
    return 100 * np.mean([a.ranking[0].intent == b for a, b in zip(answers, labels, strict=True)])


def _right(answers, labels):
    """Exactly the label at the default threshold, or no intent where the label is None."""
    wanted = [[label] if label else [] for label in labels]
    return 100 * np.mean([a.intents == b for a, b in zip(answers, wanted, strict=True)])


def _micro_f1(answers, labels):
    return micro_f1([answer.intents for answer in answers], labels)


def _some(rows, most=MOST_QUERIES):
    return random.Random(0).sample(rows, min(len(rows), most))


def _among(rows, intents):
    return [row for row in rows if row[1] in intents]


def _few_shot_trials(data, split, prepared):
    for name, read in (SINGLE_INTENT | HINT3 | {"M-CID": datasets.mcid}).items():
        dataset = read(data, split)
        rows = _some(dataset.queries)
        questions = [("Top-1" if name in SINGLE_INTENT else "Distant", _top_one, rows)]
        if name in SINGLE_INTENT:
            questions.append(("Right", _right, rows))
        if dataset.outside:
            questions.append(("Rejected", _right, [(text, None) for text in dataset.outside]))
        yield Trial(prepared, [few_shot(dataset.train, 5, 0)], questions)
    for read in MULTI_INTENT.values():
        dataset = read(data, split, 0)
        yield Trial(
            prepared, [dataset.train], [("Several", _micro_f1, _some(dataset.queries, 400))]
        )


def _uneven_trials(data, split, prepared):
    rng, clinc = random.Random(0), datasets.clinc150(data, split)
    for seed in range(3):
        taught = _among(few_shot(clinc.train, 3, seed), SMALL_TALK)
        asked = _among(clinc.queries, SMALL_TALK)
        yield Trial(prepared, [taught], [("Small talk", _right, asked)])

    # As crowded as all of CLINC150 in the default memory, in half the time.
    half = set(rng.sample(list(by_intent(clinc.train)), 75))
    questions = [("All rows", _top_one, _among(clinc.queries, half))]
    yield Trial(prepared, [_among(clinc.train, half)], questions, memory=250)

    for dataset, count in (
        (datasets.banking77(data, split), 30),
        (datasets.stackoverflow(data, split), 5),
    ):
        intents = set(by_intent(dataset.train))
        large = set(rng.sample(sorted(intents), count))
        lessons = [
            _among(few_shot(dataset.train, 5, 0), intents - large),
            _among(dataset.train, large),
        ]
        questions = [
            ("Small intents", _right, _some(_among(dataset.queries, intents - large), 500)),
            ("Large intents", _right, _some(_among(dataset.queries, large), 500)),
        ]
        yield Trial(prepared, lessons, questions)

    intents = rng.sample(list(by_intent(clinc.train)), 50)
    first = _among(few_shot(clinc.train, 5, 0), intents)
    pool = [row for row in _among(clinc.train, intents[:25]) if row not in first]
    fixes = [Example(text, (label,), True) for text, label in rng.sample(pool, 1500)]
    others = _among(clinc.queries, intents[25:])
    batches = [fixes[start : start + 100] for start in range(0, len(fixes), 100)]
    questions = [
        ("Beside corrections", _right, others),
        ("Rejected", _right, [(text, None) for text in clinc.outside]),
    ]
    yield Trial(prepared, [first, *batches], questions)

    # A user's own wording: each sentence is corrected to an intent that it does not suggest.
    odd = [(text, rng.choice(intents[:25])) for text, _ in rng.sample(others, 40)]
    asked = [(form, label) for text, label in odd for form in _reworded(text)]
    fixes = [Example(text, (label,), True) for text, label in odd]
    yield Trial(prepared, [first, fixes], [("Reworded", _right, asked)])


def _reworded(text):
    words = text.split()
    return [f"hey, one more thing: {text}", " ".join(words[len(words) // 3 :])]
