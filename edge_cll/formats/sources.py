"""Open the files, folders and zips that a user names, and hand each file to its reader."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from edge_cll.errors import InputError
from edge_cll.formats import csv_files, json_files, lines
from edge_cll.formats.csv_header import has_labelled_header
from edge_cll.formats.detection import (
    HEAD,
    JSON,
    REFUSED,
    TABLES,
    YAML,
    Format,
    describe_refusal,
    detect_format,
    suffix,
)
from edge_cll.formats.folders import File, Files, ZippedFiles
from edge_cll.formats.options import FileOptions
from edge_cll.formats.rows import Ignored, Item, check_row_count
from edge_cll.formats.searching import search_folder
from edge_cll.wording import listed

# `home-assistant:en` names the built-in sentences of a language.
_PACKAGED = "home-assistant:"
_LEAVE_OUT = "leave out --intent and --none"
_LINE_ADVICE = "add one a line"
_RASA_ADVICE = "Rasa keeps them under `nlu:` in a .yml file"
_FOLDER_ADVICE = (
    "name a Rasa project, Home Assistant's custom_sentences, an Alexa skill, a Dialogflow ES "
    f"export or a Snips data set ({_RASA_ADVICE})"
)
# These formats' files share lists, so those of one import are read together. Each has its advice
# for when they hold no examples.
_READ_TOGETHER = {
    Format.ALEXA: "Alexa keeps them under each intent's `samples`",
    Format.DIALOGFLOW: "name the export's whole folder or zip, with its `_usersays_` files",
    Format.SNIPS: "name the files of Snips' intents and entities together",
    Format.HOME_ASSISTANT: "Home Assistant keeps them under `intents:`",
}


class Source(NamedTuple):
    """What was read from one place that the user named, or from several that belong together."""

    name: str
    items: Iterable[Item]
    advice: str = _LINE_ADVICE  # What to do if it holds no examples


def read_labelled(paths: Iterable[Path], options: FileOptions) -> Iterator[Source]:
    """Yield what each path holds. The formats whose files are read together come last."""
    disk = Files(options.encoding)
    gathered: dict[Format, dict[Path, File]] = defaultdict(dict)
    names: dict[Format, dict[str, None]] = defaultdict(dict)
    for path in paths:
        files, advice = _open(path, disk, options)
        alone = []
        for file in files:
            if file.format in _READ_TOGETHER:
                gathered[file.format][file.path] = file
                names[file.format][str(path)] = None
            else:
                alone.append(file)
        items = _read_each(path, alone, options)
        if len(alone) == len(files) or not all(isinstance(item, Ignored) for item in items):
            yield Source(str(path), items, advice)
    for format, own in gathered.items():
        together = _read_together(format, list(own.values()))
        yield Source(listed(names[format]), together, _READ_TOGETHER[format])


def read_sentences(path: Path, options: FileOptions) -> Source:
    """Return the sentences of a file that names no intents."""
    files, advice = _open(path, Files(options.encoding), options)
    if _is_folder(path):
        advice = _LEAVE_OUT if files else advice
        raise InputError(f"{path} is a folder or a zip, and no file of plain sentences; {advice}")
    [(_, text, format, _)] = files
    if options.text_column is not None:
        return Source(str(path), csv_files.read_column(path, text, options))
    if format or has_labelled_header(text[:HEAD]):
        kind = format.value if format else "a table"
        raise InputError(f"{path} is {kind}, which names its own intents; {_LEAVE_OUT}")
    if suffix(path) in TABLES:
        return Source(str(path), csv_files.read_column(path, text, options))
    return Source(str(path), lines.read_plain(path, text))


def _open(path: Path, disk: Files, options: FileOptions) -> tuple[list[File], str]:
    """Return the files that a path stands for, and what to do if they hold no examples."""
    if str(path).startswith(_PACKAGED) and not os.path.lexists(path):
        from edge_cll.formats.home_assistant import packaged_file

        path = packaged_file(str(path).removeprefix(_PACKAGED))
        return [File(path, lines.read_text(path), Format.HOME_ASSISTANT, disk)], _LINE_ADVICE
    if _is_folder(path):
        home = disk if os.path.isdir(path) else ZippedFiles(path, options.encoding)
        files, refusal = search_folder(path, home)
        return files, refusal or _FOLDER_ADVICE
    text = disk.text(path)
    format = detect_format(path, text)
    if format in REFUSED:
        raise InputError(describe_refusal(path, format))
    return [File(path, text, format, disk)], _RASA_ADVICE if suffix(path) in YAML else _LINE_ADVICE


def _read_each(path: Path, files: list[File], options: FileOptions) -> list[Item]:
    items: list[Item] = []
    for file in files:
        items += _read_alone(file, options)
        if len(files) > 1:
            check_row_count(path, len(items))
    return items


def _read_alone(file: File, options: FileOptions) -> Iterable[Item]:
    path, text, format, _ = file
    if not text.strip():
        return []
    if format is Format.JSON or (format is None and suffix(path) in JSON):
        return json_files.read_json(path, text, options)
    if format is Format.FASTTEXT:
        return lines.read_fasttext(path, text, options)
    if format is Format.YAML:
        from edge_cll.formats.rasa import read_rasa  # Late, since `yaml` is slow to import.

        return read_rasa(path, text)
    return csv_files.read_table(path, text, options)


def _read_together(format: Format, files: list[File]) -> Iterable[Item]:
    if format is Format.HOME_ASSISTANT:
        from edge_cll.formats.home_assistant import read_templates

        return read_templates([(file.path, file.text) for file in files])
    from edge_cll.formats.assistants import alexa, dialogflow, snips

    if format is Format.ALEXA:
        return alexa.read_alexa(files)
    return snips.read_snips(files) if format is Format.SNIPS else dialogflow.read_dialogflow(files)


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path) or path.suffix.lower() == ".zip"
