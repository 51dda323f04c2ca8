import pytest
import torch
from torch.distributions import Bernoulli, kl_divergence

from support.encoders import save_encoder
from support.learning import first_passes, toy_state
from support.running import events, gpner, toy_config, train


def test_the_term_is_the_two_way_kl_of_two_passes_with_gradient_through_both(tmp_path, encoder):
    state = toy_state(tmp_path, encoder, {"rdrop": {}})
    passes = first_passes(state, copies=2)
    term = state.methods["rdrop"].term(passes, 1.0)

    p, q = (Bernoulli(logits=scores) for scores in passes.scores)
    expected = ((kl_divergence(p, q) + kl_divergence(q, p)) * passes.batch.candidates).sum(dim=(2, 3)).mean()
    assert term > 0
    torch.testing.assert_close(term, expected, atol=1e-5, rtol=1e-3)
    gradients = (torch.autograd.grad(each, passes.scores, retain_graph=True) for each in (term, expected))
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_the_weight_begins_late_and_ramps_up(tmp_path, encoder):
    method = toy_state(tmp_path, encoder, {"rdrop": {"weight": 2, "start": 0.2, "ramp": 0.4}}).methods["rdrop"]
    assert [method.weight(share) for share in (0.2, 0.3, 0.6, 1)] == [None, pytest.approx(0.5), pytest.approx(2), 2]


@pytest.mark.parametrize(("target", "expected"), [(1e-9, [0, 0.1, 0.2, 0.3, 0.3, 0.3]), (1e9, [0] * 6)])
def test_the_learned_rdrop_weight_rises_only_while_the_divergence_is_over_its_target(
    tmp_path, encoder, target, expected
):
    settings = {"weight": "learned", "target": target, "rate": 0.1, "max_weight": 0.3, "start": 0, "ramp": 0}
    log = events(train(tmp_path, encoder, {"rdrop": settings}))
    assert [event["rdrop_weight"] for event in log if "loss" in event] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_the_learned_weight_holds_the_divergence_to_a_share_of_its_first_size_whatever_that_is(
    tmp_path, encoder, scale
):
    state = toy_state(tmp_path, encoder, {"rdrop": {"weight": "learned", "share": 0.5, "rate": 0.3}})
    method, step, weights = state.methods["rdrop"], state.streams.step(0), []
    for divergence in [1.0] * 10 + [0.5, 0.25]:
        method.after_step({"rdrop_divergence": scale * divergence}, step)
        weights.append(method.weight(1.0))
    assert weights[-3:] == pytest.approx([1.0, 1.0, 0.9])


def test_rdrop_gives_dropout_to_an_encoder_that_has_none(tmp_path):
    config = toy_config(tmp_path, save_encoder(tmp_path / "modern", "modernbert"), {"rdrop.weight": 1})
    assert "has no dropout" in gpner("train", "--config", config).err
    assert events(tmp_path / "run")[-2]["rdrop_divergence"] > 0
