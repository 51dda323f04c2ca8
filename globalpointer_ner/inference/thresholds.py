"""Which logit a span must pass. Everything that reads a model's thresholds, or a user's, asks here.

The first that applies wins: the user's probability for the label, the user's for all labels, the model's logit for
the label, the model's for the text's language, and the model's for all. `calibration.py` fits the model's on dev.
"""

import math
from collections.abc import Iterable, Mapping
from numbers import Real

from globalpointer_ner.documents import RawSpan
from globalpointer_ner.errors import UsageError, suggest
from globalpointer_ner.storage.model_folder import Calibration, ModelSettings

# In a mapping of thresholds, the key for every label that is not named.
OTHER_LABELS = "*"

Threshold = float | Mapping[str, float]


def minimum_logits(settings: ModelSettings, threshold: Threshold | None = None) -> dict[str, float]:
    """For each label in the model's order, the logit that a span must pass. `threshold` holds probabilities."""
    if not isinstance(threshold, Mapping):
        threshold = {} if threshold is None else {OTHER_LABELS: threshold}
    for label in threshold:
        if label != OTHER_LABELS and label not in settings.labels:
            hint = suggest(str(label).upper() if str(label).upper() in settings.labels else str(label), settings.labels)
            raise UsageError(f"there is a threshold for `{label}`, and the model has no such label", hint=hint)
    given = {label: _logit(value, settings.calibration) for label, value in threshold.items()}
    stored = {label: settings.label_thresholds.get(label, settings.threshold) for label in settings.labels}
    return {label: given.get(label, given.get(OTHER_LABELS, logit)) for label, logit in stored.items()}


def for_language(settings: ModelSettings, language: str | None) -> ModelSettings:
    """The settings with the language's own threshold in force, if it has one. `de-AT` falls back on `de`."""
    stored = {name.lower(): threshold for name, threshold in settings.language_thresholds.items()}
    name = (language or "").lower()
    threshold = stored.get(name, stored.get(name.split("-")[0]))
    return settings if threshold is None else settings.model_copy(update={"threshold": threshold})


def above(spans: Iterable[RawSpan], settings: ModelSettings, threshold: Threshold | None = None) -> list[RawSpan]:
    """The spans whose logits pass their label's threshold."""
    logits = minimum_logits(settings, threshold)
    return [span for span in spans if span.score > logits[span.label]]


def probability(logit: float, calibration: Calibration) -> float:
    """The chance that a span with this logit is correct."""
    return (1 + math.tanh((calibration.scale * logit + calibration.shift) / 2)) / 2


def _logit(probability: float, calibration: Calibration) -> float:
    if not isinstance(probability, Real) or not 0 < probability < 1:
        raise UsageError(f"the threshold is {probability!r}", hint="It is a probability: above 0 and below 1.")
    return (math.log(probability / (1 - probability)) - calibration.shift) / calibration.scale
