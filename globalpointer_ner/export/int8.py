"""Rewrite a graph's linear layers, LSTMs and word embeddings in eight bits.

    x W  ≈  a · (round(x / a) round(W / b)) · b

`b` is a scale for each column of the weights. `a` is fixed for an input whose range has been measured, which is faster,
and otherwise found for each token as the graph runs, which is more exact. onnxruntime's own quantiser takes one `a` for
each batch, which lets a text's neighbours change its entities.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from globalpointer_ner.export.lstm import SENTINELS, LstmWeights, with_sentinels

# Of onnxruntime's own operators.
DOMAIN = "com.microsoft"
# Seven bits of weight: on CPUs without VNNI, eight overflow the 16-bit sums.
_LARGEST_WEIGHT = 63
_LARGEST = 127


Ranges = Mapping[str, Sequence[float]]


def linear_inputs(graph: GraphProto) -> list[str]:
    """The values that linear layers and LSTMs read."""
    tables = _tables(graph)
    linear = [node for node in graph.node if node.op_type == "MatMul" and node.input[1] in tables]
    recurrent = [node for node in graph.node if node.op_type == "LSTM"]
    return sorted({node.input[0] for node in linear + recurrent})


def quantise_graph(graph: GraphProto, ranges: Ranges) -> None:
    """Rewrite the graph in place. `ranges` has the lowest and highest value of any of the `linear_inputs`."""
    tables = _tables(graph)
    biases = _biases(graph)
    writer = _Writer()
    merged = set()
    for node in graph.node:
        linear = node.op_type == "MatMul" and node.input[1] in tables
        if linear and node.input[0] in ranges:
            bias, output = biases.get(node.output[0], ("", node.output[0]))
            writer.fixed_linear(node.input[0], ranges[node.input[0]], tables[node.input[1]], bias, output)
            merged.add(output)
        elif linear:
            writer.linear(node.input[0], tables[node.input[1]], node.output[0])
        elif node.op_type == "LSTM" and node.input[0] in ranges:
            weights = LstmWeights(*(numpy_helper.to_array(_stored(graph)[name]) for name in node.input[1:4]))
            writer.lstm(node.input[0], ranges[node.input[0]], weights, node.output[0])
        elif node.op_type == "Gather" and node.input[0] in tables and node.input[1] == "ids":
            writer.embedding(tables[node.input[0]], node.output[0])
        elif node.output[0] not in merged:
            writer.nodes.append(node)
    used = {name for node in writer.nodes for name in node.input}
    nodes = [node for node in writer.nodes if node.op_type != "Identity" or node.output[0] not in tables.keys() - used]
    used = {name for node in nodes for name in node.input}
    constants = [*(each for each in graph.initializer if each.name in used), *writer.constants]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, constants))


def _stored(graph: GraphProto) -> dict[str, TensorProto]:
    """The weights by name. Those that layers share, or that happen to be equal, have several names."""
    stored = {each.name: each for each in graph.initializer if each.data_type == TensorProto.FLOAT}
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in stored:
            stored[node.output[0]] = stored[node.input[0]]
    return stored


def _tables(graph: GraphProto) -> dict[str, TensorProto]:
    return {name: each for name, each in _stored(graph).items() if len(each.dims) == 2}


def _biases(graph: GraphProto) -> dict[str, tuple[str, str]]:
    """For each value that is only ever added to a stored vector: that vector, and the sum."""
    stored = _stored(graph)
    uses = Counter(name for node in graph.node for name in node.input)
    return {
        value: (stored[bias].name, node.output[0])
        for node in graph.node
        if node.op_type == "Add"
        for value, bias in (node.input, node.input[::-1])
        if uses[value] == 1 and bias in stored and len(stored[bias].dims) == 1
    }


def _rounded(values: NDArray[np.float32], axis: int, largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers up to `largest`, and the scales that bring them back, which have length 1 along `axis`."""
    scales = np.abs(values).max(axis, keepdims=True).clip(min=1e-12) / np.float32(largest)
    return np.rint(values / scales).astype(np.int8), scales


class _Writer:
    """The new graph's nodes and constants. What several layers read is rounded once."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._rounded: dict[tuple[str, int | None], tuple[str, str]] = {}
        self._fixed: dict[str, tuple[str, str, str]] = {}
        self._one = self._constant(np.float32(1))
        self._middle = self._constant(np.uint8(_LARGEST + 1))

    def linear(self, inputs: str, weight: TensorProto, output: str) -> None:
        """Add a linear layer that finds a scale for each token as it runs."""
        tokens, token_scales = self._round_tokens(inputs, weight.dims[0])
        weights, scales = self._round_table(weight, 0, _LARGEST_WEIGHT)
        operands = [tokens, weights, self._one, scales, self._middle]
        self._node("Mul", [self._node("MatMulIntegerToFloat", operands, domain=DOMAIN), token_scales], output)

    def fixed_linear(self, inputs: str, extent: Sequence[float], weight: TensorProto, bias: str, output: str) -> None:
        """Add a linear layer with one scale for all tokens, so that scaling and the bias are part of the product."""
        if inputs not in self._fixed:
            low, high = min(extent[0], 0), max(extent[1], 1e-6)
            step = (high - low) / 255
            scale = self._constant(np.float32(step))
            zero = self._constant(np.uint8(round(-low / step)))
            self._fixed[inputs] = self._node("QuantizeLinear", [inputs, scale, zero]), scale, zero
        tokens, scale, zero = self._fixed[inputs]
        weights, scales = self._round_table(weight, 0, _LARGEST_WEIGHT)
        self._node("MatMulIntegerToFloat", [tokens, weights, scale, scales, zero, "", bias], output, domain=DOMAIN)

    def lstm(self, inputs: str, extent: Sequence[float], weights: LstmWeights, output: str) -> None:
        """Add an LSTM that reads `[token, batch, size]` from left to right, from a state of zeros."""
        node = self._node
        clipped = node("Clip", [inputs, *(self._constant(np.float32(bound)) for bound in extent)])
        shape = node("Concat", [node("Shape", [inputs], end=2), self._integers(SENTINELS)], axis=0)
        bounds = node("Expand", [self._constant(np.array(extent, dtype=np.float32)), shape])
        wide = with_sentinels(weights)
        matrices = []
        scales = []
        for matrix in (wide.inputs, wide.recurrent):
            rounded, scale = _rounded(matrix.transpose(0, 2, 1), 1, _LARGEST_WEIGHT)
            matrices.append(self._constant(rounded))
            scales += [self._constant(scale[0]), self._constant(np.zeros_like(scale[0], dtype=np.int8))]
        # The four that are left out are the lengths, the first state and cell, and the peepholes.
        operands = [node("Concat", [clipped, bounds], axis=2), *matrices, self._constant(wide.biases), *[""] * 4]
        states = node("DynamicQuantizeLSTM", operands + scales, domain=DOMAIN, hidden_size=wide.hidden_size)
        node("Slice", [states, self._integers(0), self._integers(weights.hidden_size), self._integers(3)], output)

    def embedding(self, table: TensorProto, output: str) -> None:
        rows, scales = (self._node("Gather", [each, "ids"]) for each in self._round_table(table, 1, _LARGEST))
        self._node("Mul", [self._node("Cast", [rows], to=TensorProto.FLOAT), scales], output)

    def _round_table(self, table: TensorProto, axis: int, largest: int) -> tuple[str, str]:
        if (table.name, axis) not in self._rounded:
            rounded, scales = _rounded(numpy_helper.to_array(table), axis, largest)
            self._rounded[table.name, axis] = self._constant(rounded), self._constant(scales if axis else scales[0])
        return self._rounded[table.name, axis]

    def _round_tokens(self, values: str, size: int) -> tuple[str, str]:
        """`[..., size]` as unsigned bytes about their middle, and their scales, `[..., 1]`."""
        if (values, None) not in self._rounded:
            node = self._node
            constant = self._constant
            high, low = (node(reduction, [values], axes=[-1]) for reduction in ("ReduceMax", "ReduceMin"))
            peaks = node("Max", [high, node("Neg", [low]), constant(np.float32(1e-12))])
            scales = node("Mul", [peaks, constant(np.float32(1 / _LARGEST))])
            # QuantizeLinear takes scales along one axis only.
            rows = node("Reshape", [values, self._integers(-1, size)])
            row_scales = node("Reshape", [scales, self._integers(-1)])
            middles = node("Expand", [self._middle, node("Shape", [row_scales])])
            rounded = node("QuantizeLinear", [rows, row_scales, middles], axis=0)
            self._rounded[values, None] = node("Reshape", [rounded, node("Shape", [values])]), scales
        return self._rounded[values, None]

    def _node(self, operator: str, inputs: Sequence[str], output: str | None = None, **attributes: Any) -> str:
        name = f"int8/{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output or name], name, **attributes))
        return output or name

    def _integers(self, *values: int) -> str:
        return self._constant(np.array(values, dtype=np.int64))

    def _constant(self, value: NDArray[Any] | np.generic) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"int8/constant_{len(self.constants)}"))
        return self.constants[-1].name
