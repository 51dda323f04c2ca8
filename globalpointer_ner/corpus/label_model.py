"""Combine the votes of weak sources, and of the model so far, into one set of labels for each text.

Each source has a precision p and a recall r for each label. By naive Bayes, a span's odds of being an entity are

    prior odds  ×  Π over sources that mark it  p / (1 − p) / base odds  ×  Π over sources that do not  (1 − r)

The prior is the model's odds, or without a model the base odds, so that a lone vote is as likely right as p.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from globalpointer_ner.documents import Document, Span, outer_first

BASE_ODDS = 0.25
# A span is kept above these odds. For F1, the best threshold is below even odds.
KEPT_ODDS = 0.5
# What is assumed of a source until there is evidence, and how many entities that assumption is worth.
ASSUMED_PRECISION = 0.7
ASSUMED_RECALL = 0.5
ASSUMED_ENTITIES = 5
# A source whose precision for a label is below this is not used for it.
USELESS_PRECISION = 0.2
# The model reports no span below this logit, which therefore stands for all those.
LOWEST_LOGIT = -6.0

# For one text, the model's logit for each span, with its threshold at 0.
Logits = Mapping[Span, float]


@dataclass(frozen=True)
class WeakSource:
    """One source with `weak: true`.

    Attributes:
        labels: Those that it gives, or declares. It says nothing of any other label.
        spans: What it marks in each of its texts.
    """

    name: str
    labels: frozenset[str]
    spans: Mapping[str, frozenset[Span]]

    @classmethod
    def of(cls, name: str, documents: Sequence[Document]) -> "WeakSource":
        spans = {document.text: _plain_spans(document.spans) for document in documents}
        labels = {span.label for own in spans.values() for span in own}
        declared = {label for document in documents for label in document.labels or ()}
        return cls(name, frozenset(declared or labels), spans)


@dataclass(frozen=True)
class WeakData:
    """A run's weak sources.

    Attributes:
        texts: What is learned from them: each of their texts once, without entities, and none that has gold labels.
        gold: The gold training documents. Where a source has the same texts, they show how reliable it is.
    """

    sources: list[WeakSource] = field(default_factory=list)
    texts: list[Document] = field(default_factory=list)
    gold: list[Document] = field(default_factory=list)

    @cached_property
    def combined(self) -> list[Document]:
        """The `texts` as the sources alone label them."""
        return combine(self)


@dataclass(frozen=True)
class Reliability:
    """A source's precision and recall for one label."""

    precision: float
    recall: float

    @property
    def odds_of_a_mark(self) -> float:
        """How many times likelier a span is once this source has marked it."""
        return self.precision / (1 - self.precision) / BASE_ODDS


@dataclass
class _Evidence:
    """Counts by label: a source's spans that were right, those that were wrong, and the entities that it missed."""

    right: Counter[str]
    wrong: Counter[str]
    missed: Counter[str]

    def updated(self, prior: Reliability, label: str) -> Reliability:
        right = self.right[label]
        return Reliability(
            (right + ASSUMED_ENTITIES * prior.precision) / (right + self.wrong[label] + ASSUMED_ENTITIES),
            (right + ASSUMED_ENTITIES * prior.recall) / (right + self.missed[label] + ASSUMED_ENTITIES),
        )


def combine(weak: WeakData, logits: Sequence[Logits] | None = None) -> list[Document]:
    """The weak texts with their most likely entities.

    `logits` are the model's, for each text. Without them, a text is labelled only for what its sources cover.
    """
    reliable = estimate_reliability(weak, logits)
    combined = []
    for index, document in enumerate(weak.texts):
        votes = {source.name: source.spans[document.text] for source in weak.sources if document.text in source.spans}
        entities = tuple(outer_first(_likely_spans(votes, reliable, logits[index] if logits else None)))
        covered = None if logits else frozenset(label for name in votes for label in reliable[name])
        combined.append(
            replace(document, entities=entities, labels=covered, complete=document.complete or bool(logits))
        )
    return combined


def estimate_reliability(weak: WeakData, logits: Sequence[Logits] | None = None) -> dict[str, dict[str, Reliability]]:
    """For each source, its reliability for each label for which it is of any use.

    Gold decides as far as the source has its texts. The rest comes from agreement: with the model if there is one, and
    otherwise with the other sources.
    """
    assumed = Reliability(ASSUMED_PRECISION, ASSUMED_RECALL)
    found = [
        replace(document, entities=tuple(span for span, logit in own.items() if logit > 0))
        for document, own in zip(weak.texts, logits or (), strict=False)
    ]
    by_agreement = {}
    for source in weak.sources:
        evidence = _compare(source, found) if logits else _agreement(source, weak.sources)
        by_agreement[source.name] = {label: evidence.updated(assumed, label) for label in source.labels}
    if not logits:
        _trust_the_best(by_agreement)
    reliable = {}
    for source in weak.sources:
        evidence = _compare(source, weak.gold)
        own = {label: evidence.updated(prior, label) for label, prior in by_agreement[source.name].items()}
        reliable[source.name] = {label: each for label, each in own.items() if each.precision >= USELESS_PRECISION}
    return reliable


def _likely_spans(
    votes: Mapping[str, frozenset[Span]], reliable: Mapping[str, Mapping[str, Reliability]], logits: Logits | None
) -> list[Span]:
    """The spans above `KEPT_ODDS`. Two of them overlap only if one source, or the model, gives both."""
    marked = {span for name, spans in votes.items() for span in spans if span.label in reliable[name]}
    odds = {}
    for span in marked | set(logits or ()):
        odds[span] = BASE_ODDS if logits is None else math.exp(min(30, logits.get(span, LOWEST_LOGIT)))
        for name, spans in votes.items():
            if source := reliable[name].get(span.label):
                odds[span] *= source.odds_of_a_mark if span in spans else 1 - source.recall
    kept_odds = KEPT_ODDS if logits is not None or len(votes) > 1 else 0
    voters = [*votes.values(), {span for span, logit in (logits or {}).items() if logit > 0}]
    kept: list[Span] = []
    for span in sorted((span for span in odds if odds[span] > kept_odds), key=lambda span: (-odds[span], span)):
        overlapping = (other for other in kept if _overlap(span, other))
        if all(any(span in own and other in own for own in voters) for other in overlapping):
            kept.append(span)
    return kept


def _compare(source: WeakSource, reference: Iterable[Document]) -> _Evidence:
    """The source against these documents' entities, on the texts that both have."""
    evidence = _Evidence(Counter(), Counter(), Counter())
    for document in reference:
        if document.text in source.spans and document.complete:
            given = {span for span in source.spans[document.text] if document.covers(span.label)}
            true = _plain_spans(document.spans)
            evidence.right.update(span.label for span in given & true)
            evidence.wrong.update(span.label for span in given - true)
            evidence.missed.update(span.label for span in true - given)
    return evidence


def _agreement(source: WeakSource, sources: Sequence[WeakSource]) -> _Evidence:
    """The source against the others. A span that they only leave unmarked is not wrong: word lists may not overlap."""
    evidence = _Evidence(Counter(), Counter(), Counter())
    for text, given in source.spans.items():
        others = {span for other in sources if other is not source for span in other.spans.get(text, ())}
        evidence.right.update(span.label for span in given & others)
        evidence.wrong.update(span.label for span in given - others if any(_overlap(span, each) for each in others))
        evidence.missed.update(span.label for span in others - given)
    return evidence


def _trust_the_best(reliable: dict[str, dict[str, Reliability]]) -> None:
    """Raise each label's best source to the assumed precision, as sources that disagree cannot all be discarded."""
    for label in {label for own in reliable.values() for label in own}:
        best = max((own for own in reliable.values() if label in own), key=lambda own: own[label].precision)
        best[label] = replace(best[label], precision=max(best[label].precision, ASSUMED_PRECISION))


def _plain_spans(spans: Iterable[Span]) -> frozenset[Span]:
    """The spans without any score or text, so that those of two sources can be compared."""
    return frozenset(Span(*span.key) for span in spans)


def _overlap(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end
