"""The public verbs."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf
from numbers import Integral, Real
from typing import Any, cast

from edge_cll.answering import answer, neighbours
from edge_cll.encoder import Progress
from edge_cll.errors import EdgeCllWarning, InputError, StoreNotFoundError
from edge_cll.examples import Example, Intents, check_text, intent_names, make_example, one_or_many
from edge_cll.formats.reading import PathLike, as_path, read_examples
from edge_cll.founding import DEFAULT_MEMORY, MAX_MEMORY, foundation
from edge_cll.lessons import give_lesson
from edge_cll.network.folder import DEFAULT
from edge_cll.replica import Replica
from edge_cll.results import Exported, Intent, Learned, Neighbour, Prediction, Upgraded
from edge_cll.routing import DEFAULT_MINUTES, Wishes
from edge_cll.state import Base
from edge_cll.updating import Report
from edge_cll.upgrading import move_store


class Learner:
    """An intent classifier and its store. A call that returns has been saved.

    `path` is the store's file, which is created unless `create` is false; with no path the learner
    lives in memory. `memory` (how many examples are kept as text) and `encoder` (a folder or a hub
    name) apply when the store is created. Threads may share a learner, and processes a store.
    """

    _created_by_first_lesson = False

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        memory: int | None = None,
        encoder: PathLike | None = None,
        create: bool = True,
    ) -> None:
        if memory is not None and not _is_number(memory, Integral, 1, MAX_MEMORY):
            raise InputError(
                f"memory must be a whole number from 1 to {MAX_MEMORY:,}, not {memory!r}"
            )
        encoder = _encoder_name(encoder)
        store = None if path is None else as_path(path).absolute()
        self._replica = Replica(store)
        try:
            if snapshot := self._replica.open():
                for message in _ignored_settings(snapshot.base, memory, encoder):
                    warnings.warn(message, EdgeCllWarning, stacklevel=2)
            elif store and not create:
                raise StoreNotFoundError(
                    f"there is no store at {store}; teach an intent first, or check the path"
                )
            else:
                self._replica.found(foundation(encoder or DEFAULT), int(memory or DEFAULT_MEMORY))
                if not self._created_by_first_lesson:
                    give_lesson(self._replica, [], Wishes())
        except BaseException:
            self.close()
            raise

    def learn(self, intent: Intents, texts: str | Iterable[str], **how: Any) -> Learned:
        """Teach sentences of one intent, of a list of intents, or (with None) of no intent.

        It takes the keywords of `learn_many`.
        """
        names = intent_names(intent)
        return self._learn(((text, names) for text in one_or_many(texts)), **how)

    def learn_many(
        self,
        rows: Iterable[tuple[str, Intents] | Example],
        *,
        progress: Progress | None = None,
        method: str = "auto",
        device: str = "auto",
        depth: str = "auto",
        minutes: float = DEFAULT_MINUTES,
        report: Report | None = None,
    ) -> Learned:
        """Teach `(text, intent)` pairs: all of them or, on an error, none.

        `progress(done, total)` is called as the rows are encoded. `method` is `dckpn`, `scn`, or
        `auto`, which takes SCN for a large batch. SCN trains to `depth` on `device` for at most
        `minutes`, and gives `report` a line of text as it goes.
        """
        return self._learn(one_or_many(rows), progress, method, device, depth, minutes, report)

    def learn_from(
        self,
        paths: PathLike | Iterable[PathLike],
        intent: Intents = None,
        *,
        encoding: str = "utf-8",
        **how: Any,
    ) -> Learned:
        """Teach files of JSON lines or, with `intent` (`[]` for no intent), of plain lines.

        It takes the keywords of `learn_many`.
        """
        names = None if intent is None else intent_names(intent)
        files = (read_examples(path, names, encoding) for path in one_or_many(paths))
        return self._learn((example for file in files for example in file), **how)

    def predict(
        self, text: str, *, threshold: float | None = None, only: Intents = None
    ) -> Prediction:
        """Answer one utterance.

        An intent is chosen only if its score reaches `threshold`; 0 turns rejection off. `only`
        names the intents to choose from.
        """
        return self.predict_many([text], threshold=threshold, only=only)[0]

    def predict_many(
        self, texts: Iterable[str], *, threshold: float | None = None, only: Intents = None
    ) -> list[Prediction]:
        """Answer each utterance exactly as `predict` would."""
        if threshold is not None and not _is_number(threshold, Real, 0, 1):
            raise InputError(f"the threshold must be a number from 0 to 1, not {threshold!r}")
        checked = [check_text(text) for text in one_or_many(texts)]
        names = None if only is None else intent_names(only)
        snapshot = self._replica.current()
        return answer(
            snapshot.encoder, snapshot.base, snapshot.knowledge, checked, threshold, names
        )

    def explain(self, text: str) -> list[Neighbour]:
        """The three stored examples most like `text`, nearest first."""
        snapshot = self._replica.current()
        return neighbours(snapshot.encoder, snapshot.knowledge, check_text(text))

    def intents(self) -> list[Intent]:
        """The intents, by name."""
        knowledge = self._replica.current().knowledge
        stored = Counter(name for row in knowledge.stored for name in row.example.intents)
        return [
            Intent(name, count, stored[name]) for name, count in sorted(knowledge.taught.items())
        ]

    def examples(self) -> list[Example]:
        """The stored examples, oldest first. `learn_many` takes them as they are."""
        return [
            replace(row.example, origin=None) for row in self._replica.current().knowledge.stored
        ]

    def export(
        self, folder: PathLike, *, format: str = "bundle", precision: str | None = None
    ) -> Exported:
        """Write a `bundle` that answers as this learner does, or its encoder alone for `optimum`.

        A bundle's `precision` is `int8`, or `float` in standard operators. `folder` must be new,
        empty or an earlier export.
        """
        from edge_cll.exporting import export  # Late, since no query needs it.

        return export(self._replica, as_path(folder), format, precision)

    def backup(self, path: PathLike) -> None:
        """Copy the whole store to a new file, even while others teach it."""
        self._replica.backup(as_path(path).absolute())

    def upgrade(
        self,
        encoder: PathLike | None = None,
        *,
        confirm: Callable[[list[str]], bool] | None = None,
    ) -> Upgraded:
        """Move to the shipped encoder, or to `encoder`, and leave a backup beside the store.

        `confirm` is told beforehand what cannot be carried over, and may decline by returning
        false. Without it, each loss is a warning.
        """
        return move_store(self._replica, _encoder_name(encoder), confirm or _warn_of)

    def close(self) -> None:
        self._replica.close()

    def __enter__(self) -> "Learner":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _learn(
        self,
        rows: Iterable[Any],
        progress: Progress | None = None,
        method: str = "auto",
        device: str = "auto",
        depth: str = "auto",
        minutes: float = DEFAULT_MINUTES,
        report: Report | None = None,
    ) -> Learned:
        if not _is_number(minutes, Real, 0, inf) or not minutes:
            raise InputError(f"minutes must be a number above 0, not {minutes!r}")
        wishes = Wishes(method, device, depth, float(minutes))
        examples = [_as_example(row) for row in rows]
        if not examples:
            raise InputError("there are no examples to learn; give at least one sentence")
        lesson = give_lesson(self._replica, examples, wishes, progress, report)
        for message in lesson.warnings:
            warnings.warn(message, EdgeCllWarning, stacklevel=3)
        return lesson.learned


def _warn_of(losses: list[str]) -> bool:
    for message in losses:
        warnings.warn(message, EdgeCllWarning, stacklevel=4)
    return True


def _encoder_name(encoder: PathLike | None) -> str | None:
    if encoder is None:
        return None
    as_path(encoder)
    return os.fspath(encoder)


def _as_example(row: Any) -> Example:
    if isinstance(row, Example):
        return make_example(row.text, row.intents, row.correction, row.origin)
    if not isinstance(row, tuple | list) or len(row) != 2:
        raise InputError(f"each row must be a (text, intent) pair, not {repr(row)[:60]}")
    return make_example(*row)


def _is_number(value: Any, kind: type, least: float, most: float) -> bool:
    return (
        isinstance(value, kind)
        and not isinstance(value, bool)
        and least <= cast(Any, value) <= most
    )


def _ignored_settings(base: Base, memory: int | None, encoder: str | None) -> list[str]:
    settings = (("memory", memory, base.memory), ("encoder", encoder, base.encoder))
    return [
        f"the store keeps its {name} ({kept}): {asked} would apply only to a new store"
        for name, asked, kept in settings
        if asked not in (None, kept)
    ]
