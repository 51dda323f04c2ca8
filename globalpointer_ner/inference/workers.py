"""How many threads to use, and whole batches side by side: a small network gains little from sharing one batch."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_forked_from_torch = False


def _note_fork() -> None:
    global _forked_from_torch
    _forked_from_torch = "torch" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def torch_threads(threads: int | None) -> int | None:
    """OpenMP's threads do not survive a fork, and a child that asked for them would wait for ever."""
    return 1 if _forked_from_torch else threads


def default_threads() -> int:
    """As many as the process may use. Ray and Spark give a task's count in `OMP_NUM_THREADS`."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    if given.isdecimal() and int(given):
        return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_threads(
    work: Callable[[Job], Result],
    work_alone: Callable[[Job], Result],
    jobs: Iterable[Job | None],
    workers: int,
    ahead: int,
) -> Iterator[Result | None]:
    """`work` of each job, in order, with at most `ahead` of them begun. A None among the jobs is passed straight on.

    The caller's thread makes the next jobs and uses the results meanwhile. If there is only one job, that thread does
    `work_alone` on it. No thread outlives the work, so there is none for a fork to lose.
    """
    jobs = iter(jobs)
    first = []
    for job in jobs:
        if job is None:
            yield None
            continue
        first.append(job)
        if len(first) == 2:
            break
    else:
        yield from map(work_alone, first)
        return
    pool = ThreadPoolExecutor(workers, "gpner")
    begun: deque[Future[Result]] = deque()
    try:
        for job in chain(first, jobs):
            if job is None:
                yield None
                continue
            begun.append(pool.submit(work, job))
            if len(begun) >= ahead:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        # A caller that gives up does not wait for the jobs that are under way.
        pool.shutdown(wait=not begun, cancel_futures=True)
