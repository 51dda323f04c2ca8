"""The evaluation report: one offline HTML page of scores and mistakes.

The page does its own counting, so that its figures follow its threshold. This module only hands it the spans, in the
rows that `templates/report/corpus.js` reads.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntFlag
from typing import Any

from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document, Entity, Span, outer_first
from globalpointer_ner.evaluation.breakdown import LENGTH_NAMES, length_name, mention_key
from globalpointer_ner.evaluation.candidates import Candidates
from globalpointer_ner.evaluation.evaluate import Evaluation
from globalpointer_ner.evaluation.label_issues import CONFIDENT, likely_annotation_errors
from globalpointer_ner.evaluation.scores import scored
from globalpointer_ner.taggers.protocol import has_probabilities
from globalpointer_ner.web.pages import render


class _Flag(IntFlag):
    """What is true of a span. `corpus.js` has the same numbers."""

    NONE = 0
    GOLD = 1
    PREDICTED = 2
    BASELINE = 4
    CANDIDATE = 8
    # Nobody annotated its label in its document. It counts for nothing, but can displace another candidate.
    UNJUDGED = 16
    SEEN_IN_TRAINING = 32


@dataclass
class _Facts:
    """What is known of a span, which may be gold, the model's and the baseline's all at once."""

    flags: _Flag = _Flag.NONE
    score: float | None = None
    baseline_score: float | None = None


def render_report(
    title: str,
    evaluation: Evaluation,
    *,
    candidates: Candidates | None = None,
    baseline_name: str = "",
    training_mentions: Collection[str] | None = None,
) -> str:
    """The report's HTML.

    Args:
        candidates: What the page's threshold chooses from. Without them, it has no threshold.
        training_mentions: As from `breakdown.mentions`, for the scores on seen and unseen entities.
    """
    documents = evaluation.documents
    has = {
        "scores": candidates is not None,
        "training": training_mentions is not None,
        "baseline": evaluation.baseline is not None,
    }
    candidates = candidates or Candidates([()] * len(documents), {})
    baseline = evaluation.baseline or [[] for _ in documents]
    sides = zip(documents, evaluation.predictions, candidates.entities, baseline, strict=True)
    spans = [_merge_spans(*side, training_mentions or ()) for side in sides]
    labels = sorted({*candidates.thresholds, *(span.label for merged in spans for span in merged)})
    can_doubt_gold = has["scores"] or has_probabilities(scored(evaluation.predictions) or ())
    data = {
        "has": has,
        "labels": labels,
        "lengths": LENGTH_NAMES,
        "thresholds": sorted(candidates.thresholds.items()),
        "minThreshold": candidates.min_threshold,
        "decoding": {
            "kind": candidates.decoding,
            "nesting": candidates.nesting,
            "sharing": candidates.sharing,
            "crossing": candidates.crossing,
        },
        "documents": list(_document_rows(documents, spans, labels)),
        "labelIssues": _label_issue_rows(evaluation, spans) if can_doubt_gold else [],
    }
    result = evaluation.to_json()
    return render(
        "report.html", title=title, result=result, data=data, has=has, baseline_name=baseline_name, confident=CONFIDENT
    )


def _merge_spans(
    document: Document,
    predicted: Sequence[Span],
    candidates: Sequence[Span],
    baseline: Sequence[Span],
    training_mentions: Collection[str],
) -> dict[Span, _Facts]:
    """Each span of a document once, in reading order."""
    merged: dict[Span, _Facts] = defaultdict(_Facts)
    for span in document.spans:
        merged[Span(*span.key)].flags |= _Flag.GOLD
    for flag, spans in ((_Flag.PREDICTED, predicted), (_Flag.CANDIDATE, candidates)):
        for span in spans:
            facts = merged[Span(*span.key)]
            facts.flags |= flag
            facts.score = _score_of(span)
    for span in baseline:
        facts = merged[Span(*span.key)]
        facts.flags |= _Flag.BASELINE
        facts.baseline_score = _score_of(span)
    for span, facts in merged.items():
        if not document.covers(span.label):
            facts.flags |= _Flag.UNJUDGED
        if mention_key(document.text, span) in training_mentions:
            facts.flags |= _Flag.SEEN_IN_TRAINING
    return {span: merged[span] for span in outer_first(merged)}


def _score_of(span: Span) -> float | None:
    """A span's probability. One from a file may have none, or a score of another kind."""
    return span.score if isinstance(span, Entity) and 0 <= span.score <= 1 else None


def _document_rows(
    documents: Sequence[Document], spans: Sequence[Mapping[Span, _Facts]], labels: Sequence[str]
) -> Iterator[list[Any]]:
    label_numbers = {label: number for number, label in enumerate(labels)}
    previous_location = ""
    for document, merged in zip(documents, spans, strict=True):
        span_rows = [
            [
                span.start,
                span.end,
                label_numbers[span.label],
                int(facts.flags),
                facts.score,
                facts.baseline_score,
                LENGTH_NAMES.index(length_name(document.text, span)),
                _shorten(document.location_of(span), document.location),
            ]
            for span, facts in merged.items()
        ]
        location = _shorten(document.location, previous_location)
        yield [document.text, location, document.language or UNKNOWN_LANGUAGE, span_rows]
        previous_location = document.location


def _label_issue_rows(evaluation: Evaluation, spans: Sequence[Mapping[Span, _Facts]]) -> list[list[int]]:
    """For each, its document's index, and the positions there of the prediction and of the gold that it overlaps."""
    positions = [{span.key: position for position, span in enumerate(merged)} for merged in spans]
    return [
        [issue.document, *(positions[issue.document][span.key] for span in (issue.predicted, *issue.gold))]
        for issue in likely_annotation_errors(evaluation.documents, evaluation.predictions)
    ]


def _shorten(location: str, near: str) -> int | str:
    """Just the line's number if the file is that of `near`, which keeps a large report small."""
    file, _, line = location.rpartition(":")
    return int(line) if file and line.isdecimal() and file == near.rpartition(":")[0] else location
