"""What `evaluate` scores: a model, or its predictions."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from globalpointer_ner.api.documents import sources
from globalpointer_ner.config import Source
from globalpointer_ner.corpus.checks import audit_reach
from globalpointer_ner.corpus.labels import relabel_for_model
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings
from globalpointer_ner.evaluation.matching import match_predictions
from globalpointer_ner.evaluation.scores import Predictions
from globalpointer_ner.inference.calibration import MIN_LOGIT
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.inference.thresholds import OTHER_LABELS, Threshold, above, probability
from globalpointer_ner.io.sources import read_labelled
from globalpointer_ner.storage.model_folder import SETTINGS_FILE, find_model
from globalpointer_ner.training.run_folder import RunFolder


@dataclass
class System:
    """After `predict`, `thresholds` are the probabilities in force, and `candidates` the predictions at lower ones."""

    name: str
    recognizer: Recognizer | None = None
    folder: Path | None = None
    stored: list[Source] = field(default_factory=list)
    candidates: Predictions | None = None
    thresholds: dict[str, float] | None = None

    @classmethod
    def of_model(cls, model: Recognizer | str | os.PathLike[str], device: str, threads: int | None) -> Self:
        if isinstance(model, Recognizer):
            return cls("The model", model)
        folder = find_model(os.fspath(model))
        return cls(os.fspath(model), Recognizer.load(folder, device=device, threads=threads), folder)

    @classmethod
    def of_predictions(cls, predictions: Any) -> Self:
        stored = sources(predictions)
        return cls(stored[0].path, stored=stored)

    @classmethod
    def find(cls, given: Any, device: str, threads: int | None) -> Self:
        """Whichever `given` is. A folder of predictions, such as brat's, has no model's settings."""
        is_model = isinstance(given, Recognizer) or (isinstance(given, str | os.PathLike) and names_model(given))
        return cls.of_model(given, device, threads) if is_model else cls.of_predictions(given)

    def in_own_terms(self, documents: list[Document], findings: Findings) -> list[Document]:
        return relabel_for_model(documents, self.recognizer.settings if self.recognizer else None, findings)

    def predict(
        self, documents: Sequence[Document], findings: Findings, threshold: Threshold | None = None
    ) -> Predictions:
        if (recognizer := self.recognizer) is None:
            return self._stored_predictions(documents, findings, threshold)
        settings = recognizer.settings
        audit_reach(documents, recognizer.tokenizer, settings, findings)
        floors = recognizer.minimum_logits(threshold)
        raw = list(recognizer.raw_stream([document.text for document in documents], min(MIN_LOGIT, *floors.values())))
        self.candidates = [recognizer.calibrated(entities) for entities in raw]
        self.thresholds = {label: probability(floor, settings.calibration) for label, floor in floors.items()}
        # Where thresholds differ, a span that fails its own may have displaced one that passes.
        if len(set(floors.values())) > 1 or settings.language_thresholds:
            return [*recognizer.tag(documents, threshold=threshold)]
        return [recognizer.calibrated(above(entities, settings, threshold)) for entities in raw]

    def training_mentions(self) -> set[str] | None:
        """They stay in the run's folder, so that sharing a model shares no names from its data."""
        run = RunFolder(self.folder.resolve().parent) if self.folder else None
        if run and self.folder and run.mentions.is_file() and run.model == self.folder.resolve():
            return set(run.read(run.mentions)["mentions"])
        return None

    def _stored_predictions(
        self, documents: Sequence[Document], findings: Findings, threshold: Threshold | None
    ) -> Predictions:
        matched = match_predictions(documents, read_labelled(self.stored, findings), findings)
        if threshold is None:
            return matched
        given = threshold if isinstance(threshold, Mapping) else {OTHER_LABELS: threshold}
        labels = {span.label for spans in matched for span in spans}
        floors = {label: given.get(label, given.get(OTHER_LABELS, 0.0)) for label in labels}
        self.candidates, self.thresholds = matched, floors
        return [[span for span in spans if getattr(span, "score", 1) > floors[span.label]] for spans in matched]


def names_model(name: str | os.PathLike[str]) -> bool:
    path = Path(name).expanduser()
    return not path.exists() or any((folder / SETTINGS_FILE).exists() for folder in (path, path / "model"))
