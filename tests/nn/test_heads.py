import math
from itertools import product

import pytest
import torch

from globalpointer_ner.nn import heads
from globalpointer_ner.nn.heads import EfficientGlobalPointer, GlobalPointer
from globalpointer_ner.nn.rope import rotate

HIDDEN, LABELS, SIZE = 6, 3, 4


def turned(vector, position):
    result = []
    for pair in range(len(vector) // 2):
        angle, (x, y) = position * 10000 ** (-2 * pair / len(vector)), vector[2 * pair : 2 * pair + 2]
        result += [x * math.cos(angle) - y * math.sin(angle), x * math.sin(angle) + y * math.cos(angle)]
    return result


def by_loops(head, states, label, start, end):
    efficient = isinstance(head, EfficientGlobalPointer)
    vectors = (head.shared if efficient else head.pointers)(states)
    base = 0 if efficient else label * 2 * SIZE
    query, key = vectors[start, base : base + SIZE].tolist(), vectors[end, base + SIZE : base + 2 * SIZE].tolist()
    if head.rope:
        query, key = turned(query, start), turned(key, end)
    score = sum(q * k for q, k in zip(query, key, strict=True)) / math.sqrt(SIZE)
    if efficient:
        score += float(head.pointers(vectors)[start, 2 * label] + head.pointers(vectors)[end, 2 * label + 1]) / 2
    return score


def first_scores(kind, size):
    torch.manual_seed(0)
    head = kind(32, 3, size, rope=True)
    head.expect_few_entities()
    return head(torch.randn(2, 40, 32), 8)[:, :, :32]


@pytest.mark.parametrize("size", [8, 16, 64])
def test_a_new_head_can_start_from_few_entities(size):
    scores = first_scores(GlobalPointer, size)
    assert scores.mean().item() == pytest.approx(-6, abs=0.5) and scores.max() < 0


@pytest.mark.parametrize("size", [8, 16, 64])
def test_a_new_efficient_head_starts_from_the_same_prior(size):
    scores = first_scores(EfficientGlobalPointer, size)
    assert scores.mean().item() == pytest.approx(-6, abs=0.5) and scores.std() < 1.5


@pytest.mark.parametrize(("labels", "rank"), [(5, 5), (40, 8)], ids=["few labels", "more than the head is wide"])
def test_favoured_directions_add_their_product_with_a_spans_edges(labels, rank):
    torch.manual_seed(0)
    head, states = EfficientGlobalPointer(32, labels, 8, rope=True), torch.randn(1, 6, 32)
    directions = torch.randn(labels, rank) @ torch.randn(rank, 32) / 10
    torch.nn.init.zeros_(head.pointers.weight)
    head.favour(directions)
    scores, along = head(states, 2)[0], directions @ states[0].T
    expected = (along[:, 1] + along[:, 2]) / 2  # For the span of tokens 1 and 2; the rest is shared by all labels.
    torch.testing.assert_close(scores[:, 1, 1] - scores[0, 1, 1], expected - expected[0], atol=1e-4, rtol=0)


def test_rope_turns_adjacent_pairs_by_position():
    vectors = torch.randn(9, 8, generator=torch.Generator().manual_seed(0))
    expected = [turned(vector, position) for position, vector in enumerate(vectors.tolist())]
    torch.testing.assert_close(rotate(vectors), torch.tensor(expected))


@pytest.mark.parametrize("kind", [GlobalPointer, EfficientGlobalPointer])
@pytest.mark.parametrize("rope", [True, False])
@pytest.mark.parametrize(("length", "width"), [(1, 1), (5, 5), (7, 3), (14, 3), (9, 1)])
@torch.no_grad()
def test_band_scores_equal_plain_loops(kind, rope, length, width):
    torch.manual_seed(0)
    head, states = kind(HIDDEN, LABELS, SIZE, rope), torch.randn(2, length, HIDDEN)
    band = head(states, width)

    assert band.shape == (2, LABELS, length, width) and band.isfinite().all()
    for row, label, start, extent in product(range(2), range(LABELS), range(length), range(width)):
        if start + extent < length:
            expected = pytest.approx(by_loops(head, states[row], label, start, start + extent), abs=1e-4)
            assert band[row, label, start, extent].item() == expected


@pytest.mark.parametrize("kind", [GlobalPointer, EfficientGlobalPointer])
@torch.no_grad()
def test_with_identical_tokens_a_score_depends_on_width_alone(kind):
    torch.manual_seed(0)
    scores = kind(HIDDEN, LABELS, SIZE, True)(torch.randn(HIDDEN).expand(1, 7, HIDDEN), 3)[0, :, :5]
    torch.testing.assert_close(scores, scores[:, :1].expand_as(scores))
    assert (scores[:, 0].diff().abs() > 1e-4).all()


@pytest.mark.parametrize("most", [1, 640])
def test_scoring_labels_in_groups_changes_no_score_or_gradient(monkeypatch, most):
    torch.manual_seed(0)
    head, states = GlobalPointer(HIDDEN, 21, SIZE, True), torch.randn(1, 5, HIDDEN, requires_grad=True)

    def results():
        scores = head(states, 3)
        return scores, *torch.autograd.grad(scores.square().sum(), [states, *head.parameters()])

    whole = results()
    monkeypatch.setattr(heads, "MOST_VALUES", most)
    torch.testing.assert_close(results(), whole, atol=1e-4, rtol=1e-4)
