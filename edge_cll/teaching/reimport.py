"""Which of a file's rows are news to a learner, and what `--replace` takes out to match it.

Most rows of a large file have left memory, so the store knows each intent's rows by a digest.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from edge_cll.encoder.encoder import Encoder
from edge_cll.examples import Example
from edge_cll.model import traces
from edge_cll.model.state import Centroid, Knowledge
from edge_cll.teaching.removing import NONE, centroid_owners, centroids_of, owners, without
from edge_cll.wording import listed

# The store keeps this many digests, or twice as many as it has intents.
MOST_DIGESTS = 1000


@dataclass(frozen=True)
class Import:
    """`rows` are the places of the examples to teach to `knowledge`, which has lost `removed`.

    `again` counts those that it knew before, but only in the centroids that it has lost.
    """

    knowledge: Knowledge
    rows: list[int]
    digests: dict[str, str] = field(default_factory=dict)
    removed: int = 0
    again: int = 0
    warnings: list[str] = field(default_factory=list)

    def noted(self, taught: Knowledge) -> Knowledge:
        """What came of the lesson, with the files' digests in it."""
        names, before = {*taught.taught, NONE}, {row.ids: row for row in self.knowledge.stored}
        # Once a file has taken a row from an intent, that intent's earlier files are news again.
        losers = {
            name
            for row in taught.stored
            if row.example.origin and row is not before.get(row.ids, row) and self.digests
            for name in owners(before[row.ids].example.intents) - owners(row.example.intents)
        }
        earlier = {key: name for key, name in taught.imports.items() if name not in losers}
        known = [pair for pair in {**earlier, **self.digests}.items() if pair[1] in names]
        return replace(taught, imports=dict(known[-max(MOST_DIGESTS, 2 * len(names)) :]))


def plan_import(
    encoder: Encoder, knowledge: Knowledge, examples: Sequence[Example], replacing: bool
) -> Import:
    groups: dict[tuple[str, str], list[Example]] = defaultdict(list)
    for example in examples:
        for name in owners(example.intents) if example.origin else ():
            groups[example.origin.file if example.origin else "", name].append(example)
    digests = {group: _digest(group[1], rows) for group, rows in groups.items()}
    by_digest = {digest: name for (_, name), digest in digests.items()}
    if replacing:
        return _replacement(encoder, knowledge, examples, by_digest)
    departed = _Departed(knowledge.centroids)
    stored = {traces.trace(row.example.text) for row in knowledge.stored if groups}

    def is_news(example: Example) -> bool:
        if example.origin is None:
            return True
        file = example.origin.file
        if all(digests[file, name] in knowledge.imports for name in owners(example.intents)):
            return False
        return example.correction or example not in departed or traces.trace(example.text) in stored

    rows = [place for place, example in enumerate(examples) if is_news(example)]
    unseen = {key: name for key, name in by_digest.items() if key not in knowledge.imports}
    vague = (row for row in knowledge.centroids if not traces.holds(row.trace, 0))
    doubtful = {*unseen.values()} & set().union(*map(centroid_owners, vague))
    warning = (
        f"the store cannot tell which rows of {listed(sorted(doubtful - {NONE}))} it was taught "
        "before; if this file is an edit of an earlier one, teach it with --replace, "
        "or they count twice"
    )
    return Import(knowledge, rows, unseen, warnings=[warning] if doubtful - {NONE} else [])


def _replacement(
    encoder: Encoder, knowledge: Knowledge, examples: Sequence[Example], digests: dict[str, str]
) -> Import:
    ids = [encoder.tokenize(example.text).ids for example in examples]
    wanted = dict(zip(ids, examples, strict=True))
    stored = {row.ids for row in knowledge.stored}
    named = {name for example in examples for name in owners(example.intents)}
    absent = [example for key, example in wanted.items() if key not in stored]

    stale = _stale_intents(knowledge, named, absent, digests)
    lost = centroids_of(knowledge, stale)
    dropped = {
        row
        for row in knowledge.stored
        if row.ids not in wanted
        and not row.example.correction
        and owners(row.example.intents) <= named
    }
    rest = without(knowledge, dropped, lost)
    if rest is not knowledge:
        rest = replace(rest, imports={k: n for k, n in rest.imports.items() if n not in named})
    rows = [
        place
        for place, key in enumerate(ids)
        if key in stored or not stale.isdisjoint(owners(wanted[key].intents))
    ]
    departed = _Departed(list(lost))
    again = sum(example in departed for example in absent)
    removed = len(dropped) + sum(row.weight for row in lost) - again
    return Import(rest, rows, digests, max(0, removed), again)


def _stale_intents(
    knowledge: Knowledge, named: set[str], absent: Sequence[Example], digests: dict[str, str]
) -> set[str]:
    """Those whose centroids must go. `absent` are the files' rows that are not stored."""
    departed, shared = Counter[str](), Counter[str]()
    for centroid in knowledge.centroids:
        departed.update(centroid.counts or {NONE: centroid.weight})
        if not centroid.counts.keys() <= named:  # It may hold examples that are spared.
            shared.update(centroid.counts)
    # A named intent's centroids stay only if they came from these very rows, and from no others.
    wanted = Counter(name for example in absent for name in owners(example.intents))
    differing = {name for _, name in digests.items() ^ knowledge.imports.items()}
    matching = {name for name in named if 0 <= departed[name] - wanted[name] <= shared[name]}
    stale = named - (matching - differing)

    # Another intent was renamed in the files if most of what left its memory is in them.
    if others := departed.keys() - named - {NONE}:
        held = _Departed(knowledge.centroids)
        moved = [traces.trace(example.text) for example in absent if example not in held]
        for name in others:
            if 2 * sum(held.has(name, mark) for mark in moved) > departed[name]:
                stale.add(name)

    # Centroids that a stale intent shares with a named one take that along.
    while True:
        sharing = set().union(*map(centroid_owners, centroids_of(knowledge, stale))) & named
        if sharing <= stale:
            return stale
        stale |= sharing


class _Departed:
    """The examples that are surely in these centroids, under each of their intents."""

    def __init__(self, centroids: Sequence[Centroid]) -> None:
        self._traces: dict[str, list[int]] = defaultdict(list)
        for centroid in centroids:
            for name in centroid_owners(centroid):
                self._traces[name].append(centroid.trace)

    def __contains__(self, example: Example) -> bool:
        mark = traces.trace(example.text) if self._traces else 0
        return all(self.has(name, mark) for name in owners(example.intents))

    def has(self, name: str, mark: int) -> bool:
        return any(traces.holds(whole, mark) for whole in self._traces.get(name, ()))


def _marks(example: Example) -> list[str]:
    return [
        f"{name}={example.text[start:end]}={value}" for name, start, end, value in example.slots
    ]


def _digest(name: str, rows: Sequence[Example]) -> str:
    """Spacing and the order of the rows do not count."""
    plain = {
        (" ".join(row.text.split()), *sorted(row.intents), str(row.correction), *_marks(row))
        for row in rows
    }
    return hashlib.blake2b(json.dumps([name, sorted(plain)]).encode(), digest_size=12).hexdigest()
