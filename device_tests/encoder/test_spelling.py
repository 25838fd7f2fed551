"""Typos are corrected inside the encoder's graph."""

import random
import string

import numpy as np
import pytest

from device_tests.tiny import VOCABULARY, encoder_model, write_encoder
from edge_cll import Learner
from edge_cll.encoder.encoder import pool
from edge_cll.encoder.loading import read_encoder, read_tokenizer
from edge_cll.encoder.onnx_writer import INT64, Graph
from edge_cll.encoder.runtime import start_session
from edge_cll.encoder.spelling import Speller, correct_typos, spelling_arrays
from edge_cll.teaching.create import prepare_encoder
from edge_cll.training.distillation.wordlist import COMMON, _edits, spelling_words

COMMONEST_FIRST = ["light", "night", "lights", "balance", "temperature", "play"]
NO_WORD = np.array([0])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("device_tests.tiny.VOCABULARY", [*VOCABULARY, *COMMONEST_FIRST, "##ight"])
    write_encoder(tmp_path)
    (tmp_path / "spelling.txt").write_text("\n".join([*COMMONEST_FIRST, "blight"]))
    return tmp_path


@pytest.fixture
def read(folder):
    """From a sentence to the tokens that the encoder sees."""
    tokenizer, graph = read_tokenizer(folder), Graph()
    inputs = [graph.input(name, INT64, ["batch", "tokens"]) for name in ("ids", "mask")]
    corrected = correct_typos(
        graph, spelling_arrays([*COMMONEST_FIRST, "blight"], tokenizer), *inputs, NO_WORD
    )
    for name, value in zip("ab", corrected, strict=True):
        graph.output(name, value, INT64, ["batch", "tokens"])
    session = start_session(graph.to_bytes())

    def run(text):
        ids = np.array([tokenizer.encode(text).ids])
        seen, mask = session.run(None, {"ids": ids, "mask": np.ones_like(ids)})
        return tokenizer.decode(seen[mask == 1].tolist()).replace(" ##", "")

    return run


@pytest.mark.parametrize(
    ("typed", "seen"),
    [
        ("ligt, lihgt, liight, lifht", "light, light, light, light"),
        ("alance and balancex and tempertaure", "balance and balance and temperature"),
        ("xight", "light"),  # The commoner neighbour
        ("night blight", "night blight"),  # A whole token, and a word known to be right
        ("ply lxgxt ligh7 temperatureeeeeeeeeeeeee", "ply lxgxt ligh7 temperatureeeeeeeeeeeeee"),
        ("", ""),
    ],
)
def test_a_word_one_edit_from_a_common_one_is_read_as_it(read, typed, seen):
    assert read(typed) == seen


def test_the_graphs_arithmetic_finds_the_same_neighbours_as_editing_strings(read):
    rng = random.Random(0)
    for _ in range(300):
        word = rng.choice(COMMONEST_FIRST)
        for _ in range(rng.choice([1, 2])):
            word = rng.choice(sorted(_edits(word)))
        near = [each for each in COMMONEST_FIRST if each in _edits(word)]
        doubtful = 4 <= len(word) <= 11 and word not in [*COMMONEST_FIRST, "blight"]
        assert set(word) <= set(string.ascii_lowercase)
        assert read(word) == (near[0] if near and doubtful else word)


def test_a_live_learner_corrects_each_word_as_the_graph_does(folder, read):
    tokenizer, speller = read_tokenizer(folder), Speller(read_encoder(str(folder)).arrays)
    for word in ["blight", *random.Random(0).sample(sorted(_edits("blight")), 100)]:
        ids = tokenizer.encode(word).ids
        seen = list(speller.correct(ids, NO_WORD).values()) or ids
        assert tokenizer.decode(seen).replace(" ##", "") == read(word)


def test_a_corrected_sentence_has_the_clean_ones_vector_alone_and_in_a_padded_batch(folder):
    encoder = prepare_encoder(str(folder)).encoder
    clean, typed, long = (
        encoder.tokenize(text).ids
        for text in ("play the light now", "plya the lihgt now", "a much longer sentence " * 2)
    )
    vectors = encoder.encode([clean, typed])
    [(_, corrected)] = encoder.token_states([typed], NO_WORD)
    assert vectors[0] @ vectors[1] < 0.99
    assert vectors[0] @ pool(corrected, "mean") > 0.9999
    ids = np.array([[*typed, *[0] * (len(long) - len(typed))], long])
    session = start_session(encoder_model(read_encoder(str(folder)), NO_WORD))
    [states] = session.run(None, {"input_ids": ids, "attention_mask": np.sign(ids)})
    assert pool(states[0], "mean") @ vectors[0] > 0.9999


def test_a_taught_word_is_no_typo(folder):
    learner = Learner(encoder=folder)
    learner.learn_many([("the lihgt now", "brand"), ("the light now", "lamp"), ("play", "nihgt")])
    nearest = {text: learner.explain(text)[0] for text in ("the lihgt now", "the ligth now")}
    assert [each.intents for each in nearest.values()] == [["brand"], ["lamp"]]
    assert min(each.similarity for each in nearest.values()) > 0.9999
    assert learner.predict("the lihgt now").ranking[0] == ("brand", 1)
    slip, right, named = (
        learner.explain(word)[0].similarity for word in ("nigt", "night", "nihgt")
    )
    assert slip == pytest.approx(right, abs=1e-3) != named


def test_the_word_list_keeps_real_words_apart_from_their_commoner_neighbours():
    text = ["unlock the core"] * (COMMON + 1) + ["arms"] * 2000 + ["a chore", "block atm", "armz"]
    words = spelling_words(text, {"unlock", "core", "the", "arms", "block", "atm"})
    assert words[:4] == ["arms", "core", "the", "unlock"]
    assert {"chore", "unblock", "atms"} <= set(words[4:])
    assert not {"armz", "block"} & set(words)
