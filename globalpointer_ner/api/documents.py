"""Read and write documents in any format."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from globalpointer_ner.config import Source, parse_source
from globalpointer_ner.config.schema import as_sources
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings, UsageError
from globalpointer_ner.io import writing
from globalpointer_ner.io.output_format import document_format
from globalpointer_ner.io.sources import read_together

# A path or several; or documents, records or a `datasets.Dataset` in memory.
Given = str | os.PathLike[str] | Source | Iterable[Any]


def read_documents(data: Given, **options: Any) -> list[Document]:
    """The documents in a file, folder, glob or dataset. `options` are a source's, such as `format="conll"`."""
    findings = Findings()
    documents = list(read_together(sources(data, **options), findings))
    findings.log()
    return documents


def write_documents(documents: Iterable[Document], path: str | os.PathLike[str], format: str | None = None) -> None:
    """Write a file that appears whole or not at all. Without a `format`, its suffix decides; `.gz` compresses it."""
    target = Path(path).expanduser()
    findings = Findings()
    writing.write_documents(documents, document_format(format, target, any_suffix=False), target, findings)
    findings.log()


def sources(data: Given, **options: Any) -> list[Source]:
    """The sources that a path, several paths or documents in memory stand for, each with these options."""

    def source(given: Any) -> Source:
        if isinstance(given, Source):
            given = {key: getattr(given, key) for key in given.model_fields_set}
        settings = {**(given if isinstance(given, dict) else {"path": given}), **options}
        return parse_source(settings.pop("path", None), settings)

    if not (given := as_sources(data)):
        raise UsageError("there are no documents", hint="Give a path, or at least one document.")
    return list(map(source, given))
