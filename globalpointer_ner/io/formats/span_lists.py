"""A record's list of spans, under the names and in the shapes that tools give it."""

import re
from collections.abc import Iterator
from typing import Any

from globalpointer_ner.errors import DataError
from globalpointer_ner.io.formats.records import first_of
from globalpointer_ner.io.offsets import Mark

STARTS = ("start", "start_offset", "start_idx", "begin", "start_char", "startOffset")
ENDS = ("end", "end_offset", "end_idx", "end_char", "endOffset")
LABEL_FIELDS = ("label", "type", "entity_type", "labels", "tag", "entity_group")
MENTIONS = ("text", "mention", "entity")
_PAIRS = ("span", "offset", "offsets")
# These hold the mention as often as something else, such as an id or a normal form.
_MAYBE_MENTIONS = ("name", "word", "value", "surface", "span")
_NEAR = 100
_PLACE = re.compile(r"(start|begin).*|offsets?|span", re.IGNORECASE)


def is_list_of_spans(value: Any) -> bool:
    """Or might be: `label` may just as well be a text's class, which is one more field to keep."""
    if isinstance(value, dict):
        return _is_columns(value) or all(isinstance(mentions, dict) for mentions in value.values())
    return isinstance(value, list | tuple) and (not value or any(isinstance(x, dict | list | tuple) for x in value))


def has_labelled_places(value: Any, depth: int = 4) -> bool:
    """Whether a field of any shape has offsets and a label somewhere in it."""
    if isinstance(value, list | tuple) and len(value) in (3, 4) and [type(x) for x in value[:3]] == [int, int, str]:
        return True
    if isinstance(value, dict) and any(re.search("label|type|tag|entity|category", str(name)) for name in value):
        inner = [value, *(each[0] for each in value.values() if isinstance(each, list) and each), *value.values()]
        places = (
            each[name] for each in inner if isinstance(each, dict) for name in each if _PLACE.fullmatch(str(name))
        )
        if any(type(place) is int or (isinstance(place, list) and len(place) == 2) for place in places):
            return True
    parts = value.values() if isinstance(value, dict) else value[:3] if isinstance(value, list | tuple) else ()
    return depth > 0 and any(has_labelled_places(part, depth - 1) for part in parts)


def as_items(value: Any, location: str) -> list[Any]:
    """`datasets` turns a list of objects into an object of lists."""
    if isinstance(value, dict) and _is_columns(value):
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    if isinstance(value, dict):
        return list(_cluener_items(value, location))
    if not isinstance(value, list | tuple):
        raise _not_a_span(value, location)
    return list(value)


def read_marks(items: list[Any], text: str, location: str) -> list[Mark]:
    marks = []
    for item in items:
        if isinstance(item, list | tuple) and len(item) in (3, 4):
            start, end, label, *rest = item
            if rest and type(start) is type(end) is int and label == text[start:end] != rest[0]:
                label, rest = rest[0], [label]
            marks.append(Mark(start, end, label, _if_near(rest[0], text, start) if rest else None))
        elif isinstance(item, dict):
            start, end = _place(item, location)
            mention = first_of(item, MENTIONS)
            if mention is None:
                mention = _if_near(first_of(item, _MAYBE_MENTIONS), text, start)
            labels = first_of(item, LABEL_FIELDS)
            for label in labels if isinstance(labels, list) and labels else [labels]:
                marks.append(Mark(start, end, label, mention, item.get("score")))
        else:
            raise _not_a_span(item, location)
    return marks


def _is_columns(value: dict[str, Any]) -> bool:
    lengths = {len(column) if isinstance(column, list) else None for column in value.values()}
    return any(name in value for name in STARTS) and len(lengths) == 1 and None not in lengths


def _place(item: dict[str, Any], location: str) -> tuple[Any, Any]:
    start, end = first_of(item, STARTS), first_of(item, ENDS)
    if start is not None or end is not None:
        return start, end
    pair = first_of(item, _PAIRS)
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise _not_a_span(item, location)
    return pair[0], pair[1]


def _if_near(value: Any, text: str, start: Any) -> str | None:
    if not isinstance(value, str) or not value.strip() or type(start) is not int:
        return None
    return value if value in text[max(0, start - _NEAR) : start + len(value) + _NEAR] else None


def _cluener_items(labels: dict[str, Any], location: str) -> Iterator[dict[str, Any]]:
    for label, mentions in labels.items():
        if not isinstance(mentions, dict) or not all(isinstance(places, list) for places in mentions.values()):
            raise _not_a_span(mentions, location)
        for mention, places in mentions.items():
            for place in places:
                if not isinstance(place, list) or len(place) != 2:
                    raise _not_a_span(place, location)
                yield {"start_idx": place[0], "end_idx": place[1], "label": label, "text": mention}


def _not_a_span(value: Any, location: str) -> DataError:
    hint = 'Entities are a list such as [{"start": 0, "end": 4, "label": "PER"}].'
    return DataError(f"{value!r:.80} is not a span", location, hint)
