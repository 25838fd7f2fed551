"""Fill the slots of an utterance's commands.

As part of the decision, this is recorded for bundles too, and follows `decision.py`'s rules.
"""

import numpy as np

from edge_cll.arrays import Array, as_table, positions, take
from edge_cll.model.commands import Commands
from edge_cll.model.slots.tagger import Tagger
from edge_cll.model.slots.words import Text

NO_SLOTS = np.zeros((0, 5), np.int64)


def fill_commands(
    tagger: Tagger, text: Text, commands: Commands, repeated: Array, bonus: Array
) -> Array:
    """Return a row [F, 5] for each slot, in the order spoken. Some command must have slots.

    It has the slot's command, its own number, its first token, the token after its last, and the
    number of its listed value or else 0. `repeated` and `bonus` are as in `Tagger.fill`.
    """
    is_own = commands.intents[:, None] == tagger.columns.intents  # [M, all columns]
    words, columns = text.words, is_own.any(axis=0).nonzero()[0]
    numbers = positions(commands.intents)[:, None] + 1
    # Two commands of one intent never overlap, so a word has at most one number for a column.
    numbered = (commands.spans[:, words.firsts] * numbers).T.astype(np.float32)
    places = numbered @ is_own[:, columns]
    found = tagger.fill(text, columns, places, repeated, bonus)
    command = (places * (columns == found.columns[:, None])).sum(axis=1).astype(np.int64) - 1
    slots = take(tagger.columns.slots, found.columns)
    rows = as_table(command, slots, words.firsts + 1, words.ends[found.lasts] + 1, found.values)
    slot_rows: Array = rows[found.scores > 0]
    return slot_rows
