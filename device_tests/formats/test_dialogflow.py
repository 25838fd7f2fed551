"""Dialogflow ES's exports, as folders and as zips."""

import json
import struct
import zipfile

import pytest

from edge_cll import InputError
from edge_cll.formats import folders


def said(*chunks, template=False):
    """A phrase of texts and of (text, meta, alias)."""
    keys = ("text", "meta", "alias")
    parts = [[chunk] if isinstance(chunk, str) else chunk for chunk in chunks]
    return {"data": [dict(zip(keys, part, strict=False)) for part in parts], "isTemplate": template}


def intent(name, *phrases, stem=None, **settings):
    return {
        f"intents/{stem or name}.json": {"name": name, "fallbackIntent": False} | settings,
        f"intents/{stem or name}_usersays_en.json": phrases,
    }


def entity(name, entries, **settings):
    listed = [{"value": value, "synonyms": synonyms} for value, synonyms in entries.items()]
    return {
        f"entities/{name}.json": {"name": name, "isEnum": False} | settings,
        f"entities/{name}_entries_en.json": listed,
    }


ORDER = said(
    ("2", "@sys.number", "count"), " ", ("of", "@sys.ignore"), " ", ("big", "@size", "cup")
)
AGENT = {
    "agent.json": {"language": "en", "mlMinConfidence": 0.3},
    "package.json": {"version": "1.0.0"},
    **intent("order/tea", ORDER, stem="order_tea"),
    **entity("size", {"SIZE_L": ["big", "large"]}),
}
EXAMPLES = [("[2](count) of [big](cup)", "order/tea")]


@pytest.fixture
def export(file, tmp_path):
    def write(files):
        for name, value in files.items():
            file(json.dumps(value, indent=2), f"bot/{name}")
        return tmp_path / "bot"

    return write


@pytest.fixture
def zipped(tmp_path):
    def write(files, method=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(tmp_path / "bot.zip", "w", method) as archive:
            for name, value in files.items():
                archive.writestr(name, value if isinstance(value, bytes) else json.dumps(value))
        return tmp_path / "bot.zip"

    return write


@pytest.mark.parametrize("part", ["", "..", "intents", "intents/order_tea_usersays_en.json"])
def test_an_export_or_its_phrases_give_slots_types_and_closed_lists(export, read, part):
    result = read(export(AGENT) / part)
    assert (result.examples, result.warnings) == (EXAMPLES, [])
    assert result.lists["count"].type == "number"
    assert result.lists["cup"].values == {"SIZE_L": ("big", "large")}
    assert result.lists["cup"].closed


@pytest.mark.parametrize(("top", "slash"), [("", "/"), ("My Bot/", "/"), ("", "\\"), ("/", "/")])
def test_a_zip_reads_as_its_folder_and_leaves_no_file(zipped, read, tmp_path, top, slash):
    files = {top + name.replace("/", slash): value for name, value in AGENT.items()}
    litter = {"__MACOSX/intents/x_usersays_en.json": b"\0\5", "../intents/y_usersays_en.json": b"?"}
    path = zipped(files | litter)
    result = read(path)
    assert (result.examples, result.warnings) == (EXAMPLES, [])
    assert "SIZE_L" in result.lists["cup"].values
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["tea_usersays_en.json", "tea.json"])
def test_a_lone_file_of_phrases_gives_the_intent_its_name(file, read, name):
    result = read(file(json.dumps([ORDER]), name))
    assert result.examples == [(EXAMPLES[0][0], "tea")]
    assert ["found no entries of @size" in warning for warning in result.warnings] == [True]


def test_an_older_export_has_phrases_and_entries_inline(export, read):
    entries = [{"value": "large", "synonyms": ["big"]}]
    files = {
        "intents/tea.json": {"name": "order/tea", "userSays": [ORDER]},
        "entities/size.json": {"name": "size", "entries": entries, "automatedExpansion": True},
    }
    result = read(export(files))
    assert (result.examples, result.warnings) == (EXAMPLES, [])
    assert (result.lists["cup"].values, result.lists["cup"].closed) == ({"large": ("big",)}, False)


def test_the_parameters_supply_a_missing_alias_or_entity(export, read):
    parameters = [{"name": "cup", "dataType": "@size"}, {"name": "n", "dataType": "@sys.number"}]
    phrase = said(("2", "", "n"), " ", ("big", "@size"), " at ", ("noon", "@sys.time"))
    result = read(export(AGENT | intent("x", phrase, responses=[{"parameters": parameters}])))
    assert result.examples[1] == ("[2](n) [big](cup) at [noon](time)", "x")
    assert result.lists["n"].type == "number"


def test_a_template_is_filled_with_synonyms_and_never_with_codes(export, read):
    template = said("mail me@example.com a @size:cup.", template=True)
    result = read(export(AGENT | intent("x", template, said("ask @size"))))
    assert {text for text, name in result.examples if name == "x"} == {
        "mail me@example.com a [big](cup).",
        "mail me@example.com a [large](cup).",
        "ask @size",
    }


def test_marked_words_that_a_closed_entity_lacks_are_named(export, read):
    phrases = [said((words, "@size", "cup")) for words in ("Big ", "huge")]
    [warning] = read(export(AGENT | intent("x", *phrases))).warnings
    assert "will fill no slot: 'huge' (@size);" in warning


def test_a_fallbacks_phrases_are_no_intent(export, read):
    files = AGENT | intent("Pardon", said("tea tree oil"), fallbackIntent=True)
    assert ("tea tree oil",) in read(export(files)).examples


def test_intents_that_are_off_or_have_no_phrases_are_named(export, read):
    result = read(export(AGENT | intent("old", said("brew"), priority=-1) | intent("event")))
    assert result.examples == EXAMPLES
    assert "skipped event, for lack" in result.warnings[0]
    assert "skipped old, whose priority is Ignore" in result.warnings[1]


def test_a_phrase_that_only_a_context_decides_is_skipped(export, read):
    files = intent("buy - yes", said("Yes!"), said("buy it"), said("help"), contexts=["buy"])
    files |= intent("wipe - yes", said("yes"), contexts=["wipe"]) | intent("help", said("help"))
    result = read(export(files))
    assert result.examples == [("help", "help"), ("buy it", "buy - yes")]
    assert "skipped phrases of buy - yes, wipe - yes that only a context" in result.warnings[0]
    assert "may answer buy - yes at any time" in result.warnings[1]


@pytest.mark.parametrize(("others", "is_whole"), [({}, True), ({"(?=x)y": []}, False)])
def test_a_regexp_entity_is_closed_unless_a_pattern_is_lost(export, read, others, is_whole):
    result = read(export(AGENT | entity("size", {r"\d+oz": [r"\d+oz"]} | others, isRegexp=True)))
    listing = result.lists["cup"]
    assert (listing.patterns, listing.values, listing.closed) == ((r"\d+oz",), {}, is_whole)
    assert len(result.warnings) == len(others)


def test_a_composite_entity_keeps_its_plain_entries_and_is_open(export, read):
    result = read(export(AGENT | entity("size", {"@sys.number:n ml": [], "big": ["big"]})))
    assert (result.lists["cup"].values, result.lists["cup"].closed) == ({"big": ()}, False)
    assert "entries of size that are made of other entities" in result.warnings[0]


def test_of_several_languages_english_is_read_unless_a_file_is_named(export, read):
    german = {
        "intents/order_tea_usersays_de.json": [said(("groß", "@size", "cup"), " bitte" * 200)],
        "entities/size_entries_de.json": [{"value": "SIZE_L", "synonyms": ["groß"]}],
        "intents/order_tea_usersays_en-gb.json": [said("a cuppa")],
    }
    folder = export(AGENT | german)
    result = read(folder)
    assert sorted(result.examples) == [*EXAMPLES, ("a cuppa", "order/tea")]
    assert result.lists["cup"].values == {"SIZE_L": ("big", "large")}
    assert ["skipped those in de" in warning for warning in result.warnings] == [True]
    named = read(folder / "intents/order_tea_usersays_de.json")
    assert named.lists["cup"].values == {"SIZE_L": ("groß",)}


@pytest.mark.parametrize("name", ["agent.json", "entities/size_entries_en.json"])
def test_a_file_without_phrases_asks_for_the_whole_export(export, read, name):
    with pytest.raises(InputError, match="name the export's whole folder or zip"):
        read(export(AGENT) / name)


@pytest.mark.parametrize("name", ["intents/order_tea_usersays_en.json", "entities/size.json"])
@pytest.mark.parametrize(
    ("damage", "cause"), [(b"", ", line 1: not valid"), (b"\xff", " is not utf")]
)
def test_a_damaged_file_in_a_zip_is_named(zipped, read, name, damage, cause):
    with pytest.raises(InputError, match=name.partition("/")[2] + cause):
        read(zipped(AGENT | {name: damage}))


@pytest.mark.parametrize(("limit", "value"), [("MAX_ZIP_BYTES", 5_000), ("MAX_ZIP_FILES", 6)])
def test_a_zip_past_a_limit_is_refused_unopened(zipped, read, monkeypatch, limit, value):
    path = zipped(AGENT | {"padding.json": b" " * 10_000})
    monkeypatch.setattr(folders, limit, value)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(InputError, match="past the limit for a zip"):
        read(path)


def test_a_zip_that_understates_its_size_is_refused(zipped, read):
    size = 1_234_567
    path = zipped({"intents/x_usersays_en.json": b"[]".ljust(size)})
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", size), struct.pack("<I", 2)))
    with pytest.raises(InputError, match=r"cannot read .*Bad CRC"):
        read(path)


def test_a_compression_that_cannot_be_stopped_is_refused(zipped, read):
    with pytest.raises(InputError, match="unusual compression"):
        read(zipped(AGENT, zipfile.ZIP_BZIP2))


def test_a_zip_that_is_cut_short_is_refused(zipped, file, read):
    with pytest.raises(InputError, match=r"cannot read .*export it again"):
        read(file(zipped(AGENT).read_bytes()[:-30], "cut.zip"))


def test_a_cx_export_is_named(zipped, read):
    phrases = {"trainingPhrases": [{"parts": [{"text": "tea"}]}]}
    files = {"agent.json": {"startFlow": "Start"}, "intents/tea/trainingPhrases/en.json": phrases}
    with pytest.raises(InputError, match="Dialogflow CX export, which is not read"):
        read(zipped(files | {"intents/tea/tea.json": {"displayName": "tea"}}))
