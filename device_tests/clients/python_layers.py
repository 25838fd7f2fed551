"""Takes the steps of the clients' drivers on a profile, so that the two can be compared."""

import tempfile
import uuid
from dataclasses import asdict
from pathlib import Path
from time import perf_counter

from edge_cll import Learner, Prediction


def play_profile(store, steps):
    """Return for each step its `result`, and the `ms` that it took. The profile is a new one."""
    with Learner(store, profile=uuid.uuid4().hex) as learner, Learner(store) as plain:
        played = []
        for name, *arguments in steps:
            started = perf_counter()
            result = (
                plain.predict(*arguments) if name == "without" else _take(learner, name, *arguments)
            )
            ms = 1000 * (perf_counter() - started)
            played.append(
                {"result": asdict(result) if type(result) is Prediction else {}, "ms": ms}
            )
        return played


def commands_of(answer):
    """Return what all clients must agree on: the intents, their slots, and what is withheld."""
    commands = [
        (command["intent"], [(slot["name"], slot["text"]) for slot in command["slots"]])
        for command in answer["commands"]
    ]
    return commands, {each["intent"] for each in answer["withheld"]}


def _take(learner, name, *arguments):
    if name == "learnFrom":
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "lines.jsonl")).write_text(arguments[0], encoding="utf-8")
            return learner.learn_from(path)
    if name == "forget" and isinstance(arguments[0], dict):
        return learner.forget(**arguments[0])
    return getattr(learner, name)(*arguments)
