"""Devices and processes: which there are, the precision that suits them, and how they fail."""

import atexit
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import is_tensorboard_available
from safetensors import SafetensorError

from globalpointer_ner.config.schema import Training
from globalpointer_ner.errors import RunError, first_line, missing_extra
from globalpointer_ner.nn.devices import choose_device, cpu_has_bf16, using_threads

BF16_WIDTH = 256


def start_accelerator(training: Training, folder: Path) -> tuple[Accelerator, torch.device]:
    if training.tensorboard and not is_tensorboard_available():
        raise missing_extra("tensorboard")  # accelerate would skip the tracker without a word.
    device = choose_device(training.device)
    accelerator = Accelerator(
        cpu=device.type == "cpu",
        mixed_precision="no",  # TrainingState casts, so that a method can opt out and a sweep can vary the precision.
        log_with="tensorboard" if training.tensorboard else None,
        project_dir=str(folder),
        kwargs_handlers=[DistributedDataParallelKwargs(broadcast_buffers=False)],
    )
    if accelerator.num_processes == 1:
        return accelerator, device
    atexit.register(_disband)
    return accelerator, accelerator.device


def resolve_precision(precision: str, device: torch.device, width: int) -> str:
    """`width` is the encoder's: in a narrow one on a CPU, the casts cost about what the products save."""
    if precision != "auto":
        return precision
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if device.type == "cpu" and width >= BF16_WIDTH and cpu_has_bf16() else "fp32"


def on_any_rank(accelerator: Accelerator, *flags: bool) -> list[bool]:
    if accelerator.num_processes == 1:
        return list(flags)
    votes = torch.tensor(flags, dtype=torch.float32, device=accelerator.device)
    return [count > 0 for count in accelerator.reduce(votes, "sum").tolist()]


@contextmanager
def borrowed_torch(threads: int | None) -> Iterator[None]:
    """A run seeds torch and may set its threads, and leaves both as it found them."""
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
    with torch.random.fork_rng(gpus), using_threads(threads):
        yield


@contextmanager
def explained_failures(folder: Path) -> Iterator[None]:
    """Failures of the machine, which torch and safetensors wrap in errors of their own."""
    kept = "The last checkpoint and the best model are whole; run the same command with --resume."
    try:
        yield
    except (OSError, SafetensorError, RuntimeError) as error:
        cause = error if isinstance(error, OSError | SafetensorError) else error.__context__
        if isinstance(cause, OSError | SafetensorError):
            raise RunError(f"could not save: {first_line(cause)}", str(folder), f"Free some space. {kept}") from None
        lost = isinstance(error, torch.distributed.DistError) or "gloo" in str(error).lower()
        if lost and torch.distributed.is_initialized():
            raise RunError("lost contact with another process", hint=kept) from None
        raise


def _disband() -> None:
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
