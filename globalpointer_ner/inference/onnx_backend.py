"""Turn token ids into span scores with onnxruntime, which needs neither torch nor transformers."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.encoding.batches import Batch
from globalpointer_ner.errors import UsageError, first_line, missing_extra
from globalpointer_ner.model_folder import ONNX_FILE, ModelSettings, damaged


class OnnxBackend:
    batch_tokens = 512

    def __init__(self, folder: Path, settings: ModelSettings, device: str = "auto", threads: int | None = None) -> None:
        if device not in ("auto", "cpu"):
            raise UsageError(f"an export runs on the CPU, not on `{device}`", str(folder), "Use the original model.")
        try:
            import onnxruntime
        except ImportError:
            raise missing_extra("onnx") from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads or 0, 3
        # A plan of memory pays only when shapes repeat, and nearly every batch has its own.
        options.enable_mem_pattern = False
        try:
            self.session = onnxruntime.InferenceSession(folder / ONNX_FILE, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no base class.
            raise damaged(folder / ONNX_FILE, first_line(error)) from None
        if self.session.get_outputs()[0].shape[1] != len(settings.labels):
            raise damaged(folder / ONNX_FILE, "it does not fit the labels in gpner.json")
        self.inputs = [each.name for each in self.session.get_inputs()]

    def scores(self, batch: Batch) -> NDArray[np.float32]:
        return self._run("scores", batch)

    def states(self, batch: Batch) -> NDArray[np.float32]:
        return self._run("states", batch)

    def _run(self, output: str, batch: Batch) -> NDArray[np.float32]:
        given = graph_inputs(batch)
        return np.asarray(self.session.run([output], {name: given[name] for name in self.inputs})[0])


def graph_inputs(batch: Batch) -> dict[str, NDArray[Any]]:
    """`ends[start, width]` is the token at which that span ends; past the last token, any will do."""
    length, width = batch.candidates.shape[2:]
    ends = np.minimum(np.arange(length, dtype=np.int64)[:, None] + np.arange(width), length - 1)
    return {"ids": batch.ids, "capitals": batch.capitals, "attention": batch.attention.astype(np.int64), "ends": ends}
