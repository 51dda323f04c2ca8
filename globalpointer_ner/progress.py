"""Show how far a long job has come: a bar on a terminal or in a notebook, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, TypeVar

from globalpointer_ner.errors import logger

# Told how many are done, how many there are if that is known, and a note such as the latest loss.
Report = Callable[[int, int | None, str], None]
Batch = TypeVar("Batch", bound=Sized)
_LOG_SECONDS = 30
_NOTEBOOK_SECONDS = 0.5


class _Moment(NamedTuple):
    done: int
    time: float


@contextmanager
def progress_bar(title: str, noun: str = "", shown: bool = True) -> Iterator[Report]:
    """A function that shows progress, as in `Tagged 300 of 900 texts, about 20 s left`.

    A count that does not rise begins a new job, so one bar can serve several runs. `noun` is a plural in `s`.
    """
    with ExitStack() as stack:
        draw: Report | None = None
        pause = 0.0
        first = last = _Moment(sys.maxsize, 0.0)

        def report(done: int, total: int | None, note: str) -> None:
            nonlocal draw, pause, first, last
            now = _Moment(done, time.monotonic())
            if draw is None:
                draw, pause = _display(stack)
            if done <= last.done:
                first = last = now
            elif now.time - last.time >= pause or (done == total and pause < _LOG_SECONDS):
                last = now
                count = f"{title} {done:,}" if total is None else f"{title} {done:,} of {total:,}"
                unit = noun.removesuffix("s") if (done if total is None else total) == 1 else noun
                words = f"{count} {unit}".rstrip() + (f": {note}" if note else "")
                # The first result may have waited for a whole batch, and says nothing of the pace.
                if total is not None and done - first.done > 1:
                    words += f", about {duration((total - done) * (now.time - first.time) / (done - first.done))} left"
                draw(done, total, words)

        yield report if shown else lambda done, total, note: None


def counted(batches: Iterable[Batch], report: Report, total: int | None = None) -> Iterator[Batch]:
    """The batches, with their items reported. A batch is done once the next is asked for."""
    done = 0
    report(done, total, "")
    for batch in batches:
        yield batch
        done += len(batch)
        report(done, total, "")


def duration(seconds: float) -> str:
    """A rough length of time, as in `40 s`, `12 min` or `1.5 h`."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _display(stack: ExitStack) -> tuple[Report, float]:
    """How to draw here, and the least seconds between two drawings."""
    shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        from IPython.display import display

        handle = display({"text/plain": ""}, raw=True, display_id=True)

        def update(done: int, total: int | None, words: str) -> None:
            bar = f'<progress value="{done}" max="{total or done}"></progress> {words}'
            handle.update({"text/plain": words, "text/html": bar}, raw=True)

        return update, _NOTEBOOK_SECONDS
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, Progress

        bar = stack.enter_context(
            Progress(
                BarColumn(), "{task.description}", console=Console(stderr=True), transient=True, redirect_stdout=False
            )
        )
        task = bar.add_task("", total=None)
        return lambda done, total, words: bar.update(task, completed=done, total=total, description=words), 0.0
    return lambda done, total, words: logger.info("%s", words), _LOG_SECONDS
