"""A bundle's personal layer on `onnxruntime`, by the steps that docs/bundle.md gives a client."""

import json

import numpy as np
from tokenizers import Tokenizer

from edge_cll.dckpn.augmentation import name_words
from edge_cll.encoder.runtime import start_session
from edge_cll.examples import make_example

# Model-written, as a layer on docs/home.yml
_LESSONS = {
    "call": [
        "call [Anna](contact)",
        "phone [my mother](contact) now",
        "give [Marck](contact) a ring",
        "ring up [Tom Baker](contact).",
    ],
    "clean": [
        "vacuum the [kitchen](room)",
        "send the robot to clean the [bedroom](room)",
        "hoover the floor for [ten minutes](duration)",
    ],
    "feed": [
        "give the cat [two](number) scoops",
        "feed the dog [4](number) scoops",
        "feed the pets",
    ],
    "lights_on": ["illuminate the [hall](room)"],
    ("call", "feed"): ["feed the cat and ring [the vet](contact)"],
    None: ["she travels light"],
}
EXAMPLES = [make_example(text, names) for names, texts in _LESSONS.items() for text in texts]
EXAMPLES.append(make_example("movie time", "lights_dim", correction=True))
ASKED = [
    *(row.text for row in EXAMPLES),
    "call Peter",
    "phone Marck!",
    "don't call Anna",
    "who called Anna",
    "vacuum the hall and turn on the kitchen light",
    "clean the garage for five minutes",
    "feed the cat three scoops",
    "it's movie time",
    "illuminate the bedroom",
    "swtich the ligths on",
    "set a timer for an hour",
    "my uncle keeps bees",
    "",
    "🦭",
]


def assembled(folder, model):
    """Return the bytes of the model that one of the manifest's entries describes."""
    weights = (folder / "model.onnx").read_bytes()
    shared = (weights[start:end] for start, end in model["shared"])
    return b"".join([(folder / model["file"]).read_bytes(), *shared])


class LayeredFiles:
    def __init__(self, folder):
        self.manifest = json.loads((folder / "manifest.json").read_bytes())
        self.personal = self.manifest["personal"]
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.ask, self.lesson = (
            start_session(assembled(folder, self.personal[name])) for name in ("ask", "lesson")
        )
        self.fit_to([])

    def fit_to(self, examples):
        """Make these `Example`s the layer."""
        self.inputs = self._lesson_inputs(examples)
        names = [output.name for output in self.lesson.get_outputs()]
        self.fit = dict(zip(names, self.lesson.run(names, self.inputs), strict=True))
        self.intents = self._intents

    def predict(self, text):
        """Return the best score, each command's intent with its slots, and what is withheld."""
        outputs = ["scores", "commands", "slots", "withheld"]
        [scores], [commands], [slots], [withheld] = self.run(text, outputs)
        offsets = self.tokenizer.encode(text).offsets
        found = [(self.intents[row[0]], []) for row in commands if row.any()]
        for command, slot, first, after, _ in filter(any, slots):
            words = text[offsets[first][0] : offsets[after - 1][1]]
            found[command][1].append((self.slots[slot], words))
        return scores.max(), found, {self.intents[at] for at in withheld[:, 0].nonzero()[0]}

    def run(self, text, outputs, is_example=False):
        feed = {
            "input_ids": np.array([self.tokenizer.encode(text).ids]),
            "threshold": np.array(self.manifest["threshold"], np.float32),
            "allowed": np.ones(len(self.intents), bool),
            "is_example": np.array(is_example),
        }
        return self.ask.run(outputs, feed | self.fit)

    def _lesson_inputs(self, examples):
        base, shapes = self.manifest["intents"], self.personal["example"]
        intents = list(dict.fromkeys([*base, *(name for row in examples for name in row.intents)]))
        slots = [slot["name"] for slot in self.manifest["slots"] + self.personal["slots"]]
        slots = list(dict.fromkeys([*slots, *(s.name for row in examples for s in row.slots)]))
        self._intents, self.slots = intents, slots
        rows = [(row.text, row.intents, int(row.correction)) for row in examples]
        rows += [(name_words(name), [name], 2) for name in intents[len(base) :]]
        read = [self.run(text, list(shapes), is_example=True) for text, _, _ in rows]
        inputs = {
            name: np.concatenate([np.zeros([0, *of["shape"]], of["type"]), *(r[at] for r in read)])
            for at, (name, of) in enumerate(shapes.items())
        }
        labels = [(at, intents.index(name)) for at, row in enumerate(rows) for name in row[1]]
        spans = []
        for at, row in enumerate(examples):
            tokens = self.tokenizer.encode(row.text)
            for name, start, end, _ in row.slots:
                first, last = tokens.char_to_token(start), tokens.char_to_token(end - 1)
                spans.append((at, slots.index(name), first, last + 1))
        return inputs | {
            "kinds": np.array([kind for _, _, kind in rows], np.int64),
            "labels": np.array(labels, np.int64).reshape(-1, 2),
            "spans": np.array(spans, np.int64).reshape(-1, 4),
        }
