"""Load a Hugging Face encoder whole, shortened if asked, or say what is missing."""

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import torch
from transformers import AutoConfig, AutoModel
from transformers.utils import logging

from globalpointer_ner.errors import ConfigError, ModelError, first_line
from globalpointer_ner.nn.bilstm import BiLstm
from globalpointer_ner.storage.hub import BILSTM_PREFIX, login_hint

_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"


def load_encoder(
    name: str, config: Any, layers: int | None = None, dropout: float | None = None, revision: str | None = None
) -> Any:
    """An fp32 encoder without its pooler, which no longer depends on its files.

    Args:
        layers: How many of the first layers to keep.
        dropout: The value for every dropout rate.
        revision: The hub's commit.
    """
    config = copy.deepcopy(config)
    if layers:
        if layers > config.num_hidden_layers:
            raise ConfigError(f"is {layers}, but {name} has {config.num_hidden_layers}", "model.layers", "Lower it.")
        config.num_hidden_layers = layers
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[:layers]
    if dropout is not None:
        for setting in dropout_rates(config):
            setattr(config, setting, dropout)
    if name.startswith(BILSTM_PREFIX):
        return BiLstm(config)
    try:
        with quietly(), without_conversion():
            encoder, report = AutoModel.from_pretrained(
                name,
                config=config,
                revision=revision,
                dtype=torch.float32,
                trust_remote_code=False,
                use_kernels=False,  # On a GPU, transformers would download kernels from the hub and run them.
                output_loading_info=True,
            )
    except Exception as error:  # Network, hub and safetensors errors share no base class.
        hint = login_hint(error) or "Download or copy the folder again."
        raise ModelError(f"cannot load the encoder's weights: {first_line(error)}", name, hint) from None
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ModelError(
            f"lacks {len(missing)} of the encoder's weights, such as {missing[0]}",
            name,
            "They would be random. Check that config.json and the weights belong together.",
        )
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler = None  # Never used, and a parameter without a gradient breaks DDP.
    # The weights are mapped from their file. They would change with it, and Windows could not rename its folder.
    for tensor in chain(encoder.parameters(), encoder.buffers()):
        tensor.data = tensor.data.clone()
    return encoder


def load_word_embeddings(name: str, revision: str | None = None) -> torch.Tensor:
    """A pretrained encoder's table, `[vocabulary, size]`."""
    config = AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
    return load_encoder(name, config, layers=1, revision=revision).get_input_embeddings().weight.detach()


@contextmanager
def without_conversion() -> Iterator[None]:
    """Keep transformers from starting a thread that asks the hub to convert a `pytorch_model.bin`."""
    if _NO_CONVERSION in os.environ:
        yield
        return
    os.environ[_NO_CONVERSION] = "1"
    try:
        yield
    finally:
        os.environ.pop(_NO_CONVERSION, None)


@contextmanager
def quietly() -> Iterator[None]:
    """Silence transformers, which draws a bar for each load and save, and warns of the pooler that we leave out."""
    before = logging.set_tqdm_hook(lambda make, arguments, options: make(*arguments, **{**options, "disable": True}))
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(before)


def dropout_rates(config: Any) -> dict[str, float]:
    """The encoder's own dropout settings, whose names differ from family to family."""
    return {
        name: value
        for name, value in config.to_dict().items()
        if "dropout" in name and type(value) in (int, float) and not any(part in name for part in ("classif", "qa_"))
    }
