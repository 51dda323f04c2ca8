"""Which logit a span must pass. Everything that reads a model's thresholds, or a user's, asks here.

The first that applies wins: the user's probability for the label, the user's for all labels, the model's logit for
the label, the model's for the text's language, and the model's for all. `calibration.py` fits the model's on dev.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

from globalpointer_ner.documents import RawSpan
from globalpointer_ner.errors import UsageError, suggest
from globalpointer_ner.storage.model_folder import Calibration, ModelSettings

# In a mapping of thresholds, the key for every label that is not named.
OTHER_LABELS = "*"

Threshold = float | Mapping[str, float]


def threshold_by_label(threshold: Threshold | None, labels: Sequence[str]) -> dict[str, float]:
    """The probability that a user's `threshold` gives each label, leaving out the labels for which it gives none."""
    if threshold is None:
        return {}
    given = threshold if isinstance(threshold, Mapping) else {OTHER_LABELS: threshold}
    for label, value in given.items():
        if label != OTHER_LABELS and label not in labels:
            hint = suggest(str(label).upper() if str(label).upper() in labels else str(label), labels)
            raise UsageError(f"there is a threshold for `{label}`, and the model has no such label", hint=hint)
        if not isinstance(value, Real) or not 0 < value < 1:
            raise UsageError(f"the threshold is {value!r}", hint="It is a probability: above 0 and below 1.")
    others = dict.fromkeys(labels, given[OTHER_LABELS]) if OTHER_LABELS in given else {}
    return others | {label: given[label] for label in labels if label in given}


def minimum_logits(settings: ModelSettings, threshold: Threshold | None = None) -> dict[str, float]:
    """For each label in the model's order, the logit that a span must pass. `threshold` holds probabilities."""
    stored = {label: settings.label_thresholds.get(label, settings.threshold) for label in settings.labels}
    given = threshold_by_label(threshold, settings.labels)
    return stored | {label: _logit(value, settings.calibration) for label, value in given.items()}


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
    return (math.log(probability / (1 - probability)) - calibration.shift) / calibration.scale
