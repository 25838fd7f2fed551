"""Fixed slots that keep a command from reaching the wrong devices.

Home Assistant's own agent checks a block's `requires_context`. It checks nothing of what another
agent sends, and tells that agent nothing of the house.
"""

from collections.abc import Sequence
from typing import Any

from edge_cll.formats.home_assistant.grammar import Block

# The area of a command that is meant for the room in which it was spoken. Without any area, "lights
# on" would light the whole house.
HERE = "here"
# The name of a device whose words were not found. Without any name, "unlock it" opens every lock.
UNNAMED = "unnamed device"
_SWITCHING = ("HassTurnOn", "HassTurnOff")


def guarding_slots(block: Block, siblings: Sequence[Block]) -> dict[str, Any]:
    """Return what a block's commands need beside its own `slots`. `siblings` share its intent."""
    slots: dict[str, Any] = {}
    if slot := block.slots_from_context().get("area"):
        slots[slot] = HERE
    if block.intent in _SWITCHING and block.domains:
        # To turn a lock off is to unlock it, which "shut the front door" must never do.
        others = {domain for each in siblings for domain in each.domains} - {"lock"}
        slots["domain"] = block.domains if "lock" in block.domains else sorted(others)
        slots["name"] = UNNAMED
    return slots
