import os
import shutil
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from device_tests.tiny import rows, sentences, write_encoder
from edge_cll import EdgeCllWarning, Learner, StoreError, StoreNotFoundError
from edge_cll.store import Store

QUERIES = [text for text, _ in rows(range(4), 3, seed=9)]


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def test_a_copy_of_the_one_file_answers_and_learns_the_same_without_its_encoder(tmp_path):
    folder = write_encoder(tmp_path / "encoder")
    live = Learner(tmp_path / "a" / "store.db", memory=12, encoder=folder)
    live.learn_many(rows(range(3), 30))
    assert os.listdir(tmp_path / "a") == ["store.db"]
    shutil.rmtree(folder)
    copy = Learner(shutil.copy(tmp_path / "a" / "store.db", tmp_path / "odd ?#% name.db"))
    assert copy.predict_many(QUERIES) == live.predict_many(QUERIES)
    for learner in (live, copy):
        learner.learn_many(rows([3], 5))
    assert copy.predict_many(QUERIES) == live.predict_many(QUERIES)


def test_reading_changes_no_byte(learner, store):
    learner.learn_many(rows(range(2), 3))
    before = store.read_bytes()
    with Learner(store) as reader:
        assert reader.predict(QUERIES[0]).intent == "topic0"
    assert store.read_bytes() == before


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_a_store_is_readable_by_its_owner_alone(learner, store):
    assert stat.S_IMODE(store.stat().st_mode) == 0o600


def test_create_false_makes_no_file(store):
    with pytest.raises(StoreNotFoundError, match="no store at"):
        Learner(store, create=False)
    assert not store.exists()


def test_settings_for_a_new_store_are_not_ignored_in_silence(learner, store):
    with pytest.warns(EdgeCllWarning, match=r"keeps its memory \(500\)"):
        Learner(store, memory=9).close()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("my notes\n" * 50), "not an edge-cll store"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (lambda path: execute(path, "PRAGMA application_id = 0"), "another program's"),
        (lambda path: execute(path, "PRAGMA user_version = 99"), "newer edge-cll"),
        (lambda path: execute(path, "DELETE FROM arrays"), "damaged"),
        (lambda path: execute(path, "DELETE FROM arrays WHERE name = 'means'"), "damaged"),
        (lambda path: execute(path, "UPDATE arrays SET dtype = 'O'"), "damaged"),
    ],
)
def test_a_file_that_is_no_usable_store_is_refused_and_left_alone(learner, store, spoil, cause):
    learner.learn("kept", "an example")
    learner.close()
    spoil(store)
    before = store.read_bytes()
    with pytest.raises(StoreError, match=cause):
        Learner(store)
    assert store.read_bytes() == before


def test_a_folder_is_no_store(tmp_path):
    with pytest.raises(StoreError, match="check the path"):
        Learner(tmp_path)


def test_an_interrupted_write_changes_neither_the_file_nor_the_learner(learner, store, monkeypatch):
    learner.learn_many(rows([0], 3))
    before, write = store.read_bytes(), Store.write

    def interrupted(self, knowledge):
        write(self, knowledge)
        raise KeyboardInterrupt

    monkeypatch.setattr(Store, "write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        learner.learn_many(rows([1], 3))
    assert store.read_bytes() == before
    assert [intent.name for intent in learner.intents()] == ["topic0"]


def test_an_open_learner_picks_up_what_another_taught(learner, store):
    with Learner(store) as other:
        other.learn_many(rows([0], 3))
        assert learner.predict(QUERIES[0]).intent == "topic0"
        learner.learn_many(rows([1], 3))
        assert len(other.intents()) == 2


def test_no_thread_misses_what_another_learner_has_saved(learner, store):
    with Learner(store) as reader, ThreadPoolExecutor(4) as pool:
        for topic in range(5):
            learner.learn_many(rows([topic], 3))
            assert set(pool.map(lambda _: len(reader.intents()), range(8))) == {topic + 1}


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot replace an open file")
def test_an_open_learner_follows_a_store_that_is_moved_over_its_own(learner, store, tmp_path):
    learner.learn_many(rows([0], 3))
    with Learner(tmp_path / "new.db", encoder=write_encoder(tmp_path / "other", seed=1)) as new:
        new.learn_many(rows([1], 3))
    os.replace(tmp_path / "new.db", store)
    learner.learn_many(rows([2], 3))
    assert [intent.name for intent in learner.intents()] == ["topic1", "topic2"]
    store.unlink()
    with pytest.raises(StoreNotFoundError, match="is gone"):
        learner.learn_many(rows([3], 3))
    assert not store.exists()


def test_processes_that_create_and_teach_one_store_at_once_lose_nothing(store, tiny):
    command = [sys.executable, "-m", "edge_cll", "learn", "--encoder", tiny, "--intent"]
    running = [subprocess.Popen([*command, f"topic{n}", *sentences(n, 2)]) for n in range(4)]
    assert [process.wait() for process in running] == [0] * 4
    with Learner(store) as learner:
        assert [intent.stored for intent in learner.intents()] == [2] * 4


def test_threads_predict_while_others_learn(learner):
    learner.learn_many(rows([0], 3))

    def work(topic):
        learner.learn_many(rows([topic], 3))
        return [learner.predict(sentences(n, 1)[0]).intent for n in (0, topic)]

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(work, range(1, 13)))
    assert answers == [["topic0", f"topic{topic}"] for topic in range(1, 13)]
