"""`info`, `check` and `bench`."""

import json
import os
import re
from dataclasses import replace

import pytest

from device_tests.tiny import rows
from edge_cll import EdgeCllWarning, InputError, Learner
from edge_cll.diagnostics import checking, devices
from edge_cll.store.tables import FORMAT
from edge_cll.teaching import create, options


@pytest.fixture(autouse=True)
def without_torch(monkeypatch):
    for module in (options, devices):
        monkeypatch.setattr(module, "has_torch", lambda: False)


def test_info_shows_the_store_and_a_jetson(cli, store, tiny, tmp_path, monkeypatch):
    with Learner(store, encoder=tiny, memory=20) as learner:
        learner.learn_many(rows(range(2), 30), method="scn", depth="adapter")
        learner.correct("some words", None)
    (tmp_path / "model").write_bytes(b"NVIDIA Jetson Orin Nano\0")
    monkeypatch.setattr(devices, "MODEL_FILE", tmp_path / "model")
    monkeypatch.setattr(devices, "JETSON_FILE", tmp_path / "model")
    shown = json.loads(cli("info", "--json").stdout)
    assert shown["store"] == {
        **{"path": str(store), "format": FORMAT, "size": store.stat().st_size, "encoder": tiny},
        **{"intents": 2, "memory": 20, "stored": 20, "corrections": 1, "departed": 41},
        **{"threshold": 0.5, "updates": 1, "reads_stance": False},
        **{"splits_commands": False, "slots": 0, "listed_values": 0},
        **{"profiles": 0, "profile": None, "recipe": "default"},
        "undo": ["correcting 'some words'", "learning 60 examples of topic0, topic1 by SCN"],
    }
    assert (shown["device"]["board"], shown["device"]["jetson"]) == (
        "NVIDIA Jetson Orin Nano",
        True,
    )
    assert "adapter, as the train extra is not installed" in cli("info").stdout


def test_info_counts_slots_and_listed_values_only_where_there_are_slots(cli, learner):
    learner.learn_many(rows(range(2), 3))
    assert "Slots" not in cli("info").stdout
    learner.learn("lights", "bag ban [dog](room) [fix](level)")
    learner.define_slot("room", values={"dog": ["dig", "dug"], "pig": []})
    with pytest.warns(EdgeCllWarning, match="no example marks"):
        learner.define_slot("song", values=["tin"])
    assert "3, with 3 listed values" in cli("info").stdout


def test_info_says_that_upgrade_adds_the_command_head_until_it_has(cli, store, monkeypatch):
    shipped = create.prepare_encoder("default")
    headless = replace(shipped, setup=replace(shipped.setup, command_head={}))
    with monkeypatch.context() as older:
        older.setattr(create, "prepare_encoder", lambda name: headless)
        Learner(store).close()
    assert re.search("Commands +no command head.*`edge-cll upgrade` adds it", cli("info").stdout)
    assert cli("upgrade").exit_code == 0
    assert "upgrade" not in cli("info").stdout.replace(str(store), "")
    assert json.loads(cli("info", "--json").stdout)["store"]["splits_commands"] is True


def test_info_says_how_to_train_the_heads_that_a_users_encoder_lacks(cli, learner):
    shown = cli("info").stdout
    assert re.search("Stance .*`edge-cll train-stance`.*upgrade --encoder", shown)
    assert re.search("Commands .*`edge-cll train-slots`.*upgrade --encoder", shown)


def test_info_without_a_store_shows_the_device_and_makes_none(cli, store):
    assert ("none yet" in cli("info").stdout, store.exists()) == (True, False)


def test_check_passes_here_and_leaves_nothing(cli, tmp_path):
    result = cli("check")
    assert (result.exit_code, result.stdout.count("\nok "), os.listdir(tmp_path)) == (0, 5, [])


def test_check_fails_on_a_device_that_answers_otherwise(cli, monkeypatch):
    monkeypatch.setattr(checking, "EXPECTED", {"switch the lamps on": (["lights_on"], 0.5)})
    for slow in ("_train", "_export"):
        monkeypatch.setattr(checking, slow, lambda *_, **__: 1 / 0)
    result = cli("check")
    assert (result.exit_code, result.stdout.count("FAILED")) == (1, 4)
    assert "not ['lights_on'] at 0.5" in result.stdout


def test_bench_times_a_copy_even_of_a_full_store(cli, store, tiny):
    with Learner(store, encoder=tiny, memory=3) as learner:
        learner.learn_many(rows(range(3), 5))
    before = store.read_bytes()
    took = json.loads(cli("bench", "--json").stdout)
    assert took["intents"] == 3
    assert 0 < took["query_median_ms"] <= took["query_p99_ms"]
    assert (store.read_bytes(), os.listdir(store.parent)) == (before, [store.name])
    with pytest.raises(InputError, match="give `bench` a folder"):
        Learner(encoder=tiny).bench()
