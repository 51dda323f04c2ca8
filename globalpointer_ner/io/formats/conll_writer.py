"""Write word-per-line IOB2, with a column for each level of nesting."""

import json
from collections.abc import Iterable
from typing import TextIO

import regex

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.io.format_limits import NOT_IN_TAGS
from globalpointer_ner.io.tags import spans_to_layers
from globalpointer_ner.io.words import Offsets

_WORD = regex.compile(r"[[\w]--[\p{Han}\p{Hiragana}\p{Katakana}]]+|[^\s\x1c-\x1f]\p{M}*", regex.V1)


def write_conll(documents: Iterable[Document], stream: TextIO) -> None:
    """Holds every document first, since all lines need as many columns as the deepest nesting."""
    tagged = []
    for document in documents:
        offsets = _words(document)
        spans = (Span(span.start, span.end, NOT_IN_TAGS.sub("_", span.label)) for span in document.spans)
        tagged.append((document, offsets, spans_to_layers(spans, offsets)))
    depth = max([1, *(len(layers) for _, _, layers in tagged)])
    for document, offsets, layers in tagged:
        for name, value in (("id", document.id), ("language", document.language)):
            if value is not None:
                stream.write(f"# {name} = {' '.join(str(value).split())}\n")
        if document.text.strip() and document.text.isprintable():
            stream.write(f"# text = {document.text}\n")
        else:
            stream.write(f"# text_json = {json.dumps(document.text)}\n")
        layers += [["O"] * len(offsets)] * (depth - len(layers))
        for (start, end), *tags in zip(offsets, *layers, strict=True):
            stream.write("\t".join([document.text[start:end], *tags]) + "\n")
        stream.write("\n")


def _words(document: Document) -> Offsets:
    """Words, punctuation marks and ideographs, cut again wherever an entity begins or ends."""
    edges = sorted({len(document.text), *(edge for span in document.spans for edge in (span.start, span.end))})
    stretches = zip([0, *edges], edges, strict=False)
    return [match.span() for start, end in stretches for match in _WORD.finditer(document.text, start, end)]
