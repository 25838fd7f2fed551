"""`forget`, `rename`, `undo`, `configure` and slots in a profile."""

import pytest

from device_tests.profiles import said, texts
from device_tests.tiny import rows, sentences
from edge_cll import EdgeCllWarning, InputError, Learner
from edge_cll.results import Configuration, Forgotten
from edge_cll.store.history import MOST_STEPS
from edge_cll.teaching import slots

MARKED = ["tax [tex](who)", "tax [tix](who) tox"]


def test_forget_takes_a_sentence_with_or_without_its_markup(anna):
    anna.learn("call", [*MARKED, said(7)])
    assert anna.forget(["tax [tex](who)", "TAX tix tox"]) == Forgotten(2)
    assert texts(anna) == [said(7)]


def test_a_forgotten_intent_leaves_the_examples_that_have_another(anna):
    anna.learn_many([(said(7), "cosy"), (said(8), ["cosy", "topic0"]), (said(9), None)])
    anna.configure(intent="cosy", threshold=0.9)
    assert anna.forget(intent="cosy") == Forgotten(2, ("cosy",))
    assert [row.intents for row in anna.examples()] == [("topic0",), ()]
    anna.learn("cosy", said(7))
    assert anna.configure().thresholds == {}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda own: own.forget([said(7), sentences(0, 1)[0]]), "share cannot be forgotten"),
        (lambda own: own.forget(intent=["cosy", "topic0"]), "share cannot be forgotten"),
        (lambda own: own.forget(slot="who"), "share cannot be forgotten"),
        (lambda own: own.forget(intent="cosey"), "did you mean 'cosy'"),
        (lambda own: own.rename("topic0", "first"), "share cannot be renamed"),
        (lambda own: own.rename("cosy", "(no intent)"), "stands for no intent"),
        (lambda own: own.configure(intent="nothing", threshold=0.5), "no intent 'nothing'"),
        (lambda own: own.define_slot("who", closed=True), "closed with nothing listed"),
        (lambda own: own.define_slot("who", patterns="(a"), "cannot be used"),
    ],
    ids=range(9),
)
def test_an_edit_that_cannot_be_made_changes_nothing(base, anna, store, call, cause):
    base.learn("topic0", MARKED)
    anna.learn("cosy", said(7))
    before = store.read_bytes()
    with pytest.raises(InputError, match=cause):
        call(anna)
    assert (store.read_bytes(), texts(anna)) == (before, [said(7)])


def test_all_is_for_a_profile_alone(base):
    with pytest.raises(InputError, match="removes a profile"):
        base.forget(all=True)


def test_rename_moves_only_the_profiles_examples_even_to_an_intent_that_exists(base, anna):
    anna.learn_many([(said(7), "cosy"), (said(8), ["topic0", "topic1"])])
    anna.rename("cosy", "topic2")
    anna.rename("topic0", "topic1")
    assert [(row.intents, row.shipped) for row in anna.examples()] == [
        (("topic2",), ("topic2",)),
        (("topic1",), ("topic1",)),
    ]
    assert anna.predict(said(7)).intents == ["topic2"]
    assert anna.predict(said(0)).intent == base.predict(said(0)).intent == "topic0"


def test_a_threshold_follows_a_rename_and_its_undoing_but_loosens_no_other_intent(anna):
    anna.learn_many([(said(7), "cosy"), (said(8), "party")])
    anna.configure(intent="cosy", threshold=0.9)
    anna.configure(intent="party", threshold=0.1)
    anna.rename("cosy", "snug")
    anna.rename("party", "topic0")
    assert anna.configure().thresholds == {"snug": 0.9}
    assert [anna.undo(), anna.undo()] == ["merging party into topic0", "renaming cosy to snug"]
    assert anna.configure().thresholds == {"cosy": 0.9, "party": 0.1}


@pytest.mark.filterwarnings("ignore:.*and is now", "ignore:the profile keeps")
def test_undo_walks_back_through_the_profiles_own_steps(base, anna, bob, store):
    def state(learner):
        return learner.examples(), learner.slots(), learner.predict(said(7)).intents

    anna.configure(memory=4)
    states = []
    for step in (
        lambda: anna.learn("cosy", [said(7), *MARKED]),
        lambda: anna.correct(said(7), "topic0"),
        lambda: anna.define_slot("who", values=["tex"]),
        lambda: anna.define_slot("who", values=["tix"], closed=True),
        lambda: anna.learn("cosy", sentences(8, 3)),
        lambda: anna.rename("topic0", "topic1"),
    ):
        states.append(state(anna))
        step()
    bob.learn("party", said(7))
    base.learn("topic0", said(0))
    with Learner(store, profile="anna") as again:
        for earlier in reversed(states):
            again.undo()
            assert state(again) == earlier
        with pytest.raises(InputError, match="nothing to undo in this profile"):
            again.undo()
    assert (texts(bob), base.undo()) == ([said(7)], "learning 1 example of topic0")


@pytest.mark.filterwarnings("ignore:the profile keeps")
def test_the_history_is_bounded_in_steps_and_in_examples(anna, bob):
    for text in sentences(7, MOST_STEPS + 2):
        anna.learn("cosy", text)
    assert len(anna.info().store.undo) == MOST_STEPS
    bob.configure(memory=4)
    for seed in range(5):
        bob.learn("cosy", sentences(7, 2, seed))
    assert len(bob.info().store.undo) == 2  # Each of them holds the two examples that it dropped.


def test_a_profiles_thresholds_lie_over_the_bases(base, anna):
    anna.learn_many(rows([7], 3))
    base.configure(threshold=0.3)
    base.configure(intent=["topic0", "topic1"], threshold=0.8)
    anna.configure(intent="topic1", threshold=1)
    assert anna.configure() == Configuration(0.3, 300, {"topic0": 0.8, "topic1": 1})
    assert anna.predict(said(7)).intent == "topic7"
    anna.configure(threshold=1)
    assert [anna.predict(said(topic)).intent for topic in (1, 7)] == [None, None]
    assert base.configure() == Configuration(0.3, 500, {"topic0": 0.8, "topic1": 0.8})
    anna.configure(reset=True)
    assert anna.configure(intent="topic1", reset=True).thresholds == base.configure().thresholds
    assert anna.configure().threshold == 0.3


def test_a_smaller_memory_drops_examples_for_good(anna, store):
    anna.learn("cosy", [said(7, number) for number in range(3)])
    with pytest.warns(EdgeCllWarning, match="no room for 2"):
        anna.configure(memory=1)
    assert (texts(anna), anna.info().store.undo) == ([said(7, 2)], [])
    assert said(7, 0).encode() not in store.read_bytes()


def test_values_that_a_profile_adds_join_the_bases_list_as_it_changes(base, anna, store):
    base.learn("call", MARKED)
    base.define_slot("who", values=["secret"], patterns=r"x\d", closed=True)
    anna.define_slot("who", values={"mum": ["tex"]}, add=True)
    assert anna.predict("tax tex").commands[0].slots[0].value == "mum"
    base.define_slot("who", values=["tix"], closed=True)
    [slot] = anna.slots()
    assert (slot.values, slot.patterns) == ({"tix": [], "mum": ["tex"]}, [r"x\d"])
    assert (slot.closed, base.slots()[0].values) == (True, {"tix": []})
    base.forget(slot="who")
    assert b"secret" not in store.read_bytes()


def test_a_list_that_a_profile_replaces_hides_the_bases_until_it_is_forgotten(base, anna):
    base.learn("call", MARKED)
    base.define_slot("who", values=["tix"], patterns=r"x\d")
    anna.define_slot("who", type="number", values=["tex"])
    slot = anna.define_slot("who", values=["tox"], add=True)
    assert (slot.type, list(slot.values), slot.patterns) == ("number", ["tex", "tox"], [r"x\d"])
    assert anna.forget(slot="who").slots == ("who",)
    assert anna.slots() == base.slots()


def test_a_value_in_markup_is_listed_for_as_long_as_its_example_is_kept(anna, store):
    assert anna.learn("call", ["tax [tex](who:therapist)", MARKED[1]]).lists == ("who",)
    assert anna.predict("tax tex").commands[0].slots[0].value == "therapist"
    anna.forget("tax tex")
    assert anna.slots()[0].values == {}
    assert b"therapist" not in store.read_bytes()


def test_a_files_lookups_and_synonyms_go_to_the_profiles_lists(base, anna, tmp_path):
    (tmp_path / "nlu.yml").write_text(
        "nlu:\n- intent: call\n  examples: |\n    - tax [tex](who:mum)\n"
        "- lookup: who\n  examples: |\n    - tix\n- synonym: mum\n  examples: |\n    - tox\n"
    )
    assert anna.learn_from(tmp_path / "nlu.yml").lists == ("who",)
    assert (anna.slots()[0].values, base.slots()) == ({"tix": [], "mum": ["tox", "tex"]}, [])
    assert anna.learn_from(tmp_path / "nlu.yml").lists == ()
    anna.undo()
    assert anna.slots() == []


def test_a_profile_still_answers_when_the_bases_list_leaves_no_room_for_its_own(
    base, anna, monkeypatch
):
    monkeypatch.setattr(slots, "MAX_VALUES", 2)
    base.learn("call", MARKED)
    anna.define_slot("who", values=["tex"], add=True)
    base.define_slot("who", values=["tix", "tox"])
    with pytest.warns(EdgeCllWarning, match="slot 'who' cannot be used.*past the limit"):
        assert anna.predict("tax tex").intent == "call"
    assert anna.slots() == base.slots()
