"""What the formats of JSON records share: finding the text, and keeping the fields that are not understood."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.reading import Raw, Reading
from globalpointer_ner.io.tables import TEXT_FIELDS

COMPLETE_FIELD = "entities_complete"

Record = Mapping[str, Any]


def as_record(raw: Raw, reading: Reading) -> Record | Document:
    """spaCy's pairs become records. Only Python can give a string or a `Document`."""
    value, location = raw
    if isinstance(value, Mapping):
        return value
    if isinstance(value, Document):
        return _checked(value, value.location or location, reading)
    if isinstance(value, str) and reading.source.documents is not None:
        return Document(value, location=location)
    if isinstance(value, list | tuple) and len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], dict):
        if reading.labels:
            reading.say("spaCy's pairs of text and entities")
        return {**value[1], "text": value[0]}
    raise DataError(
        f"{value!r:.60} is not a record",
        location,
        'A record looks like {"text": "..."}. If this file is plain text, set the option `format: text`.',
    )


def first_of(record: Record, names: Sequence[str]) -> Any:
    for name in names:
        if (value := record.get(name)) is not None:
            return value
    return None


def find_text(record: Record, location: str, reading: Reading) -> tuple[str, str]:
    """The text's field, and the text. Where only text is wanted, a missing value is an empty one."""
    names = [reading.source.text_field] if reading.source.text_field else TEXT_FIELDS
    for name in names:
        if isinstance(record.get(name), str):
            return name, record[name]
    for name in () if reading.labels else names:
        if name in record and (record[name] is None or (isinstance(record[name], float) and math.isnan(record[name]))):
            return name, ""
    raise DataError(
        f"the record has no `{reading.source.text_field or 'text'}` string; its fields are {list(record)!r:.200}",
        location,
        "Name the field that holds the text with the `text_field` option.",
    )


def make_document(
    text: str, spans: tuple[Span, ...] | None, record: Record, used: Sequence[str | None], location: str
) -> Document:
    """A document that keeps the fields of `record` that were not `used`."""
    extra = {name: value for name, value in record.items() if name not in used}
    name = extra.pop("id") if type(extra.get("id")) in (str, int) else None
    language = extra.pop("language") if isinstance(extra.get("language"), str) else None
    complete = extra.pop(COMPLETE_FIELD, True) is not False or spans is None
    group = first_of(record, ("doc_id", "document_id"))
    group = None if group is None else str(group)
    return Document(text, spans, name, language, location, group, extra, complete=complete)


def objects(value: Any, location: str) -> list[Record]:
    if value and not (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
        raise DataError(f"{value!r:.80} should be a list of objects", location, "Export the data again, as JSON.")
    return value or []


def _checked(document: Document, location: str, reading: Reading) -> Document:
    if not isinstance(document.text, str):
        raise DataError(f"the text is {document.text!r:.60}", location, "A document's text is a string.")
    if document.entities is None or not reading.labels:
        return replace(document, location=location)
    return replace(document, entities=reading.exact(document.text, document.entities, location), location=location)
