"""Train the count predictor on episodes, through the very pipeline that runs on the device."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from edge_cll.arrays import Array
from edge_cll.dckpn.count import MAX_COUNT
from edge_cll.dckpn.episodes import Episode, Mix
from edge_cll.encoder.encoder import EncodedExample, pool
from edge_cll.encoder.tokens import TokenIds
from edge_cll.errors import InputError
from edge_cll.model.choice import count_features
from edge_cll.model.evidence import weigh
from edge_cll.model.solver import solved
from edge_cll.model.state import Knowledge, Snapshot
from edge_cll.teaching.create import PreparedEncoder
from edge_cll.teaching.memory import remember

MIX = Mix(
    shots=(1, 1, 2, 3, 5, 5, 5, 10, 20),
    domains=(1, 1, 1, 1, 2, 4, 12),
    most_intents=200,
    queries=48,
)
HIDDEN = 32
STEPS = 3000
BATCH = 512


@dataclass(frozen=True)
class Cases:
    """Queries as the predictor sees them. Ranks past a query's `ranks` are padding."""

    features: Tensor  # [n, MAX_COUNT - 1, F]
    ranks: Tensor  # [n]
    counts: Tensor  # [n]: the count that answers best


def collect(prepared: PreparedEncoder, episodes: Iterable[Episode]) -> Cases:
    """Teach each episode as a store would, and record how its queries score."""
    seen: dict[TokenIds, Array] = {}
    features, ranks, counts = [], [], []
    for episode in episodes:
        for rows, count in _cases(prepared, episode, seen):
            features.append(np.pad(rows, ((0, MAX_COUNT - 1 - len(rows)), (0, 0))))
            ranks.append(len(rows) + 1)
            counts.append(count)
    if not features:
        raise InputError("no episode had two intents; give each intent sentences of its own")
    return Cases(torch.tensor(np.array(features)), torch.tensor(ranks), torch.tensor(counts))


def fit_counter(cases: Cases, seed: int) -> dict[str, Tensor]:
    """Return weights for `dckpn.count.count_logits`, by the cross-entropy of equation 11."""
    torch.manual_seed(seed)
    real = cases.features[torch.arange(2, MAX_COUNT + 1) <= cases.ranks[:, None]]
    mean, spread = real.mean(0), real.std(0, correction=0).clamp_min(0.05)
    network = new_network(len(mean))
    optimiser = torch.optim.AdamW(network.parameters(), 3e-3, weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, STEPS)
    standard = (cases.features - mean) / spread
    for _ in range(STEPS):
        rows = torch.randint(len(standard), (BATCH,))
        logits = count_logits(network, standard[rows], cases.ranks[rows])
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(logits, cases.counts[rows] - 1))
        optimiser.step()
        schedule.step()
    with torch.no_grad():  # The device then needs no separate standardisation.
        first = cast(nn.Linear, network[0])
        first.weight.div_(spread)
        first.bias.sub_(first.weight @ mean)
    return dict(network.state_dict())


def new_network(features: int) -> nn.Sequential:
    hidden = (nn.Linear(features, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU())
    return nn.Sequential(*hidden, nn.Linear(HIDDEN, 1))


def count_logits(network: nn.Module, features: Tensor, ranks: Tensor) -> Tensor:
    """Return logits [n, MAX_COUNT] for counts from 1."""
    logits = nn.functional.pad(network(features)[..., 0].cumsum(1), (1, 0))
    return logits.masked_fill(torch.arange(MAX_COUNT) >= ranks[:, None], -torch.inf)


def _cases(
    prepared: PreparedEncoder, episode: Episode, seen: dict[TokenIds, Array]
) -> Iterator[tuple[Array, int]]:
    """Yield each query's features and best count. `seen` keeps the sentences' token vectors."""
    encoder, setup = prepared.encoder, replace(prepared.setup, stance={})  # The count needs none.
    ids = {row.text: encoder.tokenize(row.text).ids for row in (*episode.support, *episode.queries)}
    unseen = [each for each in dict.fromkeys(ids.values()) if each not in seen]
    states = {unseen[row]: vectors for row, vectors in encoder.token_states(unseen)}
    # Most queries are joined sentences that never come again, so only the examples are kept.
    for row in episode.support:
        if ids[row.text] in states:
            seen[ids[row.text]] = states[ids[row.text]].copy()
    pooling = encoder.architecture.pooling
    support = [
        EncodedExample(row, ids[row.text], pool(seen[ids[row.text]], pooling))
        for row in episode.support
    ]
    knowledge = solved(encoder, setup, remember(encoder, setup, Knowledge(), support).knowledge)
    names = list(knowledge.taught)
    if len(names) < 2:
        return
    model = Snapshot(None, setup, knowledge, encoder).model
    everything = np.ones(len(names), bool)
    for row in episode.queries:
        own = ids[row.text]
        evidence = weigh(
            model, np.array(own, np.int64), states[own] if own in states else seen[own]
        )
        top = np.argsort(-evidence.scores)[:MAX_COUNT]
        right = [names[column] in row.intents for column in top]
        features = count_features(model.readout, evidence, top, everything)
        yield features, _best_count(right, len(row.intents))


def _best_count(right: Sequence[bool], wanted: int) -> int:
    """Return how many of the ranked intents give the best F1.

    The paper's target is the true count, which rewards adding a wrong intent where the right one
    ranks lower. A sentence with one intent is never taught to take two.
    """
    gains = np.cumsum(right)[:wanted] / (np.arange(1, len(right) + 1)[:wanted] + wanted)
    return 1 + int(gains.argmax())
