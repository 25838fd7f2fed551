"""A bundle makes the learner's decisions, keeps its sentences back and replaces only a bundle."""

import gzip
import json
import os

import numpy as np
import onnx
import pytest

from device_tests.clients import Files
from device_tests.conftest import EXAMPLES, NEEDS_GPU, NEEDS_TORCH, ROOT
from device_tests.model.test_multi_intent import ONE, SEVERAL
from device_tests.tiny import rows, sentences, write_encoder
from edge_cll import EdgeCllWarning, ExportError, InputError, Learner
from edge_cll.bundle import answering
from edge_cll.bundle.golden import AWKWARD

FILES = {
    "model.onnx",
    "personal.onnx",
    "lesson.onnx",
    "tokenizer.json",
    "manifest.json",
    "golden.json",
}
ENGLISH = [*SEVERAL, *ONE, *AWKWARD, "and", "rain, rain, " * 7 + "jazz", "swtich the ligths on"]
# Both intents of each score 1.
ENGLISH += ["dim the lights and set a timer for ten minutes", "lights on please and play some jazz"]
ASKED = [text for text, _ in rows(range(7), 4, seed=9)]
ASKED += [f"{one} and {other}" for one, other in zip(ASKED, ASKED[5:], strict=False)]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "bundle"


@pytest.fixture
def taught(learner):
    learner.learn_many(rows(range(6), 5))
    return learner


def assert_same(learner, folder, texts, within=2e-3, **options):
    """Alone and in one padded batch."""
    files = Files(folder)
    together = zip(*files.run(texts, **options), strict=True)
    for answer, padded in zip(learner.predict_many(texts, **options), together, strict=True):
        alone = [output[0] for output in files.run([answer.text], **options)]
        wanted = dict.fromkeys(files.names, 0) | dict(answer.ranking)
        for scores, selected in (alone, padded):
            order = np.argsort(-scores, kind="stable")
            assert files.names[order[selected[order]]].tolist() == answer.intents, answer.text
            assert dict(zip(files.names, scores, strict=True)) == pytest.approx(wanted, abs=within)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_shipped_encoder_decides_alike_on_every_kind_of_example(folder):
    with Learner() as learner:
        learner.learn_from(EXAMPLES)
        learner.learn(["oven_on", "set_timer"], "start the oven and a timer")
        learner.learn("set_timer", [f"time {count} minutes" for count in range(2, 30)])
        learner.learn("call", ["call Kristan", "ring Marck now", "phone Romantica"])
        learner.export(folder)
        stored = [row.text for row in learner.examples()]
        assert_same(learner, folder, [*ENGLISH, *stored, "phone Kristan and Marck"])


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": 0},
        {"threshold": 0.9},
        {"only": []},
        {"only": ["play_music"]},
        {"only": ["weather", "play_music", "lights_off"]},
        {"only": ["weather", "set_timer"], "threshold": 0},
    ],
    ids=str,
)
def test_the_optional_inputs_do_what_the_options_do(home, bundle, options):
    assert_same(home, bundle, [*ENGLISH, "lights out", "she travels light"], **options)


@pytest.mark.parametrize(
    "how",
    [
        {"depth": "adapter"},
        pytest.param({"depth": "top"}, marks=NEEDS_TORCH),
        pytest.param({"depth": "full", "device": "cuda"}, marks=NEEDS_GPU),
        pytest.param({"depth": "full", "device": "cpu"}, marks=NEEDS_TORCH),
    ],
    ids=str,
)
def test_a_bundle_holds_what_scn_trained(tiny, folder, how):
    with Learner(encoder=tiny, memory=60) as learner:
        assert learner.learn_many(rows(range(6), 30), method="scn", **how).depth == how["depth"]
        learner.export(folder)
        assert_same(learner, folder, ASKED)


def test_examples_and_corrections_get_their_taught_intents(taught, folder):
    wrong, none, two = sentences(0, 3, seed=5)
    fixes = {wrong: ["topic3"], none: [], two: ["topic1", "topic2"]}
    lines = (json.dumps({"text": t, "intents": i, "correction": True}) for t, i in fixes.items())
    (path := folder.with_name("fixes.jsonl")).write_text("\n".join(lines))
    taught.learn_from(path)
    taught.export(folder)
    stored = taught.examples()
    assert sum(row.correction for row in stored) == 3
    assert Files(folder).chosen([row.text for row in stored]) == [{*row.intents} for row in stored]


def test_a_store_with_one_example_exports(learner, folder):
    learner.learn("topic0", sentences(0, 1))
    assert learner.export(folder).intents == 1
    assert_same(learner, folder, [*sentences(0, 1), *ASKED])


def test_a_format_1_store_exports_and_is_not_changed(store, folder):
    before = gzip.decompress((ROOT / "device_tests/released/format-1.db.gz").read_bytes())
    store.write_bytes(before)
    with Learner(store) as learner:
        learner.export(folder)
        assert_same(learner, folder, ASKED)
    assert store.read_bytes() == before


def test_a_cased_encoder_that_pools_its_first_token_exports(tmp_path, folder):
    encoder = write_encoder(tmp_path / "encoder", lowercase=False)
    (encoder / "1_Pooling").mkdir()
    (encoder / "1_Pooling" / "config.json").write_text('{"pooling_mode": "cls"}')
    with Learner(encoder=str(encoder)) as learner:
        learner.learn_many(rows(range(4), 5))
        learner.export(folder)
        assert_same(learner, folder, [*ASKED, ASKED[0].upper()])


def test_another_kind_of_tokeniser_exports_with_a_warning(tmp_path, folder):
    path = write_encoder(tmp_path / "encoder") / "tokenizer.json"
    splitter = {"pre_tokenizer": {"type": "Whitespace"}}
    path.write_text(json.dumps(json.loads(path.read_bytes()) | splitter))
    with Learner(encoder=str(path.parent)) as learner:
        learner.learn_many(rows(range(4), 5))
        with pytest.warns(EdgeCllWarning, match="JavaScript and Java clients cannot"):
            learner.export(folder)
        assert_same(learner, folder, ASKED)


def test_the_model_has_the_documented_inputs_and_outputs(bundle):
    loaded = onnx.load(bundle / "model.onnx")
    onnx.checker.check_model(loaded)
    assert [onnx.helper.printable_value_info(each) for each in loaded.graph.input] == [
        "%input_ids[INT64, batchxtokens]",
        "%attention_mask[INT64, batchxtokens]",
        "%threshold[FLOAT, scalar]",
        "%allowed[BOOL, 6]",
    ]
    assert [onnx.helper.printable_value_info(each) for each in loaded.graph.output] == [
        "%scores[FLOAT, batchx6]",
        "%selected[BOOL, batchx6]",
    ]
    assert {path.name for path in bundle.iterdir()} == FILES


def test_float_uses_standard_operators_only_and_decides_alike(home, folder):
    home.export(folder, precision="float")
    loaded = onnx.load(folder / "model.onnx")
    onnx.checker.check_model(loaded, full_check=True)
    assert {each.domain for each in (*loaded.opset_import, *loaded.graph.node)} == {""}
    assert_same(home, folder, [*SEVERAL, *ONE], within=0.04)


def test_no_sentence_of_the_user_is_in_the_bundle(folder):
    secrets = ["my locker code is four nine two", "tell Doctor Okonkwo about the rash"]
    with Learner() as learner:
        learner.learn_many([(secrets[0], "note"), (secrets[1], None), ("remember this", "note")])
        learner.export(folder)
    tokenizer, everything = Files(folder).tokenizer, b"".join(contents(folder).values()).lower()
    for text in secrets:
        ids = tokenizer.encode(text).ids[1:5]
        forms = [np.array(ids, kind).tobytes() for kind in ("i2", "i4", "i8")]
        forms += [text[:15].lower().encode(), str(ids)[1:-1].encode(), b"okonkwo"]
        assert [form for form in forms if form in everything] == []


@pytest.mark.parametrize("lesson", [[], [("bag ban", None)]], ids=["new", "no intent alone"])
def test_an_empty_store_gets_a_clear_error(learner, folder, lesson):
    if lesson:
        learner.learn_many(lesson)
    with pytest.raises(ExportError, match="knows no intent yet"):
        learner.export(folder)
    assert not folder.exists()


def test_a_bundle_that_fails_its_check_leaves_the_earlier_one(taught, folder, monkeypatch):
    taught.export(folder)
    before = contents(folder.parent)
    monkeypatch.setattr(answering, "is_readable", lambda kinds: (kinds < 0).any())
    with pytest.raises(ExportError, match="as the learner does"):
        taught.export(folder)
    assert contents(folder.parent) == before


def test_an_export_replaces_an_earlier_one(taught, folder, cli):
    folder.mkdir()
    assert cli("export", folder).stdout.startswith(f"Exported 6 intents to {folder} (")
    (folder / ".DS_Store").touch()
    taught.learn("topic6", sentences(6, 5))
    done = json.loads(cli("export", "--json", f"{folder}{os.sep}").stdout)
    assert (done["intents"], len(Files(folder).names)) == (7, 7)
    assert done["size"] == sum(map(len, contents(folder).values()))
    assert {path.name for path in folder.parent.iterdir()} == {"bundle", "store.db"}


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_a_private_folder_stays_private(taught, folder):
    folder.mkdir(0o700)
    taught.export(folder)
    assert folder.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("earlier", [False, True], ids=["other folder", "bundle"])
@pytest.mark.parametrize("name", ["notes.txt", "src/app.js", "manifest.json", ".git/HEAD"])
def test_a_folder_with_anything_else_in_it_is_left_alone(taught, folder, cli, earlier, name):
    if earlier:
        taught.export(folder)
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text('{"name": "my web app"}')
    before = contents(folder)
    result = cli("export", folder)
    assert (result.exit_code, "not part of a bundle" in result.stderr) == (1, True)
    assert contents(folder) == before


def test_places_that_cannot_be_a_bundle_are_named(taught, store, folder, monkeypatch):
    folder.mkdir()
    monkeypatch.chdir(folder)
    for place, cause in [(store, "is a file"), (store / "a", "cannot write"), (".", "current one")]:
        with pytest.raises(ExportError, match=cause):
            taught.export(place)


@pytest.mark.parametrize(
    "options",
    [{"format": "tflite"}, {"precision": "fp16"}, {"format": "optimum", "precision": "int8"}],
)
def test_unknown_settings_are_refused(taught, folder, options):
    with pytest.raises(InputError, match="must be"):
        taught.export(folder, **options)
