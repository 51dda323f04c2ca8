"""One ONNX graph of encoder and head, in fp32 or int8."""

import json
import math
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from globalpointer_ner.encoding.batches import Batch
from globalpointer_ner.errors import RunError, first_line
from globalpointer_ner.export.attention import traceable_attention
from globalpointer_ner.export.band import band_scores
from globalpointer_ner.export.int8 import DOMAIN, linear_inputs, quantise_graph
from globalpointer_ner.inference.onnx_backend import RECURRENT, graph_inputs, runtime
from globalpointer_ner.nn.bilstm import BiLstm
from globalpointer_ner.nn.model import SpanModel
from globalpointer_ner.storage.model_folder import ONNX_WEIGHTS_FILE

OPSET = 17
# An ONNX file ends at 2 GB. Weights of more bytes than this go in a file beside it.
MOST_BYTES = 2_000_000_000
_RANGES = "gpner.ranges"
_TOKENS = {0: "batch", 1: "token"}
_AXES = {"ids": _TOKENS, "capitals": _TOKENS, "breaks": _TOKENS, "attention": _TOKENS, "ends": {0: "token", 1: "width"}}
_OUTPUT_AXES = {"scores": {0: "batch", 2: "token", 3: "width"}, "states": _TOKENS}


class _Graph(nn.Module):
    def __init__(self, model: SpanModel) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, ids: Tensor, capitals: Tensor, breaks: Tensor, attention: Tensor, ends: Tensor
    ) -> tuple[Tensor, Tensor]:
        states = self.model.states(self.model.embed(ids, capitals, breaks), attention)
        return band_scores(self.model.head, states, ends), states


def write_graph(model: SpanModel, example: Batch, path: Path, label_count: int) -> None:
    """Trace the model into an ONNX file. `example` must have padding, or the trace would leave the mask out."""
    # Past 2 GB, torch writes a file for each tensor, and only if its path is a string.
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        _trace(model, example, traced := str(Path(scratch) / path.name))
        graph = onnx.load(traced)
    graph.graph.output[0].type.tensor_type.shape.dim[1].dim_value = label_count
    if isinstance(model.encoder, BiLstm):
        graph.doc_string = RECURRENT
    _save(graph, path)


def record_ranges(path: Path, samples: Iterable[Batch]) -> None:
    """Note in a graph what its linear layers are given on these batches, for `quantise` to fix its scales by."""
    graph = onnx.load(str(path))
    names = linear_inputs(graph.graph)
    for name in set(names) - set(_OUTPUT_AXES):
        graph.graph.output.add(name=name)
    options = runtime().SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = runtime().InferenceSession(graph.SerializeToString(), options, ["CPUExecutionProvider"])
    del graph.graph.output[len(_OUTPUT_AXES) :]
    ranges = dict.fromkeys(names, (0.0, 0.0))
    for given in map(graph_inputs, samples):
        found = session.run(names, {each.name: given[each.name] for each in session.get_inputs()})
        for name, values in zip(names, found, strict=True):
            ranges[name] = min(ranges[name][0], float(values.min())), max(ranges[name][1], float(values.max()))
    onnx.helper.set_model_props(graph, {_RANGES: json.dumps(ranges)})
    _save(graph, path)


def quantise(source: Path, target: Path) -> None:
    """Write a copy of a graph with its linear layers and word embeddings in eight bits."""
    graph = onnx.load(str(source))
    notes = {each.key: each.value for each in graph.metadata_props}
    quantise_graph(graph.graph, json.loads(notes.get(_RANGES, "{}")))
    _save(graph, target)


def _trace(model: SpanModel, example: Batch, path: str) -> None:
    inputs = tuple(torch.from_numpy(values) for values in graph_inputs(example).values())
    try:
        # The trace warns of every shape that it reads. The export is checked at other shapes afterwards.
        with warnings.catch_warnings(action="ignore"), torch.no_grad(), traceable_attention(model.encoder):
            torch.onnx.export(
                _Graph(model).eval(),
                inputs,
                path,
                input_names=list(_AXES),
                output_names=list(_OUTPUT_AXES),
                dynamic_axes=_AXES | _OUTPUT_AXES,
                opset_version=OPSET,
                custom_opsets={DOMAIN: 1},
                dynamo=False,
            )
    except (RuntimeError, TypeError, IndexError) as error:
        hint = "The model still runs on torch."
        raise RunError(f"this encoder cannot be exported: {first_line(error)}", hint=hint) from None


def _save(graph: onnx.ModelProto, path: Path) -> None:
    if all(each.domain != DOMAIN for each in graph.opset_import):
        graph.opset_import.add(domain=DOMAIN, version=1)
    size = sum(
        math.prod(each.dims) * onnx.helper.tensor_dtype_to_np_dtype(each.data_type).itemsize
        for each in graph.graph.initializer
    )
    onnx.save(graph, str(path), save_as_external_data=size > MOST_BYTES, location=ONNX_WEIGHTS_FILE)
