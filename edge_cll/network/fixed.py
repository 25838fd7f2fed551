"""The int8 graph for weights that come with a fixed range for each linear map's inputs.

No step then depends on the values' size, which spares most of the work between the products.
"""

import numpy as np

from edge_cll.arrays import Array
from edge_cll.network.graph import Network
from edge_cll.network.onnx_writer import CONTRIB
from edge_cll.network.weights import RANGE, SCALE, SMOOTHING


class FixedNetwork(Network):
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
        """The inputs in 8 bits, with the size of a step and the step that stands for zero."""
        least, most = self.arrays[f"{name}.weight{RANGE}"].tolist()
        step = np.array((most - least) / 255, np.float32)
        zero = np.array(round(255 * least / (least - most)), np.uint8)
        return self.op("QuantizeLinear", smooth, step, zero), step, zero
