"""Project a text's entities onto its translation, across tokens that are each other's nearest (as SimAlign does)."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

# The fraction of a pair's tokens that must be matched. Unrelated sentences have about 0.3, and translations 0.6.
LEAST_MATCHED = 0.42
# How well a span must cover an entity's tokens, as an F1 over them.
LEAST_OVERLAP = 0.5
# What a point of the span's own logit, within `_OWN_RANGE`, adds to that F1 when spans are ranked.
OWN_SCORE = 0.15
_OWN_RANGE = (-10.0, 2.0)


class Projected(NamedTuple):
    """Entities that were projected onto translations.

    Attributes:
        spans: True at each, `[batch, label, start, width]`.
        usable: True for pairs in which every entity found a span, `[batch]`.
    """

    spans: Tensor
    usable: Tensor


def matching_features(embeddings: Tensor, states: Tensor) -> Tensor:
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


def well_matched(matched: Tensor, first_content: Tensor, second_content: Tensor) -> Tensor:
    """For each pair, whether enough tokens match for it to be a translation, `[batch]`."""
    return 2 * matched.sum(1) >= LEAST_MATCHED * (first_content.sum(1) + second_content.sum(1))


def project_spans(entities: Tensor, partners: Tensor, matched: Tensor, scores: Tensor, candidates: Tensor) -> Projected:
    """For each entity, the candidate that best covers its tokens' partners. Without one, its pair is unusable.

    Matches are often a token off at the edges, so among spans that cover enough, the model's own belief has a say.

    Args:
        entities: True at the original's, `[batch, label, start, width]`.
        partners, matched: From `match_tokens`.
        scores, candidates: Of the translation.
    """
    rows, labels, starts, widths = entities.nonzero().unbind(1)
    width = candidates.shape[-1]

    def in_each_span(tokens: Tensor) -> Tensor:
        return pad(tokens.float(), (0, width - 1)).unfold(1, width, 1).cumsum(2)

    near = (partners[rows] >= starts[:, None]) & (partners[rows] <= (starts + widths)[:, None])
    sure = near & matched[rows]
    recall = in_each_span(sure) / sure.sum(1).clamp_min(1)[:, None, None]
    precision = in_each_span(near) / torch.arange(1, width + 1, device=scores.device)
    overlap = 2 * recall * precision / (recall + precision).clamp_min(1e-9)
    quality = overlap + OWN_SCORE * scores.detach().amax(1)[rows].clamp(*_OWN_RANGE)
    allowed = candidates.expand_as(scores)[rows, labels]
    best, places = quality.masked_fill((overlap < LEAST_OVERLAP) | ~allowed, -torch.inf).flatten(1).max(1)
    found = best.isfinite()
    spans = torch.zeros_like(scores, dtype=torch.bool)
    usable = torch.ones_like(matched[:, 0])
    spans[rows[found], labels[found], places[found] // width, places[found] % width] = True
    usable[rows[~found]] = False
    return Projected(spans, usable)
