"""Choose a device, and how many threads torch uses."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from globalpointer_ner.errors import UsageError

# A narrower encoder spends its time outside the matrix products, which are all that bf16 speeds up.
LEAST_BF16_WIDTH = 256


def choose_device(name: str = "auto") -> torch.device:
    """The named device, or for `auto` the fastest that works."""
    # `device_count` asks NVML, which also counts cards whose driver is too old for this torch.
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    counts = {"cuda": gpus, "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    present = [kind for kind, count in counts.items() if count]
    if name == "auto":
        return torch.device(present[0])
    kind, _, number = name.partition(":")
    if not (number or "0").isdecimal() or int(number or 0) >= counts.get(kind, 0):
        raise UsageError(f"there is no device `{name}` here", hint=f"Choose from: auto, {', '.join(present)}.")
    return torch.device(name)


def cpu_has_bf16() -> bool:
    """Whether the CPU has instructions for bf16. Other CPUs emulate it, far slower than fp32."""
    # An older torch cannot say, and then fp32 is the safe choice.
    capabilities = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    return bool(capabilities.get("avx512_bf16")) and torch.backends.mkldnn.is_available()


def has_bf16(device: torch.device) -> bool:
    """Whether the device computes in bf16 without emulating it."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and cpu_has_bf16()


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """torch computes on this many threads inside the block; None leaves it as it is."""
    before = torch.get_num_threads()
    if not threads or threads == before:
        yield
        return
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def is_out_of_memory(error: BaseException) -> bool:
    """Whether memory ran out. CUDA has an exception for it; MPS and the CPU allocator only have a message."""
    words = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(word in str(error) for word in words)
