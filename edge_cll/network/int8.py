"""The int8 graph that suits an encoder's weights."""

from edge_cll.arrays import Array
from edge_cll.network.fixed import FixedNetwork
from edge_cll.network.graph import Network
from edge_cll.network.onnx_writer import FLOAT, Graph
from edge_cll.network.weights import RANGE, EncoderWeights


def int8_network(
    weights: EncoderWeights, spared: Array | None = None, graph: Graph | None = None
) -> Network:
    fixed = any(name.endswith(RANGE) for name in weights.arrays)
    return (FixedNetwork if fixed else Network)(weights, spared, graph)


def encoder_graph(weights: EncoderWeights) -> Graph:
    """`input_ids` and `attention_mask` [batch, tokens] to `states` [batch, tokens, size]."""
    network = int8_network(weights, graph=Graph(large_apart=True))
    network.graph.output("states", network.states, FLOAT, ["batch", "tokens", "size"])
    return network.graph
