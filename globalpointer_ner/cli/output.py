"""Send documents where `--to` and `--output` say."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings, UsageError

if TYPE_CHECKING:
    from globalpointer_ner.config import Source


def protect_inputs(output: Path | None, sources: Sequence["Source"]) -> None:
    """Predictions written over their input would take its annotations with them."""
    from globalpointer_ner.data.corpus import source_files

    files = [file for source in sources for file in source_files(source)]
    if output and output.is_file() and any(file.exists() and file.samefile(output) for file in files):
        raise UsageError("is also an input, and would be lost", str(output), "Write to another file.")


def deliver(documents: Iterable[Document], form: str, output: Path | None, findings: Findings) -> None:
    from globalpointer_ner.data.writing import write_documents

    try:
        write_documents(documents, form, output or sys.stdout, findings)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants. What is still buffered must not fail at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    findings.log()
