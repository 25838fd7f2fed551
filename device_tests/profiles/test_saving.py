"""A profile in the store's file: beside other writers, through failures, and once forgotten."""

import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from device_tests.clients import Files
from device_tests.profiles import said, texts
from device_tests.store.halting import kill_in_a_write
from device_tests.tiny import rows, sentences
from edge_cll import InputError, Learner, StoreError
from edge_cll.results import Forgotten, ProfileInfo
from edge_cll.store.records import Records
from edge_cll.teaching.profiles import fitting

TEACHER = """
import sys
from edge_cll import Learner
store, name, *texts = sys.argv[1:]
with Learner(store, profile="anna") as learner:
    for text in texts:
        learner.learn(name, text)
"""


def leave_stale_copy(store, table, *row):
    """Put a row in the unused space of a table's page, as SQLite's balancing of pages may."""
    with closing(sqlite3.connect(store, isolation_level=None)) as other:
        other.execute("PRAGMA secure_delete = OFF")
        added = other.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        other.execute(f"DELETE FROM {table} WHERE rowid = ?", [added.lastrowid])


def test_an_open_learner_picks_up_a_lesson_and_a_removal_from_another(anna, store):
    with Learner(store, profile="anna") as other:
        assert other.predict(said(7)).intent != "cosy"
        anna.learn("cosy", said(7))
        assert other.predict(said(7)).intent == "cosy"
        anna.forget(all=True)
        assert (other.examples(), other.profiles()) == ([], [])


def test_processes_and_threads_that_teach_one_profile_lose_nothing(base, anna, store):
    command = [sys.executable, "-W", "ignore", "-c", TEACHER, store]
    others = [subprocess.Popen([*command, f"topic{n}", *sentences(n, 4)]) for n in (5, 6)]
    with ThreadPoolExecutor(4) as pool:
        lessons = [pool.submit(anna.learn_many, [row]) for row in rows([7, 8], 4)]
        base.learn("topic0", said(0))
        assert [lesson.result().added for lesson in lessons] == [1] * 8
    assert [process.wait() for process in others] == [0, 0]
    assert {(row.text, *row.intents) for row in anna.examples()} == {*rows(range(5, 9), 4)}
    assert said(0) in texts(base)


def test_a_lesson_is_made_again_on_what_others_wrote_meanwhile(base, anna, store, monkeypatch):
    personalised = fitting.personalised

    def interrupted(*arguments):
        monkeypatch.undo()
        base.learn("cosy", said(7, 1))
        with Learner(store, profile="anna") as other:
            other.learn("party", said(8))
        return personalised(*arguments)

    monkeypatch.setattr(fitting, "personalised", interrupted)
    anna.learn("cosy", said(7))
    assert [(row.text, row.shipped) for row in anna.examples()] == [
        (said(8), ()),
        (said(7), ("cosy",)),
    ]


def test_a_profiles_write_makes_no_one_read_the_base_or_fit_again(base, anna, bob, monkeypatch):
    bob.learn("party", said(8))
    anna.learn("cosy", sentences(7, 3))
    before = base._store.current(), bob._store.current(), anna._profile.fitted().base
    monkeypatch.delattr(Records, "read_snapshot")
    anna.learn("cosy", said(7))
    anna.forget(said(7))
    monkeypatch.delattr(fitting, "personalised")
    after = base._store.current(), bob._store.current(), anna._profile.fitted().base
    assert all(old is new for old, new in zip(before, after, strict=True))


def test_a_lesson_does_not_tokenise_the_old_examples_again(anna, monkeypatch):
    old = sentences(7, 5)
    anna.learn("cosy", old)
    anna.learn("cosy", said(7))
    encoder, seen = anna._store.current().encoder, []
    tokenize = encoder.tokenize
    monkeypatch.setattr(encoder, "tokenize", lambda text: seen.append(text) or tokenize(text))
    anna.learn("cosy", said(7, 1))
    assert said(7, 1) in seen
    assert {*old}.isdisjoint(seen)


def test_an_answer_without_a_profile_loads_none_of_their_code(anna, store):
    anna.learn("cosy", said(7))
    script = (
        "import sys; from edge_cll.cli import main;"
        "main(['predict', 'bag'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    unwanted = ("edge_cll.store.profile", "edge_cll.teaching.profiles")
    assert [name for name in loaded if name.startswith(unwanted)] == []


def test_a_lesson_that_cannot_be_fitted_is_not_saved(anna, store, monkeypatch):
    def fail(*arguments):
        raise MemoryError

    anna.learn("cosy", said(7))
    before = store.read_bytes()
    monkeypatch.setattr(fitting, "personalised", fail)
    with pytest.raises(MemoryError):
        anna.learn("cosy", said(8))
    assert (store.read_bytes(), texts(anna)) == (before, [said(7)])


def test_a_kill_in_a_write_leaves_the_profile_as_it_was(anna, store):
    anna.learn("cosy", [said(7), said(8)])
    kill_in_a_write("forget", "--profile", "anna", said(7))
    with Learner(store, profile="anna", create=False) as again:
        assert texts(again) == [said(7), said(8)]


@pytest.mark.filterwarnings("ignore:.*and is now")
def test_forgotten_text_is_gone_from_the_file_and_from_the_history(anna, bob, store):
    anna.learn_many([("my therapist", "secret"), ("my lawyer", "secret"), (said(7), "cosy")])
    bob.learn("party", said(8))
    anna.correct("my therapist", "topic0")
    anna.learn("secret", said(9), replace=True)
    leave_stale_copy(store, "profiles", "stale", "", "my therapist" * 500, "")
    assert b"lawyer" in store.read_bytes()  # The history alone has it.
    assert anna.forget(["my therapist", "my lawyer"]) == Forgotten(1)
    assert [word for word in (b"therapist", b"lawyer") if word in store.read_bytes()] == []
    assert (texts(anna), texts(bob)) == ([said(7), said(9)], [said(8)])
    with pytest.raises(InputError, match="nothing to undo"):
        anna.undo()
    assert bob.undo() == "learning 1 example of party"


def test_a_removed_profile_leaves_not_even_its_name(base, bob, store):
    with Learner(store, profile="annabel") as own:
        own.learn("private", "tax [therapist](who)")
        own.define_slot("who", values=["lawyer"])
        bob.learn("party", said(8))
        leave_stale_copy(store, "checks", "annabel" * 200, 0)
        assert own.forget(all=True) == Forgotten(1, ("private",), slots=("who",))
        assert own.forget(all=True) == Forgotten()
        assert own.predict(said(0)) == base.predict(said(0))
    words = (b"annabel", b"private", b"therapist", b"lawyer")
    assert [word for word in words if word in store.read_bytes()] == []
    assert [profile.name for profile in base.profiles()] == ["bob"]


@pytest.fixture(
    params=[(b"thermostt", "checksum"), (b"thera\xffist", "UTF-8")], ids=["letter", "encoding"]
)
def damage(request, anna, bob, store):
    """Change a byte of anna's text in the file, and return the bytes and the error's cause."""
    anna.learn("cosy", "my therapist")
    bob.learn("party", [said(7), said(8)])
    store.write_bytes(store.read_bytes().replace(b"therapist", request.param[0]))
    return request.param


def test_a_damaged_profile_is_named_and_kept_and_spares_the_others(damage, store, tmp_path):
    changed, cause = damage
    with Learner(store, profile="bob") as spared:
        spared.forget(said(8))
        assert spared.predict(said(7)).intent == "party"
    with Learner(store, profile="anna") as own:
        calls = (own.examples, own.info, own.undo, partial(own.learn, "cosy", said(7)))
        for call in (*calls, partial(own.predict, said(0)), partial(own.forget, intent="cosy")):
            with pytest.raises(StoreError, match=rf"'anna' does not load .*{cause}.*--all") as told:
                call()
            assert "my thera" not in str(told.value)
    with pytest.raises(StoreError, match=cause):
        Learner(tmp_path / "other.db", restore_from=store)
    assert changed in store.read_bytes()


def test_a_damaged_profile_is_listed_and_can_be_removed(damage, cli, store, tmp_path):
    assert cli("profiles").stdout.splitlines()[1:] == [
        "anna     damaged   -                 -",
        "bob      2         party             -",
    ]
    assert cli("forget", "--profile", "anna", "--all").stdout == "Removed the profile anna.\n"
    assert damage[0] not in store.read_bytes()
    with Learner(tmp_path / "other.db", restore_from=store) as copy:
        assert copy.profiles() == [ProfileInfo("bob", 2, ["party"], [])]


def test_a_restore_mends_a_damaged_profile_for_an_open_learner(base, anna, store, tmp_path):
    anna.learn("cosy", "my therapist")
    base.backup(tmp_path / "copy.db")
    store.write_bytes(store.read_bytes().replace(b"therapist", b"thermostt"))
    with Learner(store, profile="anna") as own:
        base.restore(tmp_path / "copy.db")
        assert texts(own) == ["my therapist"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"examples": [["tax", ["a"], False, []], ["", [], False, []]]}, "example 2 is not valid"),
        ({"threshold": 7}, "out of range"),
        ({"slots": {"who": ["colour"]}}, "type is not valid"),
        ({"slots": {"who": ["text", False, {"mum": [7]}]}}, "list is not valid"),
    ],
    ids=["example", "threshold", "type", "list"],
)
def test_a_value_that_no_release_writes_is_damage(anna, store, fields, cause):
    anna.learn("cosy", said(7))
    with closing(sqlite3.connect(store, isolation_level=None)) as other:
        [(record,)] = other.execute("SELECT record FROM profiles")
        other.execute("UPDATE profiles SET record = ?", [json.dumps(json.loads(record) | fields)])
        other.execute("DELETE FROM checks WHERE part = 'profiles anna'")
    with Learner(store, profile="anna") as own, pytest.raises(StoreError, match=cause):
        own.examples()


def test_a_backup_has_every_profile_and_a_restore_reaches_open_learners(base, anna, bob, tmp_path):
    anna.learn("cosy", said(7))
    bob.learn("party", said(7))
    anna.backup(tmp_path / "copy.db")
    anna.learn("cosy", said(8))
    bob.forget(all=True)
    base.restore(tmp_path / "copy.db")
    assert (texts(anna), bob.predict(said(7)).intents) == ([said(7)], ["party"])


def test_an_exported_profile_answers_as_the_profile_does(anna, tmp_path):
    anna.learn_many(rows([7], 5))
    anna.correct(said(1), "topic0")
    anna.configure(intent="topic2", threshold=1)
    assert anna.export(tmp_path / "bundle").intents == 4
    queries = [said(7), said(1), said(0), said(2)]
    expected = [["topic7"], ["topic0"], ["topic0"], []]
    assert [answer.intents for answer in anna.predict_many(queries)] == expected
    assert Files(tmp_path / "bundle").chosen(queries) == list(map(set, expected))
