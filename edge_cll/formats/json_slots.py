"""The spans that a JSON row gives beside its text: our `slots`, or Rasa's `entities`."""

from typing import Any

from edge_cll import markup
from edge_cll.errors import InputError
from edge_cll.formats.rows import Row

# Each key of a row that may list spans, with the key under which a span has its name
NAME_KEYS = {"slots": "name", "entities": "entity"}


def with_slots(row: Row, fields: dict[str, Any]) -> Row:
    """Return the row with the spans in its JSON object, for `make_example` to check.

    Other tools keep other things under these keys. Those are ignored, with a notice.
    """
    for key, name_key in NAME_KEYS.items():
        if key not in fields or row.slots:
            continue
        spans, shape = fields[key], f'{{"{name_key}", "start", "end"}}'
        if not isinstance(spans, list) or (spans and not any(_is_span(s, name_key) for s in spans)):
            row = row._replace(notice=f'ignored "{key}", which is not a list of {shape} objects')
        elif not all(isinstance(s, dict) and s.keys() >= {name_key, "start", "end"} for s in spans):
            raise InputError(f'one of the "{key}" lacks a key; write each as {shape}')
        elif key == "slots":
            row = row._replace(slots=[(s["name"], *_offsets(s), _fixed_value(s)) for s in spans])
        else:
            row = _with_entities(row, spans)
    return row


def _is_span(value: Any, name_key: str) -> bool:
    """Return whether a value is meant as a span of this shape, even if it lacks a key."""
    if not isinstance(value, dict) or value.keys().isdisjoint({"start", "end"}):
        return False
    return name_key in value or value.keys() <= {"start", "end", "value"}


def _offsets(span: dict[str, Any]) -> list[Any]:
    """Return a span's start and end. pandas may write 4 as 4.0."""
    offsets = span["start"], span["end"]
    return [int(at) if isinstance(at, float) and at.is_integer() else at for at in offsets]


def _fixed_value(span: dict[str, Any]) -> Any:
    """Return the value of a span that has no words, or else None."""
    return span.get("value") if span["start"] == span["end"] else None


def _with_entities(row: Row, entities: list[dict[str, Any]]) -> Row:
    spans: dict[str, tuple[Any, ...]] = {}
    for entity in entities:
        mark, (start, end) = markup.entity_mark("", entity), _offsets(entity)
        # Rasa lets the same words be several entities. As in markup, the first one wins.
        if start == end:
            spans[f"fixed {mark.name}"] = (mark.name, start, end, _fixed_value(entity))
        else:
            spans.setdefault(f"{start}:{end}", (mark.name, start, end, mark.value))
        if mark.has_role:
            row = row._replace(notice=markup.ROLES_DROPPED)
    return row._replace(slots=list(spans.values()))
