"""A layer of the Java client outlasts kills, other writers, a full disk and damage."""

import json
import os
import resource
import sys

import pytest

from device_tests.clients.java_layers import Player
from device_tests.clients.java_learning import A, B, lesson, lines, row
from device_tests.conftest import need
from device_tests.tiny import sentences


@pytest.mark.parametrize(
    "damage",
    [
        b'{"text": "bag", "inte',
        b"\0" * 40,
        b'{"text": "b\xe4g"}',
        b'{"text": "[a](b", "intent": "x"}',
    ],
    ids=["cut", "zeros", "latin-1", "markup"],
)
def test_a_damaged_layer_is_named_and_never_overwritten(call, first, layer, damage):
    call("learn", "x", A)
    good = layer.read_bytes()
    layer.write_bytes(good + damage)
    for step in (["predict", A], ["learn", "x", B], ["forget", {"all": True}], ["reopen", first]):
        with pytest.raises(RuntimeError, match=r"IOException: .*anna.jsonl is damaged.*line 2: "):
            call(*step)
    assert layer.read_bytes() == good + damage


def test_a_layer_is_private_and_stays_behind_its_link(call, first, layer, tmp_path):
    call("learn", "x", A)
    link = tmp_path / "link.jsonl"
    link.symlink_to(layer)
    call("open", first, link)
    call("learn", "x", B)
    assert layer.read_text(encoding="utf-8") == lines(row(A, "x"), row(B, "x"))
    assert layer.stat().st_mode & 0o077 == 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_is_an_error_that_changes_nothing(call, player, layer):
    call("learn", "x", A)
    saved, answer = layer.read_bytes(), call("predict", B)
    limits = resource.prlimit(player.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(player.process.pid, resource.RLIMIT_FSIZE, (len(saved) + 9, limits[1]))
    outcome = player.take("learn", "y", B)
    resource.prlimit(player.process.pid, resource.RLIMIT_FSIZE, limits)

    assert outcome["error"].startswith("IOException: cannot save the personal layer")
    assert {path.read_bytes() for path in layer.parent.iterdir()} == {saved, b""}
    assert call("predict", B) == answer
    assert call("learn", "y", B) == lesson(added=1)


@pytest.mark.parametrize("moment", ["write", "fsync"])
def test_a_kill_while_saving_leaves_the_old_layer_and_nothing_else(
    java, call, first, layer, moment
):
    need("strace")
    call("learn", "x", A)
    saved, draft = layer.read_bytes(), layer.with_name("anna.jsonl.tmp")
    kill = ["-P", draft, "-e", moment, "-e", f"inject={moment}:signal=KILL"]
    with Player(java, ["strace", "-fqq", "-o", os.devnull, *kill]) as victim:
        victim.call("open", first, layer)
        with pytest.raises(EOFError):
            victim.call("learn", "y", B)
    assert draft.exists()

    call("reopen", first)
    assert {path.read_bytes() for path in layer.parent.iterdir()} == {saved, b""}
    assert call("learn", "y", B) == lesson(added=1)


def test_forgetting_also_removes_what_another_process_left_half_saved(call, layer):
    call("learn", "x", [A, B])
    layer.with_name("anna.jsonl.tmp").write_bytes(layer.read_bytes())
    call("forget", A)
    left = {path.read_text(encoding="utf-8") for path in layer.parent.iterdir()}
    assert left == {lines(row(B, "x")), ""}


def test_answers_take_up_a_change_that_keeps_the_files_size_and_time(call, layer):
    call("learn", "x", A)
    before = layer.stat()
    layer.write_text(lines(row(A, "y")), encoding="utf-8")
    os.utime(layer, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert call("predict", A)["intents"] == ["y"]


def test_threads_classifiers_and_processes_lose_nothing(java, call, player, first, layer):
    texts = [sentences(topic, 10) for topic in range(20, 26)]
    lessons = [[["learn", f"own{at}", text] for text in own] for at, own in enumerate(texts)]
    query = ["predict", sentences(0, 1)[0]]
    with Player(java) as other:
        other.call("open", first, layer)
        other.send("threads", lessons[:2])
        shared = call("threads", [*lessons[2:4], [query] * 80, [query] * 80])
        elsewhere = other.receive()["result"]
        apart = call("threads", lessons[4:], True)
        assert other.call("examples") == call("examples")

    outcomes = [each for thread in shared + elsewhere + apart for each in thread]
    assert [each for each in outcomes if "error" in each] == []
    assert {each["result"]["intent"] for each in shared[2] + shared[3]} == {"topic0"}
    saved = [json.loads(line)["text"] for line in call("examples").splitlines()]
    assert sorted(saved) == sorted(text for own in texts for text in own)


def test_closing_waits_for_the_queries_and_lessons_of_other_threads(call, player):
    player.opened = None
    lessons = [["learn", "x", text] for text in sentences(20, 20)]
    threads = [lessons, [["predict", A]] * 200, [*[["predict", A]] * 10, ["close"]]]
    errors = {each.get("error") for thread in call("threads", threads) for each in thread}
    assert errors <= {None, "IllegalStateException: this Classifier is closed"}
