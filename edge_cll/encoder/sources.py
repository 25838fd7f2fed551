"""Where an encoder's files are: shipped, in a user's folder, or on the hub."""

import os
import re
from functools import cache
from pathlib import Path

from edge_cll.encoder.pipeline import list_modules
from edge_cll.errors import EncoderError

DEFAULT = "default"
INT8_FILE = "model.int8.safetensors"
COUNTER_FILE = "count.safetensors"
STANCE_FILE = "stance.safetensors"
COMMAND_FILE = "commands.safetensors"
SLOT_FILE = "slots.safetensors"
SPELLING_FILE = "spelling.txt"
FLOAT_FILE = "model.safetensors"


def models_folder() -> Path:
    """Return the shipped models' folder: in the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "models" if (package / "models").is_dir() else package.parent / "models"


def background_sentences() -> list[str]:
    """Return everyday sentences that have no intent until someone teaches otherwise."""
    return (models_folder() / "background.txt").read_text(encoding="utf-8").splitlines()


def locate(name: str) -> Path:
    """Return the folder of `default`, of a path, or of a hub model written as `owner/model`."""
    if name == DEFAULT:
        return models_folder() / "encoder"
    path = Path(os.path.expanduser(name))
    if path.is_dir():
        return path
    # What lies under a local folder is a mistyped path, and its name must not reach the network.
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or path.parent.is_dir():
        raise EncoderError(
            f"no encoder folder at {name}; give a folder, or a hub name with its owner, "
            "such as sentence-transformers/all-MiniLM-L6-v2"
        )
    return _download(name)


@cache
def _download(name: str) -> Path:
    """Return the folder of a hub model, with only the files that edge-cll reads."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import snapshot_download  # Late, since it is slow to import.

    try:
        # The settings come first, since they say in which folders the weights are.
        small_files = ["*.json", COUNTER_FILE, STANCE_FILE, COMMAND_FILE, SLOT_FILE, SPELLING_FILE]
        folder = Path(snapshot_download(name, allow_patterns=small_files))
        weights = [INT8_FILE]
        for module in list_modules(folder):
            inside = module.folder.relative_to(folder)
            weights += [(inside / file).as_posix() for file in (FLOAT_FILE, "vocab.txt")]
        return Path(snapshot_download(name, allow_patterns=small_files + weights))
    except EncoderError:
        raise
    except Exception as error:  # The hub's errors have no common base across its versions.
        raise EncoderError(
            f"{name} is no folder, and cannot be downloaded ({type(error).__name__}); "
            "check the name and the connection"
        ) from error
