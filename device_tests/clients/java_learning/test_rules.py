"""The Java client learns a personal layer by the rules that all clients share.

The sentences are model-written.
"""

import json
import os
import shutil
import subprocess

import pytest

from device_tests.bundle.layered import LayeredFiles
from device_tests.clients import QUIET
from device_tests.clients.java_layers import as_line, command, play
from device_tests.clients.java_learning import UNREADABLE, A, B, C, D, export, lesson, lines, row
from device_tests.clients.python_layers import commands_of
from device_tests.tiny import sentences
from edge_cll.examples import make_example

WATER = ["water the [tomatoes](plant)", "give the [lawn](plant) a drink", "water my [ferns](plant)"]


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    """The successor of `first` has another encoder, and topic3 in place of topic0."""
    return export(tmp_path_factory.mktemp("second"), [1, 2, 3], seed=1, width=32)


def edited(bundle, folder, **personal):
    """Return a copy of a bundle, with changes to its manifest's `personal`."""
    folder = shutil.copytree(bundle, folder / "edited")
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest["personal"] |= personal
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def test_a_user_teaches_corrects_and_forgets_across_a_restart(call, bundle):
    call("reopen", bundle)
    shipped, jazz = call("intents"), "play some jazz music"
    assert call("predict", "water the roses")["intents"] == []
    assert call("predict", jazz)["intents"] == ["play_music"]
    assert call("learn", "water", WATER) == lesson(added=3)
    call("learn", "nap", ["nap for [ten minutes](duration)", "a [one hour](duration) nap please"])
    call("correct", jazz, None)
    call("reopen", bundle)

    assert call("intents") == [*shipped, "water", "nap"]
    commands, _ = commands_of(call("predict", "🦭 water the roses"))
    assert commands == [("water", [("plant", "roses")])]
    assert call("predict", "nap for two minutes")["commands"][0]["slots"][0]["value"] == 120
    assert call("predict", "don't water the roses")["intents"] == []
    assert call("predict", jazz)["intents"] == []
    narrowed = call("predict", "water the roses", {"only": ["water", "weather"], "threshold": 0})
    assert [each["intent"] for each in narrowed["ranking"]] == ["water", "weather"]

    assert (call("forget", jazz), call("forget", {"intent": "water"})) == (1, 3)
    assert call("predict", jazz)["intents"] == ["play_music"]
    assert call("predict", "water the roses")["intents"] == []


def test_answers_are_those_of_the_models_run_from_python(java, bundle):
    taught = [
        *(row(text, "WaterPlants") for text in WATER),
        row("🦭 ring [Dvořák](contact) at [work](place).", "call_someone"),
        row("ring [the plumber](contact)", "call_someone"),
        row("rain dance", "weather", "play_music"),
        row("she travels light", correction=True),
    ]
    texts = ["water plants", "ring the dentist at home", "rain dance", "he travels light", "call"]
    texts += ["ring the plumber but don't play any jazz"]
    steps = [["learnFrom", lines(*taught)], *(["predict", text] for text in texts)]
    _, *outcomes = play(java, bundle, steps)

    files = LayeredFiles(bundle)
    files.fit_to([make_example(*each.values()) for each in taught])
    for text, outcome in zip(texts, outcomes, strict=True):
        [[wanted]] = files.run(text, ["scores"])
        scores = {each["intent"]: each["score"] for each in outcome["result"]["ranking"]}
        assert scores == pytest.approx(dict(zip(files.intents, wanted, strict=True)), abs=0.02)
        assert commands_of(outcome["result"]) == files.predict(text)[1:]


def test_a_sentence_is_taught_once_and_its_last_lesson_counts(call):
    assert call("learn", ["x", "y"], [f"[bag](s) {A}", B, f" {B}!"]) == lesson(added=2, unchanged=1)
    assert call("learn", ["y", "x", " y "], f"[bag](s)  {A}.") == lesson(unchanged=1)
    assert call("learn", ["x", "y"], f"bag {A}") == lesson(changed=1)
    assert call("correct", B, ["x", "y"]) == lesson(changed=1)
    assert call("learn", None, [f"[{C}](s)", "!", "!!"]) == lesson(added=3)
    assert call("learn", "topic0", B) == lesson(changed=1)
    assert call("learnFrom", lines(row(B, "x"))) == lesson(unchanged=1)
    assert call("examples") == lines(
        row(f"bag {A}", "x", "y"),
        *(row(text) for text in (C, "!", "!!")),
        row(B, "topic0", correction=True, shipped=["topic0"]),
    )
    assert call("learnFrom", lines(row(B, "x", correction=True))) == lesson(changed=1)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (["learn", "x", [B, UNREADABLE]], "knows no word"),
        (["learn", "x", [B, "[bag](s"]], "closing parenthesis"),
        (["learn", "x", [B, " "]], "is empty"),
        (["learn", "x", [B, None]], "not null"),
        (["learn", "x", []], "no sentences"),
        (["learn", "x", "bag \ud800"], "not valid Unicode"),
        (["learn", "x", [B] * 10_001], "limit of 10,000"),
        (["learn", "a\tb", B], "cannot name"),
        (["learn", "\u0958" * 101, B], "cannot name"),
        (["learn", "(no intent)", B], "stands for no intent"),
        (["learn", list("abcdefghijklmnopq"), B], "limit of 16"),
        (["learnFrom", "{\n" * 10_001], "limit of 10,000"),
        (["learnFrom", lines(row(B, "x")) + "\n{text: 'bag'}"], "line 3: not valid JSON"),
        (["learnFrom", lines(row(B, "x")).strip() * 2], "more follows"),
        (["learnFrom", lines([row(B, "x")])], "not a JSON object"),
        (["learnFrom", lines({"text": B})], '"intents" is missing'),
        (["learnFrom", lines({"intent": "x"})], '"text" must be'),
        (["learnFrom", lines(row(B, "x", intent="y"))], "disagree"),
        (["learnFrom", lines(row(B, "x", correction="yes"))], "true or false"),
        (["learnFrom", '{"text": "bag", "intent": "x", "intent": "y"}'], "given twice"),
        (["learnFrom", lines(row(B, "x", slots=[{"name": "s", "start": 0}]))], "whole number"),
        (["learnFrom", lines(row(B, "x", slots=[{"start": 0, "end": 99}]))], "outside"),
        (["forget", [A, B]], "cannot be forgotten from a layer"),
        (["forget", {"intent": "topic0"}], "cannot be forgotten from a layer"),
        (["rename", "topic0", "y"], "cannot be renamed"),
        (["rename", "x", "(no intent)"], "stands for no intent"),
        (["predict", A, {"only": ["y"]}], 'no intent "y"'),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_bad_input_is_named_and_changes_nothing(call, layer, step, cause):
    call("learn", "x", A)
    before = call("predict", B)
    with pytest.raises(RuntimeError, match=f"^IllegalArgumentException: .*{cause}"):
        call(*step)
    assert layer.read_text(encoding="utf-8") == call("examples") == lines(row(A, "x"))
    assert call("predict", B) == before


def test_forgetting_and_renaming_count_their_examples(call, layer):
    call("learnFrom", lines(row(A, "x"), row(B, "x", "y"), row(C, "y", "z"), row(f"[{D}](s)", "z")))
    call("learn", "z", [r"\[bag](s)", r"\[ban](s", "[bax](s)"])
    assert call("forget", [D, "[bag](s)", "[ban](s", "[bax](other)."]) == 4
    assert call("forget", {"intent": "x"}) == 2
    assert call("rename", "z", "y") == 1
    assert call("examples") == lines(row(B, "y"), row(C, "y"))
    assert call("rename", "y", "topic1") == 2
    assert call("predict", B)["intents"] == ["topic1"]
    assert len(call("intents")) == 3
    assert call("forget", {"all": True}) == 2
    assert {path.read_bytes() for path in layer.parent.iterdir()} == {b""}


def test_a_full_layer_drops_from_its_largest_group(call, first, tmp_path):
    call("reopen", edited(first, tmp_path, memory=4))
    x, y = sentences(20, 4), sentences(21, 3)
    call("correct", x[0], "x")
    call("learn", "y", y[:2])
    assert call("learn", "x", x[1:3]) == lesson(added=2, dropped=[x[1]])
    assert call("learn", "z", A)["dropped"] == [x[2]]  # x ties with y, and is older.
    assert call("learn", "y", [UNREADABLE, y[2], B])["dropped"] == [*y[:2], UNREADABLE]
    assert call("correct", x[3], "x")["dropped"] == [x[0]]
    assert call("learn", None, C)["dropped"] == [y[2]]
    full = call("examples")
    with pytest.raises(RuntimeError, match="keeps 4 examples"):
        call("learn", "fifth", D)
    assert call("examples") == full


def test_a_new_bundle_refits_the_layer_and_reports_missing_intents(call, second, layer):
    like_topic1 = sentences(1, 1, seed=5)[0]
    call("learn", "own", sentences(20, 3))
    call("learn", "topic0", A)
    call("learn", ["topic0", "topic2"], B)
    call("correct", like_topic1, "topic0")
    saved = layer.read_bytes()
    assert call("missing") == []

    call("reopen", second)
    assert layer.read_bytes() == saved
    assert call("missing") == ["topic0"]
    assert sorted(call("intents")) == ["own", "topic1", "topic2", "topic3"]
    assert call("predict", sentences(20, 1, seed=5)[0])["intents"] == ["own"]
    assert call("predict", B)["intents"] == ["topic2"]
    assert call("predict", like_topic1)["intents"] == []
    call("learn", "own", C)
    assert layer.read_bytes().startswith(saved)

    assert call("rename", "topic0", "topic3") == 3
    assert call("missing") == []
    assert call("predict", A)["intents"] == ["topic3"]


def test_a_missing_intent_moves_with_its_layer_until_it_is_taught_again(call, second):
    call("reopen", second)
    call("learnFrom", lines(row(A, "topic0", shipped=["topic0"])))
    assert call("missing") == ["topic0"]
    assert call("predict", A, {"threshold": 0})["intent"] != "topic0"
    call("learn", "topic0", B)
    call("learnFrom", lines(row(C, "topic0", shipped=["topic0"])))
    assert call("examples") == lines(*(row(text, "topic0") for text in (A, B, C)))
    assert call("predict", A)["intents"] == ["topic0"]


def test_lines_that_a_new_encoder_confuses_or_cannot_read_are_kept(call, second, layer):
    saved = lines(row(A.upper(), "earlier"), row(A, "later"), row(UNREADABLE, "runes"))
    call("learn", "x", B)
    layer.write_text(saved, encoding="utf-8")
    assert call("intents")[3:] == ["earlier", "later"]
    call("reopen", second)
    assert call("intents")[3:] == ["later"]
    call("learn", "x", B)
    assert layer.read_text(encoding="utf-8") == saved + lines(row(B, "x"))
    assert call("forget", A) == 2


def test_files_are_read_as_people_save_them(call, layer):
    span = {"name": "s", "start": 2, "end": 5.0}
    content = (
        "\ufeff"
        + json.dumps({"intent": " e\u0301 ", "text": f" {A} ", "note": {"a": [1]}})
        + "\r\n"
        "\r\n  \t\n" + json.dumps({"text": B, "intent": None, "correction": None}) + "\r"
        "\ufeff" + json.dumps({"text": "🦭 bag [ban](s)", "intents": 7, "slots": [span]})
    )
    wanted = lines(row(A, "é"), row(B), row("🦭 [bag](s) \\[ban](s)", "7"))
    assert call("learnFrom", content) == lesson(added=3)
    assert call("examples") == wanted
    call("forget", {"all": True})
    layer.write_bytes(content.encode())
    assert call("examples") == wanted


def test_a_layer_moves_to_a_store_and_back(call, cli, tiny, tmp_path):
    call("learn", "topic0", [f'{A} "🦭"\u2028\\', f"[{B}](s:bag) \\[ban](s)"])
    call("learn", ["é", "x"], f'[{C}]{{"entity": "a name"}}\nbag')
    call("correct", D, None)
    before, file = call("examples"), tmp_path / "examples.jsonl"
    file.write_bytes(before.encode())

    assert cli("learn", "--encoder", tiny, "--from", file).exit_code == 0
    call("forget", {"all": True})
    assert call("learnFrom", cli("intents", "--examples").stdout) == lesson(added=4)
    assert sorted(call("examples").split("\n")) == sorted(before.split("\n"))


def test_pythons_form_of_a_very_long_example_is_read(call):
    text, entity = "bag " * 2_499 + "ban", {"entity": "s", "start": 0, "end": 3, "value": None}
    call("learnFrom", lines(row(text, "x", entities=[entity])))
    assert call("examples") == lines(row(text, "x", slots=[{"name": "s", "start": 0, "end": 3}]))


def test_without_a_layer_teaching_says_how_to_get_one(call, first, released_bundle, layer):
    with pytest.raises(RuntimeError, match=r"^IOException: this bundle cannot learn"):
        call("reopen", released_bundle)
    call("open", first, None)
    assert (len(call("intents")), call("missing")) == (3, [])
    for step in (["learn", "x", A], ["forget", {"all": True}], ["examples"]):
        with pytest.raises(RuntimeError, match=r"new Classifier\(source, file\)"):
            call(*step)
    assert not layer.parent.exists()


@pytest.mark.parametrize(
    ("change", "cause"), [({"crc32": 1}, "another export"), ({"shared": [[0, 10**9]]}, "damaged")]
)
def test_a_model_that_does_not_match_the_manifest_is_refused(call, first, tmp_path, change, cause):
    entry = json.loads((first / "manifest.json").read_bytes())["personal"]["lesson"]
    with pytest.raises(RuntimeError, match=f"^IOException: .*{cause}"):
        call("reopen", edited(first, tmp_path, lesson=entry | change))


def test_a_closed_classifier_refuses_calls(call, layer):
    call("close")
    for step in (["predict", A], ["learn", "x", A], ["examples"]):
        with pytest.raises(RuntimeError, match=r"^IllegalStateException: .*closed"):
            call(*step)
    assert not layer.exists()


def test_every_native_tensor_is_closed(java, first, tmp_path):
    blocked = tmp_path / "blocked.jsonl"
    (tmp_path / "blocked.jsonl.tmp" / "in the way").mkdir(parents=True)
    steps = [
        ["open", first, tmp_path / "anna.jsonl"],
        ["learn", "x", [f"[bag](s) {A}", B]],
        ["learn", "x", UNREADABLE],
        ["predict", A, {"only": ["y"]}],
        ["correct", C, None],
        ["predict", A],
        ["open", first, blocked],
        ["learn", "x", A],
        ["open", first, None],
        ["predict", A],
    ]
    class_path = command(java, "Play")[-2]
    done = subprocess.run(
        [*command(java, "CountTensors"), class_path],
        input="".join(map(as_line, steps)),
        env=os.environ | QUIET,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    *outcomes, (made, closed) = map(json.loads, done.stdout.splitlines())
    assert [at for at, each in enumerate(outcomes) if "error" in each] == [2, 3, 7]
    assert made == closed > 100
