"""A profile's undo history. As in the base's, a step tells the state before by the state after."""

import json
from dataclasses import replace
from typing import Any

from edge_cll.errors import InputError
from edge_cll.results import ProfileExample
from edge_cll.store.history import before_renaming, count_to_keep
from edge_cll.store.profiles import OwnSlot, Profile, ProfileStep, example_fields, example_from


def with_step(
    action: str,
    before: Profile,
    after: Profile,
    memory: int,
    renamed: tuple[str, str] | None = None,
) -> Profile:
    """Return `after` with a step that leads back to `before`, and without its outdated steps."""
    places = {example: place for place, example in enumerate(after.examples)}
    examples = [places[row] if row in places else example_fields(row) for row in before.examples]
    changed = [name for name, own in after.slots.items() if own is not before.slots.get(name)]
    record: dict[str, Any] = {
        "examples": examples,
        "slots": {name: before.slots.get(name) for name in changed},
    }
    if renamed:
        earlier = {name: before.thresholds.get(name) for name in renamed}
        record["thresholds"] = [earlier, renamed[1], after.thresholds.get(renamed[1])]
    sentences = sum(isinstance(row, list) for row in examples)
    steps = (ProfileStep(action, sentences, json.dumps(record)), *before.history)
    costs = [(len(step.record), step.sentences) for step in steps]
    return replace(after, history=steps[: count_to_keep(costs, memory)])


def stepped_back(profile: Profile) -> Profile:
    """Return the profile as it was before its last step. Settings made since then stay."""
    if not profile.history:
        raise InputError(
            "there is nothing to undo in this profile; its history holds its last lessons, "
            "corrections, renames and changes to slots, and `forget` empties it"
        )
    record = json.loads(profile.history[0].record)
    examples = tuple(
        profile.examples[row] if isinstance(row, int) else example_from(row)
        for row in record["examples"]
    )
    earlier = {name: own and OwnSlot(*own) for name, own in record["slots"].items()}
    slots = {name: own for name, own in {**profile.slots, **earlier}.items() if own}
    thresholds = profile.thresholds
    if "thresholds" in record:
        thresholds = before_renaming(thresholds, *record["thresholds"])
    return replace(
        profile, examples=examples, slots=slots, thresholds=thresholds, history=profile.history[1:]
    )


def past_examples(profile: Profile) -> list[ProfileExample]:
    """Return the examples that the history holds in full."""
    rows = (row for step in profile.history for row in json.loads(step.record)["examples"])
    return [example_from(row) for row in rows if isinstance(row, list)]
