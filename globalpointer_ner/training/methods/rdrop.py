"""R-Drop (Liang et al., 2021) with the sigmoid KL D. For two passes s and t with different dropout:

    objective = (L(s) + L(t)) / 2 + α · D(s, t)        with gradient through both

A learned α is the multiplier of the constraint d ≤ target, where d is D for each gold entity. Dropout disturbs some
encoders far more than others, so the target is a fraction of d over the method's first steps, unless it is given:

    α ← clip(α + rate · (d − target) / (d + target), 0, max_weight)
"""

from collections.abc import Mapping
from dataclasses import asdict
from statistics import fmean
from typing import Any

from torch import Tensor

from globalpointer_ner.config import schema
from globalpointer_ner.nn.losses import sigmoid_kl, softmax_kl
from globalpointer_ner.training.batching import Step
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.methods.base import Method, ramp
from globalpointer_ner.training.methods.multiplier import Multiplier
from globalpointer_ner.training.passes import Passes

FIRST_STEPS = 10


class RDrop(Method):
    """The divergence between two passes with different dropout."""

    term_name = "rdrop_divergence"
    reads = frozenset({"labelled"})
    dropout_passes = 2
    cost = 0.7
    settings: schema.RDrop

    def __init__(self, settings: schema.RDrop, dataset: Dataset) -> None:
        super().__init__(settings, dataset)
        self.label_count = len(dataset.settings.labels)
        self.first: list[float] = []
        if settings.weight == "learned":
            self.multiplier = Multiplier(settings.rate, settings.max_weight)
        else:
            self.multiplier = Multiplier.fixed(settings.weight)

    def weight(self, progress: float) -> float | None:
        if progress <= self.settings.start:
            return None
        return self.multiplier.weight * ramp(progress, self.settings.start, self.settings.ramp)

    def term(self, passes: Passes, weight: float) -> Tensor:
        divergence = sigmoid_kl if self.settings.divergence == "sigmoid" else softmax_kl
        first, second = passes.scores
        return passes.mean(divergence(first, second, passes.batch.candidates))

    def after_step(self, terms: Mapping[str, float], step: Step) -> dict[str, float]:
        if step.entities:
            # A text's divergence grows with its entities, so a target for each entity carries between corpora.
            divergence = terms[self.term_name] * step.texts["labelled"] * self.label_count / step.entities
            self.first = [*self.first, divergence][:FIRST_STEPS]
            if target := self.settings.target or self.settings.share * fmean(self.first):
                self.multiplier.update((divergence - target) / (divergence + target))
        return {}

    def state(self) -> dict[str, Any]:
        return {"multiplier": asdict(self.multiplier), "first": self.first}

    def restore(self, state: dict[str, Any]) -> None:
        self.multiplier = Multiplier(**state["multiplier"])
        self.first = state.get("first", [])
