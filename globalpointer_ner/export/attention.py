"""An encoder's attention as one operator of onnxruntime's, in place of the dozens that a trace would record."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface

# Those whose attention is the plain scaled product, at most within a sliding window. Any other is traced as it is.
FUSED_FAMILIES = ("albert", "bert", "camembert", "distilbert", "electra", "modernbert", "roberta", "xlm-roberta")
_NAME = "gpner_onnx"
_BARRED = -1e4


@contextmanager
def traceable_attention(encoder: Any) -> Iterator[None]:
    """Inside the block, the encoder's attention takes a form that a trace can record."""
    AttentionInterface.register(_NAME, _attend)
    AttentionMaskInterface.register(_NAME, lambda attention_mask, **_: attention_mask.int())
    before = encoder.config._attn_implementation
    encoder.set_attn_implementation(_NAME if encoder.config.model_type in FUSED_FAMILIES else "eager")
    try:
        yield
    finally:
        encoder.set_attn_implementation(before)


def _attend(
    _: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scaling: float, **options: Any
) -> tuple[Tensor, None]:
    """Attention for transformers. Its inputs are `[batch, head, token, size]`, and `mask` is `[batch, token]`."""
    bias = None
    if window := options.get("sliding_window"):
        positions = torch.arange(mask.shape[1])
        bias = ((positions[:, None] - positions).abs() >= window).float()[None, None] * _BARRED
    heads = int(query.shape[1])
    size = int(query.shape[3])
    joined = (each.transpose(1, 2).reshape(*mask.shape, heads * size) for each in (query, key, value))
    return _Attention.apply(*joined, mask, bias, heads, scaling), None


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, query: Tensor, *__: Any) -> Tensor:
        """A trace needs only the shape. The graph's values are checked against torch's own attention afterwards."""
        return query.clone()

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, mask: Any, bias: Any, heads: int, scale: float) -> Any:
        absent = graph.op("prim::Constant").setType(torch.OptionalType.ofTensor())
        inputs = [query, key, value, absent, mask, *([] if bias is None else [bias])]
        attended = graph.op("com.microsoft::MultiHeadAttention", *inputs, num_heads_i=heads, scale_f=scale)
        return attended.setType(query.type())
