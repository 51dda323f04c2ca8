"""Dropout for the CPU, where torch's own takes as long to draw a mask as a layer takes to multiply."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

_ATTENTION = "gpner"
_LEVELS = 2**16


def fast_dropout(values: Tensor, rate: float) -> Tensor:
    """Like `F.dropout` in training, from 16 random bits an element. Its seed comes from torch's generator."""
    if values.device.type != "cpu":
        return nn.functional.dropout(values, rate)
    cutoff = min(round(rate * _LEVELS), _LEVELS - 1)
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(values.numel() // 4 + 1)
    keep = np.asarray(bits).view(np.uint16)[: values.numel()] >= cutoff
    factors = np.multiply(keep, _LEVELS / (_LEVELS - cutoff), dtype=np.float32)
    return values * torch.from_numpy(factors).view(values.shape).to(values.dtype)


class FastDropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return fast_dropout(input, self.p) if self.training and self.p else input


def use_fast_dropout(encoder: Any) -> None:
    """Swap an encoder's dropout layers, and the dropout inside its attention. Weights and their names stay."""
    for parent in list(encoder.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, FastDropout(child.p).train(child.training))
    if encoder.config._attn_implementation == "sdpa" and encoder.is_backend_compatible():
        AttentionInterface.register(_ATTENTION, _attention)
        AttentionMaskInterface.register(_ATTENTION, sdpa_mask)
        encoder.set_attn_implementation(_ATTENTION)


def _attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    dropout = options.get("dropout", 0.0)
    if not dropout or getattr(module, "is_causal", True) or key.shape != query.shape:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    weights = (query * (options.get("scaling") or query.shape[-1] ** -0.5)) @ key.mT
    if attention_mask is not None and attention_mask.dtype == torch.bool:
        weights = weights + torch.where(attention_mask, 0.0, torch.finfo(weights.dtype).min).to(weights.dtype)
    elif attention_mask is not None:
        weights = weights + attention_mask
    return (fast_dropout(weights.softmax(-1), dropout) @ value).transpose(1, 2).contiguous(), None
