"""Turn files of templates into examples, and into the lists of their slots."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from hassil.expression import Expression

from edge_cll.errors import InputError
from edge_cll.examples import Example, Origin, check_name, check_slot_name
from edge_cll.formats.home_assistant.documents import (
    Fields,
    Misshapen,
    entries_of,
    fields_of,
    read_document,
    text_of,
)
from edge_cll.formats.home_assistant.grammar import HOUSE_LISTS, Block, Scope, parse
from edge_cll.formats.home_assistant.lists import SlotList, SlotPlan, Wildcard
from edge_cll.formats.home_assistant.sampling import Chance, Endless, draw
from edge_cll.formats.home_assistant.sentences import Writer
from edge_cll.formats.home_assistant.targets import guarding_slots
from edge_cll.formats.rows import BadRow, Item, Notice, check_row_count
from edge_cll.wording import listed

# Each round draws once from each of an intent's templates, until the intent has enough examples.
# After that only those templates go on whose last draw took an option that was still untried, and
# those of a block that has had few draws.
DRAWS_A_BLOCK = 5
ENOUGH_EXAMPLES, MOST_ROUNDS = 10, 200
# A wildcard's words outweigh the rest of a sentence, unless the examples show very many of them.
MORE_FOR_A_WILDCARD = 180


class _Template(NamedTuple):
    origin: Origin
    block: Block
    expression: Expression


def import_files(files: Sequence[tuple[Path, str]], built_in: Mapping[str, Path]) -> Iterator[Item]:
    """Yield what the files teach. `built_in` has Home Assistant's own file for each language."""
    documents = {path: read_document(path, text) for path, text in files}
    language = _language(documents)
    own = built_in.get(language) or built_in.get(language.partition("-")[0])
    custom = [document for path, document in documents.items() if path != own]
    # The user's files build on the built-in rules and lists, even if those intents are not taught.
    base = []
    if own:
        base = [documents.get(own) or read_document(own, own.read_text(encoding="utf-8"))]
    scope = Scope([*base, *custom])
    in_english = language.partition("-")[0] == "en"
    if not in_english:
        yield Notice(
            next(iter(documents.values())).origin,
            f"the templates' language is {language}, and the shipped encoder, the stand-ins for "
            "names and numbers in words are English; use a multilingual --encoder",
        )

    problems: dict[BadRow, None] = {}
    uses: dict[str, dict[SlotList, list[str]]] = defaultdict(dict)
    origins: dict[str, Origin] = {}
    templates: dict[str, list[_Template]] = defaultdict(list)
    for document in [*custom, *base * (own in documents)]:
        for block in _blocks(document, scope, problems):
            for part in block.templates:
                with _noting(problems, part.origin):
                    template = _Template(part.origin, block, parse(text_of(part)))
                    for slot, slot_list in _lists(template):
                        uses[slot].setdefault(slot_list, []).append(block.intent)
                        origins.setdefault(slot, part.origin)
                    templates[block.intent].append(template)
    check_row_count(files[0][0], sum(map(len, templates.values())))

    plans = {slot: SlotPlan(lists) for slot, lists in uses.items()}
    taken: set[str] = set()
    for intent, own_templates in templates.items():
        chance = Chance(intent)
        writer = Writer(plans, chance, in_english)
        for example in _examples(own_templates, writer, chance, problems):
            # Home Assistant tells some of its intents apart by the device alone. The user's win.
            is_built_in = example.origin and example.origin.file == str(own)
            if not (is_built_in and example.text.lower() in taken):
                taken.add(example.text.lower())
                yield example
    for slot, plan in plans.items():
        yield from plan.listings(slot, origins[slot], may_close=slot not in HOUSE_LISTS)
    yield from problems


def _language(documents: Mapping[Path, Fields]) -> str:
    """Return the files' one language. A file that names none has that of the others."""
    named = {
        text_of(document["language"]).lower().replace("_", "-"): path
        for path, document in documents.items()
        if document.get("language")
    }
    if len({code.partition("-")[0] for code in named}) > 1:
        raise InputError(
            f"the templates are in several languages: "
            f"{listed(f'{code} in {path}' for code, path in named.items())}; "
            "give the folder of one, such as custom_sentences/en"
        )
    return next(iter(named), "en")


def _blocks(document: Fields, scope: Scope, problems: dict[BadRow, None]) -> list[Block]:
    blocks = []
    for name, part in fields_of(document.get("intents"), "intents' names").items():
        with _noting(problems, part.origin):
            if not (fields := fields_of(part, "`data:`")):
                raise Misshapen(part, "the intent is empty; give it `data:`")
            for entry in entries_of(fields, "data"):
                with _noting(problems, entry.origin):
                    blocks.append(Block.read(check_name(str(name)), entry, scope))
    return blocks


def _lists(template: _Template) -> list[tuple[str, SlotList]]:
    """Return each slot that a template may fill, with the list that fills it."""
    scope = template.block.scope
    found = [(each, scope.slot_list(each)) for each in scope.references(template.expression)]
    return [(check_slot_name(each.slot_name), own) for each, own in found if not each.is_capture]


def _examples(
    templates: Sequence[_Template], writer: Writer, chance: Chance, problems: dict[BadRow, None]
) -> list[Example]:
    """Return the examples of one intent."""
    blocks = list({id(each.block): each.block for each in templates}.values())
    guards = {id(block): guarding_slots(block, blocks) for block in blocks}
    examples: dict[str, Example] = {}
    draws = Counter[int]()
    endless: dict[Origin, Endless] = {}
    lists = (own for each in templates for _, own in _lists(each))
    has_wildcard = any(isinstance(own, Wildcard) and own.name not in HOUSE_LISTS for own in lists)
    drawing, enough = templates, ENOUGH_EXAMPLES + MORE_FOR_A_WILDCARD * has_wildcard
    for _ in range(MOST_ROUNDS):
        fruitful = []
        for template in drawing:
            (origin, block, expression), covered = template, chance.covered
            with _noting(problems, origin):
                try:
                    pieces = draw(expression, block.scope.rule, chance)
                    if example := writer.example(pieces, block, guards[id(block)], origin):
                        examples.setdefault(example.text.lower(), example)
                except Endless as error:
                    endless[origin] = error
            draws[id(block)] += 1
            if chance.covered > covered or draws[id(block)] < DRAWS_A_BLOCK:
                fruitful.append(template)
        drawing = templates if len(examples) < enough else fruitful
    for origin in sorted(endless.keys() - {example.origin for example in examples.values()}):
        problems[BadRow(origin, str(endless[origin]))] = None
    return list(examples.values())


@contextmanager
def _noting(problems: dict[BadRow, None], origin: Origin) -> Iterator[None]:
    """Note an error as a bad row, once, and go on."""
    try:
        yield
    except Misshapen as error:
        problems[BadRow(error.origin, error.problem)] = None
    except InputError as error:
        problems[BadRow(origin, str(error).removeprefix(f"{origin}: "))] = None
