"""Settings for the whole process, which only a program may make. No library call does."""

import ctypes
import gc
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def keep_freed_memory() -> None:
    """Stop glibc from returning each large tensor to the kernel, only to fault its pages in again a step later."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def collect_less_often() -> None:
    """A corpus is millions of small objects in no cycle, which Python would otherwise search again and again."""
    gc.set_threshold(50_000)
