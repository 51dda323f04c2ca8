"""Keep an earlier model's labels on text that was annotated only for others. With t the earlier model's scores:

    objective = L + w · D(t, s)        over the earlier labels that a text's source does not cover

D is the sigmoid KL, and the earlier model is held fixed.
"""

from pathlib import Path

import torch
from torch import Tensor

from globalpointer_ner.config import schema
from globalpointer_ner.nn.losses import sigmoid_kl
from globalpointer_ner.nn.model import SpanModel
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.methods.base import Method
from globalpointer_ner.training.passes import Passes


class Retention(Method):
    term_name = "retention_divergence"
    reads = frozenset({"labelled"})
    settings: schema.Retention

    def __init__(self, settings: schema.Retention, dataset: Dataset) -> None:
        super().__init__(settings, dataset)
        assert dataset.earlier
        self.earlier = SpanModel.load(Path(dataset.pretrained.name), dataset.earlier).requires_grad_(False)
        self.max_spans = [dataset.earlier.limits_of(label).max_span for label in dataset.earlier.labels]

    @classmethod
    def applies(cls, dataset: Dataset) -> bool:
        old = set(dataset.earlier.labels if dataset.earlier else ())
        return any(example.labels is not None and old - example.labels for example in dataset.labelled)

    def weight(self, progress: float) -> float:
        return self.settings.weight

    def term(self, passes: Passes, weight: float) -> Tensor:
        batch, scores = passes.batch, passes.scores[0]
        with torch.no_grad():
            earlier = self.earlier.eval()(batch.ids, batch.capitals, batch.breaks, batch.attention, scores.shape[-1])
        # It never learned anything of spans that were too wide for it, so they count as none.
        lowest = earlier.min().clamp_max(-10)
        for label, max_span in enumerate(self.max_spans):
            earlier[:, label, :, max_span or scores.shape[-1] :] = lowest
        count = earlier.shape[1]  # New labels come last.
        divergence = sigmoid_kl(earlier, scores[:, :count], batch.candidates[:, :count]) * ~passes.covered[:, :count]
        return passes.mean(divergence) * count / scores.shape[1]
