"""The int8 ONNX graph of a BERT or ELECTRA sentence encoder.

Activations are rounded within fixed ranges if the weights have them, and else with one scale a
token, which is slower. ONNX Runtime's own dynamic quantisation takes one scale for the whole batch,
which makes a sentence's vector depend on its batch-mates and padding.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array
from edge_cll.network import spelling
from edge_cll.network.onnx_writer import CONTRIB, FLOAT, INT32, INT64, Graph
from edge_cll.network.weights import RANGE, SCALE, SMOOTHING, EncoderWeights, widen

_STEP = np.array(1 / 127, np.float32)
_ZERO_POINT = np.array(128, np.uint8)


def encoder_graph(weights: EncoderWeights) -> Graph:
    """`input_ids` and `attention_mask` [batch, tokens] to `states` [batch, tokens, size]."""
    network = Network(weights, graph=Graph(large_apart=True))
    network.graph.output("states", network.states, FLOAT, ["batch", "tokens", "size"])
    return network.graph


def inputs_model(weights: EncoderWeights) -> bytes:
    """The same inputs to those of each linear map, under the name of its weight."""
    network = Network(weights)
    for name, inputs in network.linear_inputs.items():
        width = weights.arrays[name].shape[1]
        network.graph.output(name, inputs, FLOAT, ["batch", "tokens", width])
    return network.graph.to_bytes()


class _Operands(NamedTuple):
    """Of an int8 product, which is then multiplied by each token's `peak` if there is one."""

    inputs: str
    weight: Array
    step: Array
    scale: Array
    zero: Array
    peak: str | None


class Network:
    """A graph from the inputs `ids` and `mask` as far as each token's vector, `states`.

    A linear head commutes with pooling, so it is applied to the tokens, and any span of them can
    then be pooled. Given the words that are `spared`, it mends typos in the others.
    """

    def __init__(
        self, weights: EncoderWeights, spared: Array | None = None, graph: Graph | None = None
    ) -> None:
        self.graph = graph or Graph()
        self.op, self.arrays, self.architecture = (
            self.graph.op,
            weights.arrays,
            weights.architecture,
        )
        self.linear_inputs: dict[str, str] = {}
        self.ids = self.graph.input("input_ids", INT64, ["batch", "tokens"])
        self.mask = self.graph.input("attention_mask", INT64, ["batch", "tokens"])
        read = spelling.Mended(self.ids, self.mask)
        if spared is not None:
            read = spelling.mend(self.graph, self.arrays, *read, spared)
        hidden = self._embed(*read)
        padding = self.op("Cast", read.mask, to=INT32)
        for index in range(self.architecture.layers):
            hidden = self._layer(f"encoder.layer.{index}", hidden, padding)
        self.states = self._linear("head", hidden) if "head.weight" in self.arrays else hidden
        if spared is not None:  # The masked pieces of a mended word add nothing to a sum.
            counted = self.op("Unsqueeze", self.op("Cast", read.mask, to=FLOAT), np.array([-1]))
            self.states = self.op("Mul", self.states, counted)

    def _embed(self, ids: str, mask: str) -> str:
        op, words = self.op, self._look_up("embeddings.word_embeddings.weight", ids)
        positions = widen(self.arrays, "embeddings.position_embeddings.weight")
        segment = widen(self.arrays, "embeddings.token_type_embeddings.weight")[0]
        positions = positions[: self.architecture.max_tokens] + segment
        used = op("Gather", positions, op("CumSum", mask, np.array(1), exclusive=1))
        hidden = self._norm("embeddings", words, used)
        if "embeddings_project.weight" in self.arrays:
            hidden = self._linear("embeddings_project", hidden)
        return hidden

    def _layer(self, name: str, hidden: str, padding: str) -> str:
        attention = f"{name}.attention"
        parts = [f"{attention}.self.{part}" for part in ("query", "key", "value")]
        hidden = self._output(f"{attention}.output", self._attend(parts, hidden, padding), hidden)
        wide = self._activate(f"{name}.intermediate.dense", hidden)
        return self._output(f"{name}.output", wide, hidden)

    def _output(self, name: str, inputs: str, residual: str) -> str:
        product = self._product(inputs, f"{name}.dense")
        return self._norm(name, product, residual, self.arrays[f"{name}.dense.bias"])

    def _linear(self, name: str, inputs: str) -> str:
        return self.op("Add", self._product(inputs, name), self.arrays[f"{name}.bias"])

    def _look_up(self, table: str, ids: str) -> str:
        rows = self.op("Cast", self.op("Gather", self.arrays[table], ids), to=FLOAT)
        return self.op("Mul", rows, self.op("Gather", self.arrays[table + SCALE][:, None], ids))

    def _attend(self, maps: list[str], hidden: str, padding: str) -> str:
        bias = np.concatenate([self.arrays[f"{name}.bias"] for name in maps])
        attend = partial(self.op, domain=CONTRIB, num_heads=self.architecture.heads)
        if f"{maps[0]}.weight{RANGE}" in self.arrays:
            inputs, weight, step, scale, zero, _ = self._operands(hidden, maps)
            return attend("QAttention", inputs, weight, bias, step, scale, padding, zero)
        joint, size = self._product(hidden, *maps), len(bias) // len(maps)
        bounds = ([[size * part], [size * part + size], [2]] for part in range(len(maps)))
        parts = (self.op("Slice", joint, *np.array(part)) for part in bounds)
        return attend("MultiHeadAttention", *parts, bias, padding)

    def _activate(self, name: str, inputs: str) -> str:
        bias = self.arrays[f"{name}.bias"]
        return self.op("BiasGelu", self._product(inputs, name), bias, domain=CONTRIB)

    def _product(self, inputs: str, *maps: str) -> str:
        operands = self._operands(inputs, maps)
        product = self.op("MatMulIntegerToFloat", *operands[:-1], domain=CONTRIB)
        return self.op("Mul", product, operands.peak) if operands.peak else product

    def _operands(self, inputs: str, maps: Sequence[str]) -> _Operands:
        """`inputs`, rounded once, and the weights of `maps` side by side."""
        op, names = self.op, [f"{name}.weight" for name in maps]
        self.linear_inputs.update(dict.fromkeys(names, inputs))
        # Maps with the same inputs have the same smoothing and range.
        smooth = op("Mul", inputs, self.arrays[names[0] + SMOOTHING])
        if names[0] + RANGE in self.arrays:
            least, most = self.arrays[names[0] + RANGE]
            step = np.array((most - least) / 255, np.float32)
            zero, peak = np.array(np.rint(-least / step), np.uint8), None
        else:
            step, zero, peak = _STEP, _ZERO_POINT, op("ReduceMax", op("Abs", smooth), axes=[-1])
            smooth = op("Div", smooth, peak)
        weight, scale = (_joined([self.arrays[n + end] for n in names]) for end in ("", SCALE))
        return _Operands(
            op("QuantizeLinear", smooth, step, zero), weight.T, step, scale, zero, peak
        )

    def _norm(self, name: str, inputs: str, skip: str, *bias: Array) -> str:
        # ONNX Runtime would fuse an `Add` here into `SkipLayerNormalization`, which is slower.
        total = self.op("Sum", inputs, skip, *bias)
        gain, shift = (self.arrays[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        epsilon = float(self.architecture.epsilon)
        return self.op("LayerNormalization", total, gain, shift, epsilon=epsilon)


def _joined(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
