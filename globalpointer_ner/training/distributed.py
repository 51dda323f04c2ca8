"""Training on one device or several: this process's device, shared gradients, and failures of the machine."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from globalpointer_ner.errors import RunError, first_line
from globalpointer_ner.nn.devices import choose_device, using_threads
from globalpointer_ner.training.launch import STEP_TIMEOUT, process_count, process_group


def training_device(name: str) -> torch.device:
    """This process's device. Several processes take a GPU each, or else the CPU."""
    device = choose_device(name)
    if process_count() == 1:
        return device
    if device.type != "cuda":
        return torch.device("cpu")
    device = choose_device(f"cuda:{os.environ.get('LOCAL_RANK', '0')}")
    torch.cuda.set_device(device)
    return device


def with_shared_gradients(module: nn.Module, device: torch.device) -> nn.Module:
    """The module itself, or among several processes, a wrapper that averages their gradients."""
    if process_count() == 1:
        return module
    backend = "nccl" if device.type == "cuda" and torch.distributed.is_nccl_available() else "gloo"
    group = process_group(backend, STEP_TIMEOUT)
    # A newer torch renames `broadcast_buffers`, and an older one does not know the new name.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return DistributedDataParallel(module, process_group=group, broadcast_buffers=False)


def sum_over_processes(values: Tensor) -> Tensor:
    """The sum of every process's `values`, on the CPU."""
    total = values.to("cpu", copy=True)
    if process_count() > 1:
        torch.distributed.all_reduce(total, group=process_group("gloo", STEP_TIMEOUT))
    return total


def on_any_process(*flags: bool) -> list[bool]:
    """For each flag, whether any process has it set."""
    return [votes > 0 for votes in sum_over_processes(torch.tensor(flags, dtype=torch.int32)).tolist()]


@contextmanager
def borrowed_torch(threads: int | None) -> Iterator[None]:
    """Restore torch's random state and thread count after the block, in which a run sets both."""
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
    with torch.random.fork_rng(gpus), using_threads(threads):
        yield


@contextmanager
def explained_failures(folder: Path) -> Iterator[None]:
    """Turn a full disk or a lost process, which torch and safetensors wrap in their own errors, into a `RunError`."""
    kept = "The last checkpoint and the best model are whole; run the same command with --resume."
    try:
        yield
    except (OSError, SafetensorError, RuntimeError) as error:
        cause = error if isinstance(error, OSError | SafetensorError) else error.__context__
        if isinstance(cause, OSError | SafetensorError):
            raise RunError(f"could not save: {first_line(cause)}", str(folder), f"Free some space. {kept}") from None
        lost = isinstance(error, torch.distributed.DistError) or "gloo" in str(error).lower()
        if lost and process_count() > 1:
            raise RunError("lost contact with another process", hint=kept) from None
        raise
