"""Takes steps with a personal layer in the Java client. Tests and the benchmark share it.

A step is a call as JavaScript names it, and then its arguments: ["learn", intent, texts],
["correct", text, intent], ["forget", {"intent": name}], ["predict", text, options]. Others are:

- ["open", bundle, file], and ["reopen", bundle] with the same file. Both close what was open.
- ["threads", lists of steps, apart]: a thread for each list, with its own Classifier if `apart`.
"""

import json
import os
import subprocess
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from device_tests.clients import HERE, QUIET

QUICK_START = "-XX:TieredStopAtLevel=1"  # A short run does not repay the optimising compiler.


def play(java, bundle, steps, *, personal=True):
    """Return for each step its `result` or its `error`, and the `ms` that it took in the client.

    The layer is a fresh one, or none if `personal` is false, or else the file at that path.
    """
    if personal is True:
        personal = Path(tempfile.mkdtemp(dir=java.folder)) / "layer.jsonl"
    with Player(java) as player, ExitStack() as stack:
        player.call("open", bundle, personal or None)
        if any(step[0] == "without" for step in steps):  # As in play.js
            plain = stack.enter_context(Player(java))
            plain.call("open", bundle, None)
        return [
            plain.take("predict", *step[1:]) if step[0] == "without" else player.take(*step)
            for step in steps
        ]


@cache
def command(java, program):
    """Return the words that start one of the programs in this folder."""
    start, *words = java._compile(HERE / f"{program}.java", java._library)
    return [start, QUICK_START, *words]


def as_line(step):
    return json.dumps(step, default=os.fspath) + "\n"


class Player:
    """A JVM that takes one step at a time. `wrapper` is a command to start it under."""

    def __init__(self, java, wrapper=()):
        self.process = subprocess.Popen(
            [*wrapper, *command(java, "Play")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | QUIET,
            encoding="utf-8",
        )
        self.opened = None  # The bundle and the file of an "open" that no later step has undone

    def send(self, *step):
        self.process.stdin.write(as_line(step))
        self.process.stdin.flush()

    def receive(self):
        if line := self.process.stdout.readline():
            return json.loads(line)
        raise EOFError(f"Java has ended with the status {self.process.wait()}")

    def take(self, *step):
        self.send(*step)
        outcome = self.receive()
        if step[0] in ("open", "reopen", "close"):
            self.opened = step[1:] if step[0] == "open" and "result" in outcome else None
        return outcome

    def call(self, *step):
        """Return a step's result, or raise a `RuntimeError` with Java's exception."""
        outcome = self.take(*step)
        if "error" in outcome:
            raise RuntimeError(outcome["error"])
        return outcome["result"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()
