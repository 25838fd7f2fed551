"""What a profile is taught, and the rules by which it keeps it."""

import json

import pytest

from device_tests.profiles import said, texts, write_lines
from device_tests.tiny import WORDS, rows, sentences
from edge_cll import EdgeCllWarning, InputError, Learner
from edge_cll.examples import Example
from edge_cll.results import Learned, ProfileInfo


def test_two_profiles_teach_one_phrase_as_two_intents_and_the_base_has_neither(base, anna, bob):
    before = base.examples(), base.intents(), base.predict(said(7)), base.info().store.undo
    assert anna.learn("cosy", said(7)).new_intents == ("cosy",)
    bob.learn("party", said(7))
    assert (anna.predict(said(7)).intents, bob.predict(said(7)).intents) == (["cosy"], ["party"])
    assert (
        base.examples(),
        base.intents(),
        base.predict(said(7)),
        base.info().store.undo,
    ) == before
    assert base.profiles() == [
        ProfileInfo("anna", 1, ["cosy"], []),
        ProfileInfo("bob", 1, ["party"], []),
    ]


def test_a_personal_intent_answers_new_sentences_beside_the_bases_after_a_restart(anna, store):
    anna.learn_many(rows([7], 5))
    with Learner(store, profile="anna", create=False) as again:
        assert [again.predict(said(topic)).intent for topic in (0, 7)] == ["topic0", "topic7"]
        assert [intent.name for intent in again.intents()] == [f"topic{n}" for n in (0, 1, 2, 7)]
        assert again.explain(said(7))[0].intents == ["topic7"]
        assert again.evaluate([(said(0), "topic0"), (said(7), "topic7")]).accuracy == 1


def test_a_correction_outranks_the_bases_own_example(base, anna):
    first, second = sentences(0, 2)
    anna.correct(first, "topic1")
    anna.correct(second, None)
    assert [answer.intents for answer in anna.predict_many([first, second])] == [["topic1"], []]
    assert base.predict(first).intents == ["topic0"]


def test_a_new_name_answers_as_the_base_and_is_saved_only_once_it_is_taught(base, anna, store):
    before = store.read_bytes()
    assert (anna.examples(), anna.predict(said(0))) == ([], base.predict(said(0)))
    assert anna.configure().memory == 300
    assert anna.learn("cosy", said(7), dry_run=True).new_intents == ("cosy",)
    assert (anna.examples(), store.read_bytes()) == ([], before)


def test_a_profile_needs_neither_a_file_nor_a_taught_base(tiny):
    with Learner(encoder=tiny, profile="anna") as alone:
        alone.learn_many(rows([7, 8], 3))
        assert alone.predict(said(8)).intent == "topic8"
        assert alone.profiles() == [ProfileInfo("anna", 6, ["topic7", "topic8"], [])]


def test_the_same_sentence_again_changes_nothing(anna, store):
    anna.learn(["cosy", "topic0"], said(7))
    before = store.read_bytes()
    assert anna.learn(["topic0", "cosy"], f" {said(7).upper()} ") == Learned(0, 0, 1)
    assert store.read_bytes() == before


def test_a_relabelled_sentence_goes_to_the_end_and_stays_a_correction(anna):
    anna.correct(said(7), "topic0")
    anna.learn("cosy", said(8))
    with pytest.warns(EdgeCllWarning, match="was topic0, and is now cosy"):
        assert anna.learn("cosy", said(7)) == Learned(0, 1, 0)
    assert [(row.text, row.correction) for row in anna.examples()] == [
        (said(8), False),
        (said(7), True),
    ]


def test_a_plain_line_of_a_file_does_not_undo_a_correction(anna, tmp_path):
    anna.correct(said(7), "topic0")
    file = write_lines(tmp_path / "a.jsonl", {"text": said(7), "intent": "topic1"})
    with pytest.warns(EdgeCllWarning, match="a correction outranks a file"):
        assert anna.learn_from(file) == Learned(0, 0, 1)
    assert anna.predict(said(7)).intents == ["topic0"]


def test_replace_spares_corrections_other_intents_and_the_base(base, anna, tmp_path):
    anna.learn_many([(said(0, 0), "topic0"), (said(0, 1), "topic0"), (said(7), "cosy")])
    anna.correct(said(0, 2), "topic0")
    lines = [{"text": said(0, number), "intent": "topic0"} for number in (1, 3)]
    learned = anna.learn_from(write_lines(tmp_path / "a.jsonl", *lines), replace=True)
    assert learned == Learned(added=1, changed=0, unchanged=1, removed=1)
    assert texts(anna) == [said(0, 1), said(7), said(0, 2), said(0, 3)]
    assert len(base.examples()) == 15


def test_a_clients_lines_come_in_and_go_out_unchanged(anna, bob, tmp_path):
    lines = [
        {
            "text": "tax [tex](who)",
            "intents": ["topic0"],
            "correction": True,
            "shipped": ["topic0"],
        },
        {"text": said(7), "intents": ["cosy", "gone"], "shipped": ["gone"]},
        {"text": said(8), "intents": []},
    ]
    with pytest.warns(EdgeCllWarning, match="no longer has gone"):
        anna.learn_from(write_lines(tmp_path / "phone.jsonl", *lines))
    anna.save_examples(tmp_path / "out.jsonl")
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == lines
    with pytest.warns(EdgeCllWarning, match="no longer has gone"):
        bob.learn_many(anna.examples())
    assert bob.examples() == anna.examples()


def test_a_file_cannot_make_a_personal_intent_go_missing(anna, tmp_path):
    anna.learn("cosy", said(7))
    line = {"text": said(7, 1), "intents": ["cosy"], "shipped": ["cosy"]}
    anna.learn_from(write_lines(tmp_path / "a.jsonl", line))
    assert anna.profiles() == [ProfileInfo("anna", 2, ["cosy"], [])]


@pytest.mark.parametrize("shipped", [["topic0"], True, [""]], ids=["names", "other", "invalid"])
def test_the_base_takes_a_clients_line_as_a_plain_example(base, tmp_path, shipped):
    line = {"text": said(0), "intents": ["topic0"], "shipped": shipped}
    base.learn_from(write_lines(tmp_path / "a.jsonl", line))
    assert base.examples()[-1] == Example(said(0), ("topic0",))


def test_a_line_too_long_for_its_markup_is_written_with_the_spans_that_clients_read(anna, tmp_path):
    text = "tax " * 2499 + "tex"
    anna.learn_many([Example("tox", ("cosy",))])
    with pytest.warns(EdgeCllWarning, match="cuts 1 of the examples short"):
        anna.learn_many([Example(text, ("cosy",), slots=(("who", 0, 3),))])
    anna.save_examples(tmp_path / "out.jsonl")
    line = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[1])
    assert (line["text"], line["slots"]) == (text, [{"name": "who", "start": 0, "end": 3}])


def test_the_largest_group_loses_its_oldest_plain_example_first(anna):
    anna.configure(memory=5)
    anna.correct(said(0, 0), "topic0")
    anna.learn("cosy", [said(7, 0), said(7, 1)])
    anna.learn("topic0", [said(0, 1), said(0, 2)])
    with pytest.warns(EdgeCllWarning, match="keeps 5 examples, which leaves no room for 4"):
        learned = anna.learn_many(
            [(said(n), f"other{n}") for n in (8, 9, 10)] + [(said(7, 2), "cosy")]
        )
    # Of two equal groups, that with the oldest example goes first, and here that is the correction.
    assert learned.dropped == (said(0, 1), said(7, 0), said(0, 2), said(7, 1))
    assert texts(anna) == [said(0, 0), said(8), said(9), said(10), said(7, 2)]


def test_a_group_of_corrections_alone_loses_its_oldest(anna):
    anna.configure(memory=2)
    corrections = [Example(said(0, number), ("topic0",), correction=True) for number in range(3)]
    with pytest.warns(EdgeCllWarning, match="no room"):
        assert anna.learn_many(corrections).dropped == (said(0, 0),)


def test_a_large_file_is_cut_to_the_memory_before_it_is_encoded(anna, monkeypatch):
    encoder, read = anna._store.current().encoder, []
    reading = encoder.read
    monkeypatch.setattr(encoder, "read", lambda ids, *more: read.extend(ids) or reading(ids, *more))
    with pytest.warns(EdgeCllWarning, match="no room for 1,700"):
        learned = anna.learn_many(rows([7, 8], 1000))
    assert len(anna.examples()) == 300
    assert {encoder.tokenize(text).ids for text in learned.dropped}.isdisjoint(read)
    assert read


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda own: own.learn("a", WORDS[0], method="scn"), "leave out --method scn"),
        (lambda own: own.learn("a", WORDS[0], device="cpu", minutes=1), "--device and --minutes"),
        (lambda own: own.learn("a", WORDS[0], depth="adapter"), "leave out --depth"),
        (lambda own: own.learn("a", [WORDS[0]] * 10_001), "limit of 10,000"),
        (lambda own: own.learn("a", [WORDS[0], "\N{SNOWMAN}"]), "knows no word"),
        (lambda own: own.learn("(no intent)", WORDS[0]), "stands for no intent"),
        (lambda own: own.learn_many(rows([8, 9], 1)), "memory of 2 cannot keep"),
        (lambda own: own.configure(memory=301), "at most 300"),
        (lambda own: own.forget(purge=True), "--purge is for the whole store"),
        (lambda own: own.forget(intent="cosy", all=True), "give it alone"),
        (lambda own: own.evaluate(), "give a file"),
        (lambda own: own.export("out", format="optimum"), "encoder alone"),
        (lambda own: own.upgrade(), "`upgrade` is for the whole store"),
        (lambda own: own.restore("backup.db"), "`restore` is for the whole store"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_profile_cannot_do_is_refused_and_changes_nothing(anna, store, call, cause):
    anna.configure(memory=2)
    anna.learn("cosy", said(7))
    before = store.read_bytes(), anna.examples()
    with pytest.raises(InputError, match=cause):
        call(anna)
    assert (store.read_bytes(), anna.examples()) == before


@pytest.mark.parametrize("name", ["", " ", "a\nb", 7, "a" * 201, "\u0958" * 101], ids=range(6))
def test_a_bad_name_is_refused_before_a_store_is_made(store, name):
    with pytest.raises(InputError, match="cannot name a profile"):
        Learner(store, profile=name)
    assert not store.exists()


def test_a_new_stores_memory_is_not_taken_for_the_profiles(store):
    with pytest.raises(InputError, match="set the profile's with `configure`"):
        Learner(store, profile="anna", memory=50)


def test_a_personal_intent_that_is_much_like_one_of_the_bases_gets_a_warning(anna):
    with pytest.warns(EdgeCllWarning, match="'twin' collides with 'topic1'.*rename --profile"):
        anna.learn("twin", sentences(1, 5, seed=3))


def test_a_new_intent_or_profile_that_looks_like_a_slip_gets_a_warning(anna, store):
    anna.learn("good_night", said(7))
    with pytest.warns(EdgeCllWarning, match="almost like 'good_night'.*rename --profile"):
        anna.learn("goodnight", said(8))
    with Learner(store, profile="Ana") as slip, Learner(store, profile="anna2") as other:
        with pytest.warns(EdgeCllWarning, match="new profile 'Ana' is spelled almost like 'anna'"):
            slip.learn("cosy", said(7))
        slip.learn("cosy", said(8))
        other.learn("cosy", said(7))
