"""Predict every labelled text with a model that never saw it. `crossval` and `review` share this."""

import json
import logging
import math
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from globalpointer_ner.api.fold_folder import FoldFolder, FoldResult
from globalpointer_ner.api.fold_predictions import FoldPrediction, predict_passages
from globalpointer_ner.api.training import Run
from globalpointer_ner.config import Config, Source, read_yaml
from globalpointer_ner.config.loading import with_changes
from globalpointer_ner.config.schema import MACHINE_SETTINGS, Data
from globalpointer_ner.corpus.coverage import Sources
from globalpointer_ner.corpus.folds import cut_folds, training_part
from globalpointer_ner.corpus.passages import Passage, cut_passages
from globalpointer_ner.corpus.splits import content_digest
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, Findings, Interrupted, UsageError, logger
from globalpointer_ner.io.sources import read_unlabelled
from globalpointer_ner.progress import Report, progress_bar
from globalpointer_ner.storage.digests import digest
from globalpointer_ner.storage.model_folder import find_model, read_settings
from globalpointer_ner.training import run
from globalpointer_ner.training.run_folder import RunFolder
from globalpointer_ner.training.trained_on import trained_on

FOLDS = 5
# Settings that do not change what the models learn. The data is compared by content.
_NOT_COMPARED: dict[str, Any] = {"output_dir": True, "data": {"train", "dev"}, "training": MACHINE_SETTINGS}


@dataclass(frozen=True)
class FoldSettings:
    """How to train the folds' models.

    Attributes:
        command: `review` or `crossval`, which names the folder's files and appears in messages.
        folder: Where finished and half-finished folds are kept; None for `<output_dir>-<command>`.
        minutes: The time for all models together; None to train each as the config says.
        fractions: For each of these, a model is trained on that much of what lies outside its fold.
        logits: Whether predictions come with the logits of gold spans and of near misses.
    """

    command: str
    count: int = FOLDS
    folder: Path | None = None
    minutes: float | None = None
    fractions: Sequence[float] = (1.0,)
    logits: bool = False
    progress: bool = True

    def __post_init__(self) -> None:
        if self.count < 2:
            raise UsageError(f"`{self.command}` needs at least 2 folds, not {self.count}")
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise UsageError(f"the time is {self.minutes} minutes", hint="Give a number above 0.")

    def work_folder(self, config: Config) -> Path:
        """The given folder, or one beside the run's, unless that would be outside the working folder."""
        if self.folder:
            return self.folder.expanduser()
        output = Path(config.output_dir).expanduser()
        return output / self.command if output.name in ("", "..") else output.with_name(f"{output.name}-{self.command}")


@dataclass(frozen=True)
class OutOfFold:
    """A prediction for each document, by models that had on average `training_documents` to learn from."""

    predictions: list[FoldPrediction]
    training_documents: int


@dataclass(frozen=True)
class _Job:
    """One model to train, on `train`, and the passages that it then predicts."""

    fold: int
    fraction: float
    train: list[Document]
    held: list[Passage]

    @property
    def name(self) -> str:
        return f"fold-{self.fold}" if self.fraction == 1 else f"fold-{self.fold}-{100 * self.fraction:.0f}"


def out_of_fold(
    config: Config, documents: Sequence[Document], weak: Sources, settings: FoldSettings
) -> list[OutOfFold]:
    """The predictions for each of `settings.fractions`. Models that an earlier call finished are not trained again.

    Args:
        documents, weak: The gold documents to predict, and the weak sources from which every model learns too. They
            stand in for the config's labelled data.
    """
    if not documents:
        hint = "Correct a hundred texts, and add them to `data.train` without `weak`."
        raise DataError(f"`{settings.command}` needs gold labels, and all sources are weak", "data.train", hint)
    jobs = _jobs(documents, settings)
    config = _without_informed_models(config, documents)
    folder = FoldFolder(settings.work_folder(config), settings.command)
    results: list[FoldResult] = []
    said: set[str] = set()
    fingerprint = _fingerprint(config, [documents, *weak.values()], settings)
    with folder.claimed(fingerprint), progress_bar("Step", shown=settings.progress) as bar:
        for job in jobs:
            title = f"Fold {job.fold} of {jobs[-1].fold}"
            title += f" on {job.fraction:.0%} of the data" if job.fraction < 1 else ""
            if result := folder.result(job.name):
                logger.info("%s is done already.", title)
            else:
                logger.info("%s: %s texts to predict.", title, f"{len(job.held):,}")
                changes = {
                    "output_dir": str(folder.run(job.name)),
                    "data": _job_data(config.data, job, documents, weak),
                    "training.tensorboard": False,
                }
                if settings.minutes:
                    changes["training.minutes"] = _next_minutes(settings.minutes, results, len(jobs))
                own = with_changes(config, changes)
                with _each_message_once(said):
                    result = _train_and_predict(own, job, documents, settings, _across_folds(bar, results, len(jobs)))
                folder.store(job.name, result)
            folder.remove_run(job.name)
            results.append(result)
    return [_gathered(jobs, results, fraction, documents) for fraction in settings.fractions]


def timed_by(config: Config, minutes: float | None) -> Config:
    """The config without its epochs or steps, if the user gave `minutes` to stand in for them."""
    if not minutes:
        return config
    length: dict[str, Any] = {"epochs": "auto", "max_steps": None, "revisions": [], "eval_steps": None}
    return with_changes(config, {f"training.{key}": value for key, value in length.items()})


def _jobs(documents: Sequence[Document], settings: FoldSettings) -> list[_Job]:
    """Every fold for the largest fraction first. A document that is too long for one fold is cut into passages."""
    passages = cut_passages(documents, 1 / (2 * settings.count))
    parts = [passage.of(documents) for passage in passages]
    folds = cut_folds(parts, settings.count)
    return [
        _Job(number, fraction, training_part(parts, fold, fraction), [passages[position] for position in fold])
        for fraction in sorted(settings.fractions, reverse=True)
        for number, fold in enumerate(folds, 1)
    ]


def _without_informed_models(config: Config, documents: Sequence[Document]) -> Config:
    """The config without a `start_from` model or a teacher that was, or may have been, trained on these texts."""
    changes: dict[str, Any] = {}
    for key, name in config.models().items():
        model = find_model(name)
        trained = trained_on(read_settings(model), model)
        if any(trained.among([document.text for document in documents])):
            logger.info("The folds do without %s, because it was trained on some of these texts.", name)
        elif not trained.complete:
            logger.info("The folds do without %s, because it does not record which texts it was trained on.", name)
        else:
            continue
        if key == "model.start_from":
            changes |= {key: None} | (_encoder_of(model) if config.model.encoder == "auto" else {})
        else:
            changes["distillation"] = None
    return with_changes(config, changes)


def _encoder_of(model: Path) -> dict[str, Any]:
    """By dotted key, the pretrained encoder that a model began as, if that can still be found."""
    if own_run := RunFolder.of_model(model):
        chosen = read_yaml(own_run.config)["model"]
        if chosen["encoder"] != "auto":
            return {"model.encoder": chosen["encoder"], "model.layers": chosen["layers"]}
    name = read_settings(model).training.get("encoder", "")
    return {"model.encoder": name} if "/" in name else {}  # A local encoder is recorded without its path.


def _job_data(given: Data, job: _Job, documents: Sequence[Document], weak: Sources) -> dict[str, Any]:
    """The `data` of one model. It holds out its own dev, so that its fold chooses neither step nor threshold."""
    data = {key: getattr(given, key) for key in ("dev_share", "hold_out", "unlabeled", "parallel")}
    weak_sources = [Source(path=name, documents=own, weak=True) for name, own in weak.items() if own]
    data["train"] = [Source(path="the other folds", documents=job.train), *weak_sources]
    if weak or given.unlabeled or given.parallel:
        # As test data, the fold is kept out of all other text.
        data["test"] = Source(path="the fold", documents=[passage.of(documents) for passage in job.held])
    return data


def _next_minutes(minutes: float, done: Sequence[FoldResult], count: int) -> float:
    """An even part of what is left. It follows from stored results, so a stopped model resumes with the same."""
    left = 60 * minutes - sum(result.seconds for result in done)
    predicting = done[-1].predicting_seconds if done else 0.0
    return max(1.0, left / (count - len(done)) - predicting) / 60


def _train_and_predict(
    config: Config, job: _Job, documents: Sequence[Document], settings: FoldSettings, on_step: Report
) -> FoldResult:
    started = time.monotonic()
    try:
        trained = Run(config, run.train(config, resume=True, on_step=on_step) or {})
    except Interrupted as stop:
        raise Interrupted(stop.message, config.output_dir, "Run the same command again to continue.") from None
    finished = time.monotonic()
    predictions = list(predict_passages(trained.recognizer, job.held, documents, settings.logits))
    return FoldResult(
        predictions=predictions,
        steps=trained.summary["steps"],
        seconds=time.monotonic() - started,
        predicting_seconds=time.monotonic() - finished,
    )


def _gathered(
    jobs: Sequence[_Job], results: Sequence[FoldResult], fraction: float, documents: Sequence[Document]
) -> OutOfFold:
    """The predictions of this fraction's models, with those of a document's passages put together."""
    predictions = [FoldPrediction() for _ in documents]
    sizes = []
    for job, result in zip(jobs, results, strict=True):
        if job.fraction == fraction:
            sizes.append(len(job.train))
            for passage, prediction in zip(job.held, result.predictions, strict=True):
                predictions[passage.index] += prediction
    return OutOfFold(predictions, round(sum(sizes) / len(sizes)))


def _across_folds(on_step: Report, done: Sequence[FoldResult], count: int) -> Report:
    """One bar for all models, on the guess that those to come take as many steps as this one."""
    before = sum(result.steps for result in done)
    left = count - len(done)
    return lambda step, total, note: on_step(before + step, total and before + left * total, note)


def _fingerprint(config: Config, data: Sequence[Sequence[Document]], settings: FoldSettings) -> str:
    """A digest of all that decides the results. Adding fractions changes none, unless they share the minutes."""
    timing = settings.minutes and [settings.minutes, len(settings.fractions)]
    groups = [document.group or document.file for document in data[0]]
    compared = [config.model_dump(exclude=_NOT_COMPARED), settings.count, timing, groups]
    return digest([json.dumps(compared), *map(content_digest, [*data, *_unlabelled_text(config.data)])])


def _unlabelled_text(data: Data) -> Iterator[list[Document]]:
    """For each language of `unlabeled` and of `parallel`, its documents."""
    for by_language in (data.unlabeled, *data.parallel):
        for language, sources in by_language.items():
            yield read_unlabelled(sources, language, Findings())


@contextmanager
def _each_message_once(said: set[str]) -> Iterator[None]:
    """Drop messages that are in `said`, numbers aside, and add the others. Every fold has much the same to say."""

    def is_new(record: logging.LogRecord) -> bool:
        if record.module == "progress":
            return True
        before = len(said)
        said.add(re.sub(r"[\d,.]+", "", record.getMessage().partition(" (and ")[0]))
        return len(said) > before

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)
