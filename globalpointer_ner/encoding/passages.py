"""The texts that a model reads for one document: the document itself, and the values of its HTML attributes."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.markup import attribute_values


class Passage(NamedTuple):
    """A text with its own spans, and where it starts in the document that it came from."""

    offset: int
    document: Document


def passages(document: Document, attributes: Collection[str]) -> list[Passage]:
    """The whole document, and then each value of these attributes. Each span goes to one of them."""
    values = attribute_values(document.text, attributes)
    if not values:
        return [Passage(0, document)]
    shown: list[Span] = []
    held: list[list[Span]] = [[] for _ in values]
    for span in document.spans:
        number = bisect_right(values, span.start, key=attrgetter("start")) - 1
        if number >= 0 and span.end <= values[number].end:
            held[number].append(shifted(span, -values[number].start))
        else:
            shown.append(span)
    found = [Passage(0, replace(document, entities=tuple(shown)))]
    for (name, start, end), spans in zip(values, held, strict=True):
        location = document.location_of(Span(start, end, name))
        own = replace(document, text=document.text[start:end], entities=tuple(spans), location=location, places=())
        found.append(Passage(start, own))
    return found


def shifted(span: Span, offset: int) -> Span:
    return Span(span.start + offset, span.end + offset, span.label)
