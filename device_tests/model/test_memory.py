import numpy as np
import pytest

from device_tests.conftest import saved
from device_tests.tiny import rows, sentences
from edge_cll import EdgeCllWarning, InputError, Learner
from edge_cll.examples import Example
from edge_cll.model import anchors
from edge_cll.scn.retrospection import fair_shares, k_means, most_central, select


def counts(learner):
    return {intent.name: (intent.taught, intent.stored) for intent in learner.intents()}


def test_an_intent_that_needs_less_leaves_the_rest_to_others(tiny):
    learner = Learner(memory=22, encoder=tiny)
    learner.learn_many(rows([0], 50))
    assert counts(learner) == {"topic0": (50, 22)}
    learner.learn_many(rows([1], 2) + rows([2], 40))
    assert counts(learner) == {"topic0": (50, 10), "topic1": (2, 2), "topic2": (40, 10)}


def test_what_was_just_taught_is_stored_in_a_full_memory(tiny):
    learner = Learner(memory=10, encoder=tiny)
    learner.learn_many(rows(range(2), 30))
    learner.learn("topic0", "nothing like the others")
    assert "nothing like the others" in [example.text for example in learner.examples()]
    assert len(learner.examples()) == 10


def test_neither_the_file_nor_the_anchors_grow_with_what_was_taught(store, tiny):
    learner = Learner(store, memory=40, encoder=tiny)
    sizes = []
    for seed in range(8):
        learner.learn_many(rows(range(5), 100, seed))
        sizes.append(store.stat().st_size)
    setup, knowledge = saved(store)
    assert len(knowledge.stored) == 40
    assert len(knowledge.readout["classifier.points"]) <= 4 * 40 + len(setup.background)
    assert max(sizes) < 1.1 * sizes[2]  # The undo history has filled by then.
    weights = sum(centroid.weight for centroid in knowledge.centroids)
    assert weights + 40 == sum(knowledge.taught.values())


def test_examples_that_left_memory_still_count_and_their_text_is_gone(store, tiny):
    learner = Learner(store, memory=4, encoder=tiny)
    learner.learn("mixed", sentences(0, 2) + sentences(1, 2))
    learner.learn("mixed", sentences(2, 4))
    learner.learn("other", sentences(3, 2))
    for text in sentences(0, 2) + sentences(1, 2):
        assert learner.predict(text).intent == "mixed"
        assert text.encode() not in store.read_bytes()


def test_corrections_take_up_to_half_and_then_the_oldest_lapses(tiny):
    learner = Learner(memory=10, encoder=tiny)
    fixes = [Example(text, ("fixed",), correction=True) for text in sentences(9, 6)]
    learner.learn_many(fixes[:5])
    learner.learn_many(rows(range(3), 20))
    assert [example for example in learner.examples() if example.correction] == fixes[:5]
    with pytest.warns(EdgeCllWarning, match="--memory"):
        learner.learn_many(fixes[5:])
    assert [example for example in learner.examples() if example.correction] == fixes[1:]


def test_more_intents_than_the_memory_holds_are_refused(tiny):
    learner = Learner(memory=3, encoder=tiny)
    learner.learn_many(rows(range(3), 2))
    with pytest.raises(InputError, match="--memory 4"):
        learner.learn_many(rows([3], 1))
    assert counts(learner) == dict.fromkeys(["topic0", "topic1", "topic2"], (2, 1))


def test_a_very_large_memory_keeps_every_example_but_solves_on_fewer(store, tiny, monkeypatch):
    monkeypatch.setattr(anchors, "MAX_ANCHORS", 30)
    learner = Learner(store, memory=1000, encoder=tiny)
    taught = rows(range(3), 40)
    learner.learn_many(taught)
    setup, knowledge = saved(store)
    assert len(knowledge.readout["classifier.points"]) <= 30 + len(setup.background)
    assert {learner.predict(text).ranking[0] == (name, 1) for text, name in taught} == {True}


def test_no_token_of_a_single_example_gets_a_weight(learner, store):
    learner.learn("💡", ["bag dog", "bag sun"])
    _, knowledge = saved(store)
    assert knowledge.readout["classifier.tokens"].tolist() == [knowledge.stored[0].ids[1]]


def test_fair_shares_spend_the_whole_budget():
    assert fair_shares({"a": 1, "b": 9, "c": 9}, 8) == {"a": 1, "b": 3, "c": 4}
    assert fair_shares({"a": 1, "b": 2}, 8) == {"a": 1, "b": 2}


def test_shares_follow_the_claims_after_one_for_each():
    needs, claims = {"a": 9, "b": 90, "c": 2}, {"a": 1, "b": 100, "c": 100}
    assert fair_shares(needs, 20, claims) == {"a": 2, "b": 16, "c": 2}
    assert fair_shares(needs, 3, claims) == dict.fromkeys(needs, 1)
    assert fair_shares(needs, 200, claims) == needs


def test_an_intent_four_times_as_large_gets_twice_the_centroids(store, tiny):
    Learner(store, memory=20, encoder=tiny).learn_many(
        rows([0], 110) + rows([1], 410), method="dckpn"
    )
    owners = [name for centroid in saved(store)[1].centroids for name in centroid.counts]
    assert owners.count("topic1") / owners.count("topic0") == pytest.approx(2, abs=0.15)


def test_selection_takes_the_centre_of_each_cluster_and_removal_the_outliers():
    points = np.array([[0.0], [0.1], [0.2], [1.0], [1.1], [1.2], [1.9]])
    assert select(points, 3) == [1, 4, 6]
    assert most_central(points, 2) == [3, 4]


def test_k_means_makes_no_empty_cluster_of_equal_rows():
    [cluster] = k_means(np.ones((5, 2)), np.ones(5), 3)
    assert cluster.tolist() == [0, 1, 2, 3, 4]
