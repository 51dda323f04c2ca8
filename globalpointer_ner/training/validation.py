"""Score the model in training on dev, and save it with the threshold and calibration that dev gives."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from accelerate.utils import gather_object

from globalpointer_ner import atomic
from globalpointer_ner.documents import Document, Entity
from globalpointer_ner.evaluation.calibration import FLOOR, fit_calibration, outcomes, tune_threshold
from globalpointer_ner.evaluation.model_card import write_card
from globalpointer_ner.evaluation.scores import score
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.inference.torch_backend import TorchBackend
from globalpointer_ner.model_folder import ModelSettings
from globalpointer_ner.training.learner import Learner


def validate(learner: Learner, dev: Sequence[Document]) -> tuple[dict[str, Any], ModelSettings]:
    """Dev scores, and the settings that give them. Each process predicts its share of the documents."""
    prepared, accelerator = learner.objective.prepared, learner.accelerator
    tuned = learner.config.model.threshold == "auto"
    model = learner.objective.current_model().eval()
    recognizer = Recognizer(prepared.settings, prepared.tokenizer, TorchBackend(model))
    own = range(accelerator.process_index, len(dev), accelerator.num_processes)
    found = recognizer.raw_stream([dev[index].text for index in own], FLOOR if tuned else prepared.settings.threshold)
    shares: dict[int, list[Entity]] = dict(gather_object(list(zip(own, found, strict=True))))
    model.train()
    predictions = [shares[index] for index in range(len(dev))]
    scores, hits = outcomes(dev, predictions)
    threshold = prepared.settings.threshold
    if tuned:
        threshold = tune_threshold(scores, hits, sum(len(document.spans) for document in dev))
    kept = scores > threshold
    fitted = {"threshold": threshold, "calibration": fit_calibration(scores[kept], hits[kept])}
    result = score(dev, [[entity for entity in entities if entity.score > threshold] for entities in predictions])
    return result, prepared.settings.model_copy(update=fitted)


def save_model(learner: Learner, settings: ModelSettings, folder: Path) -> None:
    with atomic.write_folder(folder) as draft:
        learner.objective.current_model().save(draft)
        learner.objective.prepared.pretrained.tokenizer.save_pretrained(draft)
        settings.save(draft)
        write_card(draft, settings)
