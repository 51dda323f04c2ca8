"""More text from labelled text: the same sentences, with other mentions of the same labels."""

import random
from collections.abc import Iterator, Sequence
from itertools import cycle

from globalpointer_ner.documents import Document, Span, outer_first

# Enough raw text is this many times the labelled text, or this many tokens.
ENOUGH_TIMES = 5
ENOUGH_TOKENS = 300_000


def enough_tokens(labelled: int) -> int:
    """How much text a teacher should score, for so many labelled tokens. Swapped texts make up the rest."""
    return min(ENOUGH_TIMES * labelled, ENOUGH_TOKENS)


def swapped(documents: Sequence[Document], generator: random.Random) -> Iterator[Document]:
    """Unlabelled documents without end. Only outermost entities are swapped, with whatever they hold."""
    mentions: dict[tuple[str | None, str], list[str]] = {}
    for document in documents:
        for span in _outermost(document):
            mentions.setdefault((document.language, span.label), []).append(document.text[span.start : span.end])
    for document in cycle(generator.sample(documents, len(documents))):
        pieces = []
        done = 0
        for span in _outermost(document):
            pieces += [document.text[done : span.start], generator.choice(mentions[document.language, span.label])]
            done = span.end
        yield Document("".join([*pieces, document.text[done:]]), language=document.language)


def _outermost(document: Document) -> Iterator[Span]:
    done = 0
    for span in outer_first(document.spans):
        if span.start >= done:
            done = span.end
            yield span
