"""Commands and their slots, with the shipped encoder and the manual's home assistant."""

import pytest

from device_tests.conftest import ROOT
from edge_cll import Learner
from edge_cll.results import Command, Slot

NOW = "2027-03-10T09:30"  # A Wednesday


@pytest.fixture(scope="module")
def assistant():
    with Learner() as learner:
        learner.learn_from(ROOT / "docs/home.yml")
        learner.define_slot("level", type="number")
        yield learner


def heard(learner, text, **options):
    commands = learner.predict(text, now=NOW, **options).commands
    return [(each.intent, *((slot.name, slot.value) for slot in each.slots)) for each in commands]


def test_a_command_has_its_span_its_score_and_its_slots(assistant):
    answer = assistant.predict("turn on the hall light but don't lock the door")
    slots = [Slot("room", "hall", "hallway", 12, 16)]
    assert answer.commands == [Command("lights_on", answer.confidence, 0, 22, slots)]
    assert [each.intent for each in answer.withheld] == ["door_lock"]


@pytest.mark.parametrize("join", [" and ", " ", ", then ", ". "])
@pytest.mark.parametrize("second", ["on", "off"])
def test_each_room_goes_with_its_own_action(assistant, join, second):
    parts = ["turn on the hall light", f"turn {second} the porch light"]
    text = join.join(parts)
    assert heard(assistant, text) == [
        ("lights_on", ("room", "hallway")),
        (f"lights_{second}", ("room", "porch")),
    ]
    answer = assistant.predict(text)
    assert [text[each.start : each.end] for each in answer.commands] == parts
    assert sorted(answer.intents) == sorted({"lights_on", f"lights_{second}"})


@pytest.mark.parametrize("opening", ["turn the ", ""])
def test_a_second_action_needs_no_verb_of_its_own(assistant, opening):
    assert heard(assistant, f"{opening}kitchen lights on and the bedroom lights off") == [
        ("lights_on", ("room", "kitchen")),
        ("lights_off", ("room", "bedroom")),
    ]


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("it's too loud, turn it down", ("volume_down",)),
        ("skip this song, play the next one", ("music_next",)),
        ("it's too bright in here, dim the lights", ("lights_dim",)),
        ("it is too dark, turn on the kitchen light", ("lights_on", ("room", "kitchen"))),
        ("turn on the porch light and turn on the porch light", ("lights_on", ("room", "porch"))),
    ],
)
def test_a_reason_or_a_repetition_is_no_further_command(assistant, text, command):
    assert heard(assistant, text) == [command]


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("turn off all lights except for the kitchen light", ("lights_off",)),
        ("unlock the front door instead of the back door", ("door_unlock", ("door", "front"))),
        ("add milk but not eggs to the shopping list", ("shopping_add", ("item", "milk"))),
        ("instead of ten minutes, set a timer for an hour", ("timer_set", ("duration", 3600))),
    ],
)
def test_what_is_left_out_fills_no_slot(assistant, text, command):
    assert heard(assistant, text) == [command]


def test_two_rooms_fill_one_commands_slot_twice(assistant):
    assert heard(assistant, "turn on the hall and porch lights") == [
        ("lights_on", ("room", "hallway"), ("room", "porch"))
    ]


@pytest.mark.parametrize(
    "text",
    [
        "turn on the hall light but don't turn on the porch light",
        "don't turn on the porch light, turn on the hall light",
        "turn on the hall light but not the porch light",
        "turn on the hall light and who is in the kitchen",
    ],
)
def test_no_slot_is_filled_from_words_that_do_not_ask(assistant, text):
    assert heard(assistant, text) == [("lights_on", ("room", "hallway"))]


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("turn off the conservatory lights", ("lights_off", ("room", "conservatory"))),
        (
            "play Purple Rain by Prince",
            ("music_play", ("song", "Purple Rain"), ("artist", "Prince")),
        ),
        ("send a message to Siobhan", ("message_send", ("contact", "Siobhan"))),
        ("add Sonos to the shopping list", ("shopping_add", ("item", "Sonos"))),
        ("set a timer for an hour and a half", ("timer_set", ("duration", 5400))),
        ("set a timer for ten no wait twenty minutes", ("timer_set", ("duration", 1200))),
        ("dim the lights to twenty five percent", ("lights_dim", ("level", 25))),
        ("wake me at quarter past six", ("alarm_set", ("time", "06:15"))),
        ("wake me at 7 tonight", ("alarm_set", ("time", "19:00"), ("date", "2027-03-10"))),
        ("send a message to Chloe\u0308", ("message_send", ("contact", "Chloe\u0308"))),
        ("will it rain next Friday", ("weather", ("date", "2027-03-19"))),
    ],
)
def test_values_that_were_never_taught_are_found(assistant, text, command):
    assert heard(assistant, text) == [command]


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("play Lights Out", ("music_play", ("song", "Lights Out"))),
        ("play Open the Door", ("music_play", ("song", "Open the Door"))),
        ("play Never Gonna Give You Up", ("music_play", ("song", "Never Gonna Give You Up"))),
        ("play the next song", ("music_next",)),
        ("don't play Lights Out", None),
    ],
)
def test_a_slots_value_does_not_decide_the_intent(assistant, text, command):
    assert heard(assistant, text) == [command] * bool(command)


def test_a_store_without_slots_has_commands_in_the_order_spoken(home):
    text = "play some jazz turn on the lights"
    commands = home.predict(text).commands
    assert [(each.intent, text[each.start : each.end], each.slots) for each in commands] == [
        ("play_music", "play some jazz", []),
        ("lights_on", "turn on the lights", []),
    ]


@pytest.mark.parametrize("options", [{}, {"threshold": 0}, {"only": ["lights_off", "weather"]}])
def test_commands_and_intents_name_the_same_intents(assistant, options):
    parts = ["", "?", "lights off", "don't lock the door", "my uncle keeps bees", "play jazz", "🦭"]
    texts = [f"{one}{join}{other}" for one in parts for other in parts for join in (" ", ", and ")]
    for answer in assistant.predict_many([*texts, "lights on, lights off, " * 40], **options):
        assert {each.intent for each in answer.commands} == set(answer.intents)
        assert [each.start for each in answer.commands] == sorted(c.start for c in answer.commands)
        for command in answer.commands:
            for slot in command.slots:
                assert command.start <= slot.start < slot.end <= command.end
                assert answer.text[slot.start : slot.end] == slot.text


def test_offsets_count_code_points(assistant):
    [command] = assistant.predict("🦭 turn off the ｋｉｔｃｈｅｎ lights").commands
    assert command.slots == [Slot("room", "ｋｉｔｃｈｅｎ", "kitchen", 15, 22)]


def test_a_query_is_encoded_once(assistant, monkeypatch):
    session, runs = assistant._store.current().encoder._session, []
    run = session.run
    monkeypatch.setattr(session, "run", lambda *given: runs.append(1) or run(*given))
    assert len(assistant.predict("play Lights Out and turn on the porch light").commands) == 2
    assert len(runs) == 1
