"""Dialogflow ES's exports.

`intents/NAME.json` has an intent's settings, and `NAME_usersays_en.json` beside it has its phrases.
`entities/NAME.json` and `NAME_entries_en.json` do the same for an entity. Older exports, and an
intent that is downloaded by itself, have the phrases and the entries inside the first file.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from edge_cll.examples import Origin
from edge_cll.formats.assistants.agent import Agent
from edge_cll.formats.assistants.builtin_types import find_builtin
from edge_cll.formats.assistants.nodes import Node, from_json
from edge_cll.formats.assistants.phrases import Part, Phrase, split_marks
from edge_cll.formats.detection import DIALOGFLOW_PART, language_of, suffix
from edge_cll.formats.folders import File, Files
from edge_cll.formats.rows import Item
from edge_cll.wording import quoted

# `@entity:alias`, in a template or a composite entity. An e-mail address is none.
_REFERENCE = re.compile(r"(?<![\w.])@(?P<entity>(?:sys\.)?\w[\w-]*)(?::(?P<alias>\w[\w-]*))?")
_IGNORE = "sys.ignore"
_NO_PHRASES = "skipped {}, for lack of training phrases"
_DISABLED = "skipped {}, whose priority is Ignore"
_CONTEXTS = (
    "edge-cll has no contexts, so it may answer {} at any time; "
    "check the state of the conversation before you act on these"
)
_SHARED = (
    "skipped phrases of {} that only a context tells from another intent's; "
    "teach those as one intent, such as `yes`"
)
_COMPOSITE = "skipped the entries of {} that are made of other entities; any words may fill it"
_NOT_LISTED = (
    "phrases mark words that their closed entity does not list, and those will fill no slot: {}; "
    "add them to the entity as synonyms"
)
_NO_ENTITY = "found no entries of {}; to bring them, name the export's whole folder or zip"


def read_dialogflow(files: Iterable[File]) -> list[Item]:
    """Return the rows of the intents among these files, with the entities of their exports."""
    reader = _Reader()
    # The files of each intent's phrases, under the path of its settings
    intents: dict[tuple[Files, Path], list[File]] = defaultdict(list)
    languages: dict[tuple[Files, Path], set[str]] = defaultdict(set)
    for file in files:
        part = DIALOGFLOW_PART.fullmatch(file.path.name)
        if not part or part["role"].lower() == "usersays":
            intents[file.home, _settings_path(file.path)].append(file)
    for (home, path), own in intents.items():
        if reader.read_intent(home, path, own) and (export := _export_of(path)):
            languages[home, export].update(language_of(file.path) or "" for file in own)
    for (home, export), spoken in languages.items():
        reader.read_entities(home, export / "entities", spoken - {""} or {"en"})
    return reader.items()


def _export_of(path: Path) -> Path | None:
    """Return the export's folder, if the file lies among its intents."""
    if Path(os.path.abspath(path)).parent.name.lower() != "intents":
        return None
    return Path(os.path.normpath(path.parent / ".."))


def _settings_path(path: Path) -> Path:
    part = DIALOGFLOW_PART.fullmatch(path.name)
    return path.with_name(f"{part['name']}.json") if part else path


def _load(home: Files, path: Path) -> Node:
    """Return a file's JSON, which is empty if there is no such file."""
    return from_json(path, home.text(path)) if home.has(path) else Node(Origin(str(path), 1))


class _Reader:
    def __init__(self) -> None:
        self._agent = Agent()
        self._in_context: list[Phrase] = []  # Of follow-ups, and others that need a context

    def read_intent(self, home: Files, path: Path, files: list[File]) -> bool:
        """Add an intent's phrases, and return whether the files are an intent's at all."""
        given = {file.path: from_json(file.path, file.text) for file in files}
        settings = given.pop(path) if path in given else _load(home, path)
        lists = list(given.values())
        if isinstance(settings.value, list):  # A file of phrases that has been renamed
            settings, lists = Node(settings.origin), [settings, *lists]
        elif not (lists or settings.fields().keys() & {"userSays", "fallbackIntent"}):
            return False
        name = settings["name"].word() or path.stem
        # Without its settings, the fallback is known by the name that every agent gives it.
        is_fallback = settings["fallbackIntent"].flag(default=name == "Default Fallback Intent")
        says = [phrase for own in (settings["userSays"], *lists) for phrase in own.members()]
        if settings["priority"].word().startswith("-"):
            self._agent.warn(_DISABLED, name, settings.origin)
            return True
        if not says and not is_fallback:
            self._agent.warn(_NO_PHRASES, name, settings.origin)
        kinds = {
            parameter["name"].word(): parameter["dataType"].word().lstrip("@")
            for response in settings["responses"].members()
            for parameter in response["parameters"].members()
        }
        phrases = self._in_context if settings["contexts"] else self._agent.phrases
        for said in says:
            with self._agent.reading_phrase():
                phrase = Phrase(said.origin, () if is_fallback else (name,), _parts(said, kinds))
                phrases += [phrase] if phrase.wording.strip() else []
        return True

    def read_entities(self, home: Files, folder: Path, languages: set[str]) -> None:
        entities: dict[Path, list[Path]] = defaultdict(list)
        for path in home.under(folder):
            if suffix(path) == ".json":
                is_wanted = language_of(path) in languages and path != _settings_path(path)
                entities[_settings_path(path)] += [path] if is_wanted else []
        for path, parts in entities.items():
            settings = _load(home, path)
            lists = [settings["entries"], *(_load(home, part) for part in parts)]
            entries = [entry for own in lists for entry in own.members()]
            if entries:
                self._add_entity(settings["name"].word() or path.stem, settings, entries)

    def _add_entity(self, name: str, settings: Node, entries: list[Node]) -> None:
        closed = bool(settings) and not settings["automatedExpansion"].flag()
        entity = self._agent.entity(name, entries[0].origin, closed)
        is_regexp = settings["isRegexp"].flag()
        for entry in entries:
            value = entry["value"].word()
            if is_regexp:
                entity.patterns += [value] if value else []
            elif _REFERENCE.search(value):
                entity.closed = False
                self._agent.warn(_COMPOSITE, name, entry.origin)
            else:
                entity.add(value, [word.word() for word in entry["synonyms"].members()], False)

    def items(self) -> list[Item]:
        self._add_phrases_in_context()
        self._check_marks()
        return self._agent.items()

    def _check_marks(self) -> None:
        """Warn of marked words whose entity is missing, or is closed and does not have them."""
        agent = self._agent
        closed = {
            name: {_letters(word) for word in (*entity.values, *entity.spoken)}
            for name, entity in agent.entities.items()
            if entity.closed and not entity.patterns
        }
        for phrase in agent.phrases:
            for words, _, kind in phrase.parts:
                if kind and kind not in agent.entities and not find_builtin(kind):
                    agent.warn(_NO_ENTITY, f"@{kind}", phrase.origin)
                elif words and kind in closed and _letters(words) not in closed[kind]:
                    agent.warn(_NOT_LISTED, f"{quoted(words)} (@{kind})", phrase.origin)

    def _add_phrases_in_context(self) -> None:
        """Add those that no other intent has. Which of two is meant would be a guess."""
        owners: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for phrase in (*self._agent.phrases, *self._in_context):
            owners[_letters(phrase.wording)].add(phrase.intents)
        for phrase in self._in_context:
            if len(owners[_letters(phrase.wording)]) > 1:
                self._agent.warn(_SHARED, "".join(phrase.intents) or "a fallback", phrase.origin)
            else:
                self._agent.phrases.append(phrase)
                for name in phrase.intents:
                    self._agent.warn(_CONTEXTS, name, phrase.origin)


def _letters(text: str) -> str:
    """Return a text without its case, its spaces and its punctuation."""
    return re.sub(r"\W", "", text.casefold())


def _parts(said: Node, kinds: dict[str, str]) -> list[Part]:
    """Return a phrase's parts. `kinds` has the entity of each of the intent's parameters."""

    def slot(words: str, alias: str | None, kind: str) -> Part:
        if kind == _IGNORE or not (alias or kind):
            return Part(words)
        named = (name for name, own in kinds.items() if own == kind)
        name = alias or next(named, kind.removeprefix("sys."))
        return Part(words, name, kind or kinds.get(name, ""))

    parts = []
    for chunk in said["data"].members():
        words, kind = chunk["text"].text(), chunk["meta"].word().lstrip("@")
        if said["isTemplate"].flag() and _REFERENCE.search(words):
            parts += split_marks(words, _REFERENCE, lambda to: slot("", to["alias"], to["entity"]))
        elif words:
            parts.append(slot(words, chunk["alias"].word(), kind))
    return parts
