"""Teaching a file: again, with `replace`, in part or as a dry run, and a lesson's advice."""

import json

import pytest

from device_tests.conftest import EXAMPLES
from device_tests.tiny import rows, sentences
from edge_cll import EdgeCllWarning, InputError, Learner
from edge_cll.encoder.encoder import Encoder
from edge_cll.results import Intent, Learned
from edge_cll.teaching.advice import near_misses

LARGE = rows(range(3), 40)


@pytest.fixture
def small(store, tiny):
    with Learner(store, memory=12, encoder=tiny) as opened:
        yield opened


@pytest.fixture
def file(tmp_path):
    def write(content, name="rows.csv"):
        lines = ["text,intent", *(",".join(row) for row in content)]
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize("how", [{}, {"replace": True}, {"method": "scn", "depth": "adapter"}])
@pytest.mark.filterwarnings("ignore:SCN's update was dropped")
def test_an_unchanged_file_does_nothing_though_most_of_it_has_left_memory(small, store, file, how):
    many = rows(range(3), 90) + [(text, "(no intent)") for text in sentences(7, 9)]
    small.learn_from(file(many), **how)
    before = store.read_bytes()
    with Learner(store) as again:
        assert again.learn_from(file(many[::-1], "copy.csv"), **how) == Learned(0, 0, 279)
    assert store.read_bytes() == before


def test_a_file_is_known_again_when_its_centroids_are_too_full_to_tell(store, tiny, file):
    learner = Learner(store, memory=2, encoder=tiny)
    learner.learn_from(file(rows([0], 280)))
    assert learner.learn_from(file(rows([0], 280))) == Learned(0, 0, 280)
    with pytest.warns(EdgeCllWarning, match="cannot tell which rows of topic0.*--replace"):
        learner.learn_from(file(rows([0], 281)), method="dckpn")


def test_a_row_added_to_a_file_is_all_that_is_learned(small, file):
    small.learn_from(file(LARGE))
    assert small.learn_from(file([*LARGE, ("one more", "topic0")])) == Learned(1, 0, 120)


def test_a_file_undoes_no_rename_but_brings_back_what_was_forgotten_or_undone(small, file):
    small.learn_from(file(LARGE))
    small.undo()
    assert small.learn_from(file(LARGE)).added == 120
    small.rename("topic0", "first")
    small.forget(intent="topic1")
    assert small.learn_from(file(LARGE)) == Learned(40, 0, 80)
    assert [each.name for each in small.intents()] == ["first", "topic1", "topic2"]


def test_replace_makes_the_files_intents_match_and_spares_corrections_and_others(learner, file):
    old, kept, moved = sentences(0, 3)
    learner.learn_from(file([(old, "a"), (kept, "a"), (moved, "a"), *rows([1], 2)]))
    learner.learn("a", "typed by hand")
    learner.correct("put right", "a")
    with pytest.warns(EdgeCllWarning):
        learned = learner.learn_from(file([(kept, "a"), (moved, "b"), ("new", "b")]), replace=True)
    assert learned == Learned(1, 1, 1, removed=2)
    assert {(row.text, *row.intents) for row in learner.examples()} == {
        *((kept, "a"), ("put right", "a"), (moved, "b"), ("new", "b"), *rows([1], 2))
    }


def test_replace_takes_out_rows_that_had_left_memory(small, file):
    small.learn_from(file(LARGE + [(text, "topic0") for text in sentences(9, 30)]))
    stray = sentences(9, 1, seed=9)[0]
    assert small.predict(stray).intent == "topic0"
    assert small.learn_from(file(LARGE), replace=True) == Learned(0, 0, 120, removed=30)
    assert small.predict(stray).intent != "topic0"
    assert small.intents() == [Intent(f"topic{n}", 40, 4) for n in range(3)]


@pytest.mark.filterwarnings("ignore:.*, and is now")
def test_an_edit_that_is_taken_back_is_learned_too(learner, file):
    for name in ("topic0", "topic1", "topic0"):
        learner.learn_from(file([*rows(range(2), 2), ("lamp up", name)]))
        assert learner.predict("lamp up").intent == name


@pytest.mark.filterwarnings("ignore::edge_cll.EdgeCllWarning")
def test_replace_follows_a_name_changed_in_the_file_and_spares_a_shared_example(small, file):
    small.learn_from(file(LARGE))
    small.learn(["topic1", "other"], "both of them")
    small.learn_from(file([(text, name.replace("0", "9")) for text, name in LARGE]), replace=True)
    taught = {each.name: each.taught for each in small.intents()}
    assert taught == {"other": 1, "topic1": 41, "topic2": 40, "topic9": 40}


@pytest.mark.filterwarnings("ignore::edge_cll.EdgeCllWarning")
def test_replace_keeps_an_intent_that_only_lost_its_stored_rows_to_the_file(small, file):
    small.learn_from(file(LARGE))
    moved = [(row.text, "topic1") for row in small.examples() if row.intents == ("topic0",)]
    small.learn_from(file(LARGE[40:] + moved), replace=True)
    assert [each.taught for each in small.intents()] == [36, 44, 40]


def test_replace_does_nothing_again_once_a_shared_example_has_left_memory(small, file):
    small.learn(["topic0", "other"], sentences(8, 9))
    small.learn_from(file(LARGE), replace=True)
    before = small.intents(), small.examples()
    assert small.learn_from(file(LARGE), replace=True) == Learned(0, 0, 120)
    assert (small.intents(), small.examples()) == before


def test_a_files_unreadable_row_of_no_intent_is_passed_over(learner, file):
    assert learner.learn_from(file([("🙂", "oos"), ("hi", "a")]), none_label="oos").added == 1


EMOJI_ROWS = """version: "3.1"
nlu:
- intent: confirm_booking
  examples: |
    - book the room
    - 👍
- intent: cancel_booking
  examples: |
    - drop my reservation
    - ❌
"""


@pytest.mark.parametrize("replace", [False, True])
def test_unreadable_rows_are_skipped_with_their_count_and_lines(learner, tmp_path, replace):
    (tmp_path / "nlu.yml").write_text(EMOJI_ROWS, encoding="utf-8")
    for wanted in (Learned(2, 0, 0), Learned(0, 0, 2)):
        with pytest.warns(EdgeCllWarning, match=r"skipped 2 rows .*nlu.yml, lines 6, 10\)$"):
            learned = learner.learn_from(tmp_path / "nlu.yml", replace=replace)
        assert (learned, learned.unreadable) == (wanted, 2)
    assert [row.text for row in learner.examples()] == ["book the room", "drop my reservation"]


def test_an_intent_that_has_only_unreadable_rows_is_named(learner, file):
    with pytest.warns(EdgeCllWarning, match="leaves no example of thumbs$"):
        learner.learn_from(file([("hi", "greet"), ("👍", "thumbs")]))


def test_a_mostly_unreadable_file_or_a_typed_unreadable_sentence_is_refused(learner, file):
    foreign = file([("hi", "a"), ("ᚠᚢᚦ", "a"), ("ᚨᚱ", "b")], "runes.csv")
    with pytest.raises(InputError, match=r"runes.csv, line 3: .*2 of 3 rows.*--encoder"):
        learner.learn_from([file(LARGE), foreign])
    with pytest.raises(InputError, match="knows no word of '👍'"):
        learner.learn("a", ["hi", "hello", "👍"])
    assert learner.examples() == []


def test_learn_and_evaluate_can_skip_bad_rows_and_take_several_none_labels(cli, learner, file):
    path = file([("hi", "a"), ("ho", ""), ("up", "oos"), ("down", "other")])
    labels = ["--none-label", "oos", "--none-label", "other"]
    assert cli("learn", "--from", path, *labels).exit_code == 1
    taught = cli("learn", "--from", path, *labels, "--skip-bad-rows")
    assert "line 3: the intent is empty" in taught.stderr
    assert [row.intents for row in learner.examples()] == [("a",), (), ()]
    judged = cli("evaluate", path, *labels, "--skip-bad-rows", "--json")
    assert json.loads(judged.stdout)["out_of_scope"]["examples"] == 2
    with pytest.warns(EdgeCllWarning, match="skipped 1 bad row|line 3"):
        again = learner.learn_from(path, none_label=["oos", "other"], skip_bad_rows=True)
    assert again == Learned(0, 0, 3)


def test_a_dry_run_gives_the_real_runs_counts_and_warnings_and_changes_nothing(
    learner, store, file
):
    old, kept, moved = sentences(0, 3)
    learner.learn_from(file([(old, "a"), (kept, "a"), (moved, "a")]))
    edited = file([(kept, "a"), (moved, "b"), ("new", "b")])
    before = store.read_bytes(), learner.examples()
    with pytest.warns(EdgeCllWarning) as dry_warnings:
        dry = learner.learn_from(edited, replace=True, dry_run=True)
    assert learner.learn("c", "typed", dry_run=True).new_intents == ("c",)
    assert (store.read_bytes(), learner.examples()) == before
    with pytest.warns(EdgeCllWarning) as real_warnings:
        assert learner.learn_from(edited, replace=True) == dry == Learned(1, 1, 1, removed=1)
    assert [str(w.message) for w in dry_warnings] == [str(w.message) for w in real_warnings]


def test_a_dry_run_creates_no_store_and_names_scn_without_training(cli, tiny, tmp_path, file):
    how = ["--encoder", tiny, "--store", tmp_path / "new" / "store.db", "--method", "scn"]
    result = cli("learn", "--from", file(LARGE), "--dry-run", *how)
    assert result.output == (
        "Would learn 120 new examples by SCN, add 3 intents (topic0, topic1, topic2). "
        "This was a dry run, so nothing has changed.\n"
    )
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]


def test_learn_says_how_much_of_a_large_file_is_kept_as_text(cli, small, file):
    assert "memory" not in cli("learn", "--from", file(rows([5], 2))).stdout
    said = cli("learn", "--from", file(LARGE)).stdout
    assert "memory of 12, the store keeps 10 of the 120 new examples as text" in said
    assert len(small.examples()) == 12
    assert "memory" not in cli("learn", "--from", file(LARGE)).stdout


@pytest.mark.parametrize("known", [0, 6])
def test_too_many_intents_are_refused_before_the_file_is_tokenized(small, file, monkeypatch, known):
    for number in range(known):
        small.learn(f"topic{number}", sentences(number, 1))
    many = file([(f"row {number}", f"n{number % (13 - known)}") for number in range(500)])
    calls, tokenize = [], Encoder.tokenize
    monkeypatch.setattr(Encoder, "tokenize", lambda *given: calls.append(1) or tokenize(*given))
    with pytest.raises(InputError, match="--memory 13"):
        small.learn_from(many)
    assert len(calls) <= 13


@pytest.mark.filterwarnings("ignore::edge_cll.EdgeCllWarning")
def test_a_full_store_takes_a_file_that_relabels_an_intent_away_or_was_renamed(store, tiny, file):
    learner = Learner(store, memory=2, encoder=tiny)
    learner.learn_from(file([("hi", "a"), ("bye", "b")]))
    edited = file([("BYE", "c"), ("see you", "c")])
    learner.learn_from(edited)
    learner.rename("c", "d")
    assert learner.learn_from(edited) == Learned(0, 0, 2)
    assert [intent.name for intent in learner.intents()] == ["a", "d"]


@pytest.mark.parametrize(
    ("name", "warned"),
    [
        *((name, True) for name in ("Lights_On", "lights-on", "LightsOn", "light_on", "ligths_on")),
        *((name, False) for name in ("lights_off", "lights_in", "room_b", "channel_2", "unlock")),
        ("GetTemperature", False),
    ],
)
def test_a_near_miss_of_a_name_is_told_from_a_name_that_differs_on_purpose(name, warned):
    known = ["lights_on", "room_a", "channel_1", "lock", "SetTemperature"]
    assert len(list(near_misses(known, [*known, name]))) == warned


def test_a_near_miss_gets_a_warning_that_names_both(learner, file):
    learner.learn("lights_on", sentences(0, 3))
    with pytest.warns(EdgeCllWarning) as caught:
        learner.learn_from(file([("other words", "Lights_On ")]))
    assert "'Lights_On' is spelled almost like 'lights_on'" in str(caught[0].message)


def test_a_new_intent_that_collides_gets_a_warning_and_an_opposite_does_not():
    learner = Learner()
    learner.learn_from(EXAMPLES)
    learner.learn("brighten", ["make the lights brighter", "turn the lamps up", "more light"])
    with pytest.warns(EdgeCllWarning, match="'forecast' collides with 'weather'"):
        learner.learn("forecast", ["how is the weather", "is it going to rain", "will it be cold"])
