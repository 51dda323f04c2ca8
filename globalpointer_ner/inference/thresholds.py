"""From the probabilities that users give to the raw scores that spans must pass, for all labels or for each."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real

from globalpointer_ner.documents import RawSpan, outer_first
from globalpointer_ner.errors import UsageError, suggest
from globalpointer_ner.inference.decoding import Candidate, Nesting, decode
from globalpointer_ner.storage.model_folder import Calibration, ModelSettings

# In a mapping of thresholds, the key for every label that is not named.
OTHER_LABELS = "*"

Threshold = float | Mapping[str, float]


def raw_threshold(settings: ModelSettings, threshold: Threshold | None) -> Threshold:
    """One raw score, or one for every label where they differ. What `threshold` leaves open is the model's own."""
    if not isinstance(threshold, Mapping):
        threshold = {} if threshold is None else {OTHER_LABELS: threshold}
    for label in threshold:
        if label != OTHER_LABELS and label not in settings.labels:
            hint = suggest(str(label).upper() if str(label).upper() in settings.labels else str(label), settings.labels)
            raise UsageError(f"there is a threshold for `{label}`, and the model has no such label", hint=hint)
    given = {label: _raw_score(value, settings.calibration) for label, value in threshold.items()}
    own = {label: settings.label_thresholds.get(label, settings.threshold) for label in settings.labels}
    floors = {label: given.get(label, given.get(OTHER_LABELS, floor)) for label, floor in own.items()}
    return floors if len(set(floors.values())) > 1 else floors[settings.labels[0]]


def for_language(settings: ModelSettings, language: str | None) -> ModelSettings:
    """With the language's own threshold in force, if it has one. `de-AT` falls back on `de`."""
    own = {name.lower(): threshold for name, threshold in settings.language_thresholds.items()}
    name = (language or "").lower()
    threshold = own.get(name, own.get(name.split("-")[0]))
    return settings if threshold is None else settings.model_copy(update={"threshold": threshold})


def by_label(settings: ModelSettings, floor: Threshold) -> dict[str, float]:
    """What `raw_threshold` gave, for each label in the model's order."""
    return {label: floor[label] if isinstance(floor, Mapping) else floor for label in settings.labels}


def decide(spans: Iterable[Iterable[RawSpan]], settings: ModelSettings, floor: Threshold) -> list[list[RawSpan]]:
    """What `Recognizer.raw_stream` gives at `floor`, from what `raw_spans` gave at a lower one."""
    floors, nesting = by_label(settings, floor), Nesting.of(settings)
    numbers, decided = {label: number for number, label in enumerate(settings.labels)}, []
    for own in spans:
        passing = (each for each in own if each.score > floors[each.label])
        entities = {Candidate(each.start, each.end - 1, numbers[each.label], each.score): each for each in passing}
        decided.append(outer_first(entities[kept] for kept in decode(entities, settings.decoding, nesting)))
    return decided


def above(entities: Iterable[RawSpan], settings: ModelSettings, threshold: Threshold | None = None) -> list[RawSpan]:
    """Those whose raw scores pass."""
    floors = by_label(settings, raw_threshold(settings, threshold))
    return [entity for entity in entities if entity.score > floors[entity.label]]


def probability(score: float, calibration: Calibration) -> float:
    return (1 + math.tanh((calibration.scale * score + calibration.shift) / 2)) / 2


def _raw_score(probability: float, calibration: Calibration) -> float:
    if not isinstance(probability, Real) or not 0 < probability < 1:
        raise UsageError(f"the threshold is {probability!r}", hint="It is a probability: above 0 and below 1.")
    return (math.log(probability / (1 - probability)) - calibration.shift) / calibration.scale
