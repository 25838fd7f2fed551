"""`edge-cll upgrade` and `edge-cll backup`"""

import json
import sys
from dataclasses import asdict

import click

from edge_cll.cli.shell import counted, json_option, say, store_option
from edge_cll.learner import Learner


@click.command()
@click.option(
    "--encoder",
    metavar="NAME_OR_FOLDER",
    help="Move to this encoder, in place of the shipped one. A hub name is downloaded.",
)
@click.option("--dry-run", is_flag=True, help="Only say what cannot be carried over.")
@click.option("--yes", is_flag=True, help="On a terminal, do not ask before losing anything.")
@store_option
@json_option
def upgrade(encoder: str | None, dry_run: bool, yes: bool, store: str, as_json: bool) -> None:
    """Move the store to the encoder that this edge-cll ships, and leave a backup beside it."""

    def confirm(losses: list[str]) -> bool:
        for loss in losses:
            say(f"Warning: {loss}")
        if losses and not (dry_run or yes) and sys.stdin and sys.stdin.isatty():
            click.confirm("Upgrade, and keep a backup?", default=True, abort=True, err=True)
        return not dry_run

    with Learner(store, create=False) as learner:
        done = learner.upgrade(encoder, confirm=confirm)
    examples = counted(done.examples, "stored example")
    if as_json:
        click.echo(json.dumps(asdict(done)))
    elif done.upgraded:
        click.echo(f"Encoded {examples} again. The store as it was is in {done.backup}.")
    elif done.needed:
        click.echo(f"An upgrade would encode {examples} again. Nothing has changed.")
    else:
        click.echo("The store has this encoder already.")


@click.command()
@click.argument("file")
@store_option
@json_option
def backup(file: str, store: str, as_json: bool) -> None:
    """Copy the store to a new FILE, even while it is being taught."""
    with Learner(store, create=False) as learner:
        learner.backup(file)
    click.echo(json.dumps({"backup": file}) if as_json else f"Copied the store to {file}.")
