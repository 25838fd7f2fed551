"""Read users' files: check the rows that their readers yield, and report what is not taught."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from edge_cll import markup
from edge_cll.errors import InputError, warn
from edge_cll.examples import (
    Example,
    Intents,
    Listing,
    Origin,
    intent_names,
    make_example,
    one_or_many,
)
from edge_cll.formats import sources
from edge_cll.formats.listings import Listings
from edge_cll.formats.options import FileOptions, normalize
from edge_cll.formats.rows import (
    UNKNOWN_ORIGIN,
    BadRow,
    Ignored,
    Item,
    Notice,
    RasaList,
    Row,
    describe_bad_rows,
    describe_lines,
)
from edge_cll.paths import PathLike, as_path
from edge_cll.results import ProfileExample
from edge_cll.wording import NO_INTENT, counted, listed, quoted


def read_rows(
    paths: PathLike | Iterable[PathLike],
    intents: Intents = None,
    options: FileOptions | None = None,
) -> list[Example | Listing]:
    """Return the examples in labelled files and folders, and the lists of their slots.

    With `intents` (empty for "no intent"), the files hold plain sentences of those. One error
    names the bad rows of all the files, unless the options say to skip them.
    """
    return _read(paths, intents, options or FileOptions(), Listings())


def read_examples(
    paths: PathLike | Iterable[PathLike],
    intents: Intents = None,
    options: FileOptions | None = None,
) -> list[Example]:
    """Return the examples that `read_rows` does. Lists are skipped, and a warning counts them."""
    rows = _read(paths, intents, options or FileOptions(), None)
    return [row for row in rows if isinstance(row, Example)]


def _read(
    paths: PathLike | Iterable[PathLike],
    intents: Intents,
    options: FileOptions,
    listings: Listings | None,
) -> list[Example | Listing]:
    given = None if intents is None else intent_names(intents)
    labels = _Labels(options, given)
    rows: list[Example | Listing] = []
    bad_rows: list[BadRow] = []
    files = map(as_path, one_or_many(paths))
    if given is None:
        found = sources.read_labelled(files, options)
    else:
        found = (sources.read_sentences(path, options) for path in files)
    for name, items, advice in found:
        checked = list(_check_items(items, labels, listings))
        _warn_of_notices([item for item in checked if isinstance(item, Notice)])
        if all(isinstance(item, Ignored | Notice) for item in checked):
            raise InputError(f"{name} holds no examples; {advice}")
        _warn_of_ignored(name, [item for item in checked if isinstance(item, Ignored)])
        rows += [item for item in checked if isinstance(item, Example | Listing)]
        bad_rows += [item for item in checked if isinstance(item, BadRow)]
    _report_bad_rows(bad_rows, can_skip=bool(rows), skip=options.skip_bad_rows)
    for label in labels.unmatched():
        warn(f"--none-label {quoted(label)} matches no row; check how the files spell it")
    return rows


def _check_items(
    items: Iterable[Item], labels: "_Labels", listings: Listings | None
) -> Iterator[Example | Listing | BadRow | Ignored | Notice]:
    """Yield what the readers' rows and lists turn out to be, and their other items as they are."""
    for item in items:
        if isinstance(item, Row):
            yield from _check_row(item, labels.intents_of(item.labels))
        elif isinstance(item, Example):
            intents = labels.intents_of(item.intents)
            yield replace(item, intents=intents, slots=item.slots if intents else ())
        elif not isinstance(item, RasaList | Listing):
            yield item
        elif listings is None:
            kind = item.kind if isinstance(item, RasaList) else "list"
            yield Ignored(item.origin or UNKNOWN_ORIGIN, kind)
        elif isinstance(item, Listing):
            yield from listings.limit(item)
        else:
            yield from listings.convert(item)


def _check_row(row: Row, intents: tuple[str, ...]) -> Iterator[Example | BadRow | Notice]:
    try:
        example = make_example(row.text, intents, row.correction, row.origin, row.slots)
        shipped = [unicodedata.normalize("NFC", name.strip()) for name in row.shipped]
        yield ProfileExample.of(example, shipped) if row.shipped else example
    except InputError as error:
        yield BadRow(row.origin, str(error).removeprefix(f"{row.origin}: "))
        return
    if row.notice:
        yield Notice(row.origin, row.notice)
    if row.slots is None and "{" in row.text and markup.parse(row.text).has_roles:
        yield Notice(row.origin, markup.ROLES_DROPPED)


class _Labels:
    """Turns rows' labels into intents, and remembers which labels of no intent it has met."""

    def __init__(self, options: FileOptions, given: tuple[str, ...] | None) -> None:
        self._given = given  # The intents of every row, where the files have plain sentences
        self._separator = options.separator
        self._none_labels = {normalize(label): label for label in options.none_labels}
        self._matched: set[str] = set()
        self._known: dict[tuple[str, ...], tuple[str, ...]] = {}

    def intents_of(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        if self._given is not None:
            return self._given
        if labels not in self._known:
            names = list(labels)
            if self._separator:
                names = [name for label in names for name in label.split(self._separator)]
            if not names:
                self._matched.update(("", normalize(NO_INTENT)))
            self._known[labels] = tuple(name for name in names if not self._is_none(name))
        return self._known[labels]

    def unmatched(self) -> list[str]:
        return [label for key, label in self._none_labels.items() if key not in self._matched]

    def _is_none(self, name: str) -> bool:
        # Rasa's `out_of_scope/other` is one response of the intent `out_of_scope`.
        parent = name.partition("/")[0] or name
        matches = {normalize(name), normalize(parent)} & self._none_labels.keys()
        self._matched |= matches
        return bool(matches)


def _warn_of_notices(notices: list[Notice]) -> None:
    origins: dict[str, list[Origin]] = defaultdict(list)
    for notice in notices:
        origins[notice.message].append(notice.origin)
    for message, places in origins.items():
        warn(f"{listed(map(str, places), 1)}: {message}")


def _warn_of_ignored(name: str, ignored: list[Ignored]) -> None:
    # A comment's line is named, since it may have been meant as a sentence.
    if comments := [item.origin for item in ignored if item.kind == "comment"]:
        warn(f"skipped {counted(len(comments), 'comment')} ({describe_lines(comments)})")
    if kinds := Counter(item.kind for item in ignored if item.kind != "comment"):
        counts = ", ".join(f"{kind} {count:,}" for kind, count in kinds.items())
        warn(f"{name}: skipped {counted(kinds.total(), 'item')} with no intent to teach ({counts})")


def _report_bad_rows(bad_rows: list[BadRow], *, can_skip: bool, skip: bool) -> None:
    """Raise one error for all the bad rows, or warn that they are skipped."""
    if not bad_rows:
        return
    problems = describe_bad_rows(bad_rows)
    count = counted(len(bad_rows), "bad row")
    if skip and can_skip:
        warn(f"skipped {count}", *problems)
        return
    message = ". ".join(problems)
    if len(bad_rows) > 1:
        message = f"{count}. {message}"
    if can_skip:
        message += ". To go on with the good rows, pass --skip-bad-rows"
    raise InputError(message)
