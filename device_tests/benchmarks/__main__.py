"""Each benchmark yields a header and then rows, which are printed as a Markdown table."""

import warnings
from pathlib import Path

import click

from device_tests.benchmarks.single_intent import accuracy, rejection
from device_tests.benchmarks.speed import speed
from edge_cll import EdgeCllError, EdgeCllWarning

data_option = click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of public sets; docs/benchmarks.md gives its layout.",
)
split_option = click.option(
    "--split",
    type=click.Choice(["test", "validation"]),
    default="test",
    show_default=True,
    help="Choose settings on validation only.",
)


@click.group()
def main():
    """Measure edge-cll on public data."""
    # Public sets hold a few sentences under two labels.
    warnings.simplefilter("ignore", EdgeCllWarning)


def print_table(rows):
    try:
        for number, row in enumerate(rows):
            cells = [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row]
            click.echo(f"| {' | '.join(cells)} |")
            if number == 0:
                click.echo("| --- " * len(cells) + "|")
    except FileNotFoundError as error:
        raise click.ClickException(f"{error.filename} is missing; see docs/benchmarks.md") from None
    except EdgeCllError as error:
        raise click.ClickException(str(error)) from None


def add_command(benchmark, summary):
    @main.command(benchmark.__name__.replace("_", "-"), help=summary)
    @data_option
    @split_option
    @click.option("--encoder", metavar="NAME_OR_FOLDER", help="In place of the shipped one.")
    def command(data, split, encoder):
        print_table(benchmark(data, split, encoder))


add_command(accuracy, "Five-shot accuracy on CLINC150, Banking77 and HWU64.")
add_command(rejection, "Out-of-scope rejection on CLINC150, by the number of intents.")
add_command(speed, "Query and teaching time against torch, and peak memory (Linux).")

if __name__ == "__main__":
    main()
