"""doccano's exports, old and new. It counts UTF-16 units, and exports a file for each member of a project."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, TextIO

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings
from globalpointer_ner.io.formats.conflicts import SPAN_FIELDS
from globalpointer_ner.io.formats.json_values import json_line
from globalpointer_ner.io.formats.records import Record, without
from globalpointer_ner.io.formats.span_lists import is_list_of_spans
from globalpointer_ner.io.formats.span_records import Tool, read_spans, renamed, to_record
from globalpointer_ner.io.formats.token_records import WORD_FIELDS
from globalpointer_ner.io.offsets import has_wide_characters, to_utf16
from globalpointer_ner.io.reading import Reading

# Other tools and scripts write the same lists, but not these fields.
_SIGNS = frozenset({"Comments", "annotation_approver"})
# A run of texts without entities was not opened if it is this long, and this unlikely by chance.
_MIN_UNOPENED = 8
_MAX_CHANCE_AT_END = 1e-3
_MAX_CHANCE_WITHIN = 1e-6  # Lower, as a file has many places where one could start.


def fits(record: Record, reading: Reading) -> bool:
    """Beside a list of words, a list of offsets may count them, unless the record is surely doccano's."""
    if _is_signed(record):
        return bool(_fields(record)) or "tokens" not in record
    if not _fields(record) or "answer" in record or not isinstance(record.get("text", ""), str):
        return False
    return not any(isinstance(record.get(name), list) for name in WORD_FIELDS)


def read(record: Record, location: str, reading: Reading) -> Document:
    fields = _fields(record)
    has_relations = "relations" in record and "entities" in fields
    certain = _is_signed(record) or reading.source.format == "doccano" or has_relations
    if record.get("Comments") == [] and type(record.get("id")) is not int:
        record = without(record, ["Comments"])  # No export, which has ids: it is there only as a sign.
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
    # As in doccano's exports, this tells a reader how the offsets count.
    needs_sign = "tokens" in blanks or "words" in blanks or any(has_wide_characters(each["text"]) for each in records)
    if "Comments" in blanks or (needs_sign and "label" in blanks):
        blanks["Comments"] = []
    for record in records:
        filled = {name: blank if record.get(name) is None else record[name] for name, blank in blanks.items()}
        stream.write(json_line(filled) + "\n")


def clashing_fields(document: Document) -> list[str]:
    """The document's other fields that would be taken for its entities in a doccano file."""
    lists = [name for name in SPAN_FIELDS if document.extra.get(name) and is_list_of_spans(document.extra[name])]
    return list({*lists, "label"}.intersection(document.extra))


def unlabel_unopened(documents: Iterable[Document], reading: Reading) -> Iterator[Document]:
    """A file's documents, with the texts of a doccano export that nobody opened as unlabelled."""
    may_unlabel = reading.labels and not (reading.source.keep_empty or reading.predictions)
    export: list[Document] = []
    for document in documents:
        if export or (may_unlabel and reading.format == "doccano" and type(document.id) is int):
            export.append(document)
        else:
            yield document
    for run in _unopened_runs([document.entities == () for document in export]):
        message = (
            f"{len(run):,} texts in a row have no entities, as doccano exports those that nobody opened, so they are "
            "read as unlabelled. If they were checked, set the option `keep_empty: true`"
        )
        reading.findings.warn("unopened", export[run[0]].location, message)
        for index in run:
            export[index] = replace(export[index], entities=None)
    yield from export


def _unopened_runs(is_empty: list[bool]) -> list[list[int]]:
    """The indices of each run of empty texts that is too long for the rate at which the other texts are empty.

    Members work through their texts in order, so those that they did not reach lie together.
    """
    runs = [list(run) for empty, run in groupby(range(len(is_empty)), is_empty.__getitem__) if empty]
    last = len(is_empty) - 1
    texts = len(is_empty)
    empty_texts = sum(is_empty)
    unopened = []
    # The likeliest come first, so that they no longer count in the rate by which the others are judged.
    for run in sorted(runs, key=lambda run: (run[-1] == last, len(run)), reverse=True):
        rate = (empty_texts - len(run) + 1) / (texts - len(run) + 2)
        max_chance = _MAX_CHANCE_AT_END if run[-1] == last else _MAX_CHANCE_WITHIN
        if len(run) >= _MIN_UNOPENED and rate ** len(run) < max_chance:
            unopened.append(run)
            texts -= len(run)
            empty_texts -= len(run)
    return sorted(unopened)


def merge_members(documents: Iterable[Document], findings: Findings, archived: bool = False) -> Iterator[Document]:
    """One document for each text. Every member's file has every text, with no labels where they did no work.

    Args:
        archived: The files came in one archive, which is sign enough that they are one export.
    """
    held: list[Document] = []
    for document in documents:
        if held or (document.id is not None and (archived or _is_signed(document.extra))):
            held.append(document)
        else:
            yield document
    yield from filter(None, without_copies(held, findings, archived))


def without_copies(documents: list[Document], findings: Findings, archived: bool = False) -> list[Document | None]:
    """The documents, with None for each later copy of a text. The first is replaced by the one with most entities."""
    merged: list[Document | None] = []
    firsts: dict[Any, int] = {}
    for document in documents:
        signed = archived or _is_signed(document.extra)
        key = (document.id, document.text, document.labels, document.complete)
        may_be_exported = type(document.id) is int or (signed and document.id is not None)
        index = firsts.setdefault(key, len(merged)) if may_be_exported else len(merged)
        earlier = merged[index] if index < len(merged) else None
        # Older exports have no sign. Of those, a copy is dropped only if it or the other has no entities.
        if earlier is None or earlier.file == document.file or (not signed and earlier.spans and document.spans):
            merged.append(document)
            continue
        findings.notice("members", document.location, f"is the same text as {earlier.location}, and is read once")
        if earlier.spans and document.spans and earlier.spans != document.spans:
            message = f"is labelled otherwise in {earlier.location}; the one with more entities is used"
            findings.warn("members differ", document.location, message)
        merged[index] = max(earlier, document, key=_entity_count)
        merged.append(None)
    return merged


def _entity_count(document: Document) -> int:
    return -1 if document.entities is None else len(document.entities)


def _to_doccano(document: Document) -> dict[str, Any]:
    record = to_record(replace(document, entities=None, extra=renamed(document.extra, clashing_fields(document))))
    if document.entities is not None:
        units = to_utf16(document.text)
        record.pop("entities", None)
        record["label"] = [[units(span.start), units(span.end), span.label] for span in document.entities]
    return record


def _is_signed(record: Record) -> bool:
    return not _SIGNS.isdisjoint(record)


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
                shaped = isinstance(spans[0], list) and (name in ("label", "labels") or _is_signed(record))
            found += [name] * shaped
    return tuple(found)
