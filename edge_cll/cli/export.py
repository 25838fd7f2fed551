"""`edge-cll export`"""

import click

from edge_cll.cli.options import PATH, json_option, profile_option, store_option
from edge_cll.cli.shell import show_saved
from edge_cll.learner import Learner
from edge_cll.wording import counted


@click.command()
@click.argument("folder", type=PATH)
@click.option(
    "--format",
    type=click.Choice(["bundle", "optimum"]),
    default="bundle",
    show_default=True,
    help="`optimum` is the encoder alone, as a Hugging Face folder. It needs the `optimum` extra.",
)
@click.option(
    "--precision",
    type=click.Choice(["int8", "float"]),
    help="`int8`, the default, needs ONNX Runtime. `float` is larger, and is standard ONNX.",
)
@profile_option
@store_option
@json_option
def export(
    folder: str, format: str, precision: str | None, profile: str | None, store: str, as_json: bool
) -> None:
    """Write the store to FOLDER, as an ONNX bundle for apps.

    FOLDER must be new, empty or an earlier export.

    \b
    edge-cll export bundle/
    edge-cll export --precision float portable/
    """
    with Learner(store, create=False, profile=profile) as learner:
        done = learner.export(folder, format=format, precision=precision)
    what = counted(done.intents, "intent") if format == "bundle" else "the encoder"
    summary = f"Exported {what} to {folder} ({done.size / 1e6:.1f} MB)."
    show_saved(done, summary, as_json)
