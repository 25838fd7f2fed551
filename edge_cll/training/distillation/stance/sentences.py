"""Make training sentences in which every word has a stance."""

import random
import re
from collections.abc import Sequence
from typing import NamedTuple

from edge_cll.training.distillation.grammar import Grammar
from edge_cll.training.distillation.noise import mistype
from edge_cll.training.distillation.stance.natural import UNDOING, Source
from edge_cll.training.distillation.stance.verbs import inflect, phrase_forms

NATURAL_PHRASES = 0.4
UNPUNCTUATED = 0.3
NO_APOSTROPHES = 0.08
MISTYPED_WORDS = 0.01

_FIELD = re.compile(r"\{([a-z ]+)\}")
_BEFORE_ACTION = r"(?=[^@]*\{(?:verb|doing|did|done|short)\})"
_PARTICLES = ("on", "off", "up", "down")
_NEEDS_OBJECT = re.compile(r"\{(?:object|short|switch|device verb)\}")


class Word(NamedTuple):
    text: str
    stances: tuple[str, ...]  # any of them is right


class SentenceMaker:
    """Fills the templates with made-up actions and with the phrases of natural `sources`."""

    def __init__(self, sources: Sequence[Source], seed: int) -> None:
        self._rng = random.Random(seed)
        self._grammar = Grammar(__package__, self._rng)
        self._labelled = [source.labelled for source in sources]
        self._phrases = [source.phrases for source in sources]
        self._things = [source.things for source in sources]
        self._questions = [source.questions for source in sources]

    def make(self) -> list[Word]:
        """Return one sentence, at times as a typist or a speech recogniser would write it."""
        text = self._grammar.expand("sentence", self._fill)
        if self._rng.random() < UNPUNCTUATED:
            text = re.sub(r"[,.;?!]", " ", text)
        if self._rng.random() < NO_APOSTROPHES:
            text = text.replace("'", "")
        words = label_words(text)
        for at, word in enumerate(words):
            if self._rng.random() < MISTYPED_WORDS:
                words[at] = Word(mistype(word.text, self._rng), word.stances)
        return words

    def _fill(self, template: str) -> str:
        """Return `template` with the forms of one action in its fields."""
        if not _FIELD.search(template):
            return template
        fields = self._made_up_action()
        if not _NEEDS_OBJECT.search(template) and self._rng.random() < NATURAL_PHRASES:
            verb, rest = self._draw(self._phrases, fields["verb"]).split(" ", 1)
            fields.update(phrase_forms(verb, rest))
        if self._rng.random() < NATURAL_PHRASES:
            fields["thing"] = self._draw(self._things, fields["thing"])
        fields["natural"] = self._draw(self._labelled, f"@question where is {fields['object']}")
        fields["embedded"] = self._draw(self._questions, f"where {fields['object']} is")
        if UNDOING.match(fields["verb"]):
            template = re.sub(f"@(?:asked|wish) {_BEFORE_ACTION}", "@stop ", template)
            template = re.sub(f"@negated {_BEFORE_ACTION}", "@kept ", template)
        return _FIELD.sub(lambda found: fields[found[1]], template)

    def _made_up_action(self) -> dict[str, str]:
        action, state = self._grammar.expand("action").split(":")
        verb, _, particle = action.partition(" ")
        thing, noun = self._grammar.expand("object"), self._grammar.expand("device")
        if particle in _PARTICLES and (thing == "it" or self._rng.random() < 0.5):
            rest = f"{thing} {particle}"
        else:
            rest = f"{particle} {thing}".strip()
        forms = inflect(verb)
        short = [f"{action} {noun}", f"{noun} {particle or verb}", action]
        things = [thing, f"a {noun}", self._grammar.expand("affair")]
        return {
            **phrase_forms(verb, rest),
            "device verb": f"{verb} {rest}",
            "object": thing,
            "state": state,
            "done": f"{forms['participle']} {particle}",
            "gerund": f"{forms['ing']} {particle}",
            "short": self._rng.choices(short, [3, 4, 1])[0],
            "thing": self._rng.choice(things),
            "switch": f"turn {thing} {self._rng.choice(_PARTICLES)}",
            "other verb": self._grammar.expand("action").split(":")[0],
        }

    def _draw(self, pools: Sequence[Sequence[str]], default: str) -> str:
        """Return an item of one of `pools`, or `default` if all are empty."""
        if not any(pools):
            return default
        # A large file must not drown the others, nor a handful of lines stand for a whole file.
        weights = [min(len(pool), 3000) ** 0.5 for pool in pools]
        return self._rng.choice(self._rng.choices(pools, weights)[0])


def label_words(text: str) -> list[Word]:
    """Return the words of a text with `@stance` marks. Those before the first mark take it too."""
    parts = text.split()
    mark = next(part for part in parts if part.startswith("@"))
    words = []
    for part in parts:
        if part.startswith("@"):
            mark = part
        else:
            words.append(Word(part, tuple(mark[1:].split("+"))))
    return words
