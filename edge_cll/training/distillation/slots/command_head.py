"""Train the command head, which finds the token at which a further command starts.

It learns from commands joined by rule, with and without a conjunction. Sentences that people really
said show it that most conjunctions and full stops start none.
"""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edge_cll.encoder.encoder import Encoder
from edge_cll.training.distillation.slots.network import Whitening, WindowNetwork, fit
from edge_cll.training.distillation.slots.tasks import TaskMaker

WIDTH, BLOCKS = 48, 4
MAX_TOKENS, BATCH_TOKENS = 56, 768
EPOCHS = 6
# How many commands a training sentence has.
_COUNTS = (1, 1, 1, 1, 2, 2, 2, 3)
_INNER_STOP = re.compile(r"[.?!;] ")
_PUNCTUATION = re.compile(r"[.?!;,](?= |$)")
# These may as well end one command as start the next, so the next starts after them.
_LINKS = re.compile(r"(?i)(?:(?:and|also|then|now|please|ok|okay|so|thanks)\b[ ,]*)*")


def train_command_head(
    encoder: Encoder,
    tasks: TaskMaker,
    requests: Sequence[Sequence[str]],
    other: Sequence[str],
    sentences: int,
    seed: int,
    say: Callable[[str], None],
) -> dict[str, Tensor]:
    """Return the head's weights.

    Each list of `requests` has one source's sentences of one intent each. `other` is any text.
    """
    rng = random.Random(seed)
    commands = _commands(tasks, requests, rng)
    made = [_sentence(commands, tasks, requests, other, rng) for _ in range(sentences)]
    say(f"Encoding {sentences:,} sentences for the command head")
    groups = _encode(encoder, made)
    whitening = Whitening.of(torch.cat([v[::8].flatten(0, 1) for _, v, _ in groups]).float())
    sample = torch.cat([ids.flatten() for ids, _, _ in groups])
    head = WindowNetwork(sample, len(whitening.centre), WIDTH, BLOCKS, outputs=1)
    batches = [
        (group, rows)
        for _ in range(EPOCHS)
        for group in groups
        for rows in torch.randperm(len(group[0])).tensor_split(1 + group[0].numel() // BATCH_TOKENS)
    ]
    rng.shuffle(batches)

    def loss() -> Tensor:
        (ids, vectors, starts), rows = batches.pop()
        logits = head(ids[rows], whitening(vectors[rows].float()))[..., 0]
        return 20 * functional.binary_cross_entropy_with_logits(logits, starts[rows])

    fit(head, loss, len(batches), say)
    return head.weights(whitening)


def _commands(
    tasks: TaskMaker, requests: Sequence[Sequence[str]], rng: random.Random
) -> Iterator[str]:
    """Yield commands of one sentence each. Now and then two in a row have the same intent."""
    while True:
        drawn = [row.text for row in tasks.task(rng.choice([1, 1, 2]))]
        drawn += [rng.choice(rng.choice(requests)) for _ in range(rng.randrange(3)) if requests]
        yield from (text for text in drawn if not _INNER_STOP.search(text))


def _sentence(
    commands: Iterator[str],
    tasks: TaskMaker,
    requests: Sequence[Sequence[str]],
    other: Sequence[str],
    rng: random.Random,
) -> tuple[str, list[int]]:
    """Return a sentence, and the characters at which its further commands start."""
    count = rng.choice(_COUNTS)
    if count == 1:
        whole = rng.choice([other, *requests, other, other])
        text = rng.choice(whole) if rng.random() < 0.6 else next(commands)
        return _PUNCTUATION.sub("", text) if rng.random() < 0.3 else text, []
    text, starts = next(commands), []
    for _ in range(count - 1):
        command = next(commands)
        text = f"{text.rstrip('.?! ')} {tasks.grammar.expand('join')} "
        links = _LINKS.match(command)
        starts.append(len(text) + (links.end() if links else 0))
        text += command
    return text, starts


def _encode(
    encoder: Encoder, sentences: Sequence[tuple[str, list[int]]]
) -> list[tuple[Tensor, Tensor, Tensor]]:
    """Return, for each length T, the ids [N, T], the middle vectors and the starts [N, T]."""
    by_length: dict[int, dict[tuple[int, ...], list[bool]]] = defaultdict(dict)
    for text, starts in sentences:
        ids = encoder.tokenize(text).ids
        offsets = encoder.reader.tokenizer.encode(text).offsets[: len(ids)]
        if len(ids) <= min(MAX_TOKENS, encoder.architecture.max_tokens - 1):
            by_length[len(ids)][ids] = [any(a <= at < b for at in starts) for a, b in offsets]
    groups = []
    for labels in by_length.values():
        vectors = [middle.astype(np.float16) for _, _, middle in encoder.read(list(labels))]
        starts_by_row = torch.tensor(list(labels.values())).float()
        groups.append((torch.tensor(list(labels)), torch.tensor(np.array(vectors)), starts_by_row))
    return groups
