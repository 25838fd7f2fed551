"""Training the command head and the slot head."""

import shutil

import numpy as np
import torch

from device_tests.conftest import saved
from edge_cll import Learner
from edge_cll.examples import make_example
from edge_cll.model.slots.definition import Definition
from edge_cll.model.slots.lists import Lists
from edge_cll.model.slots.tagger import Columns, Tagger
from edge_cll.training.distillation.slots import network, slot_head
from edge_cll.training.distillation.slots.episodes import Sentence
from edge_cll.training.distillation.slots.tasks import TaskMaker

TEXT = ["we went to New York on the slow train", "open the gate"]


def test_made_sentences_have_no_notation_left_and_their_spans_are_whole_values():
    texts = [f"ring [{n} a b](who) at [for {n}](when) [](line:home)" for n in range(30)]
    real = [make_example(text, "call") for text in texts]
    maker = TaskMaker(real, TEXT, seed=0)
    for row in (row for _ in range(300) for row in maker.task(5)):
        assert not set(row.text) & set("<>{}|()")
        for _, start, end, _ in row.slots:
            assert row.text[start:end] == row.text[start:end].strip() != ""


def test_the_saved_arrays_compute_what_the_slot_head_does(monkeypatch):
    monkeypatch.setattr(network, "NOISE", 0)
    monkeypatch.setattr(network, "HIDDEN_WORDS", -1)
    rng = np.random.default_rng(0)
    ids, middle = rng.integers(1, 30, 9), rng.normal(1, 1, (9, 24)).astype(np.float32)
    head = slot_head.SlotHead([Sentence(np.arange(200) % 30, rng.normal(1, 1, (200, 24)), [])])
    weights = rng.normal(0, 0.3, (2, 3 * (24 + slot_head.FEATURES), 4)).astype(np.float32)
    traits = rng.normal(0, 1, (2, 5)).astype(np.float32)
    features = head.features(slot_head._padded([Sentence(ids[1:-1], middle[1:-1], [])]))
    wanted = head.logits((features @ torch.tensor(weights))[None], torch.tensor(traits))

    arrays = {name: each.detach().numpy() for name, each in head.weights().items()}
    both = np.arange(2)
    columns = Columns(0 * both, both, weights * arrays["gains"][:, None], traits, np.zeros((0, 4)))
    lists = Lists([Definition.default(name) for name in "ab"])
    tagger = Tagger(arrays, columns, lists, has_free_text=np.ones(1, bool))
    text = tagger.read(ids, middle, np.zeros(9, bool), np.zeros((9, 1), np.int64))
    found = tagger._logits(text, both, np.ones((7, 2)))
    np.testing.assert_allclose(found, wanted[0].transpose(0, 1).detach(), atol=1e-3)


def test_the_command_writes_heads_that_a_store_takes(cli, tiny, tmp_path, store):
    folder = shutil.copytree(tiny, tmp_path / "encoder")
    (tmp_path / "text.txt").write_text("\n".join(TEXT))
    (tmp_path / "rows.jsonl").write_text('{"text": "book a table", "intents": ["book"]}')
    files = [tmp_path / "text.txt", "--labelled", tmp_path / "rows.jsonl"]
    assert cli("train-slots", *files, "--encoder", folder, "--sentences", 200).exit_code == 0
    with Learner(store, encoder=folder) as learner:
        learner.learn("one", ["bag [ban](thing)", "bag [dig](thing) [7](number)"])
        assert [slot.text for slot in learner.predict("bag ban").commands[0].slots] == ["ban"]
    setup = saved(store)[0]
    assert setup.command_head["project"].shape[0] == setup.slot_head["project"].shape[0] == 48
