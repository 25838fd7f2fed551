import json
import os
import shlex
import subprocess
import sys

import click
import pytest

from device_tests.conftest import EXAMPLES
from edge_cll.cli import main


@pytest.fixture
def taught(cli, tiny):
    assert cli("learn", "--encoder", tiny, "--from", EXAMPLES).exit_code == 0


def json_lines(result):
    assert result.exit_code == 0
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_learn_reports_what_it_did(cli, tiny):
    first = cli("learn", "--encoder", tiny, "--intent", "on", "lights on", "lights off")
    assert (first.stdout, first.stderr) == (
        "Learned 2 new examples. The store knows 1 intent.\n",
        "",
    )
    second = cli("learn", "--json", "--intent", "off", "lights off", "lamp off")
    counts = {"added": 1, "changed": 1, "unchanged": 0, "intents": 2}
    counts |= {"unreadable": 0, "condensed": 0, "lists": [], "dropped": [], "dry_run": False}
    assert json_lines(second) == [
        counts
        | {"method": "dckpn", "depth": None, "gain": None, "removed": 0, "new_intents": ["off"]}
    ]
    assert second.stderr.splitlines()[0] == "Warning: 'lights off' was on, and is now off"


def test_learn_takes_standard_input_files_and_none(cli, tiny, tmp_path):
    (tmp_path / "a.txt").write_text("one\ntwo\n")
    (tmp_path / "b.txt").write_text("three\n")
    cli("learn", "--encoder", tiny, "--intent", "typed", stdin="\ufefffirst\r\n\nsecond")
    cli("learn", "--intent", "filed", "--from", tmp_path / "a.txt", "--from", tmp_path / "b.txt")
    cli("learn", "--none", "chatter")
    assert json_lines(cli("intents", "--json")) == [
        [{"name": "filed", "taught": 3, "stored": 3}, {"name": "typed", "taught": 2, "stored": 2}]
    ]
    assert cli("predict", "chatter", "first").stdout == "(no intent)\t0.00\ntyped\t1.00\n"


def test_listed_examples_teach_another_store_the_same(cli, taught, tiny, tmp_path):
    (tmp_path / "out.jsonl").write_text(cli("intents", "--examples").stdout)
    other = ("--store", tmp_path / "other.db")
    cli("learn", "--encoder", tiny, "--from", tmp_path / "out.jsonl", *other)
    assert json_lines(cli("predict", "--json", "lamp", *other)) == json_lines(
        cli("predict", "--json", "lamp")
    )
    [listed] = json_lines(cli("intents", "--examples", "--json"))
    assert "dim the lights" in listed[0]["examples"]


def test_predict_prints_the_promised_fields(cli, taught):
    [answer] = json_lines(
        cli("predict", "--json", "--explain", "--only", "lights_off", "lights out")
    )
    assert answer.pop("nearest")[0] == {
        "text": "lights out",
        "intents": ["lights_off"],
        "similarity": pytest.approx(1),
    }
    assert answer == {
        "text": "lights out",
        "intent": "lights_off",
        "intents": ["lights_off"],
        "commands": [{"intent": "lights_off", "score": 1, "start": 0, "end": 10, "slots": []}],
        "withheld": [],
        "confidence": 1,
        "ranking": [{"intent": "lights_off", "score": 1}],
        "truncated": False,
    }


def test_a_pipe_gets_one_line_for_each_line_even_a_blank_or_bad_one(cli, taught):
    lines = b"lights out\n\n\xff\xfe\n" + b"x" * 50_000 + b"\ndim the lights"
    answers = json_lines(cli("predict", "--json", stdin=lines))
    assert [answer.get("intent", "error" in answer) for answer in answers] == [
        *("lights_off", None, True, True, "dim_lights")
    ]
    assert len(cli("predict", stdin=lines).stdout.splitlines()) == 5


def test_a_pipe_is_answered_before_it_closes(taught):
    command = [sys.executable, "-m", "edge_cll", "predict"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"lights out\n")
        process.stdin.flush()
        assert process.stdout.readline().split() == [b"lights_off", b"1.00"]
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["learn", "--intent", "a", "fine", ""], 1, "example is empty"),
        (["learn", "--intent", "a", "🙂"], 1, "--encoder"),
        (["learn", "--intent", "(no intent)", "text"], 1, "--none"),
        (["learn", "--intent", "a"], 1, "no examples"),
        (["learn", "--from", EXAMPLES, "--from", "missing.jsonl"], 1, "missing.jsonl"),
        (["learn", "--intnet", "a", "text"], 2, "--intnet"),
        (["learn", "text"], 2, "--intent"),
        (["learn", "--none", "--intent", "a", "text"], 2, "not both"),
        (["predict", "--threshold", "2", "text"], 2, "--threshold"),
        (["teach"], 2, "teach"),
        (["--loud"], 2, "--loud"),
    ],
)
def test_a_mistake_gets_one_line_and_neither_creates_nor_changes_a_store(
    cli, tiny, store, arguments, status, cause
):
    def check():
        result = cli(*arguments)
        [line] = result.stderr.splitlines()
        assert (result.exit_code, result.stdout) == (status, "")
        assert cause in line

    check()
    assert not store.exists()
    cli("learn", "--encoder", tiny, "--intent", "kept", "an example")
    before = store.read_bytes()
    check()
    assert store.read_bytes() == before


def test_only_a_store_that_has_an_intent_named_no_intent_may_use_that_name(cli, tiny, monkeypatch):
    with monkeypatch.context() as as_released:
        as_released.setattr("edge_cll.teaching.learn.check_not_reserved", lambda *names: None)
        cli("learn", "--encoder", tiny, "--intent", "(no intent)", "some words")
    assert cli("learn", "--intent", "(no intent)", "more text").exit_code == 0
    assert cli("rename", "(no intent)", "chatter").exit_code == 0
    assert cli("predict", "some words").stdout == "chatter\t1.00\n"
    for words in (["rename", "chatter", "(no intent)"], ["correct", "hi", "--intent=(no intent)"]):
        assert "stands for no intent" in cli(*words).stderr
    assert cli("undo").stdout == "Took back renaming (no intent) to chatter.\n"


def test_a_first_lesson_too_large_for_its_memory_leaves_no_file(cli, tiny, store):
    result = cli("learn", "--encoder", tiny, "--memory", 2, "--from", EXAMPLES)
    assert (result.exit_code, store.exists()) == (1, False)
    assert "--memory 7" in result.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["predict", "hello"],
        ["intents"],
        ["correct", "hi", "--none"],
        ["forget", "hi"],
        ["undo"],
        ["rename", "a", "b"],
        ["configure", "--memory", 9],
        ["evaluate"],
    ],
)
def test_only_learn_creates_a_store(cli, store, arguments):
    result = cli(*arguments)
    assert (result.exit_code, store.exists()) == (1, False)
    assert "teach an intent first" in result.stderr


def test_the_default_store_is_in_the_application_folder(cli, tiny, tmp_path, monkeypatch):
    monkeypatch.delenv("EDGE_CLL_STORE")
    monkeypatch.setattr(click, "get_app_dir", lambda name: str(tmp_path / "apps" / name))
    cli("learn", "--encoder", tiny, "--intent", "a", "text")
    assert (tmp_path / "apps" / "edge-cll" / "store.db").is_file()


@pytest.mark.parametrize("name", main.commands)
def test_every_commands_help_has_examples_that_parse(cli, name):
    lines = [line.split(" <")[0].split(" >")[0] for line in cli(name, "--help").stdout.splitlines()]
    examples = [shlex.split(line)[2:] for line in lines if line.startswith(f"  edge-cll {name}")]
    assert examples
    for words in examples:
        main.commands[name].make_context(name, words)


@pytest.mark.parametrize("typed", ["rename", "forget --intent", "predict --store {} --only"])
def test_the_shell_completes_intent_names(cli, taught, store, monkeypatch, typed):
    words = f"edge-cll {typed.format(store)} li"
    if "--store" in typed:
        monkeypatch.setenv("EDGE_CLL_STORE", "elsewhere.db")
    monkeypatch.setenv("_EDGE_CLL_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", words)
    monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
    assert cli().stdout.split() == ["plain,lights_off", "plain,lights_on"]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_progress_bar_shows_on_a_terminal_only(cli, taught, tmp_path):
    (tmp_path / "t.csv").write_text("text,intent\n" + "some words,weather\n" * 500)
    assert cli("evaluate", tmp_path / "t.csv").stderr == ""
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "edge_cll", "evaluate", tmp_path / "t.csv"]
    with subprocess.Popen(command, stderr=terminal, stdout=subprocess.DEVNULL):
        os.close(terminal)
        shown = b""
        while b"100%" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert b"Asking" in shown
