"""Fit a model's threshold, and the mapping from its logits to probabilities, on dev data."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.documents import Document, Entity, RawSpan
from globalpointer_ner.storage.model_folder import Calibration, ModelSettings

# Tuning looks at the spans above this logit.
MIN_LOGIT = -4.0
THRESHOLDS = np.arange(MIN_LOGIT, -MIN_LOGIT + 0.125, 0.25)
# With fewer dev entities than this, a tuned threshold would be mostly noise.
MIN_ENTITIES = 30
# The planned threshold counts as much as a dev set of this many entities.
PRIOR_ENTITIES = 150

Scores = NDArray[np.float64]
Hits = NDArray[np.bool_]


def fit_decisions(
    settings: ModelSettings, documents: Sequence[Document], raw: Sequence[Sequence[RawSpan]], tune: bool = True
) -> ModelSettings:
    """`settings` with the threshold, if it is to be tuned, and the calibration that these dev documents give.

    Args:
        raw: What `Recognizer.decoded_raw_spans` finds above `MIN_LOGIT`, or without tuning, the model's threshold.
    """
    scores, hits = outcomes(documents, raw)
    gold = sum(len(document.spans) for document in documents)
    threshold = tune_threshold(scores, hits, gold, settings.threshold) if tune else settings.threshold
    kept = scores > threshold
    return settings.model_copy(
        update={"threshold": threshold, "calibration": fit_calibration(scores[kept], hits[kept])}
    )


def outcomes(documents: Sequence[Document], predictions: Sequence[Sequence[Entity | RawSpan]]) -> tuple[Scores, Hits]:
    """Each prediction's score, and whether it is correct."""
    scores, hits = [], []
    for document, entities in zip(documents, predictions, strict=True):
        gold = {span.key for span in document.spans}
        scores += [entity.score for entity in entities]
        hits += [entity.key in gold for entity in entities]
    return np.array(scores, dtype=float), np.array(hits, dtype=bool)


def tune_threshold(scores: Scores, hits: Hits, gold: int, prior: float = 0.0) -> float:
    """The logit with the best F1, drawn towards `prior` the more, the fewer `gold` entities there are.

    F1 is smoothed over neighbouring thresholds, so that one lucky span does not decide.
    """
    if gold < MIN_ENTITIES:
        return prior
    f1 = np.array([2 * hits[scores > value].sum() / (gold + (scores > value).sum()) for value in THRESHOLDS])
    smooth = smoothed(f1)
    best = min(THRESHOLDS[smooth == smooth.max()], key=lambda value: abs(value - prior))
    return round(float(prior + (best - prior) * gold / (gold + PRIOR_ENTITIES)), 2)


def smoothed(merits: Scores) -> Scores:
    """Each threshold's merit, averaged with its neighbours', and rounded so that equals stay equal."""
    return np.convolve(np.pad(merits, 2, mode="edge"), np.array([1, 2, 3, 2, 1]) / 9, mode="valid").round(9)


def fit_calibration(scores: Scores, hits: Hits) -> Calibration:
    """Platt scaling, drawn gently towards the plain sigmoid so that a small or flawless dev set stays sensible."""
    from scipy.optimize import minimize
    from scipy.special import expit

    def loss(parameters: Scores) -> tuple[float, Scores]:
        logits = parameters[0] * scores + parameters[1]
        errors, drift = expit(logits) - hits, parameters - [1.0, 0.0]
        value = np.sum(np.logaddexp(0, logits) - hits * logits) + drift @ drift
        return float(value), np.array([errors @ scores, errors.sum()]) + 2 * drift

    scale, shift = minimize(loss, [1.0, 0.0], jac=True, bounds=[(0.05, None), (None, None)]).x
    return Calibration(scale=float(scale), shift=float(shift))


def fit_on_incomplete(
    settings: ModelSettings, documents: Sequence[Document], raw: Sequence[Sequence[RawSpan]], tune: bool = True
) -> ModelSettings:
    """`fit_decisions` for dev data whose annotation is incomplete.

    Recall on the marked entities is that on all, if marks fell at random. So recall squared over the number of
    predictions is proportional to precision times recall, whatever fraction was marked (Lee and Liu, 2003).
    A dictionary marks the easiest entities, which would favour a high threshold, so it never rises above 0.

    Precision cannot be known, so scores are not calibrated: they are only shifted to put the threshold at a half.
    """
    scores, hits = outcomes(documents, raw)
    if not tune or hits.sum() < MIN_ENTITIES:
        return settings
    lowered = THRESHOLDS[THRESHOLDS <= 0]
    merit = np.array([hits[scores > value].sum() ** 2 / max(1, (scores > value).sum()) for value in lowered])
    smooth = smoothed(merit)
    threshold = float(lowered[smooth == smooth.max()].max())
    return settings.model_copy(update={"threshold": threshold, "calibration": Calibration(shift=0 - threshold)})
