"""A profile's fixed memory. What does not fit is dropped, since a profile has nothing but text."""

import heapq
from collections import defaultdict, deque
from collections.abc import Sequence

from edge_cll.errors import InputError
from edge_cll.results import ProfileExample
from edge_cll.wording import counted, quoted


def within_memory(
    examples: Sequence[ProfileExample], memory: int
) -> tuple[tuple[ProfileExample, ...], list[ProfileExample]]:
    """Return the examples that are kept, and those that are dropped, in the order of their going.

    Examples with the same intents are a group. The largest group, or of equal ones that with the
    oldest example, loses its oldest plain example, or else its oldest correction.
    """
    if len(examples) <= memory:
        return tuple(examples), []
    groups: dict[frozenset[str], _Group] = defaultdict(_Group)
    for place, example in enumerate(examples):
        group = groups[frozenset(example.intents)]
        (group.corrections if example.correction else group.plain).append(place)
    if len(groups) > memory:
        raise InputError(
            f"a profile's memory of {memory:,} cannot keep an example of each of {len(groups):,} "
            "intents or sets of intents; forget some, or teach them without --profile"
        )
    queue = [(group.turn(), group) for group in groups.values()]
    heapq.heapify(queue)
    dropped = []
    for _ in range(len(examples) - memory):
        group = queue[0][1]
        dropped.append((group.plain or group.corrections).popleft())
        heapq.heapreplace(queue, (group.turn(), group))
    gone = set(dropped)
    kept = tuple(example for place, example in enumerate(examples) if place not in gone)
    return kept, [examples[place] for place in dropped]


def describe_dropped(dropped: Sequence[ProfileExample], memory: int) -> list[str]:
    """Return a warning about the examples that were dropped, if there are any."""
    if not dropped:
        return []
    return [
        f"the profile keeps {counted(memory, 'example')}, which leaves no room for "
        f"{len(dropped):,} more; the intents with the most examples lose their oldest, "
        f"starting with {quoted(dropped[0].text)}"
    ]


class _Group:
    """The places of some examples, oldest first."""

    def __init__(self) -> None:
        self.plain: deque[int] = deque()
        self.corrections: deque[int] = deque()

    def turn(self) -> tuple[int, int]:
        """Return a key that is least for the group that loses an example next. No two are equal."""
        oldest = min(places[0] for places in (self.plain, self.corrections) if places)
        return -len(self.plain) - len(self.corrections), oldest
