"""AdamW: each parameter's learning rate, and the update."""

from typing import Any

import torch
from torch import nn

from globalpointer_ner.training.objective import Objective
from globalpointer_ner.training.plan import TrainingPlan

# The groups that follow the schedule and are clipped. The others are methods' own.
_MODEL = ("encoder", "head")


def build_optimiser(objective: Objective, training: TrainingPlan) -> torch.optim.AdamW:
    """AdamW, with each group's `peak` rate. Only the matrices of linear layers decay."""
    outside, inside = _layer_rates(objective.model.encoder, training)
    rates = {parameter: ("encoder", inside.get(parameter, outside)) for parameter in objective.parameters()}
    rates |= dict.fromkeys(objective.model.added_parameters().values(), ("head", training.head_learning_rate))
    if training.vector_learning_rate:
        vectors = (each for each in (objective.model.capitals, objective.model.breaks) if each is not None)
        rates |= dict.fromkeys(vectors, ("head", training.vector_learning_rate))
    for name, method in objective.methods.items():
        rates |= dict.fromkeys(method.parameters(), (name, method.learning_rate))
    matrices = {layer.weight for layer in objective.modules() if isinstance(layer, nn.Linear)}
    groups: dict[tuple[str, float, float], list[nn.Parameter]] = {}
    for parameter, (name, rate) in rates.items():
        if parameter.requires_grad:
            decay = training.weight_decay if parameter in matrices else 0.0
            groups.setdefault((name, rate, decay), []).append(parameter)
    return torch.optim.AdamW(
        [
            {"params": parameters, "name": name, "peak": rate, "lr": rate, "weight_decay": decay}
            for (name, rate, decay), parameters in groups.items()
        ],
        fused=True,
    )


def prepare_update(optimiser: torch.optim.AdamW, fraction: float, clip: float) -> float:
    """Set the model's rates to a fraction of their peaks, and clip its gradient. Returns the gradient's norm."""
    groups = [group for group in optimiser.param_groups if group["name"] in _MODEL]
    for group in groups:
        group["lr"] = group["peak"] * fraction
    return float(nn.utils.clip_grad_norm_([parameter for group in groups for parameter in group["params"]], clip))


def encoder_layers(encoder: Any) -> list[nn.Module]:
    """The stack of layers, which families name differently. One that shares a single layer, like ALBERT, has none."""
    stacks = (list(module) for module in encoder.modules() if isinstance(module, nn.ModuleList))
    return next((stack for stack in stacks if len(stack) == encoder.config.num_hidden_layers), [])


def _layer_rates(encoder: Any, training: TrainingPlan) -> tuple[float, dict[nn.Parameter, float]]:
    """The peak rate of what is outside the layers, such as embeddings, and that of each parameter inside them."""
    layers = encoder_layers(encoder)
    inside = {
        parameter: training.learning_rate * training.layer_decay**below_top
        for below_top, layer in enumerate(reversed(layers))
        for parameter in layer.parameters()
    }
    return training.learning_rate * training.layer_decay ** len(layers), inside
