"""Write an export beside its place, check it, and only then move it there."""

import importlib.util
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from globalpointer_ner.documents import Document
from globalpointer_ner.encoding.batches import Batch, random_batch
from globalpointer_ner.errors import ModelError, RunError, UsageError, missing_extra
from globalpointer_ner.export.tolerance import DEFAULT_TOLERANCE, Agreement, F1Change, check_agreement, check_loss
from globalpointer_ner.inference.onnx_backend import OnnxBackend
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.storage.model_card import write_card
from globalpointer_ner.storage.model_files import publish
from globalpointer_ner.storage.model_folder import (
    ONNX_FILE,
    ONNX_WEIGHTS_FILE,
    SETTINGS_FILE,
    TOKENIZER_FILE,
    Legacy,
    ModelSettings,
    find_model,
    is_export,
    read_settings,
)

# How far an fp32 export's scores may be from torch's, as a fraction of the largest.
_ROUNDING = 1e-3
# A wider encoder gains less time from fixed scales, and has outliers that make them cost more.
_WIDEST_CALIBRATED = 512


@dataclass(frozen=True)
class ExportReport:
    """What an export was measured to be.

    Attributes:
        bytes: The size of its files.
        largest_difference: Between a logit of torch's and of the fp32 graph's.
        f1: Its F1 beside the original's, if there was labelled data.
        agreement: For an int8 export without such data, the F1 of its entities against the original's.
    """

    bytes: int
    largest_difference: float
    f1: F1Change | None = None
    agreement: Agreement | None = None

    def to_json(self) -> dict[str, Any]:
        """What `gpner export --json` prints."""
        record: dict[str, Any] = {"bytes": self.bytes, "largest_difference": self.largest_difference}
        if self.f1:
            record |= {"f1_before": self.f1.before, "f1_after": self.f1.after, "f1_change_interval": self.f1.interval}
        if self.agreement:
            record |= {"agreement": self.agreement.f1, "agreement_entities": self.agreement.entities}
        return record


def export_model(
    model: str | Path,
    output: Path,
    int8: bool = False,
    documents: Sequence[Document] = (),
    tolerance: float = DEFAULT_TOLERANCE,
    overwrite: bool = False,
    threads: int | None = None,
) -> ExportReport:
    """Export a model, and keep the export only if it passes its checks. `documents` must be in the model's labels."""
    folder = find_model(model)
    check_request(folder, output, overwrite)
    original = Recognizer.load(folder, device="cpu", threads=threads)
    facts = original.settings.training | {"export": "int8" if int8 else "fp32"}
    settings = original.settings.model_copy(update={"training": facts, "legacy": Legacy()})
    with publish(output) as draft:
        largest_difference = _write_checked_graph(original, settings, draft, int8, threads)
        shutil.copyfile(folder / TOKENIZER_FILE, draft / TOKENIZER_FILE)
        settings.save(draft)
        write_card(draft, settings)
        report = ExportReport(sum(file.stat().st_size for file in draft.iterdir()), largest_difference)
        exported = Recognizer.load(draft, threads=threads)
        if not np.isfinite(exported.backend.scores(_random_batch(original, [2, 6, 4]))).all():
            raise RunError("the export gives scores that are not finite", str(folder), "Export without --int8.")
        if documents:
            texts = [document.text for document in documents]
            change = check_loss(documents, original.predict(texts), exported.predict(texts), tolerance)
            return replace(report, f1=change)
        return replace(report, agreement=check_agreement(original, exported, tolerance)) if int8 else report


def _write_checked_graph(
    original: Recognizer, settings: ModelSettings, folder: Path, int8: bool, threads: int | None
) -> float:
    """Write the graph into `folder`, and return the fp32 graph's largest difference from torch."""
    from globalpointer_ner.export.graph import quantise, record_ranges, write_graph
    from globalpointer_ner.inference.torch_backend import TorchBackend

    assert isinstance(original.backend, TorchBackend)
    network = original.backend.model
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        plain = Path(scratch) if int8 else folder
        write_graph(network, _random_batch(original, [5, 3]), plain / ONNX_FILE, len(settings.labels))
        largest_difference = _compare(original, OnnxBackend(plain, settings, "cpu", threads))
        if int8:
            narrow = network.encoder.config.hidden_size <= _WIDEST_CALIBRATED
            if narrow and not (plain / ONNX_WEIGHTS_FILE).exists():
                record_ranges(plain / ONNX_FILE, _samples(original))
            quantise(plain / ONNX_FILE, folder / ONNX_FILE)
    return largest_difference


def check_request(folder: Path, output: Path, overwrite: bool) -> None:
    """Refuse, before any work, a model that is an export or an output that is in use."""
    if is_export(folder, read_settings(folder)):
        raise ModelError("is an export already", str(folder), "Export from the model that `gpner train` saved.")
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        earlier_export = (output / ONNX_FILE).is_file() and (output / SETTINGS_FILE).is_file()
        if not (earlier_export and overwrite):
            hint = "Replace it with --overwrite." if earlier_export else "Name a folder that is new or empty."
            raise UsageError("holds an export" if earlier_export else "is in use", str(output), hint)
    if not all(map(importlib.util.find_spec, ("onnx", "onnxruntime"))):
        raise missing_extra("onnx")


def _compare(original: Recognizer, backend: OnnxBackend) -> float:
    """The largest difference from torch, at shapes that the trace never saw. One beyond rounding is refused."""
    full = original.settings.max_length - original.tokenizer.special_count
    largest = 0.0
    for lengths in ([1], [2, 6, 4], [full, full // 2]):
        batch = _random_batch(original, lengths)
        expected = original.backend.scores(batch)
        actual = backend.scores(batch)
        difference = float(np.abs((expected - actual) * batch.candidates).max())
        if not difference <= _ROUNDING * max(1, np.abs(expected * batch.candidates).max()):
            message = f"the export's scores differ from torch's by {difference:.3g}; nothing was written"
            raise RunError(message, hint="This encoder does not export faithfully. The model still runs on torch.")
        largest = max(largest, difference)
    return largest


def _samples(recognizer: Recognizer) -> Iterator[Batch]:
    """Batches to measure ranges on. Random tokens stretch the layers about as far as text does, in any language."""
    full = recognizer.settings.max_length - recognizer.tokenizer.special_count
    for length in (1, 2, 4, 8, 16, 40, 100, 250):
        yield _random_batch(recognizer, [min(length, full)] * min(40, 1000 // length))


def _random_batch(recognizer: Recognizer, lengths: Sequence[int]) -> Batch:
    return random_batch(lengths, recognizer.tokenizer, recognizer.settings)
