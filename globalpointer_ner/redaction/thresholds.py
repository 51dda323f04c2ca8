"""The score above which an entity is hidden, unless the user gives one. docs/results.md has the figures behind it."""

from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.inference.thresholds import probability
from globalpointer_ner.taggers.combining import members, unadjusted
from globalpointer_ner.taggers.protocol import Tagger

# A miss costs more than a false alarm.
DEFAULT_THRESHOLD = 0.05
# Calibration is fitted on a model's predictions. Far below those, it can score ordinary words above that threshold.
_LOWEST_LOGIT = -9.0


def default_threshold(tagger: Tagger, label: str) -> float:
    """The lowest threshold that any of the tagger's models needs for this label. Rules and LLMs need none."""
    models = [member for member in members(tagger) if label in member.thresholds]
    needed = (min(_low_threshold(model), model.thresholds[label]) for model in models)
    return min(needed, default=DEFAULT_THRESHOLD)


def _low_threshold(tagger: Tagger) -> float:
    model = unadjusted(tagger)
    if not isinstance(model, Recognizer):
        return DEFAULT_THRESHOLD
    return max(DEFAULT_THRESHOLD, round(probability(_LOWEST_LOGIT, model.settings.calibration), 3))
