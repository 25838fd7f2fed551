"""`edge-cll profiles`"""

import click

from edge_cll.cli.options import json_option, store_option
from edge_cll.cli.shell import aligned, show
from edge_cll.learner import Learner
from edge_cll.wording import listed


@click.command()
@store_option
@json_option
def profiles(store: str, as_json: bool) -> None:
    """List the profiles, with their own intents, and those that the base no longer has.

    \b
    edge-cll profiles
    """
    with Learner(store, create=False) as learner:
        known = learner.profiles()
    rows = [
        (each.name, each.examples, listed(each.personal) or "-", listed(each.missing) or "-")
        for each in known
    ]
    header = ("profile", "examples", "personal intents", "missing intents")
    show(known, aligned([header, *rows], left=4), as_json)
