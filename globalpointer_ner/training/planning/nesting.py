"""Learn from labelled documents which labels may overlap, and how."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal, NamedTuple

from globalpointer_ner.config.schema import Model
from globalpointer_ner.documents import Decoding, Document, Span, outer_first
from globalpointer_ner.training.planning.conventions import Conventions

Pairs = set[tuple[str, str]]


class Overlaps(NamedTuple):
    """The fields of `ModelSettings` that say how spans may overlap."""

    decoding: Decoding
    nesting: dict[str, list[str]] | None = None
    sharing: list[tuple[str, str]] | None = None
    crossing: list[tuple[str, str]] | None = None


class _Overlap(NamedTuple):
    """Two spans of one document. `first` starts earlier, or is the longer."""

    kind: Literal["nesting", "sharing", "crossing"]
    document: int
    first: Span
    second: Span


def fit_overlaps(documents: Sequence[Document], wanted: Model) -> Overlaps:
    """Allow the overlaps that the data shows, where at least one of the two labels overlaps by convention."""
    conventions = Conventions.of(documents)
    found = list(_overlaps(documents))
    crossing = _usual([each for each in found if each.kind == "crossing"], conventions)
    contained = _usual([each for each in found if each.kind != "crossing"], conventions)
    decoding = wanted.decoding
    if decoding == "auto":
        decoding = "all" if crossing else "nested" if contained else "flat"
    # Whoever asks for overlaps that the data never shows gets any.
    if decoding == "flat" or wanted.nesting == "any" or not (crossing or contained):
        return Overlaps(decoding)
    labels = sorted(conventions.totals)
    unknown = _never_annotated_together(documents, labels)
    inside = unknown | _pairs(contained, "nesting")
    return Overlaps(
        decoding,
        nesting={outer: [inner for inner in labels if (outer, inner) in inside] for outer in labels},
        sharing=_unordered(unknown | _pairs(contained, "sharing")),
        crossing=_unordered(unknown | _pairs(crossing, "crossing")) if crossing else None,
    )


def _overlaps(documents: Sequence[Document]) -> Iterator[_Overlap]:
    for number, document in enumerate(documents):
        open_spans: list[Span] = []
        for span in outer_first(document.spans):
            open_spans = [earlier for earlier in open_spans if earlier.end > span.start]
            for earlier in open_spans:
                if (earlier.start, earlier.end) == (span.start, span.end):
                    yield _Overlap("sharing", number, earlier, span)
                else:
                    yield _Overlap("nesting" if span.end <= earlier.end else "crossing", number, earlier, span)
            open_spans.append(span)


def _usual(overlaps: Sequence[_Overlap], conventions: Conventions) -> list[_Overlap]:
    """The overlaps in which either label takes its part, as the first span or the second, by convention."""
    firsts = conventions.plausible([span.label for _, span in {(each.document, each.first) for each in overlaps}])
    seconds = conventions.plausible([span.label for _, span in {(each.document, each.second) for each in overlaps}])
    return [each for each in overlaps if each.first.label in firsts or each.second.label in seconds]


def _pairs(overlaps: Sequence[_Overlap], kind: str) -> Pairs:
    return {(each.first.label, each.second.label) for each in overlaps if each.kind == kind}


def _unordered(pairs: Pairs) -> list[tuple[str, str]]:
    return sorted({(min(pair), max(pair)) for pair in pairs})


def _never_annotated_together(documents: Sequence[Document], labels: Sequence[str]) -> Pairs:
    """Two labels that nobody looked for in the same document may overlap: the data says nothing against it."""
    coverages = {document.labels for document in documents}
    return {
        (one, other)
        for one, other in product(labels, repeat=2)
        if not any(covered is None or {one, other} <= covered for covered in coverages)
    }
