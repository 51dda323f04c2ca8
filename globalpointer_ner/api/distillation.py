"""Train a small model from a large one, and compare the two."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from globalpointer_ner.api.documents import Given, sources
from globalpointer_ner.api.training import Run, train
from globalpointer_ner.config import Config, Source, apply_overrides
from globalpointer_ner.config.loading import config_from
from globalpointer_ner.corpus.splits import Splits, read_splits
from globalpointer_ner.documents import Document, labels_of
from globalpointer_ner.errors import Findings, UsageError
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.io.sources import read_documents
from globalpointer_ner.storage.model_files import own_files
from globalpointer_ner.storage.model_folder import find_model, read_settings
from globalpointer_ner.training.planning.presets import count_tokens
from globalpointer_ner.training.run_folder import RunFolder

# A speed is measured on so much of each text, for at least so long.
_TIMED_CHARACTERS = 2000
_TIMED_SECONDS = 0.5


class Profile(NamedTuple):
    """A model's F1 on test, or else on any dev, its speed here without an export, and the size of its files."""

    f1: float | None
    words_a_second: float
    megabytes: float


class Distilled(NamedTuple):
    """The student's run, and both models' figures on `split`."""

    run: Run
    split: str
    teacher: Profile
    student: Profile


def distill(
    teacher: str | os.PathLike[str],
    text: Given,
    output: str | os.PathLike[str],
    *,
    minutes: float | None = None,
    settings: Mapping[str, Any] | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> Distilled:
    """Train a student on the teacher's labelled data, and on the teacher's scores for `text`.

    Args:
        teacher: A finished run's folder.
        text: Raw text, of any size. It is streamed, and sampled if the teacher has no time for all of it.
        output: The student's run.
        settings: Changes to the student's config, by dotted key.
    """
    source = RunFolder(find_model(os.fspath(teacher)).resolve().parent)
    if not source.summary.is_file():
        hint = "Give the folder of a finished run. For a model alone, write a config with `distillation` and `data`."
        raise UsageError("is not a finished run, so its labelled data is unknown", os.fspath(teacher), hint)
    base = {"output_dir": os.fspath(output), "data": source.labelled_data(), "training": {"minutes": minutes}}
    base["distillation"] = {"teacher": os.fspath(teacher)}
    config = config_from(apply_overrides(base, settings or {}))
    raw = sources(text)
    splits = read_splits(config.data, Findings())
    student = RunFolder(Path(output))
    _check_labels(source, splits)
    source.warn_if_changed(splits)
    if resume and student.record_file.exists():
        run = train(student.own_config(), resume=True, overwrite=overwrite)
    else:
        student.refuse_earlier_run(overwrite)
        changes = _student_settings(config, splits, raw)
        run = train(
            config_from(apply_overrides(base, [*changes.items(), *(settings or {}).items()])), overwrite=overwrite
        )

    from globalpointer_ner.training.distillation.vocabulary import trim_vocabulary

    trim_vocabulary(run.model, (each.text for each in [*splits.train, *splits.dev, *_raw_text(run.config)]))
    split = "test" if "test" in run.summary and "test" in source.read(source.summary) else "dev"
    documents = getattr(splits, split) or splits.train
    return Distilled(run, split, *(_profile(folder, split, documents, config) for folder in (source, student)))


def _check_labels(teacher: RunFolder, splits: Splits) -> None:
    """A student takes its labels and limits from the labelled data, and a run with `start_from` may have only some."""
    labelled = labels_of(splits.taught)
    if missing := [label for label in read_settings(teacher.model).labels if label not in labelled]:
        message = f"its labelled data has no {', '.join(missing)}, so the student would not learn them"
        hint = "Add the data that taught them, as in: --set 'data.train=[earlier.jsonl, corrections.jsonl]'"
        raise UsageError(message, str(teacher.path), hint)


def _student_settings(config: Config, splits: Splits, raw: list[Source]) -> dict[str, Any]:
    from globalpointer_ner.training.distillation.student import DistillationPlan
    from globalpointer_ner.training.distributed import borrowed_torch

    findings = Findings()
    with borrowed_torch(config.training.threads):
        plan = DistillationPlan(config, splits)
        text = plan.choose_text(document for each in raw for document in read_documents(each, findings, labels=False))
        findings.log()
        return plan.settings(text)


def _raw_text(config: Config) -> list[Document]:
    own = (source for sources in config.data.unlabeled.values() for source in sources)
    return [document for source in own for document in read_documents(source, Findings(), labels=False)]


def _profile(run: RunFolder, split: str, documents: list[Document], config: Config) -> Profile:
    recognizer = Recognizer.load(run.model, device=config.training.device, threads=config.training.threads)
    size = sum(Path(file).stat().st_size for file in own_files(run.model)) / 1e6
    return Profile(run.read(run.summary).get(split, {}).get("f1"), _words_a_second(recognizer, documents), size)


def _words_a_second(recognizer: Recognizer, documents: list[Document]) -> float:
    """The speed on ever larger samples from all over the documents, until one takes long enough to time."""
    every = len(documents)
    while True:
        every = max(1, every // 4)
        sample = [Document(document.text[:_TIMED_CHARACTERS]) for document in documents[::every]]
        started = time.perf_counter()
        recognizer.predict([document.text for document in sample])
        seconds = time.perf_counter() - started
        if seconds > _TIMED_SECONDS or every == 1:
            return sum(map(_count_words, sample)) / seconds


def _count_words(document: Document) -> int:
    """The document's words. In a script without spaces, a word is taken to have two characters."""
    return max(1, len(document.text.split()), (count_tokens([document]) - 2) // 2)
