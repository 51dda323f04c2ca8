"""Each parameter's learning rate, and how it changes over a run."""

from typing import Any, NamedTuple

from torch import nn

from globalpointer_ner.config.schema import Training
from globalpointer_ner.errors import ConfigError

# From this depth on, `auto` doubles the top layer's rate, and leaves the embeddings this share of that.
DEEP, BOTTOM_SHARE = 6, 0.85**6


class Rates(NamedTuple):
    """The top layer's peak rate, and the share of it that each layer hands to the one below."""

    learning_rate: float
    layer_decay: float


def resolve_rates(encoder: Any, training: Training) -> Rates:
    """Larger encoders need smaller steps: 5e-4 for tiny BERT, about 2e-4 for MiniLM-L6 and 5e-5 for BERT-base."""
    rate, decay, depth = training.learning_rate, training.layer_decay, len(_layers(encoder))
    if decay not in ("auto", 1) and not depth:
        raise ConfigError("this encoder has no separate layers", "training.layer_decay", "Remove it.")
    if rate == "auto":
        size = sum(layer.weight.numel() for layer in encoder.modules() if isinstance(layer, nn.Linear))
        rate = float(f"{min(5e-4, 9.7 / size ** (2 / 3)):.1e}")
        if decay == "auto" and depth >= DEEP:
            return Rates(2 * rate, round(BOTTOM_SHARE ** (1 / depth), 3))
    return Rates(rate, 1.0 if decay == "auto" else decay)


def layer_rates(encoder: Any, rates: Rates) -> tuple[float, dict[nn.Parameter, float]]:
    """The peak rate of what is outside the layers, such as embeddings, and that of each parameter inside them."""
    layers = _layers(encoder)
    inside = {
        parameter: rates.learning_rate * rates.layer_decay**below_top
        for below_top, layer in enumerate(reversed(layers))
        for parameter in layer.parameters()
    }
    return rates.learning_rate * rates.layer_decay ** len(layers), inside


def schedule(step: int, total_steps: int, warmup: float) -> float:
    """The share of the peak rate at `step`, from 0: a linear rise, then a linear fall."""
    rise = max(1, round(warmup * total_steps))
    return (step + 1) / rise if step < rise else (total_steps - step) / (total_steps - rise + 1)


def _layers(encoder: Any) -> list[nn.Module]:
    """Families name their stack differently. One that shares a single layer, like ALBERT, has none."""
    stacks = (list(module) for module in encoder.modules() if isinstance(module, nn.ModuleList))
    return next((stack for stack in stacks if len(stack) == encoder.config.num_hidden_layers), [])
