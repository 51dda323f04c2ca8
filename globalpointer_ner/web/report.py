"""One offline HTML page of scores and mistakes.

The page does its own counting, so that its figures follow its threshold. This module only hands it the spans, in the
rows that `templates/report/corpus.js` reads.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document, Entity, Span, outer_first
from globalpointer_ner.evaluation.breakdown import LENGTH_NAMES, length_name, mention_key
from globalpointer_ner.evaluation.label_issues import CONFIDENT, likely_annotation_errors
from globalpointer_ner.evaluation.scores import Predictions, scored
from globalpointer_ner.web.pages import render

# Where a span comes from, as bits, since one span can come from several.
GOLD, PREDICTED, BASELINE, CANDIDATE = 1, 2, 4, 8
# The likely annotation errors that are drawn before "Show all" is pressed.
MOST_SUSPECTS = 500


class _Known(NamedTuple):
    """What is known of a span: its position among its document's, its sources, and the model's score for it."""

    position: int
    sources: int
    score: float | None


def render_report(
    title: str,
    result: dict[str, Any],
    documents: Sequence[Document],
    predictions: Predictions,
    seen: Collection[str] | None = None,
    candidates: Predictions | None = None,
    *,
    baseline: Predictions | None = None,
    thresholds: Mapping[str, float] | None = None,
) -> str:
    """
    Args:
        result: What `gpner evaluate --json` prints.
        seen: The training data's mentions, if known.
        candidates: The predictions at a lower threshold, the same for every label, down to which the page's can move.
        baseline: Another system's predictions.
        thresholds: The probability in force for each label. Without these or candidates, the predictions are taken
            to be all that there is at any threshold.
    """
    nothing: Predictions = [()] * len(documents)
    entities = scored(candidates or predictions)
    sides = zip(documents, predictions, entities or nothing, baseline or nothing, strict=True)
    spans = [_merge(*each) for each in sides]
    labels = sorted({span.label for own in spans for span in own})
    has = {"scores": bool(entities), "training": seen is not None, "baseline": baseline is not None}
    data = {
        "has": has,
        "labels": labels,
        "lengths": LENGTH_NAMES,
        "thresholds": list((thresholds or {}).items()),
        "floor": _floor(entities, thresholds) if entities and (candidates or thresholds) else 0,
        "documents": list(_document_rows(documents, spans, labels, seen or ())),
        "firstSuspects": MOST_SUSPECTS,
        "suspects": [
            [each.document, *(spans[each.document][Span(*span.key)].position for span in (each.predicted, *each.gold))]
            for each in likely_annotation_errors(documents, scored(predictions) or nothing)
        ],
    }
    return render("report.html", title=title, result=result, data=data, has=has, confident=CONFIDENT)


def _merge(
    document: Document, predicted: Sequence[Span], candidates: Sequence[Span], baseline: Sequence[Span]
) -> dict[Span, _Known]:
    """Each span of a document once, in reading order."""
    scores = {each.key: each.score for each in (*candidates, *predicted) if candidates and isinstance(each, Entity)}
    sources: dict[tuple[int, int, str], int] = {}
    for bit, spans in ((GOLD, document.spans), (PREDICTED, predicted), (BASELINE, baseline), (CANDIDATE, candidates)):
        for span in spans:
            sources[span.key] = sources.get(span.key, 0) | bit
    ordered = outer_first(Span(*key) for key in sources)
    return {span: _Known(position, sources[span.key], scores.get(span.key)) for position, span in enumerate(ordered)}


def _floor(candidates: Sequence[Sequence[Entity]], thresholds: Mapping[str, float] | None) -> float:
    """The lowest threshold above which no prediction can be missing from the candidates."""
    return min([*(entity.score for entities in candidates for entity in entities), *(thresholds or {}).values()])


def _document_rows(
    documents: Sequence[Document], spans: Sequence[Mapping[Span, _Known]], labels: Sequence[str], seen: Collection[str]
) -> Iterator[list[Any]]:
    numbers, previous = {label: number for number, label in enumerate(labels)}, ""
    for document, own in zip(documents, spans, strict=True):
        rows = []
        for span, known in own.items():
            length = LENGTH_NAMES.index(length_name(document.text, span))
            in_training = int(mention_key(document.text, span) in seen)
            place = _shorten(document.location_of(span), document.location)
            rows.append(
                [span.start, span.end, numbers[span.label], known.sources, known.score, length, in_training, place]
            )
        yield [document.text, _shorten(document.location, previous), document.language or UNKNOWN_LANGUAGE, rows]
        previous = document.location


def _shorten(place: str, near: str) -> int | str:
    """Just the line where the file is that of `near`, which keeps a large report small."""
    file, _, line = place.rpartition(":")
    return int(line) if file and line.isdecimal() and file == near.rpartition(":")[0] else place
