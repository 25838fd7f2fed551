"""Each benchmark yields a header and then rows, which are printed as a Markdown table."""

import warnings
from functools import partial
from pathlib import Path

import click

from device_tests.benchmarks import acting, sizes, speed
from device_tests.benchmarks.ablation import ablation
from device_tests.benchmarks.bundles import bundles
from device_tests.benchmarks.chatbot import peers
from device_tests.benchmarks.corrections import calibration, corrections
from device_tests.benchmarks.encoder_table import accuracy
from device_tests.benchmarks.growth import growth, update_memory
from device_tests.benchmarks.languages import languages
from device_tests.benchmarks.layer_clients import layer_agreement, layer_speed
from device_tests.benchmarks.layers import layer_corrections, layer_slots, layer_stance, layers
from device_tests.benchmarks.multi_intent import multi_intent
from device_tests.benchmarks.opposites_training import opposites_training
from device_tests.benchmarks.personal import personal
from device_tests.benchmarks.propagation import propagation
from device_tests.benchmarks.serving import served_load, served_query
from device_tests.benchmarks.single_intent import rejection
from device_tests.benchmarks.slot_values import slot_values
from device_tests.benchmarks.slots import slot_speed, slots, slots_and_intents
from edge_cll import EdgeCllError, EdgeCllWarning

data_option = click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of public sets; docs/benchmarks.md gives its layout.",
)
encoder_option = click.option(
    "--encoder", help="A folder or hub name, in place of the shipped one."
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
    @encoder_option
    def command(data, split, encoder):
        print_table(benchmark(data, split, encoder))


add_command(accuracy, "Five-shot accuracy on near and distant topics, opposites and typos.")
add_command(ablation, "What each hand-set part of the classifier is worth.")
add_command(peers, "SetFit and adaptive-classifier beside edge-cll, on one chatbot's intents.")
add_command(rejection, "Out-of-scope rejection on CLINC150, by the number of intents.")
add_command(acting.negated, "Negated queries that do not get the intent that they negate.")
add_command(acting.near_misses, "Rejection of untaught intents from a store's own domain.")
add_command(acting.stance_losses, "In-scope queries whose intent is withheld by mistake.")
add_command(acting.growing_rejection, "Out-of-scope rejection over 370 edits.")
add_command(calibration, "How far confidence is from accuracy, with five examples an intent.")
add_command(corrections, "Other intents after 2,000 corrections, and corrections' paraphrases.")
add_command(multi_intent, "Micro-F1 on MixSNIPS, MixATIS and NLU++.")
add_command(slots, "Exact-span F1 of slots, given the intent, beside a CRF.")
add_command(slot_values, "The values of dates, times and numbers on NLU++, given their spans.")
add_command(slots_and_intents, "What marking slots does to the choice of intents.")
add_command(slot_speed, "Answering and teaching with slots and with a long list, against without.")
add_command(personal, "Five-shot intents among intents with all their rows, on Banking77.")
add_command(layers, "Ten personal intents in a layer, against a store that was taught everything.")
add_command(layer_corrections, "A hundred corrections in a layer, against such a store.")
add_command(layer_slots, "The slots of personal intents, against such a store.")
add_command(layer_stance, "Negated queries of personal intents, against such a store.")
add_command(layer_agreement, "A layer's answers in Node, Chromium and Java, against Python's.")
add_command(layer_speed, "Teaching and asking a layer in each client, and the bundle's size.")
add_command(propagation, "What DCKPN's propagation changes and gains, by how far it spreads.")
add_command(opposites_training, "What training at each depth gains on opposite intents.")
add_command(growth, "A store's size and a query's time after 10,000 and 100,000 examples.")
add_command(sizes.edits, "The time and memory of edits, at 150 to 1,500 intents (Linux).")
add_command(
    sizes.edits_against_whole, "A large store's answers after edits, against a whole solve."
)
add_command(sizes.many_rows, "Teaching 150,000 rows, against encoding them alone (Linux).")
add_command(update_memory, "The peak memory of an SCN update at each depth of a CPU (Linux).")
add_command(bundles, "Exported bundles against the live learner; it needs npm and Chromium.")
add_command(
    served_query, "A served query against predict in the process, in each protocol (Linux)."
)
add_command(served_load, "Sixteen clients for five minutes, while the store is taught (Linux).")


@main.command("speed")
@data_option
@split_option
@encoder_option
@click.option("--plot", type=Path, help="Draw the times in this image file.")
def speed_command(data, split, encoder, plot):
    """Time, memory and accuracy beside other libraries and the limit (Linux)."""
    print_table(table := list(speed.speed(data, split, encoder)))
    if plot:
        speed.plot(table, plot)


@main.command("commands")
@split_option
@encoder_option
def commands_command(split, encoder):
    """Requests, prohibitions, mentions and other commands, in model-written domains."""
    print_table(acting.commands(split, encoder))


@main.command("home-assistant")
@split_option
@click.option("--errors", is_flag=True, help="Print each mistake on standard error.")
def home_assistant_command(split, errors):
    """A store taught from Home Assistant's English templates, on sentences and rewordings."""
    from device_tests.benchmarks import home_assistant

    home_assistant.main(f"--{split}", *(["--errors"] if errors else []))


@main.command("languages")
@encoder_option
def languages_command(encoder):
    """A small check of an encoder on German and Spanish intents."""
    print_table(languages(encoder))


@main.command()
@data_option
@click.option("--results", required=True, type=Path, help="Keeps finished runs, to resume from.")
@click.option("--rotations", default="stanfordlu/data/stanford", help="The episodes, under --data.")
@click.option("--shots", type=int, multiple=True, default=(1, 5))
@click.option("--method", "methods", multiple=True, help="Only this row of the table. Repeats.")
@click.option("--episodes", type=click.IntRange(1), help="A run's cap: 80, or 1,000 on a GPU.")
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto")
@encoder_option
def dckpn(data, results, rotations, shots, methods, episodes, device, encoder):
    """The DCKPN paper's table: top two layers on a CPU, the whole encoder on a GPU."""
    from device_tests.benchmarks.paper_table import METHODS, STORES, Table, paper_table
    from edge_cll.training.device import choose_device

    if unknown := set(methods) - {*STORES, *METHODS}:
        raise click.UsageError(f"{unknown} is not among {[*STORES, *METHODS]}")
    results.mkdir(parents=True, exist_ok=True)
    where = choose_device(device)
    layers, cap = (2, 80) if where.type == "cpu" else (None, 1000)
    table = Table(results, where, layers, episodes or cap, encoder)
    print_table(paper_table(data / rotations, shots, methods, table))


@main.command()
@data_option
@split_option
@encoder_option
@click.option("--results", required=True, type=Path, help="JSON lines of runs, to resume from.")
@click.option("--stream", "streams", multiple=True, help="Only this benchmark. Repeats.")
@click.option("--method", "methods", multiple=True, help="Only this row of the tables. Repeats.")
@click.option("--batches", "counts", type=int, multiple=True, help="Only runs in 10 batches, or 1.")
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto")
@click.option("--plot", type=Path, help="Draw the accuracy curves in this image file.")
def scn(data, split, encoder, results, streams, methods, counts, device, plot):
    """Each depth of training against none, in ten batches and on all rows at once."""
    from device_tests.benchmarks import lifelong

    runs = lifelong.planned_runs()
    for field, wanted in (("stream", streams), ("method", methods), ("batches", counts)):
        known = list(dict.fromkeys(getattr(run, field) for run in runs))
        if unknown := set(wanted) - set(known):
            raise click.UsageError(f"{unknown} is not among {known}")
        runs = [run for run in runs if getattr(run, field) in (wanted or known)]
    lifelong.measure(runs, data, split, encoder, device, results, partial(click.echo, err=True))
    measured = lifelong.read_results(results, split)
    for table in lifelong.tables(measured):
        print_table(table)
        click.echo()
    if plot:
        lifelong.plot(measured, plot)


@main.command("scn-paper")
@data_option
@encoder_option
@click.option("--results", required=True, type=Path, help="JSON lines of runs, to resume from.")
@click.option("--table", "tables", multiple=True, help="Only this table. Repeats.")
def scn_paper_command(data, encoder, results, tables):
    """SCN against its paper's baselines on CLINC, all tuned alike, and why they rank so."""
    from device_tests.benchmarks.scn_paper import TABLES, Study

    if unknown := set(tables) - set(TABLES):
        raise click.UsageError(f"{unknown} is not among {list(TABLES)}")
    study = Study(results, data, encoder, partial(click.echo, err=True))
    for name in tables or TABLES:
        print_table(TABLES[name](study))
        click.echo()


if __name__ == "__main__":
    main()
