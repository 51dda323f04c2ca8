"""The one evaluation, which validation, a run's final test, an export's check and `gpner evaluate` share."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import compress
from typing import Any, TypeVar

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.evaluation.reliability import calibration_error
from globalpointer_ner.evaluation.samples import Sample
from globalpointer_ner.evaluation.scores import Counts, label_counts, score, scored
from globalpointer_ner.evaluation.seqeval_scores import seqeval_scores
from globalpointer_ner.evaluation.significance import Comparison, compare, score_intervals
from globalpointer_ner.inference.calibration import outcomes

S = TypeVar("S", bound=Span)
# Each document's predictions, or None where a tagger failed and left it unlabelled.
Answers = Sequence[Sequence[Span] | None]


def judged(documents: Sequence[Document], predictions: Sequence[Sequence[S] | None]) -> list[list[S]]:
    """The predictions that gold can judge: those of labels that were annotated in their document."""
    pairs = zip(documents, predictions, strict=True)
    return [[span for span in spans or () if document.covers(span.label)] for document, spans in pairs]


class Evaluation:
    """Predictions against gold, entity by entity. `precision`, `recall` and `f1` are micro averages, from 0 to 1.

    Attributes:
        unlabelled: How many documents a tagger failed on. Their entities count as missed.
        trained_on: For each document, whether the model was trained on its text. Empty if that is not known.
    """

    def __init__(
        self,
        documents: Sequence[Document],
        predictions: Answers,
        baseline: Answers | None = None,
        trained_on: Sequence[bool] = (),
    ) -> None:
        self.documents = documents
        self.predictions = judged(documents, predictions)
        self.baseline = None if baseline is None else judged(documents, baseline)
        self.trained_on = trained_on
        self.unlabelled = sum(spans is None for spans in predictions)
        self._baseline_unlabelled = sum(spans is None for spans in baseline or ())

    @cached_property
    def labels(self) -> dict[str, Counts]:
        """Each label's counts, which have a `precision`, `recall` and `f1` too."""
        return label_counts(self.documents, self.predictions)

    @property
    def counts(self) -> Counts:
        """The counts of all labels together."""
        return sum(self.labels.values(), Counts())

    @property
    def precision(self) -> float:
        return self.counts.precision

    @property
    def recall(self) -> float:
        return self.counts.recall

    @property
    def f1(self) -> float:
        return self.counts.f1

    @cached_property
    def unseen(self) -> "Evaluation | None":
        """The evaluation on the texts that the model was not trained on. None if that is all of them."""
        if not any(self.trained_on):
            return None
        new = [not trained for trained in self.trained_on]
        return Evaluation(list(compress(self.documents, new)), list(compress(self.predictions, new)))

    @cached_property
    def comparison(self) -> Comparison | None:
        """The differences from the baseline, if there is one. `comparison.worse` is what `--fail-if-worse` asks."""
        return None if self.baseline is None else compare(self.documents, self.predictions, self.baseline)

    @cached_property
    def scores(self) -> dict[str, Any]:
        """The scores without intervals, as a run's `summary.json` holds them."""
        result = score(self.documents, self.predictions)
        if self.unseen:
            result["trained_on"] = sum(self.trained_on)
            result["unseen"] = {"documents": len(self.unseen.documents), **self.unseen.counts.to_json()}
        return result

    def to_json(self, seqeval: bool = False) -> dict[str, Any]:
        """What `gpner evaluate --json` prints: the scores, with intervals and the test against any baseline."""
        sample = Sample.of(self.documents, self.predictions)
        result: dict[str, Any] = self.scores | score_intervals(sample)
        rows = result["labels"]
        result["labels"] = {label: rows[label] | score_intervals(own) for label, own in sample.by_label().items()}
        if self.unseen:
            result["unseen"] = result["unseen"] | self.unseen.intervals()
        if entities := scored(self.predictions):
            result["calibration_error"] = calibration_error(*outcomes(self.documents, entities))
        if self.unlabelled:
            result["unlabelled"] = self.unlabelled
        if self.comparison:
            labels = {label: asdict(difference) for label, difference in self.comparison.labels.items()}
            result["baseline"] = asdict(self.comparison.overall) | {"labels": labels}
        if self._baseline_unlabelled:
            result["baseline"]["unlabelled"] = self._baseline_unlabelled
        if seqeval:
            result["seqeval"] = seqeval_scores(self.documents, self.predictions)
        return result

    def intervals(self) -> dict[str, list[float]]:
        """The 95% intervals of the micro averages: `precision_interval`, `recall_interval` and `f1_interval`."""
        return score_intervals(Sample.of(self.documents, self.predictions))

    def __repr__(self) -> str:
        return f"Evaluation(precision={self.precision:.4f}, recall={self.recall:.4f}, f1={self.f1:.4f})"
