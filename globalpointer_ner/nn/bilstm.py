"""The fastest encoder: a table lookup for each token, and one LSTM in each direction.

It has the interface of transformers' encoders, so it is saved, loaded and trained like them. A new one's table is
learned through `embeddings.ProjectedEmbeddings`.
"""

from typing import Self

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from globalpointer_ner.storage.bilstm_config import BiLstmConfig


class BiLstm(PreTrainedModel):
    config_class = BiLstmConfig

    def __init__(self, config: BiLstmConfig) -> None:
        super().__init__(config)
        self.word_embeddings = nn.Embedding(config.vocab_size, config.embedding_size)
        self.norm = nn.LayerNorm(config.embedding_size)
        # One bidirectional LSTM would need packed sequences to skip padding, and those are slow on a CPU.
        self.left_to_right = nn.LSTM(config.embedding_size, config.hidden_size // 2)
        self.right_to_left = nn.LSTM(config.embedding_size, config.hidden_size // 2)
        self.dropout = nn.Dropout(config.dropout)
        self.post_init()

    def forward(self, inputs_embeds: Tensor, attention_mask: Tensor) -> BaseModelOutput:
        """States, `[batch, token, hidden]`, from embeddings, `[batch, token, size]`. Padding must come last."""
        # Always fp32: half precision gains little at this size, and not every CPU has an LSTM for it.
        with torch.autocast(inputs_embeds.device.type, enabled=False):
            inputs = self.dropout(self.norm(inputs_embeds.float())).transpose(0, 1)
            mirror = _mirror_positions(attention_mask)
            forward, _ = self.left_to_right(inputs)
            backward, _ = self.right_to_left(_take(inputs, mirror))
            states = torch.cat([forward, _take(backward, mirror)], dim=2).transpose(0, 1)
            return BaseModelOutput(last_hidden_state=self.dropout(states))

    def get_input_embeddings(self) -> nn.Embedding:
        return self.word_embeddings

    def train(self, mode: bool = True) -> Self:
        """cuDNN gives an LSTM's gradient only in training mode, and VAT takes one with dropout off."""
        super().train(mode)
        self.left_to_right.train()
        self.right_to_left.train()
        return self

    def _init_weights(self, module: nn.Module) -> None:
        """Each layer keeps torch's own first weights."""


def _mirror_positions(attention_mask: Tensor) -> Tensor:
    """For `_take`, `[token, batch]`: each text's tokens in reverse order, with its padding still last."""
    rows, length = attention_mask.shape
    positions = torch.arange(length, device=attention_mask.device)[:, None]
    lengths = attention_mask.sum(1)
    mirrored = torch.where(positions < lengths, lengths - 1 - positions, positions)
    return mirrored * rows + torch.arange(rows, device=attention_mask.device)


def _take(values: Tensor, positions: Tensor) -> Tensor:
    """The vectors of `values`, `[token, batch, size]`, at these positions in its first two axes, flattened."""
    return nn.functional.embedding(positions, values.reshape(-1, values.shape[2]))


AutoModel.register(BiLstmConfig, BiLstm)
