"""Distillation (Hinton et al., 2015) with the sigmoid KL D. For a teacher's logits t on unlabelled text, and the
spans T whose logit is above a minimum:

    objective = L + w · (D(t, s) over T  +  log(1 + Σ e^s) over the other spans)

The others are so many that their KL would at first drown everything, so they get the task loss's own second half.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from globalpointer_ner.config import schema
from globalpointer_ner.nn.losses import bernoulli_kl, presence
from globalpointer_ner.training.distillation.examples import ScoredExample
from globalpointer_ner.training.methods.base import Method
from globalpointer_ner.training.passes import Passes


class Distillation(Method):
    """The divergence from a teacher's scores on unlabelled text."""

    term_name = "distillation_loss"
    reads = frozenset({"unlabelled"})
    cost = 1.0
    settings: schema.Distillation

    def weight(self, progress: float) -> float:
        return self.settings.weight

    def term(self, passes: Passes, weight: float) -> Tensor:
        scores = passes.scores[0]
        candidates = passes.batch.candidates.expand_as(scores)
        places, logits = _teacher_spans(passes)
        divergences = bernoulli_kl(logits, scores[places]) * candidates[places]
        by_label = scores.new_zeros(scores.shape[:2]).index_put(places[:2], divergences, accumulate=True)
        others = candidates.clone()
        others[places] = False
        return passes.mean((by_label + softplus(presence(scores, others))) * passes.covered)


def _teacher_spans(passes: Passes) -> tuple[tuple[Tensor, ...], Tensor]:
    """The row, label, start and width of each span that the teacher scored, and its logit. Each is `[span]`."""
    examples = [example for example in passes.part.examples if isinstance(example, ScoredExample)]
    rows = np.repeat(np.arange(len(examples)), [len(example.teacher_spans) for example in examples])
    labels, firsts, lasts = np.concatenate([example.teacher_spans for example in examples]).T
    places = np.stack([rows, labels, firsts + len(passes.dataset.tokenizer.prefix), lasts - firsts])
    logits = np.concatenate([example.teacher_logits for example in examples])
    device = passes.embeddings.device
    return torch.from_numpy(places).to(device, torch.long).unbind(), torch.from_numpy(logits).to(device)
