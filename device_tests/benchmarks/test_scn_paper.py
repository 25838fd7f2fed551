"""The SCN paper's methods and their study, on a made-up stream."""

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from torch.nn.functional import cross_entropy, normalize

from device_tests.benchmarks import scn_paper
from device_tests.benchmarks.__main__ import main
from device_tests.benchmarks.datasets import Dataset
from device_tests.benchmarks.lifelong_methods import BASELINES, Lifelong, fisher_draw, learn_stream
from device_tests.benchmarks.lifelong_network import SharedEncoder
from device_tests.conftest import ROOT
from device_tests.tiny import rows
from edge_cll.encoder.tuning import Trainable
from edge_cll.teaching.create import prepare_encoder
from edge_cll.training.checkpoints import model_from_arrays

TASKS = [Dataset(rows(pair, 30), rows(pair, 10, seed=9)) for pair in ([0, 1], [2, 3], [4, 5])]


@pytest.fixture
def encoder(tiny):
    return SharedEncoder(prepare_encoder(tiny), "mean")


def last_accuracy(encoder, name, **changes):
    method = BASELINES[name].changed(top_rate=3e-3, epochs=8, **changes)
    return learn_stream(method, TASKS, 24, encoder, 0)["curve"][-1]


def test_a_memory_stops_the_forgetting_that_fine_tuning_shows(encoder):
    assert last_accuracy(encoder, "FineTune") + 20 < last_accuracy(encoder, "SCN")


def test_ewc_holds_the_encoder_and_the_old_intents_rows_of_the_head(encoder):
    def moved(**changes):
        learner = Lifelong(BASELINES["EWC"].changed(epochs=8, **changes), encoder, 0, 0)
        learner.learn(TASKS[0].train)
        head, weights = learner.objective.head.weights.copy(), learner.network.last
        learner.learn(TASKS[1].train)
        steps = [now - then for now, then in zip(learner.network.last, weights, strict=True)]
        in_head = learner.objective.head.weights[: len(head)] - head
        return np.array([sum(step.norm().item() for step in steps), np.linalg.norm(in_head)])

    assert (moved(penalty=1e6) < moved(penalty=0) / 2).all()


def test_a_fisher_draw_has_the_covariance_of_sampled_labels():
    odds = np.array([0.7, 0.2, 0.1], np.float32)
    draws = fisher_draw(np.tile(odds, (20_000, 1)), np.random.default_rng(0))
    wanted = np.diag(odds) - np.outer(odds, odds)
    np.testing.assert_allclose(draws.T @ draws / len(draws), wanted, atol=0.01)


def test_one_token_gives_the_whole_models_cls_vector(tiny):
    parts = prepare_encoder(tiny)
    model = model_from_arrays(parts.weights, Trainable(parts.weights, {}).floats())
    ids = [parts.encoder.tokenize(text).ids for text in ("bag", "bag ban dig dog", "kin lax")]
    vectors = SharedEncoder(parts, "cls").untrained()(ids)
    torch.testing.assert_close(vectors, model.states(model.pad(ids))[:, 0], atol=1e-4, rtol=0)


def test_the_linear_heads_gradients_equal_torchs(encoder):
    learner = Lifelong(BASELINES["SCN"].changed(linear=True, prediction=2), encoder, 24, 0)
    learner.learn(TASKS[0].train)
    last_head = torch.tensor(learner.objective.head.weights)
    learner.learn(TASKS[1].train)
    objective, settings = learner.objective, learner.method.settings
    batch = [own[0] for own in learner.kept.values()]  # One row of each intent, in order.
    previous = torch.tensor(np.array([row.vector for row in batch]))
    now = previous.numpy() + np.random.default_rng(0).normal(0, 0.3, previous.shape).astype("f")
    raw, head = (torch.tensor(each, requires_grad=True) for each in (now, objective.head.weights))

    logits = raw @ head[:, :-1].T + head[:, -1]
    targets = ((previous @ last_head[:, :-1].T + last_head[:, -1]) / settings.temperature).softmax(
        1
    )
    f, g = normalize(raw), normalize(previous)
    excess = (f @ f.T - settings.margin).relu() + (f @ g.T - settings.margin).relu()
    loss = cross_entropy(logits, torch.arange(4))
    loss += settings.prediction * cross_entropy(logits[:, :2] / settings.temperature, targets)
    loss += settings.similarity * (1 - (f * g).sum(1)).mean()
    loss += settings.margin_weight * (excess * (1 - torch.eye(4))).sum(1).mean()
    loss.backward()

    _, for_vectors, for_head = objective.gradients(batch, now)
    np.testing.assert_allclose(for_vectors, raw.grad, atol=1e-5)
    np.testing.assert_allclose(for_head, head.grad, atol=1e-5)


def test_a_run_does_not_depend_on_the_one_before_it(encoder):
    first, second = (learn_stream(BASELINES["SCN"], TASKS, 24, encoder, 0) for _ in range(2))
    assert first == second


def test_the_study_tunes_alike_on_validation_alone_and_resumes(tiny, tmp_path, monkeypatch):
    short = [Dataset(task.train[::6], task.queries) for task in TASKS[:2]]
    splits = []
    monkeypatch.setattr(scn_paper, "read_tasks", lambda *given: splits.append(given[-1]) or short)
    monkeypatch.setattr(scn_paper, "SEEDS", (0, 1))
    monkeypatch.setattr(scn_paper, "RATES", scn_paper.RATES[:1])
    path, said = tmp_path / "runs.jsonl", []
    study = scn_paper.Study(path, None, tiny, said.append)
    for name in scn_paper.KNOBS:
        study.tuned(name)
    assert (splits, len(said)) == (["validation"], 2 * len(scn_paper.KNOBS))

    table = list(scn_paper.ranking(study))
    said.clear()
    assert list(scn_paper.ranking(scn_paper.Study(path, None, tiny, said.append))) == table
    assert said == []


def test_the_kept_runs_fill_every_table(tmp_path):
    results = ROOT / "device_tests/benchmarks/results/scn_paper.jsonl"
    # The folder has no data, so a missing run would fail.
    arguments = ["scn-paper", "--data", str(tmp_path), "--results", str(results)]
    outcome = CliRunner().invoke(main, arguments)
    assert outcome.exit_code == 0, outcome.output
    assert outcome.stdout.count("\n| --- ") == len(scn_paper.TABLES)
