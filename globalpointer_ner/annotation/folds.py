"""Score every labelled text with a model that never saw it, in a folder from which the work resumes."""

import hashlib
import json
import logging
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from globalpointer_ner.annotation.doubts import LOWEST, Opinion
from globalpointer_ner.api.training import Run
from globalpointer_ner.config import Config, read_yaml
from globalpointer_ner.config.loading import with_changes
from globalpointer_ner.corpus.folds import cut_folds, training_part
from globalpointer_ner.documents import Document, Entity, RawSpan
from globalpointer_ner.errors import Interrupted, UsageError, logger
from globalpointer_ner.inference.calibration import MIN_LOGIT
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.inference.thresholds import above
from globalpointer_ner.progress import Report
from globalpointer_ner.storage import atomic
from globalpointer_ner.training import run
from globalpointer_ner.training.run_folder import RunFolder

FORMAT_VERSION = 1
# Enough of a fold to set its model's threshold and calibration.
_MOST_DEV = 300
# Nearly every span of a young model passes LOWEST, so few are asked for at a time.
_TEXTS_AT_ONCE = 32
_MARKER = "review.json"
_FOLD = re.compile(r"fold-\d+(\.json)?")
_WHERE_IT_RUNS: dict[str, Any] = {"output_dir": True, "data": True, "training": {"device", "threads"}}


def out_of_fold(
    config: Config, documents: Sequence[Document], count: int, folder: Path, on_step: Report | None = None
) -> list[Opinion]:
    """An opinion on each document. `config` says how to train, and its `training.minutes` are for all folds."""
    started, folds = time.monotonic(), cut_folds(documents, count)
    taught = [training_part(documents, fold) for fold in folds]
    results: list[dict[str, Any]] = []
    with _claimed(folder, _fingerprint(config, documents, folds)), _each_warning_once():
        for number, fold in enumerate(folds, 1):
            stored, work = folder / f"fold-{number}.json", folder / f"fold-{number}"
            if stored.exists():
                logger.info("Fold %d of %d is done already.", number, len(folds))
            else:
                logger.info("Fold %d of %d: %s texts to review.", number, len(folds), f"{len(fold):,}")
                held = [documents[index] for index in fold]
                own = _fold_config(config, taught[number - 1], held, work, results, len(folds))
                result = _train_and_score(own, held, on_step and _across_folds(on_step, results, len(folds)))
                atomic.write_json(stored, result | {"seconds": time.monotonic() - started})
            results.append(RunFolder(folder).read(stored))
            _remove_run(work)
            started = time.monotonic()
    opinions = {
        index: _opinion(documents[index].text, stored, result["labels"])
        for fold, result in zip(folds, results, strict=True)
        for index, stored in zip(fold, result["texts"], strict=True)
    }
    return [opinions[index] for index in range(len(documents))]


def _fold_config(
    config: Config, taught: list[Document], held: list[Document], work: Path, done: Sequence[dict[str, Any]], count: int
) -> Config:
    """It follows from what is stored, so that a half-finished fold meets the config that it began with."""
    changes: dict[str, Any] = {
        "output_dir": str(work),
        # The fold sets only the threshold and calibration: scored once, at the end, it chooses among no checkpoints.
        "data": {"train": taught, "dev": held[:: 1 + len(held) // _MOST_DEV]},
        "training.eval_steps": "end",
        "training.tensorboard": False,
    }
    if config.training.minutes:
        changes["training.minutes"] = _share(60 * config.training.minutes, done, count) / 60
    # Scores of one encoder compare better than those of whichever each fold had time for.
    return with_changes(config, changes | (done[0]["encoder"] if done else {}))


def _share(seconds: float, done: Sequence[dict[str, Any]], count: int) -> float:
    """The next fold's budget."""
    left = seconds - sum(result["seconds"] for result in done)
    scoring = done[-1]["scoring_seconds"] if done else 0.0
    return max(1.0, left / (count - len(done)) - scoring)


def _train_and_score(config: Config, held: Sequence[Document], on_step: Report | None) -> dict[str, Any]:
    try:
        trained = Run(config, run.train(config, resume=True, on_step=on_step) or {})
    except Interrupted as stop:
        raise Interrupted(stop.message, config.output_dir, "Run the same command again to continue.") from None
    started = time.monotonic()
    chosen = read_yaml(RunFolder(config.output_dir).config)["model"]
    return {
        "format_version": FORMAT_VERSION,
        "steps": trained.summary["steps"],
        "encoder": {f"model.{key}": chosen[key] for key in ("encoder", "layers")},
        "labels": trained.recognizer.labels,
        "texts": list(_score(trained.recognizer, held)),
        "scoring_seconds": time.monotonic() - started,
    }


def _score(recognizer: Recognizer, documents: Sequence[Document]) -> Iterator[dict[str, Any]]:
    def rows(entities: Iterable[Entity | RawSpan]) -> list[list[Any]]:
        return [[*entity.key, round(entity.score, 4)] for entity in entities]

    for first in range(0, len(documents), _TEXTS_AT_ONCE):
        some = documents[first : first + _TEXTS_AT_ONCE]
        texts = [document.text for document in some]
        passes = recognizer.raw_stream(texts, MIN_LOGIT), recognizer.raw_spans(texts, LOWEST)
        for document, guesses, spans in zip(some, *passes, strict=True):
            gold = {span.key for span in document.spans}
            yield {
                "entities": rows(recognizer.calibrated(above(guesses, recognizer.settings))),
                "candidates": rows(recognizer.calibrated(guesses)),
                "guesses": rows(guesses),
                "gold": rows(span for span in spans if span.key in gold),
            }


def _opinion(text: str, stored: dict[str, Any], labels: Sequence[str]) -> Opinion:
    def fields(name: str) -> list[tuple[int, int, str, str, float]]:
        return [(start, end, label, text[start:end], score) for start, end, label, score in stored[name]]

    entities, candidates = ([Entity(*each) for each in fields(name)] for name in ("entities", "candidates"))
    guesses, gold = ([RawSpan(*each) for each in fields(name)] for name in ("guesses", "gold"))
    return Opinion(entities, candidates, guesses, {span.key: span.score for span in gold}, labels)


def _across_folds(on_step: Report, done: Sequence[dict[str, Any]], count: int) -> Report:
    """One bar for all folds, on the guess that those to come take as many steps as this one."""
    before, left = sum(result["steps"] for result in done), count - len(done)
    return lambda step, total, note: on_step(before + step, total and before + left * total, note)


def _fingerprint(config: Config, documents: Sequence[Document], folds: Sequence[Sequence[int]]) -> str:
    digest = hashlib.sha256(json.dumps([FORMAT_VERSION, config.model_dump(exclude=_WHERE_IT_RUNS), folds]).encode())
    for each in documents:
        covered = sorted(each.labels) if each.labels is not None else None
        content = [each.text, each.language, [span.key for span in each.spans], covered, each.complete]
        digest.update(json.dumps(content).encode())
    return digest.hexdigest()


@contextmanager
def _claimed(folder: Path, fingerprint: str) -> Iterator[None]:
    """The folder, locked, and without the folds of other data or settings."""
    marker, hint = folder / _MARKER, "Give the review another folder with --folder."
    if folder.is_file() or (not marker.exists() and any(not path.name.startswith(".") for path in folder.glob("*"))):
        raise UsageError("holds files that are not a review's", str(folder), hint)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise UsageError("another review is writing here", str(folder), hint) from None
    with lock:
        if marker.exists() and RunFolder(folder).read(marker).get("fingerprint") != fingerprint:
            logger.info("The data or the settings have changed since the review in %s, so it starts again.", folder)
            for path in [path for path in folder.iterdir() if _FOLD.fullmatch(path.name)]:
                _remove_run(path) if path.is_dir() else path.unlink()
        atomic.write_json(marker, {"format_version": FORMAT_VERSION, "fingerprint": fingerprint})
        yield


def _remove_run(path: Path) -> None:
    RunFolder(path).clear()
    (path / ".lock").unlink(missing_ok=True)
    with suppress(OSError):  # It is gone already, or holds something of the user's.
        path.rmdir()


@contextmanager
def _each_warning_once() -> Iterator[None]:
    """Every fold finds the same faults in the data, only in other numbers."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        before = len(said)
        said.add(re.sub(r"[\d,.]+", "", record.getMessage().partition(" (and ")[0]))
        return len(said) > before

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)
