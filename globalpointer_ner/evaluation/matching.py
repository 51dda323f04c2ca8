"""Line a file of predictions up with its gold documents."""

from collections import deque
from collections.abc import Sequence

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import DataError, Findings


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
