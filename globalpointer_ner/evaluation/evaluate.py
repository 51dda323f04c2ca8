"""The one evaluation, which validation, a run's final test, an export's check and `gpner evaluate` share."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeVar

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.evaluation.assessment import assess
from globalpointer_ner.evaluation.scores import Counts, score

S = TypeVar("S", bound=Span)
# Each document's predictions, or None where a tagger failed and left it unlabelled.
Answers = Sequence[Sequence[Span] | None]


def judged(documents: Sequence[Document], predictions: Sequence[Sequence[S] | None]) -> list[list[S]]:
    """The predictions that gold can judge: those of labels that were annotated in their document."""
    pairs = zip(documents, predictions, strict=True)
    return [[span for span in spans or () if document.covers(span.label)] for document, spans in pairs]


class Evaluation:
    """Predictions against gold, entity by entity. `precision`, `recall` and `f1` are micro averages, from 0 to 1.

    `unlabelled` counts the documents that a tagger failed on. Their entities count as missed.
    """

    def __init__(self, documents: Sequence[Document], predictions: Answers, baseline: Answers | None = None) -> None:
        self.documents, self.predictions = documents, judged(documents, predictions)
        self.baseline = None if baseline is None else judged(documents, baseline)
        self.unlabelled = sum(spans is None for spans in predictions)
        self._baseline_unlabelled = sum(spans is None for spans in baseline or ())
        self._assessed: dict[bool, dict[str, Any]] = {}

    @cached_property
    def scores(self) -> dict[str, Any]:
        """As a run's `summary.json` holds them."""
        return score(self.documents, self.predictions)

    @property
    def labels(self) -> dict[str, Counts]:
        """Each label's counts, which have a `precision`, `recall` and `f1` too."""
        rows = self.scores["labels"].items()
        return {label: Counts(row["gold"], row["predicted"], row["correct"]) for label, row in rows}

    @property
    def precision(self) -> float:
        return float(self.scores["precision"])

    @property
    def recall(self) -> float:
        return float(self.scores["recall"])

    @property
    def f1(self) -> float:
        return float(self.scores["f1"])

    def to_json(self, seqeval: bool = False) -> dict[str, Any]:
        """What `gpner evaluate --json` prints: the scores, with intervals and the test against any baseline."""
        if seqeval not in self._assessed:
            result = assess(self.documents, self.predictions, self.baseline, seqeval)
            if self.unlabelled:
                result["unlabelled"] = self.unlabelled
            if self._baseline_unlabelled:
                result["baseline"]["unlabelled"] = self._baseline_unlabelled
            self._assessed[seqeval] = result
        return self._assessed[seqeval]

    def __repr__(self) -> str:
        return f"Evaluation(precision={self.precision:.4f}, recall={self.recall:.4f}, f1={self.f1:.4f})"
