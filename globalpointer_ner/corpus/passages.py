"""Cut documents that are too long to be held out whole into passages."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import itemgetter
from typing import TypeVar

from globalpointer_ner.documents import Document, Span

T = TypeVar("T")
# All in characters.
_LONGEST_UNCUT = 400
_SHORTEST_PASSAGE = 80
_LONGEST_PASSAGE = 2_000
# A passage ends after the first of these that is near: a line, a sentence, a word, any character.
_BOUNDARIES = [re.compile(each) for each in (r"\n\s*", r"[.!?]\s+|[。！？]\s*", r"\s+", r"(?s).")]


@dataclass(frozen=True)
class Passage:
    """The characters from `start` to `end` of the document at `index`. Most passages are whole documents."""

    index: int
    start: int
    end: int

    def of(self, documents: Sequence[Document]) -> Document:
        """The passage as a document of its own."""
        document = documents[self.index]
        if self.end - self.start == len(document.text):
            return document
        inside = [span for span in document.spans if self.start <= span.start and span.end <= self.end]
        moved = {span.key: Span(span.start - self.start, span.end - self.start, span.label) for span in inside}
        return replace(
            document,
            text=document.text[self.start : self.end],
            entities=tuple(moved.values()),
            id=None if document.id is None else f"{document.id}:{self.start}",
            location=document.location_of(Span(self.start, self.end, "")),
            places=[(offset - self.start, place) for offset, place in self._within(document.places)],
            words=[(start - self.start, end - self.start) for start, end in self._within(document.words)],
            entity_fields={moved[key].key: value for key, value in document.entity_fields.items() if key in moved},
        )

    def _within(self, rows: Sequence[tuple[int, T]]) -> Sequence[tuple[int, T]]:
        """The rows whose first value, a rising offset, lies in the passage."""
        offset = itemgetter(0)
        return rows[bisect_left(rows, self.start, key=offset) : bisect_left(rows, self.end, key=offset)]


def cut_passages(documents: Sequence[Document], fraction: float) -> list[Passage]:
    """The documents in order, cut where one has more than twice the `fraction` of all text that is to be held out."""
    wanted = fraction * sum(len(document.text) for document in documents)
    length = int(min(max(wanted / 5, _SHORTEST_PASSAGE), _LONGEST_PASSAGE))
    passages = []
    for index, document in enumerate(documents):
        too_long = len(document.text) > max(2 * wanted, _LONGEST_UNCUT)
        edges = [0, *(_cuts(document, length) if too_long else ()), len(document.text)]
        passages += [Passage(index, start, end) for start, end in pairwise(edges)]
    return passages


def _cuts(document: Document, length: int) -> Iterator[int]:
    """Offsets, at least `length` apart, that lie inside no entity."""
    text = document.text
    inside_entities = {offset for span in document.spans for offset in range(span.start + 1, span.end)}
    earliest = length
    while earliest + length < len(text):
        latest = earliest + length
        ends = (match.end() for boundary in _BOUNDARIES for match in boundary.finditer(text, earliest, latest))
        cut = next((end for end in ends if end not in inside_entities), None)
        if cut is None:
            earliest = latest
        else:
            yield cut
            earliest = cut + length
