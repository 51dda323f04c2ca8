"""doccano's exports, old and new. It counts UTF-16 units, and exports a file for each member of a project."""

from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings
from globalpointer_ner.io.formats.json_values import json_line
from globalpointer_ner.io.formats.records import Record
from globalpointer_ner.io.formats.span_records import Tool, read_spans, to_record
from globalpointer_ner.io.offsets import to_utf16
from globalpointer_ner.io.reading import Reading

# Other tools and scripts write the same lists, but not these fields.
_SIGNS = ("Comments", "annotation_approver")


def fits(record: Record, reading: Reading) -> bool:
    return _is_signed(record) or ("answer" not in record and bool(_fields(record)))


def read(record: Record, location: str, reading: Reading) -> Document:
    fields = _fields(record)
    certain = (
        _is_signed(record) or reading.source.format == "doccano" or ("relations" in record and "entities" in fields)
    )
    tool = Tool("doccano", fields, "utf16" if certain else "utf16?", certain)
    return read_spans(record, location, reading, tool)


def to_doccano(document: Document) -> dict[str, Any]:
    record = to_record(document)
    if record.pop("entities", None) is not None:
        units = to_utf16(document.text)
        record["label"] = [[units(span.start), units(span.end), span.label] for span in document.spans]
        if any(units(span.end) != span.end for span in document.spans):
            record.setdefault("Comments", [])  # As in its exports, which tells a reader how these offsets count.
    return record


def write(documents: Iterable[Document], stream: TextIO) -> None:
    for document in documents:
        stream.write(json_line(to_doccano(document)) + "\n")


def merge_members(documents: Iterable[Document], findings: Findings, archived: bool = False) -> Iterator[Document]:
    """One document for each text. Every member's file has every text, with no labels where they did no work.

    Args:
        archived: The files came in one archive, which is sign enough that they are one export.
    """
    merged: dict[Any, Document] = {}
    for number, document in enumerate(documents):
        shared = document.id is not None and document.entities is not None and (archived or _is_signed(document.extra))
        if not shared and not merged:
            yield document
            continue
        key = (document.id, document.text) if shared else number
        earlier = merged.setdefault(key, document)
        if earlier is document:
            continue
        findings.notice("members", document.location, f"is the same text as {earlier.location}, and is read once")
        if earlier.spans and document.spans and earlier.spans != document.spans:
            message = f"is labelled otherwise in {earlier.location}; the one with more entities is used"
            findings.warn("members differ", document.location, message)
        merged[key] = max(earlier, document, key=lambda each: len(each.spans))
    yield from merged.values()


def _is_signed(record: Record) -> bool:
    return any(name in record for name in _SIGNS)


def _fields(record: Record) -> tuple[str, ...]:
    """The fields that have one of doccano's shapes."""
    found = []
    for name in ("label", "labels", "annotations", "entities"):
        if isinstance(spans := record.get(name), list):
            if not spans:
                shaped = name != "entities" or "relations" in record
            elif isinstance(spans[0], dict):
                shaped = "start_offset" in spans[0]
            else:
                shaped = isinstance(spans[0], list) and name in ("label", "labels")
            found += [name] * shaped
    return tuple(found)
