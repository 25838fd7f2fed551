"""`Learner`, the public interface.

Each method checks its arguments and calls one function. Most import that when they are called, so
that a first answer does not wait for code that it has no use for.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from edge_cll.arguments import (
    as_clock,
    as_encoder,
    as_example,
    as_memory,
    as_minutes,
    as_profile,
    as_threshold,
    as_values,
    check_export,
    check_forgetting,
)
from edge_cll.encoder.encoder import Progress
from edge_cll.errors import InputError, StoreNotFoundError, warn
from edge_cll.examples import (
    Example,
    Intents,
    Listing,
    check_name,
    check_slot_name,
    check_text,
    intent_names,
    make_example,
    one_or_many,
)
from edge_cll.model.predict import nearest_examples, predict
from edge_cll.model.settings import check_recipe
from edge_cll.model.state import Setup
from edge_cll.paths import PathLike, as_path
from edge_cll.results import (
    Configuration,
    Exported,
    Forgotten,
    Intent,
    Learned,
    Neighbour,
    Prediction,
    ProfileInfo,
    Report,
    SlotInfo,
    Upgraded,
)
from edge_cll.store.store import Store
from edge_cll.teaching.editors import Confirm, ProfileEditor, StoreEditor
from edge_cll.teaching.options import DEFAULT_MINUTES, LearnOptions

if TYPE_CHECKING:
    from edge_cll.diagnostics.checking import Check
    from edge_cll.diagnostics.describing import Info
    from edge_cll.diagnostics.timing import Timings
    from edge_cll.evaluation.metrics import Evaluation
    from edge_cll.store.profile_store import ProfileStore

Rows = Iterable[tuple[str, Intents] | Example | Listing]


class Learner:
    """An intent classifier and its store. A call that returns has been saved.

    `path` is the store's file, which is created unless `create` is false; with no path the learner
    lives in memory. `memory` (how many examples are kept as text), `encoder` (a folder or a hub
    name) and `recipe` (`paper` for the papers' methods as published) apply when the store is
    created. `restore_from` is a backup to `restore` first, for a store that is too damaged to open.
    Threads may share a learner, and processes a store.

    With `profile`, the learner teaches and edits that person's layer, and leaves the rest of the
    store, its base, as it is. A new name starts empty, unless `create` is false.
    """

    _created_by_first_lesson = False
    _always_starts_profile = False  # Even if `create` is false

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        memory: int | None = None,
        encoder: PathLike | None = None,
        create: bool = True,
        restore_from: PathLike | None = None,
        profile: str | None = None,
        recipe: str | None = None,
    ) -> None:
        memory, encoder = as_memory(memory), as_encoder(encoder)
        check_recipe(recipe)
        store = None if path is None else as_path(path).absolute()
        self._profile = None if profile is None else _open_profile(store, as_profile(profile))
        self._store = self._profile or Store(store)
        self._editor = ProfileEditor(self._profile) if self._profile else StoreEditor(self._store)
        try:
            if memory is not None:
                self._refuse_in_profile(
                    "a new store's memory", "set the profile's with `configure`"
                )
            if restore_from is not None:
                self.restore(restore_from)
            if snapshot := self._store.open():
                warn(*_ignored_settings(snapshot.setup, memory, encoder, recipe))
                if self._profile and not (create or self._always_starts_profile):
                    self._profile.check_exists()
            elif store and not create:
                raise StoreNotFoundError(
                    f"there is no store at {store}; teach an intent first, or check the path"
                )
            else:
                from edge_cll.teaching.create import create_store

                create_store(
                    self._store, encoder, memory, recipe, not self._created_by_first_lesson
                )
        except BaseException:
            self.close()
            raise

    def learn(
        self,
        intent: Intents,
        texts: str | Iterable[str],
        *,
        progress: Progress | None = None,
        method: str = "auto",
        device: str = "auto",
        depth: str = "auto",
        minutes: float = DEFAULT_MINUTES,
        report: Report | None = None,
        replace: bool = False,
        dry_run: bool = False,
    ) -> Learned:
        """Teach sentences of one intent, of a list of intents, or (with None) of no intent.

        Mark a slot as in `wake me in [an hour](duration)`. The keywords are those of `learn_many`.
        """
        names = intent_names(intent)
        return self.learn_many(
            [(text, names) for text in one_or_many(texts)],
            progress=progress,
            method=method,
            device=device,
            depth=depth,
            minutes=minutes,
            report=report,
            replace=replace,
            dry_run=dry_run,
        )

    def learn_many(
        self,
        rows: Rows,
        *,
        progress: Progress | None = None,
        method: str = "auto",
        device: str = "auto",
        depth: str = "auto",
        minutes: float = DEFAULT_MINUTES,
        report: Report | None = None,
        replace: bool = False,
        dry_run: bool = False,
    ) -> Learned:
        """Teach `(text, intent)` pairs: all of them or, on an error, none.

        `progress(done, total)` is called as the rows are encoded. `method` is `dckpn`, `scn`, or
        `auto`, which takes SCN for a large batch. SCN trains to `depth` on `device` for at most
        `minutes`, and gives `report` a line of text as it goes. With `replace`, the rows' intents
        lose their other examples, but for corrections. A `dry_run` gives the same result and
        warnings, and changes nothing.
        """
        options = LearnOptions(method, device, depth, as_minutes(minutes), replace)
        given = one_or_many(rows)
        examples = [as_example(row) for row in given if not isinstance(row, Listing)]
        listings = [row for row in given if isinstance(row, Listing)]
        if not given:
            raise InputError("there are no examples to learn; give at least one sentence")
        return self._editor.learn(examples, listings, options, progress, report, dry_run)

    def learn_from(
        self,
        paths: PathLike | Iterable[PathLike],
        intent: Intents = None,
        *,
        encoding: str = "utf-8",
        text_column: str | int | None = None,
        intent_column: str | int | None = None,
        none_label: str | Sequence[str] | None = None,
        separator: str | None = None,
        skip_bad_rows: bool = False,
        progress: Progress | None = None,
        method: str = "auto",
        device: str = "auto",
        depth: str = "auto",
        minutes: float = DEFAULT_MINUTES,
        report: Report | None = None,
        replace: bool = False,
        dry_run: bool = False,
    ) -> Learned:
        """Teach files of examples or, with `intent` (`[]` for no intent), of plain lines.

        A column is a name or, in a table, a number from 1. Rows labelled `none_label` (one label
        or a list) are no intent, and `separator` parts several intents in one label. With
        `skip_bad_rows`, bad rows are a warning. The other keywords are those of `learn_many`.
        """
        from edge_cll.formats.options import FileOptions
        from edge_cll.formats.reading import read_rows

        options = FileOptions(
            encoding, text_column, intent_column, none_label, separator, skip_bad_rows
        )
        return self.learn_many(
            read_rows(paths, intent, options),
            progress=progress,
            method=method,
            device=device,
            depth=depth,
            minutes=minutes,
            report=report,
            replace=replace,
            dry_run=dry_run,
        )

    def correct(self, text: str, intent: Intents) -> Learned:
        """Make this sentence's answer `intent` (None for no intent), and keep it so."""
        learned = self.learn_many([make_example(text, intent, correction=True)], method="dckpn")
        warn(*(f"{name} is a new intent; `undo` takes it back" for name in learned.new_intents))
        return learned

    def forget(
        self,
        texts: str | Iterable[str] = (),
        *,
        intent: Intents = None,
        slot: str | Iterable[str] = (),
        purge: bool = False,
        confirm: Confirm | None = None,
        all: bool = False,
    ) -> Forgotten:
        """Remove these examples, whole intents and slots for good. It empties the undo history.

        `purge` also drops what SCN trained. `confirm` is told beforehand what that costs, or
        rebuilding an intent, and may decline by returning false. Without it, each is a warning.
        `all` removes a whole profile.
        """
        checked, names = [check_text(text) for text in one_or_many(texts)], intent_names(intent)
        slots = list(dict.fromkeys(map(check_slot_name, one_or_many(slot or ()))))
        if purge:
            self._refuse_in_profile("--purge")
        check_forgetting(bool(checked or names or slots or purge), all, self._profile is not None)
        if all and self._profile:
            from edge_cll.teaching.profiles.forget import forget_all

            return forget_all(self._profile).forgotten
        return self._editor.forget(checked, names, slots, purge, confirm or _warn_of)

    def rename(self, old: str, new: str, *, merge: bool = False) -> None:
        """Give an intent another name, which may be an existing one only with `merge`.

        A profile moves its own examples of the intent, to any name.
        """
        self._editor.rename(check_name(old), check_name(new), merge)

    def define_slot(
        self,
        name: str,
        *,
        type: str | None = None,
        values: Iterable[str] | Mapping[str, Iterable[str]] | None = None,
        closed: bool = False,
        patterns: str | Iterable[str] | None = None,
        add: bool = False,
    ) -> SlotInfo:
        """Give a slot a `type`, a list of `values`, or regular expressions that its values match.

        `values` may map each value to its synonyms. What is None stays as it is, and the rest is
        replaced or, with `add`, added to. A `closed` slot is filled only from its list or patterns.
        """
        from edge_cll.teaching.slots import SlotEdit, describe_slots

        name = check_slot_name(name)
        regexes = None if patterns is None else [check_text(each) for each in one_or_many(patterns)]
        edit = SlotEdit(type, as_values(values), regexes, bool(closed), bool(add))
        self._editor.define_slot(name, edit)
        return describe_slots(self._store.current(), [name])[0]

    def undo(self) -> str:
        """Take back the last lesson, correction, rename or change to a slot, and say which."""
        return self._editor.undo()

    def configure(
        self,
        *,
        threshold: float | None = None,
        memory: int | None = None,
        intent: Intents = None,
        reset: bool = False,
    ) -> Configuration:
        """Set the threshold or the size of the memory, and return the store's settings.

        With `intent`, the threshold is that intent's own. `reset` removes a threshold again.
        """
        names = intent_names(intent)
        if reset and threshold is not None:
            raise InputError("a threshold cannot be both set and reset; give one or the other")
        if names and threshold is None and not reset:
            raise InputError("an intent has no setting but its threshold; give one, or reset it")
        return self._editor.configure(as_threshold(threshold), as_memory(memory), names, reset)

    def predict(
        self,
        text: str,
        *,
        threshold: float | None = None,
        only: Intents = None,
        now: datetime | str | None = None,
    ) -> Prediction:
        """Answer one utterance.

        An intent is chosen only if its score reaches `threshold`, or a threshold of its own; 0
        turns rejection off for the others. `only` names the intents to choose from. Slots' times
        and dates are counted from `now`, or else from the clock.
        """
        return self.predict_many([text], threshold=threshold, only=only, now=now)[0]

    def predict_many(
        self,
        texts: Iterable[str],
        *,
        threshold: float | None = None,
        only: Intents = None,
        now: datetime | str | None = None,
    ) -> list[Prediction]:
        """Answer each utterance exactly as `predict` would."""
        threshold = as_threshold(threshold)
        checked = [check_text(text) for text in one_or_many(texts)]
        names = None if only is None else intent_names(only)
        return predict(self._store.current(), checked, threshold, names, as_clock(now))

    def explain(self, text: str) -> list[Neighbour]:
        """Return the three stored examples most like `text`, nearest first."""
        return nearest_examples(self._store.current(), check_text(text))

    def evaluate(
        self,
        rows: PathLike | Iterable[PathLike] | Rows | None = None,
        *,
        threshold: float | None = None,
        report: PathLike | None = None,
        progress: Progress | None = None,
        encoding: str = "utf-8",
        text_column: str | int | None = None,
        intent_column: str | int | None = None,
        none_label: str | Sequence[str] | None = None,
        separator: str | None = None,
        skip_bad_rows: bool = False,
    ) -> "Evaluation":
        """Score files or `(text, intent)` pairs or, with neither, the stored examples in folds.

        `report` is a web page to write. The keywords for files are those of `learn_from`.
        """
        from edge_cll.evaluation.evaluate import evaluate
        from edge_cll.formats.options import FileOptions
        from edge_cll.formats.reading import read_examples

        options = FileOptions(
            encoding, text_column, intent_column, none_label, separator, skip_bad_rows
        )
        examples = None
        if rows is None:
            self._refuse_in_profile("cross-validation", "give a file of labelled sentences")
        else:
            given = one_or_many(rows)
            paths = [row for row in given if not isinstance(row, tuple | list | Example)]
            examples = read_examples(paths, None, options) if paths else []
            examples += [
                as_example(row) for row in given if isinstance(row, tuple | list | Example)
            ]
        page = None if report is None else as_path(report)
        threshold, snapshot = as_threshold(threshold), self._store.current()
        profile = self._profile.name if self._profile else None
        return evaluate(snapshot, examples, threshold, page, progress, self._store.path, profile)

    def intents(self) -> list[Intent]:
        """Return the intents, by name."""
        knowledge = self._store.current().knowledge
        stored = Counter(name for row in knowledge.stored for name in row.example.intents)
        return [
            Intent(name, count, stored[name]) for name, count in sorted(knowledge.taught.items())
        ]

    def slots(self) -> list[SlotInfo]:
        """Return the slots that are marked or defined, by name."""
        from edge_cll.teaching.slots import describe_slots, slot_names

        now = self._store.current()
        return describe_slots(now, sorted(slot_names(now)))

    def examples(self) -> list[Example]:
        """Return the stored examples, oldest first. `learn_many` takes them as they are.

        A profile gives only its own, each with the `shipped` intents that came from the base.
        """
        return self._editor.examples()

    def profiles(self) -> list[ProfileInfo]:
        """Return the store's profiles, by name."""
        from edge_cll.store.profiles import describe_profiles

        return self._store.read(describe_profiles)[1]

    def save_examples(self, path: PathLike) -> None:
        """Write the stored examples to a .jsonl, .csv or .tsv file that `learn_from` reads."""
        from edge_cll.formats.writing import write_examples

        write_examples(self.examples(), as_path(path))

    def export(
        self, folder: PathLike, *, format: str = "bundle", precision: str | None = None
    ) -> Exported:
        """Write a `bundle` that answers as this learner does, or its encoder alone for `optimum`.

        A bundle's `precision` is `int8`, or `float` in standard operators. `folder` must be new,
        empty or an earlier export.
        """
        if format == "optimum":
            self._refuse_in_profile("--format optimum, which is the encoder alone,")
        check_export(format, precision)
        from edge_cll.bundle.export import export, write_bundle

        if format == "optimum":
            from edge_cll.training.optimum import write_optimum

            return export(self._store, as_path(folder), write_optimum)
        write = partial(write_bundle, precision=precision or "int8")
        return export(self._store, as_path(folder), write)

    def backup(self, path: PathLike) -> None:
        """Copy the whole store, with every profile, to a new file, even while others teach it."""
        self._store.backup(as_path(path).absolute())

    def restore(self, path: PathLike) -> None:
        """Check the backup or other store at `path`, and replace this store with a copy of it."""
        self._refuse_in_profile("`restore`")
        self._store.restore(as_path(path).absolute())

    def upgrade(
        self,
        encoder: PathLike | None = None,
        *,
        confirm: Confirm | None = None,
    ) -> Upgraded:
        """Move to the shipped encoder, or to `encoder`, and leave a backup beside the store.

        `confirm` is told beforehand what cannot be carried over, and may decline by returning
        false. Without it, each loss is a warning.
        """
        from edge_cll.teaching.upgrade import upgrade

        self._refuse_in_profile("`upgrade`")
        return upgrade(self._store, as_encoder(encoder), confirm or _warn_of)

    def info(self) -> "Info":
        """Return what the store holds, and what this device can train."""
        from edge_cll.diagnostics.describing import describe

        return describe(self._store)

    def bench(self, folder: PathLike | None = None) -> "Timings":
        """Time this device on a copy of the store, made in `folder` or else beside the store."""
        from edge_cll.diagnostics.timing import bench

        if folder is not None:
            return bench(self._store, as_path(folder))
        if self._store.path is None:
            raise InputError("this Learner has no file; give `bench` a folder to work in")
        return bench(self._store, self._store.path.parent)

    @classmethod
    def check(cls, folder: PathLike) -> "list[Check]":
        """Try each main job on this device, with a temporary store in `folder`."""
        from edge_cll.diagnostics.checking import run_checks

        return list(run_checks(as_path(folder)))

    def close(self) -> None:
        """Close the store's file."""
        self._store.close()

    def __enter__(self) -> "Learner":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _refuse_in_profile(self, what: str, advice: str = "leave out the profile") -> None:
        if self._profile:
            raise InputError(f"{what} is for the whole store, and not for a profile; {advice}")


def _open_profile(path: Path | None, name: str) -> "ProfileStore":
    from edge_cll.store.profile_store import ProfileStore
    from edge_cll.teaching.profiles.fitting import fit

    return ProfileStore(path, name, fit)


def _warn_of(losses: list[str]) -> bool:
    warn(*losses)
    return True


def _ignored_settings(
    setup: Setup, memory: int | None, encoder: str | None, recipe: str | None
) -> list[str]:
    settings = (
        ("memory", memory, setup.memory, "configure"),
        ("encoder", encoder, setup.encoder, "upgrade"),
    )
    warnings = [
        f"the store keeps its {name} ({kept}); `edge-cll {verb} --{name} {asked}` changes it"
        for name, asked, kept, verb in settings
        if asked not in (None, kept)
    ]
    if recipe not in (None, setup.recipe):
        warnings.append(
            f"the store keeps its recipe ({setup.recipe}); only a new one takes another"
        )
    return warnings
