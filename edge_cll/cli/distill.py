"""Define the commands `edge-cll distill` and `edge-cll prune`."""

from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge_cll.cli.options import (
    Command,
    device_option,
    encoding_option,
    json_option,
    seed_option,
    unused_store_option,
)
from edge_cll.cli.shell import say, show_saved
from edge_cll.encoder.sources import DEFAULT
from edge_cll.formats.json_files import read_with_domains
from edge_cll.formats.lines import numbered_lines, read_text

if TYPE_CHECKING:
    from edge_cll.training.distillation.run import Budget, Outcome

DEFAULT_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
MINUTES = 30

_opposites_option = click.option(
    "--opposites",
    is_flag=True,
    help="Also train on English opposites, negations and questions, which it generates.",
)


def _run_options(command: Command) -> Command:
    """Add the argument and the options that both commands take."""
    for option in (
        json_option,
        unused_store_option,
        encoding_option,
        device_option,
        seed_option,
        click.option(
            "--steps", type=click.IntRange(0), metavar="N", help="The total number of steps."
        ),
        click.option(
            "--minutes",
            type=click.FloatRange(0, 1e6),
            metavar="N",
            help=f"Total training time, with resumed runs; {MINUTES} unless --steps is given.",
        ),
        click.option(
            "--output",
            metavar="FOLDER",
            required=True,
            type=Path,
            help="Where the encoder and its checkpoint go.",
        ),
        click.argument("files", metavar="FILE...", nargs=-1, required=True, type=Path),
    ):
        command = option(command)
    return command


@click.command()
@_run_options
@click.option(
    "--teacher",
    "teachers",
    metavar="NAME_OR_FOLDER",
    multiple=True,
    default=[DEFAULT_TEACHER],
    show_default=True,
    help="The encoder to imitate: a folder, or a Hugging Face name to download. Can be repeated.",
)
@click.option(
    "--labelled",
    metavar="FILE",
    multiple=True,
    type=Path,
    help="Also train on the labelled intents in these JSON lines. Can be repeated.",
)
@_opposites_option
@click.option(
    "--episode-weight",
    type=click.FloatRange(0, 100),
    default=0.1,
    metavar="N",
    show_default=True,
    help="The weight of --labelled and of --opposites in the loss. The teacher's weight is 1.",
)
@click.option(
    "--spelling",
    is_flag=True,
    help="Give the encoder a list of the text's words, so that it can correct typos.",
)
@click.option(
    "--shape",
    type=click.Choice(["6x384", "12x256"]),
    help="The number of layers and their width: 6x384 (the default), or ELECTRA-small's 12x256.",
)
@click.option(
    "--init",
    "inits",
    metavar="NAME_OR_FOLDER",
    multiple=True,
    help="Start from this checkpoint, or `default` for the shipped one. Several are averaged.",
)
@click.option(
    "--rate",
    type=click.FloatRange(0, 1, min_open=True),
    default=1e-4,
    metavar="N",
    show_default=True,
    help="The highest learning rate.",
)
def distill(
    files: tuple[Path, ...],
    output: Path,
    teachers: tuple[str, ...],
    labelled: tuple[Path, ...],
    opposites: bool,
    episode_weight: float,
    spelling: bool,
    shape: str | None,
    inits: tuple[str, ...],
    minutes: float | None,
    steps: int | None,
    rate: float,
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
    if shape and inits:
        raise click.UsageError("Give --shape or --init, not both: a checkpoint has its own shape.")
    sentences = _sentences(files, encoding)
    rows = [row for file in labelled for row in read_with_domains(file, encoding)]
    from edge_cll.training.distillation import distill as training

    recipe = training.Recipe(
        teachers=teachers,
        shape=shape or training.Recipe.shape,
        inits=inits,
        seed=seed,
        rate=rate,
        episode_weight=episode_weight,
        opposites=opposites,
        spelling=spelling,
    )
    outcome = training.distill(
        sentences, rows, output, recipe, _budget(minutes, steps), device, say
    )
    _show(outcome, output, "teacher", as_json)


@click.command()
@_run_options
@click.option(
    "--encoder",
    metavar="NAME_OR_FOLDER",
    default=DEFAULT,
    help="The encoder to prune, in place of the shipped one.",
)
@click.option(
    "--feed-forward",
    type=click.IntRange(1),
    required=True,
    metavar="N",
    help="How many feed-forward neurons each layer keeps.",
)
@_opposites_option
def prune(
    files: tuple[Path, ...],
    output: Path,
    encoder: str,
    feed_forward: int,
    opposites: bool,
    minutes: float | None,
    steps: int | None,
    seed: int,
    device: str,
    encoding: str,
    as_json: bool,
) -> None:
    """Make an encoder smaller and faster, and retrain it on files of one sentence a line.

    It needs the `train` extra. Repeat the command to resume an interrupted run.

    \b
    edge-cll prune sentences.txt --encoder my-encoder --feed-forward 768 --output smaller
    """
    sentences = _sentences(files, encoding)
    from edge_cll.training.distillation import pruning

    plan = pruning.Plan(encoder=encoder, feed_forward=feed_forward, seed=seed, opposites=opposites)
    outcome = pruning.prune(sentences, output, plan, _budget(minutes, steps), device, say)
    _show(outcome, output, "original", as_json)


def _sentences(files: tuple[Path, ...], encoding: str) -> list[str]:
    """Return the lines of all `files`, without the empty ones."""
    return [line for file in files for _, line in numbered_lines(file, read_text(file, encoding))]


def _budget(minutes: float | None, steps: int | None) -> "Budget":
    """Return the limits of a run, which is `MINUTES` long if neither is given."""
    from edge_cll.training.distillation.run import Budget

    if minutes is None:
        minutes = MINUTES if steps is None else inf
    return Budget(minutes, inf if steps is None else steps)


def _show(outcome: "Outcome", output: Path, model: str, as_json: bool) -> None:
    summary = (
        f"Wrote {output}: {outcome.parameters:,} parameters, trained on {outcome.sentences:,} "
        f"sentences; cosine to the {model} on unseen ones {outcome.cosine:.3f}."
    )
    show_saved(outcome, summary, as_json)
