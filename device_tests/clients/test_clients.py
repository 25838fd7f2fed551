"""The clients in export/ read and answer as the learner does."""

import json
import random
import shutil
import subprocess
import sys
from ast import literal_eval

import pytest

from device_tests.clients import EXPORT, Files, Java, run
from device_tests.conftest import EXAMPLES
from device_tests.model.test_multi_intent import ONE, SEVERAL
from device_tests.released import RELEASED, unpack
from device_tests.tiny import rows, write_encoder
from edge_cll import Learner

BOTH = "Dim the lights and play some jazz"


@pytest.fixture(params=["node", "chromium", "java"])
def ask(request):
    if request.param == "java":
        return request.getfixturevalue("java").ask
    return getattr(request.getfixturevalue("js"), request.param)


@pytest.fixture(params=["js", "java"])
def client(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def cased(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cased")
    with Learner(encoder=str(write_encoder(folder / "encoder", lowercase=False))) as learner:
        learner.learn_many(rows(range(2), 3))
        learner.export(folder / "bundle")
    return folder / "bundle"


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    with Learner(recipe="paper") as learner:
        learner.learn_from(EXAMPLES)
        learner.export(folder := tmp_path_factory.mktemp("paper"))
    return folder


@pytest.fixture(scope="module")
def characters(bundle):
    """Every code point that Unicode has put to use, inside a word; then seeded mixtures."""
    codes = [*range(0xD800), *range(0xE000, 0x34000), *range(0xE0000, 0xE0200), sys.maxunicode]
    words = [f"a{chr(code)}b" for code in codes]
    texts = [" ".join(words[at : at + 20]) for at in range(0, len(words), 20)]
    files, rng = Files(bundle), random.Random(0)
    odd = sorted({character for case in files.golden for character in case["text"]})
    texts += ["".join(rng.choices(odd, k=rng.randrange(200))) for _ in range(300)]
    return texts, [files.tokenizer.encode(text).ids for text in texts]


def test_clients_give_the_golden_ids_and_answers(ask, bundle, cased, paper, released_bundle):
    for folder in (bundle, cased, paper, released_bundle):
        golden = Files(folder).golden
        answers = ask(folder, [[case["text"], {}] for case in golden])
        for case, answer in zip(golden, answers, strict=True):
            assert answer["ids"] == case["input_ids"]
            assert set(answer["intents"]) == set(case["intents"])
            assert answer["confidence"] == pytest.approx(case["confidence"], abs=0.08)


def test_every_character_is_read_as_python_reads_it(ask, bundle, characters):
    texts, wanted = characters
    found = zip(texts, ask(bundle, [[text] for text in texts]), wanted, strict=True)
    assert [text for text, answer, right in found if answer["ids"] != right] == []


def test_clients_answer_as_the_learner_does(ask, bundle, home):
    texts = [*SEVERAL, *ONE, *(row.text for row in home.examples()), "", "🦭", "dim it, " * 70]
    options = [
        {"threshold": 0},
        {"threshold": 1},
        {"only": ["weather", "play_music"]},
        {"only": []},
    ]
    questions = [[text, {}] for text in texts]
    questions += [[text, each] for each in options for text in ("play a tune", "who are you")]
    for (text, given), answer in zip(questions, ask(bundle, questions), strict=True):
        own = home.predict(text, **given)
        assert set(answer["intents"]) == set(own.intents)
        if "truncated" in answer:  # Java's answer has no such field.
            assert answer["truncated"] == own.truncated
        assert answer["intent"] == next(iter(answer["intents"]), None)
        assert answer["confidence"] == pytest.approx(own.confidence, abs=0.03)
        scores = {entry["intent"]: entry["score"] for entry in answer["ranking"]}
        assert scores == pytest.approx(dict(own.ranking), abs=0.03)
        best_first = sorted(scores, key=lambda name: (name not in own.intents, -scores[name]))
        assert list(scores) == best_first


def test_clients_withhold_as_the_learner_does_and_count_in_their_own_units(ask, bundle, home):
    texts = [
        "don't turn on the lights",
        "who turned on the lights?",
        "play some jazz but do not set a timer.",
        "🦭🦭, ｄｏｎ'ｔ play Dvor\u030ca\u0301k's music, turn on the lights",
    ]
    for text, answer in zip(texts, ask(bundle, [[text, {}] for text in texts]), strict=True):
        own, units = home.predict(text), text.encode("utf-16-le")
        assert own.withheld
        assert answer["intents"] == own.intents
        assert [
            (each["intent"], each["reason"], units[2 * each["start"] : 2 * each["end"]])
            for each in answer["withheld"]
        ] == [
            (each.intent, each.reason, text[each.start : each.end].encode("utf-16-le"))
            for each in own.withheld
        ]


def test_javascript_tells_when_a_text_was_cut(js, cased):
    room = Files(cased).manifest["max_tokens"] - 2
    fits, too_long = js.node(cased, [["a " * room, {}], ["a " * (room + 1), {}]])
    assert (fits["truncated"], too_long["truncated"]) == (False, True)


def test_clients_stop_the_runtimes_threads_from_spinning(client, cased):
    assert "session.force_spinning_stop: 1" in client.runtime_log(cased)


@pytest.mark.parametrize("version", ["released", "today"])
def test_a_released_app_reads_todays_bundle_with_either_client(client, version, bundle, tmp_path):
    source, package = ("App.java", "android") if isinstance(client, Java) else ("app.js", "js")
    old_client = unpack("clients-0.1.0", tmp_path) / package if version == "released" else None
    files = Files(bundle)
    request = {"bundle": str(bundle), "texts": [case["text"] for case in files.golden]}
    seen = client.run_app(RELEASED / source, old_client, request)

    assert seen["intents"] == files.manifest["intents"]
    assert seen["threshold"] == pytest.approx(files.manifest["threshold"])
    narrowed = {"threshold": 0, "only": seen["intents"][:2]}
    for golden, case in zip(files.golden, seen["cases"], strict=True):
        assert case["ids"] == golden["input_ids"]
        assert case["plain"]["intents"] == golden["intents"]
        for answer, options in ((case["plain"], {}), (case["narrowed"], narrowed)):
            [scores], [selected] = files.run([golden["text"]], **options)
            wanted = dict(zip(seen["intents"], scores, strict=True))
            wanted = {name: wanted[name] for name in options.get("only", seen["intents"])}
            assert answer["scores"] == pytest.approx(wanted, abs=0.03)
            best = max(scores[selected], default=scores.max())
            assert answer["confidence"] == pytest.approx(best, abs=0.03)
            assert set(answer["intents"]) == set(files.names[selected])
            assert answer["intent"] == next(iter(answer["intents"]), None)


def test_java_names_what_is_wrong_with_a_question(java, cased):
    unknown, too_high = java.ask(cased, [["hi", {"only": ["whether"]}], ["hi", {"threshold": 20}]])
    assert 'no intent "whether"' in unknown["error"]
    assert "from 0 to 1" in too_high["error"]


def test_javascript_names_what_is_wrong_with_a_question(js, bundle):
    wrong = {
        "no intent": ["hi", {"only": ["whether"]}],
        "array": ["hi", {"only": "weather"}],
        "from 0 to 1": ["hi", {"threshold": 20}],
        "string": [None, {}],
    }
    for cause, answer in zip(wrong, js.node(bundle, list(wrong.values())), strict=True):
        assert cause in answer["error"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "format 1, not 2"),
        ({"wordpiece": None}, "BERT's tokeniser"),
        ({"model_bytes": 10_000}, "from another export"),
        ({"model_bytes": 10**7}, "cut short"),
    ],
)
def test_clients_refuse_a_bundle_that_they_would_misread(js, java, cased, tmp_path, change, cause):
    folder = shutil.copytree(cased, tmp_path / "bundle")
    (folder / "manifest.json").write_text(json.dumps(Files(folder).manifest | change))
    for ask in (js.node, java.ask):
        with pytest.raises(RuntimeError, match=cause):
            ask(folder, [])


def test_javascript_names_a_file_that_is_a_web_page(js, tmp_path):
    (tmp_path / "manifest.json").write_text("<!doctype html>")
    with pytest.raises(RuntimeError, match=r"manifest\.json is not JSON"):
        js.node(tmp_path, [])


def test_the_package_is_typed(js):
    options = ("--noEmit", "--strict", "--module", "nodenext", "--target", "es2022")
    assert run("node_modules/.bin/tsc", *options, "typed.ts", cwd=js.folder) == ""


def test_the_python_example_prints_the_chosen_intents(bundle, home):
    printed = literal_eval(run(sys.executable, EXPORT / "python" / "predict.py", bundle, BOTH))
    assert printed == pytest.approx(dict(home.predict(BOTH).ranking[:2]), abs=0.01)


def test_the_python_example_says_what_it_withheld(bundle):
    words = [sys.executable, EXPORT / "python" / "predict.py", bundle, "Don't play any jazz"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert done.stdout == "{}\n"
    assert done.stderr == 'Withheld play_music: negated in "Don\'t play any jazz"\n'
