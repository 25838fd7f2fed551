"""`correct`, `forget`, `rename`, `undo` and `configure`."""

import json
import random

import pytest

from device_tests.clients import Files
from device_tests.conftest import EXAMPLES, NEEDS_TORCH, saved
from device_tests.tiny import WORDS, rows, sentences
from edge_cll import EdgeCllWarning, InputError, Learner
from edge_cll.results import Configuration, Forgotten, Intent
from edge_cll.store import history

QUERIES = [text for text, _ in rows(range(6), 2, seed=9)]
ADAPTER = {"method": "scn", "depth": "adapter"}


@pytest.fixture
def small(store, tiny):
    """Most of its examples have left memory."""
    with Learner(store, memory=24, encoder=tiny) as opened:
        opened.learn_many(rows(range(3), 30))
        yield opened


def state(learner):
    return learner.intents(), learner.examples(), learner.predict_many(QUERIES)


def test_a_correction_moves_its_paraphrases_and_leaves_the_rest():
    learner = Learner()
    learner.learn_from(EXAMPLES)
    near = {"it's movie night": "dim_lights", "play the fool": None}
    reworded = ["movie night tonight", "don't play the fool"]
    assert [answer.intent for answer in learner.predict_many(reworded)] != [*near.values()]
    for text, intent in near.items():
        learner.correct(text, intent)
    answers = learner.predict_many([*near, *reworded, "play some blues"])
    assert [answer.intent for answer in answers] == [*near.values(), *near.values(), "play_music"]


def test_a_correction_outlasts_lessons_and_an_scn_update(small):
    odd = sentences(0, 1, seed=9)[0]
    small.correct(odd, "topic2")
    small.learn_many(rows([3], 30))
    assert small.learn_many(rows([4, 5], 30), **ADAPTER).method == "scn"
    assert small.predict(odd).intents == ["topic2"]


def test_correcting_to_an_unknown_intent_says_so(small):
    with pytest.warns(EdgeCllWarning, match="other is a new intent"):
        small.correct("some words", "other")


def test_a_forgotten_intent_leaves_no_text_name_or_anchor(learner, store):
    rng = random.Random(0)
    secrets = [f"secret{n} {' '.join(rng.sample(WORDS, rng.randint(1, 30)))}" for n in range(60)]
    for step in range(6):
        learner.learn("therapist", secrets[step::6])
        learner.learn_many(rows(range(2), 5, step))
    assert b"secret" in store.read_bytes()
    assert learner.forget(intent="therapist") == Forgotten(60, ("therapist",))
    assert not any(word in store.read_bytes() for word in (b"secret", b"therapist"))
    anew = Learner(encoder=saved(store)[0].encoder)
    anew.learn_many(learner.examples())
    assert state(learner) == state(anew)
    with pytest.raises(InputError, match="nothing to undo"):
        learner.undo()


def test_forgetting_a_stored_example_keeps_the_centroids(small, store):
    small.correct("call my doctor", "topic0")
    assert small.forget("CALL my  doctor") == Forgotten(1)
    assert b"doctor" not in store.read_bytes()
    assert [each.taught for each in small.intents()] == [30] * 3


@pytest.mark.parametrize("taught_again", [False, True])
def test_forgetting_what_lives_on_in_a_centroid_rebuilds_its_intent(small, store, taught_again):
    kept = {row.text for row in small.examples()}
    gone = next(text for text in sentences(1, 30) if text not in kept)
    if taught_again:
        small.learn("topic1", gone)
    assert small.forget(gone, confirm=lambda costs: False) == Forgotten()
    with pytest.warns(EdgeCllWarning, match="topic1 is rebuilt from its stored"):
        assert small.forget(gone).rebuilt == ("topic1",)
    assert {name for row in saved(store)[1].centroids for name in row.counts} == {
        "topic0",
        "topic2",
    }
    assert small.predict(QUERIES[2]).intent == "topic1"


def test_what_only_the_undo_history_holds_can_be_forgotten(learner, store):
    learner.learn("meds", ["call my doctor", "some words"])
    learner.learn("meds", "some words", replace=True)
    assert learner.forget("call my doctor") == Forgotten()
    learner.rename("meds", "pills")
    learner.forget(intent="meds")
    assert not any(word in store.read_bytes() for word in (b"doctor", b"meds"))


def test_an_update_of_a_full_memory_can_be_undone_after_a_correction(small):
    before = state(small)
    small.learn_many(rows([3], 30), **ADAPTER)
    small.correct("some words", None)
    assert [small.undo(), small.undo()][1].endswith("by SCN")
    assert state(small) == before


def test_a_sentence_that_was_never_taught_forgets_nothing(small, store):
    before = store.read_bytes()
    with pytest.raises(InputError, match="not among the examples"):
        small.forget([small.examples()[0].text, QUERIES[0]])
    assert store.read_bytes() == before


def test_an_example_of_two_intents_goes_with_either(learner):
    learner.learn_many([*rows(range(2), 2), ("both of them", ["topic0", "topic1"])])
    with pytest.warns(EdgeCllWarning, match="1 example that other intents shared"):
        learner.forget(intent="topic0")
    assert learner.intents() == [Intent("topic1", 2, 2)]
    learner.forget(sentences(1, 2))
    assert (learner.intents(), learner.predict("words").ranking) == ([], [])


def test_forgetting_an_intent_first_tells_what_shared_centroids_cost_another(tiny):
    learner, told = Learner(encoder=tiny, memory=4), []
    learner.learn_many(rows(range(2), 20) + [(t, ["topic0", "topic1"]) for t in sentences(2, 8)])
    learner.forget(intent="topic0", confirm=told.extend)
    assert ("of topic1 were averaged" in told[0], len(learner.intents())) == (True, 2)


def test_a_purge_tells_its_cost_first_and_then_leaves_the_base_encoder(small, store):
    untrained = saved(store)[0].background[0].vector
    small.learn_many(rows([3, 4], 30), **ADAPTER)
    with pytest.warns(EdgeCllWarning, match="keeps what SCN trained"):
        small.forget(intent="topic4")
    before, told = store.read_bytes(), []
    assert small.forget(intent="topic3", purge=True, confirm=told.extend) == Forgotten()
    assert ("1 SCN update" in told[0], store.read_bytes()) == (True, before)

    assert small.forget(intent="topic3", purge=True, confirm=bool).purged
    assert (saved(store)[0].background[0].vector == untrained).all()
    assert state(Learner(store)) == state(small)
    assert [a.intent for a in small.predict_many(QUERIES[:6])] == [n for _, n in rows(range(3), 2)]


def test_an_update_that_trained_on_what_was_forgotten_meanwhile_is_dropped(small, store):
    def forget(message):
        if message.startswith("Checking"):
            Learner(store).forget(intent="topic0")

    with pytest.warns(EdgeCllWarning, match="since have been forgotten"):
        assert small.learn_many(rows([3, 4], 30), report=forget, **ADAPTER).method == "dckpn"


def test_rename_keeps_the_examples_and_joins_only_with_merge(small):
    small.rename("topic0", "first")
    assert small.predict(QUERIES[0]).intent == "first"
    with pytest.raises(InputError, match="--merge"):
        small.rename("topic1", "first")
    with pytest.raises(InputError, match="did you mean 'first'"):
        small.rename("frist", "second")
    small.learn(["first", "topic1"], "both of them")
    small.rename("topic1", "first", merge=True)
    assert [(each.name, each.taught) for each in small.intents()] == [("first", 61), ("topic2", 30)]
    assert {answer.intent for answer in small.predict_many(QUERIES[:4])} == {"first"}


@pytest.mark.parametrize("depth", ["adapter", pytest.param("top", marks=NEEDS_TORCH)])
def test_undo_goes_back_step_by_step_to_the_very_answers(learner, store, depth):
    verbs = [
        lambda: learner.learn_many(rows(range(2), 5)),
        lambda: learner.learn_many(rows([2, 3], 30), method="scn", depth=depth),
        lambda: learner.correct(QUERIES[0], "topic1"),
        lambda: learner.learn_many(rows([4, 5], 30), method="scn", depth=depth),
        lambda: learner.rename("topic0", "topic1", merge=True),
    ]
    states = []
    for verb in verbs:
        states.append(state(learner))
        verb()
    assert saved(store)[0].updates == 2
    for earlier in reversed(states):
        Learner(store).undo()
        assert state(learner) == state(Learner(store)) == earlier
    with pytest.raises(InputError, match="nothing to undo"):
        learner.undo()


def test_undo_brings_back_what_had_to_leave_memory_and_skips_a_lesson_that_did_nothing(small):
    before = state(small)
    for _ in range(2):
        small.learn_many(rows([3], 4))
    assert small.undo() == "learning 4 examples of topic3"
    assert state(small) == before


@pytest.mark.parametrize(("bound", "value", "left"), [("MOST_STEPS", 3, 3), ("LARGE_BYTES", 1, 1)])
def test_the_history_is_bounded(learner, monkeypatch, bound, value, left):
    monkeypatch.setattr(history, bound, value)
    for text in sentences(0, 5):
        learner.learn("a", text)
    for _ in range(left):
        learner.undo()
    with pytest.raises(InputError, match="nothing to undo"):
        learner.undo()


def test_the_stores_threshold_serves_predict_and_export_and_outlasts_lessons(
    small, store, tmp_path
):
    assert small.configure(threshold=0.999) == Configuration(0.999, 24)
    small.learn_many(rows([3, 4], 30), **ADAPTER)
    small.undo()
    with Learner(store) as again:
        assert again.predict(QUERIES[0]).intent is None
        assert again.predict(QUERIES[0], threshold=0.5).intent == "topic0"
        again.export(tmp_path / "bundle")
    bundle = Files(tmp_path / "bundle")
    assert (bundle.manifest["threshold"], bundle.chosen(QUERIES[:1])) == (0.999, [set()])


def test_the_memory_of_an_existing_store_can_be_raised_and_lowered(small):
    small.configure(memory=30)
    small.learn_many(rows([3], 6))
    assert len(small.examples()) == 30
    with pytest.raises(InputError, match="--memory 4"):
        small.configure(memory=3)
    small.configure(memory=8)
    assert [(each.taught, each.stored) for each in small.intents()] == [(30, 2)] * 3 + [(6, 2)]


def test_the_commands_say_what_they_did(cli, small):
    for words, said in [
        (["correct", QUERIES[0], "--none"], f"'{QUERIES[0]}' was topic0, and is now no intent."),
        (["undo"], f"Took back correcting '{QUERIES[0]}'."),
        (["rename", "topic0", "first"], "topic0 is now first."),
        (["forget", "--intent", "first"], "Forgot 30 examples. Removed first."),
        (["forget", "--purge"], "SCN has trained nothing."),
    ]:
        assert cli(*words).output == f"{said}\n"
    settings = json.loads(cli("configure", "--json").stdout)
    assert settings == {"threshold": 0.5, "memory": 24, "thresholds": {}}
    assert [cli(*words).exit_code for words in (["forget"], ["correct", "x"], ["undo"])] == [
        2,
        2,
        1,
    ]
