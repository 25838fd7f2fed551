"""The int8 ONNX graph of a BERT or ELECTRA sentence encoder.

Activations are rounded to a fixed range, or with one scale for each token. ONNX Runtime's own
dynamic quantisation takes one scale for the whole batch, which would make a sentence's vector
depend on the other sentences and on the padding.
"""

from collections.abc import Sequence

import numpy as np

from edge_cll.arrays import Array
from edge_cll.encoder import spelling
from edge_cll.encoder.onnx_writer import CONTRIB, FLOAT, INT32, INT64, Graph
from edge_cll.encoder.weights import RANGE, SCALE, SMOOTHING, EncoderWeights, widen

_STEP = np.array(1 / 127, np.float32)
_ZERO_POINT = np.array(128, np.uint8)


class Network:
    """The nodes from token ids to each token's vector, `states`.

    A linear head commutes with pooling, so it is applied to the tokens, and any span of them can
    then be pooled.

    `middle` has the tokens' vectors halfway up. They still show each word and its grammar, where
    the last layer's show mostly the sentence's topic.
    """

    def __init__(
        self,
        weights: EncoderWeights,
        graph: Graph,
        ids: str,
        mask: str | None = None,
        spared: Array | str | None = None,
    ) -> None:
        """Add the nodes to `graph`, which has the values `ids` and `mask` [batch, tokens].

        Sentences that are not padded need no mask, and run faster without it. With a mask and
        `spared`, typos are corrected in all words whose hashes `spared` lacks.
        """
        self.graph, self.op = graph, graph.op
        self.arrays, self.architecture = weights.arrays, weights.architecture
        self.linear_inputs: dict[str, str] = {}
        if mask and spared is not None:
            ids, mask = spelling.correct_typos(graph, self.arrays, ids, mask, spared)
        hidden = self._embed(ids, mask)
        padding = self.op("Cast", mask, to=INT32) if mask else ""
        for index in range(self.architecture.layers):
            hidden = self._layer(f"encoder.layer.{index}", hidden, padding)
            if index == (self.architecture.layers - 1) // 2:
                self.middle = hidden
        self.states = self._linear("head", hidden) if "head.weight" in self.arrays else hidden
        if mask and spared is not None:  # A corrected word's masked pieces add nothing to a sum.
            counted = self.op("Unsqueeze", self.op("Cast", mask, to=FLOAT), np.array([-1]))
            self.states = self.op("Mul", self.states, counted)
            self.middle = self.op("Mul", self.middle, counted)

    def _embed(self, ids: str, mask: str | None) -> str:
        op, words = self.op, self._look_up("embeddings.word_embeddings.weight", ids)
        positions = widen(self.arrays, "embeddings.position_embeddings.weight")
        segment = widen(self.arrays, "embeddings.token_type_embeddings.weight")[0]
        positions = positions[: self.architecture.max_tokens] + segment
        if mask:
            used = op("Gather", positions, op("CumSum", mask, np.array(1), exclusive=1))
        else:
            used = op("Slice", positions, np.array([0]), op("Shape", ids, start=1))
        hidden = self._norm("embeddings", words, used)
        if "embeddings_project.weight" in self.arrays:
            hidden = self._linear("embeddings_project", hidden)
        return hidden

    def _layer(self, name: str, hidden: str, padding: str) -> str:
        hidden = self._attention(f"{name}.attention", hidden, padding)
        wide = self._activate(f"{name}.intermediate.dense", hidden)
        return self._output(f"{name}.output", wide, hidden)

    def _attention(self, name: str, hidden: str, padding: str) -> str:
        context = self._attend(self._projections(name), hidden, padding)
        return self._output(f"{name}.output", context, hidden)

    def _output(self, name: str, inputs: str, residual: str) -> str:
        product = self._product(inputs, f"{name}.dense")
        return self._norm(name, product, residual, self.arrays[f"{name}.dense.bias"])

    def _linear(self, name: str, inputs: str) -> str:
        return self.op("Add", self._product(inputs, name), self.arrays[f"{name}.bias"])

    def _look_up(self, table: str, ids: str) -> str:
        rows = self.op("Cast", self.op("Gather", self.arrays[table], ids), to=FLOAT)
        return self.op("Mul", rows, self.op("Gather", self.arrays[table + SCALE][:, None], ids))

    def _attend(self, maps: list[str], hidden: str, padding: str) -> str:
        joint, size = self._product(hidden, *maps), len(self.arrays[f"{maps[0]}.bias"])
        bounds = ([[size * part], [size * part + size], [2]] for part in range(len(maps)))
        return self.op(
            "MultiHeadAttention",
            *(self.op("Slice", joint, *np.array(part)) for part in bounds),
            self._joined(maps, "bias"),
            padding,
            domain=CONTRIB,
            num_heads=self.architecture.heads,
        )

    def _activate(self, name: str, inputs: str) -> str:
        bias = self.arrays[f"{name}.bias"]
        return self.op("BiasGelu", self._product(inputs, name), bias, domain=CONTRIB)

    def _product(self, inputs: str, *maps: str) -> str:
        """Round `inputs` once, and multiply them by the weights of `maps`, side by side."""
        op = self.op
        self.linear_inputs.update({f"{name}.weight": inputs for name in maps})
        smooth = self._smoothed(maps[0], inputs)  # Maps with the same inputs have the same.
        peak = op("ReduceMax", op("Abs", smooth), axes=[-1])
        rounded = op("QuantizeLinear", op("Div", smooth, peak), _STEP, _ZERO_POINT)
        weight, scale = (self._joined(maps, end) for end in ("weight", "weight" + SCALE))
        operands = (weight.T, _STEP, scale, _ZERO_POINT)
        return op("Mul", op("MatMulIntegerToFloat", rounded, *operands, domain=CONTRIB), peak)

    def _smoothed(self, name: str, inputs: str) -> str:
        return self.op("Mul", inputs, self.arrays[f"{name}.weight{SMOOTHING}"])

    def _norm(self, name: str, inputs: str, skip: str, *bias: Array) -> str:
        # ONNX Runtime would fuse an `Add` here into `SkipLayerNormalization`, which is slower.
        total = self.op("Sum", inputs, skip, *bias)
        gain, shift = (self.arrays[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        epsilon = float(self.architecture.epsilon)
        return self.op("LayerNormalization", total, gain, shift, epsilon=epsilon)

    def _joined(self, maps: Sequence[str], part: str) -> Array:
        arrays = [self.arrays[f"{name}.{part}"] for name in maps]
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    @staticmethod
    def _projections(attention: str) -> list[str]:
        return [f"{attention}.self.{part}" for part in ("query", "key", "value")]


class FixedNetwork(Network):
    """The network for weights that come with a fixed range for each linear map's inputs.

    No step then depends on the values' size, which saves most of the work between the products.
    """

    def _attention(self, name: str, hidden: str, padding: str) -> str:
        maps, output = self._projections(name), f"{name}.output.dense"
        rounded, step, zero = self._rounded(maps[0], self._smoothed(maps[0], hidden))
        weight, scale, bias = (self._joined(maps, e) for e in ("weight", "weight" + SCALE, "bias"))
        # Attention is linear in the values, so they can take on the next map's smoothing.
        smoothing = self.arrays[f"{output}.weight{SMOOTHING}"]
        gains = np.concatenate([np.ones(2 * len(smoothing), np.float32), smoothing])
        context = self.op(
            "QAttention",
            *(rounded, weight.T, bias * gains, step, scale * gains, padding, zero),
            domain=CONTRIB,
            num_heads=self.architecture.heads,
        )
        return self._norm(f"{name}.output", self._map(output, context), hidden)

    def _output(self, name: str, inputs: str, residual: str) -> str:
        return self._norm(name, self._linear(f"{name}.dense", inputs), residual)

    def _activate(self, name: str, inputs: str) -> str:
        return self.op("Gelu", self._linear(name, inputs), domain=CONTRIB)

    def _linear(self, name: str, inputs: str) -> str:
        if f"{name}.weight{RANGE}" not in self.arrays:  # A head that SCN has added
            return super()._linear(name, inputs)
        return self._map(name, self._smoothed(name, inputs))

    def _map(self, name: str, smooth: str) -> str:
        rounded, step, zero = self._rounded(name, smooth)
        weight, scale = (self.arrays[f"{name}.weight{end}"] for end in ("", SCALE))
        operands = (weight.T, step, scale, zero, "", self.arrays[f"{name}.bias"])
        return self.op("MatMulIntegerToFloat", rounded, *operands, domain=CONTRIB)

    def _rounded(self, name: str, smooth: str) -> tuple[str, Array, Array]:
        """Return the inputs in 8 bits, the size of a step, and the step that stands for zero."""
        least, most = self.arrays[f"{name}.weight{RANGE}"].tolist()
        step = np.array((most - least) / 255, np.float32)
        zero = np.array(round(255 * least / (least - most)), np.uint8)
        return self.op("QuantizeLinear", smooth, step, zero), step, zero


def int8_network(weights: EncoderWeights) -> type[Network]:
    """Return the kind of int8 network that suits these weights."""
    return FixedNetwork if any(name.endswith(RANGE) for name in weights.arrays) else Network


def encoder_graph(weights: EncoderWeights) -> Graph:
    """Return the graph from `input_ids`, which are not padded, to `states` and `middle`."""
    graph = Graph(large_apart=True)
    ids = graph.input("input_ids", INT64, ["batch", "tokens"])
    network = int8_network(weights)(weights, graph, ids)
    graph.result(network.states, FLOAT)
    graph.result(network.middle, FLOAT)
    return graph


def inputs_model(weights: EncoderWeights) -> bytes:
    """Return a model whose outputs are each linear map's inputs, named as its weight is."""
    graph = Graph()
    network = Network(weights, graph, graph.input("input_ids", INT64, ["batch", "tokens"]))
    for name, inputs in network.linear_inputs.items():
        graph.output(name, inputs, FLOAT, ["batch", "tokens", weights.arrays[name].shape[1]])
    return graph.to_bytes()
