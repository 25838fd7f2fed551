"""`learn` and `correct`: encode the examples, remember them, solve the read-out, and save."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge_cll.encoder.encoder import EncodedExample, Encoder, Progress
from edge_cll.errors import InputError
from edge_cll.examples import Example, Listing, check_not_reserved
from edge_cll.formats.rows import describe_lines
from edge_cll.model.solver import solved
from edge_cll.model.state import Knowledge, Setup, Snapshot
from edge_cll.results import ProfileExample, Report
from edge_cll.store.history import changed_slots
from edge_cll.store.store import Store
from edge_cll.teaching.advice import advice
from edge_cll.teaching.memory import Lesson, check_memory, merge, remember
from edge_cll.teaching.options import LearnOptions, Route, choose_route, takes_scn
from edge_cll.teaching.reimport import Import, plan_import
from edge_cll.wording import counted, listed, quoted

# Up to this many examples keep their token vectors, so that the encoder runs over them only once.
FEW = 64


def learn(
    store: Store,
    examples: Sequence[Example],
    options: LearnOptions,
    progress: Progress | None = None,
    report: Report | None = None,
    dry_run: bool = False,
    listings: Sequence[Listing] = (),
) -> Lesson:
    """Teach the examples and lists to the store, in closed form or, for a large batch, by SCN.

    A dry run returns the lesson without saving it. It names SCN where that was asked for, but
    neither trains nor tries it.
    """
    # A GPU or a depth that cannot be had is refused before the work.
    insists = options.device == "cuda" or options.depth != "auto"
    route = choose_route(options) if insists else None
    examples = [row.plain() if isinstance(row, ProfileExample) else row for row in examples]
    start = store.current()
    check_not_reserved(start.knowledge.taught, {name for row in examples for name in row.intents})
    _check_room(start, examples, options.replace)
    batch = _Batch(examples, listings, options.replace, start)
    plan, rows = batch.prepare(start, progress)

    new = merge(plan.knowledge, rows).new
    if dry_run:
        lesson = _closed_form(start, batch)
        is_asked = bool(new) and (options.method == "scn" or insists)
        method = "scn" if is_asked and takes_scn(options.method, new) else "dckpn"
        return replace(lesson, learned=replace(lesson.learned, method=method))
    if not takes_scn(options.method, new):
        return store.change(start, lambda now: _closed_form(now, batch))
    if not new:
        return store.change(start, lambda now: _without_scn(now, batch, "it needs new examples"))
    return _learn_by_scn(store, batch, options, route, report or (lambda message: None))


def _closed_form(now: Snapshot, batch: "_Batch") -> Lesson:
    plan, rows = batch.prepare(now)
    setup = batch.setup_for(now)
    lesson = remember(now.encoder, setup, plan.knowledge, rows)
    if lesson.knowledge is not now.knowledge:
        lesson = replace(
            lesson, knowledge=solved(now.encoder, setup, lesson.knowledge, earlier=now)
        )
    return batch.finish(now, plan, lesson)


def _without_scn(now: Snapshot, batch: "_Batch", reason: str) -> Lesson:
    lesson = _closed_form(now, batch)
    warning = f"SCN's update was dropped, as {reason}; the examples are learned without it"
    return replace(lesson, warnings=[*lesson.warnings, warning])


def _learn_by_scn(
    store: Store, batch: "_Batch", options: LearnOptions, route: Route | None, report: Report
) -> Lesson:
    """Train without a lock, and then apply the update to the store as it stands by then.

    Unless the user has asked for SCN or for a `route`, it trains only where that gains.
    """
    from edge_cll.teaching.scn_course import Dropped
    from edge_cll.teaching.scn_trial import Trial
    from edge_cll.teaching.scn_update import prepare_update

    start, weights = store.trainable()
    plan, rows = batch.prepare(start)
    must_gain = options.method == "auto" and route is None
    try:
        trial = Trial(replace(start, knowledge=plan.knowledge), rows)
        if must_gain:
            trial.check_room()  # Before the choice of a route, which may have to load torch
        route = route or choose_route(options)
        update = prepare_update(trial, weights, route, options.minutes, report, must_gain)
    except Dropped as error:
        reason = str(error)
        if must_gain:
            report(f"SCN is not used, as {reason}")
            return store.change(store.current(), lambda now: _closed_form(now, batch))
        return store.change(store.current(), lambda now: _without_scn(now, batch, reason))

    def apply(now: Snapshot) -> Lesson:
        if not now.setup.encodes_as(start.setup):
            return _without_scn(now, batch, "another writer changed the encoder meanwhile")
        if now.setup.erasure != start.setup.erasure:
            reason = "it trained on examples that may since have been forgotten"
            return _without_scn(now, batch, reason)
        plan, rows = batch.prepare(now)
        return batch.finish(now, plan, update.teach(batch.setup_for(now), plan.knowledge, rows))

    return store.change(store.current(), apply)


@dataclass(frozen=True)
class _Prepared:
    snapshot: Snapshot
    plan: Import
    rows: list[EncodedExample]
    setup: Setup  # With what the batch's slots bring
    warnings: list[str]


class _Batch:
    """The examples of one call. Other writers may change the store, and its encoder, meanwhile."""

    def __init__(
        self,
        examples: Sequence[Example],
        listings: Sequence[Listing],
        replacing: bool,
        start: Snapshot,
    ) -> None:
        self._listings = listings
        self._examples, self._unreadable = split_unreadable(start.encoder, examples)
        self._replacing = replacing
        # Typed sentences are always news. Only a file may have been taught before.
        self._is_import = replacing or any(example.origin for example in examples)
        self._last: _Prepared | None = None
        self._encoded_for = start.setup
        self._encoded: dict[int, EncodedExample] = {}

    def prepare(
        self, now: Snapshot, progress: Progress | None = None
    ) -> tuple[Import, list[EncodedExample]]:
        """Return which examples are news to this state, and those examples encoded."""
        if self._last and self._last.snapshot is now:
            return self._last.plan, self._last.rows
        if self._is_import:
            plan = plan_import(now.encoder, now.knowledge, self._examples, self._replacing)
        else:
            plan = Import(now.knowledge, list(range(len(self._examples))))

        if not now.setup.encodes_as(self._encoded_for):
            self._encoded_for, self._encoded = now.setup, {}
        places = [place for place in plan.rows if not _is_needless(now, self._examples[place])]
        missing = [place for place in places if place not in self._encoded]
        examples = [self._examples[place] for place in missing]
        encoded = now.encoder.encode_examples(examples, progress, keep=len(examples) <= FEW)
        self._encoded.update(zip(missing, encoded, strict=True))
        rows = [self._encoded[place] for place in places]
        self._last = _Prepared(now, plan, rows, *self._with_slots(now))
        return plan, rows

    def setup_for(self, now: Snapshot) -> Setup:
        """Return the settings that this state is to have, with the batch's lists."""
        return self._prepared(now).setup

    def _prepared(self, now: Snapshot) -> _Prepared:
        self.prepare(now)
        assert self._last
        return self._last

    def _with_slots(self, now: Snapshot) -> tuple[Setup, list[str]]:
        if not self._listings and not any(example.slots for example in self._examples):
            return now.setup, []
        from edge_cll.teaching.slots import setup_for_lesson

        return setup_for_lesson(now, self._examples, self._listings)

    def finish(self, now: Snapshot, plan: Import, lesson: Lesson) -> Lesson:
        """Give a lesson its counts, its advice, and its name in the undo history."""
        added = max(0, lesson.learned.added - plan.again)
        before, after = now.knowledge.taught, lesson.knowledge.taught
        learned = replace(
            lesson.learned,
            added=added,
            unchanged=len(self._examples) - added - lesson.learned.changed,
            removed=plan.removed,
            new_intents=tuple(name for name in after if name not in before),
            unreadable=len(self._unreadable),
        )
        warnings = describe_unreadable(self._unreadable, after) + lesson.warnings
        prepared = self._prepared(now)
        warnings += prepared.warnings
        lists = changed_slots(now.setup, prepared.setup)
        learned = replace(learned, lists=tuple(lists))
        if lesson.knowledge is now.knowledge and not lists:
            return replace(lesson, learned=learned, warnings=warnings)
        if prepared.setup is not now.setup:
            lesson = replace(lesson, setup=lesson.setup or prepared.setup)
        if lesson.knowledge is now.knowledge:
            lesson = replace(lesson, knowledge=_under_new_types(now, prepared.setup))
            action = f"updating the {'slots' if len(lists) > 1 else 'slot'} {listed(lists)}"
            return replace(lesson, learned=learned, warnings=warnings, action=action)
        rows = prepared.rows
        action = describe_lesson(self._examples)
        solved_state = replace(now, knowledge=lesson.knowledge)
        condensed = {row.ids for row in rows} - {row.ids for row in lesson.knowledge.stored}
        return replace(
            lesson,
            knowledge=plan.noted(lesson.knowledge),
            learned=replace(learned, condensed=min(len(condensed), added)),
            warnings=plan.warnings + warnings + advice(before, solved_state),
            action=action + (" by SCN" if learned.method == "scn" else ""),
        )


def _under_new_types(now: Snapshot, setup: Setup) -> Knowledge:
    """Solve again if a list has changed a marked slot's type, which the tagger starts from."""
    if all(own.type == setup.slots.get(name, own).type for name, own in now.slots.items()):
        return now.knowledge
    return solved(now.encoder, setup, now.knowledge, earlier=now)


def describe_lesson(examples: Sequence[Example]) -> str:
    """Return what `undo` calls the teaching of these examples."""
    if len(examples) == 1 and examples[0].correction:
        return f"correcting {quoted(examples[0].text)}"
    names = dict.fromkeys(name for example in examples for name in example.intents)
    return f"learning {counted(len(examples), 'example')} of {listed(names) or 'no intent'}"


def _is_needless(now: Snapshot, example: Example) -> bool:
    """Tell whether it is a file's row of no intent that is unreadable, and so no intent already."""
    is_filed_as_none = example.origin is not None and not example.intents
    return is_filed_as_none and not now.encoder.tokenize(example.text).known


def split_unreadable(
    encoder: Encoder, examples: Sequence[Example]
) -> tuple[list[Example], list[Example]]:
    """Return the examples to teach, and the rows of files in which the encoder knows no word.

    A file that is mostly such rows is refused. A typed sentence is left for the encoder to refuse.
    """
    readable, unreadable = [], []
    for example in examples:
        if example.origin and example.intents and not encoder.tokenize(example.text).known:
            unreadable.append(example)
        else:
            readable.append(example)
    sizes = Counter(example.origin.file for example in examples if example.origin)
    lost = Counter(example.origin.file for example in unreadable if example.origin)
    for example in unreadable:
        if example.origin and 2 * lost[example.origin.file] > sizes[example.origin.file]:
            file = example.origin.file
            raise InputError(
                f"{example.origin}: the encoder knows no word of {quoted(example.text)}, nor of "
                f"most of the file ({lost[file]:,} of {counted(sizes[file], 'row')}); for "
                "other languages, create a store with a multilingual --encoder"
            )
    return readable, unreadable


def describe_unreadable(rows: Sequence[Example], taught: Collection[str]) -> list[str]:
    """Return a warning about the rows that were skipped, if there are any."""
    if not rows:
        return []
    lines = describe_lines([row.origin for row in rows if row.origin])
    warning = (
        f"skipped {counted(len(rows), 'row')} in which the encoder knows no word, "
        f"such as {quoted(rows[0].text)} ({lines})"
    )
    if missing := {name for row in rows for name in row.intents if name not in taught}:
        warning += f"; that leaves no example of {listed(sorted(missing))}"
    return [warning]


def _check_room(now: Snapshot, examples: Sequence[Example], replacing: bool) -> None:
    """Refuse more intents than the memory can hold, without tokenizing a large file.

    `remember` checks again, after the encoding.
    """
    names = {name for example in examples for name in example.intents}
    knowledge, memory = now.knowledge, now.setup.memory
    if len(names | knowledge.taught.keys()) <= memory:
        return
    if len(names) <= memory:
        # The file may be known under intents that were renamed since, or may replace some.
        plan = plan_import(now.encoder, knowledge, examples, replacing)
        knowledge, examples = plan.knowledge, [examples[place] for place in plan.rows]
    # What counts is a row of each intent, and those that may relabel an intent's last example.
    stored = {_letters(row.example.text) for row in knowledge.stored}
    sample = list({example.intents: example for example in examples}.values())
    if stored and len(names) <= memory:
        sample += [example for example in examples if _letters(example.text) in stored]
    no_vector = np.empty(0)
    rows = [EncodedExample(row, now.encoder.tokenize(row.text).ids, no_vector) for row in sample]
    merged = merge(knowledge, rows)
    check_memory(merged.taught, [*merged.old, *merged.new], memory)


def _letters(text: str) -> str:
    """Return what two spellings of one sentence have in common: letters and digits, in ASCII."""
    return re.sub("[^a-z0-9]+", "", unicodedata.normalize("NFKD", text).casefold())
