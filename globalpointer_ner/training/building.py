"""Make the model to train and its optimiser."""

from pathlib import Path

import torch
from torch import nn

from globalpointer_ner.config import Config
from globalpointer_ner.errors import ConfigError, logger
from globalpointer_ner.nn.devices import cpu_has_bf16
from globalpointer_ner.nn.dropout import use_fast_dropout
from globalpointer_ner.nn.encoder import dropout_rates, load_encoder
from globalpointer_ner.nn.model import SpanModel
from globalpointer_ner.training.objective import Objective
from globalpointer_ner.training.preparation import Prepared
from globalpointer_ner.training.rates import Rates, layer_rates

RDROP_DROPOUT = 0.1
BF16_WIDTH = 256


def build_model(config: Config, prepared: Prepared, device: torch.device) -> SpanModel:
    pretrained, dropout = prepared.pretrained, _dropout(config, prepared)
    if prepared.earlier:
        earlier = SpanModel.load(Path(pretrained.name), prepared.earlier, dropout)
        torch.manual_seed(config.seed)
        model = SpanModel(earlier.encoder, prepared.settings)
        # Both heads keep their rows in label order, and new labels come last.
        with torch.no_grad():
            for name, old in earlier.added_parameters().items():
                model.get_parameter(name)[: len(old)] = old
    else:
        encoder = load_encoder(pretrained.name, pretrained.config, config.model.layers, dropout)
        torch.manual_seed(config.seed)
        model = SpanModel(encoder, prepared.settings)
    if device.type == "cpu":
        use_fast_dropout(model.encoder)
    if config.training.gradient_checkpointing:
        if not model.encoder.supports_gradient_checkpointing:
            raise ConfigError("this encoder does not support it", "training.gradient_checkpointing", "Turn it off.")
        model.encoder.activation_checkpointing_enable({"use_reentrant": False})
    return model.train()


def build_optimiser(objective: Objective, config: Config, peaks: Rates) -> torch.optim.AdamW:
    """Each group holds its `peak` rate. Only the matrices of linear layers decay."""
    outside, inside = layer_rates(objective.model.encoder, peaks)
    rates = {parameter: ("encoder", inside.get(parameter, outside)) for parameter in objective.parameters()}
    rates |= dict.fromkeys(objective.model.added_parameters().values(), ("head", config.training.head_learning_rate))
    if objective.adversary and config.adversary:
        rates |= dict.fromkeys(objective.adversary.parameters(), ("adversary", config.adversary.learning_rate))
    matrices = {layer.weight for layer in objective.modules() if isinstance(layer, nn.Linear)}
    groups: dict[tuple[str, float, float], list[nn.Parameter]] = {}
    for parameter, (name, rate) in rates.items():
        if parameter.requires_grad:
            groups.setdefault((name, rate, config.training.weight_decay * (parameter in matrices)), []).append(
                parameter
            )
    return torch.optim.AdamW(
        [
            {"params": parameters, "name": name, "peak": rate, "lr": rate, "weight_decay": decay}
            for (name, rate, decay), parameters in groups.items()
        ],
        fused=True,
    )


def resolve_precision(precision: str, device: torch.device, width: int) -> str:
    """`width` is the encoder's: in a narrow one on a CPU, the casts cost about what the products save."""
    if precision != "auto":
        return precision
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if device.type == "cpu" and width >= BF16_WIDTH and cpu_has_bf16() else "fp32"


def _dropout(config: Config, prepared: Prepared) -> float | None:
    """R-Drop without dropout would compare a pass with its exact copy."""
    rates = dropout_rates(prepared.pretrained.config)
    if not config.rdrop or not config.rdrop.weight:
        return config.model.dropout
    if config.model.dropout == 0 or not rates:
        raise ConfigError("needs dropout, and this run has none", "rdrop", "Raise `model.dropout`, or remove `rdrop`.")
    if config.model.dropout is None and not any(rates.values()):
        logger.warning("This encoder has no dropout, which R-Drop needs; using `model.dropout: %s`.", RDROP_DROPOUT)
        return RDROP_DROPOUT
    return config.model.dropout
