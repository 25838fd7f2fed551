"""SCN's numpy losses, adapter and drift, against torch and against known answers."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from edge_cll.arrays import unit
from edge_cll.encoder.encoder import EncodedExample
from edge_cll.encoder.loading import read_encoder
from edge_cll.encoder.tuning import Trainable
from edge_cll.encoder.weights import widen
from edge_cll.examples import Example
from edge_cll.scn import consolidation
from edge_cll.scn.adam import Adam
from edge_cll.scn.adapter import Adapter
from edge_cll.scn.consolidation import Objective, consolidate, shuffled
from edge_cll.scn.drift import fit_drift
from edge_cll.scn.settings import DEFAULT, PAPER
from edge_cll.teaching.scn_trial import Comparison

SIZE, INTENTS, OLD = 8, ["a", "b", "c", "d"], 2
LABELS = [("a",), ("a",), ("b",), ("c",), ("c", "d"), ("d",), (), ()]
LAYER = "encoder.layer.0.output.dense.weight"


def vectors(count, seed, size=SIZE):
    return unit(np.random.default_rng(seed).normal(0.3, 1, (count, size)).astype(np.float32))


def encoded(labels, rows):
    return [
        EncodedExample(Example("", own), (), row) for own, row in zip(labels, rows, strict=True)
    ]


ROWS, HEAD, CENTRE = encoded(LABELS, vectors(8, 0)), vectors(4, 1), vectors(1, 2)[0] / 5


def papers_loss(raw, head, settings):
    """Equations 1 and 3 to 7, term by term."""
    centre = torch.tensor(CENTRE)
    f = normalize(raw - centre)
    g = normalize(torch.tensor(np.array([row.vector for row in ROWS])) - centre)
    logits, last = settings.scale * f @ head.T, settings.scale * g @ torch.tensor(HEAD[:OLD]).T
    total = 0
    for n, own in enumerate(LABELS):
        total -= sum(logits[n].log_softmax(0)[INTENTS.index(name)] / len(own) for name in own)
        total += settings.similarity * (1 - f[n] @ g[n])
        for t, other in enumerate(LABELS):
            if (own or other) and not set(own) & set(other):
                apart = (f[n] @ f[t] - settings.margin).relu() + (
                    f[n] @ g[t] - settings.margin
                ).relu()
                total += settings.margin_weight * apart
        wanted = (last[n] / settings.temperature).softmax(0)
        given = (logits[n, :OLD] / settings.temperature).log_softmax(0)
        total -= settings.prediction * wanted @ given
    return total / len(LABELS)


@pytest.mark.parametrize("settings", [DEFAULT, PAPER, replace(PAPER, prediction=2.0)])
def test_the_loss_and_its_gradients_equal_torchs(settings):
    now = vectors(8, 3)
    objective = Objective(INTENTS, HEAD, OLD, CENTRE, settings)
    objective.head.weights += 0.1 * vectors(4, 4)
    raw, head = (torch.tensor(each, requires_grad=True) for each in (now, objective.head.weights))
    wanted = papers_loss(raw, head, settings)
    wanted.backward()
    value, for_vectors, for_head = objective.gradients(ROWS, now)
    assert value == pytest.approx(wanted.item(), rel=1e-5)
    np.testing.assert_allclose(for_vectors, raw.grad, atol=1e-5)
    np.testing.assert_allclose(for_head, head.grad, atol=1e-5)


def test_the_adapter_trains_as_it_would_in_torch_and_folds_into_the_head():
    first = {"head.weight": vectors(SIZE, 5), "head.bias": vectors(1, 6)[0]}
    adapter, objective = Adapter(first, 1e-2), Objective(INTENTS, HEAD, OLD, CENTRE, PAPER)
    matrix, head = torch.eye(SIZE, requires_grad=True), torch.tensor(HEAD, requires_grad=True)
    groups = [{"params": [matrix], "lr": 1e-2}, {"params": [head], "lr": PAPER.head_rate}]
    optimiser = torch.optim.Adam(groups)
    inputs = torch.tensor(np.array([row.vector for row in ROWS]))
    for _ in range(5):
        adapter.backward(objective.step(ROWS, adapter.forward(ROWS), 1), 1)
        optimiser.zero_grad()
        papers_loss(normalize(inputs @ matrix.T), head, PAPER).backward()
        optimiser.step()
    for name, array in adapter.trained().items():
        np.testing.assert_allclose(array, matrix.detach().numpy() @ first[name], atol=1e-4)
        assert np.abs(array - first[name]).max() > 0.01


def test_adam_finds_a_minimum():
    adam = Adam(np.zeros(2))
    for step in range(300):
        adam.step(2 * (adam.weights - [1, -2]), 0.1 * (1 - step / 300))
    np.testing.assert_allclose(adam.weights, [1, -2], atol=0.01)


def test_a_short_budget_skips_batches_evenly_and_still_ends_with_the_replay(monkeypatch):
    taken = []
    monkeypatch.setattr(consolidation, "monotonic", lambda: len(taken))

    class Counting(Adapter):
        def forward(self, rows):
            taken.append(rows)
            return super().forward(rows)

    adapter = Counting({"head.weight": np.eye(SIZE), "head.bias": np.zeros(SIZE)}, 0)
    learning, replay = shuffled(ROWS, 40, 4, random.Random(0)), [ROWS] * 20
    consolidate(adapter, Objective(INTENTS, HEAD, OLD, CENTRE, DEFAULT), learning, replay, 10)
    assert [len(rows) for rows in taken] == [4] * 9 + [8] * 2


@pytest.mark.parametrize(("related", "size"), [(True, SIZE), (False, SIZE), (False, 12)])
def test_drift_carries_an_unseen_vector_through_a_change_of_features(related, size):
    change = np.linalg.qr(np.eye(size, SIZE) + 0.2 * vectors(size, 7))[0].T.astype(np.float32)
    old, [unseen] = vectors(200, 8), vectors(1, 9)
    drift = fit_drift(encoded([("a",)] * 200, old), old @ change, related)
    np.testing.assert_allclose(drift.carry(0.7 * unseen, ["a"]), 0.7 * unseen @ change, atol=0.02)


def test_drift_follows_a_shift_that_one_intent_alone_makes():
    old, shift = vectors(200, 8), vectors(1, 9)[0] / 2
    new = np.concatenate([unit(old[:20] + shift), old[20:]])
    drift = fit_drift(encoded([("a",)] * 20 + [("b",)] * 180, old), new, related=True)
    errors = [np.linalg.norm(drift.carry(old[0], [name]) - new[0]) for name in "ab"]
    assert errors[0] < errors[1] / 2


def test_an_update_is_worse_only_past_what_chance_would_give():
    def outcome(lost, won):
        return Comparison(rows=100, right=50, won=won, lost=lost).is_worse

    assert [outcome(*counts) for counts in ((0, 0), (1, 0), (5, 3), (3, 0), (20, 10))] == [
        *(False, False, False),
        *(True, True),
    ]


def test_rounding_neither_erases_small_updates_nor_piles_up(tiny):
    weights = Trainable(read_encoder(tiny), {})
    start = weights.floats()[LAYER]
    step = weights.base.arrays[LAYER + ".scale"].mean()
    change = (0.1 * step * np.random.default_rng(7).choice([-1, 1], start.shape)).astype(np.float32)
    for updates in range(1, 31):
        tuning = weights.tuned({LAYER: weights.floats()[LAYER] + change})
        weights = Trainable(weights.base, tuning.difference)
        moved = widen(weights.running(tuning).arrays, LAYER) - start
        assert np.vdot(moved, change) / np.vdot(change, change) == pytest.approx(updates, abs=0.25)
        assert np.std(moved - updates * change) < 0.6 * step


def test_tuned_weights_cannot_saturate_a_cpu_without_vnni(tiny):
    weights = Trainable(read_encoder(tiny), {})
    rounded = weights.tuned({LAYER: np.abs(weights.floats()[LAYER])}).rounded[LAYER].astype(int)
    assert 120 < np.abs(rounded[:, ::2] + rounded[:, 1::2]).max() <= 128
