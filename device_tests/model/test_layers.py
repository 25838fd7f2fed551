"""A personal layer answers for what it was taught, and leaves the rest to its base."""

import numpy as np
import pytest

from device_tests.bundle.layered import ASKED, EXAMPLES
from device_tests.conftest import ROOT
from edge_cll import Learner
from edge_cll.arrays import solve_by_products
from edge_cll.examples import make_example
from edge_cll.model.layers.snapshot import personalised
from edge_cll.model.predict import predict

BASE_QUERIES = [
    "switch the kitchen lamp on",
    "don't unlock the door",
    "turn off the hall light set a timer for half an hour",
    "close the blinds and dim the lamps",
    "what's the weather like tomorrow",
    "my uncle keeps bees",
]


@pytest.fixture(scope="module")
def base():
    with Learner() as learner:
        learner.learn_from(ROOT / "docs/home.yml")
        yield learner._store.current()


@pytest.fixture(scope="module")
def layer(base):
    return personalised(base, EXAMPLES)


def commands(snapshot, text):
    [answer] = predict(snapshot, [text])
    return [(each.intent, {s.name: s.value for s in each.slots}) for each in answer.commands]


def scores(snapshot, texts):
    return [dict(answer.ranking) for answer in predict(snapshot, texts)]


def test_an_empty_layer_scores_as_its_base(base):
    empty = scores(personalised(base, []), BASE_QUERIES)
    for ours, theirs in zip(empty, scores(base, BASE_QUERIES), strict=True):
        assert ours == pytest.approx(theirs, abs=1e-4)


@pytest.mark.parametrize("text", BASE_QUERIES)
def test_the_base_still_answers_what_the_layer_was_not_taught(base, layer, text):
    assert commands(layer, text) == commands(base, text)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("please phone Mary Jones", [("call", {"contact": "Mary Jones"})]),
        # The base's list and type go with the slots' names.
        ("clean the hall for five minutes", [("clean", {"room": "hallway", "duration": 300})]),
        ("feed the cat three scoops", [("feed", {"number": 3})]),
        (
            "vacuum the bedroom and turn on the kitchen light",
            [("clean", {"room": "bedroom"}), ("lights_on", {"room": "kitchen"})],
        ),
        ("illuminate the garage", [("lights_on", {"room": "garage"})]),
    ],
)
def test_personal_intents_get_their_slots(layer, text, wanted):
    assert commands(layer, text) == wanted


@pytest.mark.parametrize(
    ("text", "reason"), [("don't call Anna", "negated"), ("who called Anna", "mentioned")]
)
def test_a_personal_intent_is_withheld_as_a_shipped_one_is(layer, text, reason):
    [answer] = predict(layer, [text])
    assert answer.intents == []
    assert [(each.intent, each.reason) for each in answer.withheld] == [("call", reason)]


def test_a_personal_complaint_is_not_withheld(base):
    complaints = ["I can't print", "the printer doesn't work", "my printer won't print"]
    layer = personalised(base, [make_example(text, "printer_help") for text in complaints])
    assert commands(layer, "I cannot get the printer to print") == [("printer_help", {})]


def test_a_layer_outranks_the_bases_own_example_and_its_rewordings(base):
    taught = next(
        row.example for row in base.knowledge.stored if row.example.intents == ("weather",)
    )
    for intent, wanted in (("lights_dim", ["lights_dim"]), (None, [])):
        layer = personalised(base, [make_example(taught.text, intent, correction=True)])
        answers = predict(layer, [taught.text, f"ok {taught.text}"])
        assert [answer.intents for answer in answers] == [wanted, wanted]


def test_typo_correction_spares_the_layers_words(base, layer):
    ids = base.encoder.tokenize("Marck").ids
    for snapshot, is_corrected in ((base, True), (layer, False)):
        [(_, states)] = base.encoder.token_states([ids], snapshot.spared)
        assert (states[:, 0] == 0).any() == is_corrected


def test_the_order_of_the_examples_does_not_matter(base, layer):
    backwards = scores(personalised(base, EXAMPLES[::-1]), ASKED)
    for ours, theirs in zip(backwards, scores(layer, ASKED), strict=True):
        assert ours == pytest.approx(theirs, abs=0.01)


def test_a_lesson_encodes_only_what_is_new_and_gives_the_same(base, layer, monkeypatch):
    earlier, read, encoded = personalised(base, EXAMPLES[1:]), base.encoder.read, []
    monkeypatch.setattr(base.encoder, "read", lambda rows: encoded.extend(rows) or read(rows))
    again = personalised(base, EXAMPLES, earlier=earlier)
    monkeypatch.undo()
    assert encoded == [base.encoder.tokenize(EXAMPLES[0].text).ids]
    assert scores(again, ASKED) == scores(layer, ASKED)


def test_a_base_may_have_no_intent():
    with Learner() as learner:
        layer = personalised(learner._store.current(), EXAMPLES)
    assert commands(layer, "call Peter") == [("call", {"contact": "Peter"})]
    assert commands(layer, "my uncle keeps bees") == []


def test_conjugate_gradients_solve_a_system_and_survive_a_target_of_zero():
    rng = np.random.default_rng(0)
    rows, targets = rng.normal(size=(12, 30)).astype("f4"), rng.normal(size=(12, 3)).astype("f4")
    targets[:, 1] = 0
    found = solve_by_products(lambda x: rows @ rows.T @ x + x / 2, targets, steps=40)
    assert found == pytest.approx(
        np.linalg.solve(rows @ rows.T + np.eye(12) / 2, targets), abs=1e-5
    )
