"""Write documents as gpner's own JSON records, which hold everything."""

from collections.abc import Iterable
from typing import Any, TextIO

from globalpointer_ner.documents import Document, Entity, Span
from globalpointer_ner.io.formats.conflicts import SPAN_FIELDS, TAG_FIELDS, conflicting_field
from globalpointer_ner.io.formats.json_values import json_line
from globalpointer_ner.io.formats.records import (
    COMPLETE_FIELD,
    GROUP_FIELD,
    LABELS_FIELD,
    Record,
    given_words,
    implied_group,
)
from globalpointer_ner.io.formats.span_lists import span_keys

SCORE_DIGITS = 4


def to_record(document: Document) -> dict[str, Any]:
    """A document in our own JSON form. Fields that would be misread get `original_` before their names."""
    known = {"id": document.id, "text": document.text, "language": document.language}
    record: dict[str, Any] = {name: value for name, value in known.items() if value is not None}
    if document.entities is not None:
        record["entities"] = [_entity_record(span, document) for span in document.entities]
    if not document.complete:
        record[COMPLETE_FIELD] = False
    if document.labels is not None:
        record[LABELS_FIELD] = sorted(document.labels)
    if document.group is not None and document.group != implied_group(document.extra):
        record[GROUP_FIELD] = document.group
    return record | renamed(document.extra, clashing_fields(document))


def clashing_fields(document: Document) -> list[str]:
    """The document's other fields that have the name of one of its own, or that contradict its gold entities."""
    own = {"id": document.id, "text": document.text, "language": document.language, "entities": document.entities}
    names = [name for name, value in own.items() if value is not None and name in document.extra]
    if document.spans and not any(isinstance(span, Entity) for span in document.spans):
        for name in {*SPAN_FIELDS, *TAG_FIELDS}.intersection(document.extra):
            words = given_words(document.extra, document.text)
            if conflicting_field({name: document.extra[name]}, document.text, words, document.spans):
                names.append(name)
    return names


def renamed(fields: Record, names: Iterable[str]) -> dict[str, Any]:
    """The fields, with `original_` before these names."""
    new_names = {}
    for name in names:
        new_names[name] = f"original_{name}"
        while new_names[name] in fields:
            new_names[name] = f"original_{new_names[name]}"
    return {new_names.get(name, name): value for name, value in fields.items()}


def span_to_record(span: Span) -> dict[str, Any]:
    """A span as JSON. A prediction also has its text, and its score, rounded."""
    record: dict[str, Any] = {"start": span.start, "end": span.end, "label": span.label}
    if isinstance(span, Entity):
        record |= {"text": span.text, "score": round(span.score, SCORE_DIGITS)}
    return record


def write(documents: Iterable[Document], stream: TextIO) -> None:
    for document in documents:
        stream.write(json_line(to_record(document)) + "\n")


def _entity_record(span: Span, document: Document) -> dict[str, Any]:
    record = span_to_record(span)
    if isinstance(span, Entity):
        record["score"] = span.score
    fields = document.entity_fields.get(span.key)
    if not fields:
        return record
    if span_keys((*record, *fields)).mention:  # A reader would otherwise take that field for the mention.
        record["text"] = document.text[span.start : span.end]
    return record | renamed(fields, record.keys() & fields.keys())
