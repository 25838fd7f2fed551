"""Usage: python predict.py BUNDLE TEXT. It needs onnxruntime and tokenizers alone."""

import json
import os
import sys
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime
from tokenizers import Tokenizer

bundle = Path(sys.argv[1])
onnxruntime.set_default_logger_severity(3)  # It warns of inputs that have a default.
ids = Tokenizer.from_file(str(bundle / "tokenizer.json")).encode(sys.argv[2]).ids
session = onnxruntime.InferenceSession(bundle / "model.onnx")
[scores], [selected] = session.run(None, {"input_ids": [ids], "attention_mask": [[1] * len(ids)]})
names = json.loads((bundle / "manifest.json").read_bytes())["intents"]
print({names[at]: round(float(scores[at]), 2) for at in (-scores).argsort() if selected[at]})
