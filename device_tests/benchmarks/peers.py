"""Other libraries behind one small interface. docs/benchmarks.md installs them.

Each is made from labelled rows, gives its best intent for a sentence, learns more rows in its own
way, and leaves a script that answers one query from a cold process.
"""

import shutil
import sys
from contextlib import redirect_stdout

import numpy as np

from edge_cll import Learner
from edge_cll.arrays import unit
from edge_cll.encoder.runtime import start_session

PEER_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ONNX_ENCODER = "Xenova/all-MiniLM-L6-v2"


class EdgeCll:
    name = "edge-cll"

    def __init__(self, rows, folder, encoder=None):
        self.store = folder / "store.db"
        self.learner = Learner(self.store, encoder=encoder)
        self.add(rows)

    def best(self, text):
        return self.learner.predict(text).ranking[0].intent

    def add(self, rows):
        self.learner.learn_many(rows)

    def cold(self):
        words = ["predict", "--store", str(self.store), "what is my balance"]
        # The `edge-cll` command, without the exit that would come before the peak is read.
        start = f"import sys; from edge_cll.__main__ import run; sys.argv[1:] = {words}"
        return f"{start}\ntry: run()\nexcept SystemExit as end: assert not end.code"


class SetFit:
    """Twenty iterations of pairs for one epoch, as in its paper. It trains anew to learn more."""

    name = "SetFit"

    def __init__(self, rows, folder, tuned=True):
        self.rows, self.folder, self.tuned = [], folder / "setfit", tuned
        self.add(rows)

    def best(self, text):
        return self.model.predict([text])[0]

    def add(self, rows):
        from datasets import Dataset
        from setfit import SetFitModel, Trainer, TrainingArguments

        self.rows += rows
        self.model = SetFitModel.from_pretrained(PEER_ENCODER)
        if self.tuned:
            examples = Dataset.from_list([{"text": t, "label": name} for t, name in self.rows])
            quiet = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False}
            settings = TrainingArguments(output_dir=str(self.folder), num_iterations=20, **quiet)
            with redirect_stdout(sys.stderr):
                Trainer(self.model, settings, examples).train()
        else:
            self.model.model_head.fit(self.model.encode(_texts(self.rows)), _names(self.rows))
        self.model.save_pretrained(self.folder)

    def cold(self):
        model = f"SetFitModel.from_pretrained({str(self.folder)!r})"
        return f"from setfit import SetFitModel; {model}.predict(['what is my balance'])"


class Adaptive:
    name, on_onnx = "adaptive-classifier, torch", False

    def __init__(self, rows, folder):
        from adaptive_classifier import AdaptiveClassifier

        self.folder = folder / "adaptive"
        with redirect_stdout(sys.stderr):
            self.model = AdaptiveClassifier(PEER_ENCODER, use_onnx=self.on_onnx)
        if self.model.use_onnx != self.on_onnx:
            raise RuntimeError("adaptive-classifier fell back to torch; install optimum-onnx")
        self.add(rows)

    def best(self, text):
        return self.model.predict(text)[0][0]

    def add(self, rows):
        self.model.add_examples(_texts(rows), _names(rows))
        self.model.save(str(self.folder), include_onnx=False)

    def cold(self):
        return None


class AdaptiveOnnx(Adaptive):
    name, on_onnx = "adaptive-classifier, ONNX", True


class FastText:
    """It trains anew to learn more."""

    name = "fastText"

    def __init__(self, rows, folder):
        self.rows, self.folder = [], folder
        self.add(rows)

    def best(self, text):
        # `predict` itself fails on numpy 2.
        [(_, label)] = self.model.f.predict(" ".join(text.lower().split()) + "\n", 1, 0, "strict")
        return label.removeprefix("__label__")

    def add(self, rows):
        import fasttext

        self.rows += rows
        lines = (f"__label__{name} {' '.join(text.lower().split())}\n" for text, name in self.rows)
        (file := self.folder / "rows.txt").write_text("".join(lines), encoding="utf-8")
        self.model = fasttext.train_supervised(str(file), epoch=100, lr=1, thread=1, verbose=0)
        self.model.save_model(str(self.folder / "fasttext.bin"))

    def cold(self):
        model = f"fasttext.load_model({str(self.folder / 'fasttext.bin')!r})"
        return f"import fasttext; {model}.f.predict('what is my balance\\n', 1, 0, 'strict')"


class MiniLm:
    """The int8 encoder on plain ONNX Runtime. `encode` is timed, and class means give accuracy."""

    name = "all-MiniLM-L6-v2, int8"

    def __init__(self, rows, folder):
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        wanted = ("onnx/model_quantized.onnx", "tokenizer.json")
        model, tokenizer = (shutil.copy(hf_hub_download(ONNX_ENCODER, f), folder) for f in wanted)
        with open(model, "rb") as file:
            self.session = start_session(file.read())
        self.tokenizer = Tokenizer.from_file(tokenizer)
        self.tokenizer.no_padding()
        self.sums = {}
        self.add(rows)

    def encode(self, text):
        ids = np.array([self.tokenizer.encode(text).ids])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        return unit(self.session.run(None, feed)[0][0].sum(axis=0))

    def best(self, text):
        return list(self.sums)[(self.means @ self.encode(text)).argmax()]

    def add(self, rows):
        for text, name in rows:
            self.sums[name] = self.sums.get(name, 0) + self.encode(text)
        self.means = unit(np.array(list(self.sums.values())))

    def cold(self):
        return None


def _texts(rows):
    return [text for text, _ in rows]


def _names(rows):
    return [name for _, name in rows]
