"""Sort the differences between gold and predicted spans into kinds of mistake."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from globalpointer_ner.documents import Span, outer_first

Kind = Literal["correct", "wrong label", "wrong boundary", "missed", "spurious"]


class Outcome(NamedTuple):
    kind: Kind
    gold: Span | None
    predicted: Span | None


def sort_outcomes(gold: Sequence[Span], predicted: Sequence[Span]) -> list[Outcome]:
    """Every span appears once. Pairs are made from the closest kind of match to the loosest.

    A wrong label has the right place. A wrong boundary overlaps its gold span, preferably one with its label.
    """
    exact = {span.key: span for span in predicted}
    outcomes = [Outcome("correct", span, exact.pop(span.key)) for span in gold if span.key in exact]
    found = {outcome.gold for outcome in outcomes}
    wanted, spare = outer_first(span for span in gold if span not in found), outer_first(exact.values())
    rules: list[tuple[Kind, Callable[[Span, Span], bool]]] = [
        ("wrong label", lambda one, other: (one.start, one.end) == (other.start, other.end)),
        ("wrong boundary", lambda one, other: one.label == other.label and _shared(one, other) > 0),
        ("wrong boundary", lambda one, other: _shared(one, other) > 0),
    ]
    for kind, fits in rules:
        unpaired = []
        for span in wanted:
            if rivals := [other for other in spare if other.start < span.end and fits(span, other)]:
                partner = rivals[max(range(len(rivals)), key=[_shared(span, other) for other in rivals].__getitem__)]
                spare.remove(partner)
                outcomes.append(Outcome(kind, span, partner))
            else:
                unpaired.append(span)
        wanted = unpaired
    outcomes += [Outcome("missed", span, None) for span in wanted]
    return outcomes + [Outcome("spurious", None, span) for span in spare]


def _shared(one: Span, other: Span) -> float:
    """Overlap as a share of the stretch that the two cover; 0 or less when they are apart."""
    overlap = min(one.end, other.end) - max(one.start, other.start)
    return overlap / (max(one.end, other.end) - min(one.start, other.start))
