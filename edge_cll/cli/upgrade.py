"""`edge-cll upgrade`, `backup` and `restore`"""

import click

from edge_cll.cli.options import PATH, json_option, store_option, yes_option
from edge_cll.cli.shell import agreed, show, show_saved
from edge_cll.learner import Learner
from edge_cll.wording import counted


@click.command()
@click.option(
    "--encoder",
    metavar="NAME_OR_FOLDER",
    help="Move to this encoder instead: a folder, or a Hugging Face name to download.",
)
@click.option("--dry-run", is_flag=True, help="Only say what cannot be carried over.")
@yes_option
@store_option
@json_option
def upgrade(encoder: str | None, dry_run: bool, yes: bool, store: str, as_json: bool) -> None:
    """Move the store to the encoder that this edge-cll ships, and leave a backup beside it.

    \b
    edge-cll upgrade --dry-run
    edge-cll upgrade --encoder my-encoder
    """

    def confirm(losses: list[str]) -> bool:
        return agreed(losses, "Upgrade, and keep a backup?", dry_run or yes, True) and not dry_run

    with Learner(store, create=False) as learner:
        done = learner.upgrade(encoder, confirm=confirm)
    examples = counted(done.examples, "stored example")
    summary = "The store has this encoder already."
    if done.upgraded:
        summary = f"Encoded {examples} again. The store as it was is in {done.backup}."
    elif done.needed:
        summary = f"An upgrade would encode {examples} again. Nothing has changed."
    if done.upgraded:
        show_saved(done, summary, as_json)
    else:
        show(done, summary, as_json)


@click.command()
@click.argument("file", type=PATH)
@store_option
@json_option
def backup(file: str, store: str, as_json: bool) -> None:
    """Copy the store to a new FILE, even while it is being taught.

    \b
    edge-cll backup before-import.db
    """
    with Learner(store, create=False) as learner:
        learner.backup(file)
    show_saved({"backup": file}, f"Copied the store to {file}.", as_json)


@click.command()
@click.argument("file", type=PATH)
@store_option
@json_option
def restore(file: str, store: str, as_json: bool) -> None:
    """Replace the store with a copy of FILE, which is a backup or another store.

    The store may be in use, damaged or missing. What it held is gone, with no undo.

    \b
    edge-cll restore before-import.db
    """
    Learner(store, restore_from=file).close()
    show_saved({"restored": file}, f"The store is now a copy of {file}.", as_json)
