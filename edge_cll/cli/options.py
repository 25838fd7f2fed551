"""The options that several commands share."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from edge_cll.errors import EdgeCllError, InputError
from edge_cll.paths import as_path
from edge_cll.store.records import open_records
from edge_cll.teaching.options import DEVICES

Command = TypeVar("Command", bound=Callable[..., Any])


def _default_store() -> str:
    return str(Path(click.get_app_dir("edge-cll")) / "store.db")


def _typed_store(context: click.Context) -> Path:
    return as_path(context.params.get("store") or _default_store()).absolute()


def complete_intent(context: click.Context, _: object, typed: str) -> list[str]:
    """Return the store's intents for the shell, without loading its encoder."""
    from edge_cll.store.profiles import read_profile

    with suppress(EdgeCllError), open_records(_typed_store(context)) as records:
        names = set(records.read_taught())
        if profile := context.params.get("profile"):
            names.update(read_profile(records.tables, profile).intents)
        return sorted(name for name in names if name.startswith(typed))
    return []


def complete_profile(context: click.Context, _: object, typed: str) -> list[str]:
    """Return the store's profiles for the shell."""
    from edge_cll.store.profiles import profile_names

    with suppress(EdgeCllError), open_records(_typed_store(context)) as records:
        return [name for name in profile_names(records.tables) if name.startswith(typed)]
    return []


def check_encoder_folder(encoder: Path) -> None:
    """Refuse an `--encoder` that a trained head could not be written to, before the training."""
    if not (encoder.is_dir() and os.access(encoder, os.W_OK)):
        raise InputError(f"--encoder must be a folder that you can write to, and {encoder} is not")


def intent_option(flag: str, name: str, help: str) -> Callable[[Command], Command]:
    return click.option(
        flag, name, metavar="NAME", multiple=True, shell_complete=complete_intent, help=help
    )


def threshold_option(help: str) -> Callable[[Command], Command]:
    return click.option("--threshold", type=click.FloatRange(0, 1), metavar="SCORE", help=help)


def file_options(command: Command) -> Command:
    """Give a command an option for each field of `FileOptions`."""
    options = [
        encoding_option,
        click.option(
            "--text-column",
            metavar="NAME_OR_NUMBER",
            help="The sentences' column or key, if it is unusual.",
        ),
        click.option(
            "--intent-column",
            metavar="NAME_OR_NUMBER",
            help="The intents' column or key, if it is unusual.",
        ),
        click.option(
            "--none-label",
            metavar="LABEL",
            multiple=True,
            help="The label of rows that are no intent (out of scope). Can be repeated.",
        ),
        click.option(
            "--separator",
            metavar="TEXT",
            help="What separates several intents in one label, such as + or #.",
        ),
        click.option(
            "--skip-bad-rows",
            is_flag=True,
            help="Name the files' bad rows, and go on without them.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


# A path that the shell completes, and that the product checks itself.
PATH = click.Path(readable=False)
store_option = click.option(
    "--store",
    metavar="PATH",
    type=PATH,
    envvar="EDGE_CLL_STORE",
    show_envvar=True,
    default=_default_store,
    help="The store's file; by default store.db in your application folder.",
)
profile_option = click.option(
    "--profile",
    metavar="NAME",
    shell_complete=complete_profile,
    help="Work in this user's profile, and leave the rest of the store unchanged.",
)
yes_option = click.option(
    "--yes", is_flag=True, help="On a terminal, do not ask before losing anything."
)
# Every command takes --store, so that one wrapper script serves them all.
unused_store_option = click.option("--store", hidden=True, expose_value=False)
device_option = click.option(
    "--device",
    type=click.Choice(DEVICES),
    default="auto",
    show_default=True,
    help="`auto` takes a working CUDA GPU, and otherwise the CPU.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32), default=0, metavar="N", help="Fixes the data's order."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
encoding_option = click.option(
    "--encoding", default="utf-8", metavar="NAME", show_default=True, help="The files' encoding."
)
