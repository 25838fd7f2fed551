"""An evaluation as one page, which holds no script and loads nothing."""

from collections.abc import Sequence
from importlib.resources import files

from edge_cll.evaluation.charts import curve, histogram
from edge_cll.evaluation.markup import Content, Markup, table, tag
from edge_cll.evaluation.matrix import matrix
from edge_cll.evaluation.metrics import Evaluation, confusions, curves
from edge_cll.evaluation.outcomes import FOLDS, Outcome
from edge_cll.wording import NO_INTENT, counted

SHOWN_ERRORS, FEW = 2000, 20
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>edge-cll evaluation</title>
"""


def page(result: Evaluation, outcomes: Sequence[Outcome], source: str) -> str:
    """`source` names the files that the sentences came from."""
    sections = {
        "Threshold": _threshold(result, outcomes),
        "Confidence": _confidence(result, outcomes),
        "Intents": _intents(result),
        "Confusion": matrix(confusions(outcomes, result.threshold)),
        "Errors": _errors(result),
    }
    if result.cross_validated:
        source = f"the store, cross-validated in {FOLDS} folds"
    style = Markup(files(__package__).joinpath("report.css").read_text(encoding="utf-8"))
    body = tag(
        "body",
        tag("h1", "Evaluation"),
        tag("p", f"{counted(result.examples, 'sentence')} from ", tag("bdi", source), "."),
        _headline(result),
        tag("nav", (tag("a", title, href=f"#{title.lower()}") for title in sections)),
        (tag("section", tag("h2", name), part, id=name.lower()) for name, part in sections.items()),
    )
    return f"{_HEAD}{tag('style', style)}\n{body}\n</html>\n"


def _headline(result: Evaluation) -> Markup:
    shares = {
        "Accuracy": result.accuracy,
        "Macro F1": result.macro_f1,
        "Micro F1": result.micro_f1,
        "Right intent on top": result.top_accuracy,
        "In scope, rejected": result.in_scope.rejected,
        "Out of scope, rejected": result.out_of_scope.rejected,
    }
    known = ((name, share) for name, share in shares.items() if share is not None)
    return tag("dl", (tag("div", tag("dt", name), tag("dd", f"{at:.1%}")) for name, at in known))


def _threshold(result: Evaluation, outcomes: Sequence[Outcome]) -> Content:
    shares, best = curves(outcomes), result.suggested_threshold
    lines = [
        ("In scope, right", "right", shares.right),
        ("In scope, answered wrongly", "wrong", shares.wrong),
        ("Out of scope, rejected", "outside", shares.rejected),
    ]
    drawn = [(name, kind, values) for name, kind, values in lines if values is not None]
    there = "; ".join(f"{name.lower()} {at[round(100 * best)]:.1%}" for name, _, at in drawn)
    command = ["To keep it, run ", tag("code", f"edge-cll configure --threshold {best:g}"), "."]
    caveat = (
        "Few sentences here are out of scope, so the suggestion is rough, and with none it is "
        "never lower than the present threshold. Add a few dozen of no intent for a better one."
    )
    return [
        tag(
            "p",
            "Suggested: ",
            tag("b", best),
            f" ({there}). ",
            command * (best != result.threshold),
        ),
        [tag("p", caveat)] * (result.out_of_scope.examples < FEW),
        curve(drawn, result.threshold, best),
    ]


def _confidence(result: Evaluation, outcomes: Sequence[Outcome]) -> Content:
    kinds: dict[str, list[float]] = {"right": [], "wrong": [], "outside": []}
    for each in outcomes:
        kind = "right" if each.best.intent in each.example.intents else "wrong"
        kinds[kind if each.example.intents else "outside"].append(each.best.score)
    titles = {"right": "Best intent right", "wrong": "Best intent wrong", "outside": "Out of scope"}
    charts = (histogram(titles[k], own, k, result.threshold) for k, own in kinds.items() if own)
    gap = result.calibration_error
    note = f"In scope, confidence and accuracy are {gap or 0:.3f} apart on average."
    return [[tag("p", note)] * (gap is not None), tag("div", charts, class_="charts")]


def _intents(result: Evaluation) -> Content:
    scores = (
        [
            _label([row.name]),
            f"{row.examples:,}",
            *(f"{x:.2f}" for x in (row.precision, row.recall, row.f1)),
        ]
        for row in result.intents
    )
    pairs = [
        [_label([row.expected]), _label([row.answered]), str(row.count)] for row in result.confused
    ]
    tables = [table(["Intent", "Sentences", "Precision", "Recall", "F1"], scores, "scores")]
    tables += [table(["Expected", "Answered", "Times"], pairs, "pairs")] * bool(pairs)
    note = "The weakest come first" + ", and the most confused pairs follow" * bool(pairs)
    return [tag("p", f"{note}."), tag("div", tables, class_="charts")]


def _errors(result: Evaluation) -> Content:
    if not result.errors:
        return tag("p", "There are none.")
    rows = (
        [
            *(tag("bdi", row.text), _label(row.expected)),
            [
                _label(row.answered),
                [tag("i", " best: ", tag("bdi", row.best))] * (not row.answered),
            ],
            f"{row.confidence:.2f}",
        ]
        for row in result.errors[:SHOWN_ERRORS]
    )
    cut = f" The first {SHOWN_ERRORS:,} are shown; --json lists all."
    note = f"{counted(len(result.errors), 'error')}, the most confident first."
    return [
        tag("p", note + cut * (len(result.errors) > SHOWN_ERRORS)),
        table(["Sentence", "Expected", "Answered", "Confidence"], rows, "errors"),
    ]


def _label(intents: Sequence[str]) -> Markup:
    return tag("bdi", " + ".join(intents)) if intents else tag("i", NO_INTENT)
