"""Choose which files of a folder or a zip to read, and say which others were passed over."""

from collections import Counter
from pathlib import Path

from edge_cll.errors import InputError, warn
from edge_cll.formats.detection import (
    DIALOGFLOW_PART,
    HEAD,
    JSON,
    REFUSED,
    TABLES,
    YAML,
    Format,
    describe_refusal,
    detect_format,
    language_of,
    suffix,
)
from edge_cll.formats.folders import File, Files
from edge_cll.formats.json_files import RASA_KEY
from edge_cll.wording import listed

# JSON that stands beside an assistant's files, and never holds examples
_MANIFESTS = ("agent.json", "ask-resources.json", "package.json", "package-lock.json", "skill.json")


def search_folder(folder: Path, home: Files) -> tuple[list[File], str]:
    """Return assistants' files, and what to do about any whose format is known but not read."""
    files, unread = [], []
    refusals: dict[Format, str] = {}
    for path in home.under(folder):
        if suffix(path) not in (*YAML, *JSON, *TABLES, ".md", ".ini"):
            continue
        file = _open(path, home)
        if file.format in REFUSED:
            refusals.setdefault(file.format, describe_refusal(path, file.format))
            unread.append(path)
        elif suffix(path) in YAML or (suffix(path) == ".json" and _is_an_assistants(file)):
            files.append(file)
        elif suffix(path) in JSON + TABLES and path.name not in _MANIFESTS:
            unread.append(path)
    # Dialogflow's reader finds the settings and the entities that belong to its phrases.
    exports = {file.path.parent.parent for file in files if file.format is Format.DIALOGFLOW}
    own = {export / name for export in exports for name in ("intents", "entities")}
    names = [str(path.relative_to(folder)) for path in unread if path.parent not in own]
    refusal = ". ".join(refusals.values())
    if names and (files or not refusal):  # Otherwise the refusal is the error.
        warn(
            f"{folder}: a folder gives only assistants' YAML and JSON files, so it skipped "
            f"{listed(names)}; {refusal or 'name a file of examples in another format by itself'}"
        )
    return _in_one_language(folder, files), refusal


def _open(path: Path, home: Files) -> File:
    """Return a file with its format. One that may be anything need not be readable."""
    try:
        text = "" if suffix(path) in (*TABLES, ".jsonl") else home.text(path)
    except InputError:
        if suffix(path) in YAML or language_of(path):
            raise
        text = ""
    format = detect_format(path, text)
    if (part := DIALOGFLOW_PART.fullmatch(path.name)) and part["role"] == "usersays":
        format = Format.DIALOGFLOW  # Even if it is damaged, so that this is an error.
    return File(path, text, format, home)


def _is_an_assistants(file: File) -> bool:
    if file.format is Format.JSON:
        return RASA_KEY in file.text[:HEAD]
    return file.format not in (None, Format.FASTTEXT, Format.YAML)


def _in_one_language(folder: Path, files: list[File]) -> list[File]:
    """Return the files without Alexa's and Dialogflow's translations.

    English is kept, since the shipped encoder reads it, or else the language with the most text.
    """
    languages = {
        file.path: language
        for file in files
        if file.format in (Format.ALEXA, Format.DIALOGFLOW) and (language := language_of(file.path))
    }
    sizes: Counter[str] = Counter()
    for file in files:
        if file.path in languages:
            sizes[languages[file.path]] += len(file.text)
    if len(sizes) < 2:
        return files
    [(kept, _)] = [("en", 0)] if "en" in sizes else sizes.most_common(1)
    warn(
        f"{folder}: read the files in {kept}, and skipped those in "
        f"{listed(sorted(sizes.keys() - {kept}))}; for another language, name its files, or a "
        "copy of the folder that has only those"
    )
    return [file for file in files if languages.get(file.path, kept) == kept]
