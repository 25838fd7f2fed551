"""The share of NLU++ spans that get the right value, given the span and its type.

Every span that is labelled with a date, a time or a number counts. Left out are names and
categories, which are text; `date_period` and `time_period`, which have no labelled value; and
dates that are labelled "ambiguous". Of an amount of money, the number counts and not the currency.
"""

import gzip
import json
from collections import Counter, defaultdict
from datetime import date, datetime, time

from edge_cll.model.slots.types import typed_value

NOW = datetime(2022, 3, 15, 9, 0)  # The labels of "today" and "now"
HEAD_COUNTS = "Head counts"
# Each group's type and slots. Many head counts hold no number: "me and my wife" is labelled 2.
GROUPS = {
    "Dates": ("date", ("date", "date_from", "date_to")),
    "Times": ("time", ("time", "time_from", "time_to")),
    "Numbers and amounts": ("number", ("number", "amount_of_money")),
    HEAD_COUNTS: ("number", ("people", "adults", "kids", "rooms")),
}


def slot_values(data, split, encoder):
    marks = defaultdict(Counter)
    for group, type, words, label in labelled_spans(data, split):
        value = typed_value(type, words, NOW)
        marks[group]["right" if value == label else "none" if value is None else "wrong"] += 1
    rows = {group: marks[group] for group in GROUPS}
    rows["All but head counts"] = sum(marks.values(), Counter()) - marks[HEAD_COUNTS]
    rows["All"] = sum(marks.values(), Counter())
    yield "Slots", "Spans", "Right, %", "No value, %", "Wrong, %"
    for name, count in rows.items():
        if spans := count.total():
            yield name, spans, *(100 * count[mark] / spans for mark in ("right", "none", "wrong"))


def labelled_spans(data, split):
    """Yield each span's group, type, words and value. Validation uses the training rows."""
    name = "test.jsonl.gz" if split == "test" else "train.jsonl.gz"
    for domain in ("banking", "hotels"):
        with gzip.open(data / f"slots/nlupp-{domain}" / name, "rt", encoding="utf-8") as lines:
            rows = [json.loads(line) for line in lines]
        for row in rows:
            for slot in row["slots"]:
                for group, (type, names) in GROUPS.items():
                    if slot["name"] in names and slot.get("value") not in (None, "ambiguous"):
                        words = row["text"][slot["start"] : slot["end"]]
                        yield group, type, words, _label(type, slot["value"])


def _label(type, value):
    if type == "date":
        return date(**value).isoformat()
    if type == "time":
        return time(**value).isoformat("minutes")
    return value["amount"] if isinstance(value, dict) else value
