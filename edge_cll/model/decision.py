"""The decision: from one encoded utterance to its scores, its chosen intents and its commands.

This is the only place where it is written. Python runs it on numpy arrays. `export` runs it once on
the stand-ins of `tracing.py`, which record it as an ONNX graph. So here, and in what this calls,
nothing that depends on the utterance may pass through Python's `if`, `for` or `len`; `arrays.py`
has `branch`, `for_each` and `length` for that.
"""

from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from edge_cll.arrays import Array, branch, has_any, length, take, when_needed
from edge_cll.encoder.encoder import pool
from edge_cll.model.choice import CONTENDER, choose
from edge_cll.model.commands import Commands, without_repeats
from edge_cll.model.evidence import Model, Reading, by_carriers, hear, weigh_segments
from edge_cll.model.readout import order_mark
from edge_cll.model.slots.filling import NO_SLOTS, fill_commands
from edge_cll.model.slots.tagger import Tagger

# A query this close to a stored example, and with its `order_mark`, is a repeat of it. The margin
# is for other CPUs, whose last float bits tip some int8 roundings the other way.
REPEAT_COSINE = 0.99
# A value that reads like another intent is unlike those that were marked. So spans gain this much,
# times how far the best intent that was not selected scores above `CONTENDER`.
MISLEADING_BONUS = 6.0
# numpy compares scalars much faster than arrays of no dimension.
_NO_ROW = cast(Array, np.int64(-1))


class Decision(NamedTuple):
    """The answer for C intents."""

    scores: Array  # [C], from 0 to 1, and 0 for an intent that is not allowed
    selected: Array  # [C], bool
    order: Array  # [C]: the columns from best to worst; the selected first, and the barred last
    withheld: Array  # [C, 3], as in a `Verdict`
    # [M, 3]: each one's intent, its first token, and the one after its last. With a chooser, a
    # fourth column has the number of its fixed slots.
    commands: Array
    slots: Array  # [F, 5], as `fill_commands` gives them


def decide(model: Model, reading: Reading, threshold: Any, allowed: Array) -> Decision:
    """Answer one utterance: weigh the evidence, `choose` its commands, and fill their slots."""
    tagger, ids = model.tagger, reading.ids
    weighed = as_said = weigh_segments(model, hear(model, reading))
    repeated = _find_repeat(model, reading, allowed)
    if tagger:
        # Only a query for an intent that has slots pays for reading its words.
        text = when_needed(partial(tagger.read, ids, reading.middle, *reading.spelling), like=ids)
        weighed = by_carriers(model, text, as_said, repeated)
    choice = choose(model, weighed, repeated, threshold, allowed)

    def filled(tagger: Tagger, commands: Commands) -> Array:
        runner_up = (as_said.evidence.scores * ~choice.selected).max()
        bonus = MISLEADING_BONUS * np.maximum(runner_up - CONTENDER, 0)
        slots = fill_commands(tagger, text(), commands, repeated, bonus)
        return model.exclusions.without_left_out(slots, ids, weighed.heard.cuts, repeated < 0)

    def tables() -> tuple[Array, Array]:
        table, slots = choice.commands, NO_SLOTS
        if tagger:
            commands = Commands(table[:, 0], choice.spans)
            has_slots = (commands.intents[:, None] == tagger.columns.intents).any()
            slots = branch(has_slots, lambda: filled(tagger, commands), lambda: NO_SLOTS)
        if model.chooser:
            fixed = model.chooser.choose(ids, reading.states, table, slots, repeated)
            table = np.concatenate([table, fixed[:, None]], axis=1)
        return branch(
            length(table) > 1, lambda: without_repeats(table, slots, ids), lambda: (table, slots)
        )

    width = 4 if model.chooser else 3
    # The selected intents come first in the order.
    has_commands = choice.selected[choice.order[0]] & (length(ids) > 2)
    commands, slots = branch(has_commands, tables, lambda: (NO_SLOTS[:, :width], NO_SLOTS))
    return Decision(choice.scores, choice.selected, choice.order, choice.withheld, commands, slots)


def _find_repeat(model: Model, reading: Reading, allowed: Array) -> Array:
    """Return the row of the stored example that the utterance repeats, or -1."""
    readout = model.readout
    same_order = readout.order_marks == order_mark(reading.ids)

    def nearest() -> Array:
        rows = same_order.nonzero()[0]
        cosines = take(readout.examples, rows) @ pool(reading.states, model.splitter.pooling)
        row = rows[cosines.argmax()]
        taught = take(readout.example_intents, row)
        # An example of intents that are not allowed says nothing about those that are.
        applies = (taught & allowed).any() | ~taught.any()
        return np.where((cosines.max() >= REPEAT_COSINE) & applies, row, _NO_ROW)

    return branch(has_any(same_order), nearest, lambda: _NO_ROW)
