"""Try each main job on this device, with the shipped encoder and a store of its own."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter

from edge_cll.bundle.export import export, write_bundle
from edge_cll.diagnostics.samples import BATCH, EXPECTED, FEW
from edge_cll.errors import EdgeCllError
from edge_cll.examples import Example
from edge_cll.model.predict import predict
from edge_cll.paths import workshop
from edge_cll.store.store import Store
from edge_cll.teaching.create import create_store
from edge_cll.teaching.edit import undo
from edge_cll.teaching.learn import learn
from edge_cll.teaching.options import LearnOptions, choose_route

# Other CPUs tip some int8 roundings the other way.
TOLERANCE = 0.06


@dataclass(frozen=True)
class Check:
    """`problem` is None if it passed."""

    name: str
    seconds: float
    problem: str | None


def run_checks(folder: Path) -> Iterator[Check]:
    """Yield the outcome of each job, in a temporary store inside `folder`."""
    with workshop(folder) as scratch:
        steps: dict[str, Callable[[Store], object]] = {
            "create a store and teach it": _teach,
            "answer as on x86-64": _answer,
            "correct and undo": _edit,
        }
        for depth in dict.fromkeys(["adapter", choose_route(LearnOptions()).depth]):
            steps[f"SCN update ({depth})"] = partial(_train, depth=depth)
        steps["export"] = partial(_export, folder=scratch / "bundle")
        for name, step in steps.items():
            started, problem = perf_counter(), None
            try:
                # Each step opens the store anew, so it also tries what the one before has saved.
                with closing(Store(scratch.absolute() / "store.db")) as store:
                    if store.open() is None:
                        create_store(store, encoder=None, memory=None, recipe=None, saved=True)
                    step(store)
            except Exception as error:  # Whatever a device's libraries raise belongs in the report.
                problem = " ".join(str(error).split()) or type(error).__name__
            yield Check(name, perf_counter() - started, problem)


def _teach(store: Store) -> None:
    _learn(store, FEW, LearnOptions())


def _answer(store: Store) -> None:
    for text, (intents, confidence) in EXPECTED.items():
        _expect(store, text, intents, confidence)


def _edit(store: Store) -> None:
    text, (intents, confidence) = next(iter(EXPECTED.items()))
    _learn(store, [Example(text, (), correction=True)], LearnOptions())
    _expect(store, text, [])
    undo(store)
    _expect(store, text, intents, confidence)


def _train(store: Store, depth: str) -> None:
    _learn(store, BATCH, LearnOptions(method="scn", depth=depth))
    for text, (intents, _) in EXPECTED.items():
        _expect(store, text, intents)
    undo(store)


def _export(store: Store, folder: Path) -> None:
    export(store, folder, partial(write_bundle, precision="int8"))


def _learn(store: Store, examples: list[Example], options: LearnOptions) -> None:
    """Teach the examples. A warning, such as that of a dropped update, is a failure here."""
    if warnings := learn(store, examples, options).warnings:
        raise EdgeCllError(warnings[0])


def _expect(store: Store, text: str, intents: list[str], confidence: float | None = None) -> None:
    [answer] = predict(store.current(), [text])
    far = confidence is not None and abs(answer.confidence - confidence) > TOLERANCE
    if answer.intents != intents or far:
        wanted = f"{intents} at {confidence}" if far else str(intents)
        raise EdgeCllError(
            f"{text!r} gave {answer.intents} at {answer.confidence:.2f}, not {wanted}"
        )
