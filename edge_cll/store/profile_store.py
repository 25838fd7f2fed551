"""A store as one profile sees it: the base, with that profile fitted on top."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from edge_cll.encoder.tokens import TokenIds
from edge_cll.errors import InputError, warn
from edge_cll.forks import delaying_forks
from edge_cll.model.layers.snapshot import LayeredSnapshot
from edge_cll.model.slots.definition import Definition
from edge_cll.model.state import Change, Snapshot
from edge_cll.store.failures import UnreadableStoreError
from edge_cll.store.profiles import Profile, profile_names, read_profile, write_profile
from edge_cll.store.records import Records
from edge_cll.store.store import Result, Store
from edge_cll.wording import listed, quoted


class LaidSlot(NamedTuple):
    """A profile's slot, laid over the base's. It is built again only if its `sources` change."""

    sources: tuple[object, ...]
    definition: Definition
    warnings: list[str]
    problem: str | None = None  # Why the base's definition stands in its place


@dataclass(frozen=True)
class Fitted:
    """A profile on a base, with the `snapshot` that answers for the two."""

    base: Snapshot
    profile: Profile
    snapshot: Snapshot
    slots: Mapping[str, LaidSlot]

    def ids(self, text: str) -> TokenIds:
        """Return the token ids that identify a sentence, without tokenising a fitted one again."""
        known = self.snapshot.tokens if isinstance(self.snapshot, LayeredSnapshot) else {}
        return (known.get(text) or self.base.encoder.tokenize(text)).ids

    def is_of(self, base: Snapshot, profile: Profile) -> bool:
        """Tell whether it was fitted from this state of the store."""
        return self.base.revision == base.revision and self.profile.revision == profile.revision


@dataclass(frozen=True, kw_only=True)
class ProfileChange:
    """A profile's next state, for its store to save."""

    after: Fitted  # The very object that went in, if nothing changes
    warnings: list[str] = field(default_factory=list)
    final: bool = False  # Leaves no removed text in the file


AnyChange = TypeVar("AnyChange", bound=ProfileChange)
Fit = Callable[[Snapshot, Profile, Fitted | None], Fitted]


class ProfileStore(Store):
    """A store whose `current` and `read` answer for the profile `name`, as `fit` makes it.

    A profile has a revision of its own, so writing it makes no one read the base again.
    """

    def __init__(self, path: Path | None, name: str, fit: Fit) -> None:
        super().__init__(path)
        self.name = name
        self._fit = fit
        self._fit_lock = threading.Lock()
        self._profile = Profile()  # As it was last read or written
        self._fitted: Fitted | None = None
        self._told_of: Fitted | None = None
        self._told: set[str] = set()

    def current(self) -> Snapshot:
        return self.fitted().snapshot

    def read(self, more: Callable[[Records], Result]) -> tuple[Snapshot, Result]:
        now, result = self.read_fitted(more)
        return now.snapshot, result

    def fitted(self) -> Fitted:
        """Return the present state, and warn once of what the base no longer has."""
        return self._tell(self._undamaged(self._present()))

    def read_fitted(self, more: Callable[[Records], Result]) -> tuple[Fitted, Result]:
        """Return the latest state, and what `more` reads from the store of that very state."""
        base, (profile, result) = super().read(
            lambda records: (self._read_profile(records), more(records))
        )
        return self._tell(self._undamaged(self._fitted_on(base, profile))), result

    def check_exists(self) -> None:
        """Refuse a profile that the store lacks, and suggest one that it has."""
        if self._profile.revision is None:
            _, names = super().read(lambda records: profile_names(records.tables))
            close = _closest(self.name, names)
            hint = f"did you mean {quoted(close)}?" if close else "`edge-cll profiles` lists them"
            raise InputError(f"there is no profile {quoted(self.name)}; {hint}")

    def change_profile(
        self, make: Callable[[Fitted], AnyChange], discards: bool = False
    ) -> AnyChange:
        """Save, in one transaction, what `make` makes of the latest state, and return that.

        It is tried before the store is locked, and again under the lock only if someone else has
        written the profile or the base since. A damaged profile is refused, unless the change
        `discards` all of it.
        """

        def made_of(now: Fitted) -> AnyChange:
            return make(now if discards else self._undamaged(now))

        before = self._present()
        with delaying_forks():
            change = made_of(before)
        if change.after is before:
            self._tell(before)
            return change
        with self._holding_writer():
            with self._transaction(write=True, create=before.base.revision is None) as base:
                if base.revision is None:  # The profile's first lesson creates the store.
                    base = self._write(base, Change(knowledge=base.knowledge))
                profile = self._read_profile(self._writer)
                if not before.is_of(base, profile):
                    before = self._fit(base, profile, change.after)
                    change = made_of(before)
                warnings = self._write_profile(before.profile, change)
            self._adopt(base)
            with self._reader_lock:
                self._profile, self._fitted, self._stamp = change.after.profile, change.after, None
        warn(*warnings)
        self._tell(change.after)
        return change

    def _refresh(self) -> None:
        super()._refresh()
        self._profile = self._read_profile(self._reader)

    def _read_profile(self, records: Records) -> Profile:
        return read_profile(records.tables, self.name, self._profile)

    def _write_profile(self, before: Profile, change: ProfileChange) -> list[str]:
        """Write the change, and return a warning if it starts a profile that looks like a typo."""
        tables, after = self._writer.tables, change.after.profile
        if after is before:
            return []
        tables.migrate()
        close = None if before.revision else _closest(self.name, profile_names(tables))
        write_profile(tables, self.name, after)
        if change.final:
            tables.rewrite("profiles")
            tables.rewrite("checks")  # It names each profile.
        if not close or _digits(close) != _digits(self.name):  # `user1` and `user2` are no slip.
            return []
        return [
            f"the new profile {quoted(self.name)} is spelled almost like {quoted(close)}; "
            "if that is a typo, `edge-cll forget --profile NAME --all` removes it"
        ]

    def _present(self) -> Fitted:
        base = super().current()
        return self._fitted_on(base, self._profile)

    def _fitted_on(self, base: Snapshot, profile: Profile) -> Fitted:
        fitted = self._fitted
        if fitted and fitted.is_of(base, profile):
            return fitted
        with delaying_forks(), self._fit_lock:
            fitted = self._fitted  # Another thread may have done the work meanwhile.
            if not (fitted and fitted.is_of(base, profile)):
                fitted = self._fitted = self._fit(base, profile, fitted)
            return fitted

    def _undamaged(self, now: Fitted) -> Fitted:
        if now.profile.damage:
            raise UnreadableStoreError(
                f"the profile {quoted(self.name)} does not load ({now.profile.damage}); the rest "
                f"of {self.path} can still be used; remove the profile with `edge-cll forget "
                "--profile NAME --all`, or put a backup in place with `edge-cll restore FILE`"
            )
        return now

    def _tell(self, now: Fitted) -> Fitted:
        """Warn once of each missing intent, each threshold without one, and each unusable slot."""
        if now is self._told_of:
            return now
        missing = now.profile.missing(now.base.knowledge.taught)
        problems = [own.problem for own in now.slots.values() if own.problem]
        known = {*now.base.knowledge.taught, *now.profile.intents}
        problems += [
            f"the profile's threshold for {quoted(name)} has no effect, since that intent is gone; "
            "if it was renamed, `configure` its new name; `--reset` removes the old threshold"
            for name in now.profile.thresholds
            if name not in known
        ]
        with delaying_forks(), self._reader_lock:
            told, self._told, self._told_of = self._told, {*missing, *problems}, now
        if news := [name for name in missing if name not in told]:
            warn(
                f"the store no longer has {listed(news)}, so the profile {quoted(self.name)} does "
                f"not answer {'it' if len(news) == 1 else 'them'}; the profile's examples are "
                "kept, so `rename` or `forget` them with --profile, or teach the name again"
            )
        warn(*(problem for problem in problems if problem not in told))
        return now


def _closest(name: str, names: list[str]) -> str | None:
    """Return the one of `names` that `name` may be a slip for, in any case."""
    from difflib import get_close_matches

    folded = {other.casefold(): other for other in names}
    close = get_close_matches(name.casefold(), folded, 1, 0.65)
    return folded[close[0]] if close else None


def _digits(name: str) -> list[str]:
    return [letter for letter in name if letter.isdigit()]
