import pytest
import torch

from globalpointer_ner.nn.adversary import LanguageAdversary


@pytest.mark.parametrize("weight", [0.0, 0.7])
def test_reversed_gradients_equal_those_of_the_explicit_lagrangian(weight):
    torch.manual_seed(0)
    encoder, adversary = torch.nn.Linear(3, 4), LanguageAdversary(4, 5, 3)
    states, languages = encoder(torch.randn(9, 3)), torch.arange(9) % 3
    task, guessed = states.square().mean(), torch.nn.functional.cross_entropy(adversary.layers(states), languages)
    lagrangian = task + weight * (0.9 - guessed)
    expected = torch.autograd.grad(lagrangian, list(encoder.parameters()), retain_graph=True)
    expected += torch.autograd.grad(guessed, list(adversary.parameters()), retain_graph=True)

    (task + adversary(states, languages, weight).mean()).backward()

    torch.testing.assert_close(tuple(each.grad for each in [*encoder.parameters(), *adversary.parameters()]), expected)


def test_the_adversary_still_learns_at_weight_zero():
    torch.manual_seed(0)
    languages = torch.arange(64) % 2
    states, adversary = (torch.randn(64, 4) + 4 * languages[:, None]).requires_grad_(), LanguageAdversary(4, 8, 2)
    optimiser = torch.optim.Adam(adversary.parameters(), lr=0.05)
    for _ in range(60):
        optimiser.zero_grad()
        (loss := adversary(states, languages, 0.0).mean()).backward()
        optimiser.step()
    assert loss < 0.05 and not states.grad.any()
