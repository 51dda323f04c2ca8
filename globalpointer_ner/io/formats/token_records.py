"""Records with a list of words, and either a tag for each or spans that count words (GENIA, GLiNER)."""

from dataclasses import replace
from typing import Any

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.entities import (
    UNLABELLED,
    Entities,
    entities_from_checked,
    entities_from_tags,
    typed_annotation,
)
from globalpointer_ner.io.formats.conflicts import TAG_FIELDS, conflict, conflicting_field
from globalpointer_ner.io.formats.records import Record, lookup, make_document, without
from globalpointer_ner.io.formats.span_lists import as_items, has_labelled_spans, is_list_of_spans, read_annotations
from globalpointer_ner.io.offsets import Annotation, from_words
from globalpointer_ner.io.reading import NO_FIELD, SCHEME, Reading
from globalpointer_ner.io.tags import are_tags, parse_tag
from globalpointer_ner.io.text_field import TEXT_FIELDS
from globalpointer_ner.io.word_pieces import join_pieces
from globalpointer_ner.io.words import Offsets, join_words, locate_words

_GLINER_WORDS = "tokenized_text"
WORD_FIELDS = ("tokens", "words", "sentence", "text", _GLINER_WORDS)
_NESTED_TAG_FIELD = "nested_ner_tags"


def fits(record: Record, reading: Reading) -> bool:
    """Beside a `text`, `entities` count characters and come first: predictions keep their input's words and tags."""
    text_field = _text_field(record, reading)
    if text_field == "text" and "entities" in record and reading.source.tags_field in (None, "entities"):
        return False
    word_field = _word_field(record, reading)
    if word_field is None:
        return text_field == "text" and reading.labels and _tags_of_text(record, reading) is not None
    if text_field and record[text_field].strip() and not lookup(record, word_field):
        return False  # Presidio leaves the words of a text empty until it has cut them.
    return text_field is None or _tag_field(record, reading) is not None


def read(record: Record, location: str, reading: Reading) -> Document:
    text_field = _text_field(record, reading)
    text = record[text_field] if text_field else None
    word_field = _word_field(record, reading)
    if word_field:
        words = lookup(record, word_field)
        tag_field = _tag_field(record, reading)
    elif text is not None and (tag_field := _tags_of_text(record, reading)):
        word_field = "text"
        words = text.split()
        record = {**record, tag_field: _as_list(lookup(record, tag_field))}
    else:
        raise DataError("the record has no list of words", location, "Name it with the `text_field` option.")
    offsets = None if text is None else locate_words(words, text)
    if text is not None and not reading.labels:
        return make_document(text, UNLABELLED, record, [text_field, "entities"], location, reading, offsets)
    reading.say("GLiNER" if word_field == _GLINER_WORDS else "records", f"words in `{word_field}`")
    fields = [
        name for name in (tag_field, _NESTED_TAG_FIELD) if tag_field and name and lookup(record, name) is not None
    ]
    tagged = bool(tag_field) and _holds_tags(record, fields[0])
    columns = [_tags(record, name, len(words), location) for name in fields if tagged and reading.labels]
    if text is None or offsets is None:
        if text is not None:
            reading.findings.notice("text field", location, "the words do not spell `text`, so they are used")
        if tagged or not fields:
            words, firsts = join_pieces(words, location, reading.findings)
            columns = [[tags[index] for index in firsts] for tags in columns]
        text, offsets = join_words(words)
    if not fields or not reading.labels:
        if reading.labels and not reading.source.tags_field:
            _refuse_unread(record, word_field, location)
        return make_document(text, UNLABELLED, record, ["text", text_field, "entities"], location, reading, offsets)
    if tagged:
        reading.say(*(f"{SCHEME} tags in `{name}`" for name in fields))
        columns = [[reading.tag_name(tag, location) for tag in tags] for tags in columns]
        bare = not any(parse_tag(tag) for tag in reading.source.tag_names or columns[0] if tag != "O")
        entities = entities_from_tags(reading, text, columns, offsets, [location] * len(offsets), bare)
    else:
        inclusive = word_field == _GLINER_WORDS or reading.source.format == "gliner"
        entities = _word_spans(record, fields[0], text, offsets, inclusive, location, reading)
    used = ["text", text_field, word_field, *fields]
    other = conflicting_field(without(record, used), text, offsets, entities.spans or ())
    if other and not reading.source.tags_field:
        raise conflict([fields[0], other], location)
    return make_document(text, entities, record, used, location, reading, offsets)


def _text_field(record: Record, reading: Reading) -> str | None:
    """The field that has the text beside the words: `text`, or one of the usual names that the words spell."""
    if isinstance(record.get("text"), str):
        return "text"
    word_field = _word_field(record, reading)
    if word_field is None:
        return None
    words = lookup(record, word_field)
    for name in TEXT_FIELDS:
        if isinstance(record.get(name), str) and (not words or locate_words(words, record[name])):
            return name
    return None


def _word_field(record: Record, reading: Reading) -> str | None:
    for name in [reading.source.text_field] if reading.source.text_field else WORD_FIELDS:
        words = lookup(record, name)
        if isinstance(words, list) and all(isinstance(word, str) for word in words):
            return name
    return None


def _tag_field(record: Record, reading: Reading) -> str | None:
    for name in [reading.source.tags_field] if reading.source.tags_field else TAG_FIELDS:
        value = lookup(record, name)
        if isinstance(value, list) or (value and is_list_of_spans(value)):
            return name
    return None


def _holds_tags(record: Record, field: str) -> bool:
    values = lookup(record, field)
    return not is_list_of_spans(values) or (not values and field in ("ner_tags", "tags"))


def _as_list(value: Any) -> list[Any]:
    return value.replace(",", " ").split() if isinstance(value, str) else value if isinstance(value, list) else []


def _tags_of_text(record: Record, reading: Reading) -> str | None:
    """The field with a tag for each word of a text whose words are set apart by spaces."""
    for name in [reading.source.tags_field] if reading.source.tags_field else TAG_FIELDS:
        tags = _as_list(lookup(record, name))
        whole = bool(tags) and all(isinstance(tag, str) and (tag == "O" or tag[:2] == "B-") for tag in tags)
        if are_tags(tags) or (whole and len(str(record["text"]).split()) == 1):
            return name
    return None


def _refuse_unread(record: Record, word_field: str, location: str) -> None:
    for name, value in record.items():
        per_word = isinstance(value, list) and len(value) == len(lookup(record, word_field)) and name != word_field
        numbered = per_word and value and type(value[0]) is int and any(x in str(name) for x in ("tag", "label", "ner"))
        if (per_word and are_tags(value)) or (numbered and "pos" not in name) or has_labelled_spans(value):
            hint = f"If it holds the entities, set the option `tags_field: {name}`. Else set `tags_field: {NO_FIELD}`."
            raise DataError(f"`{name}` seems to hold labels: {value!r:.80}", location, hint)


def _tags(record: Record, field: str, word_count: int, location: str) -> list[Any]:
    values = _as_list(lookup(record, field))
    if len(values) != word_count:
        raise DataError(f"{word_count} words, but {len(values)} tags in `{field}`", location, "Give each word a tag.")
    return values


def _word_spans(
    record: Record, field: str, text: str, words: Offsets, inclusive: bool, location: str, reading: Reading
) -> Entities:
    option = reading.source.offsets
    inclusive = option == "inclusive" or (inclusive and option != "exclusive")
    given = read_annotations(as_items(lookup(record, field), location), text, location, reading.source.span_fields)
    annotations = [typed_annotation(reading, each, location) for each in given]
    placed = [each for each in annotations if each.has_offsets]
    reading.say(f"spans in `{field}` count words{', and their ends are inclusive' * inclusive}")
    if not option and _text_field(record, reading) and " " in text and _fit_as_characters(placed, words):
        hint = "If they count characters, set the option `format: spacy`. If they count words, set `offsets: words`."
        raise DataError(f"the spans in `{field}` could count characters as well as words", location, hint)
    placed = [from_words(replace(each, end=each.end + inclusive), words, location) for each in placed]
    for each in placed:
        _compare_mention(each, text, location, reading)
    return entities_from_checked(
        reading, text, placed + [each for each in annotations if not each.has_offsets], location
    )


def _compare_mention(annotation: Annotation, text: str, location: str, reading: Reading) -> None:
    """Compare without spaces, which the words do not keep."""
    selected = text[annotation.start : annotation.end]
    mention = "".join((annotation.mention or selected).split())
    if mention == "".join(selected.split()):
        return
    message = f"{annotation.label} selects {selected!r:.60}, not {annotation.mention!r:.60}"
    if mention.startswith("".join(selected.split())) and not reading.source.offsets:
        hint = "`end` looks inclusive. Set the option `offsets: inclusive`, or `exclusive` if they are right."
        raise DataError(message, location, hint)
    reading.findings.warn("other mention", location, message)


def _fit_as_characters(annotations: list[Annotation], words: Offsets) -> bool:
    starts = {start for start, _ in words}
    ends = {end for _, end in words}
    aligned = all(each.start in starts and each.end in ends for each in annotations)
    return aligned and any(each.end > 1 for each in annotations)
