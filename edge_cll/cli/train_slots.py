"""`edge-cll train-slots`"""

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
from edge_cll.errors import InputError
from edge_cll.formats.lines import numbered_lines, read_text
from edge_cll.formats.options import FileOptions
from edge_cll.formats.reading import read_examples


@click.command("train-slots")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=Path)
@click.option(
    "--encoder",
    metavar="FOLDER",
    required=True,
    type=Path,
    help="The encoder to train for. Its folder gets commands.safetensors and slots.safetensors.",
)
@click.option(
    "--labelled",
    metavar="FILE",
    multiple=True,
    type=Path,
    help="Examples of what people said to an assistant, with or without slots. Can be repeated.",
)
@click.option(
    "--sentences",
    type=click.IntRange(min=200),
    metavar="N",
    default=120_000,
    show_default=True,
    help="How many training sentences to make for each network.",
)
@seed_option
@encoding_option
@unused_store_option
@json_option
def train_slots(
    files: tuple[Path, ...],
    encoder: Path,
    labelled: tuple[Path, ...],
    sentences: int,
    seed: int,
    encoding: str,
    as_json: bool,
) -> None:
    """Train the two small networks that split a sentence into commands and help to find slots.

    They learn from English templates, filled with names and phrases from each FILE of one sentence
    a line. It needs the `train` extra.

    \b
    edge-cll train-slots sentences.txt --labelled marked.jsonl --encoder my-encoder/int8
    """
    from edge_cll.training.distillation.slots.train import train_heads

    check_encoder_folder(encoder)
    options = FileOptions(encoding=encoding, skip_bad_rows=True)
    examples = [read_examples(file, None, options) for file in labelled]
    text = [line for file in files for _, line in numbered_lines(file, read_text(file, encoding))]
    if not text:
        raise InputError(f"{files[0]} holds no sentences; add one a line")
    outcome = train_heads(encoder, examples, text, sentences=sentences, seed=seed, say=say)
    show(outcome, f"Wrote {' and '.join(outcome.files)}.", as_json)
