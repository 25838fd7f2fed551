"""`edge-cll predict`"""

import json
from typing import Any

import click

from edge_cll.cli.options import (
    intent_option,
    json_option,
    profile_option,
    store_option,
    threshold_option,
)
from edge_cll.cli.shell import input_lines, say
from edge_cll.errors import InputError
from edge_cll.learner import Learner
from edge_cll.results import Neighbour, Prediction, answer_fields
from edge_cll.wording import label, quoted

EXPLAINED_SCORES = 3
_REASONS = {"negated": "negated", "mentioned": "mentioned, and not asked for,"}


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@threshold_option("The score that an intent needs, in place of the store's. 0 rejects nothing.")
@intent_option("--only", "only", "Choose among these intents. Can be repeated.")
@click.option(
    "--explain", is_flag=True, help="Add the best scores and the nearest stored examples."
)
@click.option(
    "--now",
    metavar="TIME",
    help="Count slots' times and dates from this moment, such as 2027-03-15T09:30.",
)
@profile_option
@store_option
@json_option
def predict(
    texts: tuple[str, ...],
    threshold: float | None,
    only: tuple[str, ...],
    explain: bool,
    now: str | None,
    profile: str | None,
    store: str,
    as_json: bool,
) -> None:
    """Print each utterance's intents and, after a tab, the best score.

    Lines on standard error give the commands' slots, and what is withheld as negated or only
    mentioned. A program should read those from --json.
    With no TEXT, each line of standard input is answered as it arrives.

    \b
    edge-cll predict "switch the lamps on"
    edge-cll predict --only yes --only no --explain "go on then"
    edge-cll predict --json < utterances.txt
    """
    options: dict[str, Any] = {"threshold": threshold, "only": only or None, "now": now}
    with Learner(store, create=False, profile=profile) as learner:

        def show(answer: Prediction) -> None:
            nearest = learner.explain(answer.text) if explain else None
            click.echo((_as_json if as_json else _as_text)(answer, nearest))

        # With no TEXT this only checks the options, before anyone types a line.
        for answer in learner.predict_many(texts, **options):
            show(answer)
        for number, line in enumerate(() if texts else input_lines("Type utterances"), 1):
            try:  # Another process may have removed an intent of --only since.
                answer = learner.predict(line, **options)
            except InputError as error:
                say(f"Warning: line {number}: {error}")
                click.echo(json.dumps({"error": str(error)}) if as_json else "(error)")
            else:
                show(answer)


def _as_json(answer: Prediction, nearest: list[Neighbour] | None) -> str:
    fields = answer_fields(answer)
    if nearest is not None:
        fields["nearest"] = [neighbour._asdict() for neighbour in nearest]
    return json.dumps(fields, default=vars)


def _as_text(answer: Prediction, nearest: list[Neighbour] | None) -> str:
    if answer.truncated:
        say("Warning: the utterance is longer than the encoder reads, and was cut")
    for each in answer.withheld:
        clause = quoted(answer.text[each.start : each.end])
        say(f"Withheld {each.intent}: it is {_REASONS[each.reason]} in {clause}")
    if any(command.slots for command in answer.commands):
        for command in answer.commands:
            slots = ", ".join(f"{slot.name}={slot.value!r}" for slot in command.slots)
            say(f"{command.intent}({slots})")
    lines = [f"{label(answer.intents)}\t{answer.confidence:.2f}"]
    if nearest is not None:
        lines += [
            f"  score {score:.2f}  {name}" for name, score in answer.ranking[:EXPLAINED_SCORES]
        ]
        lines += [
            f"  like  {near.similarity:.2f}  {near.text!r}: {label(near.intents)}"
            for near in nearest
        ]
    return "\n".join(lines)
