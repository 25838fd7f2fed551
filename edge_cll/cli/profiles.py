"""`edge-cll profiles`"""

import click

from edge_cll.cli.options import json_option, store_option
from edge_cll.cli.shell import aligned, show
from edge_cll.learner import Learner
from edge_cll.results import ProfileInfo
from edge_cll.wording import listed


@click.command()
@store_option
@json_option
def profiles(store: str, as_json: bool) -> None:
    """List the profiles, which hold each user's own examples.

    An intent is missing if a profile has examples of it, but the store has dropped or renamed it.

    \b
    edge-cll profiles
    """
    with Learner(store, create=False) as learner:
        known = learner.profiles()
    header = ("profile", "examples", "personal intents", "missing intents")
    show(known, aligned([header, *map(_row, known)], left=4), as_json)


def _row(profile: ProfileInfo) -> tuple[object, ...]:
    examples = "damaged" if profile.damaged else profile.examples
    return profile.name, examples, listed(profile.personal) or "-", listed(profile.missing) or "-"
