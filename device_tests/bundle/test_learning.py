"""A bundle's two further models learn a layer as a profile does."""

import gzip
import json

import numpy as np
import onnx
import pytest

from device_tests.bundle.layered import ASKED, EXAMPLES, LayeredFiles, assembled
from device_tests.clients import Files
from device_tests.conftest import ROOT
from device_tests.tiny import rows, sentences
from edge_cll import Learner
from edge_cll.examples import make_example
from edge_cll.model.layers.snapshot import personalised
from edge_cll.model.predict import predict


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """A store of docs/home.yml, and its bundle."""
    folder = tmp_path_factory.mktemp("shipped")
    with Learner(folder / "store.db") as learner:
        learner.learn_from(ROOT / "docs/home.yml")
        learner.export(folder / "bundle")
        yield learner, folder / "bundle"


def assert_same(files, base, examples, texts, within=0.01):
    files.fit_to(examples)
    for answer in predict(personalised(base, examples), texts):
        best, commands, withheld = files.predict(answer.text)
        wanted = [(c.intent, [(slot.name, slot.text) for slot in c.slots]) for c in answer.commands]
        assert (commands, withheld) == (wanted, {w.intent for w in answer.withheld}), answer.text
        assert best == pytest.approx(max(score for _, score in answer.ranking), abs=within)


def test_each_layer_answers_as_in_python(shipped):
    learner, folder = shipped
    files, unmarked = LayeredFiles(folder), [make_example("water the roses", "water")]
    for examples in ([], unmarked, [make_example("lights out", None)], EXAMPLES[:1], EXAMPLES):
        assert_same(files, learner._store.current(), examples, ASKED)


def test_a_base_without_slots_learns_them(home, bundle):
    assert_same(LayeredFiles(bundle), home._store.current(), EXAMPLES, ASKED)


def test_the_weights_are_in_the_bundle_once(shipped):
    _, folder = shipped
    sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
    assert sizes["personal.onnx"] + sizes["lesson.onnx"] < sizes["model.onnx"] / 20
    personal = json.loads((folder / "manifest.json").read_bytes())["personal"]
    assert len(assembled(folder, personal["lesson"])) < sizes["model.onnx"] / 5


def test_a_profiles_bundle_takes_a_further_layer(shipped, tmp_path):
    learner, _ = shipped
    with Learner(learner._store.path, profile="anna") as anna:
        anna.learn_many(EXAMPLES[:7])
        anna.export(tmp_path / "bundle")
        assert Files(tmp_path / "bundle").chosen(["call Peter"]) == [{"call"}]
        assert_same(LayeredFiles(tmp_path / "bundle"), anna._store.current(), EXAMPLES[7:], ASKED)


@pytest.mark.parametrize("precision", ["int8", "float"])
def test_an_encoder_without_heads_learns_too(learner, tmp_path, precision):
    learner.learn("topic0", sentences(0, 3))
    learner.export(folder := tmp_path / "bundle", precision=precision)
    examples = [make_example(f"{text} [bag](thing)", name) for text, name in rows([1, 2], 4)]
    texts = [row.text for row in examples] + sentences(0, 3)
    assert_same(LayeredFiles(folder), learner._store.current(), examples, texts)
    for name in ("ask", "lesson") if precision == "float" else ():
        model = onnx.load_from_string(assembled(folder, Files(folder).manifest["personal"][name]))
        onnx.checker.check_model(model, full_check=True)
        assert {each.domain for each in model.opset_import} == {""}


def test_a_store_of_the_first_format_gives_a_bundle_that_learns(store, tmp_path):
    store.write_bytes(gzip.decompress((ROOT / "device_tests/released/format-1.db.gz").read_bytes()))
    examples = [make_example(text, "new") for text in sentences(7, 3)]
    with Learner(store) as learner:
        learner.export(folder := tmp_path / "bundle")
        texts = [*sentences(7, 3), *sentences(0, 3, seed=9)]
        assert_same(LayeredFiles(folder), learner._store.current(), examples, texts)


def test_a_mark_on_no_word_is_ignored(shipped):
    files = LayeredFiles(shipped[1])
    files.fit_to([make_example("wave hello[!](mood)", "wave")])
    assert files.predict("wave hello!")[1] == [("wave", [])]
    assert all(np.isfinite(part).all() for part in files.fit.values())
