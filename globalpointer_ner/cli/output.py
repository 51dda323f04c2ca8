"""Write documents to `--output`, or to standard output."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings


def deliver(documents: Iterable[Document], form: str, output: Path | None, findings: Findings) -> None:
    """Write the documents to a path or to standard output, and then log the findings."""
    from globalpointer_ner.io.writing import write_documents

    with until_closed():
        write_documents(documents, form, output or sys.stdout, findings)
    findings.log()


@contextmanager
def until_closed() -> Iterator[None]:
    """Stop quietly when the reader of standard output, such as `head`, has all that it wants."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # What is still buffered must not fail at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        if error.filename is None and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = "standard output"
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise
