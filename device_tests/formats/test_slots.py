"""Slots in users' files: markup, spans and Rasa's lists, in and out."""

import json

import pytest

from edge_cll import EdgeCllWarning, InputError
from edge_cll.examples import MAX_VALUES, Example, Listing, Span, make_example
from edge_cll.formats import rows
from edge_cll.formats.options import FileOptions
from edge_cll.formats.reading import read_examples, read_rows
from edge_cll.formats.writing import FORMATS, examples_text, write_examples

MARKED = "the [hall](room:hallway) light"
HALL = Example("the hall light", ("on",), slots=(Span("room", 4, 8, "hallway"),))
ENTITY = {"entity": "room", "start": 4, "end": 8, "value": "hallway"}
ROLE = '[Rome]{"entity": "city", "role": "to"}'


def entry(kind, name, *texts):
    return f"- {kind}: {name}\n  examples: |\n" + "".join(f"    - {text}\n" for text in texts)


def yml(*entries):
    return "nlu:\n" + "".join(entries)


def line(text="the hall light", **fields):
    return json.dumps({"text": text, "intent": "on", **fields}) + "\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"text,intent\n{MARKED},on"),
        ("a.tsv", f"text\tintent\n{MARKED}\ton"),
        ("a.jsonl", line(MARKED)),
        ("a.jsonl", line(entities=[ENTITY, {**ENTITY, "entity": "place"}], slots=[])),
        ("a.json", json.dumps({"on": [MARKED]})),
        ("a.json", json.dumps([{"intent": "on", "examples": [MARKED]}])),
        ("a.json", f'{{"rasa_nlu_data": {{"common_examples": [{line(entities=[ENTITY])}]}}}}'),
        ("a.txt", f"__label__on {MARKED}"),
        ("a.yml", yml(entry("intent", "on", MARKED))),
    ],
)
def test_every_format_gives_slots(file, name, content):
    assert read_examples(file(content, name)) == [HALL]


def test_plain_lines_give_slots_unless_they_are_of_no_intent(file):
    assert read_examples(file(MARKED, "a.txt"), "on") == [HALL]
    assert read_examples(file(MARKED, "a.txt"), ()) == [Example(HALL.text, ())]


def test_json_spans_count_code_points_of_a_literal_text(file):
    slots = [{"name": "a.b", "start": 3, "end": 9.0, "value": {"hour": 6}}]
    [example] = read_examples(file(line(" 😀 [a](b)", slots=slots)))
    assert (example.text, example.slots) == ("😀 [a](b)", (Span("a.b", 2, 8),))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (line("the [hall](room"), "broken slot markup"),
        (line(slots=[{"name": "room", "start": 4, "end": 80}]), "outside the text"),
        (line(slots=[{"name": "room", "start": "4", "end": 8}]), "whole number"),
        (line(slots=[{"name": "room", "start": 4}]), "lacks a key"),
        (line(slots=[{"start": 4, "end": 8}]), "lacks a key"),
        (line(entities=[ENTITY, {**ENTITY, "start": 0}]), "overlap"),
        (line(7, entities=[ENTITY]), "must be a string"),
    ],
)
def test_bad_slots_make_a_bad_row(file, bad, cause):
    path = file(line(MARKED) + bad)
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read_examples(path)
    with pytest.warns(EdgeCllWarning):
        assert read_examples(path, options=FileOptions(skip_bad_rows=True)) == [HALL]


@pytest.mark.parametrize("key", ["slots", "entities"])
@pytest.mark.parametrize(
    "other",
    [None, "O B-room O", ["O", "B-room"], {"room": "hall"}, [{"name": "room", "value": "hall"}]],
)
def test_slots_of_another_shape_are_ignored_with_one_warning(file, key, other):
    with pytest.warns(EdgeCllWarning, match=f'line 1 and 1 more: ignored "{key}"') as warned:
        assert read_examples(file(line(MARKED, **{key: other}) * 2)) == [HALL, HALL]
    assert len(warned) == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yml", yml(entry("intent", "go", ROLE, ROLE))),
        ("a.jsonl", line(ROLE) + line(entities=[{**ENTITY, "group": "1"}])),
    ],
)
def test_roles_and_groups_get_one_warning(file, name, content):
    with pytest.warns(EdgeCllWarning, match="each role a slot name") as warned:
        assert all(example.slots for example in read_examples(file(content, name)))
    assert len(warned) == 1


@pytest.mark.parametrize("name", ["city.name", "2nd stop", "@sys.geo-city"])
def test_a_rasa_entity_may_have_any_name(file, name):
    [example] = read_examples(file(yml(entry("intent", "go", f"to [Rome]({name})")), "a.yml"))
    assert example.slots == (Span(name, 3, 7),)


@pytest.mark.parametrize("label", ["(https://rome.it)", "{'entity': 'city'}", '{"a": 1}', "( )"])
def test_rasa_markup_that_names_no_entity_leaves_its_words(file, label):
    with pytest.warns(EdgeCllWarning, match="line 4: kept the words"):
        read = read_examples(file(yml(entry("intent", "go", f"to [Rome]{label}")), "a.yml"))
    assert read == [Example("to Rome", ("go",))]


def test_a_backslash_keeps_markup_as_text_in_a_rasa_file(file):
    read = read_examples(file(yml(entry("intent", "go", r"to \[Rome](city)")), "a.yml"))
    assert read == [Example("to [Rome](city)", ("go",))]


YAML_LISTS = yml(
    entry("synonym", "1", "one", "first"),
    entry("lookup", "city", "Oslo", "[a](b), c=d", "Oslo"),
    entry("regex", "zip", r"\d{5}"),
)
JSON_LISTS = {
    "entity_synonyms": [{"value": 1, "synonyms": ["one", "first"]}],
    "lookup_tables": [{"name": "city", "elements": ["Oslo", "[a](b), c=d", ""]}],
    "regex_features": [{"name": "zip", "pattern": r"\d{5}"}],
}


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.yml", YAML_LISTS), ("a.json", json.dumps({"rasa_nlu_data": JSON_LISTS}))],
)
def test_rasa_lists_are_rows_but_no_examples(file, name, content):
    assert read_rows(file(content, name)) == [
        Listing(None, {"1": ("one", "first")}),
        Listing("city", {"Oslo": (), "[a](b), c=d": ()}),
        Listing("zip", patterns=(r"\d{5}",)),
    ]
    with pytest.raises(InputError, match="holds no examples"):
        read_examples(file(content, name))


@pytest.mark.parametrize(
    ("skipped", "warning"),
    [
        (entry("regex", "b", "(?<=x)b"), "line 7: skipped a regex: .*lookaround"),
        (entry("regex", "a", "b{600}"), "line 7: skipped a regex: .*too much for one table"),
        (entry("lookup", "''", "x"), "line 5: skipped a lookup: a slot's name is empty"),
        ("- lookup: b\n", "line 5: skipped a lookup: 'b' has no `examples:`"),
        ("- lookup: b\n  examples: |\n    x\n", "line 7: skipped a line of a lookup"),
    ],
)
def test_a_list_that_cannot_be_used_is_skipped_with_its_line(file, skipped, warning):
    with pytest.warns(EdgeCllWarning, match=warning):
        read = read_rows(file(yml(entry("regex", "a", "a{600}"), skipped), "a.yml"))
    assert read == [Listing("a", patterns=("a{600}",))]


def test_a_lookup_that_names_a_file_is_skipped(file):
    lists = {**JSON_LISTS, "lookup_tables": [{"name": "city", "elements": "cities.txt"}]}
    with pytest.warns(EdgeCllWarning, match="line 13: .*names the file 'cities.txt'"):
        assert len(read_rows(file(json.dumps({"rasa_nlu_data": lists}, indent=1), "a.json"))) == 2


def test_a_full_lookup_does_not_count_as_examples_and_takes_no_more(file, monkeypatch):
    monkeypatch.setattr(rows, "MAX_ROWS", 10)
    full, more = entry("lookup", "n", *range(MAX_VALUES)), entry("lookup", "n", "more")
    with pytest.warns(EdgeCllWarning, match="limit of 100,000 values"):
        listing, example = read_rows(file(yml(full, more, entry("intent", "on", MARKED)), "a.yml"))
    assert (len(listing.values), example) == (MAX_VALUES, HALL)


@pytest.mark.parametrize("format", FORMATS)
def test_saved_examples_read_back_with_their_slots(tmp_path, format):
    examples = [
        HALL,
        make_example("=[1](n:one)+[2](n)", ["a", "b"], correction=True),
        make_example(r"[a](b) and \[c](d", "a", slots=()),
        make_example("[a](b)", None, slots=()),
        make_example('x], "y"\nz', "a", slots=[("a, b", 0, 2, 'c\t"(d)"')]),
    ]
    write_examples(examples, tmp_path / f"saved.{format}")
    assert read_examples(tmp_path / f"saved.{format}") == examples


def test_an_example_that_markup_would_make_too_long_reads_back_from_json_lines(file):
    examples = [make_example("a" * 10_000, "a", slots=[("n", 0, 1, "v"), ("n", 1, 2)])]
    assert read_examples(file(examples_text(examples, "jsonl"))) == examples


def test_a_saved_row_without_slots_has_only_its_text_and_intents():
    written = examples_text([Example("hi [sic]", ("a",))], "jsonl")
    assert written == '{"text": "hi [sic]", "intents": ["a"]}\n'
