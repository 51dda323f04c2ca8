"""A narrow layer between encoder and head, through which little more than the entities can pass."""

from torch import Tensor, nn

_INNER = 128
# Adam moves a head's scores in proportion to the sum of its inputs, and these are few.
_GAIN = 4.0


class Projection(nn.Module):
    """Its outputs are bounded. Unbounded ones can flee an adversary for ever, and bounded ones settle in corners."""

    def __init__(self, state_size: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(state_size, _INNER), nn.GELU(), nn.Linear(_INNER, width), nn.Tanh())

    def forward(self, states: Tensor) -> Tensor:
        """`[..., hidden]` to `[..., width]`."""
        return self.layers(states) * _GAIN
