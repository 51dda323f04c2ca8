"""What can go wrong, said as where, what and how to fix it."""

import difflib
import logging
import shlex
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

logger = logging.getLogger("globalpointer_ner")


class GpnerError(Exception):
    """A failure that the user can act on, shown without a traceback."""

    exit_status = 2

    def __init__(self, message: str, location: str | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.location = location
        self.hint = hint

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return place + self.message + (f"\n{self.hint}" if self.hint else "")


class UsageError(GpnerError):
    """Arguments that make no sense."""


class ConfigError(GpnerError):
    """A setting that cannot be used."""


class DataError(GpnerError):
    """A data file that cannot be read as it is."""


class ModelError(GpnerError):
    """An encoder, model folder or checkpoint that cannot be loaded."""


class RunError(GpnerError):
    """Work that failed although its input was accepted."""

    exit_status = 1


class Interrupted(GpnerError):
    """A run that stopped on request."""

    exit_status = 130


Severity = Literal["error", "warning", "notice"]


@dataclass(frozen=True)
class Finding:
    """Something in the data that the user should know of. Findings of one `kind` are summarised together."""

    severity: Severity
    kind: str
    location: str
    message: str


class Findings(list[Finding]):
    """A list of findings. With `keep_going`, a bad record is one more finding instead of an exception."""

    def __init__(self, keep_going: bool = False) -> None:
        super().__init__()
        self.keep_going = keep_going

    def notice(self, kind: str, location: str, message: str) -> None:
        """Add a finding that only informs."""
        self.append(Finding("notice", kind, location, message))

    def warn(self, kind: str, location: str, message: str) -> None:
        """Add a finding that the user may have to act on."""
        self.append(Finding("warning", kind, location, message))

    def fail(self, error: DataError) -> None:
        """Raise the error, or with `keep_going`, add it as a finding."""
        if not self.keep_going:
            raise error
        message = f"{error.message}. {error.hint}" if error.hint else error.message
        self.append(Finding("error", "unreadable", error.location or "", message))

    def log(self) -> None:
        """Log the first finding of each kind with a count of the rest, and forget them."""
        kinds: dict[str, list[Finding]] = {}
        for finding in self:
            kinds.setdefault(finding.kind, []).append(finding)
        for first, *rest in kinds.values():
            more = f" (and {len(rest):,} more like it)" if rest else ""
            level = logging.INFO if first.severity == "notice" else logging.WARNING
            logger.log(level, "%s: %s%s", first.location, first.message, more)
        self.clear()


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint that names the nearest choice, or else all of them."""
    choices = list(choices)
    nearest = difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean `{nearest[0]}`?" if nearest else f"Choose from: {', '.join(choices)}."


def shell_quote(word: str) -> str:
    """A word as this system's shell needs it, in a command that the user is told to run."""
    return subprocess.list2cmdline([word]) if sys.platform == "win32" else shlex.quote(word)


def first_line(error: BaseException) -> str:
    """A library's complaint, short enough to quote."""
    return (str(error).strip().split("\n")[0] or type(error).__name__)[:300]


def missing_extra(extra: str) -> UsageError:
    """The error for an optional dependency that is not installed."""
    return UsageError(
        f"this needs the `{extra}` extra, which is not installed",
        hint=f'In gpner\'s source folder, run: pip install ".[{extra}]"',
    )
