"""Keep what the `start_from` model knew. With t its scores, which are held fixed, and D the sigmoid KL:

    objective = L + w · D(t, s)

D is taken over all the earlier labels on replayed text, and on the new text over those that it is not annotated for.
`earlier_run.py` finds the text to replay, and `made_up_text.py` stands in for what it cannot find.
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

# The logit of a span that is certainly no entity.
NO_ENTITY = -10.0


class Retention(Method):
    """The divergence from the `start_from` model's scores."""

    term_name = "retention_divergence"
    reads = frozenset({"labelled", "replay"})
    settings: schema.Retention

    def __init__(self, settings: schema.Retention, dataset: Dataset) -> None:
        super().__init__(settings, dataset)
        assert dataset.earlier
        self.earlier = SpanModel.load(Path(dataset.pretrained.name), dataset.earlier).requires_grad_(False)
        self.max_spans = [dataset.earlier.limits_of(label).max_span for label in dataset.earlier.labels]
        self.flat = dataset.settings.decoding == "flat"

    @classmethod
    def applies(cls, dataset: Dataset) -> bool:
        old = set(dataset.earlier.labels if dataset.earlier else ())
        unannotated = any(example.labels is not None and old - example.labels for example in dataset.labelled)
        return unannotated or bool(dataset.replay)

    def weight(self, progress: float) -> float:
        return self.settings.weight

    def term(self, passes: Passes, weight: float) -> Tensor:
        batch = passes.batch
        scores = passes.scores[0]
        count = len(self.max_spans)  # New labels come last.
        kept = ~passes.covered[:, :count] | (passes.part.kind == "replay")
        if not kept.any():
            return scores.new_zeros(()) * scores.sum()
        with torch.no_grad():
            earlier = self.earlier.eval()(batch.ids, batch.capitals, batch.breaks, batch.attention, scores.shape[-1])
        # It never learned anything of spans that were too wide for it.
        for label, max_span in enumerate(self.max_spans):
            earlier[:, label, :, max_span or scores.shape[-1] :] = NO_ENTITY
        # A new label for some words corrects the old one, as a model can give them only one.
        corrected = _overlapping(passes.gold) if self.flat else passes.gold.any(1, keepdim=True)
        earlier = torch.where(corrected, earlier.clamp_max(NO_ENTITY), earlier)
        divergence = sigmoid_kl(earlier, scores[:, :count], batch.candidates[:, :count]) * kept
        return passes.mean(divergence) * count / scores.shape[1]


def _overlapping(gold: Tensor) -> Tensor:
    """True at the spans that share a token with a gold span: `[batch, label, start, width]` to one for all labels."""
    length, width = gold.shape[-2:]
    starts = torch.arange(length, device=gold.device)[:, None]
    ends = starts + torch.arange(width, device=gold.device)
    # For each token, the furthest end of a gold span that starts there or before.
    reach = torch.where(gold.any(1), ends, -1).amax(-1).cummax(-1).values
    return (reach[:, ends.clamp_max(length - 1)] >= starts)[:, None]
