"""The rows of the DCKPN paper's tables: each method's loss, and how it answers an episode."""

import copy
from collections import Counter
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from edge_cll.dckpn.augmentation import name_words
from edge_cll.dckpn.count import perceptron
from edge_cll.dckpn.propagation import transductive
from edge_cll.encoder.encoder import EncodedExample
from edge_cll.examples import Example
from edge_cll.model.anchors import gather_anchors
from edge_cll.model.settings import PAPER
from edge_cll.model.solver import fit_classifier, solve_readout
from edge_cll.model.state import Knowledge
from edge_cll.training.meta.dckpn import Dckpn, classification_loss, classify, encode_episode

FINE_TUNING_STEPS = 100


class Frozen:
    """The encoder as it stands, with each sentence encoded once."""

    def __init__(self, encoder):
        self.encoder, self.tokenize, self.seen = encoder, encoder.tokenize, {}

    @torch.no_grad()
    def __call__(self, sentences):
        if unseen := list({ids for ids in sentences if ids not in self.seen}):
            self.seen.update(zip(unseen, self.encoder(unseen), strict=True))
        return torch.stack([self.seen[ids] for ids in sentences])

    def encode(self, sentences):
        return self(sentences).cpu().numpy()

    def encoded(self, examples):
        ids = [self.tokenize(example.text) for example in examples]
        return tuple(
            EncodedExample(*row) for row in zip(examples, ids, self.encode(ids), strict=True)
        )


def adapt(frozen, episode, settings, form, background=()):
    """The product's numpy pipeline on whole utterances: scores [Q, C] and the queries' features."""
    counts = Counter(name for row in episode.support for name in row.intents)
    names = frozen.encoded([Example(name_words(name), (name,)) for name in counts])
    knowledge = Knowledge(counts, frozen.encoded(episode.support), names=names)
    anchors = gather_anchors(knowledge, background, settings, frozen.encode)
    queries = frozen.encoded(episode.queries)
    vectors = np.array([row.vector for row in queries])
    if form == "inductive":
        readout = solve_readout(knowledge, anchors, settings)
        return readout.sentence_scores(queries), readout.features(vectors)
    known, features = transductive(anchors.vectors, anchors.labels, vectors, settings)
    ids, spans = np.zeros(0, np.int64), np.zeros((len(queries), 0))  # Prototypes weigh no tokens.
    classifier = fit_classifier(anchors, known, settings).classifier
    return classifier.scores(features, ids, spans), features


def best(scores, counts):
    """[Q, C]: each query's `counts` best intents."""
    return (-scores).argsort(axis=1).argsort(axis=1) < np.array(counts)[:, None]


class PaperDckpn(Dckpn):
    thresholds = (None,)

    def answers(self, frozen, episode):
        scores, features = adapt(frozen, episode, self.settings, "transductive")
        network = {name: value.cpu().numpy() for name, value in self.count.state_dict().items()}
        counts = 1 + perceptron(network, features * self.settings.scale**0.5).argmax(axis=1)
        return [best(scores, counts)]


class Thresholded(nn.Module):
    """A baseline takes its best intent, and any other past a threshold set on the dev domain."""

    thresholds = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)

    def forward(self, encoder, episode):
        vectors = encode_episode(encoder, episode, augment=False)
        return classification_loss(self.logits(vectors), vectors.answers)

    def answers(self, frozen, episode):
        chances = (
            self.chances(encode_episode(frozen, episode, augment=False)).detach().cpu().numpy()
        )
        top = chances.max(axis=1, keepdims=True)
        return [chances >= np.minimum(top, threshold) for threshold in self.thresholds]

    def chances(self, vectors):
        return self.logits(vectors).softmax(1)


class Mpn(Thresholded):
    def logits(self, vectors):
        return classify(vectors, replace(PAPER, propagation="none")).logits


class Mmn(Thresholded):
    def logits(self, vectors):
        members = vectors.targets / vectors.targets.sum(0)
        return 2 * PAPER.scale * vectors.queries @ vectors.support.T @ members


class TransferM(Thresholded):
    """A classifier of the source intents; on a new domain its perceptron is fine-tuned."""

    def __init__(self, intents, size):
        super().__init__()
        self.column = {name: index for index, name in enumerate(intents)}
        self.hidden, self.output = nn.Linear(size, 128), nn.Linear(128, len(intents))

    def forward(self, encoder, episode):
        vectors = encode_episode(encoder, episode, augment=False)
        logits = _perceptron(
            self.hidden, self.output, torch.cat([vectors.support, vectors.queries])
        )
        own = logits[:, [self.column[name] for name in episode.intents]]
        return _loss(own, torch.cat([vectors.targets, vectors.answers]))

    def chances(self, vectors):
        hidden = copy.deepcopy(self.hidden)
        output = nn.Linear(128, vectors.targets.shape[1], device=vectors.targets.device)
        optimiser = torch.optim.Adam([*hidden.parameters(), *output.parameters()], 5e-3, fused=True)
        for _ in range(FINE_TUNING_STEPS):
            optimiser.zero_grad()
            _loss(_perceptron(hidden, output, vectors.support), vectors.targets).backward()
            optimiser.step()
        return _perceptron(hidden, output, vectors.queries).sigmoid()


_loss = nn.functional.binary_cross_entropy_with_logits


def _perceptron(hidden, output, vectors):
    return output(hidden(vectors * PAPER.scale**0.5).relu())


def _dckpn(**changes):
    return lambda intents, size: PaperDckpn(replace(PAPER, **changes), size)


# Each makes a method from the source domains' intents and the size of the encoder's vectors.
METHODS = {
    "DCKPN": _dckpn(),
    "DCKPN without label augmentation": _dckpn(augmentation="none"),
    "DCKPN without class propagation": _dckpn(propagation="instance"),
    "DCKPN without dual propagation": _dckpn(propagation="none"),
    "MPN": lambda intents, size: Mpn(),
    "MMN": lambda intents, size: Mmn(),
    "TransferM": TransferM,
}
