"""Tell how a label is meant to be annotated from its annotators' mistakes, by that label's own examples."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.splitting import inside_word

# This many examples are a convention, however large their label.
_ALWAYS_ENOUGH = 20


@dataclass(frozen=True)
class Conventions:
    """A judge of whether a pattern is a label's convention or a mistake, by how many entities the label has."""

    totals: Counter[str]

    @classmethod
    def of(cls, documents: Iterable[Document]) -> Self:
        """The judge for these documents' labels."""
        return cls(Counter(span.label for document in documents for span in document.spans))

    def usual(self, labels: Iterable[str]) -> set[str]:
        """The labels that do something by convention, given the label of each entity that does it.

        That takes two of up to 19 entities, three of up to 199, and one more for every further 200. One is enough
        only if the label has no other.
        """
        return {label for label, count in Counter(labels).items() if _is_convention(count, self.totals[label])}

    def plausible(self, labels: Sequence[str]) -> set[str]:
        """The `usual` labels, and those so small that even one entity is over a tenth of them."""
        return self.usual(labels) | {label for label in labels if self.totals[label] < 10}

    def majority(self, labels: Iterable[str]) -> set[str]:
        """The labels that mostly do something, given the label of each entity that does it."""
        return {label for label, count in Counter(labels).items() if 2 * count > self.totals[label]}


def distinct(documents: Iterable[Document]) -> list[Document]:
    """The documents without their copies, which would make one mistake look like a convention."""
    return list({(document.text, document.spans, document.labels): document for document in documents}.values())


def in_word_spans(documents: Sequence[Document]) -> Iterator[tuple[Document, Span]]:
    """The entities that start or end inside a word."""
    for document in documents:
        if document.spans:
            inside = inside_word(document.text)
            yield from ((document, span) for span in document.spans if inside[span.start] or inside[span.end])


def _is_convention(count: int, total: int) -> bool:
    if count == 1:
        return total == 1
    return count >= _ALWAYS_ENOUGH or count > min(total / 10, 2 + total / 200)
