"""Alexa's interaction models, and with them what all assistants' readers share."""

import json
import re
from datetime import datetime

import pytest

from edge_cll import EdgeCllWarning, InputError
from edge_cll.formats import rows
from edge_cll.formats.assistants import builtin_types
from edge_cll.formats.reading import read_examples
from edge_cll.model.slots.types import typed_value

STOPS = {
    "name": "Stop",
    "values": [
        {"name": {"value": "station", "synonyms": ["the trains", "Station"]}},
        {"name": {"value": "harbour"}},
        {"name": {"value": "zoo"}},
    ],
}


def intent(name, *samples, **slots):
    declared = [{"name": slot, "type": kind} for slot, kind in slots.items()]
    return {"name": name, "samples": samples, "slots": declared}


def model(*intents, types=()):
    language = {"invocationName": "bus helper", "intents": intents, "types": types}
    return json.dumps({"interactionModel": {"languageModel": language}}, indent=1)


@pytest.fixture
def skill(file, read):
    return lambda *intents, **more: read(file(model(*intents, **more), "en-US.json"))


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_a_model_is_read_with_or_without_its_wrappers(file, read, depth):
    value = json.loads(model(intent("NextBus", "when is the bus ", "")))
    for _ in range(depth):
        [value] = value.values()
    result = read(file(json.dumps(value), "model.json"))
    assert (result.examples, result.warnings) == ([("when is the bus", "NextBus")], [])


def test_blanks_are_filled_with_varied_values_of_their_type(skill):
    result = skill(intent("Go", "from {start} to {end}", start="Stop", end="Stop"), types=[STOPS])
    pattern = r"from \[(.+)\]\(start\) to \[(.+)\]\(end\)"
    pairs = [re.fullmatch(pattern, text).groups() for text, _ in result.examples]
    assert len({start for start, _ in pairs}) == 3
    assert all(start != end for start, end in pairs)
    assert {*sum(pairs, ())} <= {"station", "Station", "the trains", "harbour", "zoo"}


def test_a_new_sample_leaves_the_filling_of_the_others_as_it_was(skill):
    before = skill(intent("Go", "go to {to}", to="AMAZON.City")).examples
    after = skill(intent("Go", "visit {to}", "go to {to}", to="AMAZON.City")).examples
    assert after[3:] == before


def test_a_custom_type_is_an_open_list_with_synonyms(skill):
    listing = skill(intent("Go", "to {end}", end="Stop"), types=[STOPS]).lists["end"]
    assert listing.values == {"station": ("the trains",), "harbour": (), "zoo": ()}
    assert (listing.type, listing.closed) == ("text", False)


@pytest.mark.parametrize(
    "slot_type",
    [
        {"name": "Stop", "values": ["zoo"]},
        {"name": "Stop", "valueSupplier": {"values": [{"name": {"value": "zoo"}}]}},
    ],
)
def test_values_are_read_in_their_other_shapes(skill, slot_type):
    result = skill(intent("Go", "to {end}", end="Stop"), types=[slot_type])
    assert result.examples == [("to [zoo](end)", "Go")]


@pytest.mark.parametrize("kind", ["NUMBER", "DURATION", "DATE", "TIME", "Ordinal"])
def test_a_built_in_type_gives_its_type_and_no_list(skill, kind):
    result = skill(intent("Set", "make it {x}", x=f"AMAZON.{kind}"))
    assert (result.lists["x"].type, result.lists["x"].values) == (kind.lower(), {})
    assert (len(result.examples), result.warnings) == (3, [])


def test_every_value_that_stands_for_a_typed_slot_is_one_of_that_type():
    now = datetime(2027, 3, 15, 9, 30)
    typed = [known for known in builtin_types._TYPES.values() if known.type != "text"]
    values = [(known.type, value) for known in typed for value in known.values]
    assert values
    assert [pair for pair in values if typed_value(*pair, now) is None] == []


def test_a_slot_that_is_only_named_after_a_type_is_text(skill):
    assert skill(intent("Go", "to {date}", date="Stop"), types=[STOPS]).lists["date"].type == "text"


def test_a_type_without_values_gets_made_up_ones_and_a_warning(skill):
    result = skill(intent("Go", "to {end}", end="Catalogued"))
    assert len(result.examples) == 3
    assert result.lists["end"].values == {}
    assert ["no values of Catalogued" in warning for warning in result.warnings] == [True]


def test_a_literal_keeps_its_words(skill):
    result = skill(intent("Say", "say {good morning|words} [twice](x)", words="AMAZON.LITERAL"))
    assert result.examples == [(r"say [good morning](words) \[twice](x)", "Say")]


def test_a_sample_that_would_match_anything_is_skipped(skill):
    result = skill(intent("Ask", "{query}", "look it up", query="AMAZON.SearchQuery"))
    assert result.examples == [("look it up", "Ask")]
    assert "phrases of Ask that are one slot of free text" in result.warnings[0]


def test_built_in_intents_get_one_warning_and_the_fallback_teaches_no_intent(skill):
    result = skill(
        intent("AMAZON.StopIntent"),
        intent("AMAZON.HelpIntent", "what can I ask"),
        intent("AMAZON.FallbackIntent", "order a pizza"),
    )
    assert result.examples == [("what can I ask", "AMAZON.HelpIntent"), ("order a pizza",)]
    [warning] = result.warnings
    assert "for AMAZON.StopIntent, AMAZON.HelpIntent are not in the file" in warning


def test_dialog_samples_ids_empty_intents_and_unused_types_are_each_named(skill):
    go = intent("Go", "to {end}", end="Stop")
    go["slots"][0]["samples"] = ["{end} please"]
    stops = {"name": "Stop", "values": [{"id": "Z1", "name": {"value": "zoo"}}]}
    result = skill(go, intent("Empty"), types=[stops, STOPS | {"name": "Spare"}])
    assert result.examples == [("to [zoo](end)", "Go")]
    signs = ["dialog samples of Go", "skipped Empty", "ids in Stop", "unused list 1"]
    assert all(sign in warning for sign, warning in zip(signs, result.warnings, strict=True))


def test_one_name_with_two_types_is_open_text_with_a_warning(skill):
    result = skill(
        intent("Go", "to {x}", x="Stop"),
        intent("Line", "bus {x}", x="AMAZON.NUMBER"),
        types=[STOPS],
    )
    assert (result.lists["x"].type, "zoo" in result.lists["x"].values) == ("text", True)
    assert "x (Stop, AMAZON.NUMBER) takes the words of all its types" in result.warnings[0]
    assert not any("zoo" in text for text, name in result.examples if name == "Line")


def test_a_synonym_of_two_values_stays_with_the_first(skill):
    values = [{"name": {"value": name, "synonyms": ["town"]}} for name in ("north", "south")]
    result = skill(intent("Go", "to {x}", x="Stop"), types=[{"name": "Stop", "values": values}])
    assert result.lists["x"].values == {"north": ("town",), "south": ()}
    assert "the first keeps 'town'" in result.warnings[0]


def test_a_broken_sample_is_a_bad_row_with_its_line(file, read):
    text = model(intent("Go", 'say "go"', "to {end", "walk"))
    line = text[: text.index("to {end")].count("\n") + 1
    with pytest.raises(InputError, match=rf"line {line}: 'to \{{end' has a broken slot"):
        read(file(text, "en-US.json"))
    assert len(read(file(text, "en-US.json"), skip_bad_rows=True).examples) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (model(intent("Go", "go"))[:-9], r"line \d+: not valid JSON .*export the file again"),
        ("// Ours\n" + model(intent("Go", "go")), "line 1: not valid JSON .*export the file"),
        (model({"samples": ["go"]}), "line 7: an intent has no name"),
        (model({"name": "Go", "samples": "go"}), "line 8: a list is expected"),
        (model(intent("AMAZON.StopIntent")), "holds no examples; Alexa keeps them"),
        ('{"languageModel": {"intents": [], "intents": []}}', "'intents' is given twice"),
    ],
    ids=["cut", "comment", "nameless", "no list", "empty", "twice"],
)
def test_a_mistake_in_a_model_is_named(file, read, text, message):
    with pytest.raises(InputError, match=message):
        read(file(text, "en-US.json"))


def test_too_many_samples_are_refused(skill, monkeypatch):
    monkeypatch.setattr(rows, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="past the limit of 2 examples"):
        skill(intent("Go", "to {x}", x="AMAZON.City"))


def test_a_skill_gives_its_english_locales_once_each_and_names_the_others(file, read, tmp_path):
    models = "skill-package/interactionModels/custom"
    file(model(intent("Go", "go", "leave")), f"{models}/en-GB.json")
    file(model(intent("Go", "go", "head out")), f"{models}/en-US.json")
    german = file(model(intent("Go", "geh")), f"{models}/de-DE.json")
    file("{}", "skill-package/skill.json")
    file(model(intent("Theirs", "a library's test")), "lambda/node_modules/x/en-US.json")
    result = read(tmp_path)
    assert [text for text, _ in result.examples] == ["go", "leave", "head out"]
    assert ["skipped those in de" in warning for warning in result.warnings] == [True]
    assert read(german).examples == [("geh", "Go")]


def test_evaluation_reads_the_examples_and_counts_the_lists(file):
    path = file(model(intent("Go", "to {end}", end="Stop"), types=[STOPS]), "en-US.json")
    with pytest.warns(EdgeCllWarning, match="list 1"):
        assert len(read_examples(path)) == 3
