"""Python runs a recording of the stance head and the command head."""

import numpy as np
import pytest

from edge_cll import Learner
from edge_cll.model import choice
from edge_cll.model.commands import find_cuts
from edge_cll.model.heads import Heads
from edge_cll.model.recorded import Recorded

TEXT = "don't unlock the door turn on the lights play some jazz"


@pytest.fixture(scope="module")
def shipped():
    with Learner() as learner:
        learner.learn("lights", ["turn on the lights", "switch the lamp on"])
        learner.learn("music", ["play some jazz", "put on a song"])
        yield learner


@pytest.mark.parametrize(("stance", "commands"), [(True, True), (True, False), (False, True)])
def test_the_recording_gives_what_numpy_does(shipped, stance, commands):
    now = shipped._store.current()
    heads = Heads(now.setup.stance if stance else {}, now.setup.command_head if commands else {})
    ids = np.array(now.encoder.tokenize(TEXT).ids)
    [(_, states, middle)] = now.encoder.read([tuple(ids)])
    heads.read(ids, states, middle)
    assert not heads.read._session  # A program that asks once does not wait for the recording.
    logits, stances = heads.read(ids, states, middle)
    assert heads.read._session
    cuts = find_cuts(logits[:, 0])
    assert cuts.any() == commands and len(cuts) == len(stances) == len(ids) - 2
    if commands:
        np.testing.assert_allclose(logits, heads.commands.read(ids, middle), atol=1e-3)
    if stance:
        np.testing.assert_allclose(stances, heads.stance.read(ids, states), atol=1e-4)


def test_a_lesson_does_not_make_the_next_query_record_the_heads_again(shipped, monkeypatch):
    shipped.predict_many([TEXT, TEXT])
    monkeypatch.delattr(Recorded, "_record")
    shipped.learn("music", "play the next album")
    assert shipped.predict("play an album").intent == "music"


def test_a_faint_second_intent_is_counted_only_among_clauses(shipped, monkeypatch):
    asked, count_logits = [], choice.count_logits
    monkeypatch.setattr(choice, "CONTENDER", -1.0)
    monkeypatch.setattr(choice, "count_logits", lambda *a: asked.append(1) or count_logits(*a))
    shipped.predict("turn the lights on")
    assert not asked
    shipped.predict("turn the lights on, please")
    assert asked


@pytest.mark.parametrize("options", [{}, {"threshold": 0}, {"threshold": 1}, {"only": "music"}])
def test_the_short_way_answers_as_all_the_rules_do(shipped, monkeypatch, options):
    texts = ["lights on please", "play me a tune", "what is the time", "lamp", "play a lamp song"]
    taken, best_alone = [], choice._best_alone
    monkeypatch.setattr(choice, "_best_alone", lambda *a: taken.append(1) or best_alone(*a))
    short = shipped.predict_many(texts, **options)
    assert len(taken) >= 3
    monkeypatch.setattr(choice, "_is_simple", lambda *_: np.False_)
    assert shipped.predict_many(texts, **options) == short
