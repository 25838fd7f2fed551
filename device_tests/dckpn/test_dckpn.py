import json
import random
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch

from device_tests.benchmarks.paper_methods import Frozen, adapt
from device_tests.conftest import DEVICES, saved
from device_tests.tiny import rows, sentences
from edge_cll import Learner
from edge_cll.arrays import unit
from edge_cll.dckpn.augmentation import append
from edge_cll.dckpn.count import MAX_COUNT, count_logits
from edge_cll.dckpn.episodes import Episode, Mix, draw_episodes, usable_domains
from edge_cll.dckpn.propagation import propagate, transductive
from edge_cll.encoder.loading import read_counter
from edge_cll.examples import Example, make_example
from edge_cll.model.anchors import gather_anchors
from edge_cll.model.readout import Readout
from edge_cll.model.settings import PAPER
from edge_cll.model.solver import solve_readout
from edge_cll.teaching.create import prepare_encoder
from edge_cll.training.checkpoints import load_model
from edge_cll.training.layers import TopLayers
from edge_cll.training.meta import counting
from edge_cll.training.meta.dckpn import Dckpn, classify, encode_episode
from edge_cll.training.meta.episodic import train_episodes

BOTH = Example(f"{sentences(0, 1)[0]} and {sentences(1, 1)[0]}", ("topic0", "topic1"))
EPISODE = Episode(
    [*(make_example(*row) for row in rows(range(4), 3)), BOTH],
    [*(make_example(*row) for row in rows(range(4), 2, seed=9)), BOTH],
)


@pytest.fixture
def encoder(tiny):
    return TopLayers(load_model(tiny), 1)


@pytest.fixture
def points():
    rng = np.random.default_rng(0)
    return [unit(rng.normal(size=(count, 16))) for count in (30, 30, 5)]


@pytest.mark.parametrize("augmentation", ["appended", "none"])
@pytest.mark.parametrize("propagation", ["dual", "instance", "none"])
def test_numpy_adaptation_equals_the_torch_code(encoder, augmentation, propagation):
    settings = replace(PAPER, augmentation=augmentation, propagation=propagation, alpha=0.4)
    scores, features = adapt(Frozen(encoder), EPISODE, settings, "transductive")
    with torch.no_grad():
        wanted = classify(encode_episode(encoder, EPISODE, augmentation == "appended"), settings)
    np.testing.assert_allclose(features, wanted.features, atol=1e-4)
    np.testing.assert_allclose(np.log(scores), wanted.logits.log_softmax(1), atol=2e-3)


def test_the_numpy_count_equals_the_torch_one():
    weights = read_counter("default")
    network = counting.new_network(weights["0.weight"].shape[1])
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    features = torch.randn(
        200, MAX_COUNT - 1, network[0].in_features, generator=torch.manual_seed(0)
    )
    ranks = 2 + torch.arange(200) % (MAX_COUNT - 1)
    wanted = counting.count_logits(network, features, ranks).argmax(1)
    pairs = zip(features.numpy(), ranks, strict=True)
    found = [count_logits(weights, rows[: rank - 1]).argmax() for rows, rank in pairs]
    assert found == wanted.tolist()
    assert len(wanted.unique()) > 2


def test_propagation_follows_equations_1_to_4(points):
    nodes, labels, _ = points
    raw = nodes * PAPER.scale**0.5
    distances = np.square(raw[:, None] - raw).sum(axis=2)
    edges = np.exp(-distances / distances.var()) - np.eye(30)
    halves = np.diag(edges.sum(axis=1) ** -0.5)
    wanted = np.linalg.inv(np.eye(30) - 0.1 * halves @ edges @ halves) @ nodes
    np.testing.assert_allclose(propagate(nodes, labels, PAPER)[0][:, :16], wanted, atol=1e-6)


def test_the_inductive_form_is_near_the_papers_and_ignores_other_queries(points):
    support, labels, queries = points
    _, graph = propagate(support, labels, PAPER)
    exact = np.vstack([transductive(support, labels, query[None], PAPER)[1] for query in queries])
    effect = np.abs(exact - np.hstack([queries, 0 * queries])).max()
    assert np.abs(graph.features(queries) - exact).max() < 0.1 * effect
    np.testing.assert_allclose(graph.features(queries[:1]), graph.features(queries)[:1], atol=1e-12)
    assert np.abs(transductive(support, labels, queries, PAPER)[1] - exact).max() > 0.05 * effect


def test_the_papers_setting_is_a_read_out_that_a_store_can_hold(learner, store, tiny):
    learner.learn_many(EPISODE.support)
    knowledge, encoder = saved(store)[1], prepare_encoder(tiny).encoder
    anchors = gather_anchors(knowledge, (), PAPER, encoder.encode)
    readout = solve_readout(knowledge, anchors, PAPER)
    queries = encoder.encode_examples(EPISODE.queries[:-1])
    scores = Readout.from_arrays(readout.to_arrays()).sentence_scores(queries)
    assert scores.tolist() == readout.sentence_scores(queries).tolist()
    assert scores.argmax(axis=1).tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


def test_a_name_is_appended_within_the_encoders_length():
    assert append((2, 7, 8, 3), (2, 9, 3)) == (2, 7, 8, 3, 9, 3)
    assert append((2, *[7] * 126, 3), (2, 9, 3)) == (2, *[7] * 124, 3, 9, 3)


def test_an_episode_asks_only_what_it_taught_in_sentences_that_it_did_not():
    labelled = [(make_example(*row), "one") for row in rows(range(8), 12)]
    mix = Mix(shots=(1, 3), domains=(1,), most_intents=5, queries=20)
    episodes = list(islice(draw_episodes(usable_domains(labelled, 0), mix, 0), 30))
    for episode in episodes:
        assert {name for row in episode.queries for name in row.intents} <= set(episode.intents)
        assert not {row.text for row in episode.support} & {row.text for row in episode.queries}
    assert {1, 2, 3} <= {len(row.intents) for episode in episodes for row in episode.queries}


def test_cached_top_layers_give_the_whole_models_vectors():
    model = load_model("default")
    top, whole = TopLayers(model, 2), TopLayers(model, None)
    ids = [top.tokenize(text) for text in ("hi", "dim the lights and play some jazz", "hi")]
    with torch.no_grad():
        for _ in ("computed", "cached"):
            np.testing.assert_allclose(top(ids), whole(ids), atol=1e-5)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("depth", [1, None])
def test_meta_training_lowers_all_three_losses(tiny, device, depth):
    torch.manual_seed(0)
    model = load_model(tiny).to(device)
    encoder, method = TopLayers(model, depth), Dckpn(PAPER, 48).to(device)
    words = model.body.embeddings.word_embeddings.weight.clone()

    def losses():
        with torch.no_grad():
            return torch.stack(method.losses(encoder, EPISODE))

    before = losses()
    list(train_episodes(encoder, method, [EPISODE] * 60, 2e-3))
    assert (losses() < before).tolist() == [True] * 3
    assert torch.equal(words, model.body.embeddings.word_embeddings.weight) == (depth == 1)


def test_meta_train_writes_an_encoder_and_a_count_predictor_that_a_learner_uses(
    cli, tiny, tmp_path, store, monkeypatch
):
    monkeypatch.setattr(counting, "STEPS", 200)
    lines = [
        json.dumps({"text": text, "intents": [name], "domain": random.Random(name).choice("ab")})
        for text, name in rows(range(10), 12)
    ]
    (tmp_path / "own.jsonl").write_text("\n".join(lines))
    output = tmp_path / "trained"
    command = (
        "meta-train",
        tmp_path / "own.jsonl",
        "--encoder",
        tiny,
        "--output",
        output,
        "--json",
    )
    outcome = json.loads(cli(*command, "--episodes", 5, "--count-episodes", 20).stdout)
    assert (outcome["domains"], outcome["examples"]) == (2, 120)

    with Learner(store, encoder=output) as learner:
        learner.learn_many(rows(range(20, 24), 5))
        joined = f"{sentences(21, 1, seed=9)[0]} and {sentences(22, 1, seed=9)[0]}"
        assert set(learner.predict(joined).intents) == {"topic21", "topic22"}
    setup, _ = saved(store)
    assert setup.identity != prepare_encoder(tiny).setup.identity
    assert not np.array_equal(setup.counter["0.weight"], read_counter("default")["0.weight"])
    assert "exists already" in cli(*command).stderr


def test_meta_train_refuses_data_that_makes_no_episode(cli, tmp_path):
    (tmp_path / "few.jsonl").write_text('{"text": "lights on", "intent": "on"}')
    result = cli("meta-train", tmp_path / "few.jsonl", "--output", tmp_path / "trained")
    assert (result.exit_code, (tmp_path / "trained").exists()) == (1, False)
    assert "two intents of at least three examples" in result.stderr
