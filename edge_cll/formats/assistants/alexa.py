"""Alexa's interaction models: intents with sample utterances, and custom slot types."""

import re
from collections.abc import Iterable

from edge_cll.formats.assistants.agent import Agent
from edge_cll.formats.assistants.nodes import Mistake, Node, from_json
from edge_cll.formats.assistants.phrases import Part, Phrase, split_marks
from edge_cll.formats.folders import File
from edge_cll.formats.rows import Item
from edge_cll.wording import quoted

_FALLBACK = "AMAZON.FallbackIntent"
# `{slot}`, or `{words|slot}` as older skills have it
_SLOT = re.compile(r"\{(?:(?P<words>[^{}|]*)\|)?\s*(?P<slot>[^{}|\s]+)\s*\}")
_BUILT_IN = (
    "Amazon's own sentences for {} are not in the file, so they are not taught; "
    "teach those that you need with `edge-cll learn --intent NAME`"
)
_NO_SAMPLES = "skipped {}, for lack of samples"
_DIALOG = "skipped the dialog samples of {}, since they only answer a question about one slot"
_IDS = "skipped the ids in {}; a slot gives the value, and not its id"


def read_alexa(files: Iterable[File]) -> list[Item]:
    """Return the rows and lists of interaction models, such as those of a skill's locales."""
    agent = Agent()
    for file in files:
        model = from_json(file.path, file.text)
        model = model["interactionModel"] or model
        model = model["languageModel"] or model
        for intent in model["intents"].members():
            _read_intent(agent, intent)
        for slot_type in model["types"].members():
            _read_type(agent, slot_type)
    # The locales of one language mostly repeat each other.
    unique: dict[tuple[object, ...], Phrase] = {}
    for phrase in agent.phrases:
        unique.setdefault((phrase.intents, *phrase.parts), phrase)
    agent.phrases = list(unique.values())
    return agent.items()


def _read_intent(agent: Agent, intent: Node) -> None:
    name = intent["intent"].word() or intent.name("an intent")  # The former is the older key.
    kinds = {}
    for slot in intent["slots"].members():
        kinds[slot.name("a slot")] = slot["type"].word()
        if slot["samples"]:
            agent.warn(_DIALOG, name, slot["samples"].origin)
    if name.startswith("AMAZON."):
        if name != _FALLBACK:
            agent.warn(_BUILT_IN, name, intent.origin)
    elif not intent["samples"]:
        agent.warn(_NO_SAMPLES, name, intent.origin)
    for sample in intent["samples"].members():
        with agent.reading_phrase():
            if sample.word():
                intents = () if name == _FALLBACK else (name,)
                agent.phrases.append(Phrase(sample.origin, intents, _parts(sample, kinds)))


def _parts(sample: Node, kinds: dict[str, str]) -> list[Part]:
    def read(found: re.Match[str]) -> Part:
        words, slot = (found["words"] or "").strip(), found["slot"]
        return Part("" if words == "-" else words, slot, kinds.get(slot) or slot)

    parts = split_marks(sample.word(), _SLOT, read)
    if any("{" in part.words or "}" in part.words for part in parts):
        raise Mistake(
            sample.origin, f"{quoted(sample.word())} has a broken slot; write it as {{name}}"
        )
    return parts


def _read_type(agent: Agent, slot_type: Node) -> None:
    """Add a type's values. Its list stays open, as Alexa also fills a slot with other words."""
    name = slot_type.name("a slot type")
    entity = agent.entity(name, slot_type.origin)
    for entry in (slot_type["values"] or slot_type["valueSupplier"]["values"]).members():
        if isinstance(entry.value, str):
            entity.add(entry.word())
            continue
        value = entry["name"]["value"].word()
        entity.add(value, [word.word() for word in entry["name"]["synonyms"].members()])
        if entry["id"].word() not in ("", value):
            agent.warn(_IDS, name, entry.origin)
