"""Make an example of each draw from a template: fill in its lists, and mark them as slots."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from hassil.expression import ListReference

from edge_cll.examples import TIMES, Example, Origin, make_example
from edge_cll.formats.home_assistant.grammar import Block
from edge_cll.formats.home_assistant.lists import Numbers, SlotPlan, Values, Wildcard
from edge_cll.formats.home_assistant.sampling import Chance
from edge_cll.formats.home_assistant.targets import UNNAMED

_STAND_INS = Path(__file__).with_name("stand_ins.yaml")
_USUAL_DOMAINS = ("light", "switch", "fan", "media_player")
# The shares of numbers that are round, that have a fraction where they may, and that are in words
_ROUND, _FRACTIONAL, _IN_WORDS = 0.6, 0.2, 0.3
_USUAL_NUMBERS = (1, 2, 3, 4, 5, 10, 15, 20, 25, 30, 40, 45, 50, 60, 75, 80, 100)
# The slot's list holds all its values, and the examples need to show only some.
_MOST_VALUES = 200
_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_SMALL = f"{_ONES} fifteen sixteen seventeen eighteen nineteen".split()
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


class Writer:
    """Writes the examples of one intent."""

    def __init__(self, plans: Mapping[str, SlotPlan], chance: Chance, in_english: bool) -> None:
        self._plans, self._chance, self._in_english = plans, chance, in_english

    def example(
        self,
        pieces: Iterable[str | ListReference],
        block: Block,
        guards: Mapping[str, Any],
        origin: Origin,
    ) -> Example | None:
        """Return the example, or None if it has no words but stand-ins, which say nothing."""
        text, has_words, spans = "", False, []
        fixed = {
            name: value for name, value in {**guards, **block.slots}.items() if value is not None
        }
        for piece in pieces:
            if isinstance(piece, str):
                text, has_words = _joined(text, piece), has_words or any(map(str.isalnum, piece))
                continue
            slot, own = piece.slot_name, block.scope.slot_list(piece)
            words, is_marked, brought = self._fill(slot, own, block, piece.is_capture)
            text, has_words = text + words, has_words or not isinstance(own, Wildcard)
            if is_marked:
                spans.append((slot, len(text) - len(words), len(text)))
            fixed |= brought
        # A slot that has words keeps a fixed value only as a guard, for when they are not found.
        spoken = {name for name, _, _ in spans}
        fixed = {k: v for k, v in fixed.items() if (k in spoken) == (v == UNNAMED)}
        marks = [*spans, *((name, 0, 0, value) for name, value in fixed.items())]
        return make_example(text, block.intent, False, origin, marks) if has_words else None

    def _fill(
        self, slot: str, own: Values | Numbers | Wildcard, block: Block, is_capture: bool
    ) -> tuple[str, bool, dict[str, Any]]:
        """Return words for a list, whether they are marked, and the fixed slots that they bring."""
        brought: dict[str, Any] = {}
        is_marked = True
        if isinstance(own, Wildcard):
            words = self._stand_in(own.name, slot, block)
        elif isinstance(own, Numbers):
            words = self._number(own)
            if not is_capture and block.intent in self._plans[slot].multiplied_in:
                brought[slot + TIMES] = own.multiplier
        else:
            entries = [entry for entry in own.entries if block.allows(entry.context)] or own.entries
            is_fixed = not is_capture and own in self._plans[slot].fixed
            key = id(own), len(entries)
            value = self._chance.in_turn(key, entries[:_MOST_VALUES], counts=is_fixed)
            words = self._chance.in_turn(id(value), value.spellings)
            copies = block.slots_from_context().items()
            brought = {name: value.context[key] for key, name in copies if key in value.context}
            if is_fixed:
                is_marked, brought[slot] = False, value.out
        return (words, False, {}) if is_capture else (words, is_marked, brought)

    def _stand_in(self, name: str, slot: str, block: Block) -> str:
        stand_ins = _stand_ins()
        if name == "name":
            by_domain = stand_ins["names"]
            domains = [domain for domain in block.domains if domain in by_domain] or _USUAL_DOMAINS
            kind = self._chance.in_turn(tuple(domains), domains)
            return str(self._chance.in_turn(("name", kind), by_domain[kind]))
        # A user's wildcard is known only by its name, such as `song_title`.
        words = [name, *reversed(name.lower().split("_")), slot]
        kinds = (stand_ins["like"].get(word, word) for word in words)
        kind = next((kind for kind in kinds if kind in stand_ins["lists"]), "anything")
        return str(self._chance.in_turn(kind, stand_ins["lists"][kind]))

    def _number(self, own: Numbers) -> str:
        chance, numbers = self._chance, own.whole
        usual = [number for number in _USUAL_NUMBERS if number in numbers]
        number = chance.pick(usual if usual and chance.number() < _ROUND else numbers)
        if own.fractions and chance.number() < _FRACTIONAL:
            return str(number + chance.pick(own.fractions))
        if self._in_english and 0 <= number < 100 and chance.number() < _IN_WORDS:
            tens, ones = divmod(number, 10)
            return _SMALL[number] if tens < 2 else _TENS[tens - 2] + f" {_SMALL[ones]}" * (ones > 0)
        return str(number)


def _joined(text: str, piece: str) -> str:
    """Add a template's text, leaving one space where options have left several."""
    ends_in_space = not text or text.endswith(" ")
    space = " " * (piece[:1].isspace() and not ends_in_space)
    words = " ".join(piece.split())
    return text + space + words + " " * (bool(words) and piece[-1].isspace())


@cache
def _stand_ins() -> dict[str, Any]:
    sections = yaml.safe_load(_STAND_INS.read_text(encoding="utf-8"))
    lists: dict[str, dict[str, Sequence[str]]] = {
        name: {kind: line.split(", ") for kind, line in own.items()}
        for name, own in sections.items()
    }
    like = {word: kind for kind, words in lists["like"].items() for word in words}
    return {**lists, "like": like}
