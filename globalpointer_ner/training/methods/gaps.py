"""Incomplete annotation: text in which some entities were never marked. The task loss's second half becomes

    log(1 + Σ_{N − B} e^s)        N: the unmarked spans; B: those of them that the model half believes in

B is what decoding keeps above a low logit, with gold outranking whatever would overlap it. Those spans are taught
neither way: taught as entities, they would feed the model its own mistakes. B is empty at first, while the model
knows nothing.
"""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from globalpointer_ner.config import schema
from globalpointer_ner.inference.decoding import Nesting
from globalpointer_ner.nn.losses import presence
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.methods.base import Method
from globalpointer_ner.training.passes import Passes, decoded


class Gaps(Method):
    """The loss on the unmarked spans of sources with `complete: false`."""

    term_name = "gaps_loss"
    reads = frozenset({"labelled"})
    settings: schema.Gaps

    def __init__(self, settings: schema.Gaps, dataset: Dataset) -> None:
        super().__init__(settings, dataset)
        self.decoding = dataset.settings.decoding
        self.nesting = Nesting.of(dataset.settings)

    @classmethod
    def is_on(cls, settings: schema.Gaps) -> bool:
        return True

    @classmethod
    def applies(cls, dataset: Dataset) -> bool:
        return not all(example.complete for example in (*dataset.labelled, *dataset.weak_windows))

    def weight(self, progress: float) -> float:
        """1 once B is left out. The term itself is the task loss's own, and always counts in full."""
        return 1.0 if progress > self.settings.start else 0.0

    def term(self, passes: Passes, weight: float) -> Tensor:
        candidates = passes.batch.candidates
        gold = passes.gold
        negatives = candidates & ~gold
        if weight:
            belief = (passes.scores[0].detach() - self.settings.above).masked_fill(gold, torch.inf)
            negatives &= ~decoded(belief, candidates, self.decoding, self.nesting)
        losses = torch.stack([softplus(presence(scores, negatives)) for scores in passes.scores]).mean(0)
        return passes.mean(losses * (passes.covered & ~passes.complete[:, None]))

    def weighted(self, term: Tensor, weight: float) -> Tensor:
        return term
