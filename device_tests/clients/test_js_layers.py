"""What the JavaScript client learns in a personal layer. The sentences are model-written."""

import json
import shutil

import pytest

from device_tests.clients.js_layers import (
    export_topics,
    lesson,
    outcomes,
    parsed,
    small_bundle,  # noqa: F401
    texts,
)
from device_tests.tiny import WORDS, sentences, write_encoder

FEEDING = [
    "feed [the cat](pet)",
    "give [the dog](pet) some food",
    "it is time to feed [the rabbit](pet)",
    "please feed [the parrot](pet) now",
    "put out food for [the hamster](pet)",
]


@pytest.fixture
def play(js, small_bundle):  # noqa: F811
    def play_in_node(*steps, bundle=small_bundle, **options):
        return outcomes(js.play("node", bundle, steps, **options))

    return play_in_node


def lines(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def line(text, *intents, **fields):
    return {"text": text, "intents": list(intents), **fields}


def with_manifest(bundle, folder, change):
    shutil.copytree(bundle, folder)
    manifest = json.loads((folder / "manifest.json").read_bytes())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest), encoding="utf-8")
    return folder


@pytest.mark.parametrize("where", ["node", "chromium"])
def test_a_user_teaches_corrects_restarts_and_forgets(js, where, slotted_bundle):
    questions = [
        ["predict", "🐟 please feed the dog"],
        ["predict", "make it cosy"],
        ["predict", "bolt the door"],
        ["predict", "don't feed the cat"],
        ["predict", "turn on the corridor light"],
    ]
    lessons = [
        ["learn", "feed_pet", FEEDING],
        ["correct", "make it cosy", "lights_off"],
        ["learn", None, "bolt the door"],
    ]
    steps = [
        ["together", questions],
        ["together", lessons + questions],
        ["reopen", slotted_bundle],
        ["together", questions],
        ["forget", {"all": True}],
        ["together", questions],
    ]
    before, taught, _, restarted, count, after = outcomes(js.play(where, slotted_bundle, steps))
    assert outcomes(taught[:3]) == [lesson(added=5), lesson(added=1), lesson(added=1)]
    feed, cosy, bolt, negated, light = outcomes(taught[3:])
    [[pet], [room]] = [answer["commands"][0]["slots"] for answer in (feed, light)]
    assert (feed["intents"], pet["name"]) == (["feed_pet"], "pet")
    assert (pet["value"], pet["start"], pet["end"]) == ("the dog", 15, 22)
    assert (cosy["intents"], bolt["intents"], negated["intents"]) == (["lights_off"], [], [])
    assert [each["intent"] for each in negated["withheld"]] == ["feed_pet"]
    assert (light["intents"], room["value"]) == (["lights_on"], "hallway")
    assert outcomes(restarted) == outcomes(taught[3:])
    assert outcomes(before)[2]["intents"] == ["door_lock"]
    assert (count, outcomes(after)) == (7, outcomes(before))


def test_calls_that_are_not_awaited_take_effect_in_order_and_a_failure_stops_none(play):
    taught = sentences(10, 20)
    steps = [["learn", "mine", text] for text in taught]
    steps += [["forget", "never taught"], ["forget", taught[0]], ["examples"], ["close"]]
    together, closed = play(["together", steps], ["learn", "mine", "bag"])
    *_, failure, count, saved, _ = outcomes(together)
    assert ("does not have" in failure, count, texts(saved)) == (True, 1, taught[1:])
    assert closed == "the classifier is closed"


def test_a_sentence_is_known_by_its_tokens_and_the_later_lesson_wins(play):
    *results, saved = play(
        ["learn", ["a", "b"], ["bag [ban](x)", "beg", "..."]],
        ["learn", ["b", "a"], ["BAG  [ban](x)!.", "...", "."]],
        ["learn", ["a", "b"], "[bag](x) ban"],
        ["correct", "beg", ["a", "b"]],
        ["learnFrom", lines(line("beg", "c"), line("...", "topic0"))],
        ["learn", "d", "Beg."],
        ["examples"],
    )
    assert results == [
        lesson(added=3),
        lesson(added=1, unchanged=2),
        lesson(changed=1),
        lesson(changed=1),
        lesson(changed=1, unchanged=1),
        lesson(changed=1),
    ]
    assert parsed(saved) == [
        line(".", "b", "a"),
        line("[bag](x) ban", "a", "b"),
        line("...", "topic0", shipped=["topic0"]),
        line("Beg.", "d", correction=True),
    ]


def test_sentences_and_intents_are_forgotten_and_renamed(play):
    taught = [line("[bag](x)", "a"), line("[ban](x)", "a"), line(r"\[bax](x)", "a")]
    taught += [line("beg", "a", "b"), line("ben", "a"), line("bex", "c", "b")]
    _, *counts, saved, intents = play(
        ["learnFrom", lines(*taught)],
        ["forget", ["Bag.", "[ban](y)", "[bax](x)"]],
        ["forget", {"intent": "a"}],
        ["rename", "c", "b"],
        ["rename", "b", "topic0"],
        ["examples"],
        ["intents"],
    )
    assert counts == [3, 2, 1, 2]
    assert parsed(saved) == [line(text, "topic0", shipped=["topic0"]) for text in ("beg", "bex")]
    assert sorted(intents) == ["topic0", "topic1", "topic2"]


def test_a_call_that_is_refused_says_why_and_changes_nothing(play):
    refused = {
        "broken slot markup": ["learn", "a", ["ban", "[bax](x"]],
        '"🦭" has no word that the encoder knows': ["learn", "a", ["ban", "🦭"]],
        'line 2: "🦭" has no word': ["learnFrom", lines(line("ban", "a"), line("🦭", "a"))],
        "more than 10,000 examples": ["learn", "a", ["ban"] * 10_001],
        "10,000 examples": ["learnFrom", lines(line("ban", "a")) * 10_001],
        "one string": ["learnFrom", [line("ban", "a")]],
        "give null": ["correct", "ban"],
        "must be a string": ["learn", "a"],
        "stands for no intent": ["learn", "(no intent)", "ban"],
        "cannot name one": ["rename", "a", "(no intent)"],
        'does not have the sentence "ban"': ["forget", ["bag", "ban"]],
        "cannot be forgotten from a layer": ["forget", {"intent": "topic0"}],
        "cannot be renamed from a layer": ["rename", "topic0", "b"],
        "say what to forget": ["forget", {"all": False}],
        "{ intent } or": ["forget", {"all": True, "intent": "b"}],
    }
    _, *errors, saved = play(["learn", "a", "bag"], *refused.values(), ["examples"])
    for cause, error in zip(refused, errors, strict=True):
        assert cause in error
    assert parsed(saved) == [line("bag", "a")]


def test_a_full_memory_drops_from_the_largest_group_and_corrections_last(
    play,
    small_bundle,  # noqa: F811
    tmp_path,
):
    four = with_manifest(small_bundle, tmp_path / "4", lambda m: m["personal"].update(memory=4))
    first = [line("bag", "a", correction=True), line("ban", "b"), line("bax", "a")]
    *results, refusal, saved = play(
        ["learnFrom", lines(*first, line("beg", "b", correction=True))],
        ["learn", "c", "ben"],
        ["learn", "a", ["🦭", "[bex](x)"]],
        ["correct", "big", "a"],
        ["learn", "d", "bin"],
        ["learn", "e", "bix"],
        ["examples"],
        bundle=four,
    )
    dropped = [result["dropped"] for result in results]
    assert dropped == [[], ["bax"], ["🦭", "[bex](x)"], ["bag"], ["ban"]]
    assert "keeps 4 examples" in refusal
    assert texts(saved) == ["beg", "ben", "big", "bin"]


def test_the_largest_lesson_leaves_the_newest_300(play):
    taught = [f"{first} {second}" for first in WORDS[:100] for second in WORDS[:100]]
    result, saved = play(["learn", "a", taught], ["examples"])
    assert (result, texts(saved)) == (lesson(10_000, dropped=taught[:-300]), taught[-300:])


def test_a_new_bundle_with_another_encoder_is_fitted_from_the_text_and_reports_what_it_lacks(
    play, tmp_path
):
    encoder = write_encoder(tmp_path / "encoder", seed=1, width=64)
    newer = export_topics(tmp_path / "newer", encoder, [1, 2, 3])
    mine, [plain, both], [stopped] = sentences(10, 3), sentences(11, 2), sentences(1, 1)
    taught = [line(text, "mine") for text in mine]
    taught += [line(plain, "topic0"), line(both, "topic0", "mine")]
    taught += [line(stopped, "topic0", correction=True), line("bag", "topic3")]
    questions = [["predict", text] for text in (mine[0], both, stopped)]
    _, saved, _, missing, intents, kept, *answers, moved, left, after, resaved = play(
        ["learnFrom", lines(*taught)],
        ["examples"],
        ["reopen", newer],
        ["missing"],
        ["intents"],
        ["examples"],
        *questions,
        ["rename", "topic0", "topic2"],
        ["missing"],
        ["predict", stopped],
        ["examples"],
    )
    assert (missing, intents[3:], kept) == (["topic0"], ["mine"], saved)
    assert [answer["intents"] for answer in answers] == [["mine"], ["mine"], []]
    assert (moved, left, after["intents"]) == (3, [], ["topic2"])
    assert parsed(resaved)[-1] == line("bag", "topic3", shipped=["topic3"])


def test_teaching_a_missing_intent_makes_it_personal_and_a_file_does_not_undo_that(play):
    gone = [line(text, "gone", shipped=["gone"]) for text in ("bag", "bax")]
    _, before, _, _, after, intents, saved = play(
        ["learnFrom", lines(gone[0])],
        ["missing"],
        ["learn", "gone", "ban"],
        ["learnFrom", lines(gone[1])],
        ["missing"],
        ["intents"],
        ["examples"],
    )
    assert (before, after, intents[3:]) == (["gone"], [], ["gone"])
    assert parsed(saved) == [line(text, "gone") for text in ("bag", "ban", "bax")]


def test_saved_lines_that_this_encoder_cannot_read_or_tell_apart_are_kept(play, tmp_path):
    path, saved = tmp_path / "layer.jsonl", [line("🦭", "seal"), line("Ax", "a"), line("ax", "b")]
    path.write_text(lines(*saved), encoding="utf-8")
    steps = [["learn", "c", "beg"], ["intents"], ["examples"], ["forget", "AX"]]
    _, intents, kept, count = play(*steps, personal=path)
    assert (intents[3:], parsed(kept), count) == (["b", "c"], [*saved, line("beg", "c")], 2)


def test_a_layer_moves_to_a_store_and_back(play, cli, tiny, tmp_path):
    _, _, _, saved = play(
        ["learn", ["topic0", "mine"], ["😀 bag [ban](room:hall)", r"type \[a](b) bax"]],
        ["learn", "mine", '[beg]{"entity": "a room"} ben'],
        ["correct", "bex\nbig", None],
        ["examples"],
    )
    (tmp_path / "layer.jsonl").write_text(saved, encoding="utf-8")
    assert cli("learn", "--encoder", tiny, "--from", tmp_path / "layer.jsonl").exit_code == 0
    result, returned = play(["learnFrom", cli("intents", "--examples").stdout], ["examples"])
    assert result == lesson(added=4)
    assert sorted(returned.splitlines()) == sorted(saved.splitlines())


def test_without_a_layer_the_teaching_calls_say_how_to_get_one(play):
    steps = [["learn", "a", "b"], ["correct", "b", "a"], ["learnFrom", ""], ["forget", "b"]]
    *errors, missing = play(*steps, ["rename", "a", "b"], ["examples"], ["missing"], personal=False)
    assert ["load(bundle, { personal })" in error for error in errors] == [True] * 6
    assert missing == []


def test_a_bundle_that_cannot_learn_or_is_mixed_up_is_refused(
    play,
    small_bundle,  # noqa: F811
    released_bundle,
    tmp_path,
):
    mixed = with_manifest(
        small_bundle, tmp_path / "mixed", lambda m: m["personal"]["lesson"].update(crc32=0)
    )
    older, other = play(["reopen", released_bundle], ["reopen", mixed])
    assert "cannot learn; export it again" in older
    assert "lesson.onnx is changed or from another export" in other
