"""Few-shot episodes drawn from labelled domains, with sentences joined into multi-intent ones."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from edge_cll.dckpn.augmentation import name_words
from edge_cll.errors import InputError
from edge_cll.examples import Example

Domains = Mapping[str, Sequence[Example]]

JOINERS = [" and "] * 5 + [" and then ", " and also ", ", and ", ", then ", " then ", ", ", ". "]
# Model-written words around a request that ask for nothing more.
_OPENERS = [
    "hey,",
    "okay, so",
    "um,",
    "go ahead and",
    "sorry,",
    "I was wondering,",
    "try and",
    "listen,",
]
_CLOSERS = [
    ", please",
    ", if you can",
    " and be quick",
    ". Is that possible?",
    ", right now",
    ". Can you help?",
]
_ROWS_A_LABEL = 40
# In this share of episodes each word of a name is an intent: `get_bill` is `get` and `bill`.
MODULAR_SHARE = 0.2


@dataclass(frozen=True)
class Episode:
    support: Sequence[Example]
    queries: Sequence[Example]

    @property
    def intents(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.support for name in row.intents))


@dataclass(frozen=True)
class Mix:
    """Each episode draws its shots and its number of domains from these."""

    shots: Sequence[int]
    domains: Sequence[int]
    most_intents: int
    queries: int


def usable_domains(
    rows: Iterable[tuple[Example, str]], seed: int, most: int = _ROWS_A_LABEL
) -> Domains:
    """Rows by domain, `most` of a label: the fewer, the fewer sentences need encoding."""
    shuffled = [pair for pair in rows if pair[0].intents]
    random.Random(seed).shuffle(shuffled)
    domains: dict[str, list[Example]] = {}
    seen: Counter[tuple[str, frozenset[str]]] = Counter()
    for example, domain in shuffled:
        seen[domain, frozenset(example.intents)] += 1
        if seen[domain, frozenset(example.intents)] <= most:
            domains.setdefault(domain, []).append(example)
    usable = {name: rows for name, rows in sorted(domains.items()) if _has_episodes(rows)}
    if not usable:
        raise InputError(
            "meta-training needs a domain with two intents of at least three examples each; "
            "add examples, or put more intents in one domain"
        )
    return usable


def covering(rows: Sequence[Example], shots: int, rng: random.Random) -> list[Example]:
    """Random rows, until each intent has `shots` of them or all that there are."""
    chosen = []
    counts: Counter[str] = Counter()
    for row in rng.sample(rows, len(rows)):
        if any(counts[name] < shots for name in row.intents):
            chosen.append(row)
            counts.update(row.intents)
    return chosen


def intent_counts(domains: Domains) -> list[int]:
    return [len({name for row in rows for name in row.intents}) for rows in domains.values()]


def draw_episodes(domains: Domains, mix: Mix, seed: int) -> Iterator[Episode]:
    """An endless stream. A domain's chance grows with its number of intents."""
    rng = random.Random(seed)
    names, sizes = list(domains), intent_counts(domains)
    while True:
        drawn = dict.fromkeys(rng.choices(names, sizes, k=rng.choice(mix.domains)))
        rows = [row for name in drawn for row in domains[name]]
        modular = rng.random() < MODULAR_SHARE
        if episode := _episode(rows, mix, modular, rng):
            yield episode


def _has_episodes(rows: Sequence[Example]) -> bool:
    counts = Counter(name for row in rows for name in row.intents)
    return sum(count >= 3 for count in counts.values()) >= 2


def _episode(
    everything: list[Example], mix: Mix, modular: bool, rng: random.Random
) -> Episode | None:
    intents = sorted({name for row in everything for name in row.intents})
    ways = min(len(intents), mix.most_intents, rng.choice([4, 8, 20, *[len(intents)] * 3]))
    chosen = set(rng.sample(intents, ways))
    rows = [row for row in everything if chosen.issuperset(row.intents)]
    rng.shuffle(rows)
    asked, offered = rows[::2], rows[1::2]
    if modular:
        asked, offered, everything = (
            list(map(_modular, part)) for part in (asked, offered, everything)
        )
    elif rng.random() < 0.5:  # Most users teach each intent alone.
        offered = [row for row in offered if len(row.intents) == 1]
    support = covering(offered, rng.choice(mix.shots), rng)
    taught = {name for row in support for name in row.intents}
    asked = [row for row in asked if taught.issuperset(row.intents)]
    if len(taught) < 2 or not asked:
        return None
    return Episode(support, [_query(asked, everything, taught, rng) for _ in range(mix.queries)])


def _modular(example: Example) -> Example:
    words = (word for name in example.intents for word in name_words(name).split() or [name])
    return Example(example.text, tuple(dict.fromkeys(words)))


def _query(
    asked: list[Example], everything: list[Example], taught: set[str], rng: random.Random
) -> Example:
    """Mostly a row as it is; else a row with clauses that add no intent, or rows joined."""
    first, luck = rng.choice(asked), rng.random()
    if luck < 0.52:
        return first
    if luck < 0.57:
        opened, closed = f"{rng.choice(_OPENERS)} {first.text}", _bare(first) + rng.choice(_CLOSERS)
        return Example(rng.choice([opened, closed]), first.intents)
    if luck < 0.67:  # A second object, as in "the kitchen and bedroom lights".
        words, tail = _bare(first).split(), _bare(rng.choice(asked)).split()
        cut = max(1, len(words) - rng.choice([0, 0, 1]))
        extra = tail[1:][-rng.choice([1, 2, 2]) :]
        return Example(" ".join([*words[:cut], "and", *extra, *words[cut:]]), first.intents)
    if luck < 0.72:
        others = [rng.choice([row for row in asked if row.intents == first.intents])]
    elif luck < 0.75:
        others = [rng.choice(everything)]
    else:
        others = rng.choices(asked, k=rng.choice([1, 1, 1, 2]))
        if rng.random() < 0.3:  # Spoken commands are often terser than written rows.
            others[0] = min(rng.choices(asked, k=10), key=lambda row: len(row.text))
    parts = rng.sample([first, *others], len(others) + 1)
    text = "".join(_bare(part) + rng.choice(JOINERS) for part in parts[:-1]) + parts[-1].text
    names = (name for part in parts for name in part.intents if name in taught)
    return Example(text, tuple(dict.fromkeys(names)))


def _bare(example: Example) -> str:
    return example.text.rstrip(".?! ")
