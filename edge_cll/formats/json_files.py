"""JSON lines, and JSON: a list of rows, or each intent's name with a list of its sentences."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edge_cll.errors import InputError
from edge_cll.examples import Example, Origin, make_example, one_or_many
from edge_cll.formats.json_slots import NAME_KEYS, with_slots
from edge_cll.formats.lines import check_line_count, numbered_lines, read_text
from edge_cll.formats.options import INTENT_NAMES, TEXT_NAMES, FileOptions, choose_name, normalize
from edge_cll.formats.rows import BadRow, Item, Notice, RasaList, Row, check_row_count
from edge_cll.wording import quoted

RASA_KEY = "rasa_nlu_data"
_ADVICE = 'write each example as {"text": "...", "intent": "..."}'
# Keys that the exports of other tools put around their list of rows.
_WRAPPERS = ("examples", "data", "rows", "utterances")
# Each of Rasa's lists: its kind, and the keys of its name and its texts
_RASA_LISTS = {
    "entity_synonyms": ("synonym", "value", "synonyms"),
    "regex_features": ("regex", "name", "pattern"),
    "lookup_tables": ("lookup", "name", "elements"),
}
# What people call a list of all sentences, and a list of all their labels.
_TEXT_LISTS = {*TEXT_NAMES, *_WRAPPERS, "texts", "sentences", "queries", "phrases", "inputs", "x"}
_LABEL_LISTS = {*INTENT_NAMES, "categories", "class", "classes", "target", "targets", "tags", "y"}
_SPLITS = {"train", "dev", "val", "validation", "test"}
_BETWEEN_VALUES = re.compile(r"[\s,:]*")


@dataclass
class _Object:
    """A JSON object as it was written, with any key that is given twice."""

    pairs: list[tuple[str, Any]]

    def fields(self) -> dict[str, Any]:
        return {normalize(name): value for name, value in self.pairs}


_DECODER = json.JSONDecoder(object_pairs_hook=_Object)


def read_json(path: Path, text: str, options: FileOptions) -> Iterable[Item]:
    """Return the rows of a file that is either one JSON value, or one on each line."""
    document = _Document(path, text, options)
    start = len(text) - len(text.lstrip())
    first_line, _, other_lines = text[start:].partition("\n")
    # This holds even if the first line is broken, so that it is one bad row among good ones.
    has_row_a_line = first_line.startswith('{"') and re.match(r'\s*\{"', other_lines)
    if text[start] not in "{[" or (has_row_a_line and "[" not in first_line):
        return _read_lines(path, text, options)
    first, end = document.decode(start)
    more_follows = bool(text[end:].strip())
    is_row = isinstance(first, _Object) and any(
        isinstance(first.fields().get(name), str) for name in options.text_names
    )
    if "\n" not in text[start:end] and (is_row or more_follows):
        return _read_lines(path, text, options)
    if more_follows:
        raise InputError(
            f"{document.origin(end)}: more follows the JSON that ends here; "
            "put the examples in one list, or each on a line"
        )
    if is_row:
        return [_read_row(document.origin(start), first, options)]
    return document.read(start, first)


def read_with_domains(path: Path, encoding: str = "utf-8") -> Iterator[tuple[Example, str]]:
    """Yield each example of JSON lines with its `domain`, which is the file if it names none."""
    text, options = read_text(path, encoding), FileOptions()
    for origin, line in numbered_lines(path, text):
        row = _read_line(origin, line, options)
        if isinstance(row, BadRow):
            raise InputError(f"{origin}: {row.problem}")
        value = _DECODER.decode(line)
        domain = value.fields().get("domain") if isinstance(value, _Object) else None
        example = make_example(row.text, row.labels, row.correction, origin, row.slots)
        yield example, str(domain or path)


def _read_line(origin: Origin, line: str, options: FileOptions) -> Row | BadRow:
    """Return the row that one of a file's JSON lines holds."""
    if not line.startswith(("{", "[")):
        advice = f"{_ADVICE}, or add --intent NAME for plain sentences"
        return BadRow(origin, f"not a JSON object; {advice}")
    try:
        value = _DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        return BadRow(origin, _describe_invalid(error))
    return _read_row(origin, value, options)


def _read_lines(path: Path, text: str, options: FileOptions) -> Iterator[Item]:
    check_line_count(path, text)
    for origin, line in numbered_lines(path, text):
        yield _read_line(origin, line, options)


class _Document:
    """One JSON value. It is walked by position, since `json` keeps no line numbers."""

    def __init__(self, path: Path, text: str, options: FileOptions) -> None:
        self._path, self._text, self._options = path, text, options
        self._position, self._line = 0, 1

    def origin(self, position: int) -> Origin:
        """Return the line of a position. Positions must come in ascending order."""
        self._line += self._text.count("\n", self._position, position)
        self._position = position
        return Origin(str(self._path), self._line)

    def decode(self, position: int) -> tuple[Any, int]:
        """Return the value that starts at a position, and where it ends."""
        try:
            return _DECODER.raw_decode(self._text, position)
        except (ValueError, RecursionError) as error:
            origin = self.origin(getattr(error, "pos", position))
            raise InputError(f"{origin}: {_describe_invalid(error)}") from None

    def read(self, start: int, value: Any, depth: int = 0) -> Iterable[Item]:
        """Return the rows in the list or the object that starts at `start`."""
        if isinstance(value, list):
            return self._read_list(start, value)
        self._check_size(value)
        if _is_by_columns(value.fields(), self._options):
            raise InputError(
                f"{self.origin(start)}: this is a table by columns, and not a list of sentences "
                f'for each intent; {_ADVICE}, in one list, as pandas does with orient="records"'
            )
        entries = self._entries(start)
        wrapped = []
        for name, position, inner in entries:
            if normalize(name) == RASA_KEY and isinstance(inner, _Object):
                return self._read_rasa(position)
            if normalize(name) in _WRAPPERS and _holds_rows(inner):
                wrapped.append((position, inner))
            elif normalize(name) == "common_examples" and _holds_rows(inner):
                return self._read_rasa(start)
        if len(wrapped) == 1 and depth < 2:
            [(position, inner)] = wrapped
            return self.read(position, inner, depth + 1)
        return self._read_by_intent(entries)

    def _check_size(self, value: Any, depth: int = 0) -> None:
        """Refuse too many rows under an object's keys, before it is decoded again for positions."""
        lists = [inner for _, inner in value.pairs if isinstance(inner, list)]
        check_row_count(self._path, sum(map(len, lists)))
        for _, inner in value.pairs:
            if isinstance(inner, _Object) and depth == 0:
                self._check_size(inner, depth + 1)

    def _read_list(self, start: int, values: list[Any]) -> list[Item]:
        check_row_count(self._path, len(values))
        rows = [(self.origin(position), row) for position, row in self._members(start)]
        if values and _is_header(values[0], self._options):
            rows = [(origin, _under_header(values[0], row)) for origin, row in rows[1:]]
        return _read_rows(rows, self._options)

    def _read_rasa(self, start: int) -> Iterator[Item]:
        for name, position, values in self._entries(start):
            if name == "common_examples" and isinstance(values, list):
                yield from self._read_list(position, values)
            elif name in _RASA_LISTS and isinstance(values, list):
                for at, value in self._members(position):
                    yield _read_rasa_list(self.origin(at), value, *_RASA_LISTS[name])

    def _read_by_intent(self, entries: list[tuple[str, int, Any]]) -> Iterator[Item]:
        for name, start, sentences in entries:
            if not isinstance(sentences, list) or _holds_rows(sentences):
                raise InputError(
                    f"{self.origin(start)}: {quoted(name)} is not an intent with a list of "
                    f'sentences, and "text" is missing; {_ADVICE}, in one list'
                )
            for position, sentence in self._members(start):
                yield Row(self.origin(position), sentence, (name,))

    def _members(self, start: int) -> Iterator[tuple[int, Any]]:
        """Yield the positions and values in a list, or an object's keys and values in turn."""
        end = start + 1
        while between := _BETWEEN_VALUES.match(self._text, end):
            if self._text[between.end()] in "]}":
                return
            value, end = self.decode(between.end())
            yield between.end(), value

    def _entries(self, start: int) -> list[tuple[str, int, Any]]:
        """Return each key of an object, with its value's position and its value."""
        members = list(self._members(start))
        pairs = zip(members[::2], members[1::2], strict=True)
        return [(name, position, value) for (_, name), (position, value) in pairs]


def _read_rasa_list(origin: Origin, value: Any, kind: str, name_key: str, texts_key: str) -> Item:
    """Return a synonym, a lookup or a regex. A slip in it does not stop the import."""
    fields = value.fields() if isinstance(value, _Object) else {}
    name, texts = fields.get(name_key), fields.get(texts_key)
    if kind == "lookup" and isinstance(texts, str):
        return Notice(
            origin,
            f"skipped a lookup that names the file {quoted(texts)}; "
            "add it with `edge-cll slot NAME --from FILE`",
        )
    texts = one_or_many(texts)
    if not all(type(text) in (str, int, float) for text in [name, *texts]):
        return Notice(
            origin, f'skipped a {kind}: it needs text under "{name_key}" and "{texts_key}"'
        )
    return RasaList(origin, kind, str(name), [(origin, str(text)) for text in texts])


def _is_by_columns(fields: dict[str, Any], options: FileOptions) -> bool:
    """Return whether an object's keys name columns, which would otherwise be taken for intents."""
    text_keys = fields.keys() & {*_TEXT_LISTS, *options.text_names}
    label_keys = fields.keys() & {*_LABEL_LISTS, *options.intent_names}
    if {"columns", "data"} <= fields.keys():
        return True
    if any(_holds_rows(fields[name]) for name in fields.keys() & set(_WRAPPERS)):
        return False
    if text_keys and label_keys:
        return True
    columns = list(fields.values())
    if not all(
        isinstance(column, list) and column and not _holds_rows(column) for column in columns
    ):
        return False
    if fields and fields.keys() in (text_keys, label_keys):
        return True
    if len(fields) > 1 and fields.keys() <= _SPLITS:
        return True
    # Whatever they are called, columns are equally long, and one of them holds labels.
    if len(columns) < 2 or len({len(column) for column in columns}) > 1:
        return False
    return any(_looks_like_labels(fields[name], name in label_keys) for name in fields)


def _looks_like_labels(values: list[Any], named_so: bool) -> bool:
    labels = [str(value) for value in values]
    if 2 * len(set(labels)) <= len(labels):
        return True
    if any(" " in label for label in labels):
        return False
    return named_so or 2 * sum("_" in label for label in labels) >= len(labels)


def _holds_rows(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], list | _Object)
    return isinstance(value, _Object)


def _is_header(row: Any, options: FileOptions) -> bool:
    if not isinstance(row, list):
        return False
    names = {normalize(cell) for cell in row if isinstance(cell, str)}
    return not names.isdisjoint(options.text_names) and not names.isdisjoint(options.intent_names)


def _under_header(header: list[Any], row: Any) -> Any:
    if isinstance(row, list) and len(row) == len(header):
        return _Object(list(zip(map(str, header), row, strict=True)))
    return row


def _read_rows(values: Iterable[tuple[Origin, Any]], options: FileOptions) -> list[Item]:
    """Return a list's rows. A value may also be an intent with its `examples`.

    That is how `intents --json` writes them, where a sentence of two intents stands under both.
    """
    items: list[Item] = []
    shared: dict[str, tuple[int, tuple[str, ...]]] = {}
    for origin, value in values:
        fields = value.fields() if isinstance(value, _Object) else {}
        name, sentences = fields.get("intent", fields.get("name")), fields.get("examples")
        if "text" in fields or not isinstance(name, str) or not isinstance(sentences, list):
            items.append(_read_row(origin, value, options))
            continue
        corrections = {str(text) for text in one_or_many(fields.get("corrections", ()))}
        for text in sentences:
            index, labels = shared.get(str(text).strip(), (len(items), ()))
            row = Row(origin, text, (*labels, name), str(text) in corrections)
            shared[str(text).strip()] = index, row.labels
            if labels:
                items[index] = row
            else:
                items.append(row)
    return items


def _read_row(origin: Origin, value: Any, options: FileOptions) -> Row | BadRow:
    if isinstance(value, list) and len(value) == 2:
        value = _Object([(options.text_names[0], value[0]), (options.intent_names[0], value[1])])
    try:
        if not isinstance(value, _Object):
            raise InputError(f"not an object or a [text, intent] pair; {_ADVICE}")
        if len({name.strip().lower() for name, _ in value.pairs}) < len(value.pairs):
            raise InputError('a key is given twice; list several intents as "intents": ["a", "b"]')
        fields = value.fields()
        text_key = choose_name(fields, options.text_names, "--text-column")
        if text_key is None:
            raise InputError(
                f'"{options.text_names[0]}" is missing; {_ADVICE}, '
                "or name its key with --text-column"
            )
        labels = _labels(fields, options)
        if not isinstance(fields.get("correction"), bool | None):
            raise InputError('"correction" must be true or false, without quotes')
        row = Row(origin, fields[text_key], labels, bool(fields.get("correction")))
        if isinstance(shipped := fields.get("shipped"), list):  # Other tools' may be anything.
            row = row._replace(shipped=tuple(name for name in shipped if isinstance(name, str)))
        spans = {key: _as_dicts(fields[key]) for key in NAME_KEYS if key in fields}
        return with_slots(row, spans)
    except InputError as error:
        return BadRow(origin, str(error))


def _as_dicts(values: Any) -> Any:
    """Return a list with its objects as dictionaries, and any other value as it is."""
    if not isinstance(values, list):
        return values
    return [value.fields() if isinstance(value, _Object) else value for value in values]


def _labels(fields: dict[str, Any], options: FileOptions) -> tuple[str, ...]:
    label_key = choose_name(fields, options.intent_names, "--intent-column")
    if label_key is None:
        if options.allows_empty_label:
            return ()
        raise InputError(
            f'"{options.intent_names[0]}" is missing; {_ADVICE}, with "intents": [] for no intent, '
            "or name its key with --intent-column"
        )
    labels = _names(fields[label_key], options)
    if label_key == "intent" and "intents" in fields and options.intent_column is None:
        fewer, labels = sorted([labels, _names(fields["intents"], options)], key=len)
        if not set(fewer) <= set(labels):
            raise InputError('"intent" and "intents" disagree; keep one of them')
    return labels


def _names(value: Any, options: FileOptions) -> tuple[str, ...]:
    """Return a label, a list of labels or null as strings. A whole number is a label too."""
    names = []
    for name in [] if value is None else one_or_many(value):
        if type(name) not in (str, int):
            raise InputError("an intent's name must be a string; put it in quotes")
        if name != "" or not options.allows_empty_label:
            names.append(str(name).strip())
    return tuple(names)


def _describe_invalid(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return f"not valid JSON (nested too deeply); {_ADVICE}"
    return f"not valid JSON ({getattr(error, 'msg', error)}); {_ADVICE}"
