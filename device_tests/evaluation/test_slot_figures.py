"""How `evaluate` scores slots."""

import json
from dataclasses import asdict

import pytest

from device_tests.evaluation.made_up import filled, measure_with_slots
from device_tests.tiny import rows
from edge_cll import EdgeCllWarning, Learner
from edge_cll.evaluation import outcomes
from edge_cll.evaluation.slot_metrics import SlotScore

LIGHTS = [
    "turn on the [kitchen](room) light",
    "switch on the [bedroom](room) lamp",
    "put the [porch](room) lights on",
    "turn the light on in the [garage](room)",
    "light up the [office](room)",
    "I need light in the [hall](room)",
]
TIMERS = [f"set a timer for [{count} minutes](duration)" for count in ("two", "six", "ten", "12")]
NEW = [
    ("please turn on the [hall](room:hallway) light", "lights"),
    ("set a timer for [five minutes](duration:300)", "timer"),
]


@pytest.fixture(scope="module")
def assistant(tmp_path_factory):
    """A learner with slots and the shipped encoder, and its file. Tests only ask it."""
    path = tmp_path_factory.mktemp("assistant") / "store.db"
    with Learner(path) as learner:
        learner.learn("lights", LIGHTS)
        learner.learn("timer", TIMERS)
        learner.define_slot("room", values={"hallway": ["hall"]})
        yield learner, path


def write_rows(path, pairs):
    path.write_text("\n".join(json.dumps({"text": text, "intent": name}) for text, name in pairs))
    return path


def verdicts(sentence):
    return [slot.verdict for slot in sentence.marked], [slot.verdict for slot in sentence.found]


def test_only_a_span_with_the_same_name_and_ends_is_a_match():
    slots = measure_with_slots(
        [
            filled("[hall](room) and [den](room)", "[hall](room) and [den](room)"),
            filled("[living room](room)", "living [room](room)"),
            filled("[jazz](genre)", "[jazz](song)"),
            filled("[porch](room)", "porch"),
            filled("lights", "lights"),
        ]
    ).slots
    assert slots.by_slot == [
        SlotScore("genre", marked=1, found=0, precision=None, recall=0, f1=0),
        SlotScore("song", marked=0, found=1, precision=0, recall=None, f1=0),
        SlotScore("room", marked=4, found=3, precision=2 / 3, recall=2 / 4, f1=4 / 7),
    ]
    assert (slots.precision, slots.recall, slots.f1) == (2 / 4, 2 / 5, 4 / 9)
    assert slots.sentence_accuracy == 2 / 5
    assert [error.text for error in slots.errors] == ["living room", "jazz", "porch"]


def test_a_mistake_of_intent_costs_the_slots_except_in_the_f1_given_the_intent():
    hall = "[hall](room)"
    slots = measure_with_slots(
        [
            filled(hall, hall, answered="b"),
            filled(hall, "hall", answered=None),
            filled("hall", hall, intent=None),
            filled(hall, "hall"),
            filled(hall, hall),
        ]
    ).slots
    assert (slots.precision, slots.recall, slots.f1_given_intent) == (1 / 3, 1 / 4, 2 / 3)
    assert [verdicts(error) for error in slots.errors] == [
        (["missed"], []),
        (["wrong intent"], ["wrong intent"]),
        (["missed"], []),
        ([], ["extra"]),
    ]


def test_right_slots_do_not_make_up_for_a_missing_intent():
    slots = measure_with_slots([filled("[hall](room)", "[hall](room)", intent=["a", "b"])]).slots
    assert (slots.f1, slots.sentence_accuracy, slots.errors) == (1, 0, [])


@pytest.mark.parametrize(
    ("slot_type", "given", "found", "is_right"),
    [
        ("text", "hallway", "hallway", True),
        ("text", "hallway", "hall", False),
        ("text", "007", "7", False),
        ("number", "50.0", 50, True),
        ("number", "0", 0, True),
        ("number", "50", 15, False),
        ("duration", "3600", 3600, True),
        ("duration", "60 minutes", 3600, True),
        ("time", "06:30", "06:30", True),
        ("time", "06:30", "18:30", False),
        ("date", "tomorrow", "2027-03-16", True),
    ],
)
def test_a_given_value_decides_the_sentence_but_not_the_span(slot_type, given, found, is_right):
    outcome = filled(f"[words](name:{given})", "[words](name)", value=found)
    slots = measure_with_slots([outcome], slot_type).slots
    assert (slots.f1, slots.sentence_accuracy, not slots.errors) == (1, is_right, is_right)


def test_slots_are_those_that_predict_fills_at_the_threshold(assistant):
    learner, _ = assistant
    texts = ["turn on the hall light and light up the porch and the den", "the weather in the den"]
    # No answer can match a mark of half a word, so each sentence is listed with what was found.
    pairs = [(f"[{text[0]}](room){text[1:]}", "lights") for text in texts]
    for threshold in (0, 0.5, 0.9, 1):
        errors = learner.evaluate(pairs, threshold=threshold).slots.errors
        assert len(errors) == 2
        for error in errors:
            commands = learner.predict(error.text, threshold=threshold).commands
            words = [slot.text for command in commands for slot in command.slots]
            assert [slot.text for slot in error.found] == words


def test_the_command_shows_a_files_slot_figures_in_text_and_json(cli, assistant, tmp_path):
    arguments = ["evaluate", write_rows(tmp_path / "t.jsonl", NEW), "--store", assistant[1]]
    slots = json.loads(cli(*arguments, "--json").stdout)["slots"]
    assert slots == asdict(assistant[0].evaluate(NEW).slots)
    assert (slots["marked"], slots["f1"] > 0) == (2, True)
    text = " ".join(cli(*arguments).stdout.split())
    assert "slot marks precision recall F1 {name} 1 ".format(**slots["by_slot"][0]) in text
    assert "precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f}".format(**slots) in text
    assert f"all right in {slots['sentence_accuracy']:.1%} of the sentences" in text


def test_where_nothing_is_found_the_text_gives_no_precision(cli, assistant, tmp_path):
    path = write_rows(tmp_path / "t.jsonl", [("[\N{SNOWMAN}](room)", "lights")])
    text = " ".join(cli("evaluate", path, "--store", assistant[1]).stdout.split())
    assert "room 1 - 0.00 0.00" in text
    assert "Slots (1 mark): recall 0.00, F1 0.00." in text


def test_sentences_without_any_mark_get_no_slot_figures(assistant):
    assert assistant[0].evaluate([("please turn on the hall light", "lights")]).slots is None


def test_a_slot_that_the_store_lacks_is_named_and_counts_as_missed(assistant):
    with pytest.warns(EdgeCllWarning, match="slot rooom, which makes 1 mark count as missed"):
        result = assistant[0].evaluate([("please turn on the [hall](rooom) light", "lights")])
    assert verdicts(result.slots.errors[0])[0] == ["missed"]


def test_marks_do_not_change_the_results_of_a_store_without_slots(cli, learner, tmp_path):
    learner.learn_many(rows(range(2), 4))
    pairs = rows(range(2), 2, seed=9)
    plain = write_rows(tmp_path / "plain.jsonl", pairs)
    marked = write_rows(tmp_path / "marked.jsonl", [(f"[{t}](room)", name) for t, name in pairs])
    for options in ([], ["--json"]):
        result = cli("evaluate", marked, *options)
        assert result.stdout == cli("evaluate", plain, *options).stdout
        assert "slot" not in result.stdout + cli("evaluate", *options).stdout
        assert "slot room, so slots are not scored" in result.stderr


def test_cross_validation_teaches_the_other_folds_marks_with_the_lists_and_head(
    assistant, monkeypatch
):
    folds, ask = [], outcomes.ask
    monkeypatch.setattr(outcomes, "ask", lambda *fold: folds.append(fold) or ask(*fold))
    slots = assistant[0].evaluate(threshold=0).slots
    assert (slots.marked, len(folds)) == (10, 5)
    assert slots.f1 > 0
    for snapshot, held_out, _ in folds:
        assert len(snapshot.readout.columns.marks) == 10 - len(held_out)
        assert snapshot.setup.slot_head
        assert snapshot.slots["room"].values() == {"hallway": ["hall"]}


def test_cross_validation_misses_a_slot_that_only_the_held_out_example_marks(learner):
    learner.learn_many([*rows(range(2), 5), ("bag ban [dog](room)", "topic0")])
    [error] = [each for each in learner.evaluate().slots.errors if each.marked]
    assert verdicts(error) == (["missed"], [])
