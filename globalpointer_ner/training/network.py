"""The network that training starts from: a pretrained encoder under a new head, or an earlier model."""

from pathlib import Path

import torch

from globalpointer_ner.errors import ConfigError
from globalpointer_ner.nn.dropout import use_fast_dropout
from globalpointer_ner.nn.encoder import load_encoder
from globalpointer_ner.nn.heads import GlobalPointer
from globalpointer_ner.nn.model import SpanModel
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.plan import Plan


def build_model(plan: Plan, dataset: Dataset) -> SpanModel:
    """The model before its first step, with weights that follow from the plan's seed."""
    name = dataset.pretrained.name
    torch.manual_seed(plan.seed)  # A new BiLSTM draws its weights.
    earlier = SpanModel.load(Path(name), dataset.earlier, plan.dropout) if dataset.earlier else None
    encoder = (
        earlier.encoder
        if earlier
        else load_encoder(name, dataset.pretrained.config, plan.layers, plan.dropout, plan.revision)
    )
    torch.manual_seed(plan.seed)
    model = SpanModel(encoder, dataset.settings)
    if isinstance(model.head, GlobalPointer):
        model.head.expect_few_entities()
    if earlier:
        # Both heads keep their rows in label order, and new labels come last.
        with torch.no_grad():
            for parameter, old in earlier.added_parameters().items():
                model.get_parameter(parameter)[: len(old)] = old
    return model.train()


def suit_machine(model: SpanModel, device: torch.device, gradient_checkpointing: bool) -> None:
    """Set the encoder up for speed on this device, or for less memory."""
    if device.type == "cpu":
        use_fast_dropout(model.encoder)
    if gradient_checkpointing:
        if not model.encoder.supports_gradient_checkpointing:
            raise ConfigError("this encoder does not support it", "training.gradient_checkpointing", "Turn it off.")
        model.encoder.activation_checkpointing_enable({"use_reentrant": False})
