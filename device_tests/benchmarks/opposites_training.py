"""What training gains on the opposites, whose three examples an intent leave none to set aside."""

from dataclasses import replace
from statistics import mean

from device_tests.benchmarks.opposites import labelled, read_pairs
from edge_cll.encoder.encoder import Encoder
from edge_cll.encoder.tuning import Trainable
from edge_cll.examples import Example
from edge_cll.model.predict import predict
from edge_cll.model.solver import solved
from edge_cll.model.state import Knowledge, Snapshot
from edge_cll.scn.drift import fit_drift
from edge_cll.scn.settings import DEFAULT
from edge_cll.teaching.create import prepare_encoder
from edge_cll.teaching.memory import remember
from edge_cll.teaching.options import Route
from edge_cll.teaching.scn_course import plan_course
from edge_cll.teaching.scn_update import Update, _train


def opposites_training(data, split, encoder):
    yield "Depth", "Top-1 among all intents"
    pairs, start = read_pairs(split), prepare_encoder(encoder or "default")
    examples = [
        Example(text, (name,)) for pair in pairs for text, name in labelled(pair, "examples")
    ]
    queries = [row for pair in pairs for row in labelled(pair, "queries")]
    rows, weights = start.encoder.encode_examples(examples), Trainable(start.weights, {})
    taught = remember(start.encoder, start.setup, Knowledge(), rows).knowledge
    state = Snapshot(None, start.setup, solved(start.encoder, start.setup, taught), start.encoder)
    yield "No training", _accuracy(state, queries)
    course = plan_course(start.setup, Knowledge(), state.knowledge, rows)
    for depth in ("adapter", "top", "full"):
        route = Route(depth, "cpu", "as asked")
        _, trained, vectors = _train(course, weights, route, DEFAULT, 3600, lambda line: None)
        tuning = weights.tuned(trained)
        tuned = Encoder(lambda tuning=tuning: weights.running(tuning))
        update = Update(route, tuned, tuning, fit_drift(course.rows, vectors, True), {})
        lesson = update.teach(start.setup, Knowledge(), rows)
        state = replace(state, setup=lesson.setup, knowledge=lesson.knowledge, encoder=tuned)
        yield depth, _accuracy(state, queries)


def _accuracy(state, queries):
    answers = predict(state, [text for text, _ in queries])
    pairs = zip(answers, queries, strict=True)
    return 100.0 * mean(answer.ranking[0].intent == name for answer, (_, name) in pairs)
