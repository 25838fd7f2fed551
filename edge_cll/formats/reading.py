"""Read users' files: pick each one's reader, check its rows, and report what is not taught."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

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
from edge_cll.formats import csv_files, json_files, lines
from edge_cll.formats.csv_header import has_labelled_header
from edge_cll.formats.listings import Listings
from edge_cll.formats.options import FileOptions, normalize
from edge_cll.formats.rows import (
    BadRow,
    Ignored,
    Item,
    Notice,
    RasaList,
    Row,
    check_row_count,
    describe_bad_rows,
    describe_lines,
)
from edge_cll.paths import PathLike, as_path
from edge_cll.results import ProfileExample
from edge_cll.wording import NO_INTENT, counted, listed, quoted

_YAML = (".yml", ".yaml")
_TABLES = (".csv", ".tsv")
_JSON = (".json", ".jsonl")
# A file's format is told from this many of its first characters.
_HEAD = 4096


def read_rows(
    paths: PathLike | Iterable[PathLike],
    intents: Intents = None,
    options: FileOptions | None = None,
) -> list[Example | Listing]:
    """Return the examples in labelled files and Rasa folders, and the lists of their slots.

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
    for path in map(as_path, one_or_many(paths)):
        items = _read_labelled(path, options) if given is None else _read_sentences(path, options)
        checked = list(_check_items(items, labels, listings))
        _warn_of_notices([item for item in checked if isinstance(item, Notice)])
        if all(isinstance(item, Ignored | Notice) for item in checked):
            is_rasa = os.path.isdir(path) or _suffix(path) in _YAML
            advice = "Rasa keeps them under `nlu:` in a .yml file" if is_rasa else "add one a line"
            raise InputError(f"{path} holds no examples; {advice}")
        _warn_of_ignored(path, [item for item in checked if isinstance(item, Ignored)])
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
            yield from _check_row(item, labels.intents_of(item))
        elif not isinstance(item, RasaList):
            yield item
        elif listings is None:
            yield Ignored(item.origin, item.kind)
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

    def intents_of(self, row: Row) -> tuple[str, ...]:
        if self._given is not None:
            return self._given
        if row.labels not in self._known:
            names = list(row.labels)
            if self._separator:
                names = [name for label in names for name in label.split(self._separator)]
            if not names:
                self._matched.update(("", normalize(NO_INTENT)))
            self._known[row.labels] = tuple(name for name in names if not self._is_none(name))
        return self._known[row.labels]

    def unmatched(self) -> list[str]:
        return [label for key, label in self._none_labels.items() if key not in self._matched]

    def _is_none(self, name: str) -> bool:
        # Rasa's `out_of_scope/other` is one response of the intent `out_of_scope`.
        parent = name.partition("/")[0] or name
        matches = {normalize(name), normalize(parent)} & self._none_labels.keys()
        self._matched |= matches
        return bool(matches)


def _read_labelled(path: Path, options: FileOptions) -> Iterable[Item]:
    if os.path.isdir(path):
        return _read_folder(path, options)
    text = lines.read_text(path, options.encoding)
    if not text.strip():
        return []
    format = _detect_format(path, text)
    if format == "JSON" or (format is None and _suffix(path) in _JSON):
        return json_files.read_json(path, text, options)
    if format == "fastText":
        return lines.read_fasttext(path, text, options)
    if format == "YAML":
        from edge_cll.formats.rasa import read_rasa  # Late, since `yaml` is slow to import.

        return read_rasa(path, text)
    return csv_files.read_table(path, text, options)


def _read_sentences(path: Path, options: FileOptions) -> Iterable[Item]:
    text = lines.read_text(path, options.encoding)
    if options.text_column is not None:
        return csv_files.read_column(path, text, options)
    format = _detect_format(path, text)
    if format or has_labelled_header(text[:_HEAD]):
        raise InputError(
            f"{path} is {format or 'a table'}, which names its own intents; "
            "leave out --intent and --none"
        )
    if _suffix(path) in _TABLES:
        return csv_files.read_column(path, text, options)
    return lines.read_plain(path, text)


def _read_folder(folder: Path, options: FileOptions) -> list[Item]:
    """Return the rows of Rasa's YAML and JSON files, and name other files that may hold some."""
    items: list[Item] = []
    unread = []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if any(part.startswith(".") for part in name.parts) or not path.is_file():
            continue
        suffix = _suffix(path)
        if suffix in _YAML or (suffix == ".json" and _mentions(path, json_files.RASA_KEY, options)):
            items += _read_labelled(path, options)
            check_row_count(folder, len(items))
        elif suffix in _JSON + _TABLES or (
            suffix == ".md" and _mentions(path, "## intent", options)
        ):
            unread.append(str(name))
    if unread:
        warn(
            f"{folder}: a folder gives only Rasa's YAML and JSON files, so it skipped "
            f"{listed(unread)}; name a file of examples in another format by itself"
        )
    return items


def _mentions(path: Path, words: str, options: FileOptions) -> bool:
    """Return whether a file starts with these words in it. One that cannot be read does not."""
    try:
        return words in lines.read_text(path, options.encoding)[:_HEAD]
    except InputError:
        return False


def _detect_format(path: Path, text: str) -> str | None:
    """Return the name of the file's format, or None for a table or plain lines."""
    head = text.lstrip()[:_HEAD]
    named_json = _suffix(path) in _JSON and head.startswith(("{", "["))
    if named_json or re.match(r'\{\s*"|\[\s*[\[{]\s*"', head):
        return "JSON"
    if _suffix(path) in _YAML or re.search(r"(?m)^nlu:\s*$", head):
        return "YAML"
    if _suffix(path) not in _TABLES and lines.FASTTEXT_LABEL.search(head):
        return "fastText"
    return None


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _warn_of_notices(notices: list[Notice]) -> None:
    origins: dict[str, list[Origin]] = defaultdict(list)
    for notice in notices:
        origins[notice.message].append(notice.origin)
    for message, places in origins.items():
        warn(f"{listed(map(str, places), 1)}: {message}")


def _warn_of_ignored(path: Path, ignored: list[Ignored]) -> None:
    # A comment's line is named, since it may have been meant as a sentence.
    if comments := [item.origin for item in ignored if item.kind == "comment"]:
        warn(f"skipped {counted(len(comments), 'comment')} ({describe_lines(comments)})")
    if kinds := Counter(item.kind for item in ignored if item.kind != "comment"):
        counts = ", ".join(f"{kind} {count:,}" for kind, count in kinds.items())
        warn(f"{path}: skipped {counted(kinds.total(), 'item')} that teach no intent ({counts})")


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
