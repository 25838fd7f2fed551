"""Evaluate a store on labelled sentences, or on its own examples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from edge_cll.encoder.encoder import Progress
from edge_cll.errors import InputError, warn
from edge_cll.evaluation.fairness import Fairness, check_fairness
from edge_cll.evaluation.metrics import Evaluation, measure
from edge_cll.evaluation.outcomes import Outcome, SlotQuery, ask, cross_validate
from edge_cll.evaluation.report import render_report
from edge_cll.evaluation.slot_metrics import measure_slots
from edge_cll.examples import Example
from edge_cll.model.calibration import calibrated
from edge_cll.model.layers.snapshot import LayeredSnapshot
from edge_cll.model.state import Snapshot
from edge_cll.paths import write_file


def evaluate(
    snapshot: Snapshot,
    examples: Sequence[Example] | None,
    threshold: float | None,
    report: Path | None,
    progress: Progress | None,
    store_path: Path | None = None,
    profile: str | None = None,
) -> Evaluation:
    """Return the figures for `examples` or, with None, for the stored examples in folds.

    `threshold` defaults to the store's. `report` is a page to write, and its advice is for
    the `profile` of the store at `store_path`.
    """
    if not isinstance(snapshot, LayeredSnapshot):  # A layer keeps the scale that it was fitted on.
        snapshot = replace(snapshot, knowledge=calibrated(snapshot.knowledge))
    _check_request(snapshot, examples, report)
    threshold = snapshot.threshold if threshold is None else threshold
    slots = SlotQuery(threshold, datetime.now()) if _scores_slots(snapshot, examples) else None
    if examples is None:
        fairness = _fairness_of_folds(snapshot)
        answers = cross_validate(snapshot, slots)
    else:
        fairness = check_fairness(snapshot, examples)
        answers = ask(snapshot, examples, slots)
    warn(*fairness.warnings)
    outcomes = _collect(answers, fairness.is_fair, progress)

    result = measure(
        outcomes,
        threshold=threshold,
        store_threshold=snapshot.threshold,
        cross_validated=examples is None,
    )
    if slots:
        types = {name: definition.type for name, definition in snapshot.slots.items()}
        result = replace(result, slots=measure_slots(outcomes, threshold, types, slots.clock))
    if report:
        page = render_report(
            result, outcomes, warnings=fairness.warnings, store_path=store_path, profile=profile
        )
        write_file(report, page)
    return result


def _check_request(
    snapshot: Snapshot, examples: Sequence[Example] | None, report: Path | None
) -> None:
    if not snapshot.knowledge.taught:
        raise InputError("the store knows no intent yet; teach one, and then evaluate it")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report is a web page; give a name that ends in .html, not {report}")
    if examples is None and len(snapshot.knowledge.stored) < 2:
        raise InputError("one example cannot be cross-validated; teach more, or give a file")
    if examples is not None and not examples:
        raise InputError("there are no examples to evaluate on; give at least one")


def _scores_slots(snapshot: Snapshot, examples: Sequence[Example] | None) -> bool:
    """Tell whether the store has slots, and the sentences mark any to compare them with."""
    has_slots = bool(snapshot.slots or snapshot.knowledge.fixed_slots)
    return has_slots and (examples is None or any(row.slots for row in examples))


def _fairness_of_folds(snapshot: Snapshot) -> Fairness:
    """Return the fairness of cross-validation, which cannot take an example out of an encoder."""
    count = len(snapshot.knowledge.stored)
    if snapshot.setup.tuning:
        warning = "SCN trained on the stored examples, so these figures flatter it; give a file"
        return Fairness([False] * count, [warning])
    return Fairness([True] * count, [])


def _collect(
    answers: Iterator[Outcome], is_fair: Sequence[bool], progress: Progress | None
) -> list[Outcome]:
    """Return the outcomes, each marked as fair or not, and report progress as they come."""
    outcomes = []
    for outcome, fair in zip(answers, is_fair, strict=True):
        outcomes.append(replace(outcome, is_fair=fair))
        if progress:
            progress(len(outcomes), len(is_fair))
    return outcomes
