"""Which method a lesson takes, and how deep an SCN update trains on this device."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from edge_cll.encoder.encoder import EncodedExample
from edge_cll.errors import EdgeCllError, InputError

METHODS = ("auto", "dckpn", "scn")
DEVICES = ("auto", "cpu", "cuda")
DEPTHS = ("auto", "full", "top", "adapter")
DEFAULT_MINUTES = 2.0
# `auto` takes SCN from this many new examples, if their intents have this many each on average.
LARGE_BATCH, LARGE_INTENT = 300, 20
# The free bytes that training in torch needs, in main memory and on a GPU.
TORCH_MEMORY, GPU_MEMORY = 2 * 2**30, 2**30
MEMORY_FILE = Path("/proc/meminfo")


@dataclass(frozen=True)
class LearnOptions:
    """How the user asked for a lesson to be learned."""

    method: str = "auto"
    device: str = "auto"
    depth: str = "auto"
    minutes: float = DEFAULT_MINUTES
    replace: bool = False

    def __post_init__(self) -> None:
        for name, allowed in (("method", METHODS), ("device", DEVICES), ("depth", DEPTHS)):
            if (value := getattr(self, name)) not in allowed:
                raise InputError(f"the {name} must be one of {', '.join(allowed)}, not {value!r}")
        if self.device == "cuda" and self.depth == "adapter":
            raise InputError("the adapter trains on the CPU; leave out --device cuda or --depth")


class Route(NamedTuple):
    """What an SCN update trains, and where."""

    depth: str  # `full`, `top` or `adapter`.
    device: str  # `cpu` or `cuda`.
    reason: str  # Why it was chosen, in words for the user.
    may_fall_back: bool = False  # Whether the adapter takes over if torch fails.

    def __str__(self) -> str:
        part = {"full": "the whole encoder", "top": "the top layers", "adapter": "an adapter"}
        where = "the GPU" if self.device == "cuda" else "the CPU"
        return f"{part[self.depth]} on {where} ({self.reason})"


def takes_scn(method: str, new: Sequence[EncodedExample]) -> bool:
    """Return whether a lesson with these `new` examples is learned by SCN."""
    if method != "auto":
        return method == "scn"
    intents = {name for row in new for name in row.example.intents}
    return bool(intents) and len(new) >= max(LARGE_BATCH, LARGE_INTENT * len(intents))


def choose_route(options: LearnOptions) -> Route:
    """Return the deepest training that the device has room for.

    Only `auto` falls back to the adapter. A depth or a GPU that was asked for, and cannot be had,
    raises an `EdgeCllError`.
    """
    if options.depth == "adapter":
        return Route("adapter", "cpu", "as asked")
    if options.depth != "auto" or options.device == "cuda":
        return _torch_route(options)
    if not has_torch():
        return Route("adapter", "cpu", "the train extra is not installed")
    if free_memory() < TORCH_MEMORY:
        return Route("adapter", "cpu", "too little memory is free for torch")
    try:
        return _torch_route(options)._replace(may_fall_back=True)
    except EdgeCllError as error:
        return Route("adapter", "cpu", str(error))


def fall_back(route: Route, error: EdgeCllError) -> Route:
    """Return the adapter's route after torch has failed on `route`, unless that was asked for."""
    if not route.may_fall_back:
        raise EdgeCllError(f"{error}; use --depth adapter, which needs no torch") from error
    return Route("adapter", "cpu", str(error))


def _torch_route(options: LearnOptions) -> Route:
    from edge_cll.training import device as devices  # It raises if torch does not load.

    device = devices.choose_device(options.device).type
    if options.depth != "auto":
        return Route(options.depth, device, "as asked")
    if device == "cpu":
        return Route("top", "cpu", "as asked" if options.device == "cpu" else "no GPU is usable")
    if options.device == "auto" and devices.free_gpu_memory() < GPU_MEMORY:
        return Route("top", "cpu", "too little of the GPU's memory is free")
    return Route("full", "cuda", "CUDA works")


def has_torch() -> bool:
    """Return whether the `train` extra is installed, without importing it."""
    return all(find_spec(package) for package in ("torch", "transformers"))


def free_memory() -> float:
    """Return the free bytes on Linux and Android. Other systems swap, and count as unlimited."""
    report = MEMORY_FILE.read_text(encoding="ascii") if MEMORY_FILE.exists() else ""
    found = re.search(r"MemAvailable:\s*(\d+) kB", report)
    return int(found[1]) * 1024 if found else float("inf")
