import os
import shutil
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import PureWindowsPath
from types import SimpleNamespace

import numpy as np
import pytest

from device_tests.conftest import saved
from device_tests.tiny import rows, write_encoder
from edge_cll import EdgeCllWarning, Learner, StoreError, StoreNotFoundError, paths
from edge_cll.model.state import Knowledge
from edge_cll.store import tables
from edge_cll.store.database import Database, file_uri
from edge_cll.store.records import Records

QUERIES = [text for text, _ in rows(range(4), 3, seed=9)]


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


@pytest.mark.parametrize("piece_bytes", [1, 12, 24, 25])
def test_a_matrix_comes_back_in_its_own_order_in_memory(learner, store, monkeypatch, piece_bytes):
    monkeypatch.setattr(tables, "PIECE_BYTES", piece_bytes)
    by_row = np.arange(6, dtype=np.float32).reshape(2, 3)
    arrays = {"by row": by_row, "by column": np.asfortranarray(by_row), "strided": by_row[:, ::2]}
    with closing(Database(store)) as database, database.transaction(write=True):
        Records(database).write_knowledge(Knowledge(readout=arrays))
    found = saved(store)[1].readout
    assert found.keys() == arrays.keys()
    for name, array in found.items():
        assert array.tolist() == arrays[name].tolist()
        assert np.isfortran(array) == (name == "by column")


@pytest.mark.skipif(sys.version_info < (3, 11), reason="needs `setlimit`")
def test_arrays_past_sqlites_limit_on_a_row_are_saved(store, tiny, monkeypatch):
    connect = sqlite3.connect
    with closing(connect(":memory:")) as plain:
        assert plain.getlimit(sqlite3.SQLITE_LIMIT_LENGTH) > tables.PIECE_BYTES + 1000

    def connect_with_low_limit(*arguments, **keywords):
        connection = connect(*arguments, **keywords)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 100_000)
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_with_low_limit)
    monkeypatch.setattr(tables, "PIECE_BYTES", 99_000)
    with Learner(store, encoder=tiny, memory=1_000_000) as learner, Learner(store) as other:
        learner.learn_many(rows(range(4), 150), method="dckpn")
        assert max(array.nbytes for array in saved(store)[1].readout.values()) > 100_000
        assert other.predict_many(QUERIES) == learner.predict_many(QUERIES)


@pytest.mark.skipif(os.name != "posix", reason="a file's name stands in for a network path")
def test_sqlite_gets_a_unc_path_as_it_is(tmp_path, monkeypatch):
    unc = PureWindowsPath(r"\\server\share\my store.db")
    monkeypatch.chdir(tmp_path)
    (tmp_path / str(unc)).touch()
    with closing(sqlite3.connect(file_uri(unc), uri=True)) as connection:
        connection.execute("CREATE TABLE written (x)")
    assert (tmp_path / str(unc)).stat().st_size > 0


def test_on_macos_files_are_flushed_past_the_drives_cache(learner, store, monkeypatch):
    with closing(Database(store)) as database, database.transaction():
        assert database.pragma("fullfsync") == 1
    commands = []
    fcntl = SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda file, command: commands.append(command))
    monkeypatch.setitem(sys.modules, "fcntl", fcntl)
    monkeypatch.setattr(paths, "sys", SimpleNamespace(platform="darwin"))
    paths.write_file(store.with_name("examples.csv"), "text,intent")
    assert commands == [51]


def test_a_lesson_adds_its_sentences_and_leaves_the_others_unwritten(learner, store):
    def places():
        with closing(sqlite3.connect(store)) as file:
            return file.execute("SELECT id, text FROM sentences WHERE kind = 'example'").fetchall()

    learner.learn_many(rows([0], 3))
    before = places()
    learner.learn_many(rows([1], 3))
    assert places()[:3] == before
    with pytest.warns(EdgeCllWarning, match="is now topic1"):
        learner.correct(before[0][1], "topic1")
    assert len(places()) == 6
    with Learner(store) as reopened:  # It compares the checksums.
        assert reopened.examples() == learner.examples()


@pytest.mark.parametrize("part", ["readout", "encoder"])
def test_a_damaged_dtype_is_found_by_the_checksum(learner, store, part):
    learner.learn_many(rows([0], 3))
    with closing(sqlite3.connect(store)) as file, file:
        file.execute("UPDATE arrays SET dtype = ',f4' WHERE part = ?", [part])
    with pytest.raises(StoreError, match="fails its checksum"):
        Learner(store)


def test_sentences_that_have_lost_their_checksum_get_it_with_the_next_lesson(learner, store):
    learner.learn_many(rows([0], 3))
    with closing(sqlite3.connect(store)) as file, file:
        file.execute("DELETE FROM checks WHERE part = 'sentences example'")
    learner.learn_many(rows([1], 3))
    with Learner(store) as reopened:
        assert len(reopened.examples()) == 6


def test_a_large_change_is_not_held_in_memory_until_its_commit(learner, store):
    before = store.stat().st_size
    with closing(Database(store)) as database, database.transaction(write=True):
        tables.Tables(database).write_arrays("large", {"zeros": np.zeros(12_000_000, np.uint8)})
        assert store.stat().st_size > before + 5_000_000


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


def test_a_folder_is_no_store(tmp_path):
    with pytest.raises(StoreError, match="check the path"):
        Learner(tmp_path)


def test_an_interrupted_write_changes_neither_the_file_nor_the_learner(learner, store, monkeypatch):
    learner.learn_many(rows([0], 3))
    before, write = store.read_bytes(), Records.write_knowledge

    def interrupted(*arguments):
        write(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(Records, "write_knowledge", interrupted)
    with pytest.raises(KeyboardInterrupt):
        learner.learn_many(rows([1], 3))
    assert store.read_bytes() == before
    assert [intent.name for intent in learner.intents()] == ["topic0"]


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot remove an open file")
def test_a_change_to_a_store_that_is_removed_meanwhile_is_not_called_saved(store):
    with (
        closing(Database(store)) as database,
        pytest.raises(StoreError, match="was removed"),
        database.transaction(write=True, create=True),
    ):
        database.execute("CREATE TABLE lost (x)")
        store.unlink()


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
