"""What the report says, and how Chromium lays it out."""

import html
import json
import re
import shlex
import shutil
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from device_tests.clients import run
from device_tests.evaluation.made_up import filled, measure_with_slots, outcome
from device_tests.tiny import rows
from edge_cll import Learner
from edge_cll.evaluation import matrix, report
from edge_cll.evaluation.metrics import measure
from edge_cll.evaluation.report import render_report
from edge_cll.examples import Example, Span
from edge_cll.results import Command, Slot

MARKUP = "<img src=x onerror=alert(1)></table>\"'&amp;"
# The best threshold for these is 0.61.
SEPARABLE = [outcome("a", a=0.9), outcome("a", a=0.7), outcome("", a=0.6)]


def as_text(page):
    """Return the words of a page's body or of a part of it, with one space in place of tags."""
    body = page.split("<body>")[-1].replace("<wbr>", "")
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def report_text(outcomes, threshold, store_threshold, store_path=None):
    result = measure(outcomes, threshold=threshold, store_threshold=store_threshold)
    return as_text(render_report(result, outcomes, warnings=[], store_path=store_path))


def test_the_page_has_every_warning_of_the_terminal(cli, learner, tmp_path):
    learner.learn_many(rows(range(2), 5))
    asked = [("text", "label"), *rows([0], 2), *rows([1], 4, seed=9), ("no such", "oos")]
    (tmp_path / "t.csv").write_text("\n".join(",".join(row) for row in asked))
    done = cli("evaluate", tmp_path / "t.csv", "--report", tmp_path / "report.html")
    text = as_text((tmp_path / "report.html").read_text(encoding="utf-8"))
    warnings = re.findall("Warning: .*", done.stderr)
    assert len(warnings) == 2
    assert [warning for warning in warnings if warning not in text] == []
    assert "leaves out the 3 sentences" in text


def test_the_stores_threshold_is_told_apart_from_the_one_tried():
    text = report_text(SEPARABLE, threshold=0.8, store_threshold=0.555)
    assert "at a threshold of 0.8 (its own is 0.555)" in text
    assert "Store's 0.555 100.0% 0.0% 0.0%" in text
    assert "This report's 0.8 50.0% 0.0% 100.0%" in text
    assert "Suggested 0.61 100.0% 0.0% 100.0%" in text


def test_a_command_is_given_only_if_it_would_change_the_store():
    assert "configure(threshold=0.61)" in report_text(SEPARABLE, 0.61, store_threshold=0.5)
    assert "configure" not in report_text(SEPARABLE, 0.5, store_threshold=0.61)


def test_without_a_fair_sentence_no_threshold_is_advised():
    text = report_text([replace(each, is_fair=False) for each in SEPARABLE], 0.5, 0.5)
    assert "No threshold can be suggested" in text
    assert "configure" not in text


@pytest.mark.skipif(sys.platform == "win32", reason="reads the command as a POSIX shell does")
@pytest.mark.parametrize("profile", [None, "Anna's own"])
def test_the_command_sets_the_threshold_of_what_was_evaluated(cli, tiny, tmp_path, profile):
    path, page = tmp_path / "Anna's $HOME; shop.db", tmp_path / "report.html"
    with Learner(path, encoder=tiny) as whole, Learner(path, profile=profile) as learner:
        whole.learn_many(rows(range(2), 5))
        learner.learn_many(rows([2], 5))
        whole.configure(threshold=1)
        result = learner.evaluate([*rows(range(2), 3, seed=9), ("no such", None)], report=page)
        [command] = re.findall("<code>edge-cll (.*?)</code>", page.read_text(encoding="utf-8"))
        assert cli(*shlex.split(as_text(command))).exit_code == 0
        assert learner.configure().threshold == result.suggested_threshold < 1
        assert (whole.configure().threshold == 1) == bool(profile)


def test_blocks_hold_every_intent_once_and_keep_confused_ones_together():
    names = [f"n{number}" for number in range(150)]
    counts = Counter({(names[n], names[149 - n]): n + 1 for n in range(40)})
    blocks = matrix.split_into_blocks(names, counts)
    assert sorted(name for block in blocks for name in block) == sorted(names)
    assert max(len(block) for block in blocks) == matrix.BLOCK_SIZE
    assert all(any(set(pair) <= set(block) for block in blocks) for pair in counts)


def test_the_matrix_counts_each_answer_under_its_column():
    counts = Counter({("a", "a"): 5, ("a", "b"): 2, ("b", ""): 3, ("", "a"): 1, ("", ""): 4})
    _, table = matrix.confusion_matrix(counts)
    body = re.findall("<tr>(.*?)</tr>", table.split("<tbody>")[1])
    cells = [re.findall(r"<td[^<]*>(\d*)</td>", row) for row in body]
    assert cells == [["5", "2", ""], ["", "", "3"], ["1", "", "4"]]


def slots_text(outcomes):
    page = render_report(measure_with_slots(outcomes), outcomes, warnings=[], store_path=None)
    return as_text(page.split('id="slots"')[1])


def test_without_slot_figures_the_page_has_no_word_on_slots():
    assert "slot" not in report_text(SEPARABLE, 0.5, 0.5).lower()


def test_each_slot_mistake_is_named_in_words_beside_its_span():
    text = slots_text(
        [
            filled("the [living room](room) now", "the living [room](room) now"),
            filled("the [hall](room:hallway)", "the [hall](room)"),
            filled("a [porch](room)", "a [porch](room)", answered="b"),
            filled("my [den](room)", "my [den](room)"),
        ]
    )
    assert "room 4 0.50 0.50 0.50 All slots 4 0.50 0.50 0.50" in text
    assert "the living room room : missed now a the living room room : extra now a" in text
    assert "hall room = hallway : wrong value a the hall room = hall : wrong value" in text
    assert "a porch room : wrong intent a a porch room : wrong intent b" in text
    assert "my den" not in text


def test_the_list_of_slot_mistakes_is_bounded(monkeypatch):
    monkeypatch.setattr(report, "MAX_SHOWN_ERRORS", 2)
    text = slots_text([filled("[hall](room)", "hall")] * 3)
    assert ("The first 2 are shown" in text, text.count(": missed")) == (True, 2)


@pytest.mark.parametrize("count", [4, 77])
def test_in_a_browser_markup_stays_text_and_everything_shows_whole(js, tmp_path, count):
    names = [MARKUP, "x" * 200]
    names += [f"balance_not_updated_after_cheque_or_cash_deposit_{n}" for n in range(count - 2)]
    outcomes = [outcome([name], **{name: 0.9}) for name in names]
    outcomes.append(outcome([MARKUP], f"<script>{MARKUP}", **{names[2]: 0.8}))
    outcomes.append(outcome([names[2]], "y" * 300, **{names[1]: 0.2}))
    outcomes += [outcome([names[3]], **{names[3]: 0.9})] * 1200
    outcomes.append(outcome([], **{names[2]: 0.6}))
    words = MARKUP + "w" * 200
    marked = Example(words, (MARKUP,), slots=(Span(MARKUP, 0, len(words), names[1]),))
    command = Command(MARKUP, 0.9, 0, len(words), [Slot(MARKUP, words, MARKUP, 0, len(words))])
    outcomes.append(replace(outcomes[0], example=marked, commands=[command]))
    store_path = Path("/", "z" * 200, MARKUP)
    page = tmp_path / "report.html"
    result = measure_with_slots(outcomes)
    page.write_bytes(
        render_report(result, outcomes, warnings=names[:2], store_path=store_path).encode()
    )

    shutil.copy(Path(__file__).with_name("view_report.js"), js.folder)
    request = {"url": page.as_uri(), "executablePath": shutil.which("chromium")}
    seen = json.loads(run("node", "view_report.js", cwd=js.folder, request=request))
    assert (seen["requests"], seen["problems"], seen["foreign"]) == ([page.as_uri()], [], 0)
    assert seen["firstError"] == [f"<script>{MARKUP}", MARKUP, names[2], "0.80"]
    assert sorted(seen["matrixNames"]) == sorted(seen["scoreNames"]) == sorted(names)
    assert seen["slotWords"] == [words, words]
    labels = [f"{MARKUP} = {value}: wrong value" for value in (names[1], MARKUP)]
    assert seen["slotLabels"] == labels
    for name, layout in seen["layouts"].items():
        assert layout.pop("smallestCell") >= 20, name
        assert layout == {"overflow": 0, "clipped": [], "unseenCells": 0, "brokenWords": []}, name
