"""Likely mistakes in the training labels."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from globalpointer_ner.annotation.doubts import Doubt, find_doubts
from globalpointer_ner.annotation.written_labels import with_written_labels
from globalpointer_ner.api.folds import FOLDS, FoldSettings, out_of_fold, timed_by
from globalpointer_ner.api.training import as_config
from globalpointer_ner.config import Config
from globalpointer_ner.config.loading import with_changes
from globalpointer_ner.corpus.labelled_data import read_labelled_data
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings, logger
from globalpointer_ner.evaluation.evaluate import Evaluation
from globalpointer_ner.training.planning.costs import DEFAULT_MINUTES
from globalpointer_ner.training.planning.encoder_choice import picks_encoder
from globalpointer_ner.web.pages import write_page
from globalpointer_ner.web.review import render_review

# Below this F1 on texts that they never saw, most disagreements are the models' own mistakes.
_WEAK_F1 = 0.5
# Doubts are ranked by logits, which need no tuned threshold, so nearly all texts are better spent on training.
_DEV_FRACTION = 0.02


@dataclass(frozen=True, repr=False)
class Review:
    """The result of `review`. Doubts and documents have the labels of the files, before any renaming by the config.

    Attributes:
        doubts: Likeliest first.
        documents: All that were reviewed.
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
        """Write an HTML page of the first `count` doubts, each in its text."""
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
    config = timed_by(as_config(config), minutes)
    if minutes is None:
        minutes = config.training.minutes or (DEFAULT_MINUTES if picks_encoder(config) else None)
    settings = FoldSettings("review", folds, Path(folder) if folder else None, minutes, logits=True, progress=progress)
    findings = Findings()
    data = read_labelled_data(config.data, findings)
    findings.log()

    (result,) = out_of_fold(_plain(config), data.train, data.weak, settings)
    evaluation = Evaluation(data.train, [prediction.entities for prediction in result.predictions])
    score = f"F1 {100 * evaluation.f1:.2f} on {evaluation.counts.gold:,} entities"
    logger.info("On texts that they never saw, the models agree with the labels at %s.", score)
    if evaluation.f1 < _WEAK_F1:
        logger.warning("Models this weak are mostly wrong themselves. Give them more time, or more labelled text.")
    doubts = with_written_labels(find_doubts(data.train, result.predictions), data.train_as_read, data.mapping)
    return Review(doubts, data.train_as_read, evaluation)


def _plain(config: Config) -> Config:
    """The config without what costs time and finds no more mistakes: the methods, and scoring dev along the way."""
    # `gaps` stays: without it, text that is not `complete` would teach that everything is an entity.
    methods = dict.fromkeys(config.method_sections().keys() - {"gaps"})
    data = {"data.unlabeled": {}, "data.parallel": [], "data.dev_share": _DEV_FRACTION}
    return with_changes(config, methods | data | {"training.eval_steps": "end"})
