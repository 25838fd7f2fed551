"""Each store calibrates its own scores, and turns away what is only near its examples."""

import numpy as np
import pytest

from edge_cll import Learner
from edge_cll.model.calibration import held_out_score, store_curve
from edge_cll.model.matrices import solve_symmetric
from edge_cll.model.settings import DEFAULT

HOME = {
    "lights_on": ["turn on the lights", "lights on please", "switch the lamp on"],
    "lights_off": ["turn off the lights", "lights off please", "switch the lamp off"],
    "heating_up": ["turn the heating up", "make it warmer", "raise the thermostat"],
    "heating_down": ["turn the heating down", "make it cooler", "lower the thermostat"],
    "weather": ["will it rain", "what's the forecast", "is it sunny outside"],
}


def taught(intents):
    learner = Learner()
    learner.learn_many((text, name) for name, texts in intents.items() for text in texts)
    return learner


def test_the_held_out_score_equals_that_of_fitting_again_without_each_example():
    points = np.random.default_rng(0).normal(size=(30, 4))
    gram = np.exp(-np.square(points[:, None] - points).sum(axis=2) / 8) + 0.2 * np.eye(30)
    targets = np.eye(2)[np.arange(30) % 2]
    probes = np.array([0, 1, 2, 3, 0, 1])
    scores = []
    for probe in range(4):
        left_out = 24 + np.flatnonzero(probes == probe)
        kept = np.setdiff1d(np.arange(30), left_out)
        fit = np.linalg.solve(gram[np.ix_(kept, kept)], targets[kept])
        scores.append(gram[left_out[0], kept] @ fit @ targets[left_out[0]])
    coefficients, inverse = solve_symmetric(lambda own: gram[own, own.start :], targets.copy(), 6)
    found = held_out_score(inverse, coefficients[24:], targets[24:], probes, None)
    assert found == pytest.approx(np.mean(scores))


def test_a_raw_score_counts_for_less_among_intents_that_resemble_each_other():
    wide = np.eye(4)
    tight = (wide + 0.5) / np.sqrt(3)
    assert np.interp(0.3, *store_curve(0.6, wide, DEFAULT)) > 0.5
    assert np.interp(0.3, *store_curve(0.6, tight, DEFAULT)) < 0.5


def test_examples_that_score_low_on_each_other_keep_the_usual_curve():
    tight = (np.eye(4) + 0.5) / np.sqrt(3)
    assert store_curve(0.2, tight, DEFAULT) == pytest.approx(np.array(DEFAULT.calibration))


def test_a_stray_word_fires_no_command():
    with taught(HOME) as learner:
        assert [learner.predict(word).intent for word in ("off", "on", "down")] == [None] * 3
        assert learner.predict("lamp off").intent == "lights_off"


def test_a_stray_word_can_be_taught():
    with taught({"power_on": ["on", "power on"], "power_off": ["off", "power off"]}) as learner:
        assert learner.predict("off please").intent == "power_off"


def test_a_correction_takes_its_rewordings_and_not_its_sentence_frame():
    with taught(HOME) as learner:
        learner.correct("it's like a cave in here", "lights_on")
        assert learner.predict("this room is like a cave").intent == "lights_on"
        assert learner.predict("it's like a zoo in here").intent is None
        assert learner.predict("it's like a circus in here").intent is None


def test_a_greeting_beside_a_task_is_kept():
    bank = {
        "greet": ["hello", "hi", "hey there", "good morning", "hiya"],
        "check_balance": ["what's my balance", "how much money do I have", "show my balance"],
        "block_card": ["block my card", "freeze my debit card", "I lost my credit card"],
    }
    with taught(bank) as learner:
        assert learner.predict("hello, what's my balance").intents == ["check_balance", "greet"]
