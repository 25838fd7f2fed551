"""Home Assistant's sentence templates, as examples and lists."""

import hashlib
import sys
from textwrap import dedent

import pytest

from edge_cll import EdgeCllWarning, InputError, Learner
from edge_cll.examples import Example, Listing
from edge_cll.formats.options import FileOptions
from edge_cll.formats.reading import read_rows
from edge_cll.markup import marked_up

pytest.importorskip("hassil")
pytest.importorskip("home_assistant_intents")


def file_of(*templates, block="", rest="", intent="Do"):
    lines = "".join(f"          - {template}\n" for template in templates)
    own = "".join(f"        {line}\n" for line in dedent(block).splitlines())
    head = f"language: en\nintents:\n  {intent}:\n    data:\n      - sentences:\n"
    return head + lines + own + dedent(rest)


@pytest.fixture
def read(tmp_path):
    """A function that gives the marked sentences and the listings of some files' texts."""

    def rows(*texts, **options):
        paths = [tmp_path / f"{number}.yaml" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        found = read_rows(paths, options=FileOptions(**options))
        sentences = [marked_up(row) for row in found if isinstance(row, Example)]
        return sentences, {row.slot: row for row in found if isinstance(row, Listing)}

    return rows


def test_a_small_template_gives_all_its_sentences(read):
    sentences, _ = read(file_of('"(feed|fill) [the] bowl[s]"', '"(now;go)"'))
    small = {f"{a} {b}bowl{c}" for a in ("feed", "fill") for b in ("the ", "") for c in ("s", "")}
    assert set(sentences) == small | {"now go", "go now"}


def test_a_huge_template_gives_a_few_with_every_word_and_always_the_same(read):
    groups = ["|".join(f"{letter}{number}" for number in range(20)) for letter in "abcdefghij"]
    sentences, _ = read(file_of('"(' + ") (".join(groups) + ')"'))
    assert len(sentences) < 30
    assert len({word for sentence in sentences for word in sentence.split()}) == 200
    sentences, _ = read(file_of('"(a|b|c|d) (e|f|g) [h] {1..99:n} in {area}"'))
    assert hashlib.md5("\n".join(sentences).encode()).hexdigest()[:8] == "e6b2af19"


def test_lists_become_slots_with_their_types_and_synonyms(read):
    lists = """
        lists:
          levels: {range: {from: 1, to: 9, fractions: halves}}
          ends: {values: [{in: "max[imum]", out: 10}]}
          speeds: {values: [slow, {in: (fast|quick), out: high}]}
          words: {wildcard: true}
    """
    templates = ["set {levels:level}", "set {ends:level}", "go {speeds}", "say {words:note}"]
    sentences, listings = read(file_of(*templates, rest=lists))
    assert {"set [maximum](level)", "go [quick](speeds)"} <= set(sentences)
    assert any(".5](level)" in sentence for sentence in sentences)
    assert {slot: (own.type, own.closed, own.values) for slot, own in listings.items()} == {
        "level": ("number", False, {"10": ("maximum", "max")}),
        "speeds": ("text", True, {"slow": (), "high": ("fast", "quick")}),
        "note": ("text", False, {}),
    }


def test_a_list_that_does_not_fit_its_slot_gives_fixed_slots(read):
    lists = """
        lists:
          down: {range: {from: 7, to: 7, multiplier: -1}}
          way: {values: [up]}
          flag: {values: [{in: arm, out: true}]}
    """
    sentences, _ = read(file_of("less {down:step}", "go {way:step}", "do {flag}", rest=lists))
    assert {
        'less [7](step) []{"entity": "step*", "value": -1.0}',
        "go up [](step:up)",
        'do arm []{"entity": "flag", "value": true}',
    } <= set(sentences)


def test_each_value_that_becomes_a_fixed_slot_gets_an_example(read):
    values = ", ".join(f"{{in: w{n}, out: [{n}]}}" for n in range(40))
    sentences, _ = read(file_of("do {it}", rest=f"lists: {{it: {{values: [{values}]}}}}"))
    assert len(sentences) == 40


def test_words_that_yaml_reads_as_other_things_are_said_as_written(read):
    lists = "lists: {state: {values: [on, off, 007, {in: no, out: never}]}}"
    sentences, listings = read(file_of("yes", "make it {state}", rest=lists))
    assert {"yes", "make it [on](state)", "make it [007](state)"} <= set(sentences)
    assert listings["state"].values == {"on": (), "off": (), "007": (), "never": ("no",)}


def test_stand_ins_suit_the_domain_and_are_not_listed(read):
    block = "requires_context: {domain: vacuum}"
    sentences, listings = read(file_of("start <name> in <area>", block=block))
    assert any("[Roomba](name)" in sentence for sentence in sentences)
    assert not any("lamp" in sentence for sentence in sentences)
    assert listings["name"].values == listings["area"].values == {}


def test_files_share_rules_and_lists_with_each_other_and_the_built_in_ones(read):
    common = "language: en\nexpansion_rules: {paint: dye}\nlists: {color: {values: [teal]}}"
    sentences, listings = read(file_of("<paint> <the> wall {color}"), common)
    assert any(s.startswith("dye") and s.endswith("](color)") for s in sentences)
    assert {"red", "teal"} <= listings["color"].values.keys()


def test_a_block_for_the_satellites_area_says_so(read):
    block = "slots: {domain: light}\nrequires_context: {area: {slot: true}}"
    assert read(file_of("lights", block=block))[0] == ["lights [](area:here)[](domain:light)"]


def test_a_rule_may_name_itself_if_it_can_end(read):
    rules = 'expansion_rules: {more: "go [<more>]"}'
    assert {"go", "go go"} <= set(read(file_of("<more>", rest=rules))[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (file_of("<nothing>"), "line 6: <nothing> is not defined"),
        (file_of("go {colour}"), "line 6: {colour} is not defined; did you mean 'color'"),
        (file_of("go (on"), "line 6: .* is not a valid template"),
        (file_of("[please] go"), "not valid YAML .* put each template in quotes"),
        (file_of("{name}"), "line 6: text is expected"),
        (file_of("<a>", rest='expansion_rules: {a: "x <a>"}'), "<a> names itself without end"),
        (file_of("go {n}", rest="lists: {n: {range: {from: 5, to: 1}}}"), "line 7: the range"),
        (file_of("go {n}", rest="lists: {n: {values: []}}"), "the list 'n' is empty"),
        (file_of("go", block="slots: {a: {b: c}}"), "the fixed slot 'a' cannot be"),
        (file_of("go").replace("- sentences", "- sentence"), "`sentences:` is missing"),
        (file_of("!secret go"), "!secret is not read"),
    ],
    ids=range(11),
)
def test_a_mistake_is_named_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_rules_that_double_at_each_step_are_refused(read):
    rules = ", ".join(f'r{n}: "<r{n + 1}> <r{n + 1}>"' for n in range(40))
    with pytest.raises(InputError, match="too long"):
        read(file_of("<r0>", rest=f"expansion_rules: {{{rules}, r40: go}}"))


def test_a_bad_template_can_be_skipped(read):
    with pytest.warns(EdgeCllWarning, match="skipped 1 bad row|line 6"):
        assert read(file_of("go <where>", "stop"), skip_bad_rows=True)[0] == ["stop"]


def test_another_language_is_warned_of_and_two_are_refused(read):
    german = file_of("Licht an").replace(": en", ": de")
    with pytest.warns(EdgeCllWarning, match="multilingual"):
        assert read(german)[0] == ["Licht an"]
    with pytest.raises(InputError, match="several languages"):
        read(german, file_of("lights on"))


def test_without_hassil_the_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "hassil", None)
    with pytest.raises(InputError, match=r"\[serve\]"):
        read(file_of("go"))


def test_a_type_that_the_user_set_outlasts_a_file(learner):
    learner.learn("go", "bag [ten](level)")
    with pytest.warns(EdgeCllWarning, match="now has the file's type number"):
        learner.learn_many([Listing("level", type="number")])
    with pytest.warns(EdgeCllWarning, match="keeps its type number"):
        learner.learn_many([Listing("level", {"a": ()}, type="time", closed=True)])
    assert [(slot.type, slot.closed) for slot in learner.slots()] == [("number", False)]


@pytest.fixture(scope="module")
def english():
    with Learner() as learner:
        learner.learn_from("home-assistant:en", method="dckpn")
        learner.define_slot("area", values=["snug", "nursery"])
        learner.define_slot("name", values=["back door", "lava lamp"])
        yield learner


@pytest.mark.parametrize(
    ("text", "intent", "slots"),
    [
        ("turn off the snug lights", "HassTurnOff", {"area": "snug", "domain": "light"}),
        ("turn on the fan in the nursery", "HassTurnOn", {"area": "nursery", "domain": "fan"}),
        ("turn off the lights", "HassTurnOff", {"area": "here", "domain": "light"}),
        ("turn off all the lights everywhere", "HassTurnOff", {"domain": "light"}),
        ("lock the back door", "HassTurnOn", {"name": "back door", "domain": ["lock"]}),
        ("add 77 minutes to my timer", "HassIncreaseTimer", {"minutes": 77}),
        ("start a 12-second timer", "HassStartTimer", {"seconds": 12}),
        (
            "decrease the volume by 15%",
            "HassSetVolumeRelative",
            {"volume_step": -15, "area": "here"},
        ),
    ],
    ids=range(8),
)
def test_the_english_templates_give_commands_that_home_assistant_can_run(
    english, text, intent, slots
):
    [command] = english.predict(text).commands
    assert (command.intent, {slot.name: slot.value for slot in command.slots}) == (intent, slots)


def test_the_lights_in_the_garage_open_no_door(english):
    found = english.predict_many(["turn on the garage lights", "open the garage door"])
    slots = [{slot.name: slot.value for slot in each.commands[0].slots} for each in found]
    assert [own.get("device_class") for own in slots] == [None, "garage"]


@pytest.mark.parametrize("text", ["lock the garage door", "lock the gate", "unlock the door"])
def test_a_lock_is_never_taken_for_a_cover_nor_left_without_a_name(english, text):
    [command] = english.predict(text).commands
    slots = {slot.name: slot.value for slot in command.slots}
    assert slots["domain"] == ["lock"] and slots["name"]


def test_listed_words_keep_to_their_slot(english):
    [command] = english.predict("get the lights on in the snug").commands
    assert [slot.name for slot in command.slots if slot.text] == ["area"]


def test_a_bundle_reads_units_and_fixed_slots_as_the_learner_does(store, tmp_path):
    with Learner(store) as learner:
        marks = [
            f"wait [{n}]({unit}) {unit} [](a:b)" for unit in ("hours", "minutes") for n in "25"
        ]
        learner.learn_many([Listing(unit, type="number") for unit in ("hours", "minutes")])
        learner.learn("wait", marks)
        assert learner.predict("wait 7-minute").commands[0].slots[0].name == "minutes"
        assert learner.export(tmp_path / "bundle").checked  # It refuses one that differs.


def test_closing_a_door_never_unlocks_it(english):
    [command] = english.predict("close the back door").commands
    [domains] = [slot.value for slot in command.slots if slot.name == "domain"]
    assert "cover" in domains and "lock" not in domains


def test_a_plain_timer_runs_no_command_when_it_ends(english):
    [command] = english.predict("set a timer for ten minutes").commands
    assert [(slot.name, slot.value) for slot in command.slots] == [("minutes", 10)]


@pytest.mark.filterwarnings("ignore:level had the type")
def test_a_type_from_a_list_alone_gives_the_tagger_of_a_store_that_had_it_first():
    rows = [(f"dim it to [{n}](level)", "dim") for n in ("ten", "40", "half")]
    with Learner() as late, Learner() as early:
        late.learn_many(rows)
        late.learn_many([Listing("level", type="number")])
        early.learn_many([*rows, Listing("level", type="number")])
        weights = [each._store.current().readout.columns.weights for each in (late, early)]
        assert weights[0] == pytest.approx(weights[1], abs=1e-4)
        assert late.undo() == "updating the slot level"
