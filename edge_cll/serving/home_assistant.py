"""Put commands into the form in which Home Assistant's intent handlers do what was asked."""

import re
from typing import Any

from edge_cll.results import Command, Prediction

# Pairs of a slot's name and its value
Entities = list[tuple[str, Any]]

_BUILT_IN = "Hass"  # The names of Home Assistant's own intents start so.
# The slots that say what an intent acts on
_TARGETS = {"name", "area", "floor", "item"}
_TIMER_UNITS = {"hours": 3600, "minutes": 60, "seconds": 1}
# A timer with this slot runs those words when it ends.
_TIMER, _DELAYED = "HassStartTimer", "conversation_command"
_A_DELAY = re.compile(r"(in|after)\b", re.IGNORECASE)


def intents_to_run(answer: Prediction) -> list[tuple[str, Entities]]:
    """Return each intent to send with its entities, or none if any command would go wrong."""
    intents = []
    for command in answer.commands:
        if _is_bare_delay(command, answer.text):
            return _delayed(command, answer.text)
        calls = _calls(command)
        if not calls:
            return []
        intents += [(command.intent, entities) for entities in calls]
    return intents


def _is_bare_delay(command: Command, text: str) -> bool:
    """Tell whether it is the "in ten minutes" of a command that was taken for one of its own."""
    has_command = any(slot.name == _DELAYED for slot in command.slots)
    is_worded_so = bool(_A_DELAY.match(text, command.start))
    return command.intent == _TIMER and is_worded_so and not has_command


def _delayed(delay: Command, text: str) -> list[tuple[str, Entities]]:
    """Return one timer that runs the rest of the utterance, which must not happen at once.

    With words on both sides of the delay, nothing says which are to wait, so there is no timer.
    """
    sides = [side.strip(" ,.!") for side in (text[: delay.start], text[delay.end :])]
    if all(sides) or not any(sides):
        return []
    return [(_TIMER, [*entities, (_DELAYED, "".join(sides))]) for entities in _calls(delay)]


def _calls(command: Command) -> list[Entities]:
    entities: Entities = []
    for slot in command.slots:
        if slot.value is None:  # Without that slot, the command would be another one.
            return []
        if (slot.name, slot.value) not in entities:
            entities.append((slot.name, slot.value))
    if not command.intent.startswith(_BUILT_IN):
        return [entities]
    return _one_for_each_target(_in_whole_units(entities))


def _one_for_each_target(entities: Entities) -> list[Entities]:
    """Split "the hall and porch lights" in two, since Home Assistant keeps one value of a slot.

    If two slots are repeated, nothing says which values belong together, so there is no call.
    """
    names = [name for name, _ in entities]
    repeated = {name for name in _TARGETS if names.count(name) > 1}
    if len(repeated) > 1:
        return []
    shared = [entity for entity in entities if entity[0] not in repeated]
    return [[entity, *shared] for entity in entities if entity[0] in repeated] or [shared]


def _in_whole_units(entities: Entities) -> Entities:
    """Turn 1.5 hours into an hour and 30 minutes, since Home Assistant's timers drop a fraction."""
    lengths = {
        name: value
        for name, value in entities
        if name in _TIMER_UNITS and isinstance(value, int | float)
    }
    if not any(value % 1 for value in lengths.values()):
        return entities
    left = round(sum(value * _TIMER_UNITS[name] for name, value in lengths.items()))
    whole = [entity for entity in entities if entity[0] not in lengths]
    for name, seconds in _TIMER_UNITS.items():
        count, left = divmod(left, seconds)
        if count:
            whole.append((name, count))
    return whole
