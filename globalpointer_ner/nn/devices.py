"""Choose a device, and set the CPU up for large tensors."""

import ctypes
import platform

import torch

from globalpointer_ner.errors import UsageError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def choose_device(name: str = "auto", threads: int | None = None) -> torch.device:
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


def keep_freed_memory() -> None:
    """Stop glibc from returning each large tensor to the kernel, only to fault its pages in again a step later."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def is_out_of_memory(error: BaseException) -> bool:
    """CUDA has an exception for it; MPS and the CPU allocator only have a message."""
    words = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(word in str(error) for word in words)
