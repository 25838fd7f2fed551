"""`edge-cll intents`"""

from dataclasses import asdict

import click

from edge_cll.cli.options import PATH, json_option, profile_option, store_option
from edge_cll.cli.shell import aligned, show, show_saved
from edge_cll.formats.writing import FORMATS, examples_text
from edge_cll.learner import Learner
from edge_cll.markup import marked_up
from edge_cll.wording import counted


@click.command()
@click.option(
    "--examples",
    "with_examples",
    is_flag=True,
    help="List the stored examples, in a form that `learn --from` reads.",
)
@click.option(
    "--format", type=click.Choice(FORMATS), help="The examples' format; by default jsonl."
)
@click.option(
    "--output", metavar="FILE", type=PATH, help="Write the examples to a .jsonl, .csv or .tsv file."
)
@profile_option
@store_option
@json_option
def intents(
    with_examples: bool,
    format: str | None,
    output: str | None,
    profile: str | None,
    store: str,
    as_json: bool,
) -> None:
    """List the intents, with how many examples were taught and are stored.

    \b
    edge-cll intents
    edge-cll intents --examples > examples.jsonl
    edge-cll intents --examples --output examples.csv
    """
    if format and (as_json or (output and not output.lower().endswith(f".{format}"))):
        raise click.UsageError("Leave out --format: --json or the name of --output sets it.")
    with Learner(store, create=False, profile=profile) as learner:
        known, examples = learner.intents(), learner.examples()
        if output:
            learner.save_examples(output)
    if output:
        summary = f"Wrote {counted(len(examples), 'example')} to {output}."
        show_saved({"output": output, "examples": len(examples)}, summary, as_json)
    elif format or (with_examples and not as_json):
        click.echo(examples_text(examples, format or "jsonl").encode(), nl=False)
    else:
        rows = [asdict(intent) for intent in known]
        if with_examples:
            for row in rows:
                own = [example for example in examples if row["name"] in example.intents]
                row["examples"] = [marked_up(example) for example in own]
                row["corrections"] = [marked_up(each) for each in own if each.correction]
        counts = [(intent.name, intent.taught, intent.stored) for intent in known]
        show(rows, aligned([("intent", "taught", "stored"), *counts]), as_json)
