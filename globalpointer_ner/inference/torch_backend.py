"""Turn token ids into span scores with torch."""

import hashlib
import io
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from globalpointer_ner.encoding.batches import Batch
from globalpointer_ner.errors import RunError
from globalpointer_ner.inference.backend import Backend
from globalpointer_ner.inference.workers import torch_threads
from globalpointer_ner.nn.devices import LEAST_BF16_WIDTH, choose_device, has_bf16, is_out_of_memory, using_threads
from globalpointer_ner.nn.model import SpanModel
from globalpointer_ner.storage.model_folder import ModelSettings, Precision


class TorchBackend(Backend):
    """Runs a model that is in evaluation mode. It pickles with its weights.

    Args:
        precision: Of the encoder; the head is always fp32. `auto` is bf16 where the device has instructions for it.
    """

    def __init__(self, model: SpanModel, threads: int | None = None, precision: Precision = "fp32") -> None:
        self.model = model
        self.threads = threads
        self.precision = precision
        self.device = next(model.parameters()).device
        self.batch_tokens = 1024 if self.device.type == "cpu" else 8192
        self.bf16 = precision == "bf16" or (
            precision == "auto" and model.encoder.config.hidden_size >= LEAST_BF16_WIDTH and has_bf16(self.device)
        )
        self._device_name = self.device.type

    @classmethod
    def load(
        cls, folder: Path, settings: ModelSettings, device: str, threads: int | None, precision: Precision = "fp32"
    ) -> Self:
        chosen = choose_device(device)
        # A new layer draws its weights before it is given the stored ones.
        with using_threads(torch_threads(threads)), torch.random.fork_rng(devices=[]):
            backend = cls(SpanModel.load(folder, settings).to(chosen), threads, precision)
        backend._device_name = device
        return backend

    def __getstate__(self) -> tuple[bytes, str, int | None, Precision]:
        # As bytes, or multiprocessing would move every tensor to shared memory.
        torch.save(self.model, stream := io.BytesIO())
        return stream.getvalue(), self._device_name, self.threads, self.precision

    def __setstate__(self, state: tuple[bytes, str, int | None, Precision]) -> None:
        """`auto` is chosen anew: a worker may have a GPU that the sender lacks, or lack one."""
        content, device, threads, precision = state
        with using_threads(torch_threads(threads)):
            model = torch.load(io.BytesIO(content), choose_device(device), weights_only=False)
        TorchBackend.__init__(self, model, threads, precision)
        self._device_name = device

    def digest(self) -> bytes:
        weights = (each.cpu().contiguous().numpy() for each in self.model.state_dict().values())
        return b"".join(hashlib.sha256(each.data).digest() for each in weights) + bytes([self.bf16])

    def scores(self, batch: Batch) -> NDArray[np.float32]:
        return self._run(batch, lambda states: self.model.score(states, batch.candidates.shape[-1]))

    def states(self, batch: Batch) -> NDArray[np.float32]:
        return self._run(batch, Tensor.float)

    def _run(self, batch: Batch, finish: Callable[[Tensor], Tensor]) -> NDArray[np.float32]:
        autocast = torch.autocast(self.device.type, torch.bfloat16) if self.bf16 else nullcontext()
        with using_threads(torch_threads(self.threads)), torch.no_grad(), autocast:
            return self._run_in_groups(batch, finish)

    def _run_in_groups(self, batch: Batch, finish: Callable[[Tensor], Tensor]) -> NDArray[np.float32]:
        """When memory runs out, the rows go through in smaller groups."""
        arrays = batch.ids, batch.capitals, batch.breaks, batch.attention
        inputs = [torch.from_numpy(values).to(self.device) for values in arrays]
        rows = len(batch.ids)
        while rows:
            try:
                parts = [
                    finish(self.model.states(self.model.embed(ids, capitals, breaks), attention)).cpu().numpy()
                    for ids, capitals, breaks, attention in zip(*(values.split(rows) for values in inputs), strict=True)
                ]
                return parts[0] if len(parts) == 1 else np.concatenate(parts)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            rows //= 2
            self.batch_tokens = max(1, self.batch_tokens // 2)
        raise RunError("out of memory on a single window", hint="Free some memory, or use --device cpu.")
