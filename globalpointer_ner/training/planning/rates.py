"""Learning rates, from the encoder and the size of a batch."""

from dataclasses import dataclass
from typing import Any

from torch import nn

from globalpointer_ner.config.schema import Training
from globalpointer_ner.encoding.pretrained import Pretrained
from globalpointer_ner.errors import ConfigError
from globalpointer_ner.nn.bilstm import BiLstm
from globalpointer_ner.training.optimiser import encoder_layers
from globalpointer_ner.training.planning.costs import has_gpu
from globalpointer_ner.training.planning.model_settings import sees_case

# From this many layers on, the top one's rate is doubled, and the embeddings get this fraction of that.
DEEP = 6
BOTTOM_FRACTION = 0.85**6
# The fraction of the head's rate at which a cased encoder's vectors for capitals and breaks learn.
CASED_VECTOR_FRACTION = 0.1
BILSTM_RATE = 5e-3
# The fraction of the usual rates at which a top-up trains, so that the model forgets less.
TOP_UP_FRACTION = 0.25


@dataclass(frozen=True)
class Rates:
    """The values of a plan that give each parameter its peak learning rate."""

    learning_rate: float
    layer_decay: float
    head_learning_rate: float
    vector_learning_rate: float | None


def plan_rates(encoder: Any, pretrained: Pretrained, training: Training, batch_tokens: int, top_up: bool) -> Rates:
    """The peak learning rates. In a top-up, those that the config leaves open are lower."""
    factor = TOP_UP_FRACTION if top_up else 1
    rate, decay = encoder_rates(encoder, training, batch_tokens)
    if training.learning_rate == "auto":
        rate *= factor
    head = training.head_learning_rate
    if "head_learning_rate" not in training.model_fields_set:
        head *= factor
    return Rates(rate, decay, head, _vector_rate(pretrained, head))


def encoder_rates(encoder: Any, training: Training, batch_tokens: int) -> tuple[float, float]:
    """The top layer's peak rate, and the fraction of it that each layer hands to the one below.

    Larger encoders need smaller steps: 5e-4 for tiny BERT, about 2e-4 for MiniLM-L6 and 5e-5 for BERT-base.
    """
    rate = training.learning_rate
    decay = training.layer_decay
    depth = len(encoder_layers(encoder))
    if decay not in ("auto", 1) and not depth:
        raise ConfigError("this encoder has no separate layers", "training.layer_decay", "Remove it.")
    if rate == "auto" and isinstance(encoder, BiLstm):
        rate = BILSTM_RATE
    elif rate == "auto":
        size = sum(layer.weight.numel() for layer in encoder.modules() if isinstance(layer, nn.Linear))
        # A GPU's larger batches give steadier gradients, and fewer steps.
        larger = max(1, batch_tokens / Training().batch_tokens) if has_gpu(training.device) else 1
        rate = float(f"{min(5e-4, 9.7 / size ** (2 / 3)) * larger**0.25:.1e}")
        if decay == "auto" and depth >= DEEP:
            return 2 * rate, round(BOTTOM_FRACTION ** (1 / depth), 3)
    return rate, 1.0 if decay == "auto" else decay


def _vector_rate(pretrained: Pretrained, head_rate: float) -> float | None:
    """The rate of the vectors for capitals and line breaks; None for the head's.

    They are added to the word embeddings, and at the head's rate soon disturb them. An uncased encoder must bear that,
    as they are its only sign of case.
    """
    disturbs = sees_case(pretrained.backend) and not pretrained.is_new_bilstm
    return CASED_VECTOR_FRACTION * head_rate if disturbs else None
