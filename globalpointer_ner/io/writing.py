"""Write documents in another tool's format, and say what that format cannot hold."""

import gzip
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from globalpointer_ner.documents import Document, encodable
from globalpointer_ner.errors import Findings
from globalpointer_ner.io import format_limits
from globalpointer_ner.io.format_limits import Limit
from globalpointer_ner.io.formats.registry import WRITERS
from globalpointer_ner.storage import atomic


def write_documents(documents: Iterable[Document], format: str, target: Path | TextIO, findings: Findings) -> None:
    """Write to a stream, or to a path that appears whole or not at all."""
    writer = WRITERS[format]
    documents = _reporting_losses(documents, format, findings)
    if not isinstance(target, Path):
        writer.write(documents, target)
        return
    with atomic.write_folder(target) if writer.to_folder else open_output(target) as draft:
        writer.write(documents, draft)


@contextmanager
def open_output(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A text stream that replaces `path` if the block ends without an error. It is gzipped if the name says so."""
    with atomic.write_path(path) as draft, draft.open("wb") as file:
        packed = gzip.GzipFile(path.name, "wb", fileobj=file, mtime=0) if path.suffix.lower() == ".gz" else file
        with io.TextIOWrapper(packed, encoding=encoding, errors="backslashreplace", newline="") as stream:
            yield stream


def _reporting_losses(documents: Iterable[Document], format: str, findings: Findings) -> Iterator[Document]:
    """The documents. After the last, each kind of loss is reported once, where it first happened."""
    limits = WRITERS[format].cannot_hold
    lost: dict[Limit, str] = {}
    first_values: dict[Limit, object] = {}
    scored = False
    for document in documents:
        for limit in limits:
            if limit not in lost:
                value = limit.applies(document)
                if first_values.setdefault(limit, value) != value if limit.if_mixed else value:
                    lost[limit] = document.location
        scored = scored or format_limits.has_scores(document)
        if format_limits.SURROGATES in lost:
            document = replace(document, text=encodable(document.text))
        yield document
    for limit, location in lost.items():
        if limit is format_limits.PRE_ANNOTATIONS and scored:
            findings.notice(limit.description, location, "pre-annotations become labels once someone accepts them")
        else:
            findings.warn(limit.description, location, f"{format} cannot hold {limit.description}")
