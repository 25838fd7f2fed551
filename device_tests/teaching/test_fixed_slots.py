"""Fixed slots: how they are chosen, and that every change to a store keeps them."""

import json

import pytest

from device_tests.bundle.fixed import ANSWERS, LESSONS, teach
from device_tests.tiny import rows
from edge_cll import EdgeCllWarning, InputError, Learner
from edge_cll.examples import Span, make_example
from edge_cll.formats.reading import read_examples
from edge_cll.markup import marked_up

FAN, LEAVE = "turn the fan on in the attic", "I am leaving now"


@pytest.fixture
def house(store):
    with Learner(store) as learner:
        teach(learner)
        yield learner


def values(learner, text):
    commands = learner.predict(text).commands
    return [{slot.name: slot.value for slot in command.slots} for command in commands]


def test_each_command_gets_the_fixed_slots_that_suit_its_words(house, store):
    with Learner(store) as reopened:
        assert {text: values(reopened, text) for text in ANSWERS} == ANSWERS
    [command] = house.predict(FAN).commands
    fixed = command.slots[-1]
    assert (fixed.text, fixed.start, fixed.end) == ("", command.end, command.end)
    assert values(house, "set a timer please") == [{}]


def test_info_counts_the_slots_that_are_listed(learner):
    learner.learn("one", "bag [ban](size) [](kind:plain)")
    assert learner.info().store.slots == len(learner.slots()) == 2


def test_a_correction_gets_its_own_fixed_slots_and_can_be_undone(house):
    house.correct(f"{FAN} [](domain:vent)", "turn_on")
    assert values(house, FAN) == [{"domain": "vent"}]
    house.correct('I am leaving []{"entity": "zones", "value": [2]}', "leave")
    house.undo()
    house.undo()
    assert {text: values(house, text) for text in ANSWERS} == ANSWERS


def test_words_outrank_a_fixed_slot_of_the_same_name(learner):
    learner.learn("go", ["bag ban [tex](to)", "bag ben [](to:home)"])
    assert values(learner, "bag ban tex") == [{"to": "tex"}]
    assert values(learner, "bag ben") == [{"to": "home"}]


@pytest.mark.parametrize("name", ["saved.jsonl", "saved.csv"])
def test_saved_examples_teach_the_same_fixed_slots(house, tmp_path, name):
    house.save_examples(tmp_path / name)
    assert read_examples(tmp_path / name) == house.examples()


def test_rename_replace_and_forget_follow_fixed_slots(house, tmp_path):
    house.rename("leave", "away")
    assert values(house, LEAVE) == ANSWERS[LEAVE]
    row = {"text": "I am leaving", "intent": "away"}
    row["slots"] = [{"name": "arm", "start": 0, "end": 0, "value": False}]
    (tmp_path / "away.jsonl").write_text(json.dumps(row))
    house.learn_from(tmp_path / "away.jsonl", replace=True)
    assert values(house, LEAVE) == [{"arm": False}]
    assert {each.name: each.intents for each in house.slots()}["arm"] == ["away"]
    house.forget(slot="arm")
    assert values(house, LEAVE) == [{}]


def test_a_profile_has_the_bases_fixed_slots_and_its_own(house, store):
    with Learner(store, profile="anna") as anna:
        anna.learn("feed", 'feed the cat []{"entity": "bowls", "value": [1, 2]}')
    with Learner(store, profile="anna") as anna:
        assert values(anna, "please feed the cat") == [{"bowls": [1, 2]}]
        assert values(anna, FAN) == ANSWERS[FAN]


def test_an_example_that_lacks_the_fixed_slots_of_its_like_is_warned_of(house):
    with pytest.warns(EdgeCllWarning, match=r"has no fixed slot.*\[\]\(domain:"):
        house.learn("turn_on", "light up the [hall](area)")


def test_evaluation_judges_fixed_values(house):
    right, wrong = (f"turn on the fan [](domain:{d})" for d in ("fan", "light"))
    pairs = [(right, "turn_on"), (f"please {wrong}", "turn_on")]
    [error] = house.evaluate(pairs).slots.errors
    assert [(slot.name, slot.verdict) for slot in error.found][-1] == ("domain", "wrong value")


def test_a_small_memory_keeps_every_combination(store, tiny):
    taught = [
        (f"{text} [](kind:{'ab'[n % 2]})", "one") for n, (text, _) in enumerate(rows([0], 60))
    ]
    taught += [(f"{text} [](kind:c{n})", "one") for n, (text, _) in enumerate(rows([1], 4))]
    with Learner(store, encoder=tiny, memory=8) as learner:
        learner.learn_many(taught)
        assert len({example.slots for example in learner.examples()}) == 6


@pytest.mark.parametrize("text", [text for texts in LESSONS.values() for text in texts][2::4])
def test_markup_gives_fixed_slots_back(text):
    example = make_example(text, "a")
    assert make_example(marked_up(example), "a") == example


def test_a_fixed_slot_may_stand_anywhere():
    example = make_example("turn [](b:2) [it](c) on [](a:1)", "x")
    assert example.text == "turn it on"
    assert example.slots == (Span("a", 0, 0, "1"), Span("b", 0, 0, "2"), Span("c", 5, 7))


@pytest.mark.parametrize(
    ("text", "intents", "cause"),
    [
        ("on [](a:1)[](a:2)", "x", "fixes a slot twice"),
        ("on [](a:1)", ["x", "y"], "several intents"),
        ('on []{"entity": "a", "value": {"b": 1}}', "x", "cannot be"),
        ('on []{"entity": "a", "value": NaN}', "x", "cannot be"),
        ('on []{"entity": "a*", "value": "2"}', "x", "must be a number"),
    ],
)
def test_a_fixed_slot_that_cannot_be_used_is_refused(text, intents, cause):
    with pytest.raises(InputError, match=cause):
        make_example(text, intents)
