"""`edge-cll info`, `check` and `bench`"""

from typing import TYPE_CHECKING

import click

from edge_cll.cli.options import json_option, profile_option, store_option
from edge_cll.cli.shell import aligned, show
from edge_cll.encoder.sources import DEFAULT
from edge_cll.errors import StoreNotFoundError
from edge_cll.learner import Learner
from edge_cll.paths import as_path
from edge_cll.wording import counted

if TYPE_CHECKING:
    from edge_cll.diagnostics.describing import Contents
    from edge_cll.diagnostics.devices import Device


@click.command()
@profile_option
@store_option
@json_option
def info(profile: str | None, store: str, as_json: bool) -> None:
    """Show what the store holds, and what this device can train.

    \b
    edge-cll info
    """
    from edge_cll.diagnostics.describing import Info
    from edge_cll.diagnostics.devices import describe_device

    try:
        with Learner(store, create=False, profile=profile) as learner:
            found = learner.info()
    except StoreNotFoundError:
        if profile is not None:
            raise
        found = Info(None, describe_device())
    rows = _store_rows(found.store) if found.store else [("Store", f"none yet at {store}")]
    show(found, aligned([*rows, *_device_rows(found.device)], left=2), as_json)


@click.command()
@store_option
@json_option
def check(store: str, as_json: bool) -> None:
    """Try teaching, answering, training and exporting on this device, and report.

    It works in a temporary folder beside the store, and leaves the store alone.

    \b
    edge-cll check
    """
    from edge_cll.diagnostics.devices import describe_device

    device = describe_device()
    checks = Learner.check(as_path(store).absolute().parent)
    rows = [
        (
            "FAILED" if each.problem else "ok",
            f"{each.name}: {each.problem or f'{each.seconds:.1f} s'}",
        )
        for each in checks
    ]
    show({"device": device, "checks": checks}, aligned([*_device_rows(device), *rows], 2), as_json)
    if any(each.problem for each in checks):
        raise click.ClickException("a check failed; if its line does not help, report this output")


@click.command()
@store_option
@json_option
def bench(store: str, as_json: bool) -> None:
    """Measure this device's speed.

    It works on a copy of the store, or on a small sample store if there is none.

    \b
    edge-cll bench
    """
    try:
        learner = Learner(store, create=False)
    except StoreNotFoundError:
        learner = Learner()
    with learner:
        took = learner.bench(as_path(store).absolute().parent)
    rows = [
        ("Intents, threads", f"{took.intents:,}, {took.threads}"),
        ("Cold start to the first answer", f"{took.cold_start_ms:,.0f} ms"),
        ("One query, median", f"{took.query_median_ms:.1f} ms"),
        ("One query, 99th percentile", f"{took.query_p99_ms:.1f} ms"),
        ("Throughput", f"{took.queries_per_second:,.0f} a second"),
        ("Teaching five examples, saved", f"{took.teach_ms:,.0f} ms"),
        ("Peak memory of predict", f"{took.peak_mb:.0f} MB" if took.peak_mb else "not measured"),
    ]
    show(took, aligned(rows, left=2), as_json)


def _store_rows(store: "Contents") -> list[tuple[str, str]]:
    slots = f"{store.slots:,}, with {counted(store.listed_values, 'listed value')}"
    profiles = f"{store.profiles:,}" + (f"; this is {store.profile}" if store.profile else "")
    return [
        ("Store", f"{store.path} (format {store.format}, {store.size / 1e6:.1f} MB)"),
        *([("Profiles", profiles)] if store.profiles else []),
        ("Encoder", f"{store.encoder}; SCN updates: {store.updates}"),
        ("Recipe", store.recipe),
        ("Stance", _stance(store)),
        ("Commands", _commands(store)),
        ("Intents", f"{store.intents:,}, at a threshold of {store.threshold:g}"),
        *([("Slots", slots)] if store.slots else []),
        (
            "Memory",
            f"{store.stored:,} of {store.memory:,} examples; corrections: {store.corrections:,}; "
            f"kept only as averages: {store.departed:,}",
        ),
        ("Undo", f"{store.undo[0]} (1 of {len(store.undo)})" if store.undo else "nothing"),
    ]


def _stance(store: "Contents") -> str:
    if store.reads_stance:
        return "detected, so a command that is negated or only mentioned is withheld"
    remedy = _how_to_add_head(store, "train-stance")
    return f'not detected, so a "don\'t" or a question can trigger an intent; {remedy}'


def _commands(store: "Contents") -> str:
    if store.splits_commands:
        return "split with or without a conjunction between them"
    remedy = _how_to_add_head(store, "train-slots")
    return f"no command head, so they are split only at conjunctions and punctuation; {remedy}"


def _how_to_add_head(store: "Contents", training_command: str) -> str:
    if store.encoder == DEFAULT:
        return "`edge-cll upgrade` adds it"
    return f"run `edge-cll {training_command}` on the encoder, then `edge-cll upgrade --encoder`"


def _device_rows(device: "Device") -> list[tuple[str, str]]:
    board = device.board or ("Jetson" if device.jetson else None)
    free = device.free_memory and f"{device.free_memory / 1e9:.1f} GB free"
    facts = (board, f"{device.system} {device.machine}", f"{device.cores} cores", free)
    return [
        ("Device", ", ".join(fact for fact in facts if fact)),
        ("Software", ", ".join(f"{name} {at}" for name, at in device.versions.items() if at)),
        ("CUDA", device.cuda or "none that is usable"),
        ("SCN depth", f"{device.depth}, as {device.reason}"),
    ]
