"""Expand the templates in a head's `templates.txt`.

| Notation | Meaning |
| --- | --- |
| `[name]` | Starts a section, with one template a line |
| `*3` | Makes its line three times as likely |
| `<name>` | A line of that section; a capital gives it an action of its own |
| `(a|b|)` | One of the choices |
| `{field}` | Left for the caller to fill |
| `@stance` | For the stance head: labels the words that follow; `@a+b` means that either is right |
"""

import random
import re
from collections.abc import Callable
from importlib.resources import files

_CHOICE = re.compile(r"\(([^()]*)\)")
_SECTION = re.compile(r"<([^<>]+)>")
_WEIGHT = re.compile(r"\*(\d+) ")


class Grammar:
    """The sections of the templates, and the random source that chooses among them."""

    def __init__(self, package: str, rng: random.Random) -> None:
        self._rng = rng
        self.sections: dict[str, list[str]] = {}
        lines: list[str] = []
        for line in files(package).joinpath("templates.txt").read_text("utf-8").splitlines():
            if line.startswith("["):
                lines = self.sections[line.strip("[]")] = []
            elif weight := _WEIGHT.match(line):
                lines.extend([line[weight.end() :]] * int(weight[1]))
            elif line and not line.startswith("#"):
                lines.append(line)

    def expand(self, section: str, fill: Callable[[str], str] = str) -> str:
        """Return a random text of `section`. `fill` completes each capitalised section's text."""
        text = self.complete(self._rng.choice(self.sections[section]), fill)
        return fill(text) if section[0].isupper() else text

    def complete(self, text: str, fill: Callable[[str], str] = str) -> str:
        """Return a template with its choices made and its sections expanded."""
        while _CHOICE.search(text):
            text = _CHOICE.sub(lambda found: self._rng.choice(found[1].split("|")), text)
        return _SECTION.sub(lambda found: self.expand(found[1], fill), text)
