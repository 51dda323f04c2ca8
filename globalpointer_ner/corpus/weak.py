"""Weak labels: those of rules, other models and LLMs, which are often wrong. `label_model.py` combines them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from globalpointer_ner.corpus.duplicates import ScoredTexts
from globalpointer_ner.corpus.label_model import WeakData, WeakSource
from globalpointer_ner.corpus.passages import Passage
from globalpointer_ner.documents import Document


def weak_data(sources: Mapping[str, Sequence[Document]], gold: list[Document], scored: Iterable[Document]) -> WeakData:
    """The sources, and their texts that have no gold labels. `gold` is for training, and `scored` is dev and test."""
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
