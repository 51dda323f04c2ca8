"""Write word-per-line IOB2, with a column for each level of nesting."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import TextIO

import regex

from globalpointer_ner.documents import Document, Entity, Span
from globalpointer_ner.io.formats.records import GROUP_FIELD
from globalpointer_ner.io.tag_checks import LIKE_OUTSIDE
from globalpointer_ner.io.tags import spans_to_layers
from globalpointer_ner.io.words import Offsets, locate_words

NOT_IN_TAGS = re.compile(r"[\t\r\n|]")
# A comment that opens a file whose columns a reader could otherwise doubt.
TAG_COLUMNS = "tag_columns"
_WORD = regex.compile(r"[[\w]--[\p{Han}\p{Hiragana}\p{Katakana}]]+|[^\s\x1c-\x1f]\p{M}*", regex.V1)
# A reader would take such a word for something else.
_MISREAD = re.compile(r'[\t\r\n]|^(-DOCSTART-|#.*=|#+ |\ufeff|".+"$)|^\s+\S|\S\s+$|^ {2}')


def write(documents: Iterable[Document], stream: TextIO) -> None:
    """Write a row for each word. All are held first, since every row needs as many columns as the deepest nesting."""
    tagged = []
    for document in documents:
        spans = _on_whole_words(document)
        words = _words(document, spans)
        labelled = {Span(span.start, span.end, NOT_IN_TAGS.sub("_", span.label)) for span in spans}
        tagged.append((document, words, spans_to_layers(labelled, words)))
    depth = max([1, *(len(layers) for _, _, layers in tagged)])
    if depth > 1 or any(not words or _could_mislead(document) for document, words, _ in tagged):
        stream.write(f"# {TAG_COLUMNS} = {' '.join(str(column + 2) for column in range(depth))}\n")
    for document, words, layers in tagged:
        stream.writelines(f"# {name} = {value}\n" for name, value in _comments(document, words))
        # The words of an unlabelled text have `_` for a tag.
        layers += [["_" if document.entities is None else "O"] * len(words)] * (depth - len(layers))
        for (start, end), *tags in zip(words, *layers, strict=True):
            stream.write("\t".join([document.text[start:end], *tags]) + "\n")
        stream.write("\n")


def cuts_words(document: Document) -> bool:
    """Whether a prediction starts or ends within a word that the input gave."""
    return bool(document.words) and [span.key for span in _on_whole_words(document)] != [s.key for s in document.spans]


def _could_mislead(document: Document) -> bool:
    return document.entities is None or any(LIKE_OUTSIDE.fullmatch(span.label) for span in document.spans)


def _comments(document: Document, words: Offsets) -> Iterator[tuple[str, str]]:
    for name, value in (("id", document.id), ("language", document.language), (GROUP_FIELD, document.group)):
        if value is not None:
            yield name, " ".join(str(value).split())
    if document.entities is None and not words:
        yield "labelled", "no"
    if document.text.strip() and document.text.isprintable():
        yield "text", document.text
    else:
        yield "text_json", json.dumps(document.text)


def _given_words(document: Document) -> Offsets:
    """The words that the input gave, if they still spell the text."""
    words = [(start, end) for start, end in document.words if start < end]
    return (locate_words([document.text[start:end] for start, end in words], document.text) or []) if words else []


def _on_whole_words(document: Document) -> list[Span]:
    """The spans, with each prediction widened to given words, so that the rows line up with the input's."""
    words = _given_words(document)
    starts = [start for start, _ in words]
    ends = [end for _, end in words]
    spans = []
    for span in document.spans:
        if words and isinstance(span, Entity):
            first = max(0, bisect_right(starts, span.start) - 1)
            last = min(len(ends) - 1, bisect_left(ends, span.end))
            span = Span(starts[first], ends[last], span.label)
        spans.append(span)
    return spans


def _words(document: Document, spans: list[Span]) -> Offsets:
    """The given words, or else words, punctuation marks and ideographs. They are cut where a span begins or ends."""
    text = document.text
    edges = sorted({edge for span in spans for edge in (span.start, span.end)})
    given = _given_words(document)
    words = []
    for start, end in given or [(0, len(text))]:
        inner = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        if given and not inner and not _MISREAD.search(text[start:end]):
            words.append((start, end))
            continue
        for first, last in zip([start, *inner], [*inner, end], strict=True):
            words += [match.span() for match in _WORD.finditer(text, first, last)]
    return words
