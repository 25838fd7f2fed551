"""`edge-cll learn`"""

import json
import sys
from dataclasses import asdict

import click

from edge_cll.cli.shell import (
    counted,
    device_option,
    encoding_option,
    input_lines,
    json_option,
    say,
    store_option,
)
from edge_cll.examples import Example, intent_names, located, make_example
from edge_cll.formats.reading import read_examples
from edge_cll.founding import DEFAULT_MEMORY, MAX_MEMORY
from edge_cll.learner import Learner
from edge_cll.results import Learned
from edge_cll.routing import DEFAULT_MINUTES, DEPTHS, METHODS

PROGRESS_FROM = 500


class _Pupil(Learner):
    """A first lesson that is refused leaves no empty store to fix `--encoder` and `--memory`."""

    _created_by_first_lesson = True


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@click.option(
    "--intent",
    "names",
    metavar="NAME",
    multiple=True,
    help="The sentences' intent; repeat it if each sentence has several.",
)
@click.option("--none", is_flag=True, help="The sentences are no intent.")
@click.option(
    "--from",
    "files",
    metavar="FILE",
    multiple=True,
    help="JSON lines or, with --intent or --none, one sentence a line. Repeats.",
)
@encoding_option
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="auto",
    show_default=True,
    help="`dckpn` leaves the encoder alone, `scn` trains it, and `auto` does for a large batch.",
)
@device_option
@click.option(
    "--depth",
    type=click.Choice(DEPTHS),
    default="auto",
    show_default=True,
    help="What SCN trains: the whole encoder, its top layers, or an adapter, which needs no torch.",
)
@click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    default=DEFAULT_MINUTES,
    metavar="N",
    show_default=True,
    help="The most time that SCN's training may take.",
)
@click.option(
    "--memory",
    type=click.IntRange(1, MAX_MEMORY),
    metavar="N",
    help=f"For a new store: how many examples it keeps as text ({DEFAULT_MEMORY}).",
)
@click.option(
    "--encoder",
    metavar="NAME_OR_FOLDER",
    help="For a new store: another sentence encoder. A hub name is downloaded.",
)
@store_option
@json_option
def learn(
    texts: tuple[str, ...],
    names: tuple[str, ...],
    none: bool,
    files: tuple[str, ...],
    encoding: str,
    method: str,
    device: str,
    depth: str,
    minutes: float,
    memory: int | None,
    encoder: str | None,
    store: str,
    as_json: bool,
) -> None:
    """Teach an intent from a few sentences, or many from a file.

    With no TEXT and no file, sentences are read from standard input.

    \b
    edge-cll learn --intent lights_on "turn on the lights" "lights on please"
    edge-cll learn --none "that film was a real turn-on"
    edge-cll learn --from examples.jsonl
    """
    if names and none:
        raise click.UsageError("Give --intent or --none, not both.")
    label = intent_names(names) if names or none else None
    if label is None and (texts or not files):
        raise click.UsageError("Give --intent NAME or --none for sentences, or --from FILE.")
    examples = [make_example(text, label) for text in texts]
    examples += [example for file in files for example in read_examples(file, label, encoding)]
    examples = examples or _typed(label or ())
    with _Pupil(store, memory=memory, encoder=encoder) as learner:
        shown = len(examples) >= PROGRESS_FROM and sys.stderr.isatty()
        with click.progressbar(
            length=len(examples), label="Reading", file=sys.stderr, hidden=not shown
        ) as bar:
            learned = learner.learn_many(
                examples,
                progress=lambda done, _: bar.update(done - bar.pos),
                method=method,
                device=device,
                depth=depth,
                minutes=minutes,
                report=say,
            )
        known = len(learner.intents())
    click.echo(
        json.dumps(asdict(learned) | {"intents": known}) if as_json else _summary(learned, known)
    )


def _typed(label: tuple[str, ...]) -> list[Example]:
    lines = enumerate(input_lines(f"Type examples of {' + '.join(label) or 'no intent'}"), 1)
    examples = []
    for number, line in lines:
        if line.strip():
            with located(f"standard input, line {number}"):
                examples.append(make_example(line, label))
    return examples


def _summary(learned: Learned, known: int) -> str:
    parts = [
        f"Learned {counted(learned.added, 'new example')}{' by SCN' * (learned.method == 'scn')}"
    ]
    if learned.changed:
        parts.append(f"changed {learned.changed:,}")
    if learned.unchanged:
        parts.append(f"left {learned.unchanged:,} unchanged")
    return f"{', '.join(parts)}. The store knows {counted(known, 'intent')}."
