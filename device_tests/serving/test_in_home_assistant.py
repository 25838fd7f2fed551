"""Home Assistant's own Wyoming integration and intent handlers, against `edge-cll serve`.

Home Assistant needs a Python of its own, so CI skips this. To run it:

    micromamba create -y -p /tmp/ha -c conda-forge python=3.14 pip
    /tmp/ha/bin/pip install homeassistant==2026.12.3 aiohasupervisor gazetteer-matcher ha-ffmpeg \
        hassil home-assistant-intents mutagen pymicro-vad pyspeex-noise wyoming
    HOME_ASSISTANT_PYTHON=/tmp/ha/bin/python pytest device_tests/serving/test_in_home_assistant.py
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from device_tests.serving import running
from edge_cll import Learner

PYTHON = os.environ.get("HOME_ASSISTANT_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="needs HOME_ASSISTANT_PYTHON")
# The sentences are model-written.
SWITCHING = [
    "turn {} the [desk lamp](name)",
    "switch the [extractor fan](name) {}",
    "turn {} the [hall](area) [lights](domain)",
    "switch {} the [lights](domain) in the [study](area)",
    "turn the [kitchen](area) [fans](domain) {}",
]
EXAMPLES = {
    "HassTurnOn": [text.format("on") for text in SWITCHING],
    "HassTurnOff": [text.format("off") for text in SWITCHING],
    "HassLightSet": [
        "set the [desk lamp](name) to [fifty percent](brightness)",
        "dim the [porch lantern](name) to [20%](brightness)",
        "set the brightness of the [hall ceiling](name) to [ninety](brightness)",
    ],
    "HassStartTimer": [
        "set a timer for [two](hours) hours",
        "start a [3](hours) hour timer",
        "timer for [4](hours) hours",
    ],
    "OrderPizza": ["order a [cheese](topping) pizza", "get me a pizza with [ham](topping)"],
    "FeedTheCat": ["feed the cat", "give the cat her dinner"],
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("home") / "home.db"
    with Learner(path) as learner:
        learner.learn_many((text, name) for name, texts in EXAMPLES.items() for text in texts)
        learner.define_slot("name", values=["desk lamp", "extractor fan", "porch lantern"])
        learner.define_slot("area", values=["kitchen", "hall", "porch", "study"])
        learner.define_slot("domain", values={"light": ["lights"], "fan": ["fans"]})
        for name in ("brightness", "hours"):
            learner.define_slot(name, type="number")
    return path


@pytest.fixture(scope="module")
def say(path):
    script = Path(__file__).with_name("in_home_assistant.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        running("wyoming", "--store", path) as server,
        subprocess.Popen([PYTHON, "-I", script, str(server.port)], **pipes) as assistant,
    ):

        def converse(text):
            print(text, file=assistant.stdin, flush=True)
            return json.loads(assistant.stdout.readline())

        yield converse


def switched(seen):
    assert seen["error"] is None, seen
    return sorted((call["service"], *call["entity_id"]) for call in seen["calls"])


def test_a_command_reaches_the_entity_of_its_area_and_domain(say):
    assert switched(say("put the kitchen lights on")) == [("turn_on", "light.kitchen")]


def test_several_commands_are_all_carried_out(say):
    assert switched(say("turn on the desk lamp and switch off the extractor fan")) == [
        ("turn_off", "fan.kitchen"),
        ("turn_on", "light.desk"),
    ]


def test_both_of_two_areas_are_acted_on(say):
    assert switched(say("turn off the hall and porch lights")) == [
        ("turn_off", "light.hall"),
        ("turn_off", "light.porch"),
    ]


def test_a_withheld_command_is_not_carried_out(say):
    seen = say("turn on the desk lamp but don't switch off the extractor fan")
    assert switched(seen) == [("turn_on", "light.desk")]
    assert say("don't turn on the desk lamp")["calls"] == []


def test_numbers_arrive_as_the_handlers_want_them(say):
    [call] = say("set the desk lamp to seventy five percent")["calls"]
    assert (call["service"], call["brightness_pct"]) == ("turn_on", 75)
    assert say("set a timer for 1.5 hours")["calls"] == [{"timer": 5400}]


def test_no_intent_is_said_aloud(say):
    assert say("my uncle keeps bees") == {
        "error": "no_intent_match",
        "speech": "Sorry, I didn't understand that.",
        "calls": [],
    }


def test_a_users_intent_runs_only_if_home_assistant_knows_it(say):
    assert say("order a mushroom pizza")["speech"] == "One mushroom pizza."
    assert "Unknown intent FeedTheCat" in say("feed the cat")["speech"]


def test_a_correction_counts_without_a_restart(say, path):
    assert say("engage the breeze machine")["calls"] == []
    with Learner(path) as learner:
        learner.define_slot("name", values={"extractor fan": ["breeze machine"]}, add=True)
        learner.correct("engage the [breeze machine](name)", "HassTurnOn")
    assert switched(say("engage the breeze machine")) == [("turn_on", "fan.kitchen")]
