"""Which reader a file goes to, and the formats that are named in a refusal."""

import json
from pathlib import Path

import pytest

from edge_cll import InputError
from edge_cll.examples import Example, Listing, Span
from edge_cll.formats import home_assistant, listings
from edge_cll.formats.detection import Format, detect_format
from edge_cll.formats.reading import read_examples

RHASSPY = "# Kitchen\n[BoilKettle]\nverb = (boil|start)\n<verb> the kettle\n"
MARKDOWN = "<!-- Cars -->\n## intent:wash_car\n- wash my car\n"
TEMPLATES = "intents:\n  FeedCat:  # Twice a day\n    data:\n      - sentences: [feed the cat]\n"
REFUSALS = pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("sentences.ini", RHASSPY, "Rhasspy's sentences.ini.*Home Assistant's templates"),
        ("nlu.md", MARKDOWN, "Rasa 1's Markdown.*rasa data convert"),
    ],
    ids=["rhasspy", "markdown"],
)


@REFUSALS
@pytest.mark.parametrize("intents", [None, "x"])
@pytest.mark.parametrize("place", ["file", "renamed", "folder"])
def test_a_format_that_is_not_read_is_named(file, name, text, message, intents, place):
    path = file(text, "saved.txt" if place == "renamed" else name)
    with pytest.raises(InputError, match=message):
        read_examples(path.parent if place == "folder" else path, intents)


@REFUSALS
def test_beside_files_that_are_read_it_is_named_in_a_warning(file, read, name, text, message):
    file("nlu:\n- intent: greet\n  examples: |\n    - hi\n", "nlu.yml")
    result = read(file(text, name).parent)
    assert result.examples == [("hi", "greet")]
    assert [message.partition(".*")[0] in warning for warning in result.warnings] == [True]


def test_a_rasa_1_project_is_named_though_it_has_a_domain(file, read, tmp_path):
    file("intents:\n- wash_car\nresponses:\n  utter_ok:\n  - text: ok\n", "domain.yml")
    file(MARKDOWN, "data/nlu.md")
    with pytest.raises(InputError, match="Rasa 1's Markdown"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("config.yml", "language: en\npipeline:\n- name: X\n", Format.YAML),
        ("domain.yml", "intents:\n- a\nresponses:\n  r:\n  - custom:\n      data: 1", Format.YAML),
        ("a.json", '{"language": ["speak French"], "lists": ["my lists"]}', Format.JSON),
        ("a.json", '{"samples": ["free samples"], "utterances": ["what I said"]}', Format.JSON),
        ("a.jsonl", '{"text": "hi", "intent": "a", "userSays": 1, "language": "en"}', Format.JSON),
        ("log_entries_en.json", '[{"text": "hi", "intent": "a"}]', Format.JSON),
        ("plain.txt", "[music]\nplay something\n", None),
        ("tox.ini", "[tox]\nenvlist =\n  py310\n", None),
    ],
)
def test_lookalikes_are_not_taken_for_an_assistants_file(name, text, format):
    assert detect_format(Path(name), text) is format


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", TEMPLATES),
        ("a.yaml", "lists:\n  pet:\n    values: [cat]\nlanguage: en"),
        ("a.yaml", "language: en\nresponses:\n  intents:\n    FeedCat: {default: Fed}"),
        (
            "en.json",
            json.dumps({"settings": "x" * 9000, "intents": {"A": {"data": []}}, "language": "en"}),
        ),
        ("en.json", '{"expansion_rules": {"a": "b"}, "language": "en"}'),
    ],
    ids=["intents", "lists", "responses", "long", "rules"],
)
def test_home_assistants_files_are_known_by_any_of_their_sections(name, text):
    assert detect_format(Path(name), text) is Format.HOME_ASSISTANT


def test_all_templates_of_an_import_are_read_together(file, read, monkeypatch):
    paths = [file(TEMPLATES, name) for name in ("custom/en/a.yaml", "b.yaml", "packaged.yaml")]
    calls = []
    monkeypatch.setattr(home_assistant, "packaged_file", {"en": paths[2]}.get)
    monkeypatch.setattr(
        home_assistant, "read_templates", lambda files: calls.append(files) or [Example("a", ())]
    )
    read(paths[0].parents[1], paths[1], paths[0], "home-assistant:en")
    assert calls == [[(path, TEMPLATES) for path in paths]]


def test_finished_examples_and_listings_get_the_usual_checks(file, read, monkeypatch):
    items = [
        Example("a cat", ("Other",), slots=(Span("pet", 2, 5),)),
        Listing("pet", {"cat": (), "dog": ()}),
    ]
    monkeypatch.setattr(home_assistant, "read_templates", lambda files: items)
    monkeypatch.setattr(listings, "MAX_VALUES", 1)
    result = read(file(TEMPLATES, "a.yaml"), none_label="other")
    assert (result.examples, result.lists) == ([("a cat",)], {})
    assert "'pet' would pass the limit of 1 values" in result.warnings[0]


def test_an_assistants_file_is_not_read_as_plain_sentences(file):
    with pytest.raises(InputError, match="is a Snips data set, which names its own intents"):
        read_examples(file("type: intent\nname: a\nutterances: [b]", "a.yaml"), "x")
