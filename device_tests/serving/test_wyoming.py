"""The intent service, as the `wyoming` package's client sees it."""

import asyncio
import json

import pytest
from wyoming.asr import Transcript
from wyoming.client import AsyncTcpClient
from wyoming.event import Event
from wyoming.info import Describe, Info
from wyoming.intent import Entity, Intent, Recognize
from wyoming.ping import Ping

from device_tests.serving import serving
from edge_cll.results import Command, Prediction, Slot
from edge_cll.serving.home_assistant import intents_to_run
from edge_cll.serving.wyoming import replies

CONTEXT = {"conversation_id": "01K", "satellite_id": "assist_satellite.küche"}


@pytest.fixture(scope="module")
def server(house):
    with serving(house, "wyoming") as started:
        yield started
    assert started.log == []


def ask(server, request):
    """Return the first event that the package's own client gets."""

    async def converse():
        async with AsyncTcpClient(server.host, server.port) as client:
            await client.write_event(request.event())
            return await client.read_event()

    return asyncio.run(converse())


def sent(*commands):
    """Return the entities of each intent that is sent for commands of (intent, *slots)."""
    made = [
        Command(intent, 1.0, 0, 0, [Slot(name, "", value, 0, 0) for name, value in slots])
        for intent, *slots in commands
    ]
    events = replies(Prediction("", [], [], commands=made), Event("transcript"))
    intents = [Intent.from_event(each.event()) for each in events if isinstance(each, Intent)]
    return [[(entity.name, entity.value) for entity in each.entities] for each in intents]


def test_it_describes_itself_as_an_installed_intent_service(server):
    [program] = Info.from_event(ask(server, Describe())).intent
    assert (program.name, program.installed, program.models[0].installed) == ("edge-cll", 1, 1)


def test_a_ping_gets_its_text_back(server):
    assert ask(server, Ping("there?")) == Event("pong", {"text": "there?"})


@pytest.mark.parametrize("request_type", [Transcript, Recognize])
def test_a_command_comes_with_its_slots_values_and_the_context(server, request_type):
    event = ask(server, request_type("dim the bedroom lights to forty percent", context=CONTEXT))
    entities = [Entity("room", "bedroom"), Entity("level", 40)]
    assert Intent.from_event(event) == Intent("lights_dim", entities, context=CONTEXT)


def test_several_commands_come_as_a_list_in_the_order_spoken(server):
    said = Transcript("turn the heating up and turn off the kitchen lights", context=CONTEXT)
    events = server.events(said.event())
    assert [(event.type, event.data.get("name")) for event in events] == [
        ("intents-start", None),
        ("intent", "heating_up"),
        ("intent", "lights_off"),
        ("intents-stop", None),
    ]
    assert [event.data["context"] for event in events] == [CONTEXT] * 4


def test_a_withheld_command_is_never_sent(server):
    assert server.intent("turn on the kitchen lights but don't lock the door") == "lights_on"
    event = ask(server, Transcript("don't lock the door"))
    assert event == Event("not-recognized", {"text": "I haven't done anything."})


@pytest.mark.parametrize("text", ["my uncle keeps bees", "", "🙂"], ids=ascii)
def test_no_intent_is_not_recognized_with_words_to_say(server, text):
    event = ask(server, Transcript(text, context=CONTEXT, language="en-GB"))
    words = "Sorry, I didn't understand that."
    assert event == Event("not-recognized", {"text": words, "context": CONTEXT})


def test_no_english_is_said_to_a_speaker_of_another_language(server):
    assert ask(server, Transcript("", language="de")) == Event("not-recognized", {})


def test_one_connection_outlasts_unknown_events_and_bad_text(server):
    audio = Event("audio-chunk", {"rate": 16000}, bytes(2048))
    bad = [Event("transcript"), Event("recognize", {"text": ["lights on"]})]
    long = Transcript("a" * 10_001).event()
    events = server.events(audio, *bad, long, Transcript("lights on please").event())
    assert [event.type for event in events] == ["error", "error", "error", "intent"]
    assert "10,000 characters" in events[2].data["text"]


@pytest.mark.parametrize(
    "line",
    [
        b"lights on",
        b"\xff\xfe",
        b"[]",
        b"{}",
        b'{"type": "transcript", "data": 7}',
        b'{"type": "transcript", "data_length": "7"}',
        b'{"type": "transcript", "data_length": 2}\n7 ',
        b'{"type": "ping", "data": {"text": "\\ud800"}}',
        pytest.param(b"[" * 100_000, id="nested"),
    ],
)
def test_a_malformed_event_gets_an_error_and_the_connection_ends(server, line):
    received = server.exchange(line + b"\n" + server.query("lights on please"))
    assert json.loads(received.splitlines()[0])["type"] == "error"
    assert b"lights_on" not in received


@pytest.mark.parametrize("field", ["data_length", "payload_length"])
def test_a_length_past_the_limit_is_refused_before_its_bytes_come(server, field):
    header = json.dumps({"type": "transcript", field: 10**12}).encode()
    assert b"past the limit" in server.exchange(header + b"\n")


def test_an_endless_line_is_refused(server):
    assert b"past the limit" in server.exchange(b"a" * 140_000)


def test_an_event_that_a_web_page_posts_is_not_answered(server):
    event = b"\n" + server.query("lights on please")
    head = f"POST / HTTP/1.1\r\nContent-Type: text/plain\r\nContent-Length: {len(event)}\r\n\r\n"
    received = server.exchange(head.encode() + event)
    assert (b"--protocol http" in received, b"lights_on" in received) == (True, False)


def test_fixed_slots_keep_their_types():
    slots = [("domain", ["light", "fan"]), ("position", 0), ("muted", False), ("state", "on")]
    assert sent(("HassGetState", *slots)) == [slots]


def test_each_of_several_targets_gets_an_intent_of_its_own():
    assert sent(("HassTurnOn", ("area", "hall"), ("area", "porch"), ("domain", "light"))) == [
        [("area", "hall"), ("domain", "light")],
        [("area", "porch"), ("domain", "light")],
    ]


def test_a_target_that_is_said_twice_is_acted_on_once():
    assert sent(("HassToggle", ("name", "fan"), ("name", "fan"))) == [[("name", "fan")]]


def test_a_users_own_intent_keeps_every_value_of_a_slot():
    slots = [("area", "hall"), ("area", "porch")]
    assert sent(("MoveMusic", *slots)) == [slots]


def test_targets_that_cannot_be_paired_are_not_acted_on():
    slots = [("name", "fan"), ("area", "hall"), ("name", "lamp"), ("area", "porch")]
    assert sent(("HassTurnOn", *slots)) == []


def test_no_command_is_sent_if_a_slots_words_are_no_value_of_its_type():
    assert sent(("HassTurnOn", ("name", "fan")), ("HassLightSet", ("brightness", None))) == []


def test_a_timer_loses_no_fraction():
    assert sent(("HassStartTimer", ("hours", 1.5), ("name", "stew"))) == [
        [("name", "stew"), ("hours", 1), ("minutes", 30)]
    ]
    assert sent(("HassStartTimer", ("minutes", 90))) == [[("minutes", 90)]]


@pytest.mark.parametrize(
    ("text", "waits"),
    [
        ("in 5 minutes, turn off the fan", "turn off the fan"),
        ("turn off the fan in 5 minutes", "turn off the fan"),
        ("start it and in 5 minutes turn off the fan", None),
    ],
)
def test_a_command_beside_a_delay_is_not_run_at_once(text, waits):
    def command(intent, words, *slots):
        return Command(intent, 1.0, text.index(words), text.index(words) + len(words), list(slots))

    delay = command("HassStartTimer", "in 5 minutes", Slot("minutes", "5", 5, 0, 0))
    commands = sorted([delay, command("HassTurnOff", "turn off the fan")], key=lambda c: c.start)
    timer = ("HassStartTimer", [("minutes", 5), ("conversation_command", waits)])
    answer = Prediction(text, [], [], False, [], commands)
    assert intents_to_run(answer) == ([timer] if waits else [])
