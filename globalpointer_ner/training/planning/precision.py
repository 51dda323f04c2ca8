"""The precision in which a run trains."""

import torch

from globalpointer_ner.config.schema import Training
from globalpointer_ner.nn.devices import LEAST_BF16_WIDTH, choose_device, has_bf16


def plan_precision(training: Training, width: int) -> str:
    """`fp32`, `bf16` or `fp16`, for an encoder of this width on the run's device."""
    return resolve_precision(training.precision, choose_device(training.device), width)


def resolve_precision(precision: str, device: torch.device, width: int) -> str:
    """The named precision, or for `auto` the fastest for an encoder of this width."""
    if precision != "auto":
        return precision
    if device.type == "cuda":
        return "bf16" if has_bf16(device) else "fp16"
    return "bf16" if width >= LEAST_BF16_WIDTH and has_bf16(device) else "fp32"
