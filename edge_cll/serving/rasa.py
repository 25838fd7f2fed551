"""What Rasa 3 expects of the `nlu` endpoint that takes the place of its whole pipeline."""

import json
import re
from collections.abc import Iterable
from typing import Any

from edge_cll.results import Prediction, Ranked

FALLBACK = "nlu_fallback"
RANKING_LENGTH = 10  # As Rasa's own classifiers give
_BUTTON = re.compile(r"\s*/([^\s{@]+)(?:@(\d+(?:\.\d*)?))?\s*(\{.*)?", re.DOTALL)


def parse_button(text: str) -> dict[str, Any] | None:
    """Return the result for a button's payload, as `/inform{"city": "Oslo"}`, or None for words.

    Rasa reads these in its pipeline, so it sends them here. Any name counts, since `/restart` and
    intents that only a button gives have no training examples.
    """
    match = _BUTTON.fullmatch(text)
    if not match:
        return None
    try:
        values = json.loads(match[3] or "{}")
    except (ValueError, RecursionError):
        values = {}  # Rasa too goes on without the entities.
    entities = [
        entity
        for name, value in values.items()
        for entity in _entities(name, value, *match.span(3))
    ]
    return _result(text, [Ranked(match[1], min(1.0, float(match[2] or 1)))], entities)


def parse_result(answer: Prediction) -> dict[str, Any]:
    """Return Rasa's form of an answer: one intent, its entities and a ranking.

    What is withheld is not even ranked, since a fallback may offer the next intent in the ranking.
    """
    intent, covered = _one_intent(answer)
    withheld = {each.intent for each in answer.withheld}.difference(answer.intents)
    others = (each for each in answer.ranking if each.intent not in withheld)
    entities = [
        entity
        for command in answer.commands
        if command.intent in covered
        for slot in command.slots
        for entity in _entities(
            slot.name, slot.text if slot.value is None else slot.value, slot.start, slot.end
        )
    ]
    result = _result(answer.text, [intent, *others], entities)
    # Rasa keeps the whole result, so a custom action can read what one intent cannot say.
    return result | {"edge_cll": {"commands": answer.commands, "withheld": answer.withheld}}


def _one_intent(answer: Prediction) -> tuple[Ranked, list[str]]:
    """Return the intent for Rasa, and the chosen intents that it stands for.

    Several become a multi-intent such as `greet+ask_time` only if the store has that name, since
    Rasa's stories know no other.
    """
    if not answer.intents:
        return Ranked(FALLBACK, 1.0), []
    if len(answer.intents) > 1:
        parts = {part for name in answer.intents for part in name.split("+")}
        for name, _ in answer.ranking:
            if set(name.split("+")) == parts:
                return Ranked(name, answer.confidence), answer.intents
    return answer.ranking[0], answer.intents[:1]


def _result(text: str, ranking: Iterable[Ranked], entities: list[Any]) -> dict[str, Any]:
    """Return a result whose intent is the first of `ranking`.

    To Rasa, the retrieval intent `faq/hours` is the intent `faq`, with a selected response.
    """
    best: dict[str, Ranked] = {}
    for each in ranking:
        best.setdefault(each.intent.partition("/")[0], each)
        if len(best) == RANKING_LENGTH:
            break
    ranked = [{"name": name, "confidence": each.score} for name, each in best.items()]
    result = {"text": text, "intent": ranked[0], "entities": entities, "intent_ranking": ranked}
    name, (full_name, score) = next(iter(best.items()))
    if name != full_name:
        key = {"intent_response_key": full_name, "confidence": score}
        selected = {"response": key | {"utter_action": f"utter_{full_name}"}, "ranking": [key]}
        result["response_selector"] = {"all_retrieval_intents": [name], name: selected}
    return result


def _entities(name: str, value: Any, start: int, end: int) -> list[dict[str, Any]]:
    """Return one entity, or for a list one for each value, from which Rasa fills a list slot."""
    return [
        {"entity": name, "value": each, "start": start, "end": end, "extractor": "edge-cll"}
        for each in (value if isinstance(value, list | tuple) else [value])
    ]
