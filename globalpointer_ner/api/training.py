"""Train a model from a config."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from globalpointer_ner.config import Config, load_config
from globalpointer_ner.config.loading import config_from
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.progress import progress_bar
from globalpointer_ner.training import run
from globalpointer_ner.training.run_folder import RunFolder


class Run:
    """A finished run.

    Attributes:
        folder, model: Where the run is, and its best model.
        summary: The content of `summary.json`. Among several processes, all but the first have an empty one.
    """

    def __init__(self, config: Config, summary: dict[str, Any]) -> None:
        self.config = config
        self.summary = summary
        self.folder: Path = RunFolder(config.output_dir).path
        self.model: Path = RunFolder(config.output_dir).model
        self._absolute_model = self.model.resolve()

    @cached_property
    def recognizer(self) -> Recognizer:
        """The run's model, loaded on first use."""
        training = self.config.training
        return Recognizer.load(self._absolute_model, device=training.device, threads=training.threads)

    def __repr__(self) -> str:
        scores = (f", {split}_f1={self.summary[split]['f1']:.4f}" for split in ("dev", "test") if split in self.summary)
        return f"Run({str(self.folder)!r}{''.join(scores)})"


def train(
    config: str | os.PathLike[str] | Mapping[str, Any] | Config,
    *,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> Run:
    """Train a model, and keep the best by dev F1 in `<output_dir>/model`.

    Args:
        config: A YAML file, or the same settings as a mapping. Wherever a mapping takes the path of data, it also
            takes documents, records or a `datasets.Dataset`.
        resume: Continue from the newest checkpoint, if there is one.
        overwrite: Replace the run that `output_dir` holds.
        progress: Show a bar in a terminal or a notebook.
    """
    config = as_config(config)
    with progress_bar("Step", shown=progress) as on_step:
        return Run(config, run.train(config, resume, overwrite, on_step) or {})


def as_config(config: str | os.PathLike[str] | Mapping[str, Any] | Config) -> Config:
    """The config that a YAML file or a mapping holds."""
    if isinstance(config, Config):
        return config
    return config_from(config) if isinstance(config, Mapping) else load_config(Path(config))
