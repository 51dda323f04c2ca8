"""Rotary position embedding, as GlobalPointer uses it (https://kexue.fm/archives/8373)."""

import torch
from torch import Tensor


def rotate(vectors: Tensor) -> Tensor:
    """Turn pair r of adjacent components at position p by p * 10000^(-2r/size).

    Args:
        vectors: `[..., position, size]`, in fp32.
    """
    length, size = vectors.shape[-2:]
    # Computed here because a cached buffer can come back from a saved model uninitialised.
    speeds = 10000.0 ** (-torch.arange(0, size, 2, device=vectors.device, dtype=torch.float32) / size)
    angles = torch.arange(length, device=vectors.device, dtype=torch.float32)[:, None] * speeds
    cos, sin = angles.cos(), angles.sin()
    if vectors.device.type == "cpu" and not torch.jit.is_tracing():
        # One complex product in place of four strided real ones. ONNX has no complex numbers.
        pairs = torch.view_as_complex(vectors.unflatten(-1, (-1, 2)))
        return torch.view_as_real(pairs * torch.complex(cos, sin)).flatten(-2)
    even, odd = vectors[..., 0::2], vectors[..., 1::2]
    return torch.stack([even * cos - odd * sin, odd * cos + even * sin], dim=-1).flatten(-2)
