"""The `edge-cll` command: each subcommand parses, calls and prints."""

import atexit
import gc
from collections import UserDict
from importlib import import_module
from typing import Any

import click

from edge_cll.cli.shell import Program

# A last collection over all of numpy's objects would only delay the exit.
atexit.register(gc.freeze)

_MODULES = {
    "learn": ("learn", "correct"),
    "predict": ("predict",),
    "intents": ("intents",),
    "profiles": ("profiles",),
    "slots": ("slot", "slots"),
    "edit": ("forget", "rename", "undo", "configure"),
    "evaluate": ("evaluate",),
    "export": ("export",),
    "demo": ("demo",),
    "serve": ("serve",),
    "upgrade": ("upgrade", "backup", "restore"),
    "device": ("info", "check", "bench"),
    "distill": ("distill", "prune"),
    "meta_train": ("meta-train",),
    "train_stance": ("train-stance",),
    "train_slots": ("train-slots",),
}


class _Commands(UserDict[str, Any]):
    """From a command's name to its module's, which is imported when the command is wanted."""

    def __getitem__(self, name: str) -> Any:
        return getattr(import_module(f"{__name__}.{self.data[name]}"), name.replace("-", "_"))


@click.group(
    cls=Program,
    commands=_Commands({name: module for module, names in _MODULES.items() for name in names}),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="edge-cll")
def main() -> None:
    """An intent classifier that keeps learning on your own device.

    \b
    edge-cll learn --intent lights_on "turn on the lights" "it's too dark in here"
    edge-cll predict "switch the lamps on"
    """
