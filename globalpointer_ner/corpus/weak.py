"""Weak labels: those of rules, other models and LLMs, which are often wrong. `label_model.py` combines them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from globalpointer_ner.corpus.duplicates import ScoredTexts
from globalpointer_ner.corpus.passages import Passage
from globalpointer_ner.documents import Document, Span


@dataclass(frozen=True)
class WeakSource:
    """One source with `weak: true`.

    Attributes:
        labels: Those that it gives, or declares. It says nothing of any other label.
        spans: What it marks in each of its texts.
    """

    name: str
    labels: frozenset[str]
    spans: Mapping[str, frozenset[Span]]

    @classmethod
    def of(cls, name: str, documents: Sequence[Document]) -> "WeakSource":
        spans = {document.text: plain_spans(document.spans) for document in documents}
        labels = {span.label for own in spans.values() for span in own}
        declared = {label for document in documents for label in document.labels or ()}
        return cls(name, frozenset(declared or labels), spans)


@dataclass(frozen=True)
class WeakData:
    """A run's weak sources.

    Attributes:
        texts: What is learned from them: each of their texts once, without entities, and none that has gold labels.
        gold: The gold training documents. Where a source has the same texts, they show how reliable it is.
    """

    sources: list[WeakSource] = field(default_factory=list)
    texts: list[Document] = field(default_factory=list)
    gold: list[Document] = field(default_factory=list)


def weak_data(sources: Mapping[str, Sequence[Document]], gold: list[Document], scored: Iterable[Document]) -> WeakData:
    """`gold` is for training, and `scored` is dev and test."""
    labelled = ScoredTexts([*gold, *scored])
    texts: dict[str, Document] = {}
    for document in chain(*sources.values()):
        if document.text not in texts and document.text not in labelled:
            texts[document.text] = replace(document, entities=None, labels=None)
    return WeakData([WeakSource.of(name, own) for name, own in sources.items()], list(texts.values()), gold)


def weak_passages(
    documents: Sequence[Document], divided: Sequence[Document], passages: Sequence[Document]
) -> list[Document]:
    """A weak source's labels for the `passages` that the hold-out has cut from the `divided` gold documents."""
    whole = {document.text for document in divided}
    return [
        Passage(0, start, start + len(passage.text)).of([document])
        for document in documents
        if document.text in whole
        for passage in passages
        if (start := document.text.find(passage.text)) >= 0
    ]


def plain_spans(spans: Iterable[Span]) -> frozenset[Span]:
    """The spans without any score or text, so that those of two sources can be compared."""
    return frozenset(Span(*span.key) for span in spans)
