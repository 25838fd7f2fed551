"""The changes that a `Learner` makes, to a whole store or to one profile in it.

The two editors have the same methods, which take checked arguments and issue the warnings. Each
imports its work when it is called, so that a first answer does not wait for that.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from edge_cll.encoder.encoder import Progress
from edge_cll.errors import warn
from edge_cll.examples import Example, Listing
from edge_cll.results import Configuration, Forgotten, Learned, Report
from edge_cll.store.store import Store
from edge_cll.teaching.options import LearnOptions

if TYPE_CHECKING:
    from edge_cll.store.profile_store import ProfileStore
    from edge_cll.teaching.slots import SlotEdit

Confirm = Callable[[list[str]], bool]
Names = Sequence[str]


class StoreEditor(NamedTuple):
    """Changes a store's own intents, which are the base of its profiles."""

    store: Store

    def learn(
        self,
        examples: Sequence[Example],
        listings: Sequence[Listing],
        options: LearnOptions,
        progress: Progress | None,
        report: Report | None,
        dry_run: bool,
    ) -> Learned:
        from edge_cll.teaching.learn import learn

        lesson = learn(self.store, examples, options, progress, report, dry_run, listings)
        warn(*lesson.warnings)
        return lesson.learned

    def forget(
        self, texts: Names, intents: Names, slots: Names, purge: bool, confirm: Confirm
    ) -> Forgotten:
        from edge_cll.teaching.forget import forget

        done = forget(self.store, texts, intents, slots, purge, confirm)
        warn(*done.warnings)
        return done.forgotten

    def rename(self, old: str, new: str, merge: bool) -> None:
        from edge_cll.teaching.edit import rename

        warn(*rename(self.store, old, new, merge).warnings)

    def define_slot(self, name: str, edit: "SlotEdit") -> None:
        from edge_cll.teaching.slots import define_slot

        warn(*define_slot(self.store, name, edit).warnings)

    def undo(self) -> str:
        from edge_cll.teaching.edit import undo

        return undo(self.store)

    def configure(
        self, threshold: float | None, memory: int | None, intents: Names, reset: bool
    ) -> Configuration:
        from edge_cll.teaching.edit import configure

        if threshold is not None or memory is not None or reset:
            warn(*configure(self.store, threshold, memory, intents, reset).warnings)
        now = self.store.current()
        return Configuration(now.threshold, now.setup.memory, now.thresholds)

    def examples(self) -> list[Example]:
        return [replace(row.example, origin=None) for row in self.store.current().knowledge.stored]


class ProfileEditor(NamedTuple):
    """Changes one person's layer. Nothing here trains, or costs more than it was asked to."""

    store: "ProfileStore"

    def learn(
        self,
        examples: Sequence[Example],
        listings: Sequence[Listing],
        options: LearnOptions,
        progress: Progress | None,
        report: Report | None,
        dry_run: bool,
    ) -> Learned:
        from edge_cll.teaching.profiles.learn import learn

        lesson = learn(self.store, examples, options, progress, dry_run, listings)
        warn(*lesson.warnings)
        return lesson.learned

    def forget(
        self, texts: Names, intents: Names, slots: Names, purge: bool, confirm: Confirm
    ) -> Forgotten:
        from edge_cll.teaching.profiles.forget import forget

        return forget(self.store, texts, intents, slots).forgotten

    def rename(self, old: str, new: str, merge: bool) -> None:
        from edge_cll.teaching.profiles.edit import rename

        warn(*rename(self.store, old, new).warnings)

    def define_slot(self, name: str, edit: "SlotEdit") -> None:
        from edge_cll.teaching.profiles.edit import define_slot

        warn(*define_slot(self.store, name, edit).warnings)

    def undo(self) -> str:
        from edge_cll.teaching.profiles.edit import undo

        return undo(self.store)

    def configure(
        self, threshold: float | None, memory: int | None, intents: Names, reset: bool
    ) -> Configuration:
        from edge_cll.teaching.profiles.edit import configure, settings

        warn(*configure(self.store, threshold, memory, intents, reset).warnings)
        return settings(self.store.fitted())

    def examples(self) -> list[Example]:
        return list(self.store.fitted().profile.examples)
