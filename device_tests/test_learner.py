import pytest

from device_tests.tiny import rows, sentences
from edge_cll import EdgeCllError, EdgeCllWarning, InputError, Learner
from edge_cll.dckpn.augmentation import name_words
from edge_cll.results import Intent, Learned


def test_an_empty_learner_answers_no_intent(learner):
    answer = learner.predict("anything")
    assert (answer.intent, answer.intents, answer.confidence, answer.ranking) == (None, [], 0, [])


def test_a_learner_with_only_rejections_answers_no_intent(learner):
    learner.learn(None, "just chatting")
    assert learner.predict("just chatting").intent is None
    assert learner.intents() == []


def test_an_answer_ranks_every_intent_best_first(learner):
    learner.learn_many(rows(range(4), 5))
    answer = learner.predict(sentences(2, 1, seed=9)[0])
    scores = [entry.score for entry in answer.ranking]
    assert answer.intent == answer.ranking[0].intent == "topic2"
    assert len(scores) == 4
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] <= scores[0] == answer.confidence <= 1


def test_a_repeat_gets_its_taught_intent_against_all_its_neighbours(learner):
    *crowd, odd, rejected = sentences(0, 30)
    learner.learn("crowd", crowd)
    learner.learn("odd", odd)
    learner.learn(None, rejected)
    answer = learner.predict(f"  {odd.upper()} ")
    assert (answer.intents, answer.confidence) == (["odd"], 1)
    assert learner.predict(rejected, threshold=0).intents == []


def test_teaching_an_example_again_leaves_the_file_as_it_was(learner, store):
    learner.learn("lights", ["lights on", "lamp on"])
    before = store.read_bytes()
    assert learner.learn("lights", ["LIGHTS   ON", "lamp on"]) == Learned(0, 0, 2)
    assert store.read_bytes() == before


def test_teaching_an_example_under_another_intent_relabels_it(learner):
    learner.learn("on", ["lights on", "lights off"])
    with pytest.warns(EdgeCllWarning, match="'lights off' was on, and is now off"):
        assert learner.learn("off", "lights off") == Learned(0, 1, 0)
    assert learner.predict("lights off").intents == ["off"]
    assert learner.intents() == [Intent("off", 1, 1), Intent("on", 1, 1)]


def test_an_intent_that_loses_its_last_example_is_removed(learner):
    learner.learn("ligths", "lights on")
    with pytest.warns(EdgeCllWarning) as caught:
        learner.learn("lights", "lights on")
    assert "no examples left: ligths" in str(caught[-1].message)
    assert [entry.intent for entry in learner.predict("lamp").ranking] == ["lights"]


def test_the_last_label_in_a_batch_wins(learner):
    with pytest.warns(EdgeCllWarning, match="was a, and is now b"):
        learner.learn_many([("same text", "a"), ("same text", "b")])
    assert learner.intents() == [Intent("b", 1, 1)]


def test_a_correction_outranks_a_file_but_not_the_user(learner, tmp_path):
    fix, plain = tmp_path / "fix.jsonl", tmp_path / "plain.jsonl"
    fix.write_text('{"text": "lights out", "intent": "off", "correction": true}')
    plain.write_text('{"text": "lights out", "intent": "on"}')
    learner.learn_from(fix)
    learner.learn("off", "lamp off")
    with pytest.warns(EdgeCllWarning, match="a correction outranks a file"):
        learner.learn_from(plain)
    assert learner.predict("lights out").intent == "off"
    with pytest.warns(EdgeCllWarning, match="is now sleep"):
        learner.learn("sleep", "lights out")
    assert learner.predict("lights out").intent == "sleep"


def test_the_threshold_tests_the_score(learner):
    learner.learn_many(rows(range(3), 5))
    text = sentences(1, 1, seed=9)[0]
    score = learner.predict(text).confidence
    assert learner.predict(text, threshold=score).intent == "topic1"
    refused = learner.predict(text, threshold=score + 0.001)
    assert (refused.intent, refused.ranking[0].intent) == (None, "topic1")


def test_only_takes_the_other_intents_out_before_choosing(learner):
    learner.learn_many(rows(range(3), 5))
    for text in (sentences(0, 1)[0], sentences(0, 1, seed=9)[0]):
        answer = learner.predict(text, threshold=0, only=["topic1", "topic2"])
        assert {entry.intent for entry in answer.ranking} == {"topic1", "topic2"}
        assert answer.intent == answer.ranking[0].intent


@pytest.mark.parametrize("text", ["", "  \t", "🙂🙂", "🙂!", "\0"])
def test_text_without_a_known_word_is_no_intent(learner, text):
    learner.learn("smile", "smile 🙂🙂")
    answer = learner.predict(text, threshold=0)
    assert (answer.intent, answer.ranking) == (None, [("smile", 0)])


def test_a_long_utterance_is_cut_and_flagged(learner):
    learner.learn("short", "a few words")
    assert learner.predict("word " * 1000).truncated
    assert not learner.predict("word").truncated
    with pytest.warns(EdgeCllWarning, match="cuts 1 of the examples short") as caught:
        learner.learn("long", "word " * 1000)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda learner: learner.learn("a", ["fine", " "]), "example is empty"),
        (lambda learner: learner.learn("a", []), "no examples"),
        (lambda learner: learner.learn(" ", "text"), "name is empty"),
        (lambda learner: learner.learn("a\nb", "text"), "cannot name an intent"),
        (lambda learner: learner.learn(7, "text"), "must be a string"),
        (lambda learner: learner.learn("a", [b"bytes"]), "must be a string"),
        (lambda learner: learner.learn("a", ["fine", "🙂"]), "--encoder"),
        (lambda learner: learner.learn("a", "开灯。!"), "--encoder"),
        (lambda learner: learner.learn("a", "x" * 10_001), "10,000 characters"),
        (lambda learner: learner.learn("a", "lone \ud800"), "not valid Unicode"),
        (lambda learner: learner.learn(list("abcdefghijklmnopq"), "text"), "limit of 16"),
        (lambda learner: learner.learn_many(["no label"]), "pair"),
        (lambda learner: learner.learn_from("missing.jsonl"), "missing.jsonl"),
        (lambda learner: learner.predict(None), "must be a string"),
        (lambda learner: learner.predict("text", threshold=float("nan")), "from 0 to 1"),
        (lambda learner: learner.predict("text", only="absent"), "no intent 'absent'"),
        (lambda learner: Learner(memory=0), "memory must be"),
        (lambda learner: Learner(""), "not a path"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(learner, store, call, cause):
    learner.learn("kept", "an example")
    before = store.read_bytes()
    with pytest.raises(InputError, match=cause):
        call(learner)
    assert store.read_bytes() == before
    assert learner.intents() == [Intent("kept", 1, 1)]


def test_a_closed_learner_says_so(learner):
    learner.close()
    with pytest.raises(EdgeCllError, match="closed"):
        learner.predict("text")
    with pytest.raises(EdgeCllError, match="closed"):
        learner.learn("a", "text")


def test_an_intent_may_have_a_name_that_the_encoder_cannot_read(learner):
    learner.learn("💡", ["lights on", "lamp on"])
    assert learner.predict("lights on").intent == "💡"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        *((name, "lights on") for name in ("lights_on", "LightsOn", "lights-on", "LIGHTS_ON")),
        ("faq/openingHours", "faq opening hours"),
        ("SendSMSNow", "send sms now"),
        ("channel4", "channel 4"),
        ("TürÖffnen", "tür öffnen"),
        ("बत्ती_जलाओ", "बत्ती जलाओ"),
    ],
)
def test_names_read_as_words(name, words):
    assert name_words(name) == words
