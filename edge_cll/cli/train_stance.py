"""`edge-cll train-stance`"""

from pathlib import Path

import click

from edge_cll.cli.options import (
    check_encoder_folder,
    encoding_option,
    json_option,
    seed_option,
    unused_store_option,
)
from edge_cll.cli.shell import say, show
from edge_cll.formats.json_files import read_with_domains
from edge_cll.formats.lines import numbered_lines, read_text
from edge_cll.wording import counted


@click.command("train-stance")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=Path)
@click.option(
    "--encoder",
    metavar="FOLDER",
    required=True,
    type=Path,
    help="The encoder to train for. Its folder gets stance.safetensors.",
)
@click.option(
    "--labelled",
    metavar="FILE",
    multiple=True,
    type=Path,
    help="JSON lines of what people said to an assistant. Can be repeated.",
)
@click.option(
    "--sentences",
    type=click.IntRange(min=100),
    metavar="N",
    default=200_000,
    show_default=True,
    help="How many training sentences to make.",
)
@click.option(
    "--epochs",
    type=click.IntRange(min=1),
    metavar="N",
    default=8,
    show_default=True,
    help="How many times to train on each.",
)
@seed_option
@encoding_option
@unused_store_option
@json_option
def train_stance(
    files: tuple[Path, ...],
    encoder: Path,
    labelled: tuple[Path, ...],
    sentences: int,
    epochs: int,
    seed: int,
    encoding: str,
    as_json: bool,
) -> None:
    """Train the small network that detects negated and merely mentioned commands.

    It learns from English templates, filled with phrases from each FILE of one sentence a line.
    It needs the `train` extra.

    \b
    edge-cll train-stance sentences.txt --labelled support.jsonl --encoder my-encoder/int8
    """
    from edge_cll.training.distillation.stance import natural, train

    check_encoder_folder(encoder)
    sources = []
    for file in labelled:
        texts = [example.text for example, _ in read_with_domains(file, encoding)]
        sources.append(natural.read_source(texts, requests=True))
    for file in files:
        texts = [line for _, line in numbered_lines(file, read_text(file, encoding))]
        sources.append(natural.read_source(texts, requests=False))
    outcome = train.train_stance(
        encoder, sources, sentences=sentences, epochs=epochs, seed=seed, say=say
    )
    show(outcome, f"Wrote {outcome.file}, from {counted(outcome.sentences, 'sentence')}.", as_json)
