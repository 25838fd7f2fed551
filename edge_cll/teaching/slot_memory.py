"""What slots need of the fixed memory, since they are learned from stored examples only."""

from collections import Counter, defaultdict

from edge_cll.encoder.encoder import EncodedExample

# An intent's claim on the memory is the first of these, and one more for each slot. Each further
# combination of fixed slots adds the second.
PLAIN_CLAIM, A_COMBINATION = 5, 2
# After the first example of each slot, rows are chosen for their slots up to this part of a share.
FOR_SLOTS = 0.75
EXAMPLES_A_KIND, MOST_COMPARED = 5, 50


def claim(rows: list[EncodedExample]) -> int:
    """Return an intent's claim on the memory, which grows with what its rows have to show."""
    names = {span.name for row in rows for span in row.example.spoken_slots}
    combinations = {row.example.fixed_slots for row in rows}
    return PLAIN_CLAIM + len(names) + A_COMBINATION * (len(combinations) - 1)


def covering_slots(rows: list[EncodedExample], share: int) -> list[EncodedExample]:
    """Return some of an intent's rows that show each slot, and each combination of fixed slots.

    Rows of one *kind* have the same spoken and fixed slots. The kinds then take turns.
    """
    if not any(row.example.slots for row in rows):
        return []
    kinds: dict[frozenset[object], list[EncodedExample]] = defaultdict(list)
    for row in rows:
        kinds[_shown(row)].append(row)
    missing, firsts = set[object]().union(*kinds), []
    while missing:
        firsts.append(max(kinds, key=lambda kind: (len(kind & missing), -len(kind))))
        missing -= firsts[-1]
    # Words alone tell apart the kinds that have only fixed slots, so those get more turns.
    pace = {
        kind: 1 if own[0].example.spoken_slots or not own[0].example.slots else 2
        for kind, own in kinds.items()
    }
    waiting = [
        (turn / pace[kind], len(kind), kind)
        for kind, own in kinds.items()
        for turn in range(kind in firsts, min(len(own), EXAMPLES_A_KIND * pace[kind]))
    ]
    turns = firsts + [kind for *_, kind in sorted(waiting, key=lambda turn: turn[:2])]
    turns = turns[: min(share, max(len(firsts), int(FOR_SLOTS * share)))]

    # Of a kind's rows, that one stays which shows most of the usual words around its slots.
    cues = {kind: {row: _cues(row) for row in kinds[kind][:MOST_COMPARED]} for kind in {*turns}}
    unshown = Counter(cue for own in cues.values() for each in own.values() for cue in each)
    kept = []
    for own in map(cues.__getitem__, turns):
        kept.append(max(own, key=lambda row: sum(unshown[cue] for cue in own[row])))
        for cue in own.pop(kept[-1]):
            del unshown[cue]
    return kept


def _cues(row: EncodedExample) -> set[tuple[object, str]]:
    """Pair a row's words outside its slots with each of its fixed slots, and with its kind.

    Without fixed slots the words count alone. The tagger would take one that it has seen only
    inside a slot, as in "[set the heating] in an hour", for that slot's in "set a timer".
    """
    text, fixed = row.example.text, row.example.fixed_slots
    for span in reversed(row.example.spoken_slots):
        text = text[: span.start] + text[span.end :]
    owners = [*fixed, _shown(row)] if fixed else [None]
    return {(owner, word) for owner in owners for word in text.lower().split()}


def _shown(row: EncodedExample) -> frozenset[object]:
    """Return the names of a row's spoken slots, and its combination of fixed ones, even of none."""
    return frozenset([row.example.fixed_slots, *(span.name for span in row.example.spoken_slots)])
