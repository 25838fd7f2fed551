"""Compile users' regular expressions to a table of states, which takes one step a character.

So no pattern can hang a query, and a graph can run it. A pattern is parsed to a tree, each of whose
characters gets a position (Glushkov's construction). A state is a set of those positions.
"""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array
from edge_cll.errors import InputError
from edge_cll.model.slots.symbols import DEAD, OTHER, SPACE, START
from edge_cll.wording import quoted

MAX_PATTERN_CHARACTERS = 1_000
MAX_PARTS = 5_000  # Characters and groups, once repeats are written out
MAX_STATES = 1_000
_MAX_WIDE_RANGES = 16  # `re` takes milliseconds to compile each.
_MAX_STEPS = 300_000  # Few states can still be slow to find, if each has many positions.

_TOKEN = re.compile(
    r"""
      (?P<comment> \(\?\# [^)]* \) )
    | (?P<flags> \(\? (?P<on> [a-zA-Z]* ) (?: - (?P<off> [a-z]+ ) )? [:)] )
    | (?P<lookaround> \(\? <? [=!] | \\B )
    | (?P<backreference> \(\?P= | \(\?\( | \\ (?! [0-7]{3} ) [1-9] )
    | (?P<atomic> \(\?> | (?: [*+?] | \{ (?: \d+ | \d*,\d* ) \} ) \+ )
    | (?P<group> \( (?: \?P< [^>]+ > )? )
    | (?P<repeat> [*+?] | \{ (?: [0-9]+ | [0-9]*,[0-9]* ) \} ) \??
    | (?P<anchor> [$^] | \\[bAZz] )
    | (?P<set> \. | \[ \^? \]? (?: \\. | [^\]\\] )* \]
        | \\ (?: x.. | u.{4} | U.{8} | N\{ [^}]* \} | [0-7]{1,3} | . ) )
    | (?P<literal> . )
    """,
    re.VERBOSE | re.DOTALL,
)
_WIDE_RANGE = re.compile(r"-(?:[^\0-\u07ff]|\\[uUN])")
_REFUSED = {
    "lookaround": "it has a lookaround; match the slot's own words only",
    "backreference": "it has a backreference; write the group out again",
    "atomic": "it has an atomic group or a possessive repeat; use a plain one",
}
_REPEATS = {"*": "0,", "+": "1,", "?": "0,1"}


class _Choice(NamedTuple):
    """Alternatives, each of which is a sequence of nodes."""

    branches: list[list["_Node"]]


class _Repeat(NamedTuple):
    node: "_Node"
    least: int
    most: int | None


# A leaf is the set of symbols that one character may be.
_Node = frozenset[int] | _Choice | _Repeat


def check_pattern(pattern: str) -> None:
    """Refuse a regular expression that cannot be compiled, and say why."""
    compile_patterns([pattern])


def compile_patterns(patterns: Iterable[str]) -> tuple[Array, Array]:
    """Return the next state (int16 [states, SYMBOLS]), and whether each state accepts [states].

    From `START`, a text leads to an accepting state if any pattern matches all of it, in any case.
    """
    patterns = list(patterns)
    trees = [_parse(pattern) for pattern in patterns]
    try:
        positions = _Positions()
        return _tabulate(positions, positions.enter(_Choice([[tree] for tree in trees]), _END))
    except (InputError, RecursionError) as error:
        cause = error if isinstance(error, InputError) else "it is nested too deeply"
        if len(patterns) == 1:
            raise _refusal(patterns[0], f"{cause}; use fewer or shorter repeats") from None
        raise InputError(
            f"the slot's {len(patterns):,} regular expressions are too much for one table: "
            f"{cause}; use fewer or simpler ones"
        ) from None


def _refusal(pattern: str, cause: str) -> InputError:
    return InputError(f"{quoted(pattern)} cannot be used as a regular expression: {cause}")


def _parse(pattern: str) -> _Node:
    if not isinstance(pattern, str):
        raise InputError(f"a regular expression must be a string, not {type(pattern).__name__}")
    if not 0 < len(pattern) <= MAX_PATTERN_CHARACTERS:
        raise _refusal(pattern, f"it must have from 1 to {MAX_PATTERN_CHARACTERS:,} characters")
    if len(_WIDE_RANGE.findall(pattern)) > _MAX_WIDE_RANGES:
        raise _refusal(pattern, f"it has more than {_MAX_WIDE_RANGES} ranges outside ASCII")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # `re` warns of syntax that a later Python may change.
        try:
            re.compile(pattern)
            return _parse_group(pattern, 0, set())[0]
        except InputError as error:
            raise _refusal(pattern, str(error)) from None
        except (re.error, OverflowError, ValueError) as error:
            raise _refusal(pattern, f"it is not valid ({error})") from None
        except RecursionError:
            raise _refusal(pattern, "it is nested too deeply") from None


def _parse_group(pattern: str, position: int, flags: set[str]) -> tuple[_Choice, int]:
    """Return the group of a valid pattern that starts at a position, and where it ends."""
    branches: list[list[_Node]] = [[]]
    while token := _TOKEN.match(pattern, position):
        kind, text, position, nodes = token.lastgroup, token[0], token.end(), branches[-1]
        if kind in _REFUSED:
            raise InputError(_REFUSED[kind])
        if text == ")":
            break
        if text == "|":
            branches.append([])
        elif "x" in flags and text == "#":
            position = f"{pattern}\n".index("\n", position)
        elif kind == "comment" or ("x" in flags and text in " \t\n\r\f\v"):
            continue
        elif kind == "flags" and text.endswith(")"):
            flags = flags | set(token["on"])
        elif kind in ("flags", "group"):
            inner = (flags | set(token["on"] or "")) - set(token["off"] or "")
            group, position = _parse_group(pattern, position, inner)
            nodes.append(group)
        elif kind == "repeat":
            bounds = _REPEATS.get(token["repeat"], token["repeat"].strip("{}")).split(",")
            most = int(bounds[-1]) if bounds[-1] else None
            nodes[-1] = _Repeat(nodes[-1], int(bounds[0] or 0), most)
        elif kind == "set":
            nodes.append(_symbols_of_set(text, "a" in flags))
        elif kind == "literal":
            letters: list[_Node] = [frozenset([min(ord(c), OTHER)]) for c in _plain(text)]
            nodes.append(letters[0] if len(letters) == 1 else _Choice([letters]))
    return _Choice(branches), position


def _plain(text: str) -> str:
    """Return a text in lower case and without accents, as the tokeniser leaves it."""
    decomposed = unicodedata.normalize("NFKD", text)
    return "".join(c for c in decomposed if unicodedata.category(c) != "Mn").lower()


@cache
def _alphabets() -> tuple[str, str]:
    """Return the Latin letters that become ASCII without their accents, and other characters."""
    latin = map(chr, [*range(0xC0, 0x250), *range(0x1E00, 0x1F00)])
    accented = {c for c in latin if len(_plain(c)) == 1 and _plain(c).isascii()}
    others = (c for c in map(chr, range(OTHER, 0x20000)) if c not in accented)
    return "".join(accented), "".join(others)


@lru_cache(maxsize=1024)
def _symbols_of_set(atom: str, is_ascii: bool) -> frozenset[int]:
    """Return the symbols that a class, an escape or a dot matches."""
    flags = re.ASCII if is_ascii else re.UNICODE
    accented, others = _alphabets()
    matched = re.findall(atom, "".join(map(chr, range(1, OTHER))), re.ASCII | re.IGNORECASE)
    # `[é]` stands for "e" too, but `[^e]` and `\D` do not just because they match "é".
    if not atom.startswith(("[^", ".")) and not re.search(r"\\[WDS]", atom):
        matched += map(_plain, re.findall(atom, accented, flags))
    return frozenset([*map(ord, matched), *([OTHER] if re.search(atom, others, flags) else [])])


# A set of positions is an integer with a bit for each. Position 0 is the end of a match.
_END = 1


class _Positions:
    """The characters of a pattern with its repeats written out, and what may follow each."""

    def __init__(self) -> None:
        self.follow = [0]
        self.matching = [0] * (OTHER + 1)  # The positions that each symbol matches
        self._parts = 0

    def enter(self, node: _Node, after: int) -> int:
        """Add a node that the positions `after` follow. Return the positions that may be first."""
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise InputError(f"written out, it has more than {MAX_PARTS:,} parts")
        if isinstance(node, _Repeat):
            return self._enter_repeat(node, after)
        if isinstance(node, _Choice):
            first = 0
            for branch in node.branches:
                first |= self._enter_sequence(branch, after)
            return first
        position = 1 << len(self.follow)
        self.follow.append(after)
        for symbol in node:
            self.matching[symbol] |= position
        return position

    def _enter_sequence(self, nodes: Sequence[_Node], after: int) -> int:
        for node in reversed(nodes):
            after = self.enter(node, after)
        return after

    def _enter_repeat(self, repeat: _Repeat, after: int) -> int:
        node, least, most = repeat
        first = after
        if most is None:
            first = self._enter_loop(node, after) | (0 if least else after)
            least -= 1
        else:
            for _ in range(most - least):
                first = self.enter(node, first) | after
        for _ in range(least):
            first = self.enter(node, first)
        return first

    def _enter_loop(self, node: _Node, after: int) -> int:
        """Add a node that comes once or more."""
        # What follows the node includes its own start, so a stand-in follows until that is known.
        start = len(self.follow)
        stand_in = self.enter(frozenset(), 0)
        first = self.enter(node, after | stand_in) & ~stand_in
        for position in range(start, len(self.follow)):
            if self.follow[position] & stand_in:
                self.follow[position] = self.follow[position] & ~stand_in | first
        return first


def _tabulate(positions: _Positions, first: int) -> tuple[Array, Array]:
    """Return the table whose states are the sets of positions that may come next."""
    states, numbers = [0, first], {first: START, 0: DEAD}
    followers = {0: 0}
    rows, steps = [], 0
    for state in states:  # The list grows as new states are found.
        targets = []
        for matching in positions.matching:
            read = state & matching
            if read not in followers:
                steps += read.bit_count()
                followers[read] = _followers(positions, read)
            targets.append(followers[read])
        targets[0] = state
        targets.append(state | targets[SPACE])
        for target in dict.fromkeys(targets):
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
        if len(states) > MAX_STATES:
            raise InputError(f"it needs more than {MAX_STATES:,} states")
        if steps > _MAX_STEPS:
            raise InputError("it can match a text in too many ways")
        rows.append([numbers[target] for target in targets])
    table = np.array(rows, np.int16)
    table[START, 0] = START  # Also with no pattern at all, when it equals the dead state
    return table, np.array([bool(state & _END) for state in states])


def _followers(positions: _Positions, read: int) -> int:
    """Return the positions that may follow any of those that were just read."""
    result = 0
    while read:
        position = read.bit_length() - 1
        result |= positions.follow[position]
        read ^= 1 << position
    return result
