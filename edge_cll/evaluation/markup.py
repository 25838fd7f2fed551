"""HTML and SVG in which every plain string is text."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from edge_cll.wording import NO_INTENT

# Between the words of `card_arrival`, `faq/opening.hours` and `PlayMusic`.
_WORD_BOUNDARY = re.compile(r"(?<=[_./#])|(?<=[a-z])(?=[A-Z])")


class Markup(str):
    """A string that is already HTML, and so needs no escaping."""


Content = str | float | Iterable["Content"]


def tag(name: str, *content: Content, **attributes: str | float) -> Markup:
    """Return an element, with its content and attribute values escaped.

    An attribute's underscores become hyphens, and a last one is dropped, as in `class_`.
    """
    opening = name
    for keyword, value in attributes.items():
        attribute = keyword.rstrip("_").replace("_", "-")
        opening += f' {attribute}="{_escape(value)}"'
    return Markup(f"<{opening}>{_render(content)}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[Content]], css_class: str) -> Markup:
    """Return a table. Each cell carries its heading, for layouts that stack the columns."""
    head = tag("tr", (tag("th", heading, scope="col") for heading in header))
    body = []
    for row in rows:
        cells = zip(header, row, strict=True)
        body.append(tag("tr", (tag("td", cell, data_label=heading) for heading, cell in cells)))
    return tag("table", tag("thead", head), tag("tbody", body), class_=css_class)


def intent_label(intents: Sequence[str]) -> Markup:
    """Return the intents' whole names, which a narrow column may break between their words."""
    if not intents:
        return tag("i", NO_INTENT)
    words = _WORD_BOUNDARY.split(" + ".join(intents))
    return tag("bdi", Markup("<wbr>".join(escape(word) for word in words)))


def score_bar(score: float) -> Content:
    """Return a score from 0 to 1, as a bar and in figures."""
    return [tag("span", class_="bar", style=f"--share:{score:.2f}"), f"{score:.2f}"]


def _render(content: Content) -> str:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str | int | float):
        return _escape(content)
    return "".join(_render(part) for part in content)


def _escape(value: str | float) -> str:
    return f"{value:.4g}" if isinstance(value, float) else escape(str(value))
