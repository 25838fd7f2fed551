"""Snips NLU's data sets."""

import json

import pytest

from edge_cll import InputError
from edge_cll.formats import rows

WATER = """\
# The garden
---
type: intent
name: water
slots:
  - name: time
    entity: snips/duration
utterances:
  - water the [plant:crop](beans) for [time](an hour)
  - "[plant](peas) need water"
"""
CROPS = """\
type: entity
name: crop
automatically_extensible: no
values:
  - beans
  - [tomato, tomatoes]
"""


def test_yaml_gives_slots_their_types_and_lists(file, read):
    result = read(file(f"{WATER}---\n{CROPS}---\n", "garden.yaml"))
    assert result.examples == [
        ("water the [beans](plant) for [an hour](time)", "water"),
        ("[peas](plant) need water", "water"),
    ]
    assert result.lists["time"].type == "duration"
    # The marked "peas" joins the closed list.
    assert result.lists["plant"].values == {"beans": (), "tomato": ("tomatoes",), "peas": ()}
    assert (result.lists["plant"].closed, result.warnings) == (True, [])


def test_intents_use_the_entities_of_other_files(file, read, tmp_path):
    paths = file(WATER, "water.yaml"), file(CROPS, "crops.yml")
    assert "tomato" in read(*paths).lists["plant"].values
    assert read(tmp_path).lists == read(*paths).lists
    with pytest.raises(InputError, match="intents and entities together"):
        read(paths[1])


def test_a_slot_without_words_takes_listed_or_marked_ones(file, read):
    text = "type: intent\nname: pick\nutterances:\n- pick [a:fruit](plums)\n- eat [a] and [crop]\n"
    result = read(file(f"{text}---\n{CROPS}", "pick.yaml"))
    crops = ("beans", "tomato", "tomatoes")
    assert {text for text, _ in result.examples[1:]} == {
        f"eat [plums](a) and [{crop}](crop)" for crop in crops
    }
    assert result.lists["a"].closed is False


def test_without_use_synonyms_each_spelling_is_its_own_value(file, read):
    result = read(file(f"{WATER}---\n{CROPS}use_synonyms: false\n", "garden.yaml"))
    assert result.lists["plant"].values == dict.fromkeys(
        ["beans", "tomato", "tomatoes", "peas"], ()
    )


def test_words_that_yaml_takes_for_flags_or_numbers_stay_text(file, read):
    text = "type: intent\nname: no\nutterances: [no, 1.0, 'turn it [s](on)']\n"
    result = read(file(f"{text}---\ntype: entity\nname: s\nvalues: [on, [off, 007]]", "a.yml"))
    assert result.examples == [("no", "no"), ("1.0", "no"), ("turn it [on](s)", "no")]
    assert result.lists["s"].values == {"on": (), "off": ("007",)}


def test_json_gives_slots_their_types_and_lists(file, read):
    chunks = [
        {"text": "mow 🌱 "},
        {"text": "the front ", "entity": "lawn", "slot_name": "where"},
        {"text": "tonight", "entity": "snips/datetime", "slot_name": "date"},
    ]
    lawn = {"data": [{"value": 1.50, "synonyms": ["the front"]}], "automatically_extensible": False}
    dataset = {
        "entities": {"lawn": lawn, "snips/datetime": {}},
        "intents": {"mow": {"utterances": [{"data": chunks}]}},
        "language": "en",
    }
    result = read(file(json.dumps(dataset), "dataset.json"))
    assert result.examples == [("mow 🌱 [the front](where) [tonight](date)", "mow")]
    assert result.lists["where"].values == {"1.5": ("the front",)}
    assert (result.lists["where"].closed, result.lists["date"].type) == (True, "text")
    assert ["date (snips/datetime)" in warning for warning in result.warnings] == [True]


def test_the_benchmarks_entities_are_slots_without_lists(file, read):
    said = [{"data": [{"text": "play "}, {"text": "jazz", "entity": "genre"}]}]
    result = read(file(json.dumps({"PlayMusic": said}), "train_PlayMusic.json"))
    assert (result.examples, result.lists) == ([("play [jazz](genre)", "PlayMusic")], {})


def test_the_none_label_names_an_intent_that_is_none(file, read):
    result = read(file(WATER, "water.yaml"), none_label="water")
    assert result.examples == [("water the beans for an hour",), ("peas need water",)]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.json", '{"intents": {"a": {"utterances": [1, 2]}}}'), ("a.yaml", WATER + "broken: [")],
    ids=["json", "yaml"],
)
def test_too_many_utterances_are_refused_before_any_is_read(file, read, monkeypatch, name, text):
    monkeypatch.setattr(rows, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="past the limit of 1 examples"):
        read(file(text, name))


BOMB = "a0: &a0 [x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("  - [plant](peas) first\n", "line 11: not valid YAML .*quotes around an utterance"),
        ("  - water [plant](peas\n", "line 11: .* has a broken slot"),
        ("  - note: water\n", "line 11: text is expected here"),
        (CROPS, "line 11: 'type' is given twice; .* ---"),
        ("---\n" + CROPS.replace(": no", ": never"), "line 14: 'never' is no flag"),
        ("---\nname: crop\nvalues: [beans]\n", "line 12: a document needs `type: intent` or"),
        (BOMB, "its aliases make it more than 10 times as long"),
        ("loop: &loop [*loop]\n", "an alias inside itself"),
    ],
    ids=["bracket", "unclosed", "colon", "joined", "flag", "untyped", "bomb", "loop"],
)
def test_a_mistake_in_yaml_is_named(file, read, ending, message):
    with pytest.raises(InputError, match=message):
        read(file(WATER + ending, "water.yaml"))
