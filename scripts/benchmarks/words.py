"""Documents as the sentences of tagged words that the peers take, and their answers as spans again."""

import re
from collections.abc import Sequence
from typing import Any

from globalpointer_ner.documents import Document, Span, outer_first

Places = list[tuple[int, int]]


def sentences(documents: Sequence[Document]) -> list[dict[str, Any]]:
    """A line is a sentence. Tags cannot nest, so they hold the outermost entities."""
    found = []
    for document in documents:
        for places in _lines(document):
            tags = ["O"] * len(places)
            for span in outer_first(document.spans):
                inside = [index for index, (start, end) in enumerate(places) if span.start <= start and end <= span.end]
                if all(tags[index] == "O" for index in inside):
                    for index in inside:
                        tags[index] = f"{'B' if index == inside[0] else 'I'}-{span.label}"
            found.append({"words": [document.text[start:end] for start, end in places], "tags": tags})
    return found


def spans(documents: Sequence[Document], answers: Sequence[Sequence[Any]]) -> list[list[Span]]:
    """`answers` has each sentence's entities, as label, first word and last word."""
    remaining = iter(answers)
    return [
        [
            Span(places[first][0], places[last][1], label)
            for places in _lines(document)
            for label, first, last in next(remaining)
        ]
        for document in documents
    ]


def _lines(document: Document) -> list[Places]:
    word = re.compile(r"\S+")
    lines = (word.finditer(document.text, *line.span()) for line in re.finditer(r".+", document.text))
    return [places for line in lines if (places := [match.span() for match in line])]
