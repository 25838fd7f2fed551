"""Train the command head, which finds the token at which a further command starts.

It learns from commands joined by rule, with and without a conjunction. Sentences that people really
said show it that most conjunctions and full stops start none.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edge_cll.encoder.encoder import Encoder
from edge_cll.examples import Example
from edge_cll.training.distillation.slots.network import Whitening, WindowNetwork, fit
from edge_cll.training.distillation.slots.tasks import TaskMaker

WIDTH, BLOCKS = 48, 4
MAX_TOKENS, BATCH_TOKENS = 56, 768
EPOCHS = 7
# How many commands a training sentence has.
_COUNTS = (1, 1, 1, 1, 1, 1, 2, 2, 2, 3)
_INNER_STOP = re.compile(r"[.?!;] ")
_PUNCTUATION = re.compile(r"[.?!;,](?= |$)")
# These may as well end one command as start the next, so the next starts after them.
_LINKS = re.compile(r"(?i)^(?:(?:and|also|then|now|please|ok|okay|so|thanks)\b[ ,]*)*")
# A command starts with a word that starts others in a sample, and is no mere answer to a question.
_SAMPLE = 20_000
_NO_OPENING = re.compile(
    "|a|an|the|my|our|me|for|to|from|in|on|at|with|by|of|about|yes|no|not|one|two|three|four|five"
)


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
    maker = _SentenceMaker(tasks, requests, other, rng)
    made = [maker.make() for _ in range(sentences)]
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


class _SentenceMaker:
    """Makes sentences of one or more commands."""

    def __init__(
        self,
        tasks: TaskMaker,
        requests: Sequence[Sequence[str]],
        other: Sequence[str],
        rng: random.Random,
    ) -> None:
        self._tasks, self._requests, self._other, self._rng = tasks, requests, other, rng
        wordings = (tasks.task(1)[0].text for _ in range(_SAMPLE))
        said = Counter(map(_first_word, chain(wordings, *requests)))
        self._openings = {
            word for word, count in said.items() if count >= 3 and not _NO_OPENING.fullmatch(word)
        }
        self._commands = self._endless_commands()

    def make(self) -> tuple[str, list[int]]:
        """Return a sentence, and the characters at which its further commands start."""
        rng = self._rng
        count = rng.choice(_COUNTS)
        if count == 1:
            whole = rng.choice([self._other, rng.choice([self._other, *self._requests])])
            text = rng.choice(whole) if rng.random() < 0.4 else self._longer(self._tasks.task(1)[0])
            return _PUNCTUATION.sub("", text) if rng.random() < 0.3 else text, []
        text, starts = next(self._commands), []
        for command in islice(self._commands, count - 1):
            text = f"{text.rstrip('.?! ')} {self._tasks.grammar.expand('join')} "
            starts.append(len(text) + len(command) - len(_LINKS.sub("", command)))
            text += command
        return text, starts

    def _endless_commands(self) -> Iterator[str]:
        """Yield whole commands of one sentence each. Now and then two have the same intent."""
        rng = self._rng
        while True:
            drawn = list(map(self._longer, self._tasks.task(rng.choice([1, 1, 2]))))
            if self._requests:
                drawn += [rng.choice(rng.choice(self._requests)) for _ in range(rng.randrange(3))]
            for text in drawn:
                if _first_word(text) in self._openings and not _INNER_STOP.search(text):
                    yield text

    def _longer(self, example: Example) -> str:
        """Return its text, perhaps with several things named in a slot, or with more details."""
        rng, text = self._rng, example.text
        if example.slots and rng.random() < 0.3:
            end = rng.choice(example.slots).end
            text = f"{text[:end]}{self._details('more things')}{text[end:]}"
        while rng.random() < 0.3:
            text = text.rstrip(".?! ") + self._details("detail")
        return text

    def _details(self, section: str) -> str:
        return " " + self._tasks.filled(self._tasks.grammar.expand(section)).text


def _first_word(text: str) -> str:
    return "".join(re.findall("^[a-z']+", _LINKS.sub("", text).lower()))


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
