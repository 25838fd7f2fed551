"""What an assistant's files say, in the terms that all share, and the rows and lists it makes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from edge_cll.errors import InputError
from edge_cll.examples import Listing, Origin, check_slot_name, check_value
from edge_cll.formats.assistants.builtin_types import FREE_TEXT, UNKNOWN, find_builtin
from edge_cll.formats.assistants.nodes import Mistake
from edge_cll.formats.assistants.phrases import Phrase, make_rows
from edge_cll.formats.rows import BadRow, Ignored, Item, Notice, check_row_count
from edge_cll.wording import listed, quoted

# Warnings, each with a place for the names that it is about
_CATCH_ALL = "skipped phrases of {} that are one slot of free text, since they would match anything"
_STAND_INS = (
    "the files have no values of {}, so made-up names fill their slots in the examples; "
    "list some values in the files, or teach a few real sentences"
)
_UNRESOLVED = (
    "edge-cll has no type like those of {}, so the value is the words as they were said; "
    "`edge-cll slot NAME --add --type` sets one"
)
_TWO_TYPES = (
    "a slot's name means the same in every intent, so {} takes the words of all its types, "
    "as text; rename the slot in the files to keep them apart"
)
_SHARED_SYNONYM = "a synonym can stand for one value only, so the first keeps {}"


@dataclass
class Entity:
    """A slot type of the user's own, or the user's additions to a built-in one."""

    origin: Origin
    closed: bool = False
    values: dict[str, list[str]] = field(default_factory=dict)  # Each with its synonyms
    spoken: list[str] = field(default_factory=list)  # The spellings that may fill a blank
    patterns: list[str] = field(default_factory=list)

    def add(self, value: str, synonyms: Iterable[str] = (), is_spoken: bool = True) -> None:
        """List a value. One that is not spoken is a code, for which only its synonyms are said."""
        synonyms = [word for word in synonyms if word]
        if value:
            self.values.setdefault(value, []).extend(synonyms)
            self.spoken += [value, *synonyms] if is_spoken or not synonyms else synonyms


class Agent:
    """The phrases and the entities of all the files of one format in one import."""

    def __init__(self) -> None:
        self.phrases: list[Phrase] = []
        self.entities: dict[str, Entity] = {}
        self._remarks: list[BadRow | Ignored] = []
        self._warnings: dict[str, dict[str, Origin]] = defaultdict(dict)

    def entity(self, name: str, origin: Origin, closed: bool = False) -> Entity:
        """Return the entity of this name, to add to. It is closed only if every file says so."""
        entity = self.entities.setdefault(name, Entity(origin, closed))
        entity.closed &= closed
        return entity

    def warn(self, message: str, name: str, origin: Origin) -> None:
        """Add a name to those that will stand for `{}` in one warning."""
        self._warnings[message].setdefault(name, origin)

    @contextmanager
    def reading_phrase(self) -> Iterator[None]:
        """Make a bad row of a mistake, so that the other phrases are still read."""
        try:
            yield
        except Mistake as mistake:
            self._remarks.append(BadRow(mistake.origin, mistake.problem))

    def items(self) -> list[Item]:
        """Return the rows, the lists of their slots, and what there is to say about them."""
        if self.phrases:
            count = sum(phrase.sentences for phrase in self.phrases)
            check_row_count(Path(self.phrases[0].origin.file), count)
        phrases = [phrase for phrase in self.phrases if not self._skips_as_catch_all(phrase)]
        values = self._values_for_blanks(phrases)
        items: list[Item] = [row for phrase in phrases for row in make_rows(phrase, values)]

        slots: dict[str, dict[str, Origin]] = defaultdict(dict)
        for phrase in phrases:
            for part in phrase.parts:
                if part.kind and phrase.intents:
                    slots[part.slot].setdefault(part.kind, phrase.origin)
        items += [self._listing(slot, kinds) for slot, kinds in slots.items()]
        used = {kind for kinds in slots.values() for kind in kinds}
        items += [
            Ignored(entity.origin, "unused list")
            for name, entity in self.entities.items()
            if name not in used
        ]
        for message, names in self._warnings.items():
            items.append(Notice(next(iter(names.values())), message.format(listed(names))))
        return [*items, *self._remarks]

    def _skips_as_catch_all(self, phrase: Phrase) -> bool:
        parts = [part for part in phrase.parts if part.slot or part.words.strip()]
        if len(parts) == 1 and parts[0].is_blank and find_builtin(parts[0].kind) is FREE_TEXT:
            self.warn(_CATCH_ALL, "".join(phrase.intents) or "the fallback", phrase.origin)
            return True
        return False

    def _values_for_blanks(self, phrases: list[Phrase]) -> dict[str, list[str]]:
        """Return the words that may fill each kind of blank. The files' own come first."""
        marked: dict[str, list[str]] = defaultdict(list)
        blanks: dict[str, Origin] = {}
        for phrase in phrases:
            for part in phrase.parts:
                if part.is_blank:
                    blanks.setdefault(part.kind, phrase.origin)
                elif part.kind and part.words.strip():
                    marked[part.kind].append(part.words.strip())
        values = {}
        for kind, origin in blanks.items():
            own = (self.entities[kind].spoken if kind in self.entities else []) or marked[kind]
            builtin = find_builtin(kind) or UNKNOWN
            if builtin is UNKNOWN and not own:
                self.warn(_STAND_INS, kind, origin)
            stand_ins = () if builtin is UNKNOWN and own else builtin.values
            values[kind] = list(dict.fromkeys([*own, *stand_ins]))
        return values

    def _listing(self, slot: str, kinds: dict[str, Origin]) -> Listing | Notice:
        """Return a slot's type and list, from all the types that the intents give it."""
        entities = [self.entities[kind] for kind in kinds if kind in self.entities]
        origin = entities[0].origin if entities else next(iter(kinds.values()))
        builtins = [find_builtin(kind) for kind in kinds]
        types = {builtin.type if builtin else "text" for builtin in builtins}
        if len(types) > 1 or (len(kinds) > 1 and entities):
            self.warn(_TWO_TYPES, f"{slot} ({listed(kinds)})", list(kinds.values())[1])
        elif any(builtin and builtin.is_unresolved for builtin in builtins):
            self.warn(_UNRESOLVED, f"{slot} ({listed(kinds)})", origin)
        try:
            return Listing(
                check_slot_name(slot),
                self._joined_values(entities),
                tuple(pattern for entity in entities for pattern in entity.patterns),
                origin,
                type=types.pop() if len(types) == 1 else "text",
                closed=len(entities) == len(kinds) and all(each.closed for each in entities),
            )
        except InputError as error:
            return Notice(origin, f"skipped a list: {error}")

    def _joined_values(self, entities: list[Entity]) -> dict[str, tuple[str, ...]]:
        """Return the entities' values, each with the synonyms that no other value has before it."""
        values: dict[str, dict[str, None]] = {
            check_value(value): {} for entity in entities for value in entity.values
        }
        owners = {value.casefold(): value for value in values}
        for entity in entities:
            for value, synonyms in entity.values.items():
                for word in synonyms:
                    if word.casefold() == value.casefold():
                        continue
                    if owners.setdefault(word.casefold(), value) == value:
                        values[value][check_value(word)] = None
                    else:
                        self.warn(_SHARED_SYNONYM, quoted(word), entity.origin)
        return {value: tuple(synonyms) for value, synonyms in values.items()}
