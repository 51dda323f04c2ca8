"""Turn token ids into span scores with torch."""

from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from globalpointer_ner.encoding.batches import Batch
from globalpointer_ner.model_folder import ModelSettings
from globalpointer_ner.nn.devices import choose_device
from globalpointer_ner.nn.model import SpanModel


class TorchBackend:
    """The model must be in evaluation mode."""

    def __init__(self, model: SpanModel) -> None:
        self.model = model
        self.device = next(model.parameters()).device
        self.batch_tokens = 1024 if self.device.type == "cpu" else 8192

    @classmethod
    def load(cls, folder: Path, settings: ModelSettings, device: str, threads: int | None) -> Self:
        chosen = choose_device(device, threads)
        return cls(SpanModel.load(folder, settings).to(chosen))

    @torch.no_grad()
    def scores(self, batch: Batch) -> NDArray[np.float32]:
        return self.model(*self._inputs(batch), batch.candidates.shape[-1]).cpu().numpy()

    @torch.no_grad()
    def states(self, batch: Batch) -> NDArray[np.float32]:
        ids, attention = self._inputs(batch)
        return self.model.states(self.model.encoder.get_input_embeddings()(ids), attention).cpu().numpy()

    def _inputs(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        return torch.from_numpy(batch.ids).to(self.device), torch.from_numpy(batch.attention).to(self.device)
