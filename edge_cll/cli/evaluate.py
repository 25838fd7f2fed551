"""`edge-cll evaluate`"""

from typing import TYPE_CHECKING, Any

import click

from edge_cll.cli.options import PATH, json_option, layout_options, store_option, threshold_option
from edge_cll.cli.shell import aligned, progress_bar, say, show
from edge_cll.learner import Learner
from edge_cll.wording import counted

if TYPE_CHECKING:
    from edge_cll.evaluation.metrics import Evaluation


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=PATH)
@click.option("--report", metavar="FILE.html", type=PATH, help="Also draw it, as one web page.")
@threshold_option("Judge at this threshold, in place of the store's.")
@layout_options
@store_option
@json_option
def evaluate(files: tuple[str, ...], store: str, as_json: bool, **how: Any) -> None:
    """Score the store on files of examples or, with none, cross-validate its own.

    \b
    edge-cll evaluate
    edge-cll evaluate test.csv --none-label other --report report.html
    """
    with Learner(store, create=False) as learner, progress_bar("Asking") as bar:
        result = learner.evaluate(files or None, progress=bar, **how)
    show(result, _as_text(result), as_json)
    if how["report"]:
        say(f"Wrote {how['report']}.")


def _as_text(result: "Evaluation") -> str:
    """The summary comes last, where a long table does not scroll it away."""
    scores = [
        (row.name, row.examples, f"{row.precision:.2f}", f"{row.recall:.2f}", f"{row.f1:.2f}")
        for row in result.intents
    ]
    pairs = [(row.expected, row.answered, row.count) for row in result.confused]
    what = "cross-validated example" if result.cross_validated else "sentence"
    inside, outside = result.in_scope, result.out_of_scope
    summary = [
        f"Accuracy {result.accuracy:.1%} on {counted(result.examples, what)}; "
        f"macro F1 {result.macro_f1:.2f}, micro F1 {result.micro_f1:.2f}."
    ]
    if inside.examples:
        summary.append(
            f"In scope ({inside.examples:,}): {inside.accuracy:.1%} right, {inside.rejected:.1%} "
            f"rejected; the best intent is right in {result.top_accuracy:.1%}."
        )
    if outside.examples:
        summary.append(f"Out of scope ({outside.examples:,}): {outside.rejected:.1%} rejected.")
    summary.append(f"Threshold {result.threshold:g}; suggested {result.suggested_threshold:g}.")
    parts = [aligned([("intent", "sentences", "precision", "recall", "F1"), *scores])]
    parts += [aligned([("expected", "answered", "times"), *pairs], left=2)] * bool(pairs)
    return "\n\n".join([*parts, "\n".join(summary)])
