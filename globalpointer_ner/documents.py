"""The one form of data: untouched text, and half-open spans that count its code points."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, Literal, TypeVar

from globalpointer_ner.notebook import spans_html

Decoding = Literal["flat", "nested", "all"]
# What makes one document of a text file, from the smallest.
TextUnit = Literal["line", "paragraph", "file"]
UNKNOWN_LANGUAGE = "und"
# Half of a UTF-16 pair. JSON can carry one, and UTF-8 cannot.
LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")
S = TypeVar("S", bound="Span")


@dataclass(frozen=True, order=True, slots=True)
class Span:
    """`text[start:end]` has this label."""

    start: int
    end: int
    label: str

    @property
    def key(self) -> tuple[int, int, str]:
        """What must be equal for a prediction to count as correct."""
        return self.start, self.end, self.label


@dataclass(frozen=True, order=True, slots=True)
class Entity(Span):
    """A predicted span. `score` estimates the chance that it is correct."""

    text: str
    score: float


@dataclass(frozen=True, order=True, slots=True)
class RawSpan(Span):
    """A span as the head scored it. `score` is the logit, which `Recognizer.calibrated` turns into an `Entity`'s."""

    text: str
    score: float


@dataclass(frozen=True, slots=True)
class Document:
    """One unit of text.

    Attributes:
        entities: None when unlabelled; empty when labelled, with none.
        location: Where it was read, as `file:line`.
        group: Shared by the sentences of one article, so that a split keeps them together.
        extra: The record's other fields.
        places: Where a file spreads a text over many lines, a character offset and the `file:line` that holds from
            there on, in rising order.
        labels: The only labels that were annotated here; None for all of them.
        complete: False when some entities were never marked.
        file: The file or dataset that it was read from, as `location` names it.
        words: The offsets of its words, where the file gave them.
        entity_fields: The other fields of its entities, such as `id` and `kb_id`, by each one's `key`.
    """

    text: str
    entities: tuple[Span, ...] | None = None
    id: str | int | None = None
    language: str | None = None
    location: str = field(default="", compare=False)
    group: str | None = field(default=None, compare=False)
    extra: dict[str, Any] = field(default_factory=dict)
    places: Sequence[tuple[int, str]] = field(default=(), compare=False, repr=False)
    labels: frozenset[str] | None = field(default=None, repr=False)
    complete: bool = field(default=True, repr=False)
    file: str = field(default="", compare=False, repr=False)
    words: Sequence[tuple[int, int]] = field(default=(), compare=False, repr=False)
    entity_fields: Mapping[tuple[int, int, str], dict[str, Any]] = field(default_factory=dict, repr=False)

    @property
    def spans(self) -> tuple[Span, ...]:
        return self.entities or ()

    def location_of(self, span: Span) -> str:
        """The line on which a span starts, as nearly as the file says."""
        before = bisect_right(self.places, span.start, key=itemgetter(0))
        return self.places[before - 1][1] if before else self.location

    def covers(self, label: str) -> bool:
        """Whether anyone looked for this label here."""
        return self.labels is None or label in self.labels

    def _repr_html_(self) -> str:
        """The text with its entities marked, for a notebook."""
        return spans_html(self.text, outer_first(self.spans))


def encodable(text: str) -> str:
    """The text at the same length, with U+FFFD for each lone surrogate, which encodings and libraries refuse."""
    return LONE_SURROGATE.sub("\ufffd", text)


def outer_first(spans: Iterable[S]) -> list[S]:
    """In reading order, with a span before those that it contains."""
    return sorted(spans, key=lambda span: (span.start, -span.end, span.label))


def inner_spans(spans: Iterable[Span]) -> set[Span]:
    """The spans that lie inside another, or share their place with another."""
    ordered = outer_first(spans)
    inner: set[Span] = set()
    reach = -1
    for index, span in enumerate(ordered):
        following = ordered[index + 1] if index + 1 < len(ordered) else None
        if span.end <= reach or (following and (following.start, following.end) == (span.start, span.end)):
            inner.add(span)
        reach = max(reach, span.end)
    return inner


def overlaps(spans: Iterable[Span]) -> tuple[list[Span], list[Span]]:
    """The spans that an earlier one contains, and those that cross an earlier one's end."""
    contained, crossing = [], []
    open_ends: list[int] = []
    for span in outer_first(spans):
        open_ends = [end for end in open_ends if end > span.start]
        if any(end < span.end for end in open_ends):
            crossing.append(span)
        elif open_ends:
            contained.append(span)
        open_ends.append(span.end)
    return contained, crossing


def labels_of(documents: Iterable[Document]) -> frozenset[str]:
    """The labels that these documents use."""
    return frozenset(span.label for document in documents for span in document.spans)
