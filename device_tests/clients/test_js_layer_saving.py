"""A layer of the JavaScript client outlasts kills, other writers, a full disk and damage."""

import json
import os
import random
import re
import signal
import subprocess

import pytest

from device_tests.clients import run
from device_tests.clients.js_layers import outcomes, small_bundle, texts  # noqa: F401
from device_tests.conftest import need
from device_tests.tiny import WORDS, rows

OLD = '{"text":"bag bag","intents":["old"]}\n'
NEW = '{"text":"ban ban","intents":["new"]}\n'
LEARN = ["learn", "new", "ban ban"]
LESSONS = [rows([topic], 8) for topic in range(10, 14)]
RENAME = "/^rename"  # Which system call it is depends on the CPU.


@pytest.fixture
def layer(tmp_path):
    """The path of a saved layer, which is alone in its folder."""
    path = tmp_path / "layers" / "anna.jsonl"
    path.parent.mkdir()
    path.write_text(OLD, encoding="utf-8")
    return path


@pytest.fixture
def play(js, small_bundle, layer):  # noqa: F811
    return lambda *steps, path=layer: outcomes(js.play("node", small_bundle, steps, personal=path))


@pytest.fixture
def traced(js, small_bundle, layer):  # noqa: F811
    """A function that plays steps under strace, which can make a system call fail or kill."""
    need("strace")

    def play_traced(options, *steps):
        request = {"bundle": str(small_bundle), "personal": str(layer), "steps": steps}
        return subprocess.run(
            ["strace", "-fqy", *options, "node", "play_in_node.js"],
            cwd=js.folder,
            env=os.environ | {"UV_THREADPOOL_SIZE": "1"},  # strace counts each thread's calls.
            input=json.dumps(request),
            capture_output=True,
            encoding="utf-8",
        )

    return play_traced


@pytest.fixture
def write_together(js, small_bundle, layer):  # noqa: F811
    def write(way, lessons):
        request = {"bundle": str(small_bundle), "personal": str(layer), "lessons": lessons}
        run("node", "layer_writers.js", cwd=js.folder, request=request | {"way": way})
        assert list(layer.parent.iterdir()) == [layer]
        return texts(layer.read_text(encoding="utf-8"))

    return write


def test_a_save_syncs_its_draft_renames_it_and_syncs_the_folder(traced, layer):
    calls = traced(["--seccomp-bpf", "-e", f"fsync,{RENAME}"], LEARN).stderr
    order = rf"fsync\(\d+<{layer}\.\w+\.draft>.*rename.*fsync\(\d+<{layer.parent}>"
    assert re.search(order, calls, re.DOTALL)


@pytest.mark.parametrize(
    ("call", "count", "saved"),
    [(RENAME, 1, OLD), ("fsync", 2, OLD + NEW)],
    ids=["before the rename", "after it"],
)
def test_a_kill_leaves_the_old_layer_or_the_new_and_nothing_else(
    traced, play, layer, call, count, saved
):
    done = traced(["-e", call, "-e", f"inject={call}:signal=KILL:when={count}"], LEARN)
    assert done.returncode == -signal.SIGKILL
    assert len(list(layer.parent.iterdir())) == (2 if saved == OLD else 1)
    assert play(["examples"]) == [saved]
    assert list(layer.parent.iterdir()) == [layer]


def test_a_full_disk_changes_nothing_and_the_next_call_can_succeed(traced, layer):
    options = ["--seccomp-bpf", "-e", "fsync", "-e", "inject=fsync:error=ENOSPC:when=1"]
    done = traced(options, ["learn", "lost", "bax bax"], ["intents"], ["examples"], LEARN)
    refusal, intents, saved, _ = outcomes(json.loads(done.stdout))
    assert re.search(r"anna\.jsonl.* cannot be saved.* disk or its quota is full", refusal)
    assert (intents[3:], saved) == (["old"], OLD)
    assert [path.read_text(encoding="utf-8") for path in layer.parent.iterdir()] == [OLD + NEW]


def test_threads_and_processes_lose_nothing(write_together):
    taught = [text for each in LESSONS for text, _ in each]
    assert sorted(write_together("threadsAndProcesses", LESSONS)) == sorted(["bag bag", *taught])


def test_a_save_that_another_overtakes_at_its_last_step_starts_again(write_together):
    lessons = [[["ban ban", "first"]], [["bax bax", "second"]]]
    assert write_together("interruptedRename", lessons) == ["bag bag", "bax bax", "ban ban"]


@pytest.mark.parametrize("damage", [b'{"text":"ba', b'{"text":"\xe9"}'], ids=["cut", "latin-1"])
def test_a_damaged_file_is_refused_with_its_line_and_left_alone(play, layer, damage):
    layer.write_bytes(OLD.encode() + damage)
    with pytest.raises(RuntimeError, match=r"the personal layer .*anna\.jsonl.*: line 2: not "):
        play(["forget", {"all": True}])
    assert layer.read_bytes() == OLD.encode() + damage


def test_forgotten_text_is_in_no_file_and_other_files_stay(play, layer):
    neighbours = {"anna.jsonl.backup": "mine", f"bert.jsonl.{'0' * 16}.draft": "his"}
    for name, content in {**neighbours, f"anna.jsonl.{'0' * 16}.draft": OLD}.items():
        (layer.parent / name).write_text(content, encoding="utf-8")
    play(LEARN, ["forget", "bag bag"])
    found = {path.name: path.read_text(encoding="utf-8") for path in layer.parent.iterdir()}
    assert found == neighbours | {"anna.jsonl": NEW}


def test_a_save_keeps_a_link_and_permissions_and_a_new_file_is_private(play, layer, tmp_path):
    link, new = tmp_path / "link.jsonl", tmp_path / "new" / "folder" / "layer.jsonl"
    link.symlink_to(layer)
    layer.chmod(0o640)
    for path in (link, new):
        play(LEARN, path=path)
    assert link.is_symlink()
    assert layer.read_text(encoding="utf-8") == OLD + NEW
    assert [path.stat().st_mode & 0o777 for path in (layer, new)] == [0o640, 0o600]


def test_a_layer_in_a_browser_outlasts_tabs_damage_a_full_quota_and_a_kill(
    js,
    small_bundle,  # noqa: F811
    tmp_path,
):
    lessons = LESSONS[:2]
    request = {"bundle": js.serve(small_bundle), "profile": str(tmp_path), "lessons": lessons}
    # A browser compresses what it stores, so these are random.
    long = [f"{word} {random.Random(word).randbytes(4_900).hex()}" for word in WORDS[:30]]
    request |= {"quotaSize": 100_000, "pastQuota": long}
    seen = js.drive_chromium("layer_in_chromium.js", request)
    taught = {"bag bag", "bax bax", "beg beg", *(text for each in lessons for text, _ in each)}

    assert sorted(texts(seen["tabs"]["saved"])) == sorted(taught)
    assert seen["tabs"]["answer"]["intent"] == "latest"
    assert seen["tabs"]["durability"] == ["strict"]
    assert set(texts(seen["forgetting"])) == taught - {"bax bax"} | {"ban ban"}

    for error in seen["damage"]["errors"]:
        assert '"anna" is damaged, and is left as it is: line 2' in error
    assert seen["damage"]["isKept"]
    assert texts(seen["damage"]["afterDeleting"]) == ["beg beg"]
    assert "holds something else" in seen["foreign"]

    assert "quota for this site is full" in seen["quota"]["refusal"]
    assert texts(seen["quota"]["saved"]) == ["bax bax", "beg beg"]
    assert seen["quota"]["intents"][3:] == ["first"]

    assert texts(seen["kill"]) == ["beg beg", "ben ben"]
