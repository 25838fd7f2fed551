"""Slots through every change to a store."""

import json
import subprocess
import sys

import pytest

from device_tests.conftest import ROOT, saved
from device_tests.tiny import WORDS, rows, write_encoder
from edge_cll import EdgeCllWarning, InputError, Learner
from edge_cll.examples import Span
from edge_cll.model.slots.fitting import fit_columns

TIMERS = ["set a timer for [ten minutes](duration)", "wake me in [an hour](duration)"]
LIGHTS = ["turn on the [kitchen](room) light", "lamp on in the [hall](room:hallway)", "lights on"]


@pytest.fixture
def shipped(store):
    with Learner(store) as learner:
        learner.learn("timer", TIMERS)
        learner.learn("lights_on", LIGHTS)
        yield learner


def slots(learner, text):
    commands = learner.predict(text).commands
    return [(slot.name, slot.value) for command in commands for slot in command.slots]


def marked(count):
    """Made-up sentences that end in a slot, whose word stands nowhere else."""
    return [
        (f"{text} [{WORDS[50 + n % 3]}](thing)", name)
        for n, (text, name) in enumerate(rows([0, 1], count))
    ]


def test_slots_are_saved_whole(shipped, store):
    queries = ["set a timer for 5 minutes", "turn on the hall light"]
    with Learner(store) as again:
        assert again.predict_many(queries) == shipped.predict_many(queries)
        assert [slots(again, text) for text in queries] == [
            [("duration", 300)],
            [("room", "hallway")],
        ]
        assert again.examples()[0].slots == (Span("duration", 16, 27),)
        described = [(each.name, each.type, each.values, each.intents) for each in again.slots()]
    assert described == [
        ("duration", "duration", {}, ["timer"]),
        ("room", "text", {"hallway": ["hall"]}, ["lights_on"]),
    ]


def test_a_lesson_with_slots_needs_no_torch(store):
    script = (
        "import sys; from edge_cll import Learner;"
        f"Learner(sys.argv[1]).learn('timer', {TIMERS!r}); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, store], text=True) == "False\n"


def test_a_store_without_slots_holds_nothing_for_them(store):
    with Learner(store) as learner:
        learner.learn("timer", "set a timer [sic]")
        assert learner._store.current().model.tagger is None
        assert not saved(store)[0].slot_head
        learner.learn("timer", TIMERS)
    assert saved(store)[0].slot_head


def test_what_one_intent_marks_helps_another_with_that_slot():
    def found(rooms):
        with Learner() as learner:
            learner.learn("vacuum", ["vacuum the [den](room)", "start cleaning", "hoover a bit"])
            learner.learn("lights_on", [f"lights on in the [{room}](room)" for room in rooms])
            return learner._store.current().readout.columns.weights[0]

    assert found(["attic", "porch"]) != pytest.approx(found(["cellar"]), abs=1e-3)


def test_a_lesson_that_reuses_weights_gives_those_of_a_full_solve(shipped):
    shipped.learn("vacuum", ["clean the [den](room)", "hoover the [attic](room) [now](time)"])
    shipped.learn("lights_on", "light up the [porch](room)")
    now = shipped._store.current()
    assert (fit_columns(now.knowledge, now.setup).weights == now.readout.columns.weights).all()


def test_an_intent_has_only_the_slots_that_its_examples_mark(shipped):
    shipped.learn(["timer", "lights_on"], "light the [den](room) and time [a minute](duration)")
    assert [each.intents for each in shipped.slots()] == [["timer"], ["lights_on"]]


def test_marking_a_stored_sentence_changes_it_and_undo_takes_that_back(shipped):
    before = shipped.examples(), shipped.predict("turn on the porch light")
    assert shipped.learn("lights_on", "[lights](device) on").changed == 1
    assert shipped.learn("lights_on", "[Lights](device)  on").unchanged == 1
    with pytest.warns(EdgeCllWarning, match="had slots marked, and now has none"):
        shipped.learn("lights_on", "turn on the kitchen light")
    shipped.undo()
    shipped.undo()
    assert (shipped.examples(), shipped.predict("turn on the porch light")) == before


def test_the_last_value_that_markup_gives_is_saved_with_its_example(shipped):
    shipped.learn("lights_on", "lamp on in the [hall](room:lobby)")
    assert shipped.examples()[-1].slots[0].value == "lobby"
    assert slots(shipped, "turn on the hall light") == [("room", "lobby")]


def test_a_correction_gets_exactly_its_marks_even_none(shipped, tmp_path):
    shipped.correct("turn on [the big one](room)", "lights_on")
    shipped.correct("turn on the green light", "lights_on")
    assert slots(shipped, "Turn on the big one.") == [("room", "the big one")]
    assert slots(shipped, "turn on the green light") == []
    (tmp_path / "more.txt").write_text("turn on the [green](room) light")
    with pytest.warns(EdgeCllWarning, match="a correction outranks a file"):
        shipped.learn_from(tmp_path / "more.txt", "lights_on")
    assert slots(shipped, "turn on the green light") == []


def test_undo_takes_back_a_change_to_a_list(shipped):
    before = shipped.slots()
    shipped.define_slot("room", values={"den": ["snug"]}, patterns=r"\d+", closed=True)
    shipped.define_slot("duration", type="text")
    assert slots(shipped, "set a timer for 5 minutes") == [("duration", "5 minutes")]
    assert [shipped.undo(), shipped.undo()] == [
        f"defining the slot {n}" for n in ("duration", "room")
    ]
    assert shipped.slots() == before
    assert slots(shipped, "turn on the hall light") == [("room", "hallway")]
    shipped.undo()
    assert [each.name for each in shipped.slots()] == ["duration"]


def test_a_forgotten_slot_leaves_its_sentences_and_no_trace_of_its_list(shipped, store):
    shipped.define_slot("room", values={"Quixotry": ["Zanzibar"]})
    shipped.define_slot("room", values={"Xylophonia": ["Vesuvius"]})
    assert shipped.forget(slot="room").slots == ("room",)
    assert [each.name for each in shipped.slots()] == ["duration"]
    assert shipped.predict("turn on the kitchen light").intent == "lights_on"
    assert slots(shipped, "turn on the kitchen light") == []
    words = (b"Quixotry", b"Zanzibar", b"Xylophonia", b"Vesuvius")
    assert [word for word in words if word in store.read_bytes()] == []
    with pytest.raises(InputError, match="there is no slot 'room'"):
        shipped.forget(slot="room")


def test_an_example_is_forgotten_with_or_without_its_markup(shipped):
    assert shipped.forget([TIMERS[0], "wake me in an hour"]).intents == ("timer",)
    assert [each.name for each in shipped.slots()] == ["room"]


def test_slots_follow_a_renamed_intent(shipped):
    shipped.rename("timer", "countdown")
    assert shipped.slots()[0].intents == ["countdown"]
    assert slots(shipped, "set a timer for 5 minutes") == [("duration", 300)]


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_saved_examples_teach_the_same_slots(shipped, tmp_path, suffix):
    shipped.save_examples(tmp_path / f"saved.{suffix}")
    with Learner() as copy, Learner() as direct:
        copy.learn_from(tmp_path / f"saved.{suffix}")
        direct.learn_many(shipped.examples())
        assert copy.examples() == direct.examples() == shipped.examples()
        assert copy.slots() == shipped.slots()


def test_a_rasa_files_lists_go_to_their_slots_and_teaching_it_again_changes_nothing(learner):
    learner.learn_from(ROOT / "docs/home.yml")
    [room] = [each for each in learner.slots() if each.name == "room"]
    assert room.values["hallway"] == ["hall", "corridor"]
    again = learner.learn_from(ROOT / "docs/home.yml")
    assert (again.added, again.changed, again.lists) == (0, 0, ())


def test_a_file_that_gains_marks_is_news(learner, tmp_path):
    file = tmp_path / "bot.csv"
    for text, changed in (("bag ban bax", 0), ("bag ban [bax](thing)", 1)):
        file.write_text(f"text,intent\n{text},one\n")
        assert learner.learn_from(file).changed == changed
    assert slots(learner, "bag ban bax") == [("thing", "bax")]


def test_a_file_of_lists_alone_is_a_lesson_that_undo_takes_back(shipped, tmp_path):
    file = tmp_path / "lists.yml"
    file.write_text(
        "nlu:\n- synonym: kitchen\n  examples: |\n    - galley\n"
        "- synonym: zebra\n  examples: |\n    - okapi\n"
    )
    with pytest.warns(EdgeCllWarning, match="synonyms of 1 value that no slot has"):
        assert shipped.learn_from(file).lists == ("room",)
    assert slots(shipped, "turn on the galley light") == [("room", "kitchen")]
    assert shipped.undo() == "updating the slot room"
    assert slots(shipped, "turn on the galley light") == [("room", "galley")]


def test_a_full_memory_keeps_an_example_of_a_rare_slot(tiny):
    with Learner(encoder=tiny, memory=10) as learner:
        learner.learn("topic0", f"[{WORDS[80]}](rare) {WORDS[81]}")
        learner.learn_many(marked(40))
        assert len(learner.examples()) == 10
        assert [each.name for each in learner.slots()] == ["rare", "thing"]


def test_a_slot_that_the_memory_has_no_room_for_is_named(tiny):
    with Learner(encoder=tiny, memory=1) as learner, pytest.warns(EdgeCllWarning, match="no room"):
        learner.learn("one", ["bag [ban](first)", "bax [beg](second)"])


def test_slots_outlive_an_scn_update_and_its_undo(tiny):
    with Learner(encoder=tiny) as learner:
        learner.learn_many(marked(10))
        query = f"{rows([0], 1, seed=5)[0][0]} {WORDS[50]}"
        before = learner.predict(query)
        assert learner.learn_many(marked(40), method="scn", depth="adapter").method == "scn"
        assert slots(learner, query) == [("thing", query[-3:])]
        learner.undo()
        assert learner.predict(query).commands == before.commands


def test_upgrade_carries_marks_and_lists_to_another_encoder(learner, tmp_path):
    learner.learn_many(marked(10))
    query = f"{rows([0], 1, seed=5)[0][0]} {WORDS[50]}"
    learner.define_slot("thing", values={"it": [query[-3:]]})
    assert learner.upgrade(write_encoder(tmp_path / "other", seed=1, width=64)).upgraded
    assert slots(learner, query) == [("thing", "it")]


def test_a_store_with_slots_needs_no_upgrade(shipped):
    assert not shipped.upgrade().needed


@pytest.mark.parametrize(
    "call",
    [
        {"name": "", "values": ["a"]},
        {"name": "room", "type": "colour"},
        {"name": "room", "values": ["den", 7]},
        {"name": "room", "values": {"den": [""]}},
        {"name": "room", "patterns": "(?=x)"},
        {"name": "room", "values": [], "closed": True},
    ],
)
def test_a_bad_definition_changes_nothing(shipped, call):
    before = shipped.slots()
    with pytest.raises(InputError):
        shipped.define_slot(**call)
    assert shipped.slots() == before


def test_the_commands_define_list_and_fill_slots(cli, tmp_path):
    (tmp_path / "rooms.txt").write_bytes("\ufeffporch\r\nliving room=lounge\r\n".encode())
    cli("learn", "--intent", "lights_on", *LIGHTS, "light the [den](room) [tomorrow](date)")
    done = cli("slot", "room", "--value", "hallway=hall,corridor", "--from", tmp_path / "rooms.txt")
    assert done.stdout == "room is a slot of the type text, with an open list of 3 values.\n"
    assert json.loads(cli("slots", "--json").stdout)[1]["values"]["living room"] == ["lounge"]
    asked = cli("predict", "--json", "--now", "2027-12-31T08:00", "light the lounge tomorrow")
    [command] = json.loads(asked.stdout)["commands"]
    assert command["slots"] == [
        {"name": "room", "text": "lounge", "value": "living room", "start": 10, "end": 16},
        {"name": "date", "text": "tomorrow", "value": "2028-01-01", "start": 17, "end": 25},
    ]
    assert "a closed list" in cli("slot", "room", "--closed").stdout
    assert "a closed list" in cli("slot", "room").stdout
    assert "an open list" in cli("slot", "room", "--open").stdout
    assert "now must be a date" in cli("predict", "--now", "soon", "lights on").stderr
    assert "no example marks colour" in cli("slot", "colour", "--value", "red").stderr
    assert cli("forget", "--slot", "colour").stdout == "Removed the slot colour.\n"
