"""Choose among overlapping spans, best score first."""

from collections.abc import Iterable
from typing import NamedTuple

from globalpointer_ner.documents import Decoding


class Candidate(NamedTuple):
    """A span from token `first` to token `last` inclusive, with its label's number and raw score."""

    first: int
    last: int
    label: int
    score: float


def decode(candidates: Iterable[Candidate], decoding: Decoding) -> list[Candidate]:
    """`flat` allows no overlap; `nested` allows containment and a shared place, but no crossing; `all` keeps all.

    A span is only ever displaced by a better one, so decoding and then raising the threshold gives what raising the
    threshold and then decoding would.
    """
    if decoding == "all":
        return list(candidates)
    kept: list[Candidate] = []
    covering: dict[int, list[Candidate]] = {}
    for span in sorted(candidates, key=lambda span: (-span.score, span.first, span.last, span.label)):
        positions = range(span.first, span.last + 1)
        if decoding == "flat":
            clash = any(position in covering for position in positions)
        else:
            clash = any(other.first < span.first and other.last < span.last for other in covering.get(span.first, ()))
            clash |= any(other.first > span.first and other.last > span.last for other in covering.get(span.last, ()))
        if not clash:
            kept.append(span)
            for position in positions:
                covering.setdefault(position, []).append(span)
    return kept
