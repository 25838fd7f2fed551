"""Make the small slot-filling tasks that the slot head practises on.

A task is one intent's marked sentences. Public sets have too few kinds of slot to learn from, so
most tasks are made: from templates, or by giving a real intent's slots another kind of value.
"""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from edge_cll.examples import Example, Span
from edge_cll.training.distillation.grammar import Grammar

# The shares of tasks that are real, and real with other values. The rest come from templates.
REAL, REFILLED = 0.3, 0.35
_FIELD = re.compile(r"\{(\w+):(\w+)\}")
_RANGE = re.compile(r"\{(\d+)-(\d+)\}")
_CAPITALISED = r"[A-Z][\w'’&-]*"
_TITLE = re.compile(
    rf"(?<=[a-z,] ){_CAPITALISED}(?: (?:(?:of|the|and|in|a|to|on|de|for) ){{0,2}}{_CAPITALISED})*"
)
# One public set counts the preposition as part of a time, and users seldom do.
_PREPOSITION = re.compile(r"(?i)(for|at|on|in|to|by|from|until|before|after) (?=\S)")
_KINDS = (
    *("title",) * 8,
    *("phrase",) * 4,
    *("person", "room", "device", "food", "style", "code", "colour"),
    *("number", "ordinal", "duration", "time", "date"),
)

Filler = Callable[[], str]


class TaskMaker:
    """Draws tasks from `marked` examples, from templates, and from plain `sentences`."""

    def __init__(self, marked: Iterable[Example], sentences: Sequence[str], seed: int) -> None:
        self._rng = random.Random(seed)
        self.grammar = Grammar(__package__, self._rng)
        self._sentences = sentences
        self._titles: list[str] = sorted(
            {title for line in sentences for title in _TITLE.findall(line)}
        )
        self._titles = self._titles or ["Anna Karenina"]
        self._names = [title for title in self._titles if title.count(" ") == 1] or self._titles
        by_intent, values = defaultdict(list), defaultdict(list)
        for example in map(_without_prepositions, marked):
            by_intent[example.origin and example.origin.file, example.intents[:1]].append(example)
            for span in example.slots:
                values[span.name].append(example.text[span.start : span.end])
        self._real = [
            rows for rows in by_intent.values() if sum(bool(row.slots) for row in rows) >= 20
        ]
        self._values: list[list[str]] = [own for own in values.values() if len(set(own)) >= 10]

    def task(self, size: int) -> list[Example]:
        """Return at most `size` sentences of a new task."""
        draw = self._rng.random()
        if draw >= REAL + REFILLED or not self._real:
            line = self._rng.choice(self.grammar.sections["task"])
            return [self.from_template(line) for _ in range(size)]
        [rows] = self._rng.choices(self._real, [len(rows) ** 0.5 for rows in self._real])
        rows = self._rng.sample(rows, min(len(rows), size))
        if draw < REAL:
            return rows
        names = sorted({span.name for row in rows for span in row.slots})
        fillers = {name: self._any_filler() for name in names if self._rng.random() < 0.7}
        return [_refilled(row, fillers) for row in rows]

    def from_template(self, line: str, by_kind: bool = False) -> Example:
        """Return a sentence of a line of `[task]`. Its slots may be named `by_kind` of value."""
        wording = self._rng.choice(line.split(" / "))
        return self.filled(self.grammar.complete(f"<opener> {wording} <closer>"), by_kind)

    def filled(self, wording: str, by_kind: bool = False) -> Example:
        """Return a wording with a value in each of its fields."""
        rest = " ".join(wording.split())
        text, spans = "", []
        while field := _FIELD.search(rest):
            text += rest[: field.start()]
            value = self._value(field[2])
            spans.append(Span(field[2] if by_kind else field[1], len(text), len(text + value)))
            text, rest = text + value, rest[field.end() :]
        return Example(text + rest, (), slots=tuple(spans))

    def _any_filler(self) -> Filler:
        if self._values and self._rng.random() < 0.3:
            values = self._rng.choice(self._values)
            return lambda: self._rng.choice(values)
        kind = self._rng.choice(_KINDS)
        return lambda: self._value(kind)

    def _value(self, kind: str) -> str:
        rng = self._rng
        if kind == "title" and rng.random() < 0.75:
            return rng.choice(self._titles)
        if kind in ("title", "phrase"):  # A song or a film may be called anything.
            words = re.findall(r"[\w']+", rng.choice(self._sentences)) or ["it"]
            start = rng.choice([0, rng.randrange(len(words))])
            return " ".join(words[start : start + rng.randint(1, 5 if kind == "title" else 7)])
        text = self.grammar.expand(kind).replace("{name}", rng.choice(self._names))
        text = _RANGE.sub(lambda found: str(rng.randint(int(found[1]), int(found[2]))), text)
        return " ".join(text.split()).lstrip("-")


def _without_prepositions(example: Example) -> Example:
    """Return the example with only its slots that have words, less any leading preposition."""
    spans = []
    for span in example.spoken_slots:
        found = _PREPOSITION.match(example.text, span.start, span.end)
        spans.append(span._replace(start=found.end()) if found else span)
    return Example(example.text, example.intents, origin=example.origin, slots=tuple(spans))


def _refilled(example: Example, fillers: dict[str, Filler]) -> Example:
    """Return the example with new values in the slots that have a filler."""
    text, spans, done = "", [], 0
    for name, start, end, _ in example.slots:
        text += example.text[done:start]
        value = fillers[name]() if name in fillers else example.text[start:end]
        spans.append(Span(name, len(text), len(text + value)))
        text, done = text + value, end
    return Example(text + example.text[done:], example.intents, slots=tuple(spans))
