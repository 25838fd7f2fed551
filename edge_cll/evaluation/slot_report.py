"""The report's section on slots: each one's figures, and the sentences where one went wrong."""

from collections.abc import Sequence

from edge_cll.evaluation.markup import Content, Markup, intent_label, score_bar, table, tag
from edge_cll.evaluation.slot_metrics import (
    RIGHT,
    WRONG_VALUE,
    JudgedSentence,
    JudgedSlot,
    SlotEvaluation,
    SlotScore,
    format_score,
)
from edge_cll.wording import counted


def slots_section(slots: SlotEvaluation, most_errors: int) -> Content:
    """Return the table of slots, and then at most `most_errors` sentences with slot mistakes."""
    return [_scores(slots), tag("h3", "Slot mistakes"), _mistakes(slots.errors, most_errors)]


def _scores(slots: SlotEvaluation) -> Content:
    names = [*(intent_label([score.name]) for score in slots.by_slot), tag("b", "All slots")]
    scores: list[SlotScore | SlotEvaluation] = [*slots.by_slot, slots]
    rows = [
        [
            name,
            f"{score.marked:,}",
            format_score(score.precision),
            format_score(score.recall),
            score_bar(score.f1),
        ]
        for name, score in zip(names, scores, strict=True)
    ]
    note = (
        "The weakest come first. A found slot counts if it has exactly the name and the words of a "
        "mark, and its command has one of the sentence's intents."
    )
    if slots.f1_given_intent is not None:
        note += f" Where the intents are right, F1 is {slots.f1_given_intent:.2f}."
    return [tag("p", note), table(["Slot", "Marks", "Precision", "Recall", "F1"], rows, "scores")]


def _mistakes(errors: Sequence[JudgedSentence], most: int) -> Content:
    if not errors:
        return tag("p", "There are none.")
    note = (
        f"{counted(len(errors), 'sentence')}, starting with those whose intents are right. A slot "
        "with the wrong words or name is both missed and extra."
    )
    if len(errors) > most:
        note += f" The first {most:,} are shown; --json lists all."
    rows = [
        [
            _sentence(each.text, each.marked, each.expected),
            _sentence(each.text, each.found, each.answered),
        ]
        for each in errors[:most]
    ]
    return [tag("p", note), table(["Expected", "Found"], rows, "spans")]


def _sentence(text: str, slots: Sequence[JudgedSlot], intents: Sequence[str]) -> Markup:
    """Return the text with its slots marked, above its intents. The slots do not overlap."""
    parts: list[Content] = []
    position = 0
    for slot in slots:
        parts += [text[position : slot.start], _marked(slot)]
        position = slot.end
    return tag("div", tag("bdi", parts, text[position:]), tag("small", intent_label(intents)))


def _marked(slot: JudgedSlot) -> Markup:
    """Return a slot's words and a label. The label names any mistake, so colour is not needed."""
    label: list[Content] = [intent_label([slot.name])]
    if slot.verdict == WRONG_VALUE or not slot.text:
        value = tag("i", "no value") if slot.value is None else tag("bdi", str(slot.value))
        label += [" = ", value]
    if slot.verdict != RIGHT:
        label += [": ", tag("b", slot.verdict)]
    css_class = "right" if slot.verdict == RIGHT else "wrong"
    return tag("span", tag("mark", slot.text), " ", tag("small", label), class_=f"slot {css_class}")
