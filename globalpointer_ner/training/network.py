"""The network that training starts from: a pretrained encoder under a new head, or an earlier model."""

from pathlib import Path

import regex
import torch
from torch import Tensor
from torch.nn.functional import normalize

from globalpointer_ner.errors import ConfigError
from globalpointer_ner.nn.dropout import use_fast_dropout
from globalpointer_ner.nn.encoder import load_encoder
from globalpointer_ner.nn.heads import EfficientGlobalPointer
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
    model.head.expect_few_entities()
    if earlier:
        # Both heads keep their rows in label order, and new labels come last.
        with torch.no_grad():
            for parameter, old in earlier.added_parameters().items():
                model.get_parameter(parameter)[: len(old)] = old
    elif isinstance(model.head, EfficientGlobalPointer) and not (model.projection or dataset.pretrained.is_new_bilstm):
        model.head.favour(label_directions(model, dataset))
    return model.train()


@torch.no_grad()
def label_directions(model: SpanModel, dataset: Dataset) -> Tensor:
    """How the encoder's reading of each label's name differs from that of the others: unit vectors, `[label, hidden]`.

    The states of a label's mentions already lie that way, which helps most where it has few examples.
    """
    model.eval()
    means = []
    for label in dataset.settings.labels:
        ids = dataset.tokenizer.backend.encode(" " + as_words(label)).ids[: dataset.settings.max_length]
        words = model.encoder.get_input_embeddings()(torch.tensor([ids]))
        states = model.encode(words, torch.ones(1, len(ids)))[0]
        means.append(states[len(dataset.tokenizer.prefix) : len(ids) - len(dataset.tokenizer.suffix)].mean(0))
    names = torch.stack(means).nan_to_num()  # A name may have no tokens.
    return normalize(names - names.mean(0), dim=1)


def as_words(label: str) -> str:
    """`WORK_OF_ART` or `WorkOfArt` as `work of art`."""
    return regex.sub(r"[\W_]+|(?<=\p{Ll})(?=\p{Lu})", " ", label).strip().lower()


def suit_machine(model: SpanModel, device: torch.device, gradient_checkpointing: bool) -> None:
    """Set the encoder up for speed on this device, or for less memory."""
    if device.type == "cpu":
        use_fast_dropout(model.encoder)
    if gradient_checkpointing:
        if not model.encoder.supports_gradient_checkpointing:
            raise ConfigError("this encoder does not support it", "training.gradient_checkpointing", "Turn it off.")
        model.encoder.activation_checkpointing_enable({"use_reentrant": False})
