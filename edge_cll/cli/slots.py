"""`edge-cll slot` and `edge-cll slots`"""

import click

from edge_cll.cli.options import PATH, encoding_option, json_option, profile_option, store_option
from edge_cll.cli.shell import aligned, show, show_saved
from edge_cll.formats.value_lists import parse_value, read_values
from edge_cll.learner import Learner
from edge_cll.model.slots.definition import TYPES
from edge_cll.results import SlotInfo
from edge_cll.wording import counted, listed


@click.command()
@click.argument("name")
@click.option("--type", type=click.Choice(TYPES), help="What kind of value the slot gives.")
@click.option(
    "--value",
    "lines",
    metavar="VALUE[=SYNONYM,...]",
    multiple=True,
    help="A value of the list, with any synonyms. Can be repeated.",
)
@click.option(
    "--from",
    "files",
    metavar="FILE",
    type=PATH,
    multiple=True,
    help="A file with one such value a line. Can be repeated.",
)
@click.option(
    "--regex",
    "patterns",
    metavar="PATTERN",
    multiple=True,
    help="A regular expression that values match. Can be repeated.",
)
@click.option("--closed", is_flag=True, help="Fill the slot only with what is listed or matches.")
@click.option("--open", "opened", is_flag=True, help="Fill it with other words too, as at first.")
@click.option("--add", is_flag=True, help="Add to the list and the patterns; do not replace them.")
@click.option("--clear", is_flag=True, help="Empty the list and the patterns first.")
@encoding_option
@profile_option
@store_option
@json_option
def slot(
    name: str,
    type: str | None,
    lines: tuple[str, ...],
    files: tuple[str, ...],
    patterns: tuple[str, ...],
    closed: bool,
    opened: bool,
    add: bool,
    clear: bool,
    encoding: str,
    profile: str | None,
    store: str,
    as_json: bool,
) -> None:
    """Give a slot a type, or a list of values. Nothing has to be taught again.

    \b
    edge-cll slot room --value kitchen --value "hallway=hall,corridor" --from rooms.txt
    edge-cll slot room --add --value attic
    edge-cll slot level --type number
    """
    if (add and clear) or (opened and (closed or add)):
        raise click.UsageError("Give --add without --clear, and --open without --closed or --add.")
    # Only a new list opens a closed slot unasked.
    keeps = add or not (lines or files or patterns or clear or opened)
    values: dict[str, list[str]] = {}
    for value, synonyms in (*map(parse_value, lines), *read_values(files, encoding).items()):
        values.setdefault(value, []).extend(synonyms)
    with Learner(store, profile=profile) as learner:
        now = learner.define_slot(
            name,
            type=type,
            values=values if lines or files or clear else None,
            patterns=patterns if patterns or clear else None,
            closed=closed,
            add=keeps,
        )
    show_saved(now, f"{now.name} is a slot of the type {now.type}, with {_listing(now)}.", as_json)


@click.command()
@profile_option
@store_option
@json_option
def slots(profile: str | None, store: str, as_json: bool) -> None:
    """List the slots, with their types and the intents that have them.

    With --json, the lists' values are given too.

    \b
    edge-cll slots
    """
    with Learner(store, create=False, profile=profile) as learner:
        known = learner.slots()
    rows = [(each.name, each.type, _listing(each), listed(each.intents) or "-") for each in known]
    show(known, aligned([("slot", "type", "list", "intents"), *rows], left=4), as_json)


def _listing(slot: SlotInfo) -> str:
    sizes = ((len(slot.values), "value"), (len(slot.patterns), "pattern"))
    parts = " and ".join(counted(*size) for size in sizes if size[0])
    return f"{'a closed' if slot.closed else 'an open'} list of {parts}" if parts else "no list"
