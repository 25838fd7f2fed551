"""Draw a few varied sentences from templates, the same on every machine."""

import random
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

from hassil.expression import (
    Alternative,
    Expression,
    Group,
    ListReference,
    Permutation,
    RuleReference,
    TextChunk,
)

from edge_cll.errors import InputError

Option = TypeVar("Option")
Rules = Callable[[str], Expression]

# A rule may stand inside itself this many times.
MOST_RECURSION = 2
MOST_STEPS = 5_000
MOST_SPELLINGS = 100
# A choice's first option is usually the commonest, so it gets this share of the draws outright.
FIRST_SHARE = 0.4


class Endless(InputError):
    """A draw went too deep into a rule that names itself. Another draw may end."""


class Chance:
    """Seeded choices that leave no option out for long."""

    def __init__(self, seed: str) -> None:
        # Of this class's methods, only `random` is promised to stay the same between Pythons.
        self.number = random.Random(zlib.crc32(seed.encode())).random
        self.covered = 0  # How many different options of templates have been taken
        self._left: dict[Hashable, list[int]] = {}
        self._turns = Counter[Hashable]()
        self._untried: dict[str, list[int]] = {}
        self._written: dict[int, str] = {}

    def pick(self, options: Sequence[Option]) -> Option:
        """Return any of the options."""
        return options[int(self.number() * len(options))]

    def in_turn(self, key: Hashable, options: Sequence[Option], counts: bool = False) -> Option:
        """Return one of the options. The choice `key` takes each once before it takes any again.

        If it `counts`, its first turn adds to what is `covered`.
        """
        self._turns[key] += 1
        self.covered += counts and self._turns[key] <= len(options)
        left = self._left[key] = self._left.get(key) or list(range(len(options)))
        return options[left.pop(self.pick(range(len(left))))]

    def option(self, choice: Alternative) -> Expression:
        """Return an option that is untried, or else any, but the first most often.

        Choices that are written alike count as one, in whichever template they stand.
        """
        places = range(len(choice.items))
        if untried := self._untried.setdefault(self._as_written(choice), list(places)):
            self.covered += 1
            return choice.items[untried.pop(0)]
        is_first = not choice.is_optional and self.number() < FIRST_SHARE
        return choice.items[0] if is_first else self.pick(choice.items)

    def _as_written(self, part: Expression) -> str:
        if not isinstance(part, Group):
            return part.text if isinstance(part, TextChunk) else repr(part)
        if id(part) not in self._written:
            inside = "|".join(map(self._as_written, part.items))
            self._written[id(part)] = f"{type(part).__name__}({inside})"
        return self._written[id(part)]


def draw(expression: Expression, rules: Rules, chance: Chance) -> Iterator[str | ListReference]:
    """Yield the pieces of one sentence: its text, and the places of its lists."""
    waiting: list[tuple[Expression, tuple[str, ...]]] = [(expression, ())]
    for _ in range(MOST_STEPS):
        if not waiting:
            return
        part, inside = waiting.pop()
        if isinstance(part, TextChunk):
            yield part.original_text
        elif isinstance(part, ListReference):
            yield part
        elif isinstance(part, RuleReference):
            if inside.count(part.rule_name) > MOST_RECURSION:
                raise Endless(f"<{part.rule_name}> names itself without end; rewrite the rule")
            waiting.append((rules(part.rule_name), (*inside, part.rule_name)))
        elif isinstance(part, Alternative):
            waiting.append((chance.option(part), inside))
        elif isinstance(part, Group):
            items = part.items
            if isinstance(part, Permutation):
                first = chance.in_turn(id(part), range(len(items)))
                rest = sorted(items[:first] + items[first + 1 :], key=lambda _: chance.number())
                items = [items[first], *rest]
            waiting += [(item, inside) for item in reversed(items)]
    raise InputError("the template is too long once its rules are put in; shorten them")


def spellings(expression: Expression, rules: Rules) -> list[str]:
    """Return the ways to say a listed value, or `MOST_SPELLINGS` of them if there are more."""
    chance, found, repeats = Chance(""), dict[str, None](), 0
    while len(found) < MOST_SPELLINGS and repeats < 20 + 10 * len(found):
        pieces = list(draw(expression, rules, chance))
        if any(isinstance(piece, ListReference) for piece in pieces):
            raise InputError("a listed value cannot name another list; write its words out")
        words = " ".join("".join(map(str, pieces)).split())
        repeats = repeats + 1 if words in found else 0
        found[words] = None
    return [words for words in found if words]
