"""Draw an episode for the slot head: some sentences to teach, and others to ask.

People mark the same words in different ways. An episode changes a task's marks at random, so the
head learns to follow the examples, and not the habits of the sets that it was trained on.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

from edge_cll.arrays import Array

SHOTS = (2, 3, 4, 5, 5, 8, 10, 10, 15, 20, 30)
ASKED = 14

# A slot's name, its first and last word, and its text.
WordSpan = tuple[str, int, int, str]


class Sentence(NamedTuple):
    """A sentence of W words, as `word_inputs` gives them."""

    tokens: Array  # [W]
    vectors: Array  # [W, d]
    spans: list[WordSpan]


def draw_episode(
    tasks: Sequence[Sequence[Sentence]], rng: random.Random
) -> tuple[list[Sentence], list[Sentence]]:
    """Return the sentences to teach, which mark at least one slot, and those to ask."""
    while True:
        rows, shots = list(rng.choice(tasks)), rng.choice(SHOTS)
        if rng.random() < 0.2:  # A broad intent, many of whose sentences have no slot
            rows += rng.choice(tasks)[: rng.choice([0, 20])]
            others = [rng.choice(task) for task in rng.choices(tasks, k=len(rows) // 2) if task]
            rows, shots = rows + [row._replace(spans=[]) for row in others], 2 * shots
        names = sorted({span[0] for row in rows for span in row.spans})
        habits = dict(zip(names, rng.choices(*_HABITS, k=len(names)), strict=True))
        rows = [_remarked(row, habits) for row in rng.sample(rows, len(rows))]
        shots = min(shots, len(rows) - ASKED // 2)
        if shots > 0 and any(row.spans for row in rows[:shots]):
            return rows[:shots], rows[shots : shots + ASKED]


# Each way of marking a slot, and how likely it is.
_HABITS = (("as given", "not at all", "in two", "with the word before"), (78, 12, 6, 4))


def _remarked(row: Sentence, habits: dict[str, str]) -> Sentence:
    spans: list[WordSpan] = []
    for name, first, last, text in row.spans:
        habit, (start, _, rest) = habits[name], text.partition(" ")
        if habit == "in two" and first < last and rest:  # As a first name and a surname are
            spans += [(name, first, first, start), (f"{name} 2", first + 1, last, rest)]
        elif habit == "with the word before" and first > (spans[-1][2] + 1 if spans else 0):
            spans.append((name, first - 1, last, f"the {text}"))
        elif habit != "not at all":
            spans.append((name, first, last, text))
    return row._replace(spans=spans)
