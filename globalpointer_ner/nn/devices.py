"""Choose a device, and how many threads torch uses."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from globalpointer_ner.errors import UsageError


def choose_device(name: str = "auto", threads: int | None = None) -> torch.device:
    """`threads` changes torch for the whole process. `using_threads` does so only for a while."""
    if threads:
        torch.set_num_threads(threads)
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if name == "auto":
        name = next(kind for kind, count in counts.items() if count)
    kind, _, number = name.partition(":")
    if not (number or "0").isdecimal() or int(number or 0) >= counts.get(kind, 0):
        present = ", ".join(kind for kind, count in counts.items() if count)
        raise UsageError(f"there is no device `{name}` here", hint=f"Choose from: auto, {present}.")
    return torch.device(name)


def cpu_has_bf16() -> bool:
    """Whether it has instructions for bf16. Other CPUs emulate it, far slower than fp32."""
    # An older torch cannot say, and then fp32 is the safe choice.
    capabilities = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    return bool(capabilities.get("avx512_bf16")) and torch.backends.mkldnn.is_available()


def has_bf16(device: torch.device) -> bool:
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
    """CUDA has an exception for it; MPS and the CPU allocator only have a message."""
    words = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(word in str(error) for word in words)
