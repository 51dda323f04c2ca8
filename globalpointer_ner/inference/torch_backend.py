"""Turn token ids into span scores with torch."""

from collections.abc import Callable
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from globalpointer_ner.encoding.batches import Batch
from globalpointer_ner.errors import RunError
from globalpointer_ner.model_folder import ModelSettings
from globalpointer_ner.nn.devices import choose_device, is_out_of_memory, keep_freed_memory
from globalpointer_ner.nn.model import SpanModel


class TorchBackend:
    """The model must be in evaluation mode."""

    def __init__(self, model: SpanModel) -> None:
        self.model = model
        self.device = next(model.parameters()).device
        self.batch_tokens = 1024 if self.device.type == "cpu" else 8192

    @classmethod
    def load(cls, folder: Path, settings: ModelSettings, device: str, threads: int | None) -> Self:
        keep_freed_memory()
        chosen = choose_device(device, threads)
        return cls(SpanModel.load(folder, settings).to(chosen))

    def scores(self, batch: Batch) -> NDArray[np.float32]:
        return self._run(batch, lambda states: self.model.score(states, batch.candidates.shape[-1]))

    def states(self, batch: Batch) -> NDArray[np.float32]:
        return self._run(batch, lambda states: states)

    @torch.no_grad()
    def _run(self, batch: Batch, finish: Callable[[Tensor], Tensor]) -> NDArray[np.float32]:
        """When memory runs out, the rows go through in smaller groups."""
        inputs = [torch.from_numpy(values).to(self.device) for values in (batch.ids, batch.capitals, batch.attention)]
        rows = len(batch.ids)
        while rows:
            try:
                parts = [
                    finish(self.model.states(self.model.embed(ids, capitals), attention)).cpu().numpy()
                    for ids, capitals, attention in zip(*(values.split(rows) for values in inputs), strict=True)
                ]
                return parts[0] if len(parts) == 1 else np.concatenate(parts)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            rows //= 2
            self.batch_tokens = max(1, self.batch_tokens // 2)
        raise RunError("out of memory on a single window", hint="Free some memory, or use --device cpu.")
