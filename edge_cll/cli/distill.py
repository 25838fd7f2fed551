"""`edge-cll distill`"""

import json
from dataclasses import asdict
from pathlib import Path

import click

from edge_cll.cli.shell import (
    device_option,
    encoding_option,
    json_option,
    say,
    seed_option,
    unused_store_option,
)
from edge_cll.formats.lines import numbered_lines

DEFAULT_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=Path)
@click.option(
    "--output",
    metavar="FOLDER",
    required=True,
    type=Path,
    help="Where the encoder and its checkpoint go.",
)
@click.option(
    "--teacher",
    metavar="NAME_OR_FOLDER",
    default=DEFAULT_TEACHER,
    show_default=True,
    help="The sentence encoder to imitate. A hub name is downloaded.",
)
@click.option(
    "--shape",
    type=click.Choice(["6x384", "12x256"]),
    help="Layers by width: 6x384 (the default), or ELECTRA-small's 12x256.",
)
@click.option(
    "--init",
    metavar="NAME_OR_FOLDER",
    help="Start from this ELECTRA checkpoint, or from `default`, the shipped one.",
)
@click.option(
    "--minutes",
    type=click.FloatRange(0, 1e6),
    default=30.0,
    metavar="N",
    show_default=True,
    help="Training time in all, over every resumed run.",
)
@seed_option
@device_option
@encoding_option
@unused_store_option
@json_option
def distill(
    files: tuple[Path, ...],
    output: Path,
    teacher: str,
    shape: str | None,
    init: str | None,
    minutes: float,
    seed: int,
    device: str,
    encoding: str,
    as_json: bool,
) -> None:
    """Build an ELECTRA encoder from a teacher and files of one sentence a line.

    It needs the `train` extra. Repeat the command to resume an interrupted run.

    \b
    edge-cll distill sentences.txt --output my-encoder --minutes 30
    edge-cll learn --encoder my-encoder --store new.db --from examples.jsonl
    """
    if shape and init:
        raise click.UsageError("Give --shape or --init, not both: a checkpoint has its own shape.")
    sentences = [line for file in files for _, line in numbered_lines(file, encoding)]
    from edge_cll.training import distill as training

    recipe = training.Recipe(teacher, shape or training.Recipe.shape, init, seed)
    outcome = training.distill(sentences, output, recipe, minutes, device, say)
    click.echo(
        json.dumps(asdict(outcome))
        if as_json
        else f"Wrote {output}: {outcome.parameters:,} parameters, trained on {outcome.sentences:,} "
        f"sentences; cosine to the teacher on unseen ones {outcome.cosine:.3f}."
    )
