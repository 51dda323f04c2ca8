"""The pieces of consistency training: VAT's perturbation, the match between translations, and pseudo-labels."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import normalize

from globalpointer_ner.nn.losses import bernoulli_kl, count_logits, presence, sigmoid_kl, span_loss

# The random offset at which VAT measures the gradient, as a share of its radius.
PROBE_SHARE = 0.1
MOST_COUNTED = 4
# Logits beyond this all mean "certainly", and chasing their exact value would only add noise.
CERTAIN = 8.0
# A span that the model scores between this and 0 is too doubtful to teach as a negative.
DOUBTFUL = -3.0
# Far below any real logit are the claims that a text has no room for; nothing can raise those.
_IMPOSSIBLE = -1e3


def virtual_adversary(
    score: Callable[[Tensor], Tensor],
    embeddings: Tensor,
    clean: Tensor,
    content: Tensor,
    candidates: Tensor,
    radius: float,
) -> Tensor:
    """The change to the embeddings, of a given size, that changes the scores most (Miyato et al., 2018).

    Args:
        score: Embeddings to span scores, with dropout off.
        embeddings: `[batch, token, size]`.
        clean: `score(embeddings)`.
        content: True at tokens that may move, `[batch, token]`.
        radius: The size for each text, relative to the norm of its embeddings.
    """
    embeddings, movable = embeddings.detach(), content[..., None]
    size = radius * _norm(embeddings * movable)
    offset = (_unit(torch.randn_like(embeddings) * movable) * size * PROBE_SHARE).requires_grad_()
    divergence = sigmoid_kl(clean, score(embeddings + offset), candidates).sum()
    (gradient,) = torch.autograd.grad(divergence, offset)
    return _unit(gradient * movable) * size


def aligned_divergence(reference: Tensor, translated: Tensor, partners: Tensor, matched: Tensor) -> Tensor:
    """`translation_divergence` between the `token_presence` of matched tokens. See `match_tokens`."""
    said = reference.gather(2, partners[:, None].expand_as(translated))
    return translation_divergence(said, translated.masked_fill(~matched[:, None], _IMPOSSIBLE))


def summarise(scores: Tensor, candidates: Tensor, statistic: str) -> Tensor:
    """What a text says is present, as logits that need no word alignment: `[batch, label, claim]`."""
    if statistic == "presence":
        return presence(scores, candidates)[..., None]
    return count_logits(scores, candidates, MOST_COUNTED)


def likeness(embeddings: Tensor, states: Tensor) -> Tensor:
    """Features to match tokens by. Embeddings tie a copied name to itself, and states tie words that translate."""
    return torch.cat([normalize(values.detach().float(), dim=-1) for values in (embeddings, states)], dim=-1)


def match_tokens(first: Tensor, second: Tensor, first_content: Tensor, second_content: Tensor) -> tuple[Tensor, Tensor]:
    """For each token of `second`, the most similar of `first`, and whether each is the other's: two `[batch, token]`.

    Args:
        first, second: `[batch, token, size]`, of a text and of its translation.
    """
    similarity = (second @ first.mT).masked_fill(~(second_content[:, :, None] & first_content[:, None]), -torch.inf)
    partners = similarity.argmax(2)
    own = torch.arange(second.shape[1], device=second.device)
    return partners, (similarity.argmax(1).gather(1, partners) == own) & second_content


def translation_divergence(reference: Tensor, translated: Tensor) -> Tensor:
    """The sigmoid KL between two summaries, with the reference held fixed: `[batch, label]`."""
    possible = translated > _IMPOSSIBLE
    return (bernoulli_kl(reference.detach().clamp(-CERTAIN, CERTAIN), translated) * possible).sum(-1)


def pseudo_label_loss(scores: Tensor, clean: Tensor, candidates: Tensor) -> Tensor:
    """The task loss against the model's own dropout-free decisions: `[batch, label]`.

    In a language that it was not taught, a model misses more than it invents. So doubtful spans are left out rather
    than taught as negatives, which would lower recall further.
    """
    rivals = clean.masked_fill(~candidates, -torch.inf)
    best_here = rivals == rivals.amax(dim=(1, 3), keepdim=True)
    gold = (clean > 0) & best_here
    return span_loss(scores, gold, candidates & (gold | (clean < DOUBTFUL)))


def _norm(values: Tensor) -> Tensor:
    return torch.linalg.vector_norm(values, dim=(1, 2), keepdim=True)


def _unit(values: Tensor) -> Tensor:
    # A confident model's gradient is so small that its square would underflow.
    values = values / values.abs().amax(dim=(1, 2), keepdim=True).clamp_min(1e-35)
    return values / _norm(values).clamp_min(1e-12)
