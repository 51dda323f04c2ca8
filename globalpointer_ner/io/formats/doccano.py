"""doccano's exports, old and new. It counts UTF-16 units."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TextIO

from globalpointer_ner.documents import Document
from globalpointer_ner.io.formats.conflicts import SPAN_FIELDS
from globalpointer_ner.io.formats.json_values import json_line
from globalpointer_ner.io.formats.jsonl_writer import renamed, to_record
from globalpointer_ner.io.formats.records import Record, without
from globalpointer_ner.io.formats.span_lists import is_list_of_spans
from globalpointer_ner.io.formats.span_records import Tool, read_spans
from globalpointer_ner.io.formats.token_records import WORD_FIELDS
from globalpointer_ner.io.offsets import has_wide_characters, to_utf16
from globalpointer_ner.io.reading import Reading

# Other tools and scripts write the same lists, but not these fields.
_EXPORT_FIELDS = frozenset({"Comments", "annotation_approver"})


def fits(record: Record, reading: Reading) -> bool:
    """Beside a list of words, a list of offsets may count them, unless the record is surely doccano's."""
    if is_export(record):
        return bool(_fields(record)) or "tokens" not in record
    if not _fields(record) or "answer" in record or not isinstance(record.get("text", ""), str):
        return False
    return not any(isinstance(record.get(name), list) for name in WORD_FIELDS)


def read(record: Record, location: str, reading: Reading) -> Document:
    fields = _fields(record)
    has_relations = "relations" in record and "entities" in fields
    certain = is_export(record) or reading.source.format == "doccano" or has_relations
    if record.get("Comments") == [] and type(record.get("id")) is not int:
        record = without(record, ["Comments"])  # An export has ids, so `write` added it to mark the offsets.
    return read_spans(
        record, location, reading, Tool("doccano", fields, "utf16" if certain else "maybe utf16", certain)
    )


def write(documents: Iterable[Document], stream: TextIO) -> None:
    """Write a record a line. All are held first, as doccano imports a file only if every record has the same keys."""
    records = list(map(_to_doccano, documents))
    blanks: dict[str, Any] = {name: None for record in records for name in record}
    # doccano would turn a null among numbers into NaN, which it cannot store.
    blanks |= {name: "" for record in records for name, value in record.items() if value is not None}
    if "label" in blanks:
        blanks["label"] = []
    # As in doccano's exports, `Comments` tells a reader how the offsets count.
    is_ambiguous = "tokens" in blanks or "words" in blanks or any(has_wide_characters(each["text"]) for each in records)
    if "Comments" in blanks or (is_ambiguous and "label" in blanks):
        blanks["Comments"] = []
    for record in records:
        filled = {name: blank if record.get(name) is None else record[name] for name, blank in blanks.items()}
        stream.write(json_line(filled) + "\n")


def clashing_fields(document: Document) -> list[str]:
    """The document's other fields that would be taken for its entities in a doccano file."""
    lists = [name for name in SPAN_FIELDS if document.extra.get(name) and is_list_of_spans(document.extra[name])]
    return list({*lists, "label"}.intersection(document.extra))


def _to_doccano(document: Document) -> dict[str, Any]:
    record = to_record(replace(document, entities=None, extra=renamed(document.extra, clashing_fields(document))))
    if document.entities is not None:
        units = to_utf16(document.text)
        record.pop("entities", None)
        record["label"] = [[units(span.start), units(span.end), span.label] for span in document.entities]
    return record


def is_export(record: Record) -> bool:
    """Whether a record has a field that only doccano writes."""
    return not _EXPORT_FIELDS.isdisjoint(record)


def _fields(record: Record) -> tuple[str, ...]:
    """The fields that have one of doccano's shapes."""
    found = []
    for name in ("label", "labels", "annotations", "entities"):
        if isinstance(spans := record.get(name), list):
            if not spans:
                shaped = name != "entities" or "relations" in record or "cats" in record
            elif isinstance(spans[0], dict):
                shaped = "start_offset" in spans[0]
            else:
                shaped = isinstance(spans[0], list) and (name in ("label", "labels") or is_export(record))
            found += [name] * shaped
    return tuple(found)
