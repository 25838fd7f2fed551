"""`edge-cll forget`, `rename`, `undo` and `configure`"""

import click

from edge_cll.arguments import MAX_MEMORY
from edge_cll.cli.options import (
    complete_intent,
    intent_option,
    json_option,
    profile_option,
    store_option,
    threshold_option,
    yes_option,
)
from edge_cll.cli.shell import agreed, show, show_saved
from edge_cll.learner import Learner
from edge_cll.wording import counted, listed


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@intent_option("--intent", "names", "A whole intent, with all its examples. Can be repeated.")
@click.option(
    "--slot",
    "slots",
    metavar="NAME",
    multiple=True,
    help="A slot's list, and its marks in the examples. Can be repeated.",
)
@click.option("--purge", is_flag=True, help="Also undo all training of the encoder.")
@click.option(
    "--all", "everything", is_flag=True, help="Remove the whole profile that --profile names."
)
@yes_option
@profile_option
@store_option
@json_option
def forget(
    texts: tuple[str, ...],
    names: tuple[str, ...],
    slots: tuple[str, ...],
    purge: bool,
    everything: bool,
    yes: bool,
    profile: str | None,
    store: str,
    as_json: bool,
) -> None:
    """Remove examples, an intent, a slot or a profile for good. It empties the undo history.

    \b
    edge-cll forget "call my therapist"
    edge-cll forget --intent coffee --purge
    edge-cll forget --slot contact
    edge-cll forget --profile anna --all
    """
    if texts and names:
        raise click.UsageError("Give sentences, or --intent for a whole intent, not both.")
    if everything and (profile is None or texts or names or slots or purge):
        raise click.UsageError("Give --all with --profile NAME, and with nothing else to forget.")
    if not (texts or names or slots or purge or everything):
        raise click.UsageError("Give sentences to forget, --intent NAME or --slot NAME.")
    with Learner(store, create=False, profile=profile) as learner:
        done = learner.forget(
            texts,
            intent=names,
            slot=slots,
            purge=purge,
            confirm=lambda costs: agreed(costs, "Go on, with no way back?", yes, False),
            all=everything,
        )
    if everything:
        contents = f", with its {counted(done.examples, 'example')}" if done.examples else ""
        show_saved(done, f"Removed the profile {profile}{contents}.", as_json)
        return
    summary = []
    if texts or names:
        summary.append(f"Forgot {counted(done.examples, 'example')}.")
    if done.intents:
        summary.append(f"Removed {listed(done.intents)}.")
    if done.slots:
        summary.append(f"Removed the slot {listed(done.slots)}.")
    if purge:
        summary.append("Dropped SCN's training." if done.purged else "SCN has trained nothing.")
    show_saved(done, " ".join(summary), as_json)


@click.command()
@click.argument("old", shell_complete=complete_intent)
@click.argument("new", shell_complete=complete_intent)
@click.option("--merge", is_flag=True, help="If NEW already exists, join the two intents.")
@profile_option
@store_option
@json_option
def rename(old: str, new: str, merge: bool, profile: str | None, store: str, as_json: bool) -> None:
    """Give an intent another name.

    \b
    edge-cll rename lamp_on lights_on --merge
    """
    with Learner(store, create=False, profile=profile) as learner:
        learner.rename(old, new, merge=merge)
    show_saved({"old": old, "new": new}, f"{old} is now {new}.", as_json)


@click.command()
@profile_option
@store_option
@json_option
def undo(profile: str | None, store: str, as_json: bool) -> None:
    """Take back the last learn, correction, rename or change to a slot. Repeat it to go further.

    \b
    edge-cll undo
    """
    with Learner(store, create=False, profile=profile) as learner:
        action = learner.undo()
    show_saved({"undone": action}, f"Took back {action}.", as_json)


@click.command()
@threshold_option(
    "The score that an intent needs to be chosen, in `predict`, `evaluate` and `export`."
)
@click.option(
    "--memory",
    type=click.IntRange(1, MAX_MEMORY),
    metavar="N",
    help="How many examples the store keeps as text. Lowering it cannot be undone.",
)
@intent_option("--intent", "names", "Set the threshold of this intent alone. Can be repeated.")
@click.option(
    "--reset",
    is_flag=True,
    help="Put the store's threshold back to its default, or remove that of --intent.",
)
@profile_option
@store_option
@json_option
def configure(
    threshold: float | None,
    memory: int | None,
    names: tuple[str, ...],
    reset: bool,
    profile: str | None,
    store: str,
    as_json: bool,
) -> None:
    """Set or show the store's thresholds and the size of its memory.

    \b
    edge-cll configure --threshold 0.6
    edge-cll configure --intent door_unlock --threshold 0.9
    edge-cll configure --memory 2000
    """
    sets_threshold = threshold is not None
    if reset and sets_threshold:
        raise click.UsageError("Give --threshold or --reset, not both.")
    if names and not (sets_threshold or reset):
        raise click.UsageError("Give --intent with --threshold SCORE or --reset.")
    with Learner(store, create=False, profile=profile) as learner:
        now = learner.configure(threshold=threshold, memory=memory, intent=names, reset=reset)
    lines = [f"The threshold is {now.threshold:g}, and the memory is {now.memory:,}."]
    lines += [f"The threshold of {name} is {own:g}." for name, own in now.thresholds.items()]
    if sets_threshold or reset or memory is not None:
        show_saved(now, "\n".join(lines), as_json)
    else:
        show(now, "\n".join(lines), as_json)
