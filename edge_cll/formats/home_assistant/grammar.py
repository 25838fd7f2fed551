"""The rules, lists and blocks of sentences that one language's files give together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from hassil.expression import Expression, Group, ListReference, RuleReference
from hassil.parse_expression import parse_sentence
from hassil.parser import ParseError

from edge_cll.errors import InputError
from edge_cll.examples import check_text
from edge_cll.formats.home_assistant.documents import (
    Fields,
    Misshapen,
    Text,
    entries_of,
    fields_of,
    meaning,
    text_of,
)
from edge_cll.formats.home_assistant.lists import Numbers, SlotList, Wildcard, read_list
from edge_cll.formats.home_assistant.sampling import spellings
from edge_cll.wording import quoted

# Home Assistant fills these lists from the house.
HOUSE_LISTS = ("name", "area", "floor")


class Scope:
    """The rules and lists that some templates may name. Each is read when it is first used."""

    def __init__(self, parts: Sequence[Fields], outer: "Scope | None" = None) -> None:
        """`parts` are files or a block. As in Home Assistant, a later one adds to an earlier."""
        self._outer = outer
        self._rules: dict[str, Any] = {}
        self._lists: dict[str, list[Any]] = {}
        for part in parts:
            self._rules |= fields_of(part.get("expansion_rules"), "names and templates")
            for name, own in fields_of(part.get("lists"), "names and lists").items():
                self._lists.setdefault(name, []).append(own)
        self._parsed: dict[str, Expression] = {}
        self._read: dict[str, SlotList] = {}

    def rule(self, name: str) -> Expression:
        """Return what `<name>` stands for."""
        if name not in self._rules and self._outer:
            return self._outer.rule(name)
        if name not in self._parsed:
            if name in self._rules:
                self._parsed[name] = parse(text_of(self._rules[name]))
            elif name in (*HOUSE_LISTS, *self._lists):
                # Earlier releases of Home Assistant had such rules, and many files use them.
                article = "[the] " * (name in HOUSE_LISTS)
                self._parsed[name] = parse_sentence(f"{article}{{{name}}}").expression
            else:
                raise _missing(f"<{name}>", name, self._rules, "expansion_rules")
        return self._parsed[name]

    def slot_list(self, reference: ListReference) -> SlotList:
        """Return the list that `{name}` stands for."""
        name = reference.list_name
        if name not in self._lists and self._outer:
            return self._outer.slot_list(reference)
        if name not in self._read:
            if name in self._lists:
                self._read[name] = read_list(name, self._lists[name], self._spellings)
            elif bounds := reference.get_inline_range():
                self._read[name] = Numbers.between(*bounds)
            elif name in HOUSE_LISTS:
                self._read[name] = Wildcard(name)
            else:
                raise _missing(f"{{{name}}}", name, self._lists, "lists")
        return self._read[name]

    def references(self, expression: Expression) -> Iterator[ListReference]:
        """Yield the references to lists in a template and in its rules, which must all exist."""
        waiting, seen = [expression], set()
        while waiting:
            part = waiting.pop()
            if isinstance(part, Group):
                waiting += part.items
            elif isinstance(part, ListReference):
                yield part
            elif isinstance(part, RuleReference) and part.rule_name not in seen:
                seen.add(part.rule_name)
                waiting.append(self.rule(part.rule_name))

    def _spellings(self, template: Text) -> Sequence[str]:
        return spellings(parse(template), self.rule)


@dataclass(frozen=True)
class Block:
    """Templates of one intent that share their fixed slots and their context."""

    intent: str
    templates: Sequence[Any]
    scope: Scope
    slots: Mapping[str, Any]
    required: Mapping[str, Any]
    excluded: Mapping[str, Any]

    @staticmethod
    def read(intent: str, part: Any, scope: Scope) -> "Block":
        """Return the block that is one entry of an intent's `data`."""
        fields = fields_of(part, "`sentences:`")
        if not fields:
            raise Misshapen(part, "the entry is empty; give it `sentences:`")
        slots, required, excluded = (
            meaning(fields_of(fields.get(key), "names and values"))
            for key in ("slots", "requires_context", "excludes_context")
        )
        if "inferred_domain" in fields:
            slots.setdefault("domain", meaning(fields["inferred_domain"]))
        if "name_domains" in fields:
            required.setdefault("domain", meaning(fields["name_domains"]))
        templates = entries_of(fields, "sentences")
        return Block(intent, templates, Scope([fields], scope), slots, required, excluded)

    @property
    def domains(self) -> list[str]:
        """The kinds of device that `{name}` may be here. There are none if it may be any."""
        return [str(domain) for domain in _options(self.required.get("domain"))]

    def allows(self, context: Mapping[str, Any]) -> bool:
        """Tell whether a listed value with this `context` may stand in the block's sentences."""
        return all(
            value in (_options(self.required.get(key)) or [value])
            and value not in _options(self.excluded.get(key))
            for key, value in context.items()
        )

    def slots_from_context(self) -> dict[str, str]:
        """Return the slot into which each key of the context is copied, if it is."""
        wishes = {k: own.get("slot") for k, own in self.required.items() if isinstance(own, dict)}
        return {key: key if slot is True else str(slot) for key, slot in wishes.items() if slot}


def parse(template: Text) -> Expression:
    """Return a template as hassil parses it."""
    try:
        return parse_sentence(check_text(str(template))).expression
    except (ParseError, AssertionError, RecursionError):
        raise Misshapen(
            template,
            f"{quoted(template)} is not a valid template; "
            "check that each of ( [ { < is closed, and holds something",
        ) from None


def _options(wanted: Any) -> list[Any]:
    """Return the values that a key of a context is to have."""
    wanted = wanted.get("value") if isinstance(wanted, dict) else wanted
    return [] if wanted is None else wanted if isinstance(wanted, list) else [wanted]


def _missing(written: str, name: str, known: Mapping[str, Any], section: str) -> InputError:
    close = get_close_matches(name, list(known), 1, 0.8)
    return InputError(
        f"{written} is not defined; "
        + (f"did you mean {quoted(close[0])}? If not, " if close else "")
        + f"add it under `{section}:`, or give the file that has it in the same call"
    )
