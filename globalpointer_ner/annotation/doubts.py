"""Where labels and a model that never saw them disagree, and how likely it is that the labels are wrong."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal

from globalpointer_ner.api.fold_predictions import FoldPrediction
from globalpointer_ner.documents import Document, RawSpan, Span
from globalpointer_ner.evaluation.mistakes import overlapping, sort_outcomes
from globalpointer_ner.inference.calibration import MIN_LOGIT

Kind = Literal["missing", "wrong label", "wrong boundary", "spurious"]
# What is wrong with the labels, by what would be wrong with the model if they were right.
_KINDS: dict[str, Kind] = {
    "spurious": "missing",
    "wrong label": "wrong label",
    "wrong boundary": "wrong boundary",
    "missed": "spurious",
}
# A boundary is more often the model's mistake than the labels', so its certainty there counts for this much.
_BOUNDARY_WEIGHT = 0.5
# A label that is guessed below this logit, and that the same words have nowhere else, is not worth suggesting.
_FAINT_LOGIT = -2.0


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
        """The gold span, or else the suggested one."""
        return next(span for span in (self.gold, self.suggested) if span)

    @property
    def location(self) -> str:
        return self.document.location_of(self.span)

    def advice(self) -> str:
        """As in `wrong label: "Oslo" PER → "Oslo" LOC`."""
        spans = (span for span in (self.gold, self.suggested) if span)
        return f"{self.kind}: " + " → ".join(f'"{self._mention(span)}" {span.label}' for span in spans)

    def to_json(self) -> dict[str, Any]:
        """The row that `gpner review` writes."""

        def plain(span: Span | None) -> dict[str, Any] | None:
            if span is None:
                return None
            return {"start": span.start, "end": span.end, "label": span.label, "text": self._mention(span)}

        return {
            "location": self.location,
            "kind": self.kind,
            "score": round(self.score, 4),
            "gold": plain(self.gold),
            "suggested": plain(self.suggested),
            **({} if self.document.id is None else {"id": self.document.id}),
            "text": self.document.text,
        }

    def _mention(self, span: Span) -> str:
        return self.document.text[span.start : span.end]


def find_doubts(documents: Sequence[Document], predictions: Sequence[FoldPrediction]) -> list[Doubt]:
    """The likely mistakes, ranked by the model's certainty and by how the same words are labelled elsewhere."""
    usage = Counter(_mention_and_label(document, span) for document in documents for span in document.spans)
    doubts = []
    for number, (document, prediction) in enumerate(zip(documents, predictions, strict=True)):
        gold_logits = {span.key: span.score for span in prediction.gold}
        for kind, gold, guess in _disagreements(document, prediction):
            faint = guess and guess.score < _FAINT_LOGIT and not usage[_mention_and_label(document, guess)]
            if kind == "wrong label" and faint:
                kind = "spurious"
                guess = None
            logits = [guess.score if guess else MIN_LOGIT, *([-gold_logits[gold.key]] if gold else [])]
            log_odds = fmean(logits) * (_BOUNDARY_WEIGHT if kind == "wrong boundary" else 1)
            log_odds += math.log1p(usage[_mention_and_label(document, guess)]) if guess else 0
            log_odds -= math.log(usage[_mention_and_label(document, gold)]) if gold else 0
            suggested = Span(*guess.key) if guess else None
            doubts.append(Doubt(number, document, kind, gold, suggested, 1 / (1 + math.exp(-log_odds / 2))))
    return sorted(doubts, key=lambda doubt: -doubt.score)


def _mention_and_label(document: Document, span: Span) -> tuple[str, str]:
    return document.text[span.start : span.end].casefold(), span.label


def _disagreements(
    document: Document, prediction: FoldPrediction
) -> Iterator[tuple[Kind, Span | None, RawSpan | None]]:
    """The gold spans and guesses that differ, wherever the model had a fair chance to agree.

    It had none on a label that was not annotated here, or on or inside a gold span that it is unable to produce.
    Nothing is missing from a document that is not `complete`.
    """
    predicted = {entity.key for entity in prediction.entities}
    reachable = {span.key for span in prediction.gold}
    gold = [span for span in document.spans if span.key in reachable]
    unreachable = [span for span in document.spans if span.key not in reachable]
    guesses = {
        guess.key: guess
        for guess, blocked in overlapping(prediction.guesses, unreachable)
        if document.covers(guess.label) and (guess.key in predicted if guess.key in reachable else not blocked)
    }
    for kind, span, guess in sort_outcomes(gold, list(guesses.values())):
        if kind != "correct" and (span or document.complete):
            yield _KINDS[kind], span, guesses[guess.key] if guess else None
