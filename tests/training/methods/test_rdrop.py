import pytest
import torch
from torch.distributions import Bernoulli, kl_divergence

from support.encoders import save_encoder
from support.learning import first_passes, toy_state
from support.running import events, gpner, toy_config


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


@pytest.mark.parametrize("scale", [1e-3, 1e3])
@pytest.mark.parametrize(("times_the_bound", "expected"), [(3, 3.0), (1, 1.0), (1 / 3, 0.25)])
def test_the_learned_weight_follows_the_divergence_relative_to_the_task_loss_and_never_reaches_zero(
    tmp_path, encoder, scale, times_the_bound, expected
):
    state = toy_state(tmp_path, encoder, {"rdrop.weight": "learned"})
    method, step = state.methods["rdrop"], state.streams.step(0)
    for number in range(300):
        loss = scale * 0.98**number  # Training lowers both, which must not count as meeting the constraint.
        method.after_step({"loss": loss, "rdrop_divergence": times_the_bound * method.bound * loss}, step)
    assert method.weight(1.0) == pytest.approx(expected)


def test_a_weight_of_zero_from_an_earlier_checkpoint_pays_for_no_second_pass(tmp_path, encoder):
    state = toy_state(tmp_path, encoder, {"rdrop.weight": "learned"})
    stored = {"rate": 0.05, "cap": 3.0, "damping": 0.0, "value": 0.0, "violation": -0.4}
    state.methods["rdrop"].restore({"multiplier": stored, "first": [1.0]})
    assert "rdrop" not in state.objective.weights(1.0)


def test_rdrop_gives_dropout_to_an_encoder_that_has_none(tmp_path):
    config = toy_config(tmp_path, save_encoder(tmp_path / "modern", "modernbert"), {"rdrop.weight": 1})
    assert "has no dropout" in gpner("train", "--config", config).err
    assert events(tmp_path / "run")[-2]["rdrop_divergence"] > 0
