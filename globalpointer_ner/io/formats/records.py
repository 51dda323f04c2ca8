"""What the formats of JSON records share: finding fields and the text, and keeping the fields that are not read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.entities import Entities, checked_spans
from globalpointer_ner.io.reading import RawRecord, Reading
from globalpointer_ner.io.text_field import TEXT_FIELDS
from globalpointer_ner.io.words import CompactOffsets, Offsets, locate_words

# Our own names for a document's `complete`, `labels` and `group`. The plain ones often mean something else.
COMPLETE_FIELD = "entities_complete"
LABELS_FIELD = "annotated_labels"
GROUP_FIELD = "document_group"
_OTHER_GROUP_FIELDS = ("doc_id", "document_id")

Record = Mapping[str, Any]


def as_record(raw: RawRecord, reading: Reading) -> Record | Document:
    """A value as a record, which spaCy's pairs become. Only Python can give a string or a `Document`."""
    value = raw.value
    if isinstance(value, dict | Mapping):
        return value
    if isinstance(value, Document):
        return _checked(value, value.location or raw.location, reading)
    if isinstance(value, str) and reading.source.documents is not None:
        return Document(value, location=raw.location)
    if is_spacy_pair(value):
        if reading.labels:
            reading.say("spaCy's pairs of text and entities")
        return {**value[1], "text": value[0]}
    raise DataError(
        f"{value!r:.60} is not a record",
        raw.location,
        'A record looks like {"text": "..."}. If this file is plain text, set the option `format: text`.',
    )


def is_spacy_pair(value: Any) -> bool:
    return isinstance(value, list | tuple) and [type(part) for part in value] == [str, dict]


def lookup(value: Any, path: str) -> Any:
    """The field with this name, or else at this dotted path, or None. In a path, a number is a list's index."""
    if isinstance(value, dict) and "." not in path:
        return value.get(path)
    if isinstance(value, Mapping) and path in value:
        return value[path]
    first, dot, rest = path.partition(".")
    if isinstance(value, list | tuple) and first.isdecimal():
        inner = value[int(first)] if int(first) < len(value) else None
    else:
        inner = value.get(first) if isinstance(value, Mapping) else None
    return lookup(inner, rest) if dot and inner is not None else inner


def without(record: Record, paths: Sequence[str | None]) -> dict[str, Any]:
    """A copy of a record that lacks these fields or dotted paths, and any object that they leave empty."""
    rest = {name: value for name, value in record.items() if name not in paths}
    for path in paths if rest else ():
        first, dot, inner = (path or "").partition(".")
        if dot and path not in record and isinstance(rest.get(first), Mapping):
            rest[first] = without(rest[first], [inner])
            if not rest[first]:
                del rest[first]
    return rest


def find_text(record: Record, location: str, reading: Reading) -> tuple[str, str]:
    """The text's field, and the text. Where only text is wanted, a missing value is an empty one."""
    names = [reading.source.text_field] if reading.source.text_field else TEXT_FIELDS
    for name in names:
        if isinstance(text := lookup(record, name), str):
            return name, text
    for name in () if reading.labels else names:
        value = lookup(record, name)
        is_null = value is None or (isinstance(value, float) and math.isnan(value))
        if is_null and (name in record or name.partition(".")[0] in record):
            return name, ""
    name = names[0]
    if name in record:
        hint = "Give it a string, or name another field with the `text_field` option."
        raise DataError(f"the record's `{name}` is {record[name]!r:.60}", location, hint)
    strings = [key for key, value in record.items() if isinstance(value, str)]
    likely = max(strings, key=lambda key: len(record[key]), default="message.body")
    raise DataError(
        f"the record has no `{name}` string; its fields are {list(record)!r:.200}",
        location,
        f"Name the field that holds the text with the `text_field` option, as in `text_field: {likely}`.",
    )


def given_words(record: Record, text: str) -> Offsets | None:
    """The offsets of a record's own words, if it lists them and they spell its text."""
    words = record.get("tokens") or record.get("words")
    return locate_words(words, text) if isinstance(words, list) and all(isinstance(x, str) for x in words) else None


def implied_group(fields: Record) -> str | None:
    """The group that a record's own `doc_id` puts it in."""
    for name in _OTHER_GROUP_FIELDS:
        if fields.get(name) not in (None, ""):
            return str(fields[name])
    return None


def make_document(
    text: str,
    entities: Entities,
    record: Record,
    used: Sequence[str | None],
    location: str,
    reading: Reading,
    words: Offsets | None = None,
) -> Document:
    """A document that keeps the fields of `record` that were not `used`."""
    extra = without(record, used)
    name = extra.pop("id") if type(extra.get("id")) in (str, int) else None
    language = extra.pop("language") if isinstance(extra.get("language"), str) else None
    group = extra.pop(GROUP_FIELD, None)
    complete = extra.pop(COMPLETE_FIELD, True) is not False
    labels = _annotated_labels(extra.pop(LABELS_FIELD, None), location)
    return Document(
        text,
        entities.spans,
        id=None if name == "" else name,
        language=language or None,
        location=location,
        group=implied_group(extra) if group in (None, "") else str(group),
        extra=extra,
        labels=labels if reading.labels else None,
        complete=(complete and entities.complete) or not reading.labels,
        file=reading.name,
        words=CompactOffsets(words) if words else (),
        entity_fields=entities.fields,
    )


def objects(value: Any, location: str) -> list[Record]:
    """A field that must be a list of objects, or missing."""
    if value and not (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
        raise DataError(f"{value!r:.80} should be a list of objects", location, "Export the data again, as JSON.")
    return value or []


def _annotated_labels(value: Any, location: str) -> frozenset[str] | None:
    if value in (None, ""):
        return None
    if not isinstance(value, list) or not all(isinstance(label, str) for label in value):
        raise DataError(f"`{LABELS_FIELD}` is {value!r:.60}", location, 'It lists labels, as in ["PER", "LOC"].')
    return frozenset(value)


def _checked(document: Document, location: str, reading: Reading) -> Document:
    if not isinstance(document.text, str):
        raise DataError(f"the text is {document.text!r:.60}", location, "A document's text is a string.")
    if document.entities is None or not reading.labels:
        return replace(document, location=location)
    return replace(
        document, entities=checked_spans(reading, document.text, document.entities, location), location=location
    )
