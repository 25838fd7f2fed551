"""Lists of values, their synonyms and typos, and regular expressions."""

import itertools
import random

import numpy as np
import pytest

from edge_cll import EdgeCllWarning, InputError, Learner
from edge_cll.model.slots.tagger import _best_spans

ROOMS = {"kitchen": [], "hallway": ["hall", "corridor"], "St. Mary's café": [], "room 2.5": []}


@pytest.fixture
def lights():
    with Learner() as learner:
        learner.learn(
            "lights_on",
            [
                "turn on the [kitchen](room) lights",
                "switch on the light in the [living room](room)",
                "[bedroom](room) lamp on",
                "lights on please",
            ],
        )
        learner.define_slot("room", values=ROOMS)
        yield learner


def rooms(learner, words):
    [command] = learner.predict(f"turn on the {words} lights", threshold=0).commands
    return [slot.value for slot in command.slots]


def test_a_spelling_gives_its_listed_value(lights):
    spellings = {"HALL": "hallway", "hall way": "hallway", "st marys cafe": "St. Mary's café"}
    assert {words: rooms(lights, words)[0] for words in spellings} == spellings


def test_one_typo_is_tolerated(lights):
    for words in ("kitchn", "kitcheen", "kitxhen", "kicthen", "itchen", "kitchenn", "xkitchen"):
        assert rooms(lights, words) == ["kitchen"], words
    assert rooms(lights, "coridor") == ["hallway"]
    assert rooms(lights, "kotchn") != ["kitchen"]


def test_another_word_or_number_is_no_typo(lights):
    lights.define_slot(
        "room", values=["hall", "room 101", "room 2.5", "zorba", "zorbo"], closed=True
    )
    assert rooms(lights, "room 101") == ["room 101"]
    assert [rooms(lights, words) for words in ("wall", "room 102", "room 25", "zorbu")] == [[]] * 4


def test_typo_correction_leaves_a_listed_word_alone(lights):
    def reads_as_songs():
        return lights.explain("the Sonos")[0].similarity == pytest.approx(
            lights.explain("the songs")[0].similarity, abs=1e-3
        )

    assert reads_as_songs()
    lights.define_slot("room", values=["Sonos corner"])
    assert not reads_as_songs()


def test_a_closed_list_fills_only_its_own_values(lights):
    assert rooms(lights, "attic") == ["attic"]
    lights.define_slot("room", closed=True)
    assert (rooms(lights, "attic"), rooms(lights, "hall")) == ([], ["hallway"])
    assert lights.define_slot("room", values=["attic"], add=True).closed
    assert (rooms(lights, "attic"), rooms(lights, "hall")) == (["attic"], ["hallway"])
    with pytest.warns(EdgeCllWarning, match="is now open"):
        assert lights.define_slot("room", values=["den"]).values == {"den": []}
    assert rooms(lights, "hall") == ["hall"]


def test_a_listed_value_is_found_whole_where_the_examples_would_not_show_it(lights):
    words = "top of the stairs"
    assert rooms(lights, f"light at the {words} and no other") != [words]
    lights.define_slot("room", values=[words])
    assert rooms(lights, words) == [words]


def test_the_longer_of_two_listed_values_wins(lights):
    lights.define_slot("room", values=["bedroom", "bedroom 2"])
    assert (rooms(lights, "bedroom 2"), rooms(lights, "bedroom")) == (["bedroom 2"], ["bedroom"])


def test_a_list_changes_without_encoding_or_solving(lights):
    before = lights._store.current().knowledge
    lights.define_slot("room", values={"cellar": ["basement"]})
    assert lights._store.current().knowledge is before
    assert rooms(lights, "basement") == ["cellar"]


def test_a_list_of_100000_values_works_and_a_longer_one_is_refused(lights):
    values = [f"suite {number}" for number in range(100_000)]
    lights.define_slot("room", values=values, closed=True)
    assert (rooms(lights, "Suite 99999"), rooms(lights, "suite 100000")) == (["suite 99999"], [])
    for more in ({"values": map(str, itertools.count())}, {"values": ["attic"], "add": True}):
        with pytest.raises(InputError, match="100,000"):
            lights.define_slot("room", **more)


def test_spellings_that_cannot_find_their_value_get_a_warning(lights):
    with pytest.warns(EdgeCllWarning, match="'Den', which gives 'den'"):
        lights.define_slot("room", values=["den", "Den"])
    with pytest.warns(EdgeCllWarning, match="2 spellings in the list can never be found"):
        lights.define_slot("room", values=["den", "x " * 101, "วอลรัสฬ"])
    assert rooms(lights, "Den") == ["den"]


def test_a_closed_slot_takes_what_matches_its_pattern(lights):
    lights.define_slot("room", values=[], patterns=r"[A-Z]{2}-?\d{3}", closed=True)
    found = [rooms(lights, words) for words in ("QZ-771", "qz771", "QZ-77", "attic")]
    assert found == [["QZ-771"], ["qz771"], [], []]


def test_a_pattern_that_would_backtrack_for_ever_answers(lights):
    lights.define_slot("room", values=[], patterns=["(a+)+b", "(a|aa)*c"], closed=True)
    assert (rooms(lights, "a" * 90), rooms(lights, "aaaab")) == ([], ["aaaab"])


def test_a_listed_value_of_a_typed_slot_is_read_as_its_type():
    with Learner() as learner:
        learner.learn(
            "dim", ["dim to [30](level)", "set the lamp to [ten](level)", "[80](level) %"]
        )
        learner.define_slot("level", type="number", values={"100": ["full"]})
        answers = learner.predict_many(["dim to full", "dim to forty", "dim to lots"], threshold=0)
    found = [[slot.value for slot in answer.commands[0].slots] for answer in answers]
    assert found[:2] == [[100], [40]] and found[2] in ([], [None])


def test_the_chosen_spans_have_the_highest_total():
    def best(scores, word=0):
        ends = range(word, len(scores))
        return max((max(0, scores[word, end]) + best(scores, end + 1) for end in ends), default=0)

    for seed in range(40):
        size = random.Random(seed).randint(1, 7)
        scores = np.random.default_rng(seed).normal(-0.5, 1, (size, size))
        scores[np.tril_indices(size, -1)] = -1e4
        is_first, lasts = _best_spans(scores)
        assert scores[is_first, lasts[is_first]].sum() == pytest.approx(best(scores))
