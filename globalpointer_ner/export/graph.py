"""One ONNX graph of encoder and head, in fp32 or int8."""

import logging
import warnings
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from globalpointer_ner.encoding.batches import Batch
from globalpointer_ner.errors import RunError, first_line
from globalpointer_ner.inference.onnx_backend import graph_inputs
from globalpointer_ner.nn.model import SpanModel

OPSET = 17
_TOKENS = {0: "batch", 1: "token"}
_AXES = {"ids": _TOKENS, "capitals": _TOKENS, "attention": _TOKENS, "ends": {0: "token", 1: "width"}}
_OUTPUT_AXES = {"scores": {0: "batch", 2: "token", 3: "width"}, "states": _TOKENS}


class _Graph(nn.Module):
    """The band is gathered from dense scores: the head's own way branches on length, which a trace would freeze."""

    def __init__(self, model: SpanModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor, capitals: Tensor, attention: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
        states = self.model.states(self.model.embed(ids, capitals), attention)
        dense = self.model.head.dense(states)
        return dense.gather(3, ends.expand(dense.shape[0], dense.shape[1], -1, -1)), states


def write_graph(model: SpanModel, example: Batch, path: Path, label_count: int) -> None:
    """`example` must have padding, or the trace would leave the attention mask out."""
    model.encoder.set_attn_implementation("eager")
    inputs = tuple(torch.from_numpy(values) for values in graph_inputs(example).values())
    try:
        # The trace warns of every shape that it reads. The export is checked at other shapes afterwards.
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                _Graph(model).eval(),
                inputs,
                path,
                input_names=list(_AXES),
                output_names=list(_OUTPUT_AXES),
                dynamic_axes=_AXES | _OUTPUT_AXES,
                opset_version=OPSET,
                dynamo=False,
            )
    except (RuntimeError, TypeError, IndexError) as error:
        hint = "The model still runs on torch."
        raise RunError(f"this encoder cannot be exported: {first_line(error)}", hint=hint) from None
    graph = onnx.load(path, load_external_data=False)
    graph.graph.output[0].type.tensor_type.shape.dim[1].dim_value = label_count
    onnx.save(graph, path)


def quantise(source: Path, target: Path) -> None:
    """Eight-bit weights for the encoder's linear layers and embeddings. The head stays in fp32."""
    nodes = onnx.load(source, load_external_data=False).graph.node
    logging.disable(logging.WARNING)  # It advises a pre-processing step that cannot infer this graph's shapes.
    try:
        quantize_dynamic(
            source,
            target,
            op_types_to_quantize=["MatMul", "Gather"],
            nodes_to_exclude=[node.name for node in nodes if not node.name.startswith(("/encoder/", "/word_emb"))],
            weight_type=QuantType.QInt8,
            per_channel=True,
            # Seven bits of weight: on CPUs without VNNI, eight overflow the 16-bit sums.
            reduce_range=True,
            extra_options={"MatMulConstBOnly": True},
        )
    finally:
        logging.disable(logging.NOTSET)
