"""`edge-cll evaluate`"""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from edge_cll.cli.options import (
    PATH,
    file_options,
    json_option,
    profile_option,
    store_option,
    threshold_option,
)
from edge_cll.cli.shell import aligned, progress_bar, say, show
from edge_cll.learner import Learner
from edge_cll.wording import counted

if TYPE_CHECKING:
    from edge_cll.evaluation.metrics import Evaluation
    from edge_cll.evaluation.slot_metrics import SlotEvaluation


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=PATH)
@click.option(
    "--report", metavar="FILE.html", type=PATH, help="Also write a report, as one web page."
)
@threshold_option("Use this threshold instead of the store's.")
@file_options
@profile_option
@store_option
@json_option
def evaluate(
    files: tuple[str, ...],
    report: str | None,
    threshold: float | None,
    encoding: str,
    text_column: str | None,
    intent_column: str | None,
    none_label: tuple[str, ...],
    separator: str | None,
    skip_bad_rows: bool,
    profile: str | None,
    store: str,
    as_json: bool,
) -> None:
    """Measure the store's accuracy on files of examples.

    With no file, it cross-validates the stored examples. Slots are scored too, if the sentences
    mark them.

    \b
    edge-cll evaluate
    edge-cll evaluate test.csv --none-label other --report report.html
    """
    with (
        Learner(store, create=False, profile=profile) as learner,
        progress_bar("Asking") as progress,
    ):
        result = learner.evaluate(
            files or None,
            threshold=threshold,
            report=report,
            progress=progress,
            encoding=encoding,
            text_column=text_column,
            intent_column=intent_column,
            none_label=none_label,
            separator=separator,
            skip_bad_rows=skip_bad_rows,
        )
    fields = asdict(result)
    if result.slots is None:
        del fields["slots"]
    show(fields, _as_text(result), as_json)
    if report:
        say(f"Wrote {report}.")


def _as_text(result: "Evaluation") -> str:
    """Return the tables and then the summary, where a long table does not scroll it away."""
    scores = [
        (row.name, row.examples, f"{row.precision:.2f}", f"{row.recall:.2f}", f"{row.f1:.2f}")
        for row in result.intents
    ]
    parts = [aligned([("intent", "sentences", "precision", "recall", "F1"), *scores])]
    if result.confused:
        pairs = [(row.expected, row.answered, row.count) for row in result.confused]
        parts.append(aligned([("expected", "answered", "times"), *pairs], left=2))
    if result.slots:
        parts.append(_slot_table(result.slots))
    parts.append(_summary(result))
    return "\n\n".join(parts)


def _slot_table(slots: "SlotEvaluation") -> str:
    from edge_cll.evaluation.slot_metrics import format_score

    rows = [
        (row.name, row.marked, *map(format_score, (row.precision, row.recall, row.f1)))
        for row in slots.by_slot
    ]
    return aligned([("slot", "marks", "precision", "recall", "F1"), *rows])


def _summary(result: "Evaluation") -> str:
    noun = "cross-validated example" if result.cross_validated else "sentence"
    lines = [
        f"Accuracy {result.accuracy:.1%} on {counted(result.examples, noun)}; "
        f"macro F1 {result.macro_f1:.2f}, micro F1 {result.micro_f1:.2f}."
    ]
    inside, outside = result.in_scope, result.out_of_scope
    if inside.examples:
        lines.append(
            f"In scope ({inside.examples:,}): {inside.accuracy:.1%} right, {inside.rejected:.1%} "
            f"rejected; the best intent is right in {result.top_accuracy:.1%}."
        )
    if outside.examples:
        lines.append(f"Out of scope ({outside.examples:,}): {outside.rejected:.1%} rejected.")
    if result.withheld:
        lines.append(f"Withheld, as negated or only mentioned: {result.withheld:,}.")
    if result.slots:
        lines += _slot_summary(result.slots)
    threshold = f"{result.threshold:g}"
    if result.threshold != result.store_threshold:
        threshold += f" (the store's is {result.store_threshold:g})"
    lines.append(f"Threshold {threshold}; suggested {result.suggested_threshold:g}.")
    return "\n".join(lines)


def _slot_summary(slots: "SlotEvaluation") -> list[str]:
    scores = f"recall {slots.recall:.2f}, F1 {slots.f1:.2f}"
    if slots.precision is not None:
        scores = f"precision {slots.precision:.2f}, {scores}"
    if slots.f1_given_intent is not None:
        scores += f"; F1 {slots.f1_given_intent:.2f} where the intents are right"
    return [
        f"Slots ({counted(slots.marked, 'mark')}): {scores}.",
        f"Intents and slots are all right in {slots.sentence_accuracy:.1%} of the sentences.",
    ]
