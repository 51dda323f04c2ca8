"""Results go to standard output; progress, warnings and errors go to standard error."""

import json
import logging
import re
import sys
from collections.abc import Iterable, Sequence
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


def printable(text: str) -> str:
    """The text, with control characters replaced."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def say(message: str) -> None:
    """Print a result."""
    out.print(printable(message), soft_wrap=True)


def complain(kind: str, message: str) -> None:
    """Print to standard error, after `kind` (`error` or `warning`) if there is one."""
    style = {"error": "bold red", "warning": "yellow"}.get(kind, "")
    err.print(Text.assemble((f"{kind}: " if kind else "", style), printable(message)), soft_wrap=True)


def print_json(value: Any) -> None:
    """Print a result as JSON."""
    sys.stdout.write(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """Print a table whose first `text_columns` are aligned left, and the rest right."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(Text(printable(name)), justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    # In a file or pipe there is no reason to fold a row.
    (out if out.is_terminal else Console(width=400)).print(table)


def percent(fraction: float | None, digits: int = 2) -> str:
    """A fraction as a percentage without its sign, or a dash for None."""
    return "–" if fraction is None else f"{100 * fraction:.{digits}f}"


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain("warning" if record.levelno >= logging.WARNING else "", record.getMessage())


def show_logs(main_process: bool = True) -> None:
    """Print the package's log. Of several processes, all but the first show only errors."""
    logger.handlers = [_Handler()]
    logger.propagate = False
    logger.setLevel(logging.INFO if main_process else logging.ERROR)
