"""Likely mistakes in the training labels."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from globalpointer_ner.annotation.doubts import Doubt, find_doubts
from globalpointer_ner.annotation.folds import out_of_fold
from globalpointer_ner.annotation.labelled import find_origin, read_as_written
from globalpointer_ner.annotation.written_labels import with_written_labels
from globalpointer_ner.config import Config, load_config
from globalpointer_ner.config.loading import config_from, with_changes
from globalpointer_ner.corpus.labels import label_mapping, relabel
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings, UsageError, logger
from globalpointer_ner.evaluation.evaluate import Evaluation
from globalpointer_ner.progress import progress_bar
from globalpointer_ner.storage.model_folder import find_model
from globalpointer_ner.training.planning.costs import DEFAULT_MINUTES
from globalpointer_ner.training.planning.encoder_choice import picks_encoder
from globalpointer_ner.web.pages import write_page
from globalpointer_ner.web.review import render_review

FOLDS = 5
# Below this F1 on texts that they never saw, most disagreements are the models' own mistakes.
_WEAK = 0.5


@dataclass(frozen=True, repr=False)
class Review:
    """
    Attributes:
        doubts: Likeliest first, with the files' own label names.
        documents: All that were reviewed, with their labels as written, before any renaming by the config.
        evaluation: The models' predictions against the labels.
    """

    doubts: list[Doubt]
    documents: list[Document]
    evaluation: Evaluation

    def texts(self, count: int | None = None) -> list[Document]:
        """The documents of the first `count` doubts, with their labels as they are and a `review` field of advice."""
        advice: dict[int, list[str]] = {}
        for doubt in self.doubts[:count]:
            advice.setdefault(doubt.number, []).append(doubt.advice())
        chosen = ((self.documents[number], "; ".join(words)) for number, words in advice.items())
        return [replace(document, extra=document.extra | {"review": words}) for document, words in chosen]

    def rest(self, count: int | None = None) -> list[Document]:
        """The documents that `texts` leaves out."""
        doubted = {doubt.number for doubt in self.doubts[:count]}
        return [document for number, document in enumerate(self.documents) if number not in doubted]

    def write_report(self, path: str | os.PathLike[str], count: int | None = None) -> None:
        """Write an HTML page of the first `count` rows, each in its text."""
        write_page(render_review(self.doubts[:count]), path)

    def __repr__(self) -> str:
        return f"Review({len(self.doubts):,} doubts in {len(self.documents):,} documents)"


def review(
    config: str | os.PathLike[str] | Mapping[str, Any] | Config,
    *,
    folds: int = FOLDS,
    minutes: float | None = None,
    folder: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Review:
    """Cut the training data into folds, and hold each fold's labels against a model trained on the others.

    Args:
        config: As for `train`.
        minutes: The time for all folds together, in place of the config's `training.minutes`, epochs or steps.
        folder: Where finished and half-finished folds are kept, for the next call. By default, `<output_dir>-review`.
    """
    if folds < 2:
        raise UsageError(f"a review needs at least 2 folds, not {folds}")
    if not isinstance(config, Config):
        config = config_from(config) if isinstance(config, Mapping) else load_config(Path(config))
    written, mapping = _training_labels(config)
    documents = [relabel(document, mapping, config.data.language) for document in written]
    config = _timed(_unbiased(config, documents), minutes)
    place = Path(folder).expanduser() if folder else _default_folder(config)
    with progress_bar("Step", shown=progress) as on_step:
        opinions = out_of_fold(config, documents, folds, place, on_step)
    evaluation = Evaluation(documents, [opinion.entities for opinion in opinions])
    logger.info("On texts that they never saw, the models agree with the labels at F1 %.2f.", 100 * evaluation.f1)
    if evaluation.f1 < _WEAK:
        logger.warning("Models this weak are mostly wrong themselves. Give them more time, or more labelled text.")
    return Review(with_written_labels(find_doubts(documents, opinions), written, mapping), written, evaluation)


def _timed(config: Config, minutes: float | None) -> Config:
    """With `training.minutes` for all folds together, wherever a single run would have a budget."""
    if minutes is not None:
        if not 0 < minutes < math.inf:
            raise UsageError(f"the time is {minutes} minutes", hint="Give a number above 0.")
        return with_changes(
            config, {"training.minutes": minutes, "training.epochs": "auto", "training.max_steps": None}
        )
    if picks_encoder(config) and not config.training.minutes:
        return with_changes(config, {"training.minutes": DEFAULT_MINUTES})
    return config


def _default_folder(config: Config) -> Path:
    """Beside the run, unless that would be outside the working folder."""
    run = Path(config.output_dir).expanduser()
    return run / "review" if run.name in ("", "..") else run.with_name(f"{run.name}-review")


def _training_labels(config: Config) -> tuple[list[Document], dict[str, str | None]]:
    """The documents as written, with those that a run would hold out for dev, and how the config renames labels."""
    findings = Findings()
    splits = read_as_written(config.data, findings)
    findings[:] = [finding for finding in findings if finding.location != "data.dev"]
    findings.log()
    written = splits.train + splits.dev if splits.dev_held_out and splits.dev is not splits.train else splits.train
    present = {span.label for own in (splits.train, splits.dev, splits.test) for each in own for span in each.spans}
    return written, label_mapping(config.data, present)


def _unbiased(config: Config, documents: Sequence[Document]) -> Config:
    """Without a teacher or an earlier model that may have learned these labels, and without the methods' cost."""
    # Gaps stay: without that term, text that is not `complete` would teach that everything is an entity.
    changes: dict[str, Any] = dict.fromkeys(config.method_sections().keys() - {"gaps"})
    if earlier := config.model.start_from:
        origin = find_origin(find_model(earlier))
        if origin is None:
            logger.warning(
                "The folds start from %s. If it was trained on these texts, it hides their mistakes.", earlier
            )
        elif not {each.text for each in origin.splits.train}.isdisjoint(each.text for each in documents):
            logger.info("The folds do not start from %s, because it was trained on some of these texts.", earlier)
            model = origin.config.model
            changes |= {"model.start_from": None, "model.encoder": model.encoder, "model.layers": model.layers}
    return with_changes(config, changes)
