"""Stores of an earlier release, `upgrade` and `backup`."""

import gzip
import json
import os
import shutil
import stat
import warnings
from dataclasses import replace
from pathlib import Path

import pytest
from safetensors.numpy import save_file

from device_tests.conftest import saved
from device_tests.tiny import rows, sentences, write_encoder
from edge_cll import EdgeCllWarning, InputError, Learner, StoreError
from edge_cll.store.tables import FORMAT
from edge_cll.teaching.create import prepare_encoder

pytestmark = pytest.mark.filterwarnings("ignore:this store's scores are calibrated")
RELEASED = Path(__file__).parents[1] / "released"
QUERIES = [text for text, _ in rows(range(3), 10, seed=9)]


@pytest.fixture(scope="module")
def newer(tmp_path_factory):
    return str(write_encoder(tmp_path_factory.mktemp("newer"), seed=1, width=64))


@pytest.fixture(params=range(1, FORMAT + 1))
def released(request, store):
    """Each has a tiny encoder, centroids and a correction, and what its release answered.

    The encoder of format 3 has fixed ranges, and that of the others a scale a token. That of
    format 4 has a stance head, which takes a sentence with a tilde as negated. Format 5 has a slot,
    format 6 a profile too, and format 7 a fixed slot as well.
    """
    name = f"format-{request.param}"
    store.write_bytes(gzip.decompress((RELEASED / f"{name}.db.gz").read_bytes()))
    return json.loads((RELEASED / f"{name}.json").read_bytes())


@pytest.mark.filterwarnings("ignore:SCN trained on")
def test_a_released_store_answers_as_it_did_and_is_not_changed_by_reading(released, store):
    before = store.read_bytes()
    with Learner(store) as learner:
        for text, (intents, scores) in released.items():
            answer = learner.predict(text)
            assert answer.intents == intents
            assert dict(answer.ranking) == pytest.approx(scores, abs=0.02)
        assert learner.evaluate().examples == len(learner.examples())
    assert store.read_bytes() == before


@pytest.mark.parametrize("released", [5, 6], indirect=True)
def test_a_released_slot_keeps_its_marks_and_its_list(released, store):
    with Learner(store) as learner:
        [slot] = learner.slots()
        assert (slot.values, slot.patterns) == ({"it": ["tun"]}, [r"x\d+"])
        [example] = [row for row in learner.examples() if row.slots]
        assert learner.predict(example.text).commands[0].slots[0].value == "it"


@pytest.mark.parametrize("released", [7], indirect=True)
def test_a_released_store_keeps_its_fixed_slots(released, store):
    with Learner(store) as learner:
        [slot] = learner.predict("nag nex nix").commands[0].slots
        assert (slot.name, slot.value) == ("kind", ["a", 1, True])


def test_a_released_store_gains_slots_when_it_is_taught_some(released, store):
    with warnings.catch_warnings(), Learner(store) as learner:
        warnings.simplefilter("ignore", EdgeCllWarning)
        learner.learn("marked", ["tax [tex](new)", "tax [tix](new) tox"])
        learner.define_slot("new", values={"listed": ["tex"]})
    with Learner(store) as learner:
        assert [slot.value for slot in learner.predict("tax tex").commands[0].slots] == ["listed"]


@pytest.mark.filterwarnings("ignore:SCN trained on")
def test_a_released_store_can_be_edited(released, store):
    with Learner(store) as learner:
        before = learner.examples(), learner.intents()
        learner.rename("topic0", "first")
        learner.undo()
        assert (learner.examples(), learner.intents()) == before
        for text, (intents, _) in released.items():
            assert learner.predict(text).intents[:1] == intents[:1]
        gone = next(row.text for row in before[0] if row.intents == ("topic1",))
        learner.forget(intent="topic1", purge=True, confirm=bool)
    assert gone.encode() not in store.read_bytes()
    assert Learner(store).predict(QUERIES[0]).intent == "topic0"


@pytest.mark.parametrize("released", [1, 2], indirect=True)
def test_an_older_store_tells_of_its_new_scale_and_gains_checksums(released, store):
    with Learner(store) as learner, pytest.warns(EdgeCllWarning, match="0.2 is now 0.49"):
        assert learner.evaluate(rows([0], 1)).threshold == pytest.approx(0.49)
        learner.configure(threshold=0.5)
    store.write_bytes(store.read_bytes().replace(b"[MASK]", b"[MUSK]"))
    with pytest.raises(StoreError, match="checksum"):
        Learner(store)


@pytest.mark.parametrize("released", [3], indirect=True)
def test_a_released_history_and_threshold_still_serve(released, store):
    with Learner(store) as learner:
        assert learner.configure().threshold == 0.45
        assert learner.undo().startswith("correcting")
        assert learner.undo().endswith("by SCN")
        assert [intent.name for intent in learner.intents()] == ["topic0"]


@pytest.mark.parametrize("how", [{}, {"method": "scn", "depth": "adapter"}])
def test_a_released_store_goes_on_learning(released, store, how):
    with Learner(store) as learner:
        assert learner.learn_many(rows([5, 6], 30), **how).method == how.get("method", "dckpn")
    with Learner(store) as learner:
        for topic in (0, 1, 2, 5, 6):
            assert learner.predict(sentences(topic, 1, seed=9)[0]).intent == f"topic{topic}"
        assert sum(row.correction for row in learner.examples()) == 1


def test_an_upgrade_keeps_what_was_taught_and_leaves_the_old_store(released, store, newer):
    with Learner(store) as learner, Learner(store) as other:
        before = (learner.examples(), learner.intents(), saved(store)[0].memory)
        answers = learner.predict_many(QUERIES)
        with pytest.warns(
            EdgeCllWarning,
        ):
            done = learner.upgrade(newer)
        assert "no longer kept as text" in done.losses[-1]
        assert (learner.examples(), learner.intents(), saved(store)[0].memory) == before
        assert saved(store)[0].identity == prepare_encoder(newer).setup.identity
        now = other.predict_many(QUERIES)
        assert now == learner.predict_many(QUERIES) != answers
        assert [answer.intent for answer in now] == [name for _, name in rows(range(3), 10)]
        assert all(learner.predict(row.text).intents == [*row.intents] for row in before[0])
    assert Learner(done.backup).predict_many(QUERIES) == answers


def test_a_store_with_all_its_text_becomes_the_one_that_teaching_anew_gives(learner, newer):
    anew = Learner(encoder=newer)
    for each in (learner, anew):
        each.learn_many([*rows(range(3), 5), ("no such thing", None)])
    assert learner.upgrade(newer).losses == []
    assert learner.predict_many(QUERIES) == anew.predict_many(QUERIES)


def test_losses_are_told_before_anything_changes(cli, store, tiny, newer):
    with Learner(store, encoder=tiny, memory=20) as learner:
        learner.learn_many(rows(range(3), 40), method="scn", depth="adapter")
    before = store.read_bytes()
    result = cli("upgrade", "--encoder", newer, "--dry-run")
    assert "what SCN trained" in result.stderr
    assert "kept as text (100)" in result.stderr
    assert (store.read_bytes(), os.listdir(store.parent)) == (before, [store.name])

    assert "store.db.before-upgrade." in cli("upgrade", "--encoder", newer).stdout
    assert saved(store)[0].tuning == ""
    assert "already" in cli("upgrade", "--encoder", newer).stdout
    again = json.loads(cli("upgrade", "--encoder", tiny, "--json").stdout)
    assert again["backup"].endswith("before-upgrade-2")


def test_examples_that_the_new_encoder_reads_alike_become_one_and_a_correction_wins(tmp_path, tiny):
    learner = Learner(encoder=write_encoder(tmp_path / "cased", lowercase=False))
    learner.learn_many([("Big", "name"), ("big", "size"), ("bin", "size")])
    learner.learn_many([replace(learner.examples()[0], correction=True)])
    told = []
    learner.upgrade(tiny, confirm=lambda losses: told.extend(losses) or True)
    assert [(each.name, each.taught) for each in learner.intents()] == [("name", 1), ("size", 1)]
    assert learner.predict("big").intent == "name"
    assert "reads as another one does: 1" in told[-1]


def test_a_chosen_encoder_is_not_swapped_for_one_that_cannot_read_the_examples(store, tiny):
    with Learner(store) as learner:
        learner.learn("greek", "καλημέρα")
        with pytest.raises(InputError, match="knows no word of the stored example"):
            learner.upgrade(tiny)
    with pytest.raises(InputError, match="name the new one with --encoder"):
        Learner(encoder=tiny).upgrade()
    assert os.listdir(store.parent) == [store.name]


def test_an_empty_store_upgrades(learner, newer):
    assert learner.upgrade(newer).upgraded
    learner.learn_many(rows(range(2), 3))
    assert learner.predict(QUERIES[0]).intent == "topic0"


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_backup_is_whole_private_and_overwrites_nothing(store, tiny, tmp_path, in_memory):
    learner, copy = Learner(None if in_memory else store, encoder=tiny), tmp_path / "copy.db"
    learner.learn_many(rows(range(3), 5))
    learner.backup(copy)
    assert Learner(copy).predict_many(QUERIES) == learner.predict_many(QUERIES)
    assert os.name != "posix" or stat.S_IMODE(copy.stat().st_mode) == 0o600
    with pytest.raises(StoreError, match="exists already"):
        learner.backup(copy)
    with pytest.raises(StoreError, match="cannot write the backup"):
        learner.backup(tmp_path / "missing" / "copy.db")


def test_a_store_that_knows_only_what_is_no_intent_upgrades(tiny, newer):
    learner = Learner(encoder=tiny)
    learner.learn(None, QUERIES[0])
    assert learner.upgrade(newer).upgraded
    assert learner.predict(QUERIES[0]).intent is None


def test_a_new_count_predictor_alone_is_an_upgrade(store, tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "counted")
    with Learner(store, encoder=tiny) as learner:
        doubled = {name: 2 * array for name, array in saved(store)[0].counter.items()}
        save_file(doubled, folder / "count.safetensors")
        assert [learner.upgrade(folder).upgraded for _ in range(2)] == [True, False]
    assert (saved(store)[0].counter["0.bias"] == doubled["0.bias"]).all()


def test_an_upgrade_that_fails_leaves_no_backup(store, tiny, newer, monkeypatch):
    def fail(*arguments):
        raise StoreError("the disk is full")

    with Learner(store, encoder=tiny) as learner:
        monkeypatch.setattr("edge_cll.store.records.Records.write_encoder", fail)
        with pytest.raises(StoreError):
            learner.upgrade(newer)
    assert list(store.parent.glob("*before-upgrade*")) == []


@pytest.mark.parametrize("released", [3], indirect=True)
def test_a_released_threshold_keeps_its_scale_until_it_is_reset(released, store):
    def middle():
        return saved(store)[1].readout["calibration"][0, 2]

    with Learner(store) as learner:
        learner.learn_many(rows([5, 6], 5))
        learner.rename("topic5", "five")
    with Learner(store) as learner:
        learner.learn_many(rows([7], 5))
        assert middle() == pytest.approx(0.2)
        learner.configure(reset=True)
        assert middle() > 0.21
