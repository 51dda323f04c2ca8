"""The labelled data that is at hand for any model in a run's folder."""

from pathlib import Path

from globalpointer_ner.config.loading import config_from
from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.splits import read_splits
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.run_folder import RunFolder


def run_data(model: Path | None) -> Data | None:
    """The labelled sources of the run that holds this model folder, if one does."""
    run = RunFolder.of_model(model)
    return config_from({"data": run.labelled_data()}).data if run else None


def dev_of_run(model: Path) -> list[Document]:
    """The dev data of the run that holds this model folder, under the model's labels.

    Empty if no run holds it, or if the run had only its training text to score, which would flatter the model.
    """
    data = run_data(model)
    if data is None:
        return []
    splits = read_splits(data, Findings())
    return [] if splits.dev_is_train else splits.dev
