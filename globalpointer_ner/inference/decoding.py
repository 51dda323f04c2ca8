"""Choose among overlapping spans, best score first."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

from globalpointer_ner.documents import Decoding
from globalpointer_ner.storage.model_folder import ModelSettings


class Candidate(NamedTuple):
    """A span from token `first` to token `last` inclusive, with its label's number and logit."""

    first: int
    last: int
    label: int
    score: float


@dataclass(frozen=True)
class Nesting:
    """By label number, the pairs of outer and inner label that may nest, that may share a span, and that may cross."""

    inside: frozenset[tuple[int, int]]
    together: frozenset[tuple[int, int]]
    across: frozenset[tuple[int, int]]

    @classmethod
    def of(cls, settings: ModelSettings) -> Self | None:
        """The model's pairs, or None if it allows any."""
        if settings.nesting is None and settings.sharing is None and settings.crossing is None:
            return None
        labels = settings.labels
        pairs = list(product(range(len(labels)), repeat=2))

        def either_way(allowed: list[tuple[str, str]] | None) -> frozenset[tuple[int, int]]:
            named = {frozenset(pair) for pair in allowed or ()}
            return frozenset((a, b) for a, b in pairs if allowed is None or frozenset((labels[a], labels[b])) in named)

        nesting = settings.nesting
        inside = frozenset((a, b) for a, b in pairs if nesting is None or labels[b] in nesting.get(labels[a], ()))
        return cls(inside, either_way(settings.sharing), either_way(settings.crossing))

    def allows(self, one: Candidate, other: Candidate) -> bool:
        """Whether two overlapping spans may both be kept."""
        if (one.first, one.last) == (other.first, other.last):
            return (one.label, other.label) in self.together
        if one.first <= other.first and other.last <= one.last:
            return (one.label, other.label) in self.inside
        if other.first <= one.first and one.last <= other.last:
            return (other.label, one.label) in self.inside
        return (one.label, other.label) in self.across


def decode(candidates: Iterable[Candidate], decoding: Decoding, nesting: Nesting | None = None) -> list[Candidate]:
    """The candidates that are kept, best first.

    `flat` allows no overlap; `nested` allows containment and a shared place, but no crossing; `all` allows both.
    With `nesting`, only the pairs of labels that it names may overlap.

    A span is only ever displaced by a better one, so decoding and then raising the threshold gives what raising the
    threshold and then decoding would.
    """
    spans = list(candidates)
    if len(spans) < 2 or (decoding == "all" and nesting is None):
        return spans
    spans.sort(key=lambda span: (-span.score, span.first, span.last, span.label))
    return _apart(spans) if decoding == "flat" else _nested(spans, decoding == "all", nesting)


def _apart(ranked: list[Candidate]) -> list[Candidate]:
    kept: list[Candidate] = []
    taken: set[int] = set()
    for span in ranked:
        positions = range(span.first, span.last + 1)
        if taken.isdisjoint(positions):
            kept.append(span)
            taken.update(positions)
    return kept


def _nested(ranked: list[Candidate], may_cross: bool, nesting: Nesting | None) -> list[Candidate]:
    """A span is held only against those kept at its own tokens, so time is linear in the number of spans."""
    kept: list[Candidate] = []
    covering: dict[int, list[Candidate]] = {}
    for span in ranked:
        positions = range(span.first, span.last + 1)
        if not may_cross and (
            any(other.first < span.first and other.last < span.last for other in covering.get(span.first, ()))
            or any(other.first > span.first and other.last > span.last for other in covering.get(span.last, ()))
        ):
            continue
        if nesting and not all(nesting.allows(span, other) for at in positions for other in covering.get(at, ())):
            continue
        kept.append(span)
        for position in positions:
            covering.setdefault(position, []).append(span)
    return kept
