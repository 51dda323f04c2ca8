"""A teacher's logits for a text. They are no gold entities, so they never stand in a `Document`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from globalpointer_ner.documents import Span

# Spans with a lower logit are not kept. They are taught as plainly no entity.
MIN_LOGIT = -6.0


@dataclass(frozen=True, order=True, slots=True)
class TeacherSpan(Span):
    logit: float

    def moved(self, shift: int) -> "TeacherSpan":
        return TeacherSpan(self.start + shift, self.end + shift, self.label, self.logit)


@dataclass(frozen=True, slots=True)
class TeacherScores:
    """A text, with every span that the teacher scores above `MIN_LOGIT`, undecoded and uncalibrated.

    Attributes:
        labels: The teacher's. It says nothing of any other.
    """

    text: str
    spans: Sequence[TeacherSpan]
    labels: frozenset[str]
    language: str

    def excerpt(self, start: int, end: int) -> "TeacherScores":
        """`text[start:end]`, with the spans that lie whole in it."""
        spans = [span.moved(-start) for span in self.spans if start <= span.start and span.end <= end]
        return TeacherScores(self.text[start:end], spans, self.labels, self.language)


def by_language(scores: Iterable[TeacherScores]) -> dict[str, list[TeacherScores]]:
    grouped: dict[str, list[TeacherScores]] = {}
    for each in scores:
        grouped.setdefault(each.language, []).append(each)
    return grouped
