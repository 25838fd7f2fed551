"""Nothing that is done to the base touches a profile, which is fitted again from its text."""

import gzip

import pytest

from device_tests.profiles import said, texts
from device_tests.released import RELEASED
from device_tests.tiny import rows, write_encoder
from edge_cll import EdgeCllWarning, Learner
from edge_cll.results import ProfileInfo
from edge_cll.store.tables import FORMAT

CHANGES = {
    "replace": lambda base, folder: base.learn_many(rows(range(3), 4, seed=1), replace=True),
    "forget": lambda base, folder: base.forget(intent="topic2"),
    "rename": lambda base, folder: base.rename("topic2", "third"),
    "undo": lambda base, folder: (base.learn("topic7", said(7)), base.undo()),
    "scn": lambda base, folder: base.learn_many(rows([3, 4], 30), method="scn", depth="adapter"),
    "upgrade": lambda base, folder: base.upgrade(write_encoder(folder / "new", seed=1, width=64)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_profile_outlives_a_change_to_the_base(base, anna, store, tmp_path, change):
    anna.learn_many(rows([7], 5))
    anna.correct(said(1), "topic0")
    before = anna.examples(), anna.info().store.undo
    CHANGES[change](base, tmp_path)
    assert (anna.examples(), anna.info().store.undo) == before
    answers = anna.predict_many([said(7), said(1), said(0)])
    assert [answer.intent for answer in answers] == ["topic7", "topic0", "topic0"]
    assert {name for name, _ in answers[0].ranking} == {"topic7", *(i.name for i in base.intents())}
    with Learner(store, profile="anna") as fresh:
        assert fresh.predict(said(7)).confidence == pytest.approx(answers[0].confidence, abs=1e-3)


@pytest.fixture
def orphaned(base, anna):
    """Anna has three examples of topic2, which the base has since renamed to `third`."""
    anna.learn_many([(said(7), "topic2"), (said(8), ["topic2", "topic1"])])
    anna.correct(said(0), "topic2")
    anna.configure(intent="topic2", threshold=0.9)
    base.rename("topic2", "third")
    return anna


def test_a_missing_intent_is_reported_once_and_never_answered(base, orphaned):
    with pytest.warns(EdgeCllWarning, match="no longer has topic2") as caught:
        answers = orphaned.predict_many([said(8), said(0)])
        orphaned.learn("cosy", said(9))
        base.learn("topic0", said(0, 1))
        orphaned.predict(said(7))
    assert len([each for each in caught if "no longer has" in str(each.message)]) == 1
    # The correction still stops the answer that it was made against.
    assert [answer.intents for answer in answers] == [["topic1"], []]
    assert "topic2" not in dict(answers[0].ranking)
    assert said(7) not in [near.text for near in orphaned.explain(said(7))]
    assert base.profiles() == [ProfileInfo("anna", 4, ["cosy"], ["topic2"])]


def test_a_missing_intent_is_back_when_the_base_has_it_again(base, orphaned):
    base.undo()
    assert orphaned.predict(said(7)).intents == ["topic2"]


def test_rename_gives_a_missing_intents_examples_and_threshold_their_new_name(base, orphaned):
    orphaned.rename("topic2", "third")
    assert orphaned.predict(said(0)).intents == ["third"]
    assert orphaned.configure().thresholds == {"third": 0.9}
    assert base.profiles() == [ProfileInfo("anna", 3, [], [])]


def test_a_missing_name_that_is_taught_again_is_personal_with_its_old_examples(base, orphaned):
    assert orphaned.learn("topic2", said(7)).new_intents == ("topic2",)
    assert orphaned.predict(said(0)).intents == ["topic2"]
    assert base.profiles() == [ProfileInfo("anna", 3, ["topic2"], [])]
    with pytest.warns(EdgeCllWarning, match="no longer has topic2"):
        orphaned.undo()


def test_a_personal_intent_that_the_base_takes_up_is_shipped_from_the_next_save(base, anna):
    anna.learn("cosy", said(7))
    base.learn("cosy", said(7, 1))
    anna.learn(None, said(8))
    assert [row.shipped for row in anna.examples()] == [("cosy",), ()]


def test_examples_that_a_new_encoder_reads_alike_are_both_kept(store, tiny, tmp_path):
    cased = write_encoder(tmp_path / "cased", lowercase=False)
    with Learner(store, encoder=cased) as base, Learner(store, profile="anna") as anna:
        anna.learn_many([("bag Ban", "first"), ("bag ban", "second")])
        base.upgrade(tiny)
        anna.learn("second", said(7))
        assert texts(anna) == ["bag Ban", "bag ban", said(7)]
        assert anna.predict("bag Ban").intents == ["second"]
        assert anna.forget("BAG BAN").examples == 2


@pytest.mark.parametrize("version", range(1, 6))  # Format 6 brought profiles.
def test_a_released_store_gains_a_profile_and_its_base_answers_as_before(store, version):
    store.write_bytes(gzip.decompress((RELEASED / f"format-{version}.db.gz").read_bytes()))
    with Learner(store) as base:
        before = base.predict_many([said(0), said(7)])
        assert base.profiles() == []
    with Learner(store, profile="anna") as anna:
        anna.learn_many(rows([7], 5))
        assert [anna.predict(said(topic)).intent for topic in (0, 7)] == ["topic0", "topic7"]
        assert anna.evaluate([(said(7), "topic7")]).threshold == anna.configure().threshold
    with Learner(store) as base:
        assert base.predict_many([said(0), said(7)]) == before
        assert base.info().store.format == FORMAT


def test_a_released_profile_keeps_its_examples_settings_slots_and_history(store):
    store.write_bytes(gzip.decompress((RELEASED / "format-6.db.gz").read_bytes()))
    with Learner(store, profile="anna", create=False) as anna:
        assert anna.profiles() == [ProfileInfo("anna", 3, ["call"], [])]
        assert anna.predict("tax tex").commands[0].slots[0].value == "mum"
        settings = anna.configure()
        assert (settings.threshold, settings.memory, settings.thresholds["call"]) == (0.4, 50, 0.7)
        assert anna.examples()[-1].shipped == ("topic1",)
        assert anna.undo() == "correcting 'tax tux'"
        assert anna.examples()[-1].intents == ("call",)


def test_a_threshold_whose_intent_was_renamed_is_reported_and_can_be_reset(base, anna):
    anna.configure(intent="topic2", threshold=1)
    base.rename("topic2", "unlock")
    with pytest.warns(EdgeCllWarning, match="threshold for 'topic2' has no effect"):
        assert anna.predict(said(2)).intent == "unlock"
    assert anna.configure(intent="topic2", reset=True).thresholds == {}
