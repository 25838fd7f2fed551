"""In a large store an edit is solved near itself, and answers almost as a whole solve would."""

import subprocess
import sys

import numpy as np
import pytest

from device_tests.conftest import saved
from device_tests.tiny import rows, sentences
from edge_cll import Learner
from edge_cll.model import anchors, ridge
from edge_cll.model.readout import Readout
from edge_cll.model.solver import solved
from edge_cll.teaching.create import prepare_encoder

pytestmark = pytest.mark.filterwarnings("ignore::edge_cll.EdgeCllWarning")
NEW = "a sentence that is new"
EDITS = {
    "correct": lambda learner: learner.correct(sentences(1, 1, seed=5)[0], "topic2"),
    "relabel": lambda learner: learner.correct(rows([1], 12)[0][0], "topic2"),
    "learn": lambda learner: learner.learn_many(rows([7], 4)),
    "rename": lambda learner: learner.rename("topic3", "third"),
    "undo": lambda learner: (learner.learn_many(rows([7], 2)), learner.undo()),
}


@pytest.fixture
def large(store, tiny, monkeypatch):
    """Its 175 taught anchors and its background count as many."""
    for name, value in {"LARGE": 100, "NEAR": 120, "SPREAD": 20, "MOST_CHANGED": 0.4}.items():
        monkeypatch.setattr(ridge, name, value)
    with Learner(store, encoder=tiny) as learner:
        learner.learn_many(rows(range(7), 12))
        yield learner


def readout(store):
    return Readout.from_arrays(saved(store)[1].readout)


def distance_from_whole_solve(store, tiny):
    setup, knowledge = saved(store)
    encoder = prepare_encoder(tiny).encoder
    queries = encoder.encode_examples([row.example for row in knowledge.stored])
    whole = Readout.from_arrays(solved(encoder, setup, knowledge).readout)
    return np.abs(readout(store).sentence_scores(queries) - whole.sentence_scores(queries)).max()


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_solved_near_itself_and_scores_as_a_whole_solve(large, store, tiny, edit):
    EDITS[edit](large)
    assert readout(store).solved_on.changed > 0
    assert 0 < distance_from_whole_solve(store, tiny) < 0.1  # With no step it is 0.4 or more.


def test_many_edits_are_followed_by_a_whole_solve(large, store, tiny, monkeypatch):
    monkeypatch.setattr(ridge, "MOST_CHANGED", 0.03)
    changed = []
    for text in sentences(1, 8, seed=5):
        large.correct(text, "topic1")
        changed.append(int(readout(store).solved_on.changed))
    assert changed[0] > 0 and 0 in changed


def test_an_edit_with_many_new_anchors_is_solved_whole(large, store, monkeypatch):
    monkeypatch.setattr(ridge, "MOST_NEW", 5)
    large.learn_many(rows([7], 4))
    assert readout(store).solved_on.changed == 0


def test_a_new_intent_is_solved_against_anchors_from_all_over(large, store, tiny, monkeypatch):
    monkeypatch.setattr(ridge, "NEAR", 10)
    monkeypatch.setattr(ridge, "SPREAD", 0)
    large.learn_many(rows([7], 24))
    assert readout(store).solved_on.changed > 0
    assert distance_from_whole_solve(store, tiny) < 0.26  # With no such anchors it is 0.36.


def test_the_first_intents_among_many_examples_of_none_are_solved_whole(store, tiny, monkeypatch):
    monkeypatch.setattr(ridge, "LARGE", 100)
    with Learner(store, encoder=tiny) as learner:
        learner.learn_many([(text, []) for text in sentences(3, 5)])
        for topic in (1, 2):
            learner.learn_many(rows([topic], 3))
            assert readout(store).solved_on.changed == 0


def test_forgetting_leaves_no_trace_in_the_other_anchors_weights(large, store, tiny):
    large.correct(NEW, "topic1")
    large.forget(NEW)
    assert readout(store).solved_on.changed == 0
    assert distance_from_whole_solve(store, tiny) < 1e-5


def test_another_process_goes_on_from_the_same_anchors(large, store):
    script = (
        "import sys; from edge_cll import Learner; from edge_cll.model import ridge;"
        f"ridge.LARGE = 100; Learner(sys.argv[1]).correct({NEW!r}, 'topic1')"
    )
    subprocess.run([sys.executable, "-c", script, store], check=True)
    assert readout(store).solved_on.changed > 0


def test_past_the_most_anchors_a_correction_is_kept_and_little_moves(large, store, monkeypatch):
    monkeypatch.setattr(anchors, "MAX_ANCHORS", 100)
    large.forget(rows([1], 12)[0][0])
    large.correct(NEW, "topic1")
    after = readout(store)
    assert 0 < after.solved_on.changed < 12
    assert (after.classifier.points @ after.features(after.examples[-1:]).T).max() > 0.9999
