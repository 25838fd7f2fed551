"""Train the slot head, on small tasks and through the ridge regression that a lesson solves.

Each step teaches a task's first few sentences in closed form, tags the others, and takes the
gradient of their spans' likelihood. So the head learns what carries over to unseen slots.
"""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edge_cll.arrays import FAR, Array
from edge_cll.encoder.encoder import Encoder
from edge_cll.examples import Example
from edge_cll.model import windows
from edge_cll.model.slots import fitting, marks, tagger
from edge_cll.model.slots.definition import TYPES
from edge_cll.model.slots.words import WordReader, find_words, word_inputs
from edge_cll.training.distillation.slots.episodes import Sentence, draw_episode
from edge_cll.training.distillation.slots.network import Whitening, WindowNetwork, fit, window
from edge_cll.training.distillation.slots.tasks import TaskMaker

WIDTH, BLOCKS, FEATURES, HIDDEN = 64, 2, 32, 48
TASK_SENTENCES, MAX_WORDS = 40, 26
STEPS_A_TASK = 5
# One sentence in so many shows the built-in types.
TYPE_SENTENCES = 12
_TYPE_OF_KIND = {"percent": "number", "money": "number", "weekday": "date"}


class _Batch(NamedTuple):
    """N sentences, padded to W words."""

    tokens: Tensor  # [N, W]
    vectors: Tensor  # [N, W, d]
    mask: Tensor  # [N, W, 1]


class SlotHead(nn.Module):
    """What `WordReader` and `Tagger` run: the words' features, and the correction of scores."""

    def __init__(self, sample: Sequence[Sentence]) -> None:
        super().__init__()
        vectors = torch.tensor(np.concatenate([row.vectors for row in sample])).float()
        tokens = torch.tensor(np.concatenate([row.tokens for row in sample]))
        self.whitening, self.size = Whitening.of(vectors), vectors.shape[1]
        self.network = WindowNetwork(tokens, self.size, WIDTH, BLOCKS, FEATURES)
        # For the word before, the word itself and the next: their vectors, and what is read of them
        self.log_gains = nn.Parameter(torch.tensor([[-0.7, -1.5], [-0.4, -0.3], [-0.9, -1.5]]))
        self.from_scores, self.from_traits = nn.Linear(21, HIDDEN), nn.Linear(5, HIDDEN, bias=False)
        self.to_logits = nn.Linear(HIDDEN, 3, bias=False)

    def gains(self) -> Tensor:
        """Return how much each of a window's features counts."""
        sizes = torch.tensor([self.size, FEATURES])
        return self.log_gains.exp().repeat_interleave(sizes, dim=1).flatten()

    def features(self, batch: _Batch) -> Tensor:
        """Return the inputs [N, W, 3 F] of the ridge regression."""
        whitened = self.whitening(batch.vectors)
        parts = (whitened, self.network(batch.tokens, whitened, batch.mask))
        features = torch.cat([functional.normalize(part, dim=-1) for part in parts], -1)
        return window(features * batch.mask) * self.gains()

    def logits(self, scores: Tensor, traits: Tensor) -> Tensor:
        """Return logits [N, Q, W, 3] of ridge `scores` [N, Q, W, 4]."""
        own = scores[..., :3]
        both = torch.cat([scores, own.sum(1, keepdim=True) - own], -1)
        hidden = self.from_scores(3 * window(both)) + self.from_traits(traits)[:, None]
        plain = (own - torch.tensor(tagger.NEUTRAL)) * torch.tensor(tagger.GAIN)
        logits: Tensor = plain + self.to_logits(functional.relu(hidden))
        return logits

    def weights(self) -> dict[str, Tensor]:
        """Return the arrays of the head's file, but for the types."""
        return self.network.weights(self.whitening) | {
            "centre": self.whitening.centre,
            "whitening": self.whitening.matrix,
            "gains": self.gains(),
            "from_scores": 3 * self.from_scores.weight.T,
            "from_traits": self.from_traits.weight.T,
            "bias": self.from_scores.bias,
            "to_logits": self.to_logits.weight.T,
        }


def train_slot_head(
    encoder: Encoder, maker: TaskMaker, sentences: int, seed: int, say: Callable[[str], None]
) -> dict[str, Tensor]:
    """Return the head's weights."""
    rng = random.Random(seed)
    say(f"Encoding {sentences:,} sentences for the slot head")
    drawn = [maker.task(TASK_SENTENCES) for _ in range(max(1, sentences // TASK_SENTENCES))]
    encoded = iter(_encode(encoder, [row for task in drawn for row in task]))
    tasks = [
        [row for _ in task if len((row := next(encoded)).tokens) <= MAX_WORDS] for task in drawn
    ]
    head = SlotHead([row for task in tasks for row in task[:3]])
    fit(head, lambda: _loss(head, *draw_episode(tasks, rng)), STEPS_A_TASK * len(tasks), say)

    weights = {name: each.detach() for name, each in head.weights().items()}
    lines = rng.choices(maker.grammar.sections["task"], k=sentences // TYPE_SENTENCES)
    typed = [maker.from_template(line, by_kind=True) for line in lines]
    arrays = {name: each.numpy() for name, each in weights.items()}
    return weights | {"types": torch.tensor(_type_weights(encoder, typed, arrays))}


def _encode(encoder: Encoder, examples: Sequence[Example]) -> list[Sentence]:
    """Encode examples, half of them with their typos corrected, as a query's names may be."""
    sentences = [encoder.tokenize(example.text).ids for example in examples]
    found: dict[int, Sentence] = {}
    for half, spared in enumerate((None, np.zeros(1))):
        for place, _, middle in encoder.read(sentences[half::2], spared):
            row = half + 2 * place
            example, words = (
                examples[row],
                find_words(encoder.reader.spell(sentences[row])[0][1:-1]),
            )
            tokens, vectors = word_inputs(words, np.array(sentences[row]), middle)
            places = marks.word_spans(encoder.reader, example, words)
            spans = [
                (span.name, int(own[0]), int(own[-1]), example.text[span.start : span.end])
                for number, span in enumerate(example.slots)
                if len(own := np.flatnonzero(places == number))
            ]
            found[row] = Sentence(tokens, vectors.astype(np.float16), spans)
    return [found[row] for row in range(len(examples))]


def _loss(head: SlotHead, taught: Sequence[Sentence], asked: Sequence[Sentence]) -> Tensor:
    """Return -log P(the right spans) of an `asked` sentence, by a semi-Markov CRF."""
    names = sorted({span[0] for row in taught for span in row.spans})
    rows, count = [*taught, *asked], len(taught)
    batch = _padded(rows)
    features, length = head.features(batch), batch.tokens.shape[1]
    right = np.zeros((len(rows), len(names), length, length), np.float32)
    targets = np.zeros((len(rows), length, len(names), 4), np.float32)
    for number, row in enumerate(rows):
        for name, first, last, _ in row.spans:
            if name in names:
                right[number, names.index(name), first, last] = 1
                own = targets[number, :, names.index(name)]
                own[first : last + 1, 0] = own[first, 1] = own[last, 2] = 1
    targets[..., 3] = 1 - targets[..., 0].max(axis=2, keepdims=True)

    is_word = batch.mask[:count, :, 0] > 0
    inputs, wanted = features[:count][is_word], torch.tensor(targets[:count])[is_word].flatten(1)
    gram = inputs @ inputs.T + fitting.OWN_RIDGE * torch.eye(len(inputs))
    scores = features[count:] @ (inputs.T @ torch.linalg.solve(gram, wanted))
    values = [
        [span[3] for row in taught for span in row.spans if span[0] == name] for name in names
    ]
    traits = torch.tensor([marks.traits(own, count) for own in values]).float()
    scores = (scores * batch.mask[count:]).unflatten(2, (-1, 4)).transpose(1, 2)
    inside, start, end = head.logits(scores, traits).unbind(-1)

    sums = inside.cumsum(-1)
    spans = (inside - sums + start)[..., None] + (sums + end)[:, :, None]
    any_slot = spans.logsumexp(1) - FAR * (1 - batch.mask[count:].mT)
    totals = torch.zeros(len(asked), 1)  # Entry j sums over all ways to tag the first j words.
    for last in range(length):
        ending = (totals + any_slot[:, : last + 1, last]).logsumexp(1)
        totals = torch.cat([totals, torch.logaddexp(totals[:, -1], ending)[:, None]], 1)
    return (totals[:, -1].sum() - (spans * torch.tensor(right[count:])).sum()) / len(asked)


def _padded(rows: Sequence[Sentence]) -> _Batch:
    def padded(arrays: Sequence[Array]) -> Tensor:
        return nn.utils.rnn.pad_sequence([torch.tensor(each) for each in arrays], batch_first=True)

    return _Batch(
        padded([row.tokens for row in rows]),
        padded([row.vectors for row in rows]).float(),
        padded([np.ones((len(row.tokens), 1), np.float32) for row in rows]),
    )


def _type_weights(encoder: Encoder, examples: Sequence[Example], head: dict[str, Array]) -> Array:
    """Return the weights [3 F, types, 3] that find each built-in type, with zeros for text."""
    reader, inputs, targets = WordReader(head), [], []
    sentences = [encoder.tokenize(example.text).ids for example in examples]
    for row, _, middle in encoder.read(sentences):
        example = examples[row]
        words = marks.mark_words(encoder.reader, reader, example, sentences[row], middle)
        wanted = np.zeros((len(words.spans), len(TYPES), 3), np.float32)
        for number, span in enumerate(example.slots):
            kind, own = _TYPE_OF_KIND.get(span.name, span.name), words.spans == number
            if kind in TYPES and own.any():
                column, places = wanted[:, TYPES.index(kind)], own.nonzero()[0]
                column[own, 0] = column[places[0], 1] = column[places[-1], 2] = 1
        inputs.append(windows.window(words.features * marks.STEP))
        targets.append(wanted.reshape(len(wanted), -1))
    weights = fitting.ridge(np.concatenate(inputs), np.concatenate(targets), 10.0)
    return weights.reshape(len(weights), -1, 3)
