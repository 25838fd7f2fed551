"""HTML and SVG in which every plain string is text."""

from collections.abc import Iterable, Sequence
from html import escape


class Markup(str):
    """What `tag` made, and so needs no escaping."""


Content = str | float | Iterable["Content"]


def tag(name: str, *content: Content, **attributes: str | float) -> Markup:
    """An attribute's underscores become hyphens, and a last one is dropped, as in `class_`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_text(value)}"'
        for key, value in attributes.items()
    )
    return Markup(f"<{name}{written}>{_inner(content)}</{name}>")


def table(header: Sequence[Content], rows: Iterable[Sequence[Content]], kind: str) -> Markup:
    head = tag("thead", tag("tr", (tag("th", cell, scope="col") for cell in header)))
    body = tag("tbody", (tag("tr", (tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body, class_=kind), class_="scroll")


def _inner(content: Content) -> str:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str | int | float):
        return _text(content)
    return "".join(map(_inner, content))


def _text(value: str | float) -> str:
    return f"{value:.4g}" if isinstance(value, float) else escape(str(value))
