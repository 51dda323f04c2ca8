"""Likely annotation errors: where a model is sure of something that gold does not have."""

from collections.abc import Sequence
from typing import NamedTuple

from globalpointer_ner.documents import Document, Entity, Span
from globalpointer_ner.evaluation.mistakes import Kind, overlapping, sort_outcomes
from globalpointer_ner.evaluation.scores import Predictions

CONFIDENT = 0.9


class LabelIssue(NamedTuple):
    """A confident prediction that gold does not have.

    Attributes:
        document: Its index among the documents.
        location: The `file:line` on which the predicted entity starts.
        kind: The mistake that the model made if gold is right.
        gold: Every gold span that overlaps the prediction, in reading order, whether or not the model found it too.
    """

    document: int
    location: str
    kind: Kind
    predicted: Entity
    gold: tuple[Span, ...]


def likely_annotation_errors(documents: Sequence[Document], predictions: Predictions) -> list[LabelIssue]:
    """Every wrong prediction with a score of `CONFIDENT` or more, the surest first. Only annotated labels count."""
    issues = []
    for number, (document, spans) in enumerate(zip(documents, predictions, strict=True)):
        judged = [span for span in spans if document.covers(span.label)]
        kinds = {
            predicted: kind
            for kind, _, predicted in sort_outcomes(document.spans, judged)
            if kind != "correct" and isinstance(predicted, Entity) and predicted.score >= CONFIDENT
        }
        for entity, gold in overlapping(kinds, document.spans):
            issues.append(LabelIssue(number, document.location_of(entity), kinds[entity], entity, tuple(gold)))
    return sorted(issues, key=lambda issue: -issue.predicted.score)
