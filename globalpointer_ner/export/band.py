"""The heads of `nn/heads.py` in a form that a trace can follow: a band of scores, with no branch on length."""

from typing import Any

import torch
from torch import Tensor

from globalpointer_ner.nn.heads import EfficientGlobalPointer, GlobalPointer

# Smaller blocks of starts would save less arithmetic than their number costs.
_LEAST_BLOCK = 32


def band_scores(head: GlobalPointer | EfficientGlobalPointer, states: Tensor, ends: Tensor) -> Tensor:
    """The head's scores, `[batch, label, start, width]`, for `[batch, token, hidden]`. `ends` has each last token."""
    if isinstance(head, GlobalPointer):
        return _products(head.pointers(states), ends, head.label_count, head.head_size, head.rope)
    shared = head.shared(states)
    edges = (head.pointers(shared) / 2).transpose(1, 2)
    products = _products(shared, ends, 1, head.head_size, head.rope)
    return products + edges[:, 0::2, :, None] + edges[:, 1::2][:, :, ends]


def _products(vectors: Tensor, ends: Any, count: int, size: int, rope: bool) -> Tensor:
    """The band of query-key products. A block of starts meets only the keys in its reach, so work is linear in length.

    Args:
        vectors: A query and a key for each of `count` labels, `[batch, token, count * 2 * size]`.
    """
    length, width = ends.shape  # In a trace, sizes are tensors, and arithmetic on them is recorded.
    positions = torch.arange(length)
    if rope:
        angles = positions.float()[:, None] * 10000.0 ** (-torch.arange(0, size, 2) / size)
        vectors = _Rotation.apply(vectors, angles.cos(), angles.sin())
    blocks = _divide_up(length, width.clamp(min=_LEAST_BLOCK))
    block = _divide_up(length, blocks)
    reach = (block + width - 1).minimum(length)
    first_starts = torch.arange(blocks)[:, None] * block
    first_ends = torch.minimum(first_starts, length - reach)
    # Picking rows splits, transposes and pads in one copy, to `[batch, label, block, token, size]`.
    rows = vectors.reshape(vectors.shape[0], -1, size)
    labels = 2 * torch.arange(count)[:, None, None]
    queries = rows[:, torch.minimum(first_starts + torch.arange(block), length - 1) * 2 * count + labels]
    keys = rows[:, (first_ends + torch.arange(reach)) * 2 * count + labels + 1]
    products = (queries @ keys.transpose(3, 4) * size**-0.5).reshape(vectors.shape[0], count, -1)
    return products[:, :, positions[:, None] * reach + ends - first_ends[positions.div(block, rounding_mode="trunc")]]


def _divide_up(number: Any, divisor: Any) -> Any:
    return (number + divisor - 1).div(divisor, rounding_mode="trunc")


class _Rotation(torch.autograd.Function):
    """`nn.rope.rotate`, as one operator of onnxruntime's."""

    @staticmethod
    def forward(_: Any, vectors: Tensor, *__: Tensor) -> Tensor:
        """A trace needs only the shape."""
        return vectors.clone()

    @staticmethod
    def symbolic(graph: Any, vectors: Any, cos: Any, sin: Any) -> Any:
        first_position = graph.op("Constant", value_t=torch.zeros(1, dtype=torch.int64))
        rotated = graph.op("com.microsoft::RotaryEmbedding", vectors, first_position, cos, sin, interleaved_i=1)
        return rotated.setType(vectors.type())
