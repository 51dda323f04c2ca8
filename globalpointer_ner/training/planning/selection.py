"""How far dev may choose among a run's models: the fewer entities it has, the less."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from globalpointer_ner.config.schema import Training
from globalpointer_ner.documents import Document
from globalpointer_ner.inference.calibration import MIN_ENTITIES

TYPICAL_F1 = 0.8


@dataclass(frozen=True)
class Selection:
    """The settings of `training` that let dev end a run, or prefer an earlier model."""

    patience: int | None
    dev_margin: float


def plan_selection(training: Training, dev: Sequence[Document], timed: bool) -> Selection:
    """The patience and margin that keep the last model, unless dev shows beyond chance that an earlier is better.

    The learning rate falls until the last step, so the best of a run comes late. A timed run therefore never stops
    early, and nor does one whose dev has only a handful of entities.
    """
    entities = sum(len(document.spans) for document in dev)
    handful = entities < MIN_ENTITIES
    patience = training.patience
    if (timed or handful) and "patience" not in training.model_fields_set:
        patience = None
    if training.dev_margin != "auto":
        return Selection(patience, training.dev_margin)
    return Selection(patience, 1.0 if handful else round(f1_standard_error(entities), 4))


def f1_standard_error(entity_count: int) -> float:
    """Approximate standard error of a typical F1 on this many entities, treating it as a binomial proportion."""
    return math.sqrt(TYPICAL_F1 * (1 - TYPICAL_F1) / entity_count)
