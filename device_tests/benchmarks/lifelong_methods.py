"""The SCN paper's baselines and ablations, as settings of the product's own training loop."""

import random
from collections import defaultdict
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn.functional import normalize

from device_tests.benchmarks.lifelong_network import Network
from edge_cll.arrays import target_matrix, unit
from edge_cll.encoder.encoder import EncodedExample
from edge_cll.examples import Example
from edge_cll.scn import losses
from edge_cll.scn.consolidation import Objective, consolidate, shuffled
from edge_cll.scn.retrospection import select
from edge_cll.scn.settings import PAPER, Settings

NO_DISTILLATION = {"similarity": 0, "margin_weight": 0, "prediction": 0}
REPLAYED = replace(PAPER, **NO_DISTILLATION)
PLAIN = replace(REPLAYED, replays=0)
FISHER_BATCHES = 20
MEASURE_EVERY = 10


def by_k_means(vectors, count, rng):
    return select(vectors, count)


def by_chance(vectors, count, rng):
    return rng.sample(range(len(vectors)), min(count, len(vectors)))


def by_prototype(vectors, count, rng):
    return centre_first(vectors, range(len(vectors)), rng)[:count]


def by_herding(vectors, count, rng):
    """Each next row brings the chosen rows' mean nearest to that of all."""
    chosen = []
    for size in range(1, min(count, len(vectors)) + 1):
        gaps = np.linalg.norm((vectors[chosen].sum(0) + vectors) / size - vectors.mean(0), axis=1)
        gaps[chosen] = np.inf
        chosen.append(int(gaps.argmin()))
    return chosen


def centre_first(vectors, chosen, rng):
    """Section 3.2.2. The memory drops an intent's rows from the end of this order."""
    gaps = np.linalg.norm(vectors - vectors.mean(0), axis=1)
    return sorted(chosen, key=gaps.__getitem__)


def any_order(vectors, chosen, rng):
    return rng.sample(chosen, len(chosen))


def as_chosen(vectors, chosen, rng):
    return chosen


CHOICES = {
    "k-means": by_k_means,
    "random": by_chance,
    "prototype": by_prototype,
    "herding": by_herding,
}
ORDERS = {"centre first": centre_first, "random": any_order, "as chosen": as_chosen}


class CosineObjective(Objective):
    """The product's objective. It adds a `penalty` on the head, and notes each loss's gradient."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.penalty = lambda head: 0
        self.norms = []
        self._steps = 0

    def step(self, rows, vectors, pace):
        if self._steps % MEASURE_EVERY == 0:
            self.norms.append(self._norms_by_loss(rows, vectors))
        self._steps += 1
        _, vector_gradient, head_gradient = self.gradients(rows, vectors)
        head_gradient += self.penalty(self.head.weights)
        self.head.step(head_gradient, self.settings.head_rate * pace)
        return vector_gradient

    def inputs(self, vectors):
        """Return what the head's rows are multiplied with, [N, d]."""
        return self.settings.scale * unit(vectors - self.centre)

    def logits(self, vectors):
        return self.inputs(vectors) @ self.head.weights.T

    def through_head(self, vectors, logit_gradient):
        """Return the gradient for `vectors` [N, d], given the one for their logits."""
        gradient = self.settings.scale * logit_gradient @ self.head.weights
        return losses.through_unit(vectors - self.centre, gradient)

    def _norms_by_loss(self, rows, vectors):
        """Return the length of each weighted loss's gradient for `vectors`."""

        def gradient(weights):
            alone = copy(self)
            alone.settings = replace(self.settings, **NO_DISTILLATION | weights)
            return alone.gradients(rows, vectors)[1]

        plain = gradient({})
        parts = {"cross_entropy": plain}
        for name in NO_DISTILLATION:
            if weight := getattr(self.settings, name):
                parts[name] = gradient({name: weight}) - plain
        return {name: float(np.linalg.norm(part)) for name, part in parts.items()}


class LinearObjective(CosineObjective):
    """The paper's head (section 3.1), on the vector as it is. Its last column is the bias."""

    def inputs(self, vectors):
        return np.pad(vectors, ((0, 0), (0, 1)), constant_values=1)

    def through_head(self, vectors, logit_gradient):
        return logit_gradient @ self.head.weights[:, :-1]

    def gradients(self, rows, vectors):
        settings, old = self.settings, len(self._last_head)
        labels = target_matrix([row.example.intents for row in rows], self.intents)
        previous, logits = np.array([row.vector for row in rows]), self.logits(vectors)
        loss, logit_gradient = losses.cross_entropy(logits, labels)
        if old:
            last_logits = self.inputs(previous) @ self._last_head.T
            prediction = losses.prediction_loss(logits[:, :old], last_logits, settings.temperature)
            loss += settings.prediction * prediction.value
            logit_gradient[:, :old] += settings.prediction * prediction.gradient
        similarity = losses.similarity_loss(unit(vectors), unit(previous))
        margin = losses.margin_loss(unit(vectors), unit(previous), labels, settings.margin)
        loss += settings.similarity * similarity.value + settings.margin_weight * margin.value
        distilled = settings.similarity * similarity.gradient
        distilled += settings.margin_weight * margin.gradient
        vector_gradient = self.through_head(vectors, logit_gradient)
        vector_gradient += losses.through_unit(vectors, distilled)
        return loss, vector_gradient, logit_gradient.T @ self.inputs(vectors)


class Elastic(Network):
    """EWC: each weight is held to its last value by its Fisher information on past tasks."""

    def __init__(self, layers, method):
        super().__init__(layers, method)
        self.fisher = [torch.zeros_like(weight) for weight in self.weights]
        self.last = [weight.detach().clone() for weight in self.weights]
        self.head_fisher = None

    def begin_task(self, objective):
        super().begin_task(objective)
        self._last_head = objective.head.weights.copy()
        fisher = np.zeros_like(self._last_head)
        if self.head_fisher is not None:
            fisher[: len(self.head_fisher)] = self.head_fisher
        self.head_fisher = fisher
        if self.method.holds_head:
            objective.penalty = lambda head: self.method.penalty * fisher * (head - self._last_head)

    def end_task(self, objective, rows, rng):
        """Add the task's Fisher information: the mean squared gradient under the model's labels."""
        noise = np.random.default_rng(rng.getrandbits(32))
        batches = shuffled(rows, 1, objective.settings.batch, rng)[:FISHER_BATCHES]
        count = sum(len(batch) for batch in batches)
        for batch in batches:
            vectors = self.forward(batch)
            odds = torch.from_numpy(objective.logits(vectors)).softmax(1).numpy()
            self.head_fisher += (odds * (1 - odds)).T @ objective.inputs(vectors) ** 2 / count
            gradient = objective.through_head(vectors, fisher_draw(odds, noise))
            self.outputs.backward(torch.from_numpy(gradient).float())
            for total, weight in zip(self.fisher, self.weights, strict=True):
                total += weight.grad.square() / count
        self.last = [weight.detach().clone() for weight in self.weights]

    def backward(self, gradient, pace):
        for weight, last, fisher in zip(self.weights, self.last, self.fisher, strict=True):
            weight.grad = (weight.detach() - last).mul_(fisher).mul_(self.method.penalty)
        super().backward(gradient, pace)


def fisher_draw(odds, noise):
    """Return random gradients for logits whose probabilities are `odds` [N, C].

    A row has the covariance that labels drawn from its odds would give. Its mean is zero, so the
    square of a batch's gradient is on average the sum of its sentences' squares.
    """
    draw = np.sqrt(odds) * noise.standard_normal(odds.shape, np.float32)
    return draw - odds * draw.sum(axis=1, keepdims=True)


class Reconsolidated(Network):
    """EMAR: the replay pulls each stored row to its intent's prototype, which stays put."""

    def begin_replay(self, objective, prototypes):
        objective.head.weights[:] = prototypes()
        objective.settings = replace(objective.settings, head_rate=0)


class Refined(Network):
    """RP-CRE: a vector is refined by attention over the memory's prototypes."""

    prototypes = None

    def begin_replay(self, objective, prototypes):
        self.prototypes = None  # They are means of vectors that are not refined.
        self.prototypes = torch.from_numpy(prototypes())

    def encode(self, sentences):
        vectors = super().encode(sentences)
        if self.prototypes is None:
            return vectors
        attention = (self.method.settings.scale * vectors @ self.prototypes.T).softmax(1)
        return normalize(vectors + attention @ self.prototypes)


@dataclass(frozen=True)
class Method:
    settings: Settings = PAPER
    choose: str = "k-means"  # One of `CHOICES`.
    order: str = "centre first"  # One of `ORDERS`.
    remembers: bool = True
    nearest: bool = False  # Answer by the memory's prototypes, and not by the head.
    network: type = Network
    linear: bool = False  # Use `LinearObjective`, and start the head's rows at random.
    clip: bool = True  # Cut the encoder's gradient to a length of 1, as the product does.
    penalty: float = 0  # EWC's weight.
    holds_head: bool = True  # EWC's penalty covers the head.

    def changed(self, **changes):
        """Return a copy with new values for its own fields, or for those of its settings."""
        own = {name: changes.pop(name) for name in vars(self) if name in changes}
        return replace(self, settings=replace(self.settings, **changes), **own)


BASELINES = {
    "FineTune": Method(PLAIN, remembers=False),
    "LwF": Method(replace(PLAIN, prediction=1), remembers=False),
    "EWC": Method(PLAIN, remembers=False, network=Elastic, penalty=1000),
    "iCaRL": Method(replace(PLAIN, prediction=1), "herding", "as chosen", nearest=True),
    "EEIL": Method(replace(REPLAYED, prediction=1), "herding", "as chosen"),
    "EMAR": Method(REPLAYED, order="random", nearest=True, network=Reconsolidated),
    "RP-CRE": Method(REPLAYED, order="random", network=Refined),
    "SCN": Method(),
}
# Their authors choose by herding, but section 4.5.1 credits them with choosing by prototype.
BASELINES |= {
    f"{name} + CPBR": BASELINES[name].changed(choose="prototype") for name in ("iCaRL", "EEIL")
}


class Lifelong:
    """A method that learns tasks in turn, with a memory of `memory` rows."""

    def __init__(self, method, encoder, memory, seed):
        self.method = method
        self.network = method.network(encoder.untrained(), method)
        self.intents, self.kept, self.objective = [], {}, None
        self._tokenize = encoder.parts.encoder.tokenize
        self._memory = memory if method.remembers else 0
        self._rng = random.Random(seed)
        self._centre = self.network.vectors(encoder.parts.setup.background).mean(0)

    def read(self, pairs):
        return [
            EncodedExample(Example(text, (name,)), self._tokenize(text).ids, self._centre)
            for text, name in pairs
        ]

    def learn(self, pairs):
        """Train on new intents' rows with the memory (section 3.4), and then renew the memory."""
        network, settings, rng = self.network, self.method.settings, self._rng
        rows = self.read(pairs) + self._stored()
        last = network.vectors(rows)
        rows = [replace(row, vector=vector) for row, vector in zip(rows, last, strict=True)]
        groups = defaultdict(list)
        for row in rows:
            groups[row.example.intents[0]].append(row)
        new = [name for name in groups if name not in self.intents]
        self._add_intents(new)
        network.begin_task(self.objective)
        batches = shuffled(rows, settings.epochs, settings.batch, rng)
        consolidate(network, self.objective, batches, [])
        network.end_task(self.objective, rows, rng)

        if share := self._memory // len(self.intents):
            self.kept = {name: groups[name][:share] for name in self.kept}
            choose, order = CHOICES[self.method.choose], ORDERS[self.method.order]
            for name in new:
                vectors = network.vectors(groups[name])
                chosen = order(vectors, choose(vectors, share, rng), rng)
                self.kept[name] = [groups[name][index] for index in chosen]

    def replay(self):
        """Train on the balanced memory, if the method does."""
        settings = self.method.settings
        if settings.replays:
            self.network.begin_replay(self.objective, self.prototypes)
            batches = shuffled(self._stored(), settings.replays, settings.batch, self._rng)
            consolidate(self.network, self.objective, [], batches)

    def prototypes(self):
        """Return each intent's mean stored vector, at a length of 1, [C, d]."""
        ends = np.cumsum([len(rows) for rows in self.kept.values()])
        groups = np.split(self.network.vectors(self._stored()), ends[:-1])
        return unit(np.array([vectors.mean(0) for vectors in groups]))

    def answers(self, vectors):
        """Return the index of each vector's intent."""
        if self.method.nearest:
            return (vectors @ self.prototypes().T).argmax(1)
        return self.objective.logits(vectors).argmax(1)

    def _stored(self):
        return [row for rows in self.kept.values() for row in rows]

    def _add_intents(self, new):
        size, old = len(self._centre), len(self.intents)
        kind, head = CosineObjective, np.zeros((len(new), size), np.float32)
        if self.method.linear:  # As torch starts a linear layer.
            noise = np.random.default_rng(self._rng.getrandbits(32))
            head = noise.uniform(-(size**-0.5), size**-0.5, (len(new), size + 1))
            kind, head = LinearObjective, head.astype(np.float32)
        if old:
            head = np.concatenate([self.objective.head.weights, head])
        self.intents = self.intents + new
        self.objective = kind(self.intents, head, old, self._centre, self.method.settings)


def learn_stream(method, tasks, memory, encoder, seed):
    """Return the accuracy on all intents so far after each task, and figures that explain it.

    `drift` is one minus the cosine of the first task's queries, after that task and at the end.
    `to_last` is the share of the earlier tasks' queries that get one of the last task's intents.
    `by_memory` and `by_all_rows` are the final accuracies of the nearest mean of those rows.
    `norms` has the mean length of each loss's gradient for the vectors, after the first task.
    """
    learner = Lifelong(method, encoder, memory, seed)
    network, queries, curve, norms = learner.network, [], [], []
    for task in tasks:
        old = len(learner.intents)
        learner.learn(task.train)
        norms += learner.objective.norms if old else []
        learner.replay()
        queries += learner.read(task.queries)
        wanted = np.array([learner.intents.index(row.example.intents[0]) for row in queries])
        vectors = network.vectors(queries)
        answers = learner.answers(vectors)
        curve.append(_percent(answers == wanted))
        if not old:
            first = unit(vectors)

    taught = learner.read(row for task in tasks for row in task.train)
    labels = target_matrix([row.example.intents for row in taught], learner.intents)
    means = unit(labels.T @ network.vectors(taught))
    figures = {
        "curve": curve,
        "drift": round(1 - float(np.vdot(first, unit(vectors[: len(first)]))) / len(first), 3),
        "to_last": _percent(answers[wanted < old] >= old),
        "by_all_rows": _percent((vectors @ means.T).argmax(1) == wanted),
    }
    if learner.kept:
        figures["by_memory"] = _percent((vectors @ learner.prototypes().T).argmax(1) == wanted)
    if norms:
        figures["clipped"] = _percent(np.array(network.gradient_norms) > 1) if method.clip else 0
        figures["norms"] = {
            name: float(f"{np.mean([each[name] for each in norms]):.3g}") for name in norms[0]
        }
    return figures


def _percent(flags):
    return round(100 * float(np.mean(flags)), 2)
