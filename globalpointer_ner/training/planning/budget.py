"""Fit a run's steps and validations to its minutes, by timing a few steps of the very network that it will train."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from globalpointer_ner.config import Config
from globalpointer_ner.config.loading import with_changes
from globalpointer_ner.config.schema import Training
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import logger
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.inference.torch_backend import TorchBackend
from globalpointer_ner.progress import duration
from globalpointer_ner.training.batching import Streams
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.distributed import start_accelerator
from globalpointer_ner.training.launch import from_first_process, process_count
from globalpointer_ner.training.methods import METHODS, sections_in_use
from globalpointer_ner.training.planning import speed
from globalpointer_ner.training.planning.presets import count_tokens
from globalpointer_ner.training.planning.recipe import MAX_EPOCHS, budget_seconds, names_length, picks_encoder
from globalpointer_ner.training.step import TrainingState
from globalpointer_ner.training.trainer import MOST_EVALUATIONS, Progress

# The shares of the budget that are planned for, that may go to validation, and that steps get whatever else there is.
AIM, VALIDATING, LEAST = 0.85, 0.06, 0.2
# What is not timed, because it depends on the disk's cache and on downloads: starting, and reading the data.
START_SECONDS, SECONDS_A_TOKEN = 12, 1.5e-5
# Steps are timed at these shares of training, as methods begin late, for about this share of the budget.
TIMED_AT, TIMING = (0.125, 0.375, 0.625, 0.875), 0.01
MOST_ROUNDS = 8
TYPICAL_F1 = 0.8
BYTES_SAVED_A_SECOND = 3e8
# The settings that change a step's time. Runs that differ in any other, such as a sweep's arms, get the same steps.
_COSTLY = {"batch_tokens", "unlabeled_tokens", "accumulation", "gradient_checkpointing", "precision", "device"}


class Timings(NamedTuple):
    """In seconds."""

    step: float
    validating_a_token: float
    testing_a_token: float
    saving: float


def fit_to_budget(config: Config, plan: Mapping[str, Any], dataset: Dataset, splits: Splits) -> dict[str, Any]:
    """More of the plan. A config that names its encoder and no minutes has no budget."""
    training, planned = config.training, with_changes(config, plan)
    if names_length(training):
        if training.minutes:
            logger.info("`training.epochs` or `max_steps` is given, so it sets the run's length, and not the minutes.")
        return {}
    if not training.minutes and not picks_encoder(config):
        return {}
    budget, pace = budget_seconds(training), measure_pace(planned, dataset, splits.dev or splits.train)
    train, dev, test = map(count_tokens, (splits.train, splits.dev, splits.test))
    validation = pace.validating_a_token * dev / process_count() + pace.saving
    fixed = START_SECONDS + SECONDS_A_TOKEN * (train + dev + test) + pace.testing_a_token * test
    fixed += len(TIMED_AT) * pace.step + TIMING * budget
    fixed += sum(METHODS[name].setup_seconds(planned, splits) for name in sections_in_use(config))
    validations = max(1, min(MOST_EVALUATIONS, int(VALIDATING * budget / validation)))
    each_step = pace.step
    if training.eval_steps == "end":
        validations = 1
    elif training.eval_steps:
        validations, each_step = 1, pace.step + validation / training.eval_steps
    fixed += validations * validation
    steps = max(1, int(max(AIM * budget - fixed, LEAST * budget) / each_step))
    if not training.minutes:  # Nobody asked for the time to be filled.
        steps = min(steps, Streams(dataset, planned.training, 0).labelled.epoch_ends(MAX_EPOCHS)[-1])
    expected = fixed + steps * each_step
    logger.info("The run should take about %s on this machine.", duration(expected))
    if expected > 1.1 * budget:
        advice = "Give it more minutes, a smaller encoder, or a `sample` of dev and test."
        logger.warning(
            "Starting and scoring alone take about %s of the %s. %s", *map(duration, (fixed, budget)), advice
        )
    chosen = {"training.max_steps": steps, "training.eval_steps": training.eval_steps or math.ceil(steps / validations)}
    # The rate falls until the last step, so the best of the run comes late. Neither stop before it, nor pass it over
    # for a model that was lucky on dev.
    late = {"patience": None, "dev_margin": standard_error(splits.dev)}
    return chosen | {f"training.{key}": value for key, value in late.items() if key not in training.model_fields_set}


def standard_error(dev: Sequence[Document]) -> float:
    """That of a typical F1, as if it were a share of these documents' entities."""
    entities = sum(len(document.spans) for document in dev)
    return round(math.sqrt(TYPICAL_F1 * (1 - TYPICAL_F1) / max(1, entities)), 4)


def measure_pace(config: Config, dataset: Dataset, documents: Sequence[Document]) -> Timings:
    training, settings = config.training, dataset.settings
    network = dataset.pretrained.config.to_dict() | {"_name_or_path": None, "layers": config.model.layers}
    head = len(settings.labels), settings.max_length, settings.max_span
    subject = (
        Timings._fields,
        network,
        head,
        training.model_dump(include=_COSTLY),
        [*sections_in_use(config, dataset)],
        process_count(),
    )
    if known := from_first_process(training, lambda: speed.recall(*subject)):
        return Timings(*known)
    # Within one epoch, as planning another for each step would be timed too.
    brief = with_changes(config, {"training.epochs": 1, "training.max_steps": None, "seed": 0})
    pace = _time(TrainingState(brief, dataset, *start_accelerator(training, Path())), documents)
    return Timings(*from_first_process(training, lambda: speed.remember(list(pace), *subject)))


def report_time(training: Training, planned_steps: int, progress: Progress, elapsed: float | None) -> None:
    """A plan never bends to the clock, so say when the remembered speed was far off.

    Args:
        elapsed: The seconds since planning began, which hold a teacher's too. None if the run was resumed.
    """
    if training.minutes and not names_length(training) and progress.step == planned_steps:
        budget = 60 * training.minutes
        if progress.seconds > 1.2 * budget or (elapsed is not None and elapsed < 0.4 * budget and budget >= 300):
            words = "The steps took %s, so this machine's speed was not as measured. Remove %s to measure it anew."
            logger.warning(words, duration(progress.seconds), speed.cache_folder())


def _time(learner: TrainingState, documents: Sequence[Document]) -> Timings:
    """The learner is spoilt by it."""

    def mean_step(offset: int) -> float:
        numbers = [(int(share * learner.total_steps) + offset) % learner.total_steps for share in TIMED_AT]
        return speed.seconds(lambda: [learner.step(number) for number in numbers]) / len(numbers)

    # The first steps are slow: they make the optimiser's state, and the process's memory is still growing.
    learner.step(0)
    rounds, seconds = [mean_step(0)], TIMING * budget_seconds(learner.training)
    repeats = from_first_process(learner.training, lambda: min(MOST_ROUNDS, int(seconds / (rounds[0] * len(TIMED_AT)))))
    rounds = [*map(mean_step, range(1, repeats + 1))] or rounds
    validating, model = learner.recognizer(), learner.objective.model
    on_dev = on_test = speed.tagging_seconds(validating, documents)
    if learner.precision == "bf16":  # Test is scored as users get the model, in fp32.
        testing = Recognizer(validating.settings, validating.tokenizer, TorchBackend(model))
        on_test = speed.tagging_seconds(testing, documents)
    saved = sum(4 * parameter.numel() for parameter in model.parameters())
    return Timings(fmean(rounds), on_dev, on_test, 0.1 + saved / BYTES_SAVED_A_SECOND)
