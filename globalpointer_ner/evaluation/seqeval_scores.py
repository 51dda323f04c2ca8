"""The same predictions scored by seqeval, for comparison with papers."""

from collections.abc import Sequence
from itertools import pairwise

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import DataError
from globalpointer_ner.evaluation.scores import Predictions
from globalpointer_ner.io.tags import spans_to_layers


def seqeval_scores(documents: Sequence[Document], predictions: Predictions) -> dict[str, float]:
    """Micro averages in strict IOB2. Tags are made from spans, since strict mode misreads an IOB1 file's own."""
    from seqeval.metrics.v1 import precision_recall_fscore_support
    from seqeval.scheme import IOB2

    names: dict[str, str] = {}  # seqeval strips hyphens from a label's ends.
    gold: list[list[str]] = []
    found: list[list[str]] = []
    for document, predicted in zip(documents, predictions, strict=True):
        edges = sorted({edge for span in (*document.spans, *predicted) for edge in (span.start, span.end)})
        pieces = list(pairwise(edges))
        for side, spans, rows in (("gold", document.spans, gold), ("predicted", predicted, found)):
            plain = [Span(span.start, span.end, names.setdefault(span.label, f"L{len(names)}")) for span in spans]
            layers = spans_to_layers(plain, pieces) or [["O"] * len(pieces)]
            if len(layers) > 1:
                hint = "seqeval scores only flat data. Leave out --seqeval: gpner's own scores allow nesting."
                raise DataError(f"{side} entities overlap here", document.location, hint)
            rows.append([*layers[0], "O"])
    values = precision_recall_fscore_support(gold, found, average="micro", scheme=IOB2, zero_division=0)
    return {name: float(value) for name, value in zip(("precision", "recall", "f1"), values, strict=False)}
