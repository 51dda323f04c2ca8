"""The size of a batch, and the run's length as far as it is known before the clock runs."""

import math
from dataclasses import dataclass

from globalpointer_ner.config import Config
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.errors import logger
from globalpointer_ner.training.planning.costs import DEFAULT_MINUTES, affordable_tokens, has_gpu
from globalpointer_ner.training.planning.encoder_choice import MAX_EPOCHS, names_length, picks_encoder
from globalpointer_ner.training.planning.presets import Preset, count_tokens

# `epochs: auto` gives a small corpus enough steps to learn from.
MIN_EPOCHS = 5
WANTED_STEPS = 600
# A few corrections need this many steps, at the low rates of a top-up.
TOP_UP_STEPS = 100
# A run that sees fewer tokens than this takes them in batches of half the size, to have enough steps.
SHORT_RUN_TOKENS = 150_000
LARGEST_GPU_BATCH = 2048
# The length that a run with a time budget assumes until it has timed its first steps.
STEPS_BEFORE_TIMING = 10_000


@dataclass(frozen=True)
class RunLimits:
    """What ends a run. See `TrainingPlan`."""

    minutes: float | None
    epochs: int | None
    max_steps: int | None


def plan_length(config: Config, splits: Splits, batch_tokens: int, top_up: bool) -> RunLimits:
    """The run's minutes, epochs and steps. A config that names its encoder and no minutes has no time budget."""
    training = config.training
    if names_length(training):
        if training.minutes:
            logger.info("`training.epochs` or `max_steps` is given, so it sets the run's length, and not the minutes.")
        return RunLimits(None, None if training.epochs == "auto" else training.epochs, training.max_steps)
    if training.minutes:
        return RunLimits(training.minutes, None, STEPS_BEFORE_TIMING)
    if picks_encoder(config):  # Nobody asked for the time to be filled.
        return RunLimits(DEFAULT_MINUTES, MAX_EPOCHS, None)
    tokens = count_tokens(splits.taught)
    epochs = default_epochs(tokens, batch_tokens)
    if top_up and epochs * tokens < TOP_UP_STEPS * batch_tokens:
        return RunLimits(None, None, TOP_UP_STEPS)
    return RunLimits(None, epochs, None)


def default_epochs(tokens: int, batch_tokens: int) -> int:
    """The epochs for a corpus of this size, without a time budget."""
    return min(MAX_EPOCHS, max(MIN_EPOCHS, math.ceil(WANTED_STEPS * batch_tokens / max(1, tokens))))


def plan_batch_tokens(config: Config, splits: Splits, preset: Preset | None) -> int:
    """The tokens in a batch: half the default for a short run on a CPU, and more on a GPU if enough steps remain."""
    training = config.training
    batch = training.batch_tokens
    if "batch_tokens" in training.model_fields_set:
        return batch
    if has_gpu(training.device):
        tokens = count_tokens(splits.taught)
        while batch < LARGEST_GPU_BATCH and MIN_EPOCHS * tokens >= WANTED_STEPS * 2 * batch:
            batch *= 2
        return batch
    if preset and not names_length(training) and affordable_tokens(config, splits, preset) < SHORT_RUN_TOKENS:
        return batch // 2
    return batch
