"""SCN updates through `Learner`, at each depth."""

import json
import random
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from device_tests.conftest import NEEDS_GPU, saved
from device_tests.tiny import WORDS, rows, sentences
from edge_cll import EdgeCllWarning, InputError, Learner
from edge_cll.model.readout import Classifier
from edge_cll.scn.adapter import Adapter
from edge_cll.store.records import open_records
from edge_cll.teaching import options, scn_course, scn_trial, scn_update
from edge_cll.teaching.create import prepare_encoder
from edge_cll.teaching.options import LearnOptions, choose_route
from edge_cll.training import device as devices
from edge_cll.training.scn import TorchNetwork

ROUTES = [
    ("adapter", "cpu"),
    ("top", "cpu"),
    ("full", "cpu"),
    pytest.param("top", "cuda", marks=NEEDS_GPU),
    pytest.param("full", "cuda", marks=NEEDS_GPU),
]
ADAPTER = {"method": "scn", "depth": "adapter"}
WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
from edge_cll import Learner
from device_tests.tiny import rows
learned = Learner(sys.argv[1]).learn_many(rows(range(8, 12), 80), method="scn")
print(learned.method, learned.depth)
"""


@pytest.fixture
def learner(store, tiny):
    with Learner(store, encoder=tiny, memory=60) as opened:
        opened.learn_many(rows(range(4), 40), method="dckpn")
        yield opened


def accuracy(learner, topics):
    asked = rows(topics, 20, seed=9)
    return np.mean([learner.predict(text).intent == name for text, name in asked])


def trainable(path):
    with open_records(path) as opened:
        return opened.read_trainable()


@pytest.mark.parametrize(("depth", "device"), ROUTES)
def test_an_update_learns_new_intents_keeps_old_ones_and_reopens_the_same(
    learner, store, tiny, depth, device
):
    both = f"{sentences(1, 1, seed=5)[0]} {sentences(5, 1, seed=5)[0]}"
    batch = [*rows(range(4, 8), 40), *rows([0], 10, seed=1), (both, ["topic1", "topic5"])]
    learned = learner.learn_many(batch, method="scn", depth=depth, device=device)
    assert (learned.method, learned.depth, learned.added) == ("scn", depth, len(batch))
    assert accuracy(learner, range(8)) > 0.95
    assert all(learner.predict(row.text).confidence == 1 for row in learner.examples())
    assert learner.predict("nothing of the kind").intent is None

    texts = [text for text, _ in rows(range(8), 2, seed=9)]
    with Learner(store) as reopened:
        assert reopened.predict_many(texts) == learner.predict_many(texts)
    kept, original = trainable(store), prepare_encoder(tiny).weights.arrays
    assert all(np.array_equal(kept.base.arrays[name], original[name]) for name in original)
    assert {array.dtype.name for array in kept.difference.values()} == {"float16"}
    changed = {name.split(".")[0] for name, array in kept.difference.items() if array.any()}
    parts = ["head", "encoder", "embeddings"]
    assert changed == set(parts[: 1 + ["adapter", "top", "full"].index(depth)])


@pytest.mark.parametrize(("depth", "device"), ROUTES[1:])
def test_a_store_trained_with_torch_goes_on_learning_without_it(
    learner, store, tmp_path, depth, device
):
    learner.learn_many(rows(range(4, 8), 40), method="scn", depth=depth, device=device)
    copy = shutil.copy(store, tmp_path / "phone.db")
    command = [sys.executable, "-c", WITHOUT_TORCH, copy]
    assert subprocess.check_output(command, text=True).split() == ["scn", "adapter"]
    assert accuracy(Learner(copy), range(12)) > 0.95
    before, after = (trainable(path).difference for path in (store, copy))
    assert {name for name in before if not np.array_equal(before[name], after[name])} == {
        "head.weight",
        "head.bias",
    }


def test_anchors_follow_the_features(learner, store, monkeypatch):
    """Training that permutes the features would leave every old anchor wrong."""
    order = np.random.default_rng(0).permutation(48)

    def permute(self, gradient, pace):
        self._adam.weights[:] = np.eye(48)[order]

    monkeypatch.setattr(Adapter, "backward", permute)
    setup, before = saved(store)
    learner.learn_many(rows(range(4, 8), 40), **ADAPTER)
    moved, after = saved(store)

    def mean(knowledge):
        own = [row for row in knowledge.centroids if "topic0" in row.counts]
        return np.average([row.vector for row in own], 0, [row.weight for row in own])

    np.testing.assert_allclose(mean(after), mean(before)[order], atol=0.04)
    np.testing.assert_allclose(
        moved.background[0].vector, setup.background[0].vector[order], atol=0.02
    )


def test_corrections_and_small_intents_outlast_updates(learner):
    wrong = sentences(2, 1, seed=7)[0]
    learner.learn_many([replace(learner.examples()[0], text=wrong, correction=True)])
    learner.learn_many(rows([20], 5))
    for start in (4, 8):
        learner.learn_many(rows(range(start, start + 4), 40), **ADAPTER)
    assert learner.predict(wrong).intent == "topic0"
    assert accuracy(learner, [20]) > 0.9


def hard_rows(count, seed=0):
    """The label goes by whether two words match, which no sum of single words' weights can tell."""
    rng = random.Random(seed)
    pairs = [(rng.randrange(4), rng.randrange(4)) for _ in range(count)]
    return [
        (" ".join([WORDS[a], WORDS[4 + b], *rng.sample(WORDS[90:], 6)]), f"topic{(a + b) % 2}")
        for a, b in pairs
    ]


def test_auto_does_not_train_a_small_batch_or_one_that_is_answered_well(learner, monkeypatch):
    monkeypatch.setattr(options, "has_torch", lambda: pytest.fail("It looked for torch."))
    said = []
    assert learner.learn_many(rows(range(8, 38), 12), report=said.append).method == "dckpn"
    assert said == []
    learned = learner.learn_many(rows(range(4, 8), 80), report=said.append)
    assert (learned.method, learned.gain, learned.added) == ("dckpn", None, 320)
    assert len(said) == 1
    assert re.fullmatch(r"SCN is not used, as \d+ of \d+ examples kept aside are .*", said[0])


def test_auto_trains_where_that_gains_and_says_how_much(cli, tiny, tmp_path, monkeypatch):
    quicker = replace(scn_update.DEFAULT, top_rate=1e-2, similarity=0, epochs=8)
    monkeypatch.setitem(scn_update.RECIPES, "default", quicker)
    (path := tmp_path / "rows.json").write_text(json.dumps(hard_rows(1500)))
    result = cli("learn", "--encoder", tiny, "--memory", 60, "--from", path, "--device", "cpu")
    assert "Trying SCN on a sample first" in result.stderr
    gain = re.search(r"by SCN\..*\nThe accuracy on .* changed by \+([\d.]+) points", result.stdout)
    assert float(gain[1]) > 5
    asked = hard_rows(100, seed=1)
    answers = Learner(tmp_path / "store.db").predict_many(text for text, _ in asked)
    assert np.mean([a.intent == name for a, (_, name) in zip(answers, asked, strict=True)]) > 0.9


def test_auto_stops_after_a_sample_that_gains_nothing(tiny, monkeypatch):
    monkeypatch.setattr(scn_course, "QUICK_BATCHES", 10)
    monkeypatch.setattr(TorchNetwork, "backward", lambda *_: None)
    monkeypatch.setattr(scn_trial, "_answered_right", lambda _, rows: np.zeros(len(rows), bool))
    said = []
    learned = Learner(encoder=tiny).learn_many(hard_rows(900), device="cpu", report=said.append)
    assert (learned.method, learned.added) == ("dckpn", 900)
    assert sum(line.startswith("SCN trains") for line in said) == 1
    assert said[-1].startswith("SCN is not used, as it answered 0 of")


@pytest.mark.parametrize(("won", "lost", "is_kept"), [(3, 1, False), (9, 0, True)])
def test_beside_centroids_a_gain_must_be_more_than_chance(learner, monkeypatch, won, lost, is_kept):
    monkeypatch.setattr(scn_trial, "RIGHT_ENOUGH", 1)
    monkeypatch.setattr(options, "has_torch", lambda: False)
    comparison = scn_trial.Comparison(50, 30, won, lost)
    monkeypatch.setattr(scn_trial.Trial, "compare", lambda *_: comparison)
    learned = learner.learn_many(rows(range(4, 8), 80))
    assert (learned.method, learned.gain) == (("scn", 18) if is_kept else ("dckpn", None))


def test_a_depth_that_is_asked_for_trains_a_large_batch_without_a_trial(cli, learner, tmp_path):
    (tmp_path / "many.txt").write_text("\n".join(sentences(40, 300)))
    how = ["--depth", "adapter", "--minutes", 0.5]
    result = cli("learn", "--intent", "many", "--from", tmp_path / "many.txt", *how)
    assert result.stdout.startswith("Learned 300 new examples by SCN.")
    assert "SCN trains" in result.stderr
    assert "for at most 30 s" in result.stderr
    assert learner.learn("more", sentences(41, 300), method="dckpn").method == "dckpn"


def test_a_long_update_shows_the_time_left(learner, monkeypatch):
    monkeypatch.setattr(scn_update, "REPORT_SECONDS", 0)
    said = []
    learner.learn_many(rows(range(4, 8), 40), **ADAPTER, report=said.append)
    assert sum(line.endswith("s left") for line in said) > 5


def test_ctrl_c_leaves_the_store_as_it_was(learner, store):
    def interrupt(message):
        if message.startswith("Checking"):
            raise KeyboardInterrupt

    before, answer = store.read_bytes(), learner.predict(WORDS[0])
    with pytest.raises(KeyboardInterrupt):
        learner.learn_many(rows(range(4, 8), 40), **ADAPTER, report=interrupt)
    assert (store.read_bytes(), learner.predict(WORDS[0])) == (before, answer)


@pytest.mark.parametrize(("value", "cause"), [(0.0, "kept aside"), (np.nan, "diverged")])
def test_an_update_that_does_harm_is_dropped_for_the_closed_form(
    learner, store, monkeypatch, value, cause
):
    def wreck(self, gradient, pace):
        self._adam.weights[1:] = value

    monkeypatch.setattr(Adapter, "backward", wreck)
    monkeypatch.setattr(Classifier, "token_scores", lambda *_: 0)
    with pytest.warns(EdgeCllWarning, match=f"update was dropped.*{cause}"):
        learned = learner.learn_many(rows(range(4, 8), 40), **ADAPTER)
    assert (learned.method, learned.added, trainable(store).difference) == ("dckpn", 160, {})
    assert accuracy(learner, range(8)) > 0.95


@pytest.mark.parametrize(("topics", "count"), [([0], 30), ([0, 1], 2)])
def test_a_batch_that_scn_cannot_use_is_still_learned(tiny, topics, count):
    with pytest.warns(EdgeCllWarning, match="learned without it"):
        learned = Learner(encoder=tiny).learn_many(rows(topics, count), **ADAPTER)
    assert (learned.method, learned.added) == ("dckpn", len(topics) * count)


@pytest.mark.parametrize("meanwhile", [{"method": "dckpn"}, ADAPTER])
@pytest.mark.filterwarnings("ignore:SCN's update was dropped")
def test_what_another_writer_teaches_during_an_update_is_kept(learner, store, meanwhile):
    def teach_elsewhere(message):
        if message.startswith("Checking"):
            with Learner(store) as other:
                other.learn_many(rows([9], 20), **meanwhile)

    learned = learner.learn_many(rows(range(4, 8), 40), **ADAPTER, report=teach_elsewhere)
    assert learned.method == ("dckpn" if meanwhile is ADAPTER else "scn")
    assert accuracy(learner, [*range(8), 9]) > 0.95


def test_a_small_lesson_survives_an_update_that_lands_first(learner, store):
    def update_elsewhere(done, total):
        if done == total:
            with Learner(store) as other:
                other.learn_many(rows(range(4, 8), 40), **ADAPTER)

    learner.learn_many(rows([9], 3), progress=update_elsewhere)
    assert {learner.predict(text).confidence for text in sentences(9, 3)} == {1}


@pytest.mark.parametrize(
    ("torch_here", "memory", "gpu", "asked", "route"),
    [
        (True, 8, 4, {}, ("full", "cuda")),
        (True, 8, 0.5, {}, ("top", "cpu")),
        (True, 8, 4, {"device": "cpu"}, ("top", "cpu")),
        (True, 8, None, {}, ("top", "cpu")),
        (True, 1, 4, {}, ("adapter", "cpu")),
        (False, 8, None, {}, ("adapter", "cpu")),
        (True, 1, None, {"depth": "full"}, ("full", "cpu")),
        (True, 8, 4, {"depth": "top"}, ("top", "cuda")),
        (True, 8, 4, {"depth": "adapter"}, ("adapter", "cpu")),
    ],
)
def test_the_depth_follows_the_device_and_its_free_gigabytes(
    monkeypatch, tmp_path, torch_here, memory, gpu, asked, route
):
    (tmp_path / "meminfo").write_text(f"MemFree: 5 kB\nMemAvailable:   {memory * 2**20} kB\n")
    monkeypatch.setattr(options, "MEMORY_FILE", tmp_path / "meminfo")
    monkeypatch.setattr(options, "has_torch", lambda: torch_here)
    monkeypatch.setattr(devices, "cuda_problem", lambda: None if gpu else "no GPU")
    monkeypatch.setattr(devices, "free_gpu_memory", lambda: gpu * 2**30)
    chosen = choose_route(LearnOptions(**asked))
    assert (chosen.depth, chosen.device) == route


def test_cuda_without_a_gpu_is_an_error_and_makes_no_store(cli, store, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    result = cli("learn", "--intent", "a", "some words", "--device", "cuda")
    assert (result.exit_code, store.exists()) == (1, False)
    assert "no CUDA GPU" in result.stderr


@pytest.mark.parametrize(
    "how", [{"method": "sgd"}, {"depth": 2}, {"device": "tpu"}, {"minutes": 0}, {"minutes": "1"}]
)
def test_a_wrong_setting_is_named(learner, how):
    with pytest.raises(InputError, match=f"{next(iter(how))} must be"):
        learner.learn("a", "some words", **how)


def test_a_gpu_without_room_is_tried_with_smaller_batches_and_then_left(learner, monkeypatch):
    tried, start = [], TorchNetwork.__init__

    def cramped(self, weights, floats, depth, device, settings):
        tried.append((depth, device, settings.batch))
        if device == "cuda":
            raise torch.OutOfMemoryError("CUDA out of memory")
        start(self, weights, floats, depth, device, settings)

    monkeypatch.setattr(TorchNetwork, "__init__", cramped)
    monkeypatch.setattr(devices, "cuda_problem", lambda: None)
    learned = learner.learn_many(rows(range(4, 8), 40), method="scn", device="cuda")
    size = scn_update.DEFAULT.batch
    assert tried == [*(("full", "cuda", size // n) for n in (1, 2, 4)), ("top", "cpu", size)]
    assert (learned.method, learned.depth) == ("scn", "top")


@NEEDS_GPU
def test_a_gpu_that_really_runs_out_of_memory_gives_way_to_the_cpu(learner):
    def squeeze(message):
        torch.cuda.empty_cache()
        torch.cuda.set_per_process_memory_fraction(1e-9)

    try:
        batch = rows(range(4, 8), 400)
        learned = learner.learn_many(batch, method="scn", device="cuda", report=squeeze)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert (learned.method, learned.depth) == ("scn", "top")


@pytest.mark.parametrize(
    ("topics", "minutes", "why"), [(range(4, 8), 1e-9, "time ran out"), ((), 1, "new examples")]
)
def test_an_update_that_trains_nothing_says_so(learner, store, topics, minutes, why):
    with pytest.warns(EdgeCllWarning, match=why):
        batch = rows(topics, 40) or learner.examples()
        assert learner.learn_many(batch, minutes=minutes, **ADAPTER).method == "dckpn"
    assert trainable(store).difference == {}


def test_a_torch_that_does_not_load_leaves_the_adapter(learner, store, tmp_path):
    (tmp_path / "torch.py").write_text("raise OSError('libcudnn.so.8: no such file')")
    code = WITHOUT_TORCH.replace('sys.modules["torch"] = None', "sys.path.insert(0, sys.argv[2])")
    said = subprocess.check_output([sys.executable, "-c", code, store, tmp_path], text=True)
    assert said.split() == ["scn", "adapter"]


def test_a_large_intents_handicap_does_not_push_it_under_the_threshold(tiny):
    def confidence(count):
        learner = Learner(encoder=tiny)
        learner.learn_many(rows(range(3), count), method="dckpn")
        return np.mean([learner.predict(text).confidence for text, _ in rows(range(3), 9, seed=9)])

    assert confidence(100) > 0.7 * confidence(5)
