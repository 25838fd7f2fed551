"""Read an encoder from a Hugging Face folder."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Regex, Tokenizer, normalizers
from tokenizers.implementations.bert_wordpiece import BertWordPieceTokenizer

from edge_cll.arrays import Array
from edge_cll.encoder.pipeline import Pipeline, read_pipeline, read_settings
from edge_cll.encoder.rounding import calibrated, with_fixed_ranges
from edge_cll.encoder.sources import (
    COUNTER_FILE,
    FLOAT_FILE,
    INT8_FILE,
    SPELLING_FILE,
    background_sentences,
    locate,
    models_folder,
)
from edge_cll.encoder.spelling import spelling_arrays
from edge_cll.encoder.weights import MAX_TOKENS, Architecture, EncoderWeights, by_column
from edge_cll.errors import EdgeCllError, EncoderError

RUNNABLE = ("bert", "electra")
_SUPPORTED = {
    "model_type": RUNNABLE,
    "hidden_act": ("gelu",),
    "position_embedding_type": ("absolute",),
}
# numpy has no bfloat16, so its bits are read as integers and then widened.
_DTYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2", "I8": "i1", "I32": "<i4"}
_BODY = re.compile(r"(?:bert\.|electra\.)?((?:embeddings|embeddings_project|encoder)\..*)")


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Report a missing or malformed file of the encoder `name` as an `EncoderError`."""
    try:
        yield
    except EdgeCllError:
        raise
    except Exception as error:  # `tokenizers` raises plain `Exception`.
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise EncoderError(
            f"cannot read the encoder {name} ({cause}); it needs config.json, {FLOAT_FILE} and "
            "tokenizer.json or vocab.txt, as save_pretrained writes them"
        ) from error


def read_encoder(name: str, thorough: bool = False) -> EncoderWeights:
    """Read a BERT or ELECTRA sentence encoder, and round it to int8 if it is not so already.

    A `thorough` rounding takes several times as long, and gives a faster graph.
    """
    folder = locate(name)
    with reading(name):
        pipeline = read_pipeline(folder)
        config = json.loads((pipeline.network / "config.json").read_bytes())
        _check_network(name, config)
        architecture = Architecture(
            name=name,
            layers=config["num_hidden_layers"],
            heads=config["num_attention_heads"],
            epsilon=config.get("layer_norm_eps", 1e-12),
            pooling=pipeline.pooling,
            max_tokens=min(MAX_TOKENS, config["max_position_embeddings"]),
        )
        tokenizer = read_tokenizer(pipeline.network)
        if (folder / INT8_FILE).exists():
            arrays = read_safetensors(folder / INT8_FILE)
        else:
            floats = _read_body(pipeline.network) | read_head(pipeline, config["hidden_size"])
            unrounded = EncoderWeights(architecture, tokenizer.to_str(), floats)
            if thorough:
                rounded = with_fixed_ranges(unrounded, background_sentences())
            else:
                rounded = calibrated(unrounded, background_sentences()[::4])
            arrays = dict(rounded.arrays)
        if (folder / SPELLING_FILE).exists():
            words = (folder / SPELLING_FILE).read_text(encoding="utf-8").split()
            arrays |= spelling_arrays(words, tokenizer)
        return EncoderWeights(architecture, tokenizer.to_str(), by_column(arrays))


def read_counter(name: str) -> dict[str, Array]:
    """Return the count predictor that `meta-train` left with an encoder, or the shipped one."""
    path = locate(name) / COUNTER_FILE
    if not path.exists():
        path = models_folder() / COUNTER_FILE
    with reading(name):
        return read_safetensors(path)


def read_extra_head(name: str, file: str) -> dict[str, Array]:
    """Return a head that `train-stance` or `train-slots` left with an encoder, if it has one."""
    path = locate(name) / file
    with reading(name):
        return read_safetensors(path) if path.exists() else {}


def read_tokenizer(folder: Path) -> Tokenizer:
    """Return the tokeniser in a network's folder, without padding."""
    if (folder / "vocab.txt").exists() and not (folder / "tokenizer.json").exists():
        lowercase = read_settings(folder / "tokenizer_config.json").get("do_lower_case", True)
        word_pieces = BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=lowercase)
        tokenizer = Tokenizer.from_str(word_pieces.to_str())
    else:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()

    steps = [tokenizer.normalizer] if tokenizer.normalizer else []
    # Letter case stays unless the folder says otherwise: a cased network misreads German nouns in
    # lower case.
    wants_lowercase = read_settings(folder / "sentence_bert_config.json").get("do_lower_case")
    if wants_lowercase and tokenizer.encode("A").ids != tokenizer.encode("a").ids:
        steps = [normalizers.Lowercase(), *steps]
        tokenizer.normalizer = normalizers.Sequence(steps)
    # Spacing must not matter, even where the encoder's own tokeniser keeps it.
    if tokenizer.encode(" a\t b ").ids != tokenizer.encode("a b").ids:
        steps = [*steps, normalizers.Replace(Regex(r"\s+"), " "), normalizers.Strip()]
        tokenizer.normalizer = normalizers.Sequence(steps)
    return tokenizer


def read_head(pipeline: Pipeline, width: int) -> dict[str, Array]:
    """Fold all that follows pooling into one linear map of the network's `width` numbers.

    Return its `head.weight` [size, width] and `head.bias` [size], or nothing if there is no map.
    """
    size = pipeline.truncate_dim
    if not pipeline.dense and (size is None or size >= width):
        return {}
    weight = np.eye(width, dtype=np.float32)
    bias = np.zeros(width, np.float32)
    for folder in pipeline.dense:
        layer = read_safetensors(folder / FLOAT_FILE)
        weight = layer["linear.weight"] @ weight
        bias = layer["linear.weight"] @ bias + layer.get("linear.bias", 0)
    return {"head.weight": weight[:size], "head.bias": bias[:size]}


def _check_network(name: str, config: dict[str, Any]) -> None:
    """Refuse a network that the int8 graph cannot run."""
    for setting, values in _SUPPORTED.items():
        if config.get(setting, values[0]) not in values:
            raise EncoderError(
                f"the encoder {name} has {setting} {config[setting]}, and edge-cll runs "
                f"{' or '.join(values)}; choose another, or make it the teacher of "
                "`edge-cll distill --init default`"
            )


def _read_body(folder: Path) -> dict[str, Array]:
    """Return the network's arrays under their `transformers` names, without any task head."""
    arrays = {}
    for name, array in read_safetensors(folder / FLOAT_FILE).items():
        if match := _BODY.fullmatch(name):
            # Early BERT checkpoints call a LayerNorm's weight and bias gamma and beta.
            arrays[match[1].replace(".gamma", ".weight").replace(".beta", ".bias")] = array
    return arrays


def read_safetensors(path: Path) -> dict[str, Array]:
    """Return a file's float, int8 and int32 tensors by name.

    The `safetensors` package is not a core dependency, and its numpy reader lacks bfloat16.
    """
    data = np.fromfile(path, np.uint8)
    header_end = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header, body = json.loads(data[8:header_end].tobytes()), data[header_end:]
    arrays = {}
    for name, entry in header.items():
        if entry.get("dtype") in _DTYPES:
            start, end = entry["data_offsets"]
            array = body[start:end].view(_DTYPES[entry["dtype"]])
            if entry["dtype"] == "BF16":
                array = (array.astype(np.uint32) << 16).view(np.float32)
            arrays[name] = array.reshape(entry["shape"])
    return arrays
