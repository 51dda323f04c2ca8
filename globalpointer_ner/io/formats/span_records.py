"""Records with a text and a list of character spans: ours, spaCy's, CMeEE and CLUENER, and the core of others."""

import re
from dataclasses import dataclass
from typing import Any

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.entities import UNLABELLED, entities_from_annotations
from globalpointer_ner.io.formats.conflicts import SPAN_FIELDS, conflict, conflicting_field
from globalpointer_ner.io.formats.records import (
    Record,
    find_text,
    given_words,
    lookup,
    make_document,
)
from globalpointer_ner.io.formats.span_lists import (
    INCLUSIVE_ENDS,
    as_items,
    has_labelled_spans,
    is_list_of_spans,
    nested_lists,
    read_annotations,
)
from globalpointer_ner.io.offset_conventions import Convention
from globalpointer_ner.io.reading import NO_FIELD, Reading

# Under this name spaCy keeps the spans that are known to be wrong.
INCORRECT_SPANS = "incorrect_spans"
_ABOUT_ENTITIES = re.compile(r"(^|[\W_])entit|(^|[\W_])ner($|[\W_])|spans?$|annotations?$|mentions$", re.IGNORECASE)
# What a model proposed is not what a person labelled.
_NOT_LABELS = re.compile(r"predict|suggest|^original_", re.IGNORECASE)


@dataclass(frozen=True)
class Tool:
    """Where an annotation tool keeps its spans, and how it counts them.

    Attributes:
        certain: The record surely came from it, so that an empty list there says that the text has no entities.
    """

    name: str = "records"
    fields: tuple[str, ...] = ()
    convention: Convention = None
    certain: bool = False


def fits(record: Record, reading: Reading) -> bool:
    return True


def read(record: Record, location: str, reading: Reading) -> Document | None:
    if record.get("status") == "Discarded" and "annotation" in record and reading.labels:  # Argilla 1.
        reading.findings.notice("discarded", location, "left out, as it was discarded")
        return None
    return read_spans(record, location, reading, Tool())


def read_spans(record: Record, location: str, reading: Reading, tool: Tool) -> Document:
    """The document of a record whose spans count characters."""
    text_field, text = find_text(record, location, reading)
    words = given_words(record, text)
    lists = _span_lists(record, location, reading) if reading.labels else {}
    if not lists:
        if text_field != "text":
            reading.say(f"text in `{text_field}`")
        if reading.labels and not reading.source.tags_field:
            _report_unread(record, text_field, location, reading)
        return make_document(text, UNLABELLED, record, [text_field, "entities"], location, reading, words)
    field = _choose(lists, text, location, reading, tool)
    items = lists[field]
    ours = field == "entities" and field not in tool.fields
    convention = tool.convention if field in tool.fields else None
    has_inclusive_end = any(isinstance(item, dict) and not INCLUSIVE_ENDS.isdisjoint(item) for item in items)
    if has_inclusive_end or reading.source.format in ("cluener", "cmeee"):
        convention = "inclusive"
    if not (ours and text_field == "text" and convention is None) and (items or tool.certain):
        reading.say(tool.name if field in tool.fields else "records", f"text in `{text_field}`, spans in `{field}`")
    annotations = read_annotations(items, text, location, reading.source.span_fields)
    entities = entities_from_annotations(reading, text, annotations, location, convention, words)
    # Predictions keep their input's other fields, its gold among them.
    used = [text_field, "entities", *([] if ours else lists)]
    document = make_document(text, entities, record, used, location, reading, words)
    may_conflict = document.extra and not (reading.source.tags_field or tool.certain or reading.conflict)
    if may_conflict and (other := conflicting_field(document.extra, text, words, document.spans)):
        reading.conflict = conflict([field, other], location)
    return document


def _span_lists(record: Record, location: str, reading: Reading) -> dict[str, list[Any]]:
    """The fields that hold spans, by their paths. spaCy's span groups are named as in `spans.sc`."""
    wanted = reading.source.tags_field
    found: dict[str, Any] = {}
    for name in (wanted, "spans") if wanted else SPAN_FIELDS:
        value = lookup(record, name) if wanted else record.get(name)
        if value is None:
            continue
        inner = nested_lists(value, name, reading.source.span_fields) if isinstance(value, dict) else {}
        if name == "spans" and isinstance(value, dict) and not is_list_of_spans(value or None):
            groups = [group for group in value if wanted == name or reading.wants(group)]
            found |= {f"spans.{group}": value[group] for group in groups if group != INCORRECT_SPANS or wanted == group}
        elif wanted not in (None, name):
            continue
        elif inner and (name == wanted or list(inner) == [f"{name}.entities"]):
            found |= inner
        elif name in ("entities", "spans", wanted) or is_list_of_spans(value):
            found[name] = value
    return {name: as_items(value, location) for name, value in found.items()}


def _choose(lists: dict[str, list[Any]], text: str, location: str, reading: Reading, tool: Tool) -> str:
    """The field to read. A tool hands back the fields that it was given, so a stale list may lie beside its own."""
    stated = [name for name in lists if lists[name] or (tool.certain and name in tool.fields)]
    own = [name for name in stated if name in tool.fields]
    if own and reading.source.format == tool.name.lower():
        return own[0]
    if "entities" in lists and "entities" not in tool.fields:
        if not (own and tool.certain):
            return "entities"
        if all(isinstance(item, dict) and "score" in item for item in lists["entities"]):
            message = f"the predictions in `entities` are read, not {tool.name}'s `{own[0]}`"
            reading.findings.warn("two lists", location, f"{message}; `tags_field: {own[0]}` reads those instead")
            return "entities"
    if len(stated) > 1 and len({_summary(lists[name], text, location, reading) for name in stated}) > 1:
        raise conflict(stated, location)
    if not stated:
        return next(iter(lists))
    field = (own or stated)[0]
    # One field holds a file's entities: where it is empty, another must not take its place.
    if reading.span_field in lists and reading.span_field not in stated:
        raise conflict([reading.span_field, field], location)
    reading.span_field = field
    return field


def _summary(items: list[Any], text: str, location: str, reading: Reading) -> frozenset[str]:
    annotations = read_annotations(items, text, location, reading.source.span_fields)
    return frozenset(repr((each.start, each.end, each.label)) for each in annotations)


def _report_unread(record: Record, text_field: str, location: str, reading: Reading) -> None:
    """Refuse a record that seems unlabelled only because it is labelled in a way that is not known."""
    for name, value in record.items():
        if name == text_field or _NOT_LABELS.search(str(name)):
            continue
        if name == "spans" and isinstance(value, dict) and set(value) <= {INCORRECT_SPANS}:
            continue
        if has_labelled_spans(value):
            hint = f"If it lists the entities, set the option `tags_field: {name}`. Else set `tags_field: {NO_FIELD}`."
            raise DataError(f"`{name}` seems to hold labelled spans: {value!r:.80}", location, hint)
        named = _ABOUT_ENTITIES.search(str(name)) or (name in SPAN_FIELDS and isinstance(value, dict))
        if named and isinstance(value, str | list | dict) and value:
            message = f"`{name}` is not read: {value!r:.60}. If it lists mentions, set the option `tags_field: {name}`"
            reading.findings.warn("unread field", location, message)
