import random
import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from edge_cll.cli.train_stance import train_stance
from edge_cll.encoder.loading import read_encoder
from edge_cll.model.stance import STANCES, StanceReader
from edge_cll.training.distillation.grammar import Grammar
from edge_cll.training.distillation.stance import train
from edge_cll.training.distillation.stance.head import StanceHead
from edge_cll.training.distillation.stance.natural import read_source
from edge_cll.training.distillation.stance.sentences import SentenceMaker, Word, label_words
from edge_cll.training.distillation.stance.verbs import inflect


def test_sentences_show_every_stance_and_none_of_the_notation():
    maker = SentenceMaker([], seed=0)
    words = [word for _ in range(1500) for word in maker.make()]
    assert {stance for word in words for stance in word.stances} == set(STANCES)
    assert [word.text for word in words if set(word.text) & set("{}<>()|@*")] == []


def test_every_section_of_the_templates_is_used():
    sections = Grammar(train.__package__, random.Random(0)).sections
    text = " ".join(line for lines in sections.values() for line in lines)
    assert {name for name in sections if f"<{name}>" not in text} == {
        "sentence",
        "action",
        "object",
    }


def test_a_mark_labels_the_words_up_to_the_next_mark():
    assert label_words("um @negated don't @asked+stop go") == [
        Word("um", ("negated",)),
        Word("don't", ("negated",)),
        Word("go", ("asked", "stop")),
    ]


@pytest.mark.parametrize(
    "forms",
    [
        "stop stops stopping stopped stopped",
        "close closes closing closed closed",
        "empty empties emptying emptied emptied",
        "open opens opening opened opened",
        "freeze freezes freezing froze frozen",
        "switch switches switching switched switched",
    ],
)
def test_verbs_are_inflected(forms):
    assert list(inflect(forms.split()[0]).values()) == forms.split()


def test_natural_sentences_are_labelled_and_give_their_phrases():
    texts = ["Hi, please book a table. Where is my order?", "cancel it", "I don't want that"]
    source = read_source(texts, requests=True)
    assert source.labelled == [
        "@asked please book a table.",
        "@question where is my order?",
        "@stop cancel it",
    ]
    assert source.phrases == ["book a table", "cancel it"]
    assert source.questions == ["where my order is"]


@pytest.mark.parametrize(
    ("stance", "text"),
    [
        ("asked", "turn on the office lights"),
        ("asked", "switch on the coffee machine"),
        ("stop", "turn the office lights off"),
        ("stop", "switch off the coffee machine"),
    ],
)
def test_only_the_whole_word_off_makes_a_request_one_to_stop(stance, text):
    assert read_source([text], requests=True).labelled == [f"@{stance} {text}"]


def test_the_saved_arrays_compute_what_the_head_does():
    torch.manual_seed(0)
    head = StanceHead(torch.arange(30), torch.randn(200, 24) + 1)
    ids, states = torch.randint(30, (20,)), torch.randn(20, 24)
    wanted = head(ids[None], states[None])[0, 1:-1].softmax(-1).detach().numpy()
    found = StanceReader(head.to_arrays()).read(ids.numpy(), states.numpy())
    np.testing.assert_allclose(found, wanted, atol=1e-4)


def test_a_head_learns_a_stance_that_only_another_word_shows(tiny):
    def sentences(nouns):
        asked = [label_words(f"@asked bag {noun}") for noun in nouns]
        return asked + [label_words(f"@negated tux {noun}") for noun in nouns]

    weights = read_encoder(tiny)
    groups = train.encode(weights, sentences(["ban", "dig", "kex", "log", "man", "pin", "rug"]))
    head = train.fit(groups, 1000, epochs=60, seed=0, say=lambda text: None)
    [unseen] = train.encode(weights, sentences(["sun"]))
    logits = head(head.word_rows[unseen.ids], unseen.states.float())
    assert [STANCES[best] for best in logits[:, 2].argmax(-1)] == ["asked", "negated"]


def test_the_command_writes_the_same_head_for_the_same_seed(tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "encoder")
    (tmp_path / "text.txt").write_text("open the gate\nwhere is it")
    (tmp_path / "rows.jsonl").write_text('{"text": "book a table", "intents": ["book"]}')
    arguments = [tmp_path / "text.txt", "--labelled", tmp_path / "rows.jsonl", "--encoder", folder]
    arguments += ["--sentences", 100, "--epochs", 1]
    heads = []
    for _ in range(2):
        train_stance.main([str(argument) for argument in arguments], standalone_mode=False)
        heads.append(load_file(folder / "stance.safetensors"))
        (folder / "stance.safetensors").unlink()
    assert heads[0]["project"].shape[0] == 48
    np.testing.assert_equal(heads[0], heads[1])
