"""`--profile` and `profiles` on the command line."""

import json

import pytest

from device_tests.profiles import said, write_lines
from device_tests.tiny import rows
from edge_cll.cli import main

ASKING_OR_EDITING = {
    "predict": ["bag"],
    "evaluate": ["test.csv"],
    "intents": [],
    "slots": [],
    "info": [],
    "export": ["bundle"],
    "forget": ["--all"],
    "rename": ["cosy", "snug"],
    "undo": [],
    "configure": ["--threshold", "0.7"],
}


@pytest.fixture
def anna(cli, learner):
    """Run a command in a profile that has been taught `cosy`, on a base of two intents."""
    learner.learn_many(rows(range(2), 5))

    def run(command, *words):
        return cli(command, "--profile", "anna", *words)

    taught = run("learn", "--intent", "cosy", said(7), "tax [tex](who)")
    assert (
        taught.stdout == "Learned 2 new examples. The profile anna knows 3 intents (new: cosy).\n"
    )
    return run


def test_these_commands_and_no_others_of_the_store_take_a_profile():
    names = [
        *ASKING_OR_EDITING,
        "learn",
        "correct",
        "slot",
        "backup",
        "restore",
        "upgrade",
        "bench",
    ]
    without = [
        name for name in names if "profile" not in [p.name for p in main.commands[name].params]
    ]
    assert without == ["backup", "restore", "upgrade", "bench"]


def test_each_command_works_in_the_profile_and_leaves_the_base(cli, anna, tmp_path):
    def base():
        asked = (["intents", "--examples"], ["slots"], ["configure"], ["predict", said(7)])
        return [cli(*words).stdout for words in asked]

    before = base()
    assert anna("predict", "--explain", said(7)).stdout.count("cosy") >= 3
    assert "was topic0, and is now cosy" in anna("correct", said(0), "--intent", "cosy").stdout
    assert anna("undo").stdout.startswith("Took back correcting")
    assert anna("rename", "cosy", "snug").exit_code == 0
    assert anna("slot", "who", "--value", "mum=tex").exit_code == 0
    assert json.loads(anna("slots", "--json").stdout)[0]["values"] == {"mum": ["tex"]}
    assert (
        "is 0.7, and the memory is 9" in anna("configure", "--threshold", 0.7, "--memory", 9).stdout
    )
    test = write_lines(tmp_path / "test.jsonl", {"text": said(7), "intent": "snug"})
    assert "Accuracy 100.0%" in anna("evaluate", test).stdout
    assert "Exported 3 intents" in anna("export", tmp_path / "bundle").stdout
    info = json.loads(anna("info", "--json").stdout)["store"]
    assert (info["profile"], info["stored"], info["memory"], info["intents"]) == ("anna", 2, 9, 3)
    assert "1; this is anna" in anna("info").stdout
    assert anna("forget", said(7)).stdout == "Forgot 1 example.\n"
    assert (
        anna("intents", "--examples").stdout == '{"text": "tax [tex](who)", "intents": ["snug"]}\n'
    )
    assert anna("forget", "--all").stdout == "Removed the profile anna, with its 1 example.\n"
    assert (base(), cli("profiles", "--json").stdout) == (before, "[]\n")


def test_profiles_lists_personal_and_missing_intents(cli, anna, learner):
    anna("correct", said(8), "--intent", "topic1")
    learner.forget(intent="topic1")
    assert cli("profiles").stdout.splitlines() == [
        "profile  examples  personal intents  missing intents",
        "anna     3         cosy              topic1",
    ]
    assert json.loads(cli("profiles", "--json").stdout) == [
        {
            "name": "anna",
            "examples": 3,
            "personal": ["cosy"],
            "missing": ["topic1"],
            "damaged": False,
        }
    ]
    assert anna("predict", said(7), said(8)).stderr.count("no longer has topic1") == 1


def test_a_mistyped_profile_is_an_error_that_names_the_close_match(cli, anna, store):
    before = store.read_bytes()
    for command, words in ASKING_OR_EDITING.items():
        result = cli(command, "--profile", "ANA", *words)
        assert (result.exit_code, result.stdout) == (1, "")
        assert result.stderr == "Error: there is no profile 'ANA'; did you mean 'anna'?\n"
    assert "`edge-cll profiles` lists them" in cli("predict", "--profile", "zoe", "bag").stderr
    assert store.read_bytes() == before


def test_a_correction_or_a_slot_starts_a_profile_and_a_dry_run_does_not(cli, anna):
    cli("correct", "--profile", "bob", said(0), "--none")
    cli("slot", "--profile", "cleo", "who", "--value", "mum")
    assert "Would learn 1" in cli("learn", "--profile", "dan", "--none", "bag", "--dry-run").stdout
    names = [profile["name"] for profile in json.loads(cli("profiles", "--json").stdout)]
    assert names == ["anna", "bob", "cleo"]


def test_only_a_saved_lesson_of_a_profile_creates_the_store(cli, store, tiny):
    lesson = ["learn", "--profile", "anna", "--encoder", tiny, "--intent", "cosy", said(7)]
    assert cli(*lesson, "--dry-run").exit_code == 0
    assert "leave out --method scn" in cli(*lesson, "--method", "scn").stderr
    assert "there is no store" in cli("correct", "--profile", "anna", "bag", "--none").stderr
    assert "there is no store" in cli("info", "--profile", "anna").stderr
    assert not store.exists()
    assert cli(*lesson).exit_code == 0
    assert cli("predict", "--profile", "anna", said(7)).stdout.startswith("cosy")
    assert cli("intents", "--json").stdout == "[]\n"


def test_all_takes_a_profile_and_nothing_else(cli, anna):
    assert cli("forget", "--all").exit_code == anna("forget", "--all", said(7)).exit_code == 2


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("predict --profile a", "anna"), ("forget --profile anna --intent c", "cosy")],
)
def test_the_shell_completes_profiles_and_their_intents(cli, anna, monkeypatch, typed, offered):
    monkeypatch.setenv("_EDGE_CLL_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"edge-cll {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert cli().stdout.split() == [f"plain,{offered}"]
