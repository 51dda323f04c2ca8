"""R-Drop (Liang et al., 2021) with the sigmoid KL D. For two passes s and t with different dropout:

    objective = (L(s) + L(t)) / 2 + α · D(s, t)        with gradient through both

A learned α is the multiplier of the constraint D ≤ bound · L. For a confident model, D / L is about the variance that
dropout gives a logit, whatever the corpus, so ordinary training does not lower it.
"""

from torch import Tensor

from globalpointer_ner.config import schema
from globalpointer_ner.nn.losses import sigmoid_kl, softmax_kl
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.methods.base import BoundedMethod, ramp
from globalpointer_ner.training.methods.multiplier import Multiplier
from globalpointer_ner.training.passes import Passes

FIRST_WEIGHT = 1.0


class RDrop(BoundedMethod):
    """The divergence between two passes with different dropout."""

    term_name = "rdrop_divergence"
    reads = frozenset({"labelled"})
    dropout_passes = 2
    cost = 0.7
    bound = 0.2
    settings: schema.RDrop

    def __init__(self, settings: schema.RDrop, dataset: Dataset) -> None:
        super().__init__(settings, dataset)
        self.multiplier = Multiplier.for_setting(
            settings.weight, settings.rate, settings.max_weight, first=FIRST_WEIGHT
        )

    def weight(self, progress: float) -> float | None:
        full = super().weight(progress)
        return full and full * ramp(progress, self.settings.start, self.settings.ramp)

    def term(self, passes: Passes, weight: float) -> Tensor:
        divergence = sigmoid_kl if self.settings.divergence == "sigmoid" else softmax_kl
        first, second = passes.scores
        return passes.mean(divergence(first, second, passes.batch.candidates))
