"""The `edge-cll` command: each subcommand parses, calls and prints."""

import click

from edge_cll.cli.device import bench, check, info
from edge_cll.cli.distill import distill
from edge_cll.cli.edit import configure, forget, rename, undo
from edge_cll.cli.evaluate import evaluate
from edge_cll.cli.export import export
from edge_cll.cli.intents import intents
from edge_cll.cli.learn import correct, learn
from edge_cll.cli.meta_train import meta_train
from edge_cll.cli.predict import predict
from edge_cll.cli.shell import Program
from edge_cll.cli.upgrade import backup, upgrade


@click.group(
    cls=Program,
    commands=[
        *(learn, predict, correct, intents, forget, rename, undo, configure, evaluate),
        *(export, backup, upgrade, info, check, bench, distill, meta_train),
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="edge-cll")
def main() -> None:
    """An intent classifier that keeps learning on your own device.

    \b
    edge-cll learn --intent lights_on "turn on the lights" "it's too dark in here"
    edge-cll predict "switch the lamps on"
    """
