"""Read a record's list of spans, under the names and in the shapes that tools give it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from globalpointer_ner.config.source import SpanFields
from globalpointer_ner.errors import DataError, suggest
from globalpointer_ner.io.formats.records import lookup, without
from globalpointer_ner.io.offsets import Annotation, whole_number

# The names of a span's parts, best first. Case and punctuation do not count: `start_pos` stands for `startPos` too.
_ALIASES = {
    "start": "start start_offset start_idx begin start_char begin_offset start_pos start_position start_index "
    "start_char_index char_start offset",
    "end": "end end_offset end_idx end_char end_pos end_position end_index end_char_index char_end stop",
    "length": "length len",
    "label": "label type entity_type labels tag entity_group entity_label category tag_name label_name entity_name "
    "display_name class extraction_class entity",
    "mention": "text mention entity entity_value entity_text entity_mention mention_text extraction_text",
    # These hold the mention as often as something else, such as an id or a normal form.
    "maybe_mention": "name word value surface span phrase entity_name",
    "pair": "span offset offsets position location range indices",
}
# CMeEE's and LUIS's ends are a span's last character.
INCLUSIVE_ENDS = frozenset({"end_idx", "endPos", "EndPos", "endCharIndex"})
_OWN_KEYS = frozenset({"start", "end", "label", "text", "score"})
# LUIS lists the entities within an entity under this key.
_INNER_SPANS = "children"
_NEAR_CHARACTERS = 100
_MAX_DEPTH = 4


@dataclass(frozen=True)
class SpanKeys:
    """Which key holds each part of a span. A `pair` is a start and an end in one list."""

    start: str | None = None
    end: str | None = None
    length: str | None = None
    label: str | None = None
    mention: str | None = None
    maybe_mention: str | None = None
    pair: str | None = None


@lru_cache(maxsize=256)
def span_keys(keys: tuple[Any, ...], named: SpanFields | None = None) -> SpanKeys:
    """The parts of a span among these keys: those that are `named`, and the others by their usual names."""
    given = named.model_dump(exclude_none=True) if named else {}
    if "text" in given:
        given["mention"] = given.pop("text")
    free = {_plain(key): key for key in reversed(keys) if isinstance(key, str) and key not in given.values()}
    found: dict[str, str | None] = {}
    for part, aliases in _ALIASES.items():
        matches = (free[alias] for alias in map(_plain, aliases.split()) if alias in free)
        found[part] = next((key for key in matches if key != found.get("label")), None)
    return SpanKeys(**found | given)


def is_list_of_spans(value: Any) -> bool:
    """Whether a field has the shape of one. `label` may just as well be a text's class."""
    if isinstance(value, dict):
        return _is_columns(value) or all(isinstance(mentions, dict) for mentions in value.values())
    return isinstance(value, list | tuple) and (not value or any(isinstance(x, dict | list | tuple) for x in value))


def has_offsets(value: Any, named: SpanFields | None = None) -> bool:
    """Whether a value is one span, with whole numbers for its place."""
    if isinstance(value, list | tuple):
        return len(value) in (3, 4) and [type(part) for part in value[:3]] == [int, int, str]
    return isinstance(value, dict) and type(_offsets(value, _keys(value, named))[0]) is int


def has_labelled_spans(value: Any, depth: int = _MAX_DEPTH) -> bool:
    """Whether a field of any shape has offsets and a label somewhere in it."""
    if isinstance(value, list | tuple):
        return has_offsets(value) or (depth > 0 and any(has_labelled_spans(part, depth - 1) for part in value[:3]))
    if not isinstance(value, dict):
        return False
    labelled = any(re.search("label|type|tag|entity|category", str(name), re.IGNORECASE) for name in value)
    if labelled and any(map(has_offsets, _flattened(value, None))):
        return True
    return depth > 0 and any(has_labelled_spans(part, depth - 1) for part in value.values())


def nested_lists(value: Mapping[str, Any], path: str, named: SpanFields | None, depth: int = 3) -> dict[str, Any]:
    """The lists of spans within an object, by their dotted paths. An empty one counts if it is called `entities`."""
    found = {}
    for name, inner in value.items():
        if isinstance(inner, list) and (name == "entities" or (inner and has_offsets(inner[0], named))):
            found[f"{path}.{name}"] = inner
        elif isinstance(inner, dict) and depth:
            found |= nested_lists(inner, f"{path}.{name}", named, depth - 1)
    return found


def as_items(value: Any, location: str) -> list[Any]:
    """A field's spans as a list. They may come as columns, grouped by label, or as JSON within a string."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, dict) and _is_columns(value):
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    if isinstance(value, dict):
        return [item for label, mentions in value.items() for item in _of_label(label, mentions, location)]
    if not isinstance(value, list | tuple):
        raise _not_a_span(value, location)
    return list(value)


def read_annotations(
    items: Iterable[Any], text: str, location: str, named: SpanFields | None = None
) -> list[Annotation]:
    """The annotations that a list's items stand for, not yet checked against the text."""
    annotations = []
    for item in items:
        if isinstance(item, list | tuple):
            annotations.append(_from_list(item, text, location))
        elif not isinstance(item, dict):
            raise _not_a_span(item, location)
        elif named is None and _is_in_own_form(item):
            annotations.append(
                Annotation(item["start"], item["end"], item["label"], item.get("text"), item.get("score"))
            )
        elif len(item) == 1 and _keys(item, named) == SpanKeys() and isinstance(next(iter(item.values())), str):
            annotations.append(_from_list(next(iter(item.items())), text, location))  # {"Oslo": "LOC"}
        else:
            for part in _flattened(item, named):
                _refuse_missing_fields(part, named, location)
                inner = part.get(_INNER_SPANS)
                if isinstance(inner, list) and inner and all(has_offsets(each, named) for each in inner):
                    annotations += read_annotations(inner, text, location, named)
                    part = without(part, [_INNER_SPANS])
                annotations += from_object(part, _keys(part, named), text, location)
    return annotations


def from_object(item: Mapping[str, Any], keys: SpanKeys, text: str, location: str) -> list[Annotation]:
    """An annotation for each label of an object."""
    start, end = _offsets(item, keys)
    mention = _get(item, keys.mention)
    maybe = _get(item, keys.maybe_mention)
    used = [keys.start, keys.end, keys.length, keys.label, keys.mention]
    if start is None and end is None:
        if type(mention) is int:  # LLMs give a year as a number.
            mention = str(mention)
        # Two numbers are offsets under names that are not known, which would otherwise pass unread.
        numbers = sum(str(value).isdecimal() for value in without(item, [keys.mention, keys.maybe_mention]).values())
        if numbers > 1 or not isinstance(maybe if mention is None else mention, str):
            raise _not_a_span(item, location)
    elif mention is None:
        maybe = _if_near(maybe, text, start)
    if mention is None and maybe is not None:
        mention = maybe
        used.append(keys.maybe_mention)
    if _pair(item, keys):
        used.append(keys.pair)
    if end is None and type(start) is int and isinstance(mention, str):
        end = start + len(mention)
    score = item.get("score") if type(item.get("score")) in (int, float) else None
    rest = without(item, used if score is None else [*used, "score"])
    fields = {name: value for name, value in rest.items() if value is not None}
    annotation = Annotation(start, end, _get(item, keys.label), mention, score, fields=fields)
    if isinstance(annotation.label, list) and annotation.label:
        return [replace(annotation, label=label) for label in annotation.label]
    return [annotation]


def _is_in_own_form(item: dict[str, Any]) -> bool:
    """Whether a span is just as gpner writes one. Most are, and reading them by their aliases takes twice as long."""
    has_place = type(item.get("start")) is type(item.get("end")) is int and type(item.get("label")) is str
    return has_place and item.keys() <= _OWN_KEYS and type(item.get("score", 1.0)) is float


def _refuse_missing_fields(item: Mapping[str, Any], named: SpanFields | None, location: str) -> None:
    """Refuse a span that lacks a field which `span_fields` names. Its mention may be missing."""
    for name in named.model_dump(exclude_none=True, exclude={"text"}).values() if named else ():
        if name.partition(".")[0] not in item and name not in item:
            raise DataError(f"a span has no `{name}`, as `span_fields` says", location, suggest(name, map(str, item)))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _keys(item: Mapping[str, Any], named: SpanFields | None) -> SpanKeys:
    return span_keys(tuple(key for key, value in item.items() if value is not None), named)


def _get(item: Mapping[str, Any], key: str | None) -> Any:
    return None if key is None else lookup(item, key)


def _pair(item: Mapping[str, Any], keys: SpanKeys) -> list[Any] | None:
    pair = _get(item, keys.pair)
    if isinstance(pair, list | tuple) and len(pair) == 1:
        pair = pair[0]
    return list(pair) if isinstance(pair, list | tuple) and len(pair) == 2 and keys.end is None else None


def _offsets(item: Mapping[str, Any], keys: SpanKeys) -> tuple[Any, Any]:
    if pair := _pair(item, keys):
        return pair[0], pair[1]
    start = _get(item, keys.start)
    end = _get(item, keys.end)
    length = _get(item, keys.length)
    if end is None and start is not None and length is not None:
        with suppress(DataError):  # The start alone is then reported, with its place.
            return start, whole_number(start, "") + whole_number(length, "")
    return start, end


def _flattened(item: dict[str, Any], named: SpanFields | None, depth: int = 2) -> list[dict[str, Any]]:
    """The object, merged with each inner one that has its offsets if it has none of its own."""
    if depth and _offsets(item, _keys(item, named)) == (None, None):
        for name, value in item.items():
            children = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]
            parts = [part for child in children for part in _flattened(child, named, depth - 1)]
            if parts and all(_offsets(part, _keys(part, named)) != (None, None) for part in parts):
                outer = without(item, [name])
                key = _keys(outer, named).label
                # In a list of an entity's mentions, as Google's API gives, a mention's own `type` is not the label.
                label = {key: outer[key]} if isinstance(value, list) and key in outer else {}
                return [outer | part | label for part in parts]
    return [item]


def _from_list(item: list[Any] | tuple[Any, ...], text: str, location: str) -> Annotation:
    """A start, an end and a label, perhaps with the mention; or a mention and a label, in either order."""
    if len(item) == 2 and all(isinstance(part, str) for part in item):
        mention, label = reversed(item) if item[1] in text and item[0] not in text else item
        return Annotation(None, None, label, mention)
    if len(item) not in (3, 4):
        raise _not_a_span(item, location)
    start, end, label, *rest = item
    if rest and type(start) is type(end) is int and label == text[start:end] != rest[0]:
        return Annotation(start, end, rest[0], label)
    return Annotation(start, end, label, _if_near(rest[0], text, start) if rest else None)


def _of_label(label: str, mentions: Any, location: str) -> Iterator[Any]:
    """The items under one label: a mention, a list of mentions, or CLUENER's places for each mention."""
    if isinstance(mentions, str):
        yield from [[mentions, label]] if mentions else []
    elif isinstance(mentions, list) and all(isinstance(mention, str) for mention in mentions):
        yield from ({"text": mention, "label": label} for mention in mentions)
    elif isinstance(mentions, dict) and all(isinstance(places, list) for places in mentions.values()):
        for mention, places in mentions.items():
            for place in places:
                if not isinstance(place, list) or len(place) != 2:
                    raise _not_a_span(place, location)
                yield {"start_idx": place[0], "end_idx": place[1], "label": label, "text": mention}
    elif mentions is not None:
        raise _not_a_span(mentions, location)


def _is_columns(value: dict[str, Any]) -> bool:
    lengths = {len(column) if isinstance(column, list) else None for column in value.values()}
    keys = span_keys(tuple(value))
    return bool(keys.start or (keys.mention and keys.label)) and len(lengths) == 1 and None not in lengths


def _if_near(value: Any, text: str, start: Any) -> str | None:
    if not isinstance(value, str) or not value.strip() or type(start) is not int:
        return None
    return value if value in text[max(0, start - _NEAR_CHARACTERS) : start + len(value) + _NEAR_CHARACTERS] else None


def _not_a_span(value: Any, location: str) -> DataError:
    hint = (
        'Entities are a list such as [{"start": 0, "end": 4, "label": "PER"}]. For other names, set the option '
        "`span_fields: {start: NAME, end: NAME, label: NAME}`."
    )
    return DataError(f"{value!r:.80} is not a span", location, hint)
