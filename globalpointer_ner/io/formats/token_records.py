"""Records with a list of words, and either a tag for each or spans that count words (GENIA, GLiNER)."""

from typing import Any

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.formats.records import Record, make_document
from globalpointer_ner.io.formats.span_lists import as_items, has_labelled_places, is_list_of_spans, read_marks
from globalpointer_ner.io.offsets import Mark, from_words, typed
from globalpointer_ner.io.reading import SCHEME, Reading
from globalpointer_ner.io.tags import parse_tag
from globalpointer_ner.io.words import Offsets, join_words, locate_words

TAG_FIELDS = ("ner_tags", "tags", "labels", "ner", "label", "entity_mentions", "entities")
_GLINER_WORDS = "tokenized_text"
_WORD_FIELDS = ("tokens", "words", "sentence", "text", _GLINER_WORDS)
_NESTED_TAG_FIELD = "nested_ner_tags"


def fits(record: Record, reading: Reading) -> bool:
    """Beside a `text`, `entities` count characters and come first: predictions keep their input's words and tags."""
    has_text = isinstance(record.get("text"), str)
    if has_text and "entities" in record and reading.source.tags_field in (None, "entities"):
        return False
    if _word_field(record, reading) is None:
        return has_text and reading.labels and _tags_of_text(record, reading) is not None
    return not has_text or _tag_field(record, reading) is not None


def read(record: Record, location: str, reading: Reading) -> Document:
    words_at, text = _word_field(record, reading), record.get("text")
    if words_at is None:
        field = _tags_of_text(record, reading) if isinstance(text, str) else None
        if field is None:
            raise DataError("the record has no list of words", location, "Name it with the `text_field` option.")
        record, words, words_at = {**record, field: _as_list(record[field])}, str(text).split(), "text"
    else:
        words, field = record[words_at], _tag_field(record, reading)
    if isinstance(text, str) and not reading.labels:
        return make_document(text, None, record, ["text", "entities"], location)
    offsets = locate_words(words, text) if isinstance(text, str) else None
    if not isinstance(text, str) or offsets is None:
        if isinstance(text, str):
            reading.findings.notice("text field", location, "the words do not spell `text`, so they are used")
        text, offsets = join_words(words)
    reading.say("GLiNER" if words_at == _GLINER_WORDS else "records", f"words in `{words_at}`")
    if field is None or not reading.labels:
        if reading.labels:
            _refuse_unread(record, words_at, location, reading)
        return make_document(text, None, record, ["text", "entities"], location)
    fields = [field, *([_NESTED_TAG_FIELD] if isinstance(record.get(_NESTED_TAG_FIELD), list) else [])]
    spans = []
    for name in fields:
        values = record[name]
        if is_list_of_spans(values) and (values or name not in ("ner_tags", "tags")):
            inclusive = words_at == _GLINER_WORDS or reading.source.format == "gliner"
            spans += _word_spans(record, name, text, offsets, inclusive, location, reading)
        else:
            spans += _tagged(values, name, offsets, location, reading)
    return make_document(text, reading.tidy(text, spans, location), record, ["text", words_at, *fields], location)


def _word_field(record: Record, reading: Reading) -> str | None:
    names = [reading.source.text_field] if reading.source.text_field else _WORD_FIELDS
    lists = (name for name in names if isinstance(record.get(name), list))
    return next((name for name in lists if all(isinstance(word, str) for word in record[name])), None)


def _tag_field(record: Record, reading: Reading) -> str | None:
    names = [reading.source.tags_field] if reading.source.tags_field else TAG_FIELDS
    return next(
        (n for n in names if isinstance(record.get(n), list) or (record.get(n) and is_list_of_spans(record[n]))), None
    )


def _as_list(value: Any) -> list[Any]:
    return value.replace(",", " ").split() if isinstance(value, str) else value if isinstance(value, list) else []


def _are_tags(values: list[Any]) -> bool:
    """Not the classes of a whole text, such as `O` or `e-mail`."""
    strings = bool(values) and all(isinstance(value, str) for value in values)
    return strings and len(values) > 1 and ("O" in values or all(value[:2] in ("B-", "I-") for value in values))


def _tags_of_text(record: Record, reading: Reading) -> str | None:
    """The field with a tag for each word of a text whose words are set apart by spaces."""
    for name in [reading.source.tags_field] if reading.source.tags_field else TAG_FIELDS:
        if name in record:
            tags = _as_list(record[name])
            whole = bool(tags) and all(isinstance(tag, str) and (tag == "O" or tag[:2] == "B-") for tag in tags)
            if _are_tags(tags) or (whole and len(str(record["text"]).split()) == 1):
                return name
    return None


def _refuse_unread(record: Record, words_at: str, location: str, reading: Reading) -> None:
    for name, value in () if reading.source.tags_field else record.items():
        per_word = isinstance(value, list) and len(value) == len(record[words_at]) and name != words_at
        numbered = per_word and value and type(value[0]) is int and any(x in str(name) for x in ("tag", "label", "ner"))
        if (per_word and _are_tags(value)) or (numbered and "pos" not in name) or has_labelled_places(value):
            hint = "If it holds the entities, name it with the `tags_field` option. Else name another, such as `tags`."
            raise DataError(f"`{name}` seems to hold labels: {value!r:.80}", location, hint)


def _tagged(values: list[Any], field: str, offsets: Offsets, location: str, reading: Reading) -> list[Span]:
    if len(values) != len(offsets):
        raise DataError(f"{len(offsets)} words, but {len(values)} tags in `{field}`", location, "Give each word a tag.")
    reading.say(f"{SCHEME} tags in `{field}`")
    tags = [reading.tag_name(value, location) for value in values]
    bare = not any(parse_tag(tag) for tag in reading.source.tag_names or tags if tag != "O")
    return reading.tagged(tags, offsets, [location] * len(tags), bare)


def _word_spans(
    record: Record, field: str, text: str, words: Offsets, inclusive: bool, location: str, reading: Reading
) -> list[Span]:
    named = reading.source.offsets
    inclusive = named == "inclusive" or (inclusive and named != "exclusive")
    reading.say(f"spans in `{field}` count words{', and their ends are inclusive' * inclusive}")
    marks = [
        typed(
            mark._replace(label=reading.tag_name(mark.label, location)) if type(mark.label) is int else mark, location
        )
        for mark in read_marks(as_items(record[field], location), text, location)
    ]
    if not named and isinstance(record.get("text"), str) and " " in text and _fit_as_characters(marks, words):
        hint = "If they count characters, set the option `format: spacy`. If they count words, set `offsets: words`."
        raise DataError(f"the spans in `{field}` could count characters as well as words", location, hint)
    spans = []
    for mark in marks:
        mark = from_words(mark._replace(end=mark.end + inclusive), words, location)
        mention = text[mark.start : mark.end]
        if mark.mention is not None and "".join(mark.mention.split()) != "".join(mention.split()):
            if "".join(mark.mention.split()).startswith("".join(mention.split())) and not named:
                hint = "`end` looks inclusive. Set the option `offsets: inclusive`, or `exclusive` if they are right."
                raise DataError(f"{mark.label} selects {mention!r:.60}, not {mark.mention!r:.60}", location, hint)
            message = f"{mark.label} selects {mention!r:.60}, but its mention is {mark.mention!r:.60}"
            reading.findings.warn("other mention", location, message)
        spans.append(Span(mark.start, mark.end, mark.label))
    return spans


def _fit_as_characters(marks: list[Mark], words: Offsets) -> bool:
    starts, ends = {start for start, _ in words}, {end for _, end in words}
    return any(mark.end > 1 for mark in marks) and all(mark.start in starts and mark.end in ends for mark in marks)
