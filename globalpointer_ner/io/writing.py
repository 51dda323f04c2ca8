"""Write documents in another tool's format, and say what that format cannot hold."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings, UsageError, suggest
from globalpointer_ner.io import format_limits
from globalpointer_ner.io.formats.json_values import json_line
from globalpointer_ner.io.formats.registry import FORMATS
from globalpointer_ner.storage import atomic

__all__ = ["CANNOT_HOLD", "check_target", "format_of_suffix", "json_line", "write_documents"]

_WRITERS = {row.names[0]: row.writer for row in FORMATS if row.writer}
CANNOT_HOLD = {name: writer.cannot_hold for name, writer in _WRITERS.items()}


def format_of_suffix(path: Path | str | None) -> str | None:
    """The format that an output's name stands for, if any."""
    suffix = Path(path or "").suffix.lower()
    return next((name for name, writer in _WRITERS.items() if writer.suffix == suffix), None)


def check_target(name: str, output: Path | None) -> str:
    """The format's own name, once it is clear that it can be written to `output`."""
    form = re.sub(r"[-_ ]", "", name.lower())
    if form not in CANNOT_HOLD:
        raise UsageError(f"cannot write the format `{name}`", "--to", suggest(form, CANNOT_HOLD))
    if _WRITERS[form].to_folder:
        if output is None or (output.exists() and (not output.is_dir() or any(output.iterdir()))):
            raise UsageError(f"{form} needs a folder of its own", "--output", "Name one that is new or empty.")
    elif output and output.is_dir():
        raise UsageError("is a folder", str(output), "Give --output a file's name.")
    return form


def write_documents(documents: Iterable[Document], form: str, target: Path | TextIO, findings: Findings) -> None:
    """A path appears whole or not at all."""
    writer, documents = _WRITERS[form], _watched(documents, form, findings)
    if not isinstance(target, Path):
        writer.write(documents, target)
        return
    with atomic.write_folder(target) if writer.to_folder else atomic.write_file(target) as draft:
        writer.write(documents, draft)


def _watched(documents: Iterable[Document], form: str, findings: Findings) -> Iterator[Document]:
    """Each kind of loss is reported once, where it first happens."""
    unseen = list(CANNOT_HOLD[form])
    for document in documents:
        for lost in [lost for lost in unseen if format_limits.HAS[lost](document)]:
            unseen.remove(lost)
            findings.warn(lost, document.location, f"{form} cannot hold {lost}; jsonl holds everything")
        if format_limits.HALF_PAIRS in CANNOT_HOLD[form]:
            document = replace(document, text=format_limits.SURROGATE.sub("\ufffd", document.text))
        yield document
