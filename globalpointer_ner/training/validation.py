"""Score the model in training on dev, and save it with the thresholds and calibration that dev gives."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from globalpointer_ner.documents import Document, RawSpan
from globalpointer_ner.evaluation.evaluate import Evaluation, judged
from globalpointer_ner.inference.calibration import MIN_ENTITIES, MIN_LOGIT, fit_decisions, fit_on_incomplete
from globalpointer_ner.inference.thresholds import Threshold, above, minimum_logits
from globalpointer_ner.storage.model_card import write_card
from globalpointer_ner.storage.model_files import publish
from globalpointer_ner.storage.model_folder import ModelSettings
from globalpointer_ner.training.launch import map_over_processes
from globalpointer_ner.training.step import TrainingState


def validate(state: TrainingState, dev: Sequence[Document], tune: bool) -> tuple[dict[str, Any], ModelSettings]:
    """Dev scores, and the settings that give them. With `tune`, dev may move the threshold."""
    planned = state.dataset.settings
    # Where entities were never marked, right answers would count as wrong ones.
    complete = [document for document in dev if document.complete]
    dev = complete or dev
    raw = _predict(state, dev, min(MIN_LOGIT, planned.threshold) if tune else planned.threshold)
    settings = (fit_decisions if complete else fit_on_incomplete)(planned, dev, raw, tune)
    if tune and state.dataset.earlier:
        settings = _keep_thresholds(settings, state.dataset.earlier, dev)
    if tune:
        settings = with_language_thresholds(settings, state, dev)
    min_logits = minimum_logits(settings)
    if len(set(min_logits.values())) > 1:  # A span under its label's threshold may have displaced another.
        raw = _predict(state, dev, min_logits)
    return Evaluation(dev, [above(entities, settings) for entities in raw]).scores, settings


def _predict(state: TrainingState, dev: Sequence[Document], min_logits: Threshold) -> list[list[RawSpan]]:
    """Spans with their logits. Each process takes its part of the documents."""
    texts = [document.text for document in dev]
    with state.recognizer() as recognizer:
        found = map_over_processes(lambda own: recognizer.decoded_raw_spans(own, min_logits), texts)
    return judged(dev, found)


def _keep_thresholds(settings: ModelSettings, earlier: ModelSettings, dev: Sequence[Document]) -> ModelSettings:
    """The settings with the earlier model's thresholds for labels that dev lacks, or calibration if dev is tiny."""
    if sum(len(document.spans) for document in dev) < MIN_ENTITIES:
        return settings.model_copy(update={"calibration": earlier.calibration})
    silent = (label for label in earlier.labels if not any(document.covers(label) for document in dev))
    kept = {label: earlier.label_thresholds.get(label, earlier.threshold) for label in silent}
    return settings.model_copy(update={"label_thresholds": kept})


def with_language_thresholds(settings: ModelSettings, state: TrainingState, dev: Sequence[Document]) -> ModelSettings:
    """The settings, with the thresholds that methods have learnt for languages that dev lacks."""
    known = {document.language for document in dev}
    learnt = {name: value for name, value in settings.language_thresholds.items() if name not in known}
    for method in state.methods.values():
        learnt |= {name: value for name, value in method.language_thresholds().items() if name not in known}
    return settings.model_copy(update={"language_thresholds": learnt})


def save_model(state: TrainingState, settings: ModelSettings, folder: Path) -> None:
    """Replace the model in `folder` with the one in training."""
    with publish(folder) as draft:
        state.objective.current_model().save(draft)
        state.dataset.pretrained.tokenizer.save_pretrained(draft)
        settings.save(draft)
        write_card(draft, settings)
