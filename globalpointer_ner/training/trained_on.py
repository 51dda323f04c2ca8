"""Which texts a model was trained on: exactly if it lies in its run's folder, and otherwise as the model says."""

import json
from pathlib import Path

from globalpointer_ner.config import Config
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.corpus.trained_texts import TrainedTexts
from globalpointer_ner.errors import first_line
from globalpointer_ner.storage.model_folder import SETTINGS_FILE, ModelSettings, damaged, find_model, read_settings

TRAINED_ON_FILE = "trained-on.json"


def trained_on(settings: ModelSettings, model: Path | None) -> TrainedTexts:
    """The texts whose gold labels the model in this folder, or a model that it came from, has learned."""
    if model and model.resolve().name == "model" and (exact := model.resolve().with_name(TRAINED_ON_FILE)).is_file():
        try:
            return TrainedTexts.load(json.loads(exact.read_bytes())["trained_on"], exact)
        except (ValueError, KeyError, TypeError) as error:
            raise damaged(exact, first_line(error)) from None
    if settings.trained_on is None:
        return TrainedTexts(complete=False)
    return TrainedTexts.load(settings.trained_on, (model or Path()) / SETTINGS_FILE)


def texts_of_run(config: Config, splits: Splits) -> TrainedTexts:
    """The texts whose gold labels a new run learns, and those of its `start_from` model and its teacher.

    Texts with weak labels are not among them: they are still worth labelling, and no score on their gold is flattered.
    """
    only_weak = config.data.train and all(source.weak for source in config.data.train)
    texts = TrainedTexts.of(() if only_weak else (document.text for document in (*splits.train, *splits.divided)))
    for model in map(find_model, config.models().values()):
        texts |= trained_on(read_settings(model), model)
    return texts
