"""The task loss and the divergences. Each is unreduced, `[batch, label]`, and ignores what is not a candidate.

Shapes: `scores`, `gold` and `candidates` are `[batch, label, start, width]`; `candidates` may have one label for all.
"""

import torch
from torch import Tensor
from torch.nn.functional import softplus

# Low enough that its exponential is 0 in fp32, and finite, so that a window without candidates gives no NaN.
_EXCLUDED = -1e4


def span_loss(scores: Tensor, gold: Tensor, candidates: Tensor) -> Tensor:
    """Push gold spans above zero and the rest below (https://kexue.fm/archives/7359)."""
    missed = softplus(presence(-scores, candidates & gold))
    spurious = softplus(presence(scores, candidates & ~gold))
    return missed + spurious


def sigmoid_kl(first: Tensor, second: Tensor, candidates: Tensor) -> Tensor:
    """The two-way KL of each span's yes/no distribution, summed over spans (Su Jianlin, 2022)."""
    return (bernoulli_kl(first, second) * candidates).sum(dim=(2, 3))


def softmax_kl(first: Tensor, second: Tensor, candidates: Tensor) -> Tensor:
    """The two-way KL of a softmax over spans. It is the wrong distribution for this head, kept for the ablation."""
    first, second = (scores.masked_fill(~candidates, _EXCLUDED).flatten(2) for scores in (first, second))
    return ((first.softmax(-1) - second.softmax(-1)) * (first - second)).sum(-1)


def bernoulli_kl(first: Tensor, second: Tensor) -> Tensor:
    """KL(p‖q) + KL(q‖p) for two logits, element by element."""
    return (first.sigmoid() - second.sigmoid()) * (first - second)


def presence(scores: Tensor, candidates: Tensor) -> Tensor:
    """The logit of "this text has an entity of this label": the log-sum-exp of its span scores."""
    return torch.where(candidates, scores, _EXCLUDED).logsumexp(dim=(2, 3))


def token_presence(scores: Tensor, candidates: Tensor) -> Tensor:
    """The logit of "this token is in an entity of this label", `[batch, label, token]`.

    It is the log-sum-exp of the scores of the spans that cover the token.
    """
    length, width = scores.shape[2:]
    # Entry (i, w) becomes that of all spans from token i that reach token i + w, and then moves to row i + w.
    reaching = torch.where(candidates, scores, _EXCLUDED).flip(3).logcumsumexp(3).flip(3)
    starts = torch.arange(length, device=scores.device)[:, None] - torch.arange(width, device=scores.device)
    return reaching.gather(2, starts.clamp_min(0).expand_as(scores)).masked_fill(starts < 0, _EXCLUDED).logsumexp(3)
