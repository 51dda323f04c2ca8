"""This process among the others that its launcher started, and requests to stop. One alone needs no torch.

torchrun and `accelerate launch` both describe the processes in environment variables. gpner talks through process
groups of its own, so it neither depends on a caller's `Accelerator` nor disturbs it.
"""

import atexit
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from globalpointer_ner.errors import RunError, first_line

T = TypeVar("T")
# How long a process waits for the others in a step, and for the first alone, whose teacher may score text for hours.
STEP_TIMEOUT = timedelta(minutes=30)
FIRST_PROCESS_TIMEOUT = timedelta(days=7)


def process_rank() -> int:
    """This process's number, from 0."""
    return int(os.environ.get("RANK", "0"))


def process_count() -> int:
    """How many processes train together."""
    return int(os.environ.get("WORLD_SIZE", "1"))


def is_main_process() -> bool:
    """Whether this is the first process, which alone writes files and reports."""
    return process_rank() == 0


def from_first_process(decide: Callable[[], T]) -> T:
    """What `decide` gives on the first process. The others may not see the run's folder, and their machines differ."""
    if process_count() == 1:
        return decide()

    from torch.distributed import broadcast_object_list

    group = process_group("gloo", FIRST_PROCESS_TIMEOUT)
    outcome: list[Any] = [None, None]
    if is_main_process():
        try:
            outcome[0] = decide()
        except Exception as error:
            broadcast_object_list([None, first_line(error)], 0, group)
            raise
    try:
        broadcast_object_list(outcome, 0, group)
    except RuntimeError:  # gloo's error for a closed connection has no class of its own.
        raise RunError("lost contact with another process", hint="That process's output says why.") from None
    decision, failure = outcome
    if failure:
        raise RunError(f"the first process failed: {failure}")
    return decision


def from_every_process(own: list[T]) -> list[T]:
    """All processes' lists, joined in the order of their ranks."""
    if process_count() == 1:
        return own

    from torch.distributed import all_gather_object

    lists: list[list[T]] = [[] for _ in range(process_count())]
    all_gather_object(lists, own, process_group("gloo", STEP_TIMEOUT))
    return [item for each in lists for item in each]


def process_group(backend: str, timeout: timedelta) -> Any:
    """A group of all the processes. It lasts until they exit, so a sweep's runs share it."""
    from torch import distributed

    if not distributed.is_initialized():
        distributed.init_process_group("gloo", timeout=STEP_TIMEOUT)
        atexit.register(_disband)
    return _new_group(distributed.group.WORLD, backend, timeout)


@cache
def _new_group(world: Any, backend: str, timeout: timedelta) -> Any:
    """One group for each backend and timeout, and for each `world`, since a caller may disband one and start anew."""
    from torch import distributed

    return distributed.new_group(backend=backend, timeout=timeout)


def _disband() -> None:
    from torch import distributed

    _new_group.cache_clear()
    if distributed.is_initialized():
        distributed.destroy_process_group()


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """An event that Ctrl-C and SIGTERM set, so that the step can finish and be saved. A second Ctrl-C does not wait."""
    stop = threading.Event()
    first_at = math.inf

    def request(number: int, _: Any) -> None:
        nonlocal first_at
        # A launcher passes on the signal that the terminal has already sent, which is no second request.
        if number == signal.SIGINT and time.monotonic() - first_at > 1:
            raise KeyboardInterrupt
        first_at = min(first_at, time.monotonic())
        stop.set()

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, request) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def map_over_processes(tag: Callable[[list[str]], Iterable[T]], texts: Sequence[str]) -> list[T]:
    """The result for each text, in order. Each process gives its own part of the texts to `tag`."""
    own = range(process_rank(), len(texts), process_count())
    results = tag([texts[index] for index in own])
    by_index = dict(from_every_process(list(zip(own, results, strict=True))))
    return [by_index[index] for index in range(len(texts))]
