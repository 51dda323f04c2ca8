"""Results go to standard output; progress, warnings and errors go to standard error."""

import json
import logging
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from globalpointer_ner.errors import logger

# Users' text is never markup, an emoji code or a terminal command.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_QUIET_SECONDS = 30


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def say(message: str) -> None:
    out.print(printable(message), soft_wrap=True)


def complain(kind: str, message: str) -> None:
    style = {"error": "bold red", "warning": "yellow"}.get(kind, "")
    err.print(Text.assemble((f"{kind}: " if kind else "", style), printable(message)), soft_wrap=True)


def print_json(value: Any) -> None:
    sys.stdout.write(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(Text(printable(name)), justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    # In a file or pipe there is no reason to fold a row.
    (out if out.is_terminal else Console(width=400)).print(table)


def percent(share: float | None, digits: int = 2) -> str:
    return "–" if share is None else f"{100 * share:.{digits}f}"


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain("warning" if record.levelno >= logging.WARNING else "", record.getMessage())


def show_logs(main_process: bool = True) -> None:
    """Of several processes, all but the first show only errors."""
    logger.handlers, logger.propagate = [_Handler()], False
    logger.setLevel(logging.INFO if main_process else logging.ERROR)


@contextmanager
def training_progress() -> Iterator[Callable[[int, int, float], None]]:
    """A bar with the time left on a terminal, and a line now and then in a log."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeRemainingColumn(), "left"
    bar = Progress(*columns, console=err, transient=True, speed_estimate_period=300, disable=not err.is_terminal)
    task = bar.add_task("", start=False)
    first: tuple[int, float] | None = None
    said_at = time.monotonic()

    def on_step(step: int, total: int, loss: float) -> None:
        nonlocal first, said_at
        now = time.monotonic()
        if first is None:
            first, said_at = (step, now), now
            bar.reset(task, total=total, completed=step)
            bar.start()
        bar.update(task, completed=step, description=f"loss {loss:.3f}")
        if not err.is_terminal and now - said_at > _QUIET_SECONDS:
            said_at, left = now, (total - step) * (now - first[1]) / (step - first[0])
            logger.info("Step %d of %d: loss %.3f, about %s left", step, total, loss, duration(left))

    try:
        yield on_step
    finally:
        if err.is_terminal:
            bar.stop()


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
