"""Turn token ids into span scores with onnxruntime, which needs neither torch nor transformers."""

import hashlib
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.encoding.batches import Batch
from globalpointer_ner.errors import UsageError, first_line, missing_extra
from globalpointer_ner.inference.backend import Backend
from globalpointer_ner.inference.workers import default_threads
from globalpointer_ner.storage.model_folder import ONNX_FILE, ONNX_WEIGHTS_FILE, ModelSettings, damaged

# The description of a graph whose encoder is a BiLSTM.
RECURRENT = "recurrent"
# On a CPU, these fused operators take two and five times as long as the plain ones that they replace.
_SLOW_FUSIONS = ["BiasGeluFusion", "SkipLayerNormFusion"]
# Threads that shared a batch of fewer tokens would spend the gain on waiting for each other.
_SHARING_TOKENS = 16
# Batches that stay in a core's cache.
_TRANSFORMER_BATCH_TOKENS = 256
_RECURRENT_BATCH_TOKENS = 1024
# What a graph with `Legacy.breaks_in_capitals` multiplies the breaks before and after a token by.
_PACKED_BREAKS = np.array([3, 9])


class OnnxBackend(Backend):
    """Runs an export. It pickles with its weights."""

    def __init__(self, folder: Path, settings: ModelSettings, device: str = "auto", threads: int | None = None) -> None:
        if device not in ("auto", "cpu"):
            raise UsageError(f"an export runs on the CPU, not on `{device}`", str(folder), "Use the original model.")
        runtime()
        self._threads = threads
        self._int8 = settings.training.get("export") == "int8"
        self._legacy = settings.legacy
        try:
            # Read whole, so that the model stays what was loaded whatever happens to its folder.
            names = [ONNX_FILE, ONNX_WEIGHTS_FILE] if (folder / ONNX_WEIGHTS_FILE).exists() else [ONNX_FILE]
            self._files = {name: (folder / name).read_bytes() for name in names}
            self._start()
        except Exception as error:  # onnxruntime's errors share no base class.
            raise damaged(folder / ONNX_FILE, first_line(error)) from None
        if self.session.get_outputs()[0].shape[1] != len(settings.labels):
            raise damaged(folder / ONNX_FILE, "it does not fit the labels in gpner.json")

    def __getstate__(self) -> dict[str, Any]:
        return {"_files": self._files, "_threads": self._threads, "_int8": self._int8, "_legacy": self._legacy}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start()

    def scores(self, batch: Batch) -> NDArray[np.float32]:
        """The logits of a batch that has all the threads to itself."""
        if self.workers == 1 or batch.ids.size < _SHARING_TOKENS:
            return self.scores_on_one_thread(batch)
        # Sharing a batch takes a second session, which is opened once such batches have taken longer than that will.
        if self._seconds_before_sharing > 0:
            started = time.perf_counter()
            scores = self.scores_on_one_thread(batch)
            self._seconds_before_sharing -= time.perf_counter() - started
            return scores
        # A fork leaves a session's threads behind, so each process opens its own.
        if os.getpid() not in self._sharing:
            self._sharing[os.getpid()] = self._open(self.workers)
        return self._run(self._sharing[os.getpid()], "scores", batch)

    def scores_on_one_thread(self, batch: Batch) -> NDArray[np.float32]:
        return self._run(self.session, "scores", batch)

    def states(self, batch: Batch) -> NDArray[np.float32]:
        return self._run(self.session, "states", batch)

    def digest(self) -> bytes:
        return b"".join(hashlib.sha256(content).digest() for content in self._files.values())

    def _start(self) -> None:
        # A graph that scales by batch predicts as it did only from the batches and operators that it had.
        self._unfused = [] if self._legacy.int8_scaled_by_batch else _SLOW_FUSIONS
        started = time.perf_counter()
        self.session = self._open(1)
        self._seconds_before_sharing = time.perf_counter() - started
        self._sharing: dict[int, Any] = {}
        self.workers = self._threads or default_threads()
        self.inputs = [each.name for each in self.session.get_inputs()]
        if self._legacy.int8_scaled_by_batch:
            self.batch_tokens = 512
            self.pool_characters = sys.maxsize
        elif self.session.get_modelmeta().description == RECURRENT:
            self.batch_tokens = _RECURRENT_BATCH_TOKENS
        else:
            self.batch_tokens = _TRANSFORMER_BATCH_TOKENS
            # Padding changes the last digit of attention's sums, and rounding to eight bits can magnify that digit.
            self.pads = not self._int8

    def _open(self, threads: int) -> Any:
        onnxruntime = runtime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # A plan of memory pays only when shapes repeat, and nearly every batch has its own.
        options.enable_mem_pattern = False
        if weights := self._files.get(ONNX_WEIGHTS_FILE):
            options.add_external_initializers_from_files_in_memory([ONNX_WEIGHTS_FILE], [weights], [len(weights)])
        graph = self._files[ONNX_FILE]
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], disabled_optimizers=self._unfused)

    def _run(self, session: Any, output: str, batch: Batch) -> NDArray[np.float32]:
        given = graph_inputs(batch)
        if self._legacy.breaks_in_capitals:
            given["capitals"] = batch.capitals + batch.breaks @ _PACKED_BREAKS
        return np.asarray(session.run([output], {name: given[name] for name in self.inputs})[0])


def graph_inputs(batch: Batch) -> dict[str, NDArray[Any]]:
    """The graph's inputs by name. `ends[start, width]` is that span's last token, or the window's if it runs past."""
    length, width = batch.candidates.shape[2:]
    ends = np.minimum(np.arange(length, dtype=np.int64)[:, None] + np.arange(width), length - 1)
    attention = batch.attention.astype(np.int64)
    return {"ids": batch.ids, "capitals": batch.capitals, "breaks": batch.breaks, "attention": attention, "ends": ends}


def runtime() -> Any:
    # Unless told so before it starts, onnxruntime reports to its maker and stores an identifier of the machine.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError:
        raise missing_extra("onnx") from None
    return onnxruntime
