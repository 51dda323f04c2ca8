"""Scored spans from which a system's predictions at other thresholds follow, without running it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from globalpointer_ner.documents import Decoding, Document, Entity, RawSpan, outer_first
from globalpointer_ner.inference.calibration import MIN_LOGIT
from globalpointer_ner.inference.decoding import Candidate, Nesting, decode
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.inference.thresholds import Threshold, above, for_language, minimum_logits, probability
from globalpointer_ner.storage.model_folder import ModelSettings

# A weak model gives most spans of a text a fair score. Past about this many, only the best are kept.
MAX_CANDIDATES = 100_000

LabelPairs = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Candidates:
    """Each document's spans before thresholds and decoding, and the rules by which they are decoded.

    Attributes:
        entities: Every span whose score is above `min_threshold`, however they overlap.
        thresholds: For each label that can be predicted, the probability that was in force. Where the documents'
            languages had different ones, it is the model's general one.
        nesting: The pairs of outer and inner label that may nest; None for any.
        sharing: The pairs of labels that may stand on one span; None for any.
        crossing: The pairs of labels that may cross; None for any.
    """

    entities: Sequence[Sequence[Entity]]
    thresholds: Mapping[str, float]
    min_threshold: float = 0.0
    decoding: Decoding = "all"
    nesting: LabelPairs | None = None
    sharing: LabelPairs | None = None
    crossing: LabelPairs | None = None


def predict_with_candidates(
    recognizer: Recognizer, documents: Sequence[Document], threshold: Threshold | None
) -> tuple[list[list[Entity]], Candidates]:
    """What `Recognizer.tag` gives, and the candidates, from one pass of the model."""
    settings = recognizer.settings
    nesting = Nesting.of(settings)
    in_force = [for_language(settings, language) for language in {document.language for document in documents}]
    shared = in_force[0] if len({each.threshold for each in in_force}) == 1 else settings
    logits = minimum_logits(shared, threshold)
    min_logit = min(MIN_LOGIT, *logits.values(), *settings.language_thresholds.values())
    limit = max(MAX_CANDIDATES, 5 * sum(len(document.spans) for document in documents))

    predictions = []
    kept: list[list[RawSpan]] = []
    count = 0
    undecoded = recognizer.raw_spans([document.text for document in documents], min_logit)
    for document, spans in zip(documents, undecoded, strict=True):
        passing = above(spans, for_language(settings, document.language), threshold)
        predictions.append(recognizer.calibrated(_decoded(passing, settings, nesting)))
        kept.append([span for span in spans if span.score > min_logit])
        count += len(kept[-1])
        if count > limit:
            min_logit = sorted(span.score for spans in kept for span in spans)[count // 2]
            kept = [[span for span in spans if span.score > min_logit] for spans in kept]
            count = sum(map(len, kept))

    labels = settings.labels
    return predictions, Candidates(
        entities=[recognizer.calibrated(spans) for spans in kept],
        thresholds={label: probability(logit, settings.calibration) for label, logit in logits.items()},
        min_threshold=probability(min_logit, settings.calibration),
        decoding=settings.decoding,
        nesting=[(labels[outer], labels[inner]) for outer, inner in sorted(nesting.inside)] if nesting else None,
        sharing=[(labels[one], labels[other]) for one, other in sorted(nesting.together)] if nesting else None,
        crossing=[(labels[one], labels[other]) for one, other in sorted(nesting.across)] if nesting else None,
    )


def _decoded(spans: Sequence[RawSpan], settings: ModelSettings, nesting: Nesting | None) -> list[RawSpan]:
    """The spans that decoding keeps, in reading order. Characters overlap just where their tokens do."""
    labels = settings.labels
    originals = {Candidate(span.start, span.end - 1, labels.index(span.label), span.score): span for span in spans}
    return outer_first(originals[candidate] for candidate in decode(originals, settings.decoding, nesting))
