"""Entity-level precision, recall and F1, from counts over the whole corpus and against all of its gold."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document, Entity, Span, inner_spans

Predictions = Sequence[Sequence[Span]]


@dataclass(frozen=True)
class Counts:
    """The numbers of gold, predicted and correct entities. Counts add up; averages of F1 over batches do not."""

    gold: int = 0
    predicted: int = 0
    correct: int = 0

    @classmethod
    def of(cls, gold: Iterable[Span], predicted: Iterable[Span]) -> "Counts":
        wanted = {span.key for span in gold}
        found = {span.key for span in predicted}
        return cls(len(wanted), len(found), len(wanted & found))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.gold + other.gold, self.predicted + other.predicted, self.correct + other.correct)

    @property
    def precision(self) -> float:
        return self.correct / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.gold + self.predicted) if self.correct else 0.0

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("precision", "recall", "f1", "gold", "predicted", "correct")}


def label_counts(documents: Sequence[Document], predictions: Predictions) -> dict[str, Counts]:
    """The counts of each label that gold or the predictions have, in alphabetical order."""
    gold: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    correct: Counter[str] = Counter()
    for document, spans in zip(documents, predictions, strict=True):
        wanted = {span.key for span in document.spans}
        found = {span.key for span in spans}
        for counter, keys in ((gold, wanted), (predicted, found), (correct, wanted & found)):
            counter.update(label for _, _, label in keys)
    return {label: Counts(gold[label], predicted[label], correct[label]) for label in sorted({*gold, *predicted})}


def score(documents: Sequence[Document], predictions: Predictions) -> dict[str, Any]:
    """The scores as JSON: micro averages at the top, then macro averages, labels, languages and inner entities."""
    languages: dict[str, Counts] = {}
    inner = Counts()
    for document, spans in zip(documents, predictions, strict=True):
        language = document.language or UNKNOWN_LANGUAGE
        languages[language] = languages.get(language, Counts()) + Counts.of(document.spans, spans)
        inner += Counts.of(inner_spans(document.spans), spans)
    labels = label_counts(documents, predictions)
    result = sum(labels.values(), Counts()).to_json()
    result["macro"] = {
        name: sum(getattr(counts, name) for counts in labels.values()) / max(1, len(labels))
        for name in ("precision", "recall", "f1")
    }
    result["labels"] = {label: counts.to_json() for label, counts in labels.items()}
    if set(languages) - {UNKNOWN_LANGUAGE}:
        result["languages"] = {language: counts.to_json() for language, counts in languages.items()}
    if inner.gold:
        result["inner"] = {"recall": inner.recall, "gold": inner.gold, "correct": inner.correct}
    return result


def scored(predictions: Predictions) -> list[list[Entity]] | None:
    """The predictions, if there are some and each has a probability, which those from a file may lack."""
    entities = [[span for span in spans if isinstance(span, Entity) and 0 <= span.score <= 1] for spans in predictions]
    return entities if any(entities) and list(map(len, entities)) == list(map(len, predictions)) else None
