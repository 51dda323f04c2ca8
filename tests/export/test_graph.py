"""The graph against torch, on random weights, at shapes and in families that a trained toy model does not reach."""

import numpy as np
import onnx
import pytest
import torch
from transformers import AutoConfig, AutoModel

from globalpointer_ner.encoding.batches import random_batch
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.export.attention import FUSED_FAMILIES
from globalpointer_ner.export.graph import quantise, record_ranges, write_graph
from globalpointer_ner.inference.onnx_backend import OnnxBackend
from globalpointer_ner.inference.torch_backend import TorchBackend
from globalpointer_ner.nn.model import SpanModel
from globalpointer_ner.storage.model_folder import ModelSettings, Splitting

from support.encoders import make_tokenizer

TOKENIZER = Tokenizer(make_tokenizer("wordpiece"), Splitting(), False)
VOCABULARY = TOKENIZER.backend.get_vocab_size()
SIZES = {"vocab_size": VOCABULARY, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
SIZES |= {"intermediate_size": 48, "hidden_dim": 48, "embedding_size": 32, "local_attention": 8, "pad_token_id": 0}


def batch(lengths, max_span):
    return random_batch(lengths, TOKENIZER, ModelSettings(labels=["A"], max_span=max_span))


def export(folder, family, **choices):
    """Backends for torch, fp32, and int8 by token and by range. Large weights make attention matter."""
    torch.manual_seed(0)
    settings = ModelSettings(labels=["A", "B", "C"], head_size=8, **choices)
    encoder = AutoModel.from_config(AutoConfig.for_model(family, **SIZES, initializer_range=0.15))
    model = SpanModel(encoder, settings).eval()
    for name, values in model.named_parameters():
        if name.endswith("bias") and "key" not in name:
            torch.nn.init.normal_(values, std=0.3)
    write_graph(model, batch([5, 3], None), folder / "model.onnx", 3)
    for name in ("token", "range"):
        (folder / name).mkdir()
        quantise(folder / "model.onnx", folder / name / "model.onnx")
        record_ranges(folder / "model.onnx", [batch([40] * 9, 6)])
    return TorchBackend(model), *(OnnxBackend(folder / name, settings) for name in ("", "token", "range"))


@pytest.mark.parametrize(("head", "rope"), [("globalpointer", True), ("globalpointer", False), ("efficient", True)])
def test_the_band_is_the_heads_at_any_length_and_width(tmp_path, head, rope):
    original, graph, *_ = export(tmp_path, "bert", head=head, rope=rope)
    draw = np.random.default_rng(0).integers
    for length, max_span in [
        (1, None),
        (30, 1),
        (31, 1),
        (200, None),
        *zip(draw(1, 200, 25), draw(1, 70, 25), strict=True),
    ]:
        given = batch([length, 1 + length // 2], max_span)
        expected, actual = (each.scores(given) * given.candidates for each in (original, graph))
        np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize("family", [*FUSED_FAMILIES, "mpnet"])
def test_each_family_matches_torch_and_is_rounded_throughout(tmp_path, family):
    original, graph, *rounded = export(tmp_path, family)
    given, together = batch([40, 7], 6), batch([23] * 7, 6)
    expected = original.scores(given) * given.candidates
    np.testing.assert_allclose(graph.scores(given) * given.candidates, expected, atol=1e-4)
    for name, int8 in zip(("token", "range"), rounded, strict=True):
        assert 0 < np.linalg.norm(int8.scores(given) * given.candidates - expected) < 0.1 * np.linalg.norm(expected)
        stored = onnx.load(tmp_path / name / "model.onnx").graph
        operators = {node.op_type for node in stored.node}
        assert ("MultiHeadAttention" in operators, "ReduceMax" in operators) == (family != "mpnet", name == "token")
        left = [each.dims for each in stored.initializer if each.data_type == onnx.TensorProto.FLOAT]
        assert not {(VOCABULARY, 32), (32, 32), (32, 48), (48, 32)} & set(map(tuple, left))
        for row, scores in enumerate(int8.scores(together)):
            alone = type(together)(**{field: values[row : row + 1] for field, values in vars(together).items()})
            np.testing.assert_array_equal(int8.scores(alone)[0], scores)
