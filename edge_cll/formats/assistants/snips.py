"""Snips NLU's data sets in JSON and in YAML, and the files of its benchmark."""

import re
from collections.abc import Iterable

from edge_cll.formats.assistants.agent import Agent
from edge_cll.formats.assistants.builtin_types import find_builtin
from edge_cll.formats.assistants.nodes import Mistake, Node, from_json, from_yaml
from edge_cll.formats.assistants.phrases import Part, Phrase, split_marks
from edge_cll.formats.detection import suffix
from edge_cll.formats.folders import File
from edge_cll.formats.rows import Item
from edge_cll.wording import quoted

# `[slot:entity](words)`, where the entity and the words may be missing
_SLOT = re.compile(
    r"\[(?P<slot>[^\[\]:]+)(?::(?P<entity>[^\[\]]*))?\](?:\((?P<words>[^)]*)\)|(?!\())"
)
_YAML_ADVICE = "indent with spaces, and put quotes around an utterance that starts with ["
_NO_UTTERANCES = "skipped {}, for lack of utterances"


def read_snips(files: Iterable[File]) -> list[Item]:
    """Return the rows and lists of files. One file's intents may use another's entities."""
    agent = Agent()
    for file in files:
        if suffix(file.path) == ".json" or file.text.lstrip().startswith("{"):
            _read_json(agent, from_json(file.path, file.text))
        else:
            for document in from_yaml(file.path, file.text, _YAML_ADVICE):
                _read_yaml(agent, document)
    _list_marked_words(agent)
    return agent.items()


def _read_json(agent: Agent, dataset: Node) -> None:
    if isinstance(dataset["intents"].value, dict):
        intents = {name: each["utterances"] for name, each in dataset["intents"].fields().items()}
        for name, entity in dataset["entities"].fields().items():
            entries = entity["data"].members()
            values = [[entry["value"], *entry["synonyms"].members()] for entry in entries]
            _add_entity(agent, name, entity, values)
    else:  # The benchmark has only each intent's name, with its utterances.
        intents = dataset.fields()
    for name, utterances in intents.items():
        if not utterances:
            agent.warn(_NO_UTTERANCES, name, utterances.origin)
        for utterance in utterances.members():
            with agent.reading_phrase():
                parts = [_read_chunk(chunk) for chunk in utterance["data"].members()]
                agent.phrases.append(Phrase(utterance.origin, (name,), parts))


def _read_chunk(chunk: Node) -> Part:
    words, slot, entity = chunk["text"].text(), chunk["slot_name"].word(), chunk["entity"].word()
    if slot:
        return Part(words, slot, entity or slot)
    # In the benchmark, `entity` is the slot's name, and no type is known.
    return Part(words, entity if words else "")


def _read_yaml(agent: Agent, document: Node) -> None:
    kind = document["type"].word().lower()
    if kind == "entity":
        values = [
            value.members() if isinstance(value.value, list) else [value]
            for value in document["values"].members()
        ]
        _add_entity(agent, document.name("an entity"), document, values)
    elif kind == "intent" or (not kind and document["utterances"]):
        _read_yaml_intent(agent, document)
    elif document:
        raise Mistake(document.origin, "a document needs `type: intent` or `type: entity`")


def _read_yaml_intent(agent: Agent, intent: Node) -> None:
    name = intent.name("an intent")
    if not intent["utterances"]:
        agent.warn(_NO_UTTERANCES, name, intent.origin)
    phrases = []
    for utterance in intent["utterances"].members():
        with agent.reading_phrase():
            if utterance.word():
                phrases.append(Phrase(utterance.origin, (name,), _parts(utterance)))
    # A slot's entity is given under `slots`, or in any utterance, or else has the slot's name.
    kinds = {slot.name("a slot"): slot["entity"].word() for slot in intent["slots"].members()}
    for part in (part for phrase in phrases for part in phrase.parts if part.kind):
        kinds.setdefault(part.slot, part.kind)
    for phrase in phrases:
        parts = [
            part._replace(kind=part.kind or kinds.get(part.slot) or part.slot)
            for part in phrase.parts
        ]
        agent.phrases.append(phrase._replace(parts=parts))


def _parts(utterance: Node) -> list[Part]:
    def read(found: re.Match[str]) -> Part:
        return Part(*((found[group] or "").strip() for group in ("words", "slot", "entity")))

    parts = split_marks(utterance.word(), _SLOT, read)
    if any("[" in part.words for part in parts if not part.slot):
        raise Mistake(
            utterance.origin,
            f"{quoted(utterance.word())} has a broken slot; write it as [slot:entity](words)",
        )
    return parts


def _add_entity(agent: Agent, name: str, settings: Node, values: list[list[Node]]) -> None:
    """Add an entity whose `values` each have their synonyms after them."""
    if find_builtin(name) and not values:
        return
    closed = not settings["automatically_extensible"].flag(default=True)
    entity = agent.entity(name, settings.origin, closed)
    uses_synonyms = settings["use_synonyms"].flag(default=True)
    for spellings in filter(None, values):
        value, *synonyms = (spelling.word() for spelling in spellings)
        if uses_synonyms:
            entity.add(value, synonyms)
        else:
            for spelling in (value, *synonyms):
                entity.add(spelling)


def _list_marked_words(agent: Agent) -> None:
    """Add the words that utterances mark to their entities, as Snips does even for closed ones."""
    known = {
        (name, spelling.casefold())
        for name, entity in agent.entities.items()
        for spelling in entity.spoken
    }
    for phrase in agent.phrases:
        for words, _, kind in phrase.parts:
            words = words.strip()
            if kind and words and not find_builtin(kind) and (kind, words.casefold()) not in known:
                known.add((kind, words.casefold()))
                (agent.entities.get(kind) or agent.entity(kind, phrase.origin)).add(words)
