"""Virtual adversarial training (Miyato et al., 2018) with the sigmoid KL D. For word embeddings e and scores s:

    objective = L + β · D(stopgrad s(e), s(e + r))

r points along the gradient of D at a small random offset, found with dropout off. It is zero on padding, and its
size is `radius` times the norm of e. No labels are needed, so unlabelled text counts too.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from globalpointer_ner.config import schema
from globalpointer_ner.nn.losses import sigmoid_kl
from globalpointer_ner.training.methods.base import Method, ramp
from globalpointer_ner.training.passes import Passes

# The random offset at which the gradient is measured, as a fraction of the radius.
PROBE_FRACTION = 0.1


class Vat(Method):
    """The divergence under the worst small change to the word embeddings."""

    term_name = "vat_divergence"
    reads = frozenset({"labelled", "unlabelled"})
    cost = 1.6
    settings: schema.Vat

    def weight(self, progress: float) -> float | None:
        if progress <= self.settings.start:
            return None
        return self.settings.weight * ramp(progress, self.settings.start, self.settings.ramp)

    def term(self, passes: Passes, weight: float) -> Tensor:
        batch = passes.batch
        embeddings = passes.embeddings
        texts = passes.step.texts
        # Half precision would round the small probing offset away.
        with passes.dropout_off(), torch.autocast(embeddings.device.type, enabled=False):
            clean = passes.clean().scores
            radius = self.settings.radius
            offset = virtual_adversary(passes.score, embeddings, clean, batch.content, batch.candidates, radius)
        divergence = sigmoid_kl(clean, passes.score(embeddings + offset), batch.candidates)
        return divergence.sum() / (texts["labelled"] + texts["unlabelled"]) / divergence.shape[1]


def virtual_adversary(
    score: Callable[[Tensor], Tensor],
    embeddings: Tensor,
    clean: Tensor,
    content: Tensor,
    candidates: Tensor,
    radius: float,
) -> Tensor:
    """The change to the embeddings, of a given size, that changes the scores most.

    Args:
        score: Embeddings to span scores, with dropout off.
        embeddings: `[batch, token, size]`.
        clean: `score(embeddings)`.
        content: True at tokens that may move, `[batch, token]`.
        radius: The size for each text, relative to the norm of its embeddings.
    """
    embeddings = embeddings.detach()
    movable = content[..., None]
    size = radius * _norm(embeddings * movable)
    offset = (_unit(torch.randn_like(embeddings) * movable) * size * PROBE_FRACTION).requires_grad_()
    divergence = sigmoid_kl(clean, score(embeddings + offset), candidates).sum()
    (gradient,) = torch.autograd.grad(divergence, offset)
    return _unit(gradient * movable) * size


def _norm(values: Tensor) -> Tensor:
    return torch.linalg.vector_norm(values, dim=(1, 2), keepdim=True)


def _unit(values: Tensor) -> Tensor:
    # A confident model's gradient is so small that its square would underflow.
    values = values / values.abs().amax(dim=(1, 2), keepdim=True).clamp_min(1e-35)
    return values / _norm(values).clamp_min(1e-12)
