"""`edge-cll intents`"""

import json
from dataclasses import asdict

import click

from edge_cll.cli.shell import json_option, store_option
from edge_cll.formats.json_lines import to_json_line
from edge_cll.learner import Learner


@click.command()
@click.option(
    "--examples",
    "with_examples",
    is_flag=True,
    help="List the stored examples, as JSON lines that `learn --from` reads.",
)
@store_option
@json_option
def intents(with_examples: bool, store: str, as_json: bool) -> None:
    """List the intents, with how many examples were taught and are stored.

    \b
    edge-cll intents
    edge-cll intents --examples > examples.jsonl
    """
    with Learner(store, create=False) as learner:
        known, examples = learner.intents(), learner.examples()
    if as_json:
        rows = [asdict(intent) for intent in known]
        for row in rows if with_examples else ():
            row["examples"] = [
                example.text for example in examples if row["name"] in example.intents
            ]
        click.echo(json.dumps(rows))
    elif with_examples:
        for example in examples:
            click.echo(to_json_line(example))
    else:
        table = [("intent", "taught", "stored"), *((i.name, i.taught, i.stored) for i in known)]
        width = max(len(name) for name, _, _ in table)
        for name, taught, stored in table:
            click.echo(f"{name:<{width}}  {taught:>7}  {stored:>7}")
