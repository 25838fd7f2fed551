"""`edge-cll meta-train`"""

from pathlib import Path

import click

from edge_cll.cli.options import (
    device_option,
    encoding_option,
    json_option,
    seed_option,
    unused_store_option,
)
from edge_cll.cli.shell import say, show_saved
from edge_cll.formats.json_files import read_with_domains
from edge_cll.wording import counted


@click.command("meta-train")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=Path)
@click.option("--output", metavar="FOLDER", required=True, type=Path, help="A new folder.")
@click.option(
    "--encoder",
    metavar="NAME_OR_FOLDER",
    default="default",
    help="The encoder to start from, in place of the shipped one.",
)
@click.option(
    "--episodes",
    type=click.IntRange(min=0),
    default=300,
    show_default=True,
    help="How many practice tasks train the encoder. 0 leaves it unchanged.",
)
@click.option(
    "--count-episodes",
    type=click.IntRange(min=0),
    default=1000,
    show_default=True,
    help="How many train the network that counts a sentence's intents. 0 keeps the shipped one.",
)
@click.option(
    "--layers",
    type=click.IntRange(min=1),
    help="How many top layers train. By default 2 on a CPU, and everything on a GPU.",
)
@seed_option
@device_option
@encoding_option
@unused_store_option
@json_option
def meta_train(
    files: tuple[Path, ...],
    output: Path,
    encoder: str,
    episodes: int,
    count_episodes: int,
    layers: int | None,
    seed: int,
    device: str,
    encoding: str,
    as_json: bool,
) -> None:
    """Tune an encoder on the labelled intents in files of JSON lines.

    It trains on episodes, which are small practice tasks. Each takes its intents from one
    `domain`. Rows that name no domain have their file as one.
    It needs the `train` extra.

    \b
    edge-cll meta-train support.jsonl sales.jsonl --output my-encoder
    edge-cll learn --encoder my-encoder --store new.db --from examples.jsonl
    """
    rows = [row for file in files for row in read_with_domains(file, encoding)]
    from edge_cll.training.meta import train  # Late, so that a bad file does not wait for torch.

    plan = train.Plan(
        encoder=encoder, episodes=episodes, count_episodes=count_episodes, layers=layers, seed=seed
    )
    outcome = train.meta_train(rows, output, plan, device=device, report=say)
    source = f"{counted(outcome.examples, 'example')} in {counted(outcome.domains, 'domain')}"
    show_saved(outcome, f"Wrote {output}, from {source}.", as_json)
