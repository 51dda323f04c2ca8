"""Records with a list of words, and either a tag for each or spans that count words (GENIA)."""

from typing import Any

from globalpointer_ner.data.formats.span_records import LABEL_FIELDS, Record, first_of, make_document
from globalpointer_ner.data.reading import Reading, whole_number
from globalpointer_ner.data.tags import Offsets, join_words, locate_words, parse_tag, tags_to_spans
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import DataError

_WORD_FIELDS = ("tokens", "words", "sentence", "text")
_TAG_FIELDS = ("ner_tags", "tags", "labels", "ner", "label", "entity_mentions", "entities")
_NESTED_TAG_FIELD = "nested_ner_tags"


def word_field(record: Record, reading: Reading) -> str | None:
    names = [reading.source.text_field] if reading.source.text_field else _WORD_FIELDS
    lists = (name for name in names if isinstance(record.get(name), list))
    return next((name for name in lists if all(isinstance(word, str) for word in record[name])), None)


def is_token_record(record: Record, reading: Reading) -> bool:
    """Beside a `text`, `entities` count characters and come first: predictions keep their input's words and tags."""
    if word_field(record, reading) is None:
        return False
    if not isinstance(record.get("text"), str):
        return True
    return _tag_field(record, reading) is not None and bool(reading.source.tags_field or "entities" not in record)


def read_token_record(record: Record, location: str, reading: Reading) -> Document:
    words_at, tags_at = word_field(record, reading), _tag_field(record, reading)
    if words_at is None:
        raise DataError("the record has no list of words", location, "Name it with the `text_field` option.")
    words, text = record[words_at], record.get("text")
    if not isinstance(text, str) or (offsets := locate_words(words, text)) is None:
        text, offsets = join_words(words)
    if tags_at is None or not reading.labels:
        return make_document(text, None, record, ["text", "entities"], location)
    fields = [tags_at, *([_NESTED_TAG_FIELD] if isinstance(record.get(_NESTED_TAG_FIELD), list) else [])]
    spans = [span for field in fields for span in _spans(record[field], field, offsets, location, reading)]
    return make_document(text, reading.tidy(text, spans, location), record, ["text", words_at, *fields], location)


def _tag_field(record: Record, reading: Reading) -> str | None:
    names = [reading.source.tags_field] if reading.source.tags_field else _TAG_FIELDS
    return next((name for name in names if isinstance(record.get(name), list)), None)


def _spans(values: list[Any], field: str, offsets: Offsets, location: str, reading: Reading) -> list[Span]:
    if all(isinstance(value, dict | list) for value in values) and (values or field not in ("ner_tags", "tags")):
        return [_word_span(value, offsets, location, reading) for value in values]
    if len(values) != len(offsets):
        raise DataError(f"{len(offsets)} words, but {len(values)} tags in `{field}`", location, "Give each word a tag.")
    tags = [_tag_name(value, location, reading) for value in values]
    bare = not any(parse_tag(tag) for tag in reading.source.tag_names or tags if tag != "O")
    return tags_to_spans(tags, offsets, [location] * len(tags), bare)


def _tag_name(value: Any, location: str, reading: Reading) -> str:
    names = reading.source.tag_names
    if str(value) in reading.source.rename_tags or isinstance(value, str):
        return reading.source.rename_tags.get(str(value), value)
    if type(value) is int and value < 0:
        hint = f"`datasets` marks unlabelled words so. Use a labelled split, or set `rename_tags: {{{value}: O}}`."
        raise DataError(f"a tag is {value}", location, hint)
    if type(value) is not int or not names or value >= len(names):
        hint = "List the tags' names in order with the `tag_names` option: [O, B-PER, I-PER, ...]."
        raise DataError(f"the tag {value!r:.40} has no name", location, hint)
    return reading.source.rename_tags.get(names[value], names[value])


def _word_span(value: Any, offsets: Offsets, location: str, reading: Reading) -> Span:
    if isinstance(value, dict):
        value = [value.get("start"), value.get("end"), first_of(value, LABEL_FIELDS)]
    if len(value) != 3 or not isinstance(value[2], str) or not value[2].strip():
        raise DataError(f"{value!r:.80} is not a span", location, "A span has a start, an end and a label.")
    start = whole_number(value[0], location)
    stop = whole_number(value[1], location) + (reading.source.offsets == "inclusive")
    if not 0 <= start < stop <= len(offsets):
        hint = "`end` is one past the last word. If it is the last word, set the option `offsets: inclusive`."
        raise DataError(f"{value[2]} words {start}:{stop} do not fit a text of {len(offsets)} words", location, hint)
    return Span(offsets[start][0], offsets[stop - 1][1], value[2])
