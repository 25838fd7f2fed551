"""An intent fires only when it is asked for, going by how its own examples are worded."""

import json
import shutil

import numpy as np
import pytest

from device_tests.clients import Files
from device_tests.conftest import ROOT
from device_tests.model.test_near_misses import HOME, taught
from edge_cll import EncoderError, Learner
from edge_cll.diagnostics.samples import BATCH
from edge_cll.encoder.sources import STANCE_FILE, locate
from edge_cll.results import Withheld

FEELINGS = {
    "feeling_good": ["I feel great", "I'm doing well", "I am happy today", "I'm fine"],
    "feeling_bad": ["I feel awful", "I am sad", "I'm miserable today", "I feel sick"],
}
ORDERS = {
    "cancel_order": ["cancel my order", "I want to cancel my purchase", "please stop my order"],
    "track_order": ["where is my parcel", "track my order", "when will my package arrive"],
    "refund": ["I want a refund", "give me my money back", "refund my purchase"],
}


@pytest.fixture(scope="module")
def house():
    with Learner() as learner:
        learner.learn_from(ROOT / "docs" / "home.yml")
        yield learner


def reasons(answer):
    return {each.intent: each.reason for each in answer.withheld}


@pytest.mark.parametrize(
    ("text", "intent", "reason"),
    [
        ("do not turn off the lights", "lights_off", "negated"),
        ("never turn on the lights", "lights_on", "negated"),
        ("don't open the blinds", "blinds_open", "negated"),
        ("please, don't lock the door", "door_lock", "negated"),
        ("don't turn off the lights, leave them on", "lights_off", "negated"),
        ("the door, never unlock it", "door_unlock", "negated"),
        ("hello, don't unlock the door", "door_unlock", "negated"),
        ("I didn't ask you to unlock the door", "door_unlock", "negated"),
        ("who unlocked the door", "door_unlock", "mentioned"),
        ("remind me to unlock the front door", "door_unlock", "mentioned"),
        ("how do I unlock the door", "door_unlock", "mentioned"),
        ("the lights are on", "lights_on", "mentioned"),
    ],
)
def test_what_is_not_asked_for_is_withheld_and_stays_in_the_ranking(house, text, intent, reason):
    answer = house.predict(text)
    assert (answer.intents, reasons(answer)) == ([], {intent: reason})
    assert dict(answer.ranking)[intent] > 0.5


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("why don't you turn on the lights", "lights_on"),
        ("don't forget to lock the door", "door_lock"),
        ("I can't hear it, turn it up", "volume_up"),
        ("the door is unlocked, lock it", "door_lock"),
        ("is the door locked", "door_status"),
        ("On, no wait, off", "lights_off"),
        ("turn the lights off no wait on", "lights_on"),
        ("unlock the door, sorry, I mean lock it", "door_lock"),
    ],
)
def test_a_request_fires_however_it_is_worded(house, text, intent):
    assert house.predict(text).intents == [intent]


@pytest.mark.parametrize(
    ("text", "clause"),
    [
        ("turn on the hall light and don't lock the door", "don't lock the door"),
        ("Don't lock the door turn on the lights.", "Don't lock the door"),
        ("🦭 turn on the lights; ｄｏ not lock the door!", "ｄｏ not lock the door"),
    ],
)
def test_each_clause_has_its_own_stance(house, text, clause):
    answer, start = house.predict(text), text.index(clause)
    assert answer.intents == ["lights_on"]
    assert answer.withheld == [Withheld("door_lock", "negated", start, start + len(clause))]
    assert answer.ranking[0].intent == "lights_on"


@pytest.mark.parametrize(
    "text",
    ["unlock the door, no wait, don't", "don't, um, unlock the door", "do NOT... unlock the door"],
)
def test_a_halting_prohibition_is_at_most_a_no(house, text):
    answer = house.predict(text)
    assert set(answer.intents) <= {"no"}
    assert reasons(answer)["door_unlock"] == "negated"


def test_the_reason_for_a_prohibition_is_no_hint(house):
    assert house.predict("the music is too loud").intents != []
    assert house.predict("don't turn it off, the music is too loud").intents == []


def test_a_request_after_a_no_is_a_request(house):
    assert "lights_on" in house.predict("no, turn on the lights").intents


def test_a_prohibition_leaves_the_question_beside_it():
    with taught(ORDERS) as learner:
        answer = learner.predict("don't cancel my order, just tell me where it is")
        assert (answer.intents, reasons(answer)) == (["track_order"], {"cancel_order": "negated"})
        assert learner.predict("I do not want a refund").intents == []


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("I'm not fine", "feeling_bad"),
        ("I am not happy today", "feeling_bad"),
        ("I don't feel sick anymore", "feeling_good"),
    ],
)
def test_a_denied_state_gets_its_opposite(text, intent):
    with taught(FEELINGS) as learner:
        assert learner.predict(text).intents == [intent]


def test_a_denied_state_does_not_get_an_unrelated_complaint():
    card = ["my card isn't working", "my card was declined", "the card won't pay"]
    with taught({"feeling_good": FEELINGS["feeling_good"], "card_trouble": card}) as learner:
        assert learner.predict("I'm not fine").intents == []


def test_an_intent_that_was_taught_with_a_stance_answers_to_it():
    intents = {
        "card_trouble": ["my card isn't working", "I can't pay by card", "the card won't work"],
        "no_reminders": ["don't remind me", "do not remind me again", "never remind me of that"],
        "remind": ["remind me to call mum", "remind me to buy milk", "remind me to pay the rent"],
        "lights_state": ["are the lights on", "is the lamp off", "is the hall light still on"],
    }
    with taught(HOME | intents) as learner:
        assert learner.predict("my card doesn't work").intents == ["card_trouble"]
        assert learner.predict("please don't remind me about it").intents == ["no_reminders"]
        assert learner.predict("remind me to turn on the lights").intents == ["remind"]
        assert learner.predict("is the lamp on").intents == ["lights_state"]


def test_a_correction_overrides_the_stance_for_its_own_wording_alone():
    with taught(HOME) as learner:
        assert learner.predict("don't leave me in the dark").intents == []
        learner.correct("don't leave me in the dark", "lights_on")
        assert learner.predict("don't leave me in the dark").intents == ["lights_on"]
        assert learner.predict("please don't leave me in the dark").intents == ["lights_on"]
        assert learner.predict("don't turn on the lights").intents == []
        learner.undo()
        assert learner.predict("please don't leave me in the dark").intents == []


def test_one_negated_example_does_not_let_a_prohibition_through():
    with Learner() as learner:
        learner.learn_from(ROOT / "docs" / "home.yml")
        learner.correct("don't leave the door locked", "door_unlock")
        learner.learn("door_unlock", "don't leave me locked out")
        texts = ["don't unlock the door", "never unlock the door", "don't let him in"]
        assert [answer.intents for answer in learner.predict_many(texts)] == [[], [], []]


def test_a_refusal_counts_for_an_intent_that_stops_something():
    stopping = ["cancel my reminder", "delete the reminder", "don't remind me"]
    with taught(HOME | {"cancel_reminder": stopping}) as learner:
        assert learner.predict("don't remind me about it").intents == ["cancel_reminder"]
        assert learner.predict("don't cancel my reminder").intents == []


def test_a_prohibition_cannot_hide_behind_many_clauses(house):
    assert house.predict("lights on, " * 12 + "don't unlock the door").intents == ["lights_on"]


@pytest.mark.parametrize("text", ["yes, no wait, no", "yes, no wait, don't"])
def test_a_yes_can_be_taken_back(house, text):
    assert house.predict(text, only=["yes", "no"]).intents == ["no"]


def test_only_what_is_allowed_and_reaches_the_threshold_is_withheld(house):
    text = "do not turn off the lights"
    assert house.predict(text, only=["weather"]).withheld == []
    assert house.predict(text, threshold=1).withheld == []
    assert "lights_off" in reasons(house.predict(text, threshold=0))


def test_stances_survive_reopening_and_training(store):
    with Learner(store) as learner:
        learner.learn_from(ROOT / "docs" / "home.yml")
        lights = [
            row
            for row in BATCH
            if row.intents[0].startswith("lights") and "kitchen" not in row.text
        ]
        assert learner.learn_many(lights, method="scn", depth="adapter").method == "scn"
    with Learner(store) as learner:
        learner.learn("coffee", "make me a coffee")
        assert reasons(learner.predict("who unlocked the door"))["door_unlock"] == "mentioned"
        assert learner.predict("did I lock the back door").intents == ["door_status"]


def test_a_bundle_withholds_the_same(house, tmp_path):
    texts = ["don't unlock the door", "lights on, no wait, off", "turn on the lights", "🦭"]
    house.export(tmp_path / "bundle")
    files = Files(tmp_path / "bundle")
    for text, chosen, rows in zip(texts, files.chosen(texts), files.withheld(texts), strict=True):
        own = house.predict(text)
        assert chosen == set(own.intents)
        assert set(files.names[np.flatnonzero(rows[:, 0])]) == set(reasons(own))


def test_predict_says_why_nothing_fired(cli):
    cli("learn", "--intent", "door_unlock", "unlock the door", "open the door", "unbolt the door")
    plain = cli("predict", "Please don't unlock the door")
    assert plain.stdout.startswith("(no intent)\t")
    assert (
        plain.stderr == 'Withheld door_unlock: it is negated in "Please don\'t unlock the door"\n'
    )
    fields = json.loads(cli("predict", "--json", "who opened the door").stdout)
    assert fields["withheld"] == [
        {"intent": "door_unlock", "reason": "mentioned", "start": 0, "end": 19}
    ]


def test_the_report_shows_what_was_withheld(house, tmp_path):
    rows = [("who unlocked the <door>", "door_unlock"), ("don't lock the door", None)]
    result = house.evaluate(rows, report=tmp_path / "report.html")
    assert (result.withheld, result.accuracy) == (2, 0.5)
    assert result.errors[0].withheld[0].reason == "mentioned"
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<mark>who unlocked the &lt;door&gt;</mark>" in page
    assert "withheld as mentioned" in page


def test_a_store_without_stance_works_as_before_until_it_is_upgraded(cli, tmp_path):
    older = shutil.copytree(locate("default"), tmp_path / "older")
    (older / STANCE_FILE).unlink()
    cli("learn", "--encoder", older, "--intent", "lights_off", *HOME["lights_off"])
    assert cli("predict", "don't turn off the lights").stdout.startswith("lights_off")
    assert "edge-cll upgrade" in cli("info").stdout
    cli("upgrade", "--encoder", "default")
    assert cli("predict", "don't turn off the lights").stdout.startswith("(no intent)")
    assert json.loads(cli("info", "--json").stdout)["store"]["reads_stance"] is True


def test_the_head_of_another_encoder_is_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "encoder")
    shutil.copy(locate("default") / STANCE_FILE, folder)
    with pytest.raises(EncoderError, match="does not fit it"):
        Learner(encoder=folder)
