"""The demo page, as a visitor uses it in Chromium on a phone's screen."""

import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from device_tests.bundle.slotted import MARKUP
from device_tests.clients import Files, run
from device_tests.conftest import ROOT
from edge_cll import Learner


@pytest.fixture
def origin(js):
    """The address of a server for the app's folder."""
    handler = partial(SimpleHTTPRequestHandler, directory=js.folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def visit(js, origin):
    """A function that takes steps on the page, and returns its views before and after each."""

    def take(*steps, bundle=None):
        served = js.folder / "js" / "demo" / "bundle"
        served.unlink(missing_ok=True)
        if bundle:
            served.symlink_to(bundle)
        url = f"{origin}/js/demo/"
        request = {"url": url, "steps": steps, "executablePath": shutil.which("chromium")}
        seen = json.loads(run("node", "visit_demo.js", cwd=js.folder, request=request))
        assert seen["errors"] == []
        assert {address.split("/js/")[0] for address in seen["requests"]} == {origin}
        assert {view["overflow"] for view in seen["views"]} == {0}
        return seen["views"]

    return take


@pytest.fixture(scope="module")
def exports(tiny, tmp_path_factory):
    """A folder of two bundles, each of which has one intent for "bag ban"."""
    folder = tmp_path_factory.mktemp("visitor") / "exports"
    for name, intent in [("first", "alpha"), ("second", MARKUP)]:
        with Learner(encoder=tiny) as learner:
            learner.learn(intent, "bag ban")
            learner.export(folder / name)
    return folder


def type_text(text):
    return ["fill", "#text", text]


def open_folder(path):
    return ["setInputFiles", "#folder", str(path)]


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
    )
    assert (opened["status"], opened["answer"]) == ("6 intents in the bundle “demo/bundle”.", "")
    assert set(both["answer"].split(" + ")) == {"dim_lights", "play_music"}
    assert (one["answer"], one["notes"]) == ("lights_on", [])
    shown = dict(zip(one["names"], one["scores"], strict=True))
    assert shown == pytest.approx(dict(home.predict("switch the lamps on").ranking), abs=0.03)
    assert (strict["answer"], strict["notes"]) == ("No intent", ["No score reaches the threshold."])
    assert "only its start was read" in long["notes"][-1]
    assert (emptied["answer"], emptied["notes"], emptied["names"]) == ("", [], [])


def test_it_marks_and_lists_the_commands_and_their_slots(visit, slotted, slotted_bundle):
    two = "🦭 turn on the hall light and set a timer for ten minutes"
    _, view, timed, markup, none = visit(
        type_text(two),
        type_text("wake me at seven"),
        type_text(f"tell Anna {MARKUP}"),
        type_text("🦭"),
        bundle=slotted_bundle,
    )
    first, second = (two[each.start : each.end] for each in slotted.predict(two).commands)
    assert (view["marked"], view["spans"]) == (two, [["1", first], ["2", second]])
    assert view["slots"] == [["room", "hall"], ["duration", "ten minutes"]]
    assert view["commands"] == ["lights_on", "timer_set"]
    assert view["values"] == ["hallway from hall", "600 from ten minutes"]
    assert timed["values"] == ["seven which this page cannot read as a value"]
    assert (markup["marked"], markup["commands"]) == (f"tell Anna {MARKUP}", ["message"])
    assert markup["values"] == ["Anna", MARKUP]
    assert (none["marked"], none["commands"]) == ("", [])


def test_commands_that_share_their_words_are_marked_once(visit, released_bundle):
    text = next(case["text"] for case in Files(released_bundle).golden if len(case["intents"]) == 2)
    _, view = visit(type_text(text), bundle=released_bundle)
    assert (view["marked"], view["spans"]) == (text, [["1, 2", text]])


def test_it_says_what_it_withheld(visit, bundle):
    _, view = visit(type_text("play some jazz but don't turn on the lights"), bundle=bundle)
    assert view["answer"] == "play_music"
    assert view["notes"] == ["lights_on is withheld: it is negated in “don't turn on the lights”."]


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


def test_an_empty_folder_that_the_browser_reports_as_no_choice_is_mentioned(visit, exports):
    _, typed, cancelled = visit(
        type_text("bag ban"), ["dispatchEvent", "#folder", "cancel"], bundle=exports / "first"
    )
    assert "the folder was empty" in cancelled["notice"]
    assert cancelled | {"notice": ""} == typed
