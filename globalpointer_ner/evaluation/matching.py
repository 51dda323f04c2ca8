"""Line predictions up with gold: their documents, and the names of their labels."""

from collections import Counter, deque
from collections.abc import Sequence

from globalpointer_ner.documents import Document, Span, labels_of
from globalpointer_ner.errors import DataError, Findings, shell_quote


def match_predictions(
    gold: Sequence[Document], predicted: Sequence[Document], findings: Findings
) -> list[tuple[Span, ...] | None]:
    """Each gold document's predictions, or None if it was left unlabelled. Equal texts are matched in order."""
    waiting: dict[str, deque[Document]] = {}
    for document in predicted:
        waiting.setdefault(document.text, deque()).append(document)
    matched = []
    for document in gold:
        if not waiting.get(document.text):
            hint = "Predict on the same data, as in: gpner predict --model DIR DATA --output FILE"
            raise DataError(f"no prediction has this text: {document.text!r:.80}", document.location, hint)
        matched.append(waiting[document.text].popleft().entities)
    for spare in (document for rest in waiting.values() for document in rest if document.text.strip()):
        findings.warn("spare prediction", spare.location, "no gold document has this text, so it is not scored")
    return matched


def audit_labels(
    gold: Sequence[Document], predictions: Sequence[Sequence[Span] | None], name: str, findings: Findings
) -> None:
    """Report predictions that cannot be right because their labels have other names than gold's."""
    wanted = labels_of(gold)
    found = Counter(span.label for spans in predictions for span in spans or ())
    same_place: Counter[tuple[str, str]] = Counter()
    for document, spans in zip(gold, predictions, strict=True):
        places = {(span.start, span.end): span.label for span in document.spans if span.label not in found}
        unknown = (span for span in spans or () if span.label not in wanted)
        same_place.update(
            (span.label, places[span.start, span.end]) for span in unknown if (span.start, span.end) in places
        )
    renames = [f"{theirs}={ours}" for (theirs, ours), count in same_place.items() if count > found[theirs] / 2]
    flags = " ".join(f"--rename-label {shell_quote(rename)}" for rename in sorted(renames) or ["OLD=NEW"])
    if wanted and found and wanted.isdisjoint(found):
        message = (
            f"no predicted label ({', '.join(sorted(found))}) is among gold's labels ({', '.join(sorted(wanted))}), "
            f"so every score is 0. To match them, add: {flags}"
        )
        findings.warn(f"labels of {name}", name, message)
    elif renames:
        findings.warn(
            f"labels of {name}", name, f"some labels seem to have other names in gold. To match them, add: {flags}"
        )
