"""An evaluation as one page, which holds no script and loads nothing."""

import shlex
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np

from edge_cll.evaluation.charts import Series, histogram, threshold_chart
from edge_cll.evaluation.markup import Content, Markup, intent_label, score_bar, table, tag
from edge_cll.evaluation.matrix import confusion_matrix
from edge_cll.evaluation.metrics import (
    Curves,
    Evaluation,
    Mistake,
    count_confusions,
    threshold_curves,
)
from edge_cll.evaluation.outcomes import FOLDS, Outcome
from edge_cll.evaluation.slot_report import slots_section
from edge_cll.wording import counted, listed

MAX_SHOWN_ERRORS = 2000
# With fewer sentences out of scope than this, the page calls its suggestion rough.
ENOUGH_OUT_OF_SCOPE = 20
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>edge-cll evaluation</title>
"""


def render_report(
    result: Evaluation,
    outcomes: Sequence[Outcome],
    *,
    warnings: Sequence[str],
    store_path: Path | None,
    profile: str | None = None,
) -> str:
    """Return the page's HTML. `store_path` is None for a learner that lives in memory."""
    sections = {
        "Threshold": _threshold_section(result, outcomes, _advice(result, store_path, profile)),
        "Confidence": _confidence_section(result, outcomes),
        "Intents": _intents_section(result),
        "Confusion": _confusion_section(result, outcomes),
        "Withheld": _withheld_section(result, outcomes),
        "Errors": _errors_section(result),
    }
    if result.slots:
        sections["Slots"] = slots_section(result.slots, MAX_SHOWN_ERRORS)
    body = [
        tag("h1", "Evaluation"),
        _introduction(result, outcomes, store_path),
        _warning_box(warnings),
        _headline_figures(result),
        tag("nav", (tag("a", title, href=f"#{title.lower()}") for title in sections)),
    ]
    for title, content in sections.items():
        body.append(tag("section", tag("h2", title), content, id=title.lower()))
    style = Markup(files(__package__).joinpath("report.css").read_text(encoding="utf-8"))
    return f"{_HEAD}{tag('style', style)}\n{tag('body', body)}\n</html>\n"


def _introduction(
    result: Evaluation, outcomes: Sequence[Outcome], store_path: Path | None
) -> Markup:
    """Return a paragraph that says which store was asked what, and at which threshold."""
    store: Content = "A learner in memory"
    if store_path:
        store = ["The store ", tag("bdi", store_path.name)]

    origins = [outcome.example.origin for outcome in outcomes]
    file_names = dict.fromkeys(Path(origin.file).name for origin in origins if origin)
    asked: list[Content] = [counted(result.examples, "sentence")]
    if result.cross_validated:
        asked.append(f" of its own, cross-validated in {min(FOLDS, result.examples)} folds,")
    elif file_names:
        asked += [" from ", tag("bdi", listed(file_names))]

    threshold = f"its threshold of {result.threshold:g}"
    if result.threshold != result.store_threshold:
        threshold = f"a threshold of {result.threshold:g} (its own is {result.store_threshold:g})"
    return tag("p", store, " answered ", asked, f" at {threshold}.")


def _warning_box(warnings: Sequence[str]) -> Content:
    if not warnings:
        return []
    lines = (tag("p", tag("b", "Warning: "), f"{warning}.") for warning in warnings)
    return tag("aside", lines, id="warnings")


def _headline_figures(result: Evaluation) -> Markup:
    shares = {
        "Accuracy": result.accuracy,
        "Right intent on top": result.top_accuracy,
        "Macro F1": result.macro_f1,
        "Micro F1": result.micro_f1,
        "In scope, rejected": result.in_scope.rejected,
        "Out of scope, rejected": result.out_of_scope.rejected,
    }
    if result.slots:
        shares["Slot F1"] = result.slots.f1
        shares["Intents and slots right"] = result.slots.sentence_accuracy
    figures = [
        tag("div", tag("dt", name), tag("dd", f"{share:.1%}"))
        for name, share in shares.items()
        if share is not None
    ]
    return tag("dl", figures)


def _threshold_section(result: Evaluation, outcomes: Sequence[Outcome], advice: Content) -> Content:
    """Return the advice, with the table and the curves that it rests on."""
    fair = [outcome for outcome in outcomes if outcome.is_fair]
    if not any(outcome.example.intents for outcome in fair):
        return tag(
            "p",
            "No threshold can be suggested. That takes sentences of the store's intents that it "
            "was not taught.",
        )

    thresholds = {"store's": result.store_threshold}
    if result.threshold != result.store_threshold:
        thresholds["this report's"] = result.threshold
    if result.suggested_threshold != result.store_threshold:
        thresholds["suggested"] = result.suggested_threshold

    columns = _series(threshold_curves(fair, np.array(list(thresholds.values()))))
    rows = []
    for index, (name, threshold) in enumerate(thresholds.items()):
        shares = [f"{column.shares[index]:.1%}" for column in columns]
        rows.append([f"{name.capitalize()} {threshold:g}", *shares])
    header = ["Threshold", *(column.legend for column in columns)]

    words = [advice, table(header, rows, "thresholds")]
    if left_out := len(outcomes) - len(fair):
        note = f"This section leaves out the {counted(left_out, 'sentence')} in the "
        words.append(tag("p", note, tag("a", "warnings", href="#warnings"), "."))
    if sum(not outcome.example.intents for outcome in fair) < ENOUGH_OUT_OF_SCOPE:
        caveat = (
            "Few sentences here are out of scope, so this advice is rough, and with none it never "
            "lowers the threshold. Evaluate on a file with a few dozen of no intent to improve it."
        )
        words.append(tag("p", caveat))
    chart = threshold_chart(_series(threshold_curves(fair)), thresholds)
    return tag("div", tag("div", words), chart, class_="pair")


def _series(curves: Curves) -> list[Series]:
    """Return the curves that there are sentences for, with their legends."""
    candidates = [
        ("In scope, right", "right", curves.right),
        ("In scope, wrong intent", "wrong", curves.wrong),
        ("Out of scope, rejected", "outside", curves.rejected),
    ]
    return [
        Series(legend, css_class, shares)
        for legend, css_class, shares in candidates
        if shares is not None
    ]


def _advice(result: Evaluation, store_path: Path | None, profile: str | None) -> Content:
    """Return the suggested threshold and, unless the store has it, the command that sets it."""
    suggested = f"{result.suggested_threshold:g}"
    if result.suggested_threshold == result.store_threshold:
        return tag("p", "Keep the store's threshold of ", tag("b", suggested), ".")
    command: Content = f"learner.configure(threshold={suggested})"
    if store_path:
        # A span wraps as a whole, so that no line ends between a flag's two hyphens.
        options = [f"--threshold {suggested}", f"--store {_shell_word(str(store_path))}"]
        options += [f"--profile {_shell_word(profile)}"] if profile else []
        command = ["edge-cll configure", *([" ", tag("span", option)] for option in options)]
    return [
        tag("p", "The suggested threshold is ", tag("b", suggested), ". To set it, run:"),
        tag("pre", tag("code", command)),
    ]


def _shell_word(text: str) -> str:
    """Return the text as one word of a command. Windows's cmd knows only double quotes."""
    return f'"{text}"' if sys.platform == "win32" else shlex.quote(text)


def _confidence_section(result: Evaluation, outcomes: Sequence[Outcome]) -> Content:
    right, wrong, out_of_scope = [], [], []
    for outcome in outcomes:
        if not outcome.example.intents:
            out_of_scope.append(outcome.best.score)
        elif outcome.best.intent in outcome.example.intents:
            right.append(outcome.best.score)
        else:
            wrong.append(outcome.best.score)
    groups = [
        ("Best intent right", right, "right"),
        ("Best intent wrong", wrong, "wrong"),
        ("Out of scope", out_of_scope, "outside"),
    ]
    charts = [
        histogram(title, confidences, css_class, result.threshold)
        for title, confidences, css_class in groups
        if confidences
    ]
    note = "A sentence whose confidence is under the threshold is rejected: it gets no intent."
    if result.calibration_error is not None:
        gap = result.calibration_error
        note += f" In scope, confidence and accuracy are {gap:.3f} apart on average."
    return [tag("p", note), tag("div", charts, class_="histograms")]


def _intents_section(result: Evaluation) -> Content:
    rows = [
        [
            intent_label([score.name]),
            f"{score.examples:,}",
            f"{score.precision:.2f}",
            f"{score.recall:.2f}",
            score_bar(score.f1),
        ]
        for score in result.intents
    ]
    note = (
        "The weakest come first. Low recall means that an intent misses its own sentences, and "
        "low precision that it takes those of others."
    )
    header = ["Intent", "Sentences", "Precision", "Recall", "F1"]
    return [tag("p", note), table(header, rows, "scores")]


def _confusion_section(result: Evaluation, outcomes: Sequence[Outcome]) -> Content:
    parts: list[Content] = []
    if result.confused:
        rows = [
            [intent_label([pair.expected]), intent_label([pair.answered]), f"{pair.count:,}"]
            for pair in result.confused
        ]
        parts.append(tag("h3", "The most confused pairs"))
        parts.append(table(["Expected", "Answered", "Times"], rows, "confused"))
    parts.append(tag("h3", "The matrix"))
    parts.append(confusion_matrix(count_confusions(outcomes, result.threshold)))
    return parts


def _withheld_section(result: Evaluation, outcomes: Sequence[Outcome]) -> Content:
    """Return what was withheld, starting with the intents that were expected."""
    found = [
        (each.intent in outcome.example.intents, outcome.example.text, each)
        for outcome in outcomes
        for each in outcome.withheld(result.threshold)
    ]
    if not found:
        return tag("p", "No intent was withheld for being negated or only mentioned.")
    found.sort(key=lambda row: not row[0])
    rows = [
        [
            tag(
                "bdi",
                text[: each.start],
                tag("mark", text[each.start : each.end]),
                text[each.end :],
            ),
            intent_label([each.intent]),
            each.reason,
            "yes" if was_expected else "no",
        ]
        for was_expected, text, each in found[:MAX_SHOWN_ERRORS]
    ]
    note = (
        f"{counted(result.withheld, 'sentence')} named an intent without asking for it. Where the "
        "intent was expected, teach it a sentence that is worded that way."
    )
    if len(found) > MAX_SHOWN_ERRORS:
        note += f" The first {MAX_SHOWN_ERRORS:,} are shown."
    return [tag("p", note), table(["Sentence", "Intent", "Reason", "Expected"], rows, "held")]


def _errors_section(result: Evaluation) -> Content:
    if not result.errors:
        return tag("p", "There are none.")
    note = f"{counted(len(result.errors), 'error')}, the most confident first."
    if len(result.errors) > MAX_SHOWN_ERRORS:
        note += f" The first {MAX_SHOWN_ERRORS:,} are shown; --json lists all."
    rows = [
        [
            tag("bdi", mistake.text),
            intent_label(mistake.expected),
            _answer_cell(mistake),
            f"{mistake.confidence:.2f}",
        ]
        for mistake in result.errors[:MAX_SHOWN_ERRORS]
    ]
    header = ["Sentence", "Expected", "Answered", "Confidence"]
    return [tag("p", note), table(header, rows, "errors")]


def _answer_cell(mistake: Mistake) -> Markup:
    """Return what was answered, above a note on each intent that was in reach but not chosen."""
    notes = [
        tag("small", f"withheld as {each.reason}: ", intent_label([each.intent]))
        for each in mistake.withheld
    ]
    # A confidence of 0 is a tie of all the intents, as for a text with no known word.
    if not mistake.answered and not notes and mistake.confidence > 0:
        notes.append(tag("small", "nearest: ", intent_label([mistake.best])))
    return tag("div", intent_label(mistake.answered), notes)
