"""The demo page, as a visitor uses it in Chromium, on a phone's screen and on a desktop's.

Loading a bundle takes seconds, so several tests look at the stages of one long visit.
"""

import json
import random
import shutil
from itertools import accumulate, chain

import pytest

from device_tests.bundle.slotted import MARKUP
from device_tests.clients import Files, serving_files
from device_tests.conftest import ROOT
from device_tests.demo import visit_page
from edge_cll import Learner
from edge_cll.formats.reading import read_rows

TEACH, RELOAD = ["tap", "#teach"], ["reload"]
TWO_COMMANDS = "🦭 turn on the hall light and set a timer for ten minutes"
AWKWARD = f"[lock](it) {MARKUP}"
DAMAGED = '{"text": "cab", "intents": []}\n{"text'


@pytest.fixture(scope="module")
def origin(js):
    """The address of a server for the app's folder."""
    with serving_files(js.folder) as address:
        yield address


@pytest.fixture(scope="module")
def visit(js, origin):
    """A function that takes steps on the page, and returns its views before and after each."""

    def take(*steps, bundle=None, **options):
        served = js.folder / "js" / "demo" / "bundle"
        served.unlink(missing_ok=True)
        if bundle:
            served.symlink_to(bundle)
        return visit_page(js, f"{origin}/js/demo/", steps, **options)

    return take


@pytest.fixture(scope="module")
def exports(tiny, tmp_path_factory):
    """A folder of two bundles, each of which has one intent for "bag ban", with a fixed slot."""
    folder = tmp_path_factory.mktemp("visitor") / "exports"
    for name, intent in [("first", "alpha"), ("second", MARKUP)]:
        with Learner(encoder=tiny) as learner:
            learner.learn(intent, "bag ban [](kind:plain)")
            learner.export(folder / name)
    return folder


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def on_phone(visit, slotted_bundle, downloads):
    """The view after each stage of a visit by touch."""
    file, mocha = str(downloads / "taught.jsonl"), type_text("brew me a mocha please")
    stages = {
        "two commands": [type_text(TWO_COMMANDS)],
        "time": [type_text("wake me at seven")],
        "HTML": [type_text(f"tell Anna {MARKUP}")],
        "emoji": [type_text("🦭")],
        "negated": [type_text("lock the front door but don't turn on the lights")],
        "suggested slot": [["waitForSelector", "#suggestions[aria-busy=false]"], suggestion(3)],
        "suggested pair": [suggestion(2)],
        "suggested negation": [suggestion(1)],
        "corrected": [
            type_text(AWKWARD),
            *correct_to("No intent"),
            type_text("turn on the kitchen lights"),
            *correct_to("lights_off"),
        ],
        "emptied": [["download", "#download", file], ["tap", "#forget-all"]],
        "loaded": [["setInputFiles", "#upload", file]],
        "marked": [
            ["tap", "#forget-all"],
            mocha,
            *write_lesson(
                "coffee", "make me a flat white\n\nbrew a latte\nget me an [espresso](drink)"
            ),
            ["tap", "#lesson .words >> text=flat"],
            ["tap", "#lesson .words >> text=white"],
            ["tap", ".naming >> text=drink"],
        ],
        "unmarked": [["tap", "#lesson .words >> text=espresso"]],
        "taught": [
            ["tap", "#lesson .words >> text=latte"],
            ["fill", ".naming input", "drink"],
            TEACH,
        ],
        "reloaded": [RELOAD, mocha],
        "one forgotten": [["tap", "[aria-label='Forget “brew a latte”']"]],
        "declined": [["decline", "[aria-label='Forget all for coffee']"]],
        "all forgotten": [["tap", "[aria-label='Forget all for coffee']"]],
    }
    return visit_in_stages(visit, stages, bundle=slotted_bundle)


@pytest.fixture(scope="module")
def on_desktop(visit, exports, downloads):
    """The view after each stage of a visit with a keyboard, in the dark."""
    stages = {
        "typed": [type_text("bag ban")],
        "cancelled": [["dispatchEvent", "#folder", "cancel"]],
        "corrected": [["focus", "#wrong"], ["keys", "Enter", "ArrowDown", "Tab", "Enter"]],
        # From "Correct this answer" to "A new intent", and on to mark the second word.
        "taught": [
            [
                "keys",
                "Enter",
                "ArrowDown",
                "ArrowDown",
                "Tab",
                "ArrowRight",
                "Space",
                "Tab",
                *"size",
            ],
            ["keys", "Enter", "Tab", "Enter", *"beta", "Enter"],
        ],
        "other tab": [["saveElsewhere", '{"text": "cab can", "intents": ["gamma"]}\n']],
        "damaged": [["saveElsewhere", DAMAGED], RELOAD, type_text("bag ban")],
        "discarded": [
            ["decline", "#discard"],
            ["download", "#save-damaged", str(downloads / "damaged.jsonl")],
            ["click", "#discard"],
        ],
    }
    return visit_in_stages(visit, stages, bundle=exports / "first", screen="desktop")


def visit_in_stages(visit, stages, **options):
    views = visit(*chain(*stages.values()), **options)
    ends = accumulate(map(len, stages.values()))
    return {name: views[end] for name, end in zip(stages, ends, strict=True)}


def suggestion(place_from_end):
    return ["tap", f"#suggestions :nth-last-child({place_from_end})"]


def type_text(text):
    return ["fill", "#text", text]


def open_folder(path):
    return ["setInputFiles", "#folder", str(path)]


def write_lesson(intent, sentences):
    return ["fill", "#intent", intent], ["fill", "#sentences", sentences]


def correct_to(label):
    return ["tap", "#wrong"], ["selectOption", "#meaning", {"label": label}], ["tap", "#correct"]


def is_idle(view):
    return not (view["canType"] or view["answer"] or view["names"] or view["threshold"])


def test_it_names_its_bundle_and_answers_as_one_types(visit, bundle, home):
    opened, both, one, strict, long, emptied = visit(
        type_text("Dim the lights and play some jazz"),
        type_text("switch the lamps on"),
        ["fill", "#threshold", "1"],
        type_text("dim it, " * 70),
        type_text(" "),
        bundle=bundle,
        screen="desktop",
    )
    assert (opened["status"], opened["answer"]) == ("6 intents in the bundle “demo/bundle”.", "")
    assert set(both["answer"].split(" + ")) == {"dim_lights", "play_music"}
    assert (one["answer"], one["notes"]) == ("lights_on", [])
    shown = dict(zip(one["names"], one["scores"], strict=True))
    scores = dict(home.predict("switch the lamps on").ranking)
    assert (len(shown), one["names"][0]) == (5, "lights_on")
    assert shown == pytest.approx({name: scores[name] for name in shown}, abs=0.03)
    assert (strict["answer"], strict["notes"]) == ("No intent", ["No score reaches the threshold."])
    assert "only its start was read" in long["notes"][-1]
    assert (emptied["answer"], emptied["notes"], emptied["names"]) == ("", [], [])


def test_it_marks_and_lists_the_commands_and_their_slots(on_phone, slotted):
    two, view, markup = TWO_COMMANDS, on_phone["two commands"], on_phone["HTML"]
    first, second = (two[each.start : each.end] for each in slotted.predict(two).commands)
    assert (view["marked"], view["spans"]) == (two, [["1", first], ["2", second]])
    assert view["slots"] == [["room", "hall"], ["duration", "ten minutes"]]
    assert view["commands"] == ["lights_on", "timer_set"]
    assert view["values"] == ["hallway from hall", "600 from ten minutes"]
    assert on_phone["time"]["values"] == ["seven which this page cannot read as a value"]
    assert (markup["marked"], markup["commands"]) == (f"tell Anna {MARKUP}", ["message"])
    assert markup["values"] == ["Anna", MARKUP]
    assert (on_phone["emoji"]["marked"], on_phone["emoji"]["commands"]) == ("", [])


def test_a_fixed_slot_is_listed_and_marks_no_words(on_desktop):
    assert (on_desktop["typed"]["values"], on_desktop["typed"]["slots"]) == (["plain"], [])


def test_it_says_what_it_withheld(on_phone):
    view = on_phone["negated"]
    assert view["answer"] == "door_lock"
    assert view["notes"] == ["lights_on is withheld: it is negated in “don't turn on the lights”."]


def test_an_older_bundle_answers_and_says_that_it_cannot_learn(visit, released_bundle):
    text = next(case["text"] for case in Files(released_bundle).golden if len(case["intents"]) == 2)
    _, view = visit(type_text(text), bundle=released_bundle)
    # Its commands share their words, which are marked once.
    assert (view["marked"], view["spans"]) == (text, [["1, 2", text]])
    assert ("cannot learn" in view["message"], view["canTeach"]) == (True, False)


def test_it_shows_and_uses_a_threshold_between_the_sliders_steps(visit, bundle, home, tmp_path):
    # Its score is under 0.004, so it would pass a threshold that was rounded to 0.
    chatter = (ROOT / "models" / "background.txt").read_text(encoding="utf-8").splitlines()
    faintest = min(home.predict_many(chatter), key=lambda prediction: prediction.confidence)
    folder = shutil.copytree(bundle, tmp_path / "bundle")
    manifest = json.loads((folder / "manifest.json").read_bytes())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"threshold": 0.004}))
    _, own, moved, reset = visit(
        type_text(faintest.text),
        ["fill", "#threshold", "0"],
        ["click", "#reset"],
        bundle=folder,
        screen="desktop",
    )
    assert (own["threshold"], own["answer"]) == ("0.004", "No intent")
    assert (moved["threshold"], moved["answer"]) == ("0", moved["names"][0])
    assert reset == own


def test_among_several_bundles_the_visitor_chooses(visit, exports):
    opened, several, _, second, first, alone = visit(
        open_folder(exports),
        ["selectOption", "#bundles", "exports/second"],
        type_text("bag ban"),
        ["selectOption", "#bundles", "exports/first"],
        open_folder(exports / "second"),
    )
    assert "did not load" in opened["status"]
    assert several["status"] == "The folder “exports” holds 2 bundles. Choose one."
    assert several["choices"] == ["exports/first", "exports/second"]
    assert is_idle(opened) and is_idle(several)
    assert second["status"] == "1 intent in the bundle “exports/second”."
    assert (second["answer"], second["names"]) == (MARKUP, [MARKUP])
    assert (first["status"], first["answer"]) == (
        "1 intent in the bundle “exports/first”.",
        "alpha",
    )
    assert (alone["status"], alone["choices"]) == ("1 intent in the bundle “second”.", [])
    assert len(alone["databases"]) == 3  # Each folder has a layer of its own.


def test_a_folder_that_does_not_load_says_why_and_stops_the_answers(visit, exports, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "todo.txt").write_text("milk")
    # Its model must not be taken from the folder inside it.
    broken = shutil.copytree(exports / "first", tmp_path / "broken")
    (broken / "old").mkdir()
    (broken / "model.onnx").rename(broken / "old" / "model.onnx")
    causes = {
        "The folder “notes” has no manifest.json.": open_folder(tmp_path / "notes"),
        "The bundle “broken” did not load: it has no model.onnx.": open_folder(broken),
        "The folder is empty.": ["dispatchEvent", "#folder", "change"],
    }
    steps = [type_text("bag ban")]
    for step in causes.values():
        steps += [step, open_folder(exports / "first")]
    views = visit(*steps, bundle=exports / "first")
    for cause, failed, recovered in zip(causes, views[2::2], views[3::2], strict=True):
        assert failed["status"].startswith(cause)
        assert is_idle(failed)
        assert recovered["answer"] == "alpha"


def test_what_cannot_be_taught_is_named_and_stays_in_the_box(visit, exports, tmp_path):
    (file := tmp_path / "rows.jsonl").write_text('{"text": "cab", "intent": "beta"}\nnot JSON')
    # Noise does not compress, so these take more room than the quota allows.
    noise = random.Random(0)
    large = [f"cab {word} {noise.randbytes(4500).hex()}" for word in ("bag", "ban", "can", "cab")]
    _, unnamed, _, typed, broken, unloaded, _, full = visit(
        TEACH,
        *write_lesson("beta", "cab can\nbag [ban](size"),
        TEACH,
        ["setInputFiles", "#upload", str(file)],
        ["fill", "#sentences", "\n".join(large)],
        TEACH,
        bundle=exports / "first",
        quota=10_000,
    )
    assert unnamed["failures"] == ["Give the intent a name."]
    assert typed["failures"][0].startswith('Line 2: "bag [ban](size" has broken slot markup')
    assert broken["failures"][-1] == "Nothing was taught. Fix line 2 first."
    assert unloaded["failures"][-1].startswith("“rows.jsonl” was not loaded: line 2")
    assert (unloaded["lesson"], unloaded["taught"]) == (typed["lesson"], {})
    [failure] = full["failures"]
    assert failure.startswith("Nothing was taught: ") and "quota for this site is full" in failure
    assert (full["lesson"].splitlines(), full["taught"]) == (large, {})


def test_an_empty_folder_that_the_browser_reports_as_no_choice_is_mentioned(on_desktop):
    assert "the folder was empty" in on_desktop["cancelled"]["notice"]
    assert on_desktop["cancelled"] | {"notice": ""} == on_desktop["typed"]


def test_it_suggests_sentences_that_show_slots_commands_and_withholding(on_phone):
    assert on_phone["suggested slot"]["slots"] == [["room", "kitchen"]]
    assert len(on_phone["suggested pair"]["commands"]) == 2
    assert "is withheld" in on_phone["suggested negation"]["notes"][0]


def test_corrections_are_downloaded_and_loaded_again_as_text(on_phone, downloads):
    listed = {"No intent": [AWKWARD], "lights_off": ["turn on the [kitchen](room) lights"]}
    for view in (on_phone["corrected"], on_phone["loaded"]):
        assert (view["answer"], view["taught"]) == ("lights_off", listed)
    assert (on_phone["emptied"]["answer"], on_phone["emptied"]["taught"]) == ("lights_on", {})
    rows = read_rows(downloads / "taught.jsonl")
    assert [(row.text, row.intents, row.correction) for row in rows] == [
        (AWKWARD, (), True),
        ("turn on the kitchen lights", ("lights_off",), True),
    ]


def test_picking_words_writes_and_removes_a_slots_markup(on_phone):
    start = "make me a [flat white](drink)\n\nbrew a latte\n"
    assert on_phone["marked"]["lesson"] == f"{start}get me an [espresso](drink)"
    assert on_phone["unmarked"]["lesson"] == f"{start}get me an espresso"


def test_a_lesson_answers_at_once_and_after_a_reload(on_phone):
    lines = ["make me a [flat white](drink)", "brew a [latte](drink)", "get me an espresso"]
    assert on_phone["taught"]["message"].startswith("Learned 3 new sentences.")
    for view in (on_phone["taught"], on_phone["reloaded"]):
        assert (view["answer"], view["slots"]) == ("coffee", [["drink", "mocha"]])
        assert (view["lesson"], view["taught"]) == ("", {"coffee new": lines})


def test_a_sentence_is_forgotten_at_once_and_an_intent_if_the_visitor_agrees(on_phone):
    rest = {"coffee new": ["make me a [flat white](drink)", "get me an espresso"]}
    assert on_phone["one forgotten"]["taught"] == on_phone["declined"]["taught"] == rest
    gone, before = on_phone["all forgotten"], on_phone["marked"]
    assert (gone["answer"], gone["taught"]) == (before["answer"], {})


def test_a_correction_and_a_lesson_need_only_a_keyboard(on_desktop):
    corrected, taught = on_desktop["corrected"], on_desktop["taught"]
    assert (corrected["answer"], corrected["taught"]) == ("No intent", {"No intent": ["bag ban"]})
    assert (taught["answer"], taught["taught"]) == ("beta", {"beta new": ["bag [ban](size)"]})


def test_it_shows_what_another_tab_has_saved(on_desktop):
    assert on_desktop["other tab"]["taught"] == {"gamma new": ["cab can"]}


def test_a_damaged_layer_is_named_and_kept_until_the_visitor_deletes_it(on_desktop, downloads):
    damaged, discarded = on_desktop["damaged"], on_desktop["discarded"]
    [failure] = damaged["failures"]
    assert "is damaged" in failure and "line 2" in failure
    assert (damaged["answer"], damaged["canTeach"]) == ("alpha", False)
    assert (downloads / "damaged.jsonl").read_text() == DAMAGED
    assert (discarded["failures"], discarded["canTeach"]) == ([], True)


def test_a_new_bundle_that_lacks_an_intent_reports_it_and_can_move_it(visit, exports, tmp_path):
    newer = shutil.copytree(exports / "second", tmp_path / "first")
    *_, missing, _, _, moved = visit(
        open_folder(exports / "first"),
        *write_lesson("alpha", "cab can"),
        TEACH,
        open_folder(newer),
        type_text("cab can"),
        ["selectOption", ".group select", MARKUP],
        ["tap", ".group form button"],
    )
    assert missing["taught"] == {"alpha missing": ["cab can"]}
    assert (missing["missing"], moved["missing"]) == ("Missing from this bundle: alpha.", "")
    assert (moved["answer"], moved["taught"]) == (MARKUP, {MARKUP: ["cab can"]})
