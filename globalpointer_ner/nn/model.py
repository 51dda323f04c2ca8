"""An encoder with a span head. It knows nothing of windows, decoding or regularisers."""

from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoConfig

from globalpointer_ner.errors import first_line
from globalpointer_ner.nn.encoder import load_encoder, quietly
from globalpointer_ner.nn.heads import EfficientGlobalPointer, GlobalPointer
from globalpointer_ner.nn.projection import Projection
from globalpointer_ner.storage.model_folder import HEAD_FILE, ModelSettings, damaged


class SpanModel(nn.Module):
    """An encoder under a GlobalPointer head, which scores every span of a text for every label."""

    def __init__(self, encoder: Any, settings: ModelSettings) -> None:
        super().__init__()
        self.encoder = encoder
        head = EfficientGlobalPointer if settings.head == "efficient" else GlobalPointer
        hidden = encoder.config.hidden_size
        self.head = head(settings.projection or hidden, len(settings.labels), settings.head_size, settings.rope)
        self.projection = Projection(hidden, settings.projection) if settings.projection else None
        # An uncased encoder cannot see capitals, the plainest sign of a name. From zero, these at first change nothing.
        size = encoder.get_input_embeddings().embedding_dim
        self.capitals = nn.Parameter(torch.zeros(3, size)) if settings.capitals else None
        # Before and after a token: a vector for any break, and one more for a blank line or a text's edge.
        self.breaks = nn.Parameter(torch.zeros(2, 2, size)) if settings.splitting.breaks else None

    def forward(self, ids: Tensor, capitals: Tensor, breaks: Tensor, attention: Tensor, width: int) -> Tensor:
        """Span scores, `[batch, label, start, width]`, for the arrays of a `Batch`."""
        return self.score(self.states(self.embed(ids, capitals, breaks), attention), width)

    def embed(self, ids: Tensor, capitals: Tensor, breaks: Tensor, table: nn.Module | None = None) -> Tensor:
        """Word embeddings plus the vectors for capitals and breaks, `[batch, token, size]`.

        Args:
            ids, capitals: `[batch, token]`.
            breaks: The kinds before and after each token, `[batch, token, 2]`.
            table: Stands in for the encoder's own word embeddings.
        """
        words = (table or self.encoder.get_input_embeddings())(ids)
        if self.breaks is None:
            return words if self.capitals is None else words + nn.functional.embedding(capitals, self.capitals)
        # One lookup among all the sums is faster than three lookups.
        sums = self._vector_sums(self.breaks)
        rows = (breaks[:, :, 1] * sums.shape[1] + breaks[:, :, 0]) * sums.shape[2] + capitals
        return words + nn.functional.embedding(rows, sums.flatten(0, 2))

    def _vector_sums(self, breaks: Tensor) -> Tensor:
        """What is added to a word's embedding, `[break after, break before, capitals, size]`."""
        nothing = torch.zeros_like(breaks[0, 0])
        before, after = (torch.stack([nothing, breaks[side, 0], breaks[side, 0] + breaks[side, 1]]) for side in (0, 1))
        capitals = torch.zeros_like(before) if self.capitals is None else self.capitals
        return after[:, None, None] + before[None, :, None] + capitals[None, None, :]

    def added_parameters(self) -> dict[str, nn.Parameter]:
        """The parameters that are not the encoder's."""
        return {name: value for name, value in self.named_parameters() if not name.startswith("encoder.")}

    def states(self, embeddings: Tensor, attention: Tensor) -> Tensor:
        """Word embeddings, `[batch, token, size]`, to what the head reads, `[batch, token, hidden]`."""
        return self.project(self.encode(embeddings, attention))

    def encode(self, embeddings: Tensor, attention: Tensor) -> Tensor:
        """The encoder's last states."""
        return self.encoder(inputs_embeds=embeddings, attention_mask=attention.long()).last_hidden_state

    def project(self, encoded: Tensor) -> Tensor:
        if self.projection is None:
            return encoded
        with torch.autocast(encoded.device.type, enabled=False):
            return self.projection(encoded.float())

    def score(self, states: Tensor, width: int) -> Tensor:
        # Always fp32: bf16 cannot tell 512 positions apart, and the losses sum thousands of small terms.
        with torch.autocast(states.device.type, enabled=False):
            return self.head(states.float(), width)

    def save(self, folder: Path) -> None:
        with quietly():
            self.encoder.save_pretrained(folder, max_shard_size="1000GB")
        save_file({name: value.detach() for name, value in self.added_parameters().items()}, folder / HEAD_FILE)

    @classmethod
    def load(cls, folder: Path, settings: ModelSettings, dropout: float | None = None) -> Self:
        # Without this file, transformers would fall back on a pickle.
        if not (folder / "model.safetensors").is_file():
            raise damaged(folder / "model.safetensors", "")
        try:
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        except Exception as error:  # Each model family validates in its own way.
            raise damaged(folder / "config.json", first_line(error)) from None
        if getattr(config, "transformers_weights", None) or (folder / "adapter_config.json").exists():
            raise damaged(folder / "config.json", "it points to weights other than model.safetensors")
        model = cls(load_encoder(str(folder), config, dropout=dropout), settings)
        try:
            stored = load_file(folder / HEAD_FILE)
        except (OSError, SafetensorError) as error:
            raise damaged(folder / HEAD_FILE, first_line(error)) from None
        wanted = {name: value.shape for name, value in model.added_parameters().items()}
        if {name: value.shape for name, value in stored.items()} != wanted:
            raise damaged(folder / HEAD_FILE, "it does not fit the labels and head in gpner.json")
        model.load_state_dict(stored, strict=False)
        return model.eval()
