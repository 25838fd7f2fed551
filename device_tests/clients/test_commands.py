"""Every client gives the learner's commands, spans and values."""

import json
import random
import shutil
import sys
from ast import literal_eval

import pytest

from device_tests.bundle import fixed
from device_tests.bundle.slotted import QUESTIONS, VALUES, client_commands, without_scores
from device_tests.clients import EXPORT, Files, ask_python, run
from edge_cll import Learner
from edge_cll.bundle.golden import AWKWARD
from edge_cll.model.answers import _with_accents

SCRIPT = EXPORT / "python" / "predict.py"


@pytest.fixture(params=["node", "chromium", "java", "python"])
def client(request):
    return request.param


@pytest.fixture
def ask(client, request):
    """A function that gives a client's answers to some texts."""
    if client == "python":
        answer = ask_python
    elif client == "java":
        answer = request.getfixturevalue("java").ask
    else:
        answer = getattr(request.getfixturevalue("js"), client)
    return lambda bundle, texts: answer(bundle, [[text, {}] for text in texts])


@pytest.fixture
def encoding(client):
    """The encoding whose units the client's offsets count."""
    return "utf-32-le" if client == "python" else "utf-16-le"


def test_clients_give_the_learners_commands(ask, encoding, slotted, slotted_bundle):
    texts = [*QUESTIONS, *(row.text for row in slotted.examples() if row.slots)]
    found = {}
    for text, answer in zip(texts, ask(slotted_bundle, texts), strict=True):
        own, found[text] = client_commands(slotted, text, encoding), answer["commands"]
        assert without_scores(found[text]) == without_scores(own), text
        scores = [command["score"] for command in found[text]]
        assert scores == pytest.approx([command["score"] for command in own], abs=0.08)

    for text, value in VALUES.items():
        assert [slot["value"] for each in found[text] for slot in each["slots"]] == [value], text
    assert len(found["turn on the hall light and turn off the porch light"]) == 2
    assert found["don't turn on the porch light"] == found[""] == []


def test_clients_give_the_learners_fixed_slots(ask, encoding, with_fixed_slots):
    learner, bundle = with_fixed_slots
    texts = [*fixed.ANSWERS, "set a timer please", ""]
    for text, answer in zip(texts, ask(bundle, texts), strict=True):
        own = client_commands(learner, text, encoding)
        assert without_scores(answer["commands"]) == without_scores(own), text


@pytest.fixture(scope="module")
def with_fixed_slots(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fixed")
    with Learner() as learner:
        fixed.teach(learner)
        learner.export(folder)
        yield learner, folder


def test_spans_end_where_pythons_do_in_odd_and_cut_off_texts(js, java, slotted_bundle):
    rng, odd = random.Random(0), sorted(set("".join([*AWKWARD, *QUESTIONS])))
    mixtures = ("".join(rng.choices(odd, k=rng.randrange(8))) for _ in range(200))
    texts = [f"{mixture}play {mixture}" for mixture in mixtures]
    # The encoder's length ends these at each piece of a word in turn.
    texts += ["play " + "a " * count + "𝐮npronounce\u0301ablest" for count in range(118, 126)]
    options = {"threshold": 0, "only": ["music_play"]}
    tokenizer, compared = Files(slotted_bundle).tokenizer, 0
    for ask in (js.node, java.ask):
        answers = ask(slotted_bundle, [[text, options] for text in texts])
        for text, answer in zip(texts, answers, strict=True):
            offsets = tokenizer.encode(text).offsets[1:-1]
            units = [len(text[:at].encode("utf-16-le")) // 2 for at in range(len(text) + 1)]
            ends = [units[_with_accents(text, end)] for _, end in offsets]
            for command in answer["commands"]:
                for span in (command, *command["slots"]):
                    assert span["start"] in [units[start] for start, _ in offsets], text
                    assert span["end"] in ends, text
                    compared += 1
    assert compared > len(texts)


def test_a_bundle_without_slots_gives_commands_too(ask, encoding, home, bundle):
    text = "Dim the lights and play some jazz"
    [answer] = ask(bundle, [text])
    assert len(answer["commands"]) == 2
    assert without_scores(answer["commands"]) == without_scores(
        client_commands(home, text, encoding)
    )


def test_an_older_bundle_gives_each_intent_the_whole_text(ask, encoding, released_bundle):
    golden = Files(released_bundle).golden
    answers = ask(released_bundle, [case["text"] for case in golden])
    for case, answer in zip(golden, answers, strict=True):
        end = len(case["text"].encode(encoding)) // len("a".encode(encoding))
        found = [(c["intent"], c["start"], c["end"], c["slots"]) for c in answer["commands"]]
        assert sorted(found) == [(intent, 0, end, []) for intent in sorted(case["intents"])]
        if found:
            assert answer["commands"][0]["score"] == pytest.approx(case["confidence"], abs=0.08)


def test_values_from_another_export_are_refused(ask, slotted_bundle, tmp_path):
    folder = shutil.copytree(slotted_bundle, tmp_path / "bundle")
    # Neither the number of values nor the size of the file changes.
    values = json.loads((folder / "values.json").read_bytes())
    (folder / "values.json").write_text(json.dumps(values[::-1]))
    with pytest.raises(RuntimeError, match=r"values\.json is changed or from another export"):
        ask(folder, [])


def test_a_missing_values_file_is_named(ask, slotted_bundle, tmp_path):
    folder = shutil.copytree(slotted_bundle, tmp_path / "bundle")
    (folder / "values.json").unlink()
    with pytest.raises(RuntimeError, match=r"values\.json"):
        ask(folder, [])


def test_the_python_script_prints_commands_only_when_asked(slotted, slotted_bundle):
    text = "set a timer for ten minutes"
    plain = run(sys.executable, "-B", SCRIPT, slotted_bundle, text)
    first, second = run(
        sys.executable, "-B", SCRIPT, slotted_bundle, text, "--commands"
    ).splitlines()
    assert (plain, list(literal_eval(plain))) == (f"{first}\n", ["timer_set"])
    assert without_scores(json.loads(second)) == without_scores(client_commands(slotted, text))
