"""`export`: write a bundle's files, and try them against the learner that they came from."""

import json
import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from edge_cll.bundle.answering import Steps
from edge_cll.bundle.folder import replacing, size, write_manifest
from edge_cll.bundle.golden import golden_texts
from edge_cll.bundle.graph import bundle_model
from edge_cll.bundle.learning import write_learning
from edge_cll.bundle.tokenizing import app_tokenizer, wordpiece_rules
from edge_cll.encoder.runtime import start_session
from edge_cll.encoder.weights import EncoderWeights
from edge_cll.errors import ExportError, warn
from edge_cll.model.answers import read_commands
from edge_cll.model.predict import predict
from edge_cll.model.state import Snapshot
from edge_cll.results import Command, Exported, Prediction, Slot
from edge_cll.store.store import Store
from edge_cll.wording import quoted

FORMAT = 1
# The check asks at most this many corrections, as many other examples, and some of both reworded.
REPEATS, REWORDED = 120, 40
# Rounding moves a score a little, and tips a few answers that are on an edge.
TOLERANCE, TIPPED = 0.1, {"int8": 0.05, "float": 0.1}
# Both sides of the check count times and dates from this.
_CLOCK = datetime(2000, 1, 1)


# It fills a folder, and returns the manifest's fields and how many sentences it checked.
Writer = Callable[[Path, Snapshot, EncoderWeights], tuple[dict[str, Any], int]]


def export(store: Store, target: Path, write: Writer) -> Exported:
    """Put what `write` makes of the store in the folder `target`, whole or not at all."""
    snapshot, weights = store.read(lambda records: records.read_weights())
    if not snapshot.knowledge.taught:
        raise ExportError("the store knows no intent yet; teach one, and then export it")
    with replacing(target) as staging:
        manifest, checked = write(staging, snapshot, weights)
        write_manifest(staging, manifest)
        written = size(staging)
    return Exported(str(target), len(manifest.get("intents", ())), written, checked)


def write_bundle(
    folder: Path, snapshot: Snapshot, weights: EncoderWeights, precision: str
) -> tuple[dict[str, Any], int]:
    """Write all but the manifest, and return its fields and how many sentences were checked."""
    intents, tokenizer = list(snapshot.knowledge.taught), app_tokenizer(weights)
    steps, rules = Steps(snapshot, weights, precision), wordpiece_rules(tokenizer)
    model = bundle_model(snapshot, steps)
    (folder / "model.onnx").write_bytes(model.graph + model.defaults)
    (folder / "tokenizer.json").write_text(tokenizer.to_str(), encoding="utf-8")
    personal, slots = write_learning(folder, snapshot, steps, model.weights)
    values = [value for own in slots.values() for value in own.values()]
    listed = json.dumps(values).encode() if values else b""
    if listed:
        (folder / "values.json").write_bytes(listed)

    stored = [row.example for row in snapshot.knowledge.stored]
    repeats = _spread([each.text for each in stored if each.correction], REPEATS)
    repeats += _spread([each.text for each in stored if not each.correction], REPEATS)
    golden = golden_texts(intents)
    others = [*golden, *(f"{text} if you would" for text in _spread(repeats, REWORDED))]
    cases = _answers(folder, model.more_outputs, intents, [*others, *repeats])
    _check(snapshot, cases[: len(others)], cases[len(others) :], TIPPED[precision])
    lines = ",\n".join(map(json.dumps, cases[: len(golden)]))
    (folder / "golden.json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")
    manifest = {
        "format": FORMAT,
        "intents": intents,
        "max_tokens": weights.architecture.max_tokens,
        "threshold": snapshot.threshold,
        "precision": precision,
        "model_bytes": len(model.graph) + len(model.defaults),
        "defaults_bytes": len(model.defaults),
        "more_outputs": list(model.more_outputs),
        "slots": [{"name": name, "type": own.type} for name, own in snapshot.slots.items()],
        "values": len(values),
        "values_crc32": zlib.crc32(listed),
        "personal": personal,
        "wordpiece": rules,
    }
    if snapshot.chooser:
        manifest["fixed"] = [
            [{"name": span.name, "value": span.value} for span in combination]
            for combination in snapshot.chooser.combinations
        ]
    if rules is None:
        warn(
            "this encoder's tokeniser is not BERT's, so the JavaScript and Java clients cannot "
            "read the bundle; run its tokenizer.json with Hugging Face's tokenizers"
        )
    return manifest, len(cases)


def _spread(texts: list[str], most: int) -> list[str]:
    """Take at most `most` of the texts, evenly."""
    return texts[:: max(1, math.ceil(len(texts) / most))]


def _answers(
    folder: Path, more_outputs: bytes, intents: list[str], texts: list[str]
) -> list[dict[str, Any]]:
    """Answer from the files alone, as an app would."""
    tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
    session = start_session((folder / "model.onnx").read_bytes() + more_outputs)
    cases = []
    for text in texts:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        [scores], [selected], _, [commands], [slots] = session.run(None, feed)
        order = np.lexsort([-scores, ~selected])
        chosen = [intents[at] for at in order if selected[at]]
        best = round(float(scores[order[0]]), 4)
        cases.append(
            {
                "text": text,
                "input_ids": ids[0].tolist(),
                "intents": chosen,
                "confidence": best,
                "commands": commands[commands[:, 2] > 0].tolist(),
                "slots": slots[slots[:, 3] > 0].tolist(),
            }
        )
    return cases


def _check(
    snapshot: Snapshot,
    others: Sequence[dict[str, Any]],
    repeats: Sequence[dict[str, Any]],
    tipped: float,
) -> None:
    """Refuse a bundle that does not read or answer as the learner does.

    The tokens must be equal, and so must what was taught: the intents and the slots of the
    `repeats` of stored examples. Rounding may change anything else in the share `tipped`.
    """
    tokenizer = snapshot.encoder.reader.tokenizer
    wrong = []
    for cases, gap in ((others, TOLERANCE), (repeats, 0.001)):
        differing = []
        live = predict(snapshot, [case["text"] for case in cases], clock=_CLOCK)
        for own, case in zip(live, cases, strict=True):
            if case["input_ids"] != tokenizer.encode(own.text).ids:
                wrong.append(own.text)
                continue
            commands = _commands(snapshot, case)
            is_near = _same_intents(own, case, gap) and _slots(own.commands) == _slots(commands)
            if cases is repeats and not is_near:
                wrong.append(own.text)
            elif not (is_near and _same_commands(own.commands, commands)):
                differing.append(own.text)
        if len(differing) > tipped * len(cases):
            wrong += differing
    if wrong:
        raise ExportError(
            f"the bundle does not answer {quoted(wrong[0])} as the learner does, "
            "so it was not kept; try the other --precision or a newer onnxruntime, and report it"
        )


def _commands(snapshot: Snapshot, case: dict[str, Any]) -> list[Command]:
    """Return the commands that a case's tables give, with scores of 0."""
    text, scores = case["text"], [0.0] * len(snapshot.intents)
    tokens = snapshot.encoder.tokenize(text)
    return read_commands(snapshot, text, tokens, scores, case["commands"], case["slots"], _CLOCK)


def _same_intents(own: Prediction, case: dict[str, Any], gap: float) -> bool:
    is_near = abs(own.confidence - case["confidence"]) <= gap
    return bool(is_near) and set(own.intents) == set(case["intents"])


def _same_commands(own: Sequence[Command], exported: Sequence[Command]) -> bool:
    return [replace(command, score=0) for command in own] == list(exported)


def _slots(commands: Sequence[Command]) -> set[Slot]:
    return {slot for command in commands for slot in command.slots}
