"""Learn from labelled documents which label may hold which, and which may share a span."""

from collections.abc import Sequence
from itertools import product

from globalpointer_ner.documents import Document, Span, outer_first


def fit_nesting(documents: Sequence[Document]) -> tuple[dict[str, list[str]], list[tuple[str, str]]]:
    """`ModelSettings.nesting` and `.sharing`.

    Two labels that nobody looked for in the same document may do either: the data says nothing against it.
    """
    labels = sorted({span.label for document in documents for span in document.spans})
    coverages = {document.labels for document in documents}
    inside = {
        (one, other)
        for one, other in product(labels, repeat=2)
        if not any(covered is None or {one, other} <= covered for covered in coverages)
    }
    together = {(one, other) for one, other in inside if one < other}
    for document in documents:
        open_spans: list[Span] = []
        for span in outer_first(document.spans):
            open_spans = [outer for outer in open_spans if outer.end > span.start]
            for outer in open_spans:
                if (outer.start, outer.end) == (span.start, span.end):
                    together.add((outer.label, span.label))
                elif span.end <= outer.end:
                    inside.add((outer.label, span.label))
            open_spans.append(span)
    return {outer: [inner for inner in labels if (outer, inner) in inside] for outer in labels}, sorted(together)
