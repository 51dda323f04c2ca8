"""Find a second field of a record that holds other entities than the one that is read."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from globalpointer_ner.documents import Span
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.formats.records import Record
from globalpointer_ner.io.formats.span_lists import as_items, is_list_of_spans, read_annotations
from globalpointer_ner.io.offsets import Annotation, from_words, typed
from globalpointer_ner.io.tags import are_tags, tags_to_spans
from globalpointer_ner.io.words import Offsets

# The fields that are searched for spans that count characters, and for tags or spans that count words, best first.
SPAN_FIELDS = ("entities", "spans", "label", "labels", "annotations", "annotation", "ents")
TAG_FIELDS = ("ner_tags", "tags", "labels", "ner", "label", "entity_mentions", "entities")

Keys = set[tuple[Any, Any, Any]]


def conflicting_field(record: Record, text: str, words: Offsets | None, spans: Iterable[Span]) -> str | None:
    """A field among the usual ones that gives other spans than these, however its offsets are counted."""
    expected = {span.key for span in spans}
    for name in dict.fromkeys((*SPAN_FIELDS, *TAG_FIELDS)):
        if record.get(name):
            readings = list(_readings(record[name], text, words))
            if readings and expected not in readings:
                return name
    return None


def conflict(names: Sequence[str], location: str) -> DataError:
    fields = " and ".join(f"`{name}`" for name in names)
    return DataError(f"{fields} hold different entities", location, "Name the right one with the `tags_field` option.")


def _readings(value: Any, text: str, words: Offsets | None) -> Iterator[Keys]:
    """The spans that a field could mean. There are none if it does not hold entities."""
    with suppress(DataError):
        if isinstance(value, list) and are_tags(value):
            if words and len(words) == len(value):
                yield {span.key for span in tags_to_spans(value, words, [""] * len(value))}
        elif is_list_of_spans(value):
            annotations = [typed(each, "") for each in read_annotations(as_items(value, ""), text, "")]
            if annotations and all(each.has_offsets for each in annotations):
                for shift in (0, 1):
                    yield {(each.start, each.end + shift, each.label) for each in annotations}
                for shift in (0, 1) if words else ():
                    with suppress(DataError):
                        yield {_in_characters(each, shift, words or []) for each in annotations}


def _in_characters(annotation: Annotation, shift: int, words: Offsets) -> tuple[int, int, str]:
    moved = from_words(Annotation(annotation.start, annotation.end + shift, annotation.label), words, "")
    return moved.start, moved.end, moved.label
