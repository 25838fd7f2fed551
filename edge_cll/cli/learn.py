"""`edge-cll learn` and `edge-cll correct`"""

import warnings
from dataclasses import asdict

import click

from edge_cll.arguments import MAX_MEMORY
from edge_cll.cli.options import (
    PATH,
    device_option,
    file_options,
    intent_option,
    json_option,
    profile_option,
    store_option,
)
from edge_cll.cli.shell import input_lines, progress_bar, say, show, show_saved
from edge_cll.examples import Example, Listing, Origin, intent_names, located, make_example
from edge_cll.learner import Learner
from edge_cll.model.settings import RECIPES
from edge_cll.results import Learned
from edge_cll.teaching.create import DEFAULT_MEMORY
from edge_cll.teaching.options import DEFAULT_MINUTES, DEPTHS, METHODS
from edge_cll.wording import counted, label, listed, quoted


class _UnsavedLearner(Learner):
    """A learner whose store is created by the first lesson that it saves.

    So a dry run or a refused lesson leaves no empty store, which would fix its encoder and memory.
    """

    _created_by_first_lesson = True


class _CorrectingLearner(Learner):
    """A learner for a correction, which may be a profile's first lesson though never a store's."""

    _always_starts_profile = True


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@intent_option("--intent", "names", "The sentences' intent; repeat it if each has several.")
@click.option("--none", is_flag=True, help="The sentences are no intent.")
@click.option(
    "--from",
    "files",
    metavar="FILE",
    type=PATH,
    multiple=True,
    help="CSV, TSV, JSON, JSON lines or fastText; a file, folder or zip from Rasa, Home Assistant, "
    "Alexa, Dialogflow ES or Snips; or home-assistant:en for Home Assistant's own sentences. With "
    "--intent or --none, one sentence a line. Can be repeated.",
)
@click.option(
    "--replace",
    is_flag=True,
    help="Also remove these intents' examples that the files no longer have. Corrections stay.",
)
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@file_options
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="auto",
    show_default=True,
    help="`dckpn` leaves the encoder alone, and `scn` trains it. `auto` trains where a trial "
    "shows that a large batch gains by it.",
)
@device_option
@click.option(
    "--depth",
    type=click.Choice(DEPTHS),
    default="auto",
    show_default=True,
    help="What to train: the whole encoder, its top layers, or an adapter, which needs no torch.",
)
@click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    default=DEFAULT_MINUTES,
    metavar="N",
    show_default=True,
    help="The most time that training may take.",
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
    help="For a new store: another encoder, as a folder or a Hugging Face name to download.",
)
@click.option(
    "--recipe",
    type=click.Choice(list(RECIPES)),
    help="For a new store: `paper` runs DCKPN and SCN as published, and `default` is our best.",
)
@profile_option
@store_option
@json_option
def learn(
    texts: tuple[str, ...],
    names: tuple[str, ...],
    none: bool,
    files: tuple[str, ...],
    replace: bool,
    dry_run: bool,
    encoding: str,
    text_column: str | None,
    intent_column: str | None,
    none_label: tuple[str, ...],
    separator: str | None,
    skip_bad_rows: bool,
    method: str,
    device: str,
    depth: str,
    minutes: float,
    memory: int | None,
    encoder: str | None,
    recipe: str | None,
    profile: str | None,
    store: str,
    as_json: bool,
) -> None:
    """Teach an intent from a few sentences, or many from a file.

    With no TEXT and no file, sentences are read from standard input.

    \b
    edge-cll learn --intent lights_on "turn on the lights" "lights on please"
    edge-cll learn --intent timer "set a timer for [ten minutes](duration)"
    edge-cll learn --none "that film was a real turn-on"
    edge-cll learn --profile anna --intent cosy "make it cosy in here"
    edge-cll learn --from nlu.yml
    edge-cll learn --from dialogflow-agent.zip --dry-run
    edge-cll learn --from edited.csv --none-label other --replace
    """
    intents = _intents(names, none)
    if intents is None and (texts or not files):
        raise click.UsageError("Give --intent NAME or --none for sentences, or --from FILE.")
    examples: list[Example | Listing] = [make_example(text, intents) for text in texts]
    if files:
        from edge_cll.formats.options import FileOptions
        from edge_cll.formats.reading import read_rows

        options = FileOptions(
            encoding=encoding,
            text_column=text_column,
            intent_column=intent_column,
            none_label=none_label,
            separator=separator,
            skip_bad_rows=skip_bad_rows,
        )
        examples += read_rows(files, intents, options)
    examples = examples or [*_typed(intents or ())]
    with (
        _UnsavedLearner(
            store, memory=memory, encoder=encoder, profile=profile, recipe=recipe
        ) as learner,
        progress_bar("Reading") as bar,
    ):
        learned = learner.learn_many(
            examples,
            progress=bar,
            method=method,
            device=device,
            depth=depth,
            minutes=minutes,
            report=say,
            replace=replace,
            dry_run=dry_run,
        )
        known, places = len(learner.intents()), learner.configure().memory
    summary = _dry_run_summary(learned) if dry_run else _summary(learned, known, profile)
    if learned.gain is not None:
        summary += f"\nThe accuracy on examples kept aside changed by {learned.gain:+.1f} points."
    if learned.lists:
        summary += "\n" + _describe_slots(learned.lists, dry_run)
    if learned.condensed:
        summary += "\n" + _describe_condensed(learned, places, dry_run)
    print_result = show if dry_run else show_saved
    print_result(asdict(learned) | {"intents": known, "dry_run": dry_run}, summary, as_json)


@click.command()
@click.argument("text")
@intent_option("--intent", "names", "The right intent; repeat it if the sentence has several.")
@click.option("--none", is_flag=True, help="The sentence is no intent.")
@profile_option
@store_option
@json_option
def correct(
    text: str, names: tuple[str, ...], none: bool, profile: str | None, store: str, as_json: bool
) -> None:
    """Fix one answer. Later teaching does not undo it.

    \b
    edge-cll correct "kill the lights" --intent lights_off
    edge-cll correct "light up the [den](room)" --intent lights_on
    edge-cll correct "she travels light" --none
    """
    intents = _intents(names, none)
    if intents is None:
        raise click.UsageError("Give the right answer, with --intent NAME or --none.")
    with (
        _CorrectingLearner(store, create=False, profile=profile) as learner,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", ".*, and is now ")  # The result says that.
        example = make_example(text, intents)
        was = learner.predict(example.text).intents
        learned = learner.correct(text, intents)
    verb = "stays" if {*was} == {*intents} else f"was {label(was, 'no intent')}, and is now"
    slots = [f"{s.name} {quoted(example.text[s.start : s.end])}" for s in example.spoken_slots]
    slots += [f"{span.name} fixed at {span.value!r}" for span in example.fixed_slots]
    marks = f", with {listed(slots)}" if example.slots else ""
    summary = f"{quoted(example.text)} {verb} {label(intents, 'no intent')}{marks}."
    show_saved(asdict(learned) | {"was": was}, summary, as_json)


def _intents(names: tuple[str, ...], none: bool) -> tuple[str, ...] | None:
    if names and none:
        raise click.UsageError("Give --intent or --none, not both.")
    return intent_names(names) if names or none else None


def _typed(intents: tuple[str, ...]) -> list[Example]:
    """Return the lines of standard input as examples."""
    examples = []
    for number, line in enumerate(
        input_lines(f"Type examples of {label(intents, 'no intent')}"), 1
    ):
        if line.strip():
            with located(Origin("standard input", number)):
                examples.append(make_example(line, intents))
    return examples


def _summary(learned: Learned, known: int, profile: str | None) -> str:
    parts = [f"Learned {_new_examples(learned)}"]
    if learned.changed:
        parts.append(f"changed {learned.changed:,}")
    if learned.removed:
        parts.append(f"removed {learned.removed:,}")
    if learned.unchanged:
        parts.append(f"left {learned.unchanged:,} unchanged")
    intents = counted(known, "intent")
    if 0 < len(learned.new_intents) < known:
        intents += f" (new: {listed(learned.new_intents, 3)})"
    knower = "store" if profile is None else f"profile {profile}"
    return f"{', '.join(parts)}. The {knower} knows {intents}."


def _dry_run_summary(learned: Learned) -> str:
    parts = [f"Would learn {_new_examples(learned)}"]
    if learned.changed:
        parts.append(f"change {learned.changed:,}")
    if learned.removed:
        parts.append(f"remove {learned.removed:,}")
    if learned.unchanged:
        parts.append(f"leave {learned.unchanged:,} unchanged")
    if names := learned.new_intents:
        parts.append(f"add {counted(len(names), 'intent')} ({listed(names)})")
    return f"{', '.join(parts)}. This was a dry run, so nothing has changed."


def _new_examples(learned: Learned) -> str:
    examples = counted(learned.added, "new example")
    return f"{examples} by SCN" if learned.method == "scn" else examples


def _describe_slots(names: tuple[str, ...], dry_run: bool) -> str:
    """Name the slots whose list has grown, or whose type a file has set."""
    noun = "slot" if len(names) == 1 else "slots"
    return f"{'Would update' if dry_run else 'Updated'} the {noun} {listed(names)}."


def _describe_condensed(learned: Learned, memory: int, dry_run: bool) -> str:
    keeps = "would keep" if dry_run else "keeps"
    kept = learned.added - learned.condensed
    return (
        f"With a memory of {memory:,}, the store {keeps} {kept:,} of the {learned.added:,} new "
        "examples as text. The rest still count, as averages, but cannot be listed or "
        "forgotten one by one, so keep your own copy. A store with a larger --memory keeps more."
    )
