"""Score the model in training on dev, and save it with the thresholds and calibration that dev gives."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from accelerate.utils import gather_object

from globalpointer_ner.documents import Document, RawSpan
from globalpointer_ner.evaluation.evaluate import Evaluation, judged
from globalpointer_ner.inference.calibration import MIN_LOGIT, fit_decisions, fit_despite_gaps
from globalpointer_ner.inference.thresholds import Threshold, above, minimum_logits
from globalpointer_ner.storage.model_card import write_card
from globalpointer_ner.storage.model_files import publish
from globalpointer_ner.storage.model_folder import ModelSettings
from globalpointer_ner.training.step import TrainingState


def validate(
    learner: TrainingState, dev: Sequence[Document], tune: bool = True
) -> tuple[dict[str, Any], ModelSettings]:
    """Dev scores, and the settings that give them."""
    settings, earlier = learner.dataset.settings, learner.dataset.earlier
    # Where entities were never marked, right answers would count as wrong ones.
    whole = [document for document in dev if document.complete]
    dev = whole or dev
    raw = _predict(learner, dev, MIN_LOGIT if tune else settings.threshold)
    settings = (fit_decisions if whole else fit_despite_gaps)(settings, dev, raw, tune)
    if tune and earlier:
        settings = _keep_thresholds(settings, earlier, dev)
    if tune:
        settings = _with_language_thresholds(settings, learner, dev)
    floor = minimum_logits(settings)
    if len(set(floor.values())) > 1:  # A span that fails its own label's may have displaced one that passes.
        raw = _predict(learner, dev, floor)
    return Evaluation(dev, [above(entities, settings) for entities in raw]).scores, settings


def _predict(learner: TrainingState, dev: Sequence[Document], floor: Threshold) -> list[list[RawSpan]]:
    """With raw scores. Each process takes its share of the documents."""
    recognizer, accelerator = learner.recognizer(), learner.accelerator
    own = range(accelerator.process_index, len(dev), accelerator.num_processes)
    found = recognizer.raw_stream([dev[index].text for index in own], floor)
    shares: dict[int, list[RawSpan]] = dict(gather_object(list(zip(own, found, strict=True))))
    learner.objective.train()
    return judged(dev, [shares[index] for index in range(len(dev))])


def _keep_thresholds(settings: ModelSettings, earlier: ModelSettings, dev: Sequence[Document]) -> ModelSettings:
    """The earlier model's, for its labels of which dev says nothing."""
    silent = (label for label in earlier.labels if not any(document.covers(label) for document in dev))
    kept = {label: earlier.label_thresholds.get(label, earlier.threshold) for label in silent}
    return settings.model_copy(update={"label_thresholds": settings.label_thresholds | kept})


def _with_language_thresholds(
    settings: ModelSettings, learner: TrainingState, dev: Sequence[Document]
) -> ModelSettings:
    """Those that methods learnt without labels, for languages of which dev says nothing."""
    known, learnt = {document.language for document in dev}, dict[str, float]()
    for method in learner.methods.values():
        learnt |= {name: value for name, value in method.language_thresholds().items() if name not in known}
    return settings.model_copy(update={"language_thresholds": learnt})


def save_model(learner: TrainingState, settings: ModelSettings, folder: Path) -> None:
    with publish(folder) as draft:
        learner.objective.current_model().save(draft)
        learner.dataset.pretrained.tokenizer.save_pretrained(draft)
        settings.save(draft)
        write_card(draft, settings)
