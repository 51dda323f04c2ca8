"""Train a small model from a large one: choose the text, the student and its config, and compare the two."""

import heapq
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from globalpointer_ner.api.documents import Given, sources
from globalpointer_ner.api.training import Run, train
from globalpointer_ner.config import Config, apply_overrides
from globalpointer_ner.config.loading import config_from
from globalpointer_ner.data.corpus import read_documents
from globalpointer_ner.data.hold_out import draw
from globalpointer_ner.data.splits import Splits, read_splits, scored_texts
from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document
from globalpointer_ner.encoding.encoders import LADDERS, Choice, count_tokens, language_kind
from globalpointer_ner.errors import Findings, UsageError, logger
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.model_files import own_files
from globalpointer_ner.model_folder import find_model
from globalpointer_ner.training.run_folder import RunFolder

# A student has at most this many layers, and should get this many passes over its text. More than the most add little.
DEEPEST, LEAST_PASSES, MOST_PASSES = 3, 2, 10
BATCH_TOKENS = 640
# Beyond this much raw text, a larger student gains more than more text does.
AMPLE_TOKENS = 100_000


class Profile(NamedTuple):
    """A model's F1 on test, or else on dev, its speed here without an export, and the size of its files."""

    f1: float
    words_a_second: float
    megabytes: float


class Distilled(NamedTuple):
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
    """The student learns from the teacher's labelled data, and from its scores for `text`.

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
    config, raw = config_from(apply_overrides(base, settings or {})), sources(text)
    splits, student = read_splits(config.data, Findings()), RunFolder(Path(output))
    source.warn_if_changed(splits)
    if resume and student.record.exists():
        run = train(student.own_config(), resume=True, overwrite=overwrite)
    else:
        student.refuse_earlier_run(overwrite)
        findings = Findings()
        streamed = (document for each in raw for document in read_documents(each, findings, labels=False))
        changes = _student_settings(config, splits, streamed)
        findings.log()
        run = train(
            config_from(apply_overrides(base, [*changes.items(), *(settings or {}).items()])), overwrite=overwrite
        )

    from globalpointer_ner.training.vocabulary import trim_vocabulary

    trim_vocabulary(run.model, (each.text for each in [*splits.train, *splits.dev, *_raw_text(run.config)]))
    split = "test" if "test" in run.summary and "test" in source.read(source.summary) else "dev"
    profiles = (_profile(folder, split, getattr(splits, split), config) for folder in (source, student))
    return Distilled(run, split, *profiles)


def _student_settings(config: Config, splits: Splits, raw: Iterable[Document]) -> dict[str, Any]:
    from globalpointer_ner.training import recipe, teacher
    from globalpointer_ner.training.budget import AIM
    from globalpointer_ner.training.distributed import borrowed_torch
    from globalpointer_ner.training.methods.distillation import ENOUGH_TIMES, enough_tokens, teachable_tokens
    from globalpointer_ner.training.speed import has_gpu

    assert config.distillation
    minutes, labelled = config.training.minutes or recipe.DEFAULT_MINUTES, count_tokens(splits.train)
    gpu = has_gpu(config.training.device)
    with borrowed_torch(config.training.threads):
        pace = teacher.seconds_a_token(config.distillation.teacher, splits.train, config.training)

        def seconds(choice: Choice, tokens: int, passes: int = LEAST_PASSES) -> float:
            """To score so much raw text, and learn from it."""
            return pace * tokens + (0 if gpu else recipe.run_seconds(config, choice, passes * tokens / 2, 0))

        # Text that the student has no time to learn is not worth scoring.
        rooms = [int(AIM * 60 * minutes / seconds(choice, 1)) for choice in _students(splits.train)]
        learnable = min((room for room in rooms if room >= AMPLE_TOKENS), default=rooms[0])
        most = min(learnable, teachable_tokens(config, splits.train, minutes))
        chosen = _sample(raw, scored_texts([*splits.dev, *splits.test]), most)
        scant = count_tokens(chosen) < labelled
        tokens = min(ENOUGH_TIMES * labelled, most) if scant else count_tokens(chosen)
        ladder = _students([*splits.train, *chosen])
        choice = next((each for each in reversed(ladder) if seconds(each, tokens) <= 60 * minutes), ladder[0])
        swapping = scant or seconds(choice, enough_tokens(labelled)) <= AIM * 60 * minutes
        useful = seconds(choice, tokens, MOST_PASSES) + count_tokens(splits.dev) / recipe.tagging_rate(choice)
    # Gold is worth more than the teacher's scores, so it gets at least a quarter of each step.
    gold = round(BATCH_TOKENS * min(0.5, max(0.25, labelled / (labelled + tokens))) / 32) * 32
    language = splits.languages()[0] if len(splits.languages()) == 1 else UNKNOWN_LANGUAGE
    student = {"model.encoder": choice.name, "model.layers": choice.layers} if recipe.picks_encoder(config) else {}
    return student | {
        "training.batch_tokens": gold,
        "training.unlabeled_tokens": BATCH_TOKENS - gold,
        "training.minutes": config.training.minutes or min(minutes, math.inf if gpu else math.ceil(useful / 60)),
        "data.unlabeled": {language: chosen} if chosen else {},
        "distillation.swaps": "auto" if swapping else 0,
    }


def _students(documents: list[Document]) -> list[Choice]:
    return [choice for choice in LADDERS[language_kind(documents)] if choice.depth <= DEEPEST]


def _sample(documents: Iterable[Document], scored: set[str], most_tokens: int) -> list[Document]:
    """Distinct texts from all over the stream, in memory for no more than are kept. Those with the lowest hash stay."""
    kept: list[tuple[float, str]] = []
    held: set[str] = set()
    tokens, limit, leaks = 0, 1.0, 0
    for text in (document.text for document in documents if document.text.strip()):
        if "".join(text.split()) in scored:
            leaks += 1
        elif text not in held and (place := draw(text)) < limit:
            heapq.heappush(kept, (-place, text))
            held.add(text)
            tokens += count_tokens([Document(text)])
            while tokens > most_tokens and len(kept) > 1:
                highest, dropped = heapq.heappop(kept)
                held.remove(dropped)
                tokens, limit = tokens - count_tokens([Document(dropped)]), -highest
    if leaks:
        logger.info("%s raw texts are left out, as they are held-out or test text.", f"{leaks:,}")
    if limit < 1:
        logger.info("There is time for %s texts, about %.2g%% of the raw text.", f"{len(kept):,}", 100 * limit)
    return [Document(text) for _, text in sorted(kept)]


def _raw_text(config: Config) -> list[Document]:
    own = (source for sources in config.data.unlabeled.values() for source in sources)
    return [document for source in own for document in read_documents(source, Findings(), labels=False)]


def _profile(run: RunFolder, split: str, documents: list[Document], config: Config) -> Profile:
    from globalpointer_ner.training.speed import tagging_seconds

    recognizer = Recognizer.load(run.model, device=config.training.device, threads=config.training.threads)
    tokens_a_word = count_tokens(documents) / sum(map(_count_words, documents))
    pace = min(tagging_seconds(recognizer, documents) for _ in range(3)) * tokens_a_word
    size = sum(Path(file).stat().st_size for file in own_files(run.model)) / 1e6
    return Profile(run.read(run.summary)[split]["f1"], 1 / pace, size)


def _count_words(document: Document) -> int:
    """In a script without spaces, a word is taken to have two characters."""
    return max(1, len(document.text.split()), (count_tokens([document]) - 2) // 2)
