"""A record's fields as passages, each with how far a tagger is to be trusted on it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial

import regex

from globalpointer_ner.errors import DataError
from globalpointer_ner.io.text_field import text_column
from globalpointer_ner.redaction.edits import Edit
from globalpointer_ner.redaction.literals import is_literal, literal_fields
from globalpointer_ner.redaction.names import MIN_IDENTIFIER, Name
from globalpointer_ner.redaction.passages import Passage, read_passages
from globalpointer_ner.redaction.records import Field, FieldPath, Record
from globalpointer_ner.redaction.tokens import are_subwords, spell_start_of
from globalpointer_ner.redaction.words import UNSPACED, is_unspaced

_TOKEN_KEYS = ("tokens", "words")
_MENTION_KEYS = ("text", "mention", "word", "value")
_LABEL_KEYS = ("label", "labels", "type", "entity_group")
_PROSE = regex.compile(rf"(?:\p{{L}}\S*+\s++\P{{L}}*+){{3}}\p{{L}}|{UNSPACED}{{8}}")
_MAY_BE_NAME = regex.compile(r"\p{L}\S*+\s++\p{L}|\A\W*+[\p{Lu}\p{Lo}][\p{L}\p{M}'’.-]++\W*+\Z")
_TAG_PREFIX = regex.compile(r"\A[BIESLUM]-")
# Enough to tell prose from a code, and a bound on the time that takes.
_SAMPLED_CHARACTERS = 1_000


class Content(Enum):
    """What a passage holds, which decides who tags it. Found names are hidden in all kinds."""

    PROSE = auto()
    # Too short to give a model any context, so only its likely entities count.
    VALUE = auto()
    # Keys, ids, numbers, scripts and repeats of the text. Only rules tag these, as a model would raise false alarms.
    CODE = auto()
    # Not tagged at all.
    SEARCHED = auto()


@dataclass(frozen=True)
class Part:
    """A passage of a record, read from one field or from a list of tokens.

    Attributes:
        fields: Each with its number among the record's own, and its offset in the passage's source.
        holds_tokens: Whether it is the record's text again, cut into tokens.
        annotated: The name that the record's own annotation says this is.
    """

    passage: Passage
    content: Content
    fields: Sequence[tuple[int, int, Field]]
    holds_tokens: bool = False
    annotated: Name | None = None

    @property
    def is_nested(self) -> bool:
        _, _, field = self.fields[0]
        return len(field.path) > 1

    def field_edits(self, edit: Edit) -> Iterator[tuple[int, Field, Edit]]:
        """An edit of the passage's source, cut into one for each field that it touches."""
        first = bisect_right(self.fields, edit.start, key=lambda each: each[1]) - 1
        last = bisect_left(self.fields, edit.end, key=lambda each: each[1])
        for number, offset, field in self.fields[first:last]:
            start = max(edit.start - offset, 0)
            end = min(edit.end - offset, len(field.text))
            if start < end:
                yield number, field, Edit(start, end, edit.text)


def read_parts(record: Record, labels: Collection[str], text_field: str | None, text_only: bool) -> list[Part]:
    """The record's passages. If it has a text field, that comes first.

    Args:
        labels: The tagger's labels.
        text_only: Tag only the text field, if there is one.
    """
    fields = [(number, inner) for number, field in enumerate(record.fields) for inner in _expanded(field)]
    if any("input_ids" in field.path for _, field in fields):
        raise DataError("has `input_ids`, from which a tokenizer gets the text back", record.location, "Remove them.")
    main = _text_field([field for _, field in fields], text_field)
    parts = [] if main is None else _parts([fields.pop(main)], Content.PROSE)
    text = parts[0].passage.text if parts else ""
    annotated = _annotated_names([field for _, field in fields], labels, text)

    others = []
    for group in _lists(fields):
        listed = [field for _, field in group]
        is_annotation = any(field.path in annotated for field in listed)
        if not is_annotation and (content := _content_of_tokens(listed, text)):
            shown, *hidden = _parts(group, content)
            others += [replace(shown, holds_tokens=bool(text)), *hidden]
        else:
            for number, field in group:
                if _is_searched(field, labels) and field.text not in record.kept:
                    shown, *hidden = _parts([(number, field)], _content(field, text))
                    others += [replace(shown, annotated=annotated.get(field.path)), *hidden]
    return parts + [replace(part, content=Content.SEARCHED) if text_only and parts else part for part in others]


def _expanded(field: Field) -> Iterator[Field]:
    """The field, or the fields of the JSON or Python literal that it holds."""
    if field.kind != "string" or not field.path or not is_literal(field.text):
        yield field
        return
    for inner in literal_fields(field.text):
        yield from _expanded(replace(inner, path=field.path + inner.path, locate=partial(_locate, inner, field)))


def _locate(inner: Field, outer: Field, edit: Edit) -> Edit:
    return outer.locate(inner.locate(edit))


def _text_field(fields: Sequence[Field], name: str | None) -> int | None:
    strings = [index for index, field in enumerate(fields) if field.kind == "string" and len(field.path) <= 1]
    if strings and not fields[strings[0]].path:
        return strings[0]
    column = text_column([str(fields[index].path[0]) for index in strings], name)
    return None if column is None else strings[column]


def _lists(fields: Iterable[tuple[int, Field]]) -> Iterable[list[tuple[int, Field]]]:
    """The fields, grouped where their paths differ only in list positions."""
    groups: dict[object, list[tuple[int, Field]]] = defaultdict(list)
    for index, (number, field) in enumerate(fields):
        shape = tuple(step if isinstance(step, str) else None for step in field.path)
        groups[shape if field.kind == "string" and None in shape else index].append((number, field))
    return groups.values()


def _content_of_tokens(fields: Sequence[Field], text: str) -> Content | None:
    """How to tag a list of tokens, read as one text. None if the fields are not tokens."""
    strings = [field.text for field in fields]
    if len(strings) < 2:
        return None
    if spell_start_of(strings, text):
        return Content.CODE
    if _is_token_field(fields[0].path):
        return Content.PROSE
    return Content.VALUE if are_subwords(strings) else None


def _is_token_field(path: FieldPath) -> bool:
    keys = [step for step in path if isinstance(step, str)]
    keys = keys[:-1] if keys and keys[-1] in _MENTION_KEYS else keys
    return bool(keys) and keys[-1] in _TOKEN_KEYS


def _is_searched(field: Field, labels: Collection[str]) -> bool:
    """Not short numbers, nor the labels of an annotation: `PER` is not the Swedish name."""
    if field.kind == "number":
        return len(field.text) >= MIN_IDENTIFIER
    return bool(field.text) and _TAG_PREFIX.sub("", field.text) not in labels


def _content(field: Field, text: str) -> Content:
    if field.kind == "number" or field.text in text or (field.kind == "key" and " " not in field.text):
        return Content.CODE
    return _content_of(field.text)


def _content_of(text: str) -> Content:
    if _PROSE.search(text[:_SAMPLED_CHARACTERS]) or (len(text) > _SAMPLED_CHARACTERS and " " in text):
        return Content.PROSE
    return Content.VALUE if _MAY_BE_NAME.search(text[:_SAMPLED_CHARACTERS]) else Content.CODE


def _parts(fields: Sequence[tuple[int, Field]], content: Content) -> list[Part]:
    """The passages of fields that are read as one text."""
    pieces: list[str] = []
    placed = []
    offset = 0
    for number, field in fields:
        if pieces and not (is_unspaced(pieces[-1][-1:]) and is_unspaced(field.text)):
            pieces.append(" ")
            offset += 1
        placed.append((number, offset, field))
        pieces.append(field.text)
        offset += len(field.text)
    shown, *hidden = read_passages("".join(pieces))
    if content is Content.CODE and len(fields) == 1 and shown.text != pieces[0]:
        content = _content_of(shown.text)  # Markup made it look like code.
    contents = [Content.CODE if passage.is_code else _content_of(passage.text) for passage in hidden]
    return [Part(passage, own, placed) for passage, own in zip([shown, *hidden], [content, *contents], strict=True)]


def _annotated_names(fields: Sequence[Field], labels: Collection[str], text: str) -> dict[FieldPath, Name]:
    """The mentions that the record's own annotation gives a label, by their paths."""
    label_of: dict[FieldPath, str] = {}
    for field in fields:
        path = field.path[:-1] if field.path[-1:] == (0,) else field.path
        if len(path) > 1 and path[-1] in _LABEL_KEYS and field.text in labels:
            label_of[path[:-1]] = field.text
    return {
        field.path: Name(field.text, label_of[field.path[:-1]], 1.0)
        for field in fields
        if field.path[:-1] in label_of and field.path[-1] in _MENTION_KEYS and field.text in text
    }
