"""SCN's losses with their gradients, for a batch of N sentences. Each is a mean over the batch.

`features` f(x) and `previous` g(x) are unit vectors [N, d], from the model in training and from
the last one. `labels` [N, C] holds 1 for each of a sentence's intents, and may have none.
"""

from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array


class Loss(NamedTuple):
    """`gradient` is with respect to the loss's first argument."""

    value: float
    gradient: Array


def cross_entropy(logits: Array, labels: Array) -> Loss:
    """Equation 1. A sentence's intents share its target, and one with none adds nothing."""
    return _soft_cross_entropy(logits, labels / np.maximum(labels.sum(axis=1, keepdims=True), 1))


def similarity_loss(features: Array, previous: Array) -> Loss:
    """Equation 3."""
    return Loss(float(1 - np.vdot(features, previous) / len(features)), -previous / len(features))


def margin_loss(features: Array, previous: Array, labels: Array, margin: float) -> Loss:
    """Equation 4. Two sentences differ if they share no intent, and either has one."""
    some = labels.sum(axis=1) > 0
    differ = (labels @ labels.T == 0) & (some[:, None] | some)
    own, last = ((features @ other.T - margin) * differ for other in (features, previous))
    value = np.maximum(own, 0).sum() + np.maximum(last, 0).sum()
    gradient = 2 * ((own > 0) @ features) + (last > 0) @ previous
    return Loss(float(value) / len(features), gradient / len(features))


def prediction_loss(logits: Array, previous_logits: Array, temperature: float) -> Loss:
    """Equation 6, over the old intents' columns [N, old C]."""
    wanted = np.exp(_log_softmax(previous_logits / temperature))
    value, gradient = _soft_cross_entropy(logits / temperature, wanted)
    return Loss(value, gradient / temperature)


def through_unit(vectors: Array, gradient: Array) -> Array:
    """The gradient for `vectors` [N, d], given that for `unit(vectors)`."""
    lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    along = (gradient * vectors).sum(axis=1, keepdims=True) / lengths**2
    result: Array = (gradient - along * vectors) / lengths
    return result


def _soft_cross_entropy(logits: Array, targets: Array) -> Loss:
    logs = _log_softmax(logits)
    gradient = np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets
    return Loss(-float(np.vdot(targets, logs)) / len(logits), gradient / len(logits))


def _log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=1, keepdims=True)
    logs: Array = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return logs
