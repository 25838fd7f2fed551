"""Small encoders and made-up sentences, for tests that are not about accuracy."""

import json
import random
import string

import numpy as np
from safetensors.numpy import save_file
from tokenizers.implementations import BertWordPieceTokenizer

from edge_cll.encoder.graph import int8_network
from edge_cll.encoder.onnx_writer import FLOAT, INT64, Graph

WORDS = [a + b + c for a in "bdklmprst" for b in "aeiou" for c in "gnx"]
VOCABULARY = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "and", "##and"),
    *string.ascii_letters + string.digits + string.punctuation,
    *(f"##{letter}" for letter in string.ascii_letters + string.digits),
    *WORDS,
]


def write_tokenizer(folder, lowercase=True):
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY), encoding="utf-8")
    made = BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=lowercase)
    made.save(str(folder / "tokenizer.json"))


def write_encoder(folder, seed=0, lowercase=True, width=48, layers=1, inner=64, **changes):
    """A BERT folder with random weights."""
    folder.mkdir(exist_ok=True)
    rng = np.random.default_rng(seed)
    arrays = {
        "embeddings.word_embeddings.weight": rng.normal(0, 1, (len(VOCABULARY), width)),
        "embeddings.position_embeddings.weight": rng.normal(0, 0.1, (128, width)),
        "embeddings.token_type_embeddings.weight": rng.normal(0, 0.1, (2, width)),
    }
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{index}" for index in range(layers)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        square = ("self.query", "self.key", "self.value", "output.dense")
        shapes = {f"attention.{name}": (width, width) for name in square}
        shapes |= {"intermediate.dense": (inner, width), "output.dense": (width, inner)}
        for name, shape in shapes.items():
            arrays[f"{layer}.{name}.weight"] = rng.normal(0, 0.6 / shape[1] ** 0.5, shape)
            arrays[f"{layer}.{name}.bias"] = rng.normal(0, 0.05, shape[0])
    for name in norms:
        arrays[f"{name}.LayerNorm.weight"] = rng.normal(1, 0.1, width)
        arrays[f"{name}.LayerNorm.bias"] = rng.normal(0, 0.05, width)
    save_file(
        {name: array.astype(np.float32) for name, array in arrays.items()},
        folder / "model.safetensors",
        {"format": "pt"},
    )
    config = {
        "model_type": "bert",
        "vocab_size": len(VOCABULARY),
        "hidden_size": width,
        "intermediate_size": inner,
        "num_hidden_layers": layers,
        "num_attention_heads": 4,
        "max_position_embeddings": 128,
    }
    (folder / "config.json").write_text(json.dumps(config | changes), encoding="utf-8")
    write_tokenizer(folder, lowercase)
    return folder


def encoder_model(weights, spared=None):
    """The encoder in one piece, as a bundle holds it."""
    graph = Graph()
    inputs = [graph.input(n, INT64, ["batch", "tokens"]) for n in ("input_ids", "attention_mask")]
    network = int8_network(weights)(weights, graph, *inputs, spared)
    graph.output("states", network.states, FLOAT, ["batch", "tokens", "size"])
    return graph.to_bytes()


def sentences(topic, count, seed=0):
    """Different sentences that share the two words of `topic`, a number below 45."""
    rng = random.Random(f"{topic} {seed}")
    made = {}
    while len(made) < count:
        fillers = sorted(rng.sample(WORDS[90:], 3))
        made[" ".join([WORDS[2 * topic], WORDS[2 * topic + 1], *fillers])] = None
    return list(made)


def rows(topics, count, seed=0):
    return [(text, f"topic{topic}") for topic in topics for text in sentences(topic, count, seed)]
