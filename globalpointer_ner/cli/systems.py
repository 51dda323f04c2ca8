"""What `evaluate` scores: a model, or a file of predictions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from globalpointer_ner.config import Source
from globalpointer_ner.data.corpus import read_labelled
from globalpointer_ner.data.splits import relabel_for_model
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings
from globalpointer_ner.evaluation.audit import audit_reach
from globalpointer_ner.evaluation.calibration import FLOOR
from globalpointer_ner.evaluation.matching import match_predictions
from globalpointer_ner.evaluation.scores import Predictions
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.model_folder import SETTINGS_FILE, find_model, read_settings
from globalpointer_ner.training.run_folder import RunFolder


class System:
    """After `predict`, `candidates` holds a model's predictions at a lower threshold."""

    def __init__(self, name: str, is_model: bool, device: str, threads: int | None) -> None:
        self.name, self.device, self.threads = name, device, threads
        self.folder = find_model(name) if is_model else None
        self.candidates: Predictions | None = None

    @classmethod
    def find(cls, name: str, device: str, threads: int | None) -> Self:
        """Whichever `name` is. A folder of predictions, such as brat's, has no model's settings."""
        path = Path(name).expanduser()
        is_model = not path.exists() or any((folder / SETTINGS_FILE).exists() for folder in (path, path / "model"))
        return cls(name, is_model, device, threads)

    def in_own_terms(self, documents: list[Document], findings: Findings) -> list[Document]:
        return relabel_for_model(documents, read_settings(self.folder), findings) if self.folder else documents

    def predict(self, documents: Sequence[Document], findings: Findings, threshold: float | None = None) -> Predictions:
        if self.folder is None:
            matched = match_predictions(documents, read_labelled([Source(path=self.name)], findings), findings)
            return [[s for s in spans if threshold is None or getattr(s, "score", 1) > threshold] for spans in matched]
        recognizer = Recognizer.load(self.folder, device=self.device, threads=self.threads)
        audit_reach(documents, recognizer.tokenizer, recognizer.settings, findings)
        floor = recognizer.raw_threshold(threshold)
        raw = list(recognizer.raw_stream([document.text for document in documents], min(floor, FLOOR)))
        self.candidates = [recognizer.calibrated(entities) for entities in raw]
        return [recognizer.calibrated([entity for entity in entities if entity.score > floor]) for entities in raw]

    def training_mentions(self) -> set[str] | None:
        """They stay in the run's folder, so that sharing a model shares no names from its data."""
        run = RunFolder(self.folder.resolve().parent) if self.folder else None
        if run and self.folder and run.mentions.is_file() and run.model == self.folder.resolve():
            return set(run.read(run.mentions)["mentions"])
        return None
