"""What `evaluate` scores: a model or other tagger, or its predictions."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any, Self

from globalpointer_ner.api.documents import sources
from globalpointer_ner.api.prediction_files import read_predictions
from globalpointer_ner.config import Source
from globalpointer_ner.corpus.labels import relabel_for_model
from globalpointer_ner.corpus.trained_texts import TrainedTexts
from globalpointer_ner.documents import Document, Entity, labels_of
from globalpointer_ner.errors import Findings
from globalpointer_ner.evaluation.candidates import Candidates, predict_with_candidates
from globalpointer_ner.evaluation.evaluate import Answers
from globalpointer_ner.evaluation.scores import scored
from globalpointer_ner.inference.reach import audit_reach
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.inference.thresholds import Threshold, threshold_by_label
from globalpointer_ner.progress import progress_bar
from globalpointer_ner.storage.model_folder import SETTINGS_FILE
from globalpointer_ner.taggers.combining import members, unadjusted
from globalpointer_ner.taggers.loading import load_tagger
from globalpointer_ner.taggers.protocol import Tagger, has_probabilities
from globalpointer_ner.taggers.tagger_file import is_tagger_file
from globalpointer_ner.training.run_folder import RunFolder
from globalpointer_ner.training.trained_on import trained_on


@dataclass
class System:
    """A tagger, or files of predictions.

    Attributes:
        candidates: After `predict`, what the report's threshold chooses from. Only a gpner model and a file with
            scores have them: in a tagger file, a higher threshold can uncover a later tagger's entities.
    """

    name: str
    tagger: Tagger | None = None
    stored: list[Source] = field(default_factory=list)
    candidates: Candidates | None = None

    @classmethod
    def of_model(cls, model: Tagger | str | os.PathLike[str], device: str, threads: int | None) -> Self:
        if not isinstance(model, str | os.PathLike):
            return cls("The model", model)
        tagger = load_tagger(model, device=device, threads=threads)
        return cls(os.fspath(model), tagger)

    @classmethod
    def of_predictions(cls, predictions: Any) -> Self:
        stored = sources(predictions)
        return cls(stored[0].path, stored=stored)

    @classmethod
    def find(cls, given: Any, device: str, threads: int | None) -> Self:
        """Whichever `given` is."""
        is_model = names_model(given) if isinstance(given, str | os.PathLike) else isinstance(given, Tagger)
        return cls.of_model(given, device, threads) if is_model else cls.of_predictions(given)

    def in_own_terms(self, documents: list[Document], findings: Findings) -> list[Document]:
        """Gold, with the renaming and filtering that a gpner model was trained with."""
        settings = self.tagger.settings if isinstance(self.tagger, Recognizer) else None
        return relabel_for_model(documents, settings, findings)

    def predict(
        self,
        documents: Sequence[Document],
        gold: Source,
        findings: Findings,
        threshold: Threshold | None = None,
        keep_candidates: bool = False,
    ) -> Answers:
        """The predictions for each of the `documents`, which were read from `gold`."""
        if isinstance(self.tagger, Recognizer):
            audit_reach(documents, self.tagger.tokenizer, self.tagger.settings, findings)
            if keep_candidates:
                predictions, self.candidates = predict_with_candidates(self.tagger, documents, threshold)
                return predictions
        if self.tagger is None:
            found = self._above(read_predictions(self.stored, gold, documents, findings), documents, threshold)
        else:
            found = _tag(self.tagger, documents, threshold)
        if unlabelled := sum(spans is None for spans in found):
            message = f"left {unlabelled:,} of {len(found):,} texts unlabelled, so their entities count as missed"
            findings.warn(f"unlabelled by {self.name}", self.name, message)
        return found

    def training_mentions(self) -> set[str] | None:
        """The mentions in a gpner model's training data. They stay in its run's folder, so that it shares none."""
        run = RunFolder.of_model(self.tagger.folder) if isinstance(self.tagger, Recognizer) else None
        return set(run.read(run.mentions)["mentions"]) if run and run.mentions.is_file() else None

    def trained_texts(self) -> TrainedTexts:
        """The texts that a gpner model was trained on, or those in a tagger file."""
        taggers = map(unadjusted, members(self.tagger)) if self.tagger else ()
        models = [tagger for tagger in taggers if isinstance(tagger, Recognizer)]
        return reduce(or_, (trained_on(model.settings, model.folder) for model in models), TrainedTexts())

    def _above(self, matched: Answers, gold: Sequence[Document], threshold: Threshold | None) -> Answers:
        """The stored predictions that pass the threshold. Those with scores are kept as `candidates` too."""
        labels = sorted({span.label for spans in matched for span in spans or ()})
        given = threshold_by_label(threshold, [*labels, *labels_of(gold)])
        thresholds = {label: given.get(label, 0.0) for label in labels}
        entities = scored([spans or () for spans in matched])
        if entities and has_probabilities(entities):
            self.candidates = Candidates(entities, thresholds)
        if threshold is None:
            return matched
        return [
            spans and [span for span in spans if getattr(span, "score", 1) > thresholds[span.label]]
            for spans in matched
        ]


def names_model(name: str | os.PathLike[str]) -> bool:
    """Whether a name is for `load_tagger`. A folder of predictions, such as brat's, has no model's settings."""
    path = Path(name).expanduser()
    settings = (path / SETTINGS_FILE, path / "model" / SETTINGS_FILE, path / "config.json")
    return not path.exists() or is_tagger_file(path) or any(file.exists() for file in settings)


def _tag(tagger: Tagger, documents: Sequence[Document], threshold: Threshold | None) -> Answers:
    found: list[list[Entity] | None] = []
    with progress_bar("Tagged", "texts") as report:
        report(0, len(documents), "")
        for entities in tagger.tag(documents, threshold=threshold):
            found.append(entities)
            report(len(found), len(documents), "")
    return found
