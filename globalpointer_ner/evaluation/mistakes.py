"""Sort the differences between gold and predicted spans into kinds of mistake."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from globalpointer_ner.documents import S, Span, outer_first

Kind = Literal["correct", "wrong label", "wrong boundary", "missed", "spurious"]

# What more it takes for two overlapping spans to be a pair.
_RULES: list[tuple[Kind, Callable[[Span, Span], bool]]] = [
    ("wrong label", lambda one, other: (one.start, one.end) == (other.start, other.end)),
    ("wrong boundary", lambda one, other: one.label == other.label),
    ("wrong boundary", lambda one, other: True),
]


class Outcome(NamedTuple):
    """A gold span, a predicted span, or a pair of them."""

    kind: Kind
    gold: Span | None
    predicted: Span | None


def sort_outcomes(gold: Sequence[Span], predicted: Sequence[Span]) -> list[Outcome]:
    """An outcome for every span, pairing gold and predicted spans from the closest kind of match to the loosest.

    A wrong label has the right place. A wrong boundary overlaps its gold span, preferably one with its label.
    The report pairs spans again whenever its threshold moves: `templates/report/outcomes.js` must keep to these rules.
    """
    exact = {span.key: span for span in predicted}
    outcomes = [Outcome("correct", span, exact.pop(span.key)) for span in gold if span.key in exact]
    found = {outcome.gold for outcome in outcomes}
    wanted = dict(overlapping((span for span in gold if span not in found), exact.values()))
    for kind, fits in _RULES:
        for span, others in list(wanted.items()):
            if rivals := [other for other in others if other.key in exact and fits(span, other)]:
                partner = max(rivals, key=partial(_shared, span))
                outcomes.append(Outcome(kind, span, partner))
                del wanted[span], exact[partner.key]
    outcomes += [Outcome("missed", span, None) for span in wanted]
    return outcomes + [Outcome("spurious", None, span) for span in outer_first(exact.values())]


def overlapping(spans: Iterable[S], others: Iterable[Span]) -> Iterator[tuple[S, list[Span]]]:
    """Each span with the others that share a character with it, all in reading order, by one sweep of the text."""
    ordered = outer_first(others)
    starts = [other.start for other in ordered]
    running: list[Span] = []
    passed = 0
    for span in outer_first(spans):
        begun = bisect_left(starts, span.start)
        running = [other for other in running + ordered[passed:begun] if other.end > span.start]
        passed = begun
        yield span, running + ordered[begun : bisect_left(starts, span.end)]


def _shared(one: Span, other: Span) -> float:
    """Overlap as a fraction of the stretch that the two cover."""
    overlap = min(one.end, other.end) - max(one.start, other.start)
    return overlap / (max(one.end, other.end) - min(one.start, other.start))
