"""The command line's entry point. Commands import what they need when they run, so `--help` and typos are quick."""

import contextlib
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Annotated

import typer

from globalpointer_ner import __version__
from globalpointer_ner.cli import console
from globalpointer_ner.cli.agreement import agreement
from globalpointer_ner.cli.allocator import collect_less_often, keep_freed_memory
from globalpointer_ner.cli.check import check
from globalpointer_ner.cli.convert import convert
from globalpointer_ner.cli.crossval import crossval
from globalpointer_ner.cli.datasets import datasets
from globalpointer_ner.cli.distill import distill
from globalpointer_ner.cli.evaluate import evaluate
from globalpointer_ner.cli.export import export
from globalpointer_ner.cli.init import init
from globalpointer_ner.cli.predict import predict
from globalpointer_ner.cli.redact import redact
from globalpointer_ner.cli.review import review
from globalpointer_ner.cli.serve import serve
from globalpointer_ner.cli.suggest import suggest
from globalpointer_ner.cli.sweep import sweep
from globalpointer_ner.cli.train import train
from globalpointer_ner.errors import GpnerError, Interrupted

app = typer.Typer(
    context_settings={"help_option_names": ["-h", "--help"]},
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_MAIN_LOOP = init, check, train, evaluate, crossval, predict, redact, suggest, review, distill
for command in (*_MAIN_LOOP, convert, datasets, sweep, agreement, export, serve):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        console.say(f"gpner {__version__}")
        raise typer.Exit


@app.callback()
def _gpner(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Train and run named-entity recognisers for long, nested and multilingual text."""


class _Terminated(BaseException):
    """SIGTERM has come."""


@contextlib.contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """On SIGTERM, first unwind the stack, so that drafts and temporary folders are removed, and then die of it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def unwind(*_: object) -> None:
        raise _Terminated

    previous = signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    except _Terminated:
        # A service manager takes death by its signal for a clean stop, and any exit status for a failure.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, previous)


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit.

    The status is 0 when done, 2 for bad input, 3 for a worse model, 130 when interrupted and 1 for other failures.
    """
    # We report on loading ourselves; their tables of unused weights only alarm.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    console.show_logs()
    keep_freed_memory()
    collect_less_often()
    try:
        try:
            with _unwinding_on_sigterm():
                app(arguments, prog_name="gpner")
        finally:
            with contextlib.suppress(BrokenPipeError):
                sys.stdout.flush()
    except GpnerError as error:
        console.complain("" if isinstance(error, Interrupted) else "error", str(error))
        sys.exit(error.exit_status)
    except ModuleNotFoundError as error:
        # A deployment of an export may well leave out what training needs.
        hint = "An export runs without it. For everything else, run this in gpner's source folder: pip install ."
        console.complain("error", f"this needs `{error.name}`, which is not installed\n{hint}")
        sys.exit(2)
    except OSError as error:
        console.complain("error", f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(
            2 if isinstance(error, PermissionError | NotADirectoryError | IsADirectoryError | FileExistsError) else 1
        )
