"""A classifier that guesses each token's language, and the two ways to work against it."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call


class _Reverse(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, weight: float) -> Tensor:
        context.weight = weight
        return states.view_as(states)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return -context.weight * gradients[0], None


class LanguageAdversary(nn.Module):
    def __init__(self, state_size: int, hidden_size: int, language_count: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(state_size, hidden_size), nn.LeakyReLU(), nn.Linear(hidden_size, language_count)
        )

    def forward(self, states: Tensor, languages: Tensor, weight: float = 0.0) -> Tensor:
        """Cross-entropy for each token, `[token]`.

        The classifier gets the loss's gradient and `states` get it times `-weight`. With the weight inside the
        reversal, the classifier keeps learning when the weight is 0.

        Args:
            states: `[token, hidden]`.
            languages: Class numbers, `[token]`.
        """
        with torch.autocast(states.device.type, enabled=False):
            logits = self.layers(_Reverse.apply(states.float(), weight))
            return nn.functional.cross_entropy(logits, languages, reduction="none")

    def confusion(self, states: Tensor) -> Tensor:
        """How far each token's guess is from uniform, as a cross-entropy, `[token]`. Only `states` get its gradient.

        Reversal rewards a wrong guess, which still tells the language. This is least when the guess says nothing.
        """
        fixed = {name: value.detach() for name, value in self.layers.named_parameters()}
        with torch.autocast(states.device.type, enabled=False):
            return -functional_call(self.layers, fixed, states.float()).log_softmax(-1).mean(-1)
