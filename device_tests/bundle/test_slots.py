"""A bundle fills the learner's slots, and holds neither its synonyms nor its examples."""

import json
import random
import string

import numpy as np
import onnx
import pytest

from device_tests.bundle.slotted import (
    QUESTIONS,
    VALUES,
    client_commands,
    taught_slots,
    without_scores,
)
from device_tests.clients import Files, ask_python
from edge_cll import ExportError, Learner
from edge_cll.bundle import answering
from edge_cll.bundle.golden import golden_texts

TABLES = ["commands", "slots"]


def differing(learner, folder, texts):
    """Return the texts for which the bundle's commands are not the learner's."""
    answers = ask_python(folder, [[text, {}] for text in texts])
    return [
        text
        for text, answer in zip(texts, answers, strict=True)
        if without_scores(answer["commands"]) != without_scores(client_commands(learner, text))
    ]


def with_more_outputs(folder):
    more_outputs = bytes(Files(folder).manifest["more_outputs"])
    return onnx.load_from_string((folder / "model.onnx").read_bytes() + more_outputs)


def test_a_bundle_gives_the_learners_commands(slotted, slotted_bundle):
    assert differing(slotted, slotted_bundle, QUESTIONS) == []


def test_a_rows_commands_do_not_depend_on_its_batch(slotted_bundle):
    files = Files(slotted_bundle)
    together = files.run(QUESTIONS, outputs=TABLES)
    for row, text in enumerate(QUESTIONS):
        for alone, padded in zip(files.run([text], outputs=TABLES), together, strict=True):
            assert alone[0].tolist() == padded[row].tolist(), text


def test_an_intent_that_is_not_allowed_gets_no_command(slotted, slotted_bundle):
    files, text = Files(slotted_bundle), "turn on the hall light and set a timer for ten minutes"
    for only in ([], ["timer_set"]):
        [commands], [slots] = files.run([text], only=only, outputs=TABLES)
        own = slotted.predict(text, only=only).commands
        assert files.names[commands[commands.any(axis=1), 0]].tolist() == only
        assert slots.any(axis=1).sum() == sum(len(command.slots) for command in own)


def test_the_further_outputs_are_as_documented(slotted_bundle):
    model, intents = with_more_outputs(slotted_bundle), len(Files(slotted_bundle).names)
    onnx.checker.check_model(model)
    assert [onnx.helper.printable_value_info(each) for each in model.graph.output[2:]] == [
        f"%withheld[INT64, batchx{intents}x3]",
        "%commands[INT64, batchx16x3]",
        "%slots[INT64, batchx128x5]",
    ]


def test_float_fills_slots_with_standard_operators(slotted, tmp_path):
    slotted.export(folder := tmp_path / "bundle", precision="float")
    model = with_more_outputs(folder)
    onnx.checker.check_model(model, full_check=True)
    assert {each.domain for each in model.opset_import} == {""}
    assert differing(slotted, folder, list(VALUES)) == []
    # It does not round as the learner does, which may tip an answer that is on an edge.
    assert len(differing(slotted, folder, QUESTIONS)) <= 3


def test_a_bundle_holds_no_synonym_and_no_example(slotted, slotted_bundle):
    files = Files(slotted_bundle)
    values = json.loads((slotted_bundle / "values.json").read_bytes())
    assert {"hallway", "red"} <= set(values)
    assert files.manifest["values"] == len(values)
    assert {"name": "level", "type": "number"} in files.manifest["slots"]
    # No example marks this one, and it is there for the intents that users teach.
    assert {"name": "pet", "type": "text"} in files.manifest["personal"]["slots"]
    assert [case["text"] for case in files.golden] == golden_texts(files.manifest["intents"])

    # The tokeniser's vocabulary has common words, whatever was taught.
    paths = [path for path in slotted_bundle.iterdir() if path.name != "tokenizer.json"]
    everything = b"".join(path.read_bytes() for path in paths).lower()
    secrets = ["corridor", "veranda", "lounge", "crimson", "submarine", "xk-9921"]
    secrets += [row.text.lower() for row in slotted.examples() if row.slots]
    forms = [secret.encode() for secret in secrets]
    for text in ("play Hey Jude by the Beatles", "text mum that dinner is ready"):
        ids = files.tokenizer.encode(text).ids[1:5]
        forms += [np.array(ids, kind).tobytes() for kind in ("i2", "i4", "i8")]
    assert [form for form in forms if form in everything] == []


def test_a_list_of_100_000_values_exports_and_matches(tmp_path):
    rng = random.Random(0)
    names = ["".join(rng.choices(string.ascii_lowercase, k=12)).title() for _ in range(100_000)]
    asked = [names[0], names[54_321], names[-1]]
    texts = [f"send a message to {name.lower()}" for name in asked]
    with taught_slots() as learner:
        learner.define_slot("contact", values=names)
        learner.export(folder := tmp_path / "bundle")
        assert differing(learner, folder, [*texts, texts[1][:-1], *VALUES]) == []
    answers = ask_python(folder, [[text, {}] for text in texts])
    assert [answer["commands"][0]["slots"][0]["value"] for answer in answers] == asked


def test_an_export_without_lists_removes_the_earlier_values(tmp_path):
    folder = tmp_path / "bundle"
    with Learner() as learner:
        learner.learn("lights_on", ["turn on the [hall](room) light", "light the [porch](room)"])
        for values in (["hall"], []):
            learner.define_slot("room", values=values)
            learner.export(folder)
            assert (folder / "values.json").exists() == bool(values)
            assert differing(learner, folder, ["turn on the hall lamp"]) == []


@pytest.mark.parametrize(
    ("table", "column"),
    [("commands", 1), ("slots", 1), ("slots", 2), ("slots", 4)],
    ids=["a command's start", "a slot's name", "a slot's start", "a listed value"],
)
def test_export_refuses_a_bundle_with_a_wrong_table(table, column, tmp_path, monkeypatch):
    decide = answering.decide

    def one_too_high(*arguments):
        decision = decide(*arguments)
        rows = getattr(decision, table)
        shift = np.eye(3 if table == "commands" else 5, dtype=np.int64)[column]
        # The last slot stays as it is, so that every number stays in its range.
        return decision._replace(**{table: rows + shift * (rows[:, 1:2] <= (table == "commands"))})

    with Learner() as learner:
        learner.learn("lights_on", ["light the [front hall](room)", "light it in [blue](shade)"])
        if column == 4:
            learner.define_slot("room", values=["front hall", "porch"])
        monkeypatch.setattr(answering, "decide", one_too_high)
        with pytest.raises(ExportError, match="as the learner does"):
            learner.export(tmp_path / "bundle")
