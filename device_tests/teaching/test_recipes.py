"""A store that runs the two papers as published."""

import json

import pytest

from device_tests.bundle.layered import LayeredFiles
from device_tests.bundle.test_export import ENGLISH, assert_same
from device_tests.bundle.test_learning import assert_same as assert_same_layer
from device_tests.conftest import EXAMPLES, NEEDS_TORCH
from device_tests.tiny import rows, sentences, write_encoder
from edge_cll import EdgeCllWarning, InputError, Learner
from edge_cll.examples import make_example
from edge_cll.scn.settings import PAPER
from edge_cll.teaching import scn_course


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    with Learner(tmp_path_factory.mktemp("paper") / "store.db", recipe="paper") as learner:
        learner.learn_from(EXAMPLES)
        learner.learn("set_timer", "set a timer for [ten minutes](duration)")
        yield learner


def test_it_answers_by_prototypes_after_dual_propagation(paper):
    readout = paper._store.current().readout
    assert None not in (readout.graph.instances, readout.graph.classes)
    # A prototype has the fused features of both levels, and only examples of no intent add more.
    nothing = sum(not row.intents for row in paper.examples())
    assert readout.classifier.points.shape == (len(paper.intents()) + nothing, 2 * 384)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("switch the lamps on", {"lights_on"}),
        ("will it rain tomorrow and play some jazz", {"weather", "play_music"}),
        ("my uncle keeps bees", set()),
        ("don't play any music", set()),
    ],
)
def test_it_chooses_one_intent_several_or_none(paper, text, wanted):
    assert set(paper.predict(text).intents) == wanted


def test_its_bundle_answers_and_learns_as_it_does(paper, tmp_path):
    paper.export(folder := tmp_path / "bundle")
    assert_same(paper, folder, ENGLISH, within=0.01)
    taught = [make_example(text, "feed") for text in ("feed the cat", "give the dog some food")]
    files = LayeredFiles(folder)
    assert_same_layer(files, paper._store.current(), taught, ["feed the dog", "lamps on", "bees"])
    assert [files.predict(text)[1] for text in ("feed the dog", "switch the lamps on")] == [
        [("feed", [])],
        [("lights_on", [])],
    ]


def test_an_intent_whose_name_cannot_be_read_still_has_a_prototype():
    with Learner(recipe="paper") as learner:
        learner.learn("海象", ["feed the cat", "give the dog some food"])
        learner.learn("lights_on", ["turn on the lights", "lights on please"])
        assert learner.predict("feed the dog").intent == "海象"


def test_a_store_keeps_its_recipe(cli, store, tiny, tmp_path):
    cli("learn", "--recipe", "paper", "--encoder", tiny, "--intent", "topic0", *sentences(0, 3))
    with pytest.warns(EdgeCllWarning, match="keeps its recipe"), Learner(store, recipe="default"):
        pass
    cli("learn", "--intent", "topic1", *sentences(1, 3))
    cli("rename", "topic1", "topic2")
    cli("undo")
    cli("upgrade", "--encoder", write_encoder(tmp_path / "other", layers=3))
    assert json.loads(cli("info", "--json").stdout)["store"]["recipe"] == "paper"
    with Learner(store) as learner:
        assert learner._store.current().readout.graph.classes
        assert learner.predict(sentences(1, 1, seed=9)[0]).ranking[0].intent == "topic1"


def test_an_unknown_recipe_is_refused_and_makes_no_store(store):
    with pytest.raises(InputError, match="recipe must be one of default, paper"):
        Learner(store, recipe="best")
    assert not store.exists()


@pytest.mark.parametrize("depth", ["adapter", pytest.param("top", marks=NEEDS_TORCH)])
def test_scn_trains_with_the_published_settings(tiny, monkeypatch, depth):
    used, train = [], scn_course.train
    monkeypatch.setattr(scn_course, "train", lambda *given: used.append(given[2]) or train(*given))
    with Learner(encoder=tiny, memory=60, recipe="paper") as learner:
        for topics in (range(4), range(4, 8)):
            learner.learn_many(rows(topics, 40), method="scn", depth=depth)
        assert learner.predict(sentences(1, 1, seed=9)[0]).ranking[0].intent == "topic1"
    assert used == [PAPER, PAPER]
