"""Records with a text and a list of character spans: ours, spaCy's, CMeEE and CLUENER, and the core of others."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple, TextIO

from globalpointer_ner.documents import Document, Entity, Span
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.formats.json_values import json_line
from globalpointer_ner.io.formats.records import COMPLETE_FIELD, Record, find_text, make_document
from globalpointer_ner.io.formats.span_lists import as_items, has_labelled_places, is_list_of_spans, read_marks
from globalpointer_ner.io.reading import Habit, Reading
from globalpointer_ner.io.words import Offsets, locate_words

_SPAN_FIELDS = ("entities", "spans", "label", "labels", "annotations", "annotation", "ents")
_ABOUT_ENTITIES = re.compile(r"(^|[\W_])entit|(^|[\W_])ner($|[\W_])|spans?$|annotations?$|mentions$", re.IGNORECASE)
# What a model proposed is not what a person labelled.
_PROPOSED = re.compile(r"predict|suggest", re.IGNORECASE)


class Tool(NamedTuple):
    """Where an annotation tool keeps its spans, and how it counts them.

    Attributes:
        certain: The record surely came from it, so that an empty list there says that the text has no entities.
    """

    name: str = "records"
    fields: tuple[str, ...] = ()
    habit: Habit = None
    certain: bool = False


def fits(record: Record, reading: Reading) -> bool:
    return True


def read(record: Record, location: str, reading: Reading) -> Document | None:
    if record.get("status") == "Discarded" and "annotation" in record and reading.labels:  # Argilla 1.
        reading.findings.notice("discarded", location, "left out, as it was discarded")
        return None
    return read_spans(record, location, reading, Tool())


def read_spans(record: Record, location: str, reading: Reading, tool: Tool) -> Document:
    field, text = find_text(record, location, reading)
    holders = _holders(record, reading) if reading.labels else {}
    if not holders:
        if field != "text":
            reading.say(f"text in `{field}`")
        if reading.labels:
            _report_unread(record, field, location, reading)
        return make_document(text, None, record, [field, "entities"], location)
    items = {name: as_items(value, location) for name, value in holders.items()}
    holder = _choose(items, text, location, reading, tool)
    ours = holder == "entities" and holder not in tool.fields
    habit = tool.habit if holder in tool.fields else None
    if reading.source.format in ("cluener", "cmeee") or any(
        isinstance(x, dict) and "end_idx" in x for x in items[holder]
    ):
        habit = "inclusive"
    if not (ours and field == "text" and habit is None) and (items[holder] or tool.certain):
        reading.say(tool.name if holder in tool.fields else "records", f"text in `{field}`, spans in `{holder}`")
    marks = read_marks(items[holder], text, location)
    spans = reading.spans(text, marks, location, habit, _words(record, text) if marks else None)
    # Predictions keep their input's other fields, its gold among them.
    used = [holder] if ours else [name.partition(".")[0] for name in holders]
    return make_document(text, spans, record, [field, "entities", *used], location)


def to_record(document: Document) -> dict[str, Any]:
    """Our own JSON form."""
    record = {"id": document.id, "text": document.text, "language": document.language}
    known: dict[str, Any] = {name: value for name, value in record.items() if value is not None}
    if document.entities is not None:
        known["entities"] = [span_to_record(span) for span in document.entities]
        if not document.complete:
            known[COMPLETE_FIELD] = False
    return known | {name: value for name, value in document.extra.items() if name not in known}


def span_to_record(span: Span) -> dict[str, Any]:
    record: dict[str, Any] = {"start": span.start, "end": span.end, "label": span.label}
    return record | ({"text": span.text, "score": round(span.score, 4)} if isinstance(span, Entity) else {})


def write(documents: Iterable[Document], stream: TextIO) -> None:
    for document in documents:
        stream.write(json_line(to_record(document)) + "\n")


def _holders(record: Record, reading: Reading) -> dict[str, Any]:
    """The fields that hold spans. spaCy's span groups are named as in `spans.sc`."""
    wanted = reading.source.tags_field
    holders: dict[str, Any] = {}
    for name in (wanted, "spans") if wanted else _SPAN_FIELDS:
        value = record.get(name)
        if value is None:
            continue
        if name == "spans" and isinstance(value, dict) and not is_list_of_spans(value or None):
            holders |= {f"spans.{group}": spans for group, spans in value.items()}
        elif name in ("entities", "spans", wanted) or is_list_of_spans(value):
            holders[name] = value
    return {name: value for name, value in holders.items() if not wanted or name in (wanted, f"spans.{wanted}")}


def _choose(items: dict[str, list[Any]], text: str, location: str, reading: Reading, tool: Tool) -> str:
    """A tool hands back the fields that it was given, so a stale list may lie beside the corrected one."""
    stated = [name for name in items if items[name] or (tool.certain and name in tool.fields)]
    own = [name for name in stated if name in tool.fields]
    if own and reading.source.format == tool.name.lower():
        return own[0]
    if "entities" in items and "entities" not in tool.fields:
        predicted = all(isinstance(item, dict) and "score" in item for item in items["entities"])
        if not (own and tool.certain):
            return "entities"
        if predicted:
            message = f"the predictions in `entities` are read, not {tool.name}'s `{own[0]}`"
            reading.findings.warn("two lists", location, f"{message}; `tags_field: {own[0]}` reads those instead")
            return "entities"
    if len(stated) > 1:
        versions = {frozenset(repr(mark[:3]) for mark in read_marks(items[name], text, location)) for name in stated}
        if len(versions) > 1:
            names = " and ".join(f"`{name}`" for name in stated)
            raise DataError(
                f"{names} hold different spans", location, "Name the right one with the `tags_field` option."
            )
    return (own or stated or list(items))[0]


def _words(record: Record, text: str) -> Offsets | None:
    words = record.get("tokens") or record.get("words")
    return locate_words(words, text) if isinstance(words, list) and all(isinstance(x, str) for x in words) else None


def _report_unread(record: Record, text_field: str, location: str, reading: Reading) -> None:
    """A record that seems unlabelled may only be labelled in a way that is not known."""
    for name, value in record.items():
        if name == text_field or reading.source.tags_field or _PROPOSED.search(str(name)):
            continue
        if has_labelled_places(value):
            hint = (
                "If it lists the entities, name it with the `tags_field` option. Else name another, such as `entities`."
            )
            raise DataError(f"`{name}` seems to hold labelled spans: {value!r:.80}", location, hint)
        named = _ABOUT_ENTITIES.search(str(name)) or (name in _SPAN_FIELDS and isinstance(value, dict))
        if named and isinstance(value, str | list | dict) and value:
            reading.findings.warn("unread field", location, f"`{name}` has no offsets, and is not read: {value!r:.60}")
