"""Where labels and a model that never saw them disagree, and how likely it is that the labels are wrong."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal, NamedTuple

from globalpointer_ner.documents import Document, Entity, RawSpan, Span
from globalpointer_ner.evaluation.mistakes import sort_outcomes
from globalpointer_ner.inference.calibration import MIN_LOGIT

Kind = Literal["missing", "wrong label", "wrong boundary", "spurious"]
# A gold span's raw score is known down to here. Below it, the model could hardly be surer that the span is wrong.
LOWEST = -12.0
# What is wrong with the labels, by what would be wrong with the model if they were right.
_KINDS: dict[str, Kind] = {
    "spurious": "missing",
    "wrong label": "wrong label",
    "wrong boundary": "wrong boundary",
    "missed": "spurious",
}
# A boundary is more often the model's mistake than the labels', so its certainty there counts for this much.
_BOUNDARY_SHARE = 0.5


class Opinion(NamedTuple):
    """What a model makes of a text that it never saw.

    Attributes:
        entities: What it predicts, with probabilities.
        candidates, guesses: What it would predict at a far lower threshold, with probabilities and with raw scores.
        gold: The raw scores of the gold spans that pass `LOWEST`, by key.
        labels: Those that it was taught.
    """

    entities: Sequence[Entity]
    candidates: Sequence[Entity]
    guesses: Sequence[RawSpan]
    gold: Mapping[tuple[int, int, str], float]
    labels: Sequence[str]


@dataclass(frozen=True)
class Doubt:
    """A likely mistake in the labels.

    Attributes:
        number: The document's position among those reviewed.
        gold: None when an entity is missing.
        suggested: None when the gold span is spurious.
        score: From 0 to 1. It orders doubts, and is no probability.
    """

    number: int
    document: Document = field(repr=False)
    kind: Kind
    gold: Span | None
    suggested: Span | None
    score: float

    @property
    def span(self) -> Span:
        return next(span for span in (self.gold, self.suggested) if span)

    @property
    def location(self) -> str:
        return self.document.location_of(self.span)

    def advice(self) -> str:
        """As in `wrong label: "Oslo" PER → "Oslo" LOC`."""
        spans = (span for span in (self.gold, self.suggested) if span)
        return f"{self.kind}: " + " → ".join(f'"{self._mention(span)}" {span.label}' for span in spans)

    def to_json(self) -> dict[str, Any]:
        def plain(span: Span | None) -> dict[str, Any] | None:
            if span is None:
                return None
            return {"start": span.start, "end": span.end, "label": span.label, "text": self._mention(span)}

        known = {"location": self.location, "kind": self.kind, "score": round(self.score, 4)}
        named = {} if self.document.id is None else {"id": self.document.id}
        return known | {
            "gold": plain(self.gold),
            "suggested": plain(self.suggested),
            **named,
            "text": self.document.text,
        }

    def _mention(self, span: Span) -> str:
        return self.document.text[span.start : span.end]


def find_doubts(documents: Sequence[Document], opinions: Sequence[Opinion]) -> list[Doubt]:
    """Likeliest first. The model's certainty counts, and so does how the same words are labelled elsewhere."""
    doubts, used = [], Counter(_usage(document, span) for document in documents for span in document.spans)
    for number, (document, opinion) in enumerate(zip(documents, opinions, strict=True)):
        for kind, gold, guess in _disagreements(document, opinion):
            sides = [guess.score if guess else MIN_LOGIT, *([-opinion.gold.get(gold.key, LOWEST)] if gold else [])]
            odds = fmean(sides) * (_BOUNDARY_SHARE if kind == "wrong boundary" else 1)
            odds += math.log1p(used[_usage(document, guess)]) if guess else 0
            odds -= math.log(used[_usage(document, gold)]) if gold else 0
            suggested = Span(*guess.key) if guess else None
            doubts.append(Doubt(number, document, kind, gold, suggested, 1 / (1 + math.exp(-odds / 2))))
    return sorted(doubts, key=lambda doubt: -doubt.score)


def _usage(document: Document, span: Span) -> tuple[str, str]:
    return document.text[span.start : span.end].casefold(), span.label


def _disagreements(document: Document, opinion: Opinion) -> Iterator[tuple[Kind, Span | None, RawSpan | None]]:
    """Nothing is said of a label that nobody looked for or the model never met, or of gaps that a source owns to."""
    predicted = {entity.key for entity in opinion.entities}
    gold = {span.key for span in document.spans}
    guesses = {
        guess.key: guess
        for guess in opinion.guesses
        if document.covers(guess.label) and (guess.key in predicted or guess.key not in gold)
    }
    for kind, span, guess in sort_outcomes(document.spans, list(guesses.values())):
        if kind != "correct" and (span.label in opinion.labels if span else document.complete):
            yield _KINDS[kind], span, guesses[guess.key] if guess else None
