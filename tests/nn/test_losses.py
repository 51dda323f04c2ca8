import math
from itertools import product

import pytest
import torch
from torch.distributions import Bernoulli, Categorical, kl_divergence

from globalpointer_ner.nn.losses import sigmoid_kl, softmax_kl, span_loss, token_presence


@pytest.fixture
def example():
    torch.manual_seed(0)
    first, second = 3 * torch.randn(2, 2, 3, 5, 4)
    inside = torch.arange(5)[:, None] + torch.arange(4) < 5
    candidates = (torch.rand(2, 1, 5, 4) < 0.8) & inside
    return first, second, (torch.rand(2, 3, 5, 4) < 0.15) & candidates, candidates


def test_span_loss_equals_plain_loops(example):
    scores, _, gold, candidates = example
    loss = span_loss(scores, gold, candidates)
    for row, label in product(range(2), range(3)):
        missed = spurious = 1.0
        for start, width in product(range(5), range(4)):
            if gold[row, label, start, width]:
                missed += math.exp(-scores[row, label, start, width])
            elif candidates[row, 0, start, width]:
                spurious += math.exp(scores[row, label, start, width])
        assert loss[row, label].item() == pytest.approx(math.log(missed) + math.log(spurious), rel=1e-5)


@pytest.mark.parametrize("allowed", [True, False])
def test_loss_and_gradient_are_finite_without_gold_and_at_extreme_scores(allowed):
    scores = torch.tensor([-1e4, 0.0, 1e4]).view(1, 1, 3, 1).requires_grad_()
    loss = span_loss(scores, torch.zeros(1, 1, 3, 1, dtype=torch.bool), torch.full((1, 1, 3, 1), allowed))
    loss.sum().backward()
    assert loss.item() == (1e4 if allowed else 0) and scores.grad.isfinite().all()


def test_sigmoid_kl_sums_the_two_way_bernoulli_kl_of_the_candidates(example):
    first, second, _, candidates = example
    p, q = Bernoulli(logits=first), Bernoulli(logits=second)
    expected = ((kl_divergence(p, q) + kl_divergence(q, p)) * candidates).sum(dim=(2, 3))
    torch.testing.assert_close(sigmoid_kl(first, second, candidates), expected)


def test_softmax_kl_is_the_two_way_categorical_kl_of_the_candidates(example):
    first, second, _, candidates = example
    p, q = (Categorical(logits=scores[0][:, candidates[0, 0]]) for scores in (first, second))
    torch.testing.assert_close(softmax_kl(first, second, candidates)[0], kl_divergence(p, q) + kl_divergence(q, p))


@pytest.mark.parametrize("measure", [sigmoid_kl, softmax_kl, span_loss])
def test_padding_changes_nothing(example, measure):
    first, second, gold, candidates = example
    other = gold if measure is span_loss else second

    def padded(values, filling):
        return torch.nn.functional.pad(values, (0, 2, 0, 3), value=filling)

    wider = measure(padded(first, 50), padded(other, 0), padded(candidates, False))
    torch.testing.assert_close(wider, measure(first, other, candidates))


def test_token_presence_pools_the_spans_that_cover_each_token(example):
    scores, _, _, candidates = example
    pooled = token_presence(scores, candidates)
    for row, label, token in product(range(2), range(3), range(5)):
        covering = [(s, w) for s, w in product(range(5), range(4)) if s <= token <= s + w and candidates[row, 0, s, w]]
        expected = sum(math.exp(scores[row, label, start, width]) for start, width in covering)
        assert pooled[row, label, token].exp().item() == pytest.approx(expected, rel=1e-4)
