import pytest
import torch

from globalpointer_ner.config import load_config
from globalpointer_ner.nn.losses import sigmoid_kl
from globalpointer_ner.training.methods.vat import virtual_adversary

from support.learning import first_passes, make_state, toy_state
from support.running import toy_config


def test_vat_finds_a_worse_direction_than_chance_and_leaves_no_gradients(tmp_path, model):
    state = make_state(load_config(toy_config(tmp_path, None, {"model": {"start_from": str(model)}})))
    network = state.objective.model.eval()
    batch = first_passes(state).batch
    embeddings = network.embed(batch.ids, batch.capitals, batch.breaks)

    def score(moved):
        return network.score(network.states(moved, batch.attention), batch.candidates.shape[-1])

    clean = score(embeddings).detach()
    offset = virtual_adversary(score, embeddings, clean, batch.content, batch.candidates, 0.05)
    sizes = offset.norm(dim=(1, 2), keepdim=True)
    noise = torch.randn_like(offset) * batch.content[..., None]
    noise *= sizes / noise.norm(dim=(1, 2), keepdim=True)

    found, by_chance = (sigmoid_kl(clean, score(embeddings + each), batch.candidates).sum() for each in (offset, noise))
    assert found > 5 * by_chance > 0
    assert all(parameter.grad is None for parameter in network.parameters()) and not offset[~batch.content].any()
    torch.testing.assert_close(sizes.flatten(), 0.05 * (embeddings * batch.content[..., None]).norm(dim=(1, 2)))


def test_the_term_grows_with_the_radius_and_is_taken_on_unlabelled_text_too(tmp_path, encoder):
    terms = []
    for radius in (0.01, 0.1):
        state = toy_state(tmp_path, encoder, {"vat.radius": radius, "model.dropout": 0})
        step = state.streams.step(0, state.methods["vat"].reads)
        unlabelled = step.of([part for part in step.parts if part.kind == "unlabelled"])
        terms.append(state.gradients(0, unlabelled, {"vat": 1.0})["vat_divergence"])
    # A divergence is quadratic in a small offset.
    assert terms[1] / terms[0] == pytest.approx(100, rel=0.3)
