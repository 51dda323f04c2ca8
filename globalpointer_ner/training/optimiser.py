"""AdamW: each parameter's learning rate, how it changes over a run, and the update itself."""

from typing import Any, NamedTuple

import torch
from torch import nn

from globalpointer_ner.config.schema import Training
from globalpointer_ner.errors import ConfigError
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.objective import Objective
from globalpointer_ner.training.planning.model_settings import sees_case

# From this depth on, `auto` doubles the top layer's rate, and leaves the embeddings this share of that.
DEEP, BOTTOM_SHARE = 6, 0.85**6
# The share of the head's rate at which a cased encoder's vectors for capitals and breaks learn.
CASED_VECTOR_SHARE = 0.1
# The groups that follow the schedule and are clipped. The others are methods' own.
_MODEL = ("encoder", "head")


class Rates(NamedTuple):
    """The top layer's peak rate, and the share of it that each layer hands to the one below."""

    learning_rate: float
    layer_decay: float


def resolve_rates(encoder: Any, training: Training, device: str = "cpu") -> Rates:
    """Larger encoders need smaller steps: 5e-4 for tiny BERT, about 2e-4 for MiniLM-L6 and 5e-5 for BERT-base."""
    rate, decay, depth = training.learning_rate, training.layer_decay, len(_layers(encoder))
    if decay not in ("auto", 1) and not depth:
        raise ConfigError("this encoder has no separate layers", "training.layer_decay", "Remove it.")
    if rate == "auto":
        size = sum(layer.weight.numel() for layer in encoder.modules() if isinstance(layer, nn.Linear))
        # A GPU's larger batches give steadier gradients, and fewer steps.
        larger = max(1, training.batch_tokens / Training().batch_tokens) if device == "cuda" else 1
        rate = float(f"{min(5e-4, 9.7 / size ** (2 / 3)) * larger**0.25:.1e}")
        if decay == "auto" and depth >= DEEP:
            return Rates(2 * rate, round(BOTTOM_SHARE ** (1 / depth), 3))
    return Rates(rate, 1.0 if decay == "auto" else decay)


def plan_vector_rate(training: Training, dataset: Dataset) -> dict[str, float]:
    """The vectors for capitals and breaks are added to the word embeddings, and at the head's rate soon disturb them.

    An uncased encoder must bear that, as they are its only sign of case. The rate is planned, and not resolved, so
    that a run that began without it resumes without it.
    """
    if "vector_learning_rate" in training.model_fields_set or not sees_case(dataset.pretrained.backend):
        return {}
    return {"training.vector_learning_rate": CASED_VECTOR_SHARE * training.head_learning_rate}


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


def build_optimiser(objective: Objective, training: Training, peaks: Rates) -> torch.optim.AdamW:
    """Each group holds its `peak` rate. Only the matrices of linear layers decay."""
    outside, inside = layer_rates(objective.model.encoder, peaks)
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


def prepare_update(optimiser: torch.optim.AdamW, share: float, clip: float) -> float:
    """Set the model's rates to a share of their peaks, and clip its gradient. Returns the gradient's norm."""
    groups = [group for group in optimiser.param_groups if group["name"] in _MODEL]
    for group in groups:
        group["lr"] = group["peak"] * share
    return float(nn.utils.clip_grad_norm_([parameter for group in groups for parameter in group["params"]], clip))


def _layers(encoder: Any) -> list[nn.Module]:
    """Families name their stack differently. One that shares a single layer, like ALBERT, has none."""
    stacks = (list(module) for module in encoder.modules() if isinstance(module, nn.ModuleList))
    return next((stack for stack in stacks if len(stack) == encoder.config.num_hidden_layers), [])
