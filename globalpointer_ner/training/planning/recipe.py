"""What a config leaves open, chosen before anything is downloaded: the encoder, the size of a batch, and R-Drop."""

import math
from collections.abc import Sequence
from typing import Any

from globalpointer_ner.config import Config
from globalpointer_ner.config.loading import with_changes
from globalpointer_ner.config.schema import Training
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.documents import UNKNOWN_LANGUAGE
from globalpointer_ner.errors import logger
from globalpointer_ner.training.batching import Streams
from globalpointer_ner.training.methods import METHODS, sections_in_use
from globalpointer_ner.training.planning.costs import affordable_tokens, run_seconds
from globalpointer_ner.training.planning.presets import Preset, choose_encoder, count_tokens, language_kind
from globalpointer_ner.training.planning.speed import has_gpu

DEFAULT_MINUTES = 15
# `epochs: auto` gives a small corpus enough steps to learn from.
MIN_EPOCHS, MAX_EPOCHS, WANTED_STEPS = 5, 30, 600
# On a corpus of this many tokens, an encoder needs one epoch to beat the next smaller; on a quarter of it, two.
ONE_EPOCH_TOKENS = 300_000
# A run that sees fewer tokens than this takes them in batches of half the size, to have enough steps.
SHORT_RUN_TOKENS = 150_000
LARGEST_GPU_BATCH = 2048
# R-Drop is for corpora under this size, given time for this many plain epochs. It has gained on corpora of up to
# 1,000 short texts; where the gain ends is not measured, so the size is a judgement.
FEW_TOKENS, CONVERGED_EPOCHS = 40_000, 20


def plan_run(config: Config, splits: Splits) -> dict[str, Any]:
    """Settings by dotted key, for none that the config names."""
    training, tokens = config.training, count_tokens(splits.train)
    plan: dict[str, Any] = {"training.batch_tokens": _gpu_batch(tokens)} if has_gpu(training.device) else {}
    if picks_encoder(config):
        choice = best_choice(config, splits, training.minutes or DEFAULT_MINUTES)
        plan |= {"model.encoder": choice.name, "model.layers": choice.layers}
        if not names_length(training):
            scored = count_tokens([*splits.dev, *splits.test])
            affordable = affordable_tokens(config, choice, budget_seconds(training), scored)
            if tokens <= min(FEW_TOKENS, affordable / CONVERGED_EPOCHS) and _suits_rdrop(config, splits):
                logger.info("So little data leaves time for R-Drop. `rdrop: null` turns it off.")
                plan["rdrop.weight"] = "learned"
                affordable /= 1 + METHODS["rdrop"].cost
            if affordable < SHORT_RUN_TOKENS:
                plan["training.batch_tokens"] = training.batch_tokens // 2
        if _transfers(splits):  # Words that are trained drift away from their translations, which are not.
            plan["training.freeze_embeddings"] = True
    for key in training.model_fields_set:
        plan.pop(f"training.{key}", None)
    for name in sections_in_use(config):
        plan |= METHODS[name].plan(config, splits)
    return plan


def best_choice(config: Config, splits: Splits, minutes: float) -> Preset:
    """Small data gets a large encoder, and large data a faster one."""
    training, tokens = config.training, count_tokens(splits.train)
    needed = min(math.sqrt(tokens * ONE_EPOCH_TOKENS), MAX_EPOCHS * tokens)
    if _transfers(splits):  # That takes a deep encoder more than it takes epochs.
        needed /= 2
    if fixed := names_length(training):
        by_epochs = math.inf if training.epochs == "auto" else training.epochs * tokens
        needed = min(by_epochs, (training.max_steps or math.inf) * training.batch_tokens)
    scored = count_tokens([*splits.dev, *splits.test])

    def fits(choice: Preset) -> bool:
        return run_seconds(config, choice, needed * (1 if fixed else choice.slowness), scored) <= 60 * minutes

    return choose_encoder([*splits.train, *splits.other_text()], has_gpu(training.device), fits, config.model.layers)


def budget_seconds(training: Training) -> float:
    return 60 * (training.minutes or DEFAULT_MINUTES)


def picks_encoder(config: Config) -> bool:
    return config.model.encoder == "auto" and not config.model.start_from


def names_length(training: Training) -> bool:
    return training.epochs != "auto" or training.max_steps is not None


def resolve_encoder(config: Config, splits: Splits) -> Config:
    return with_changes(config, plan_run(config, splits))


def default_epochs(tokens: int, batch_tokens: int) -> int:
    return min(MAX_EPOCHS, max(MIN_EPOCHS, math.ceil(WANTED_STEPS * batch_tokens / max(1, tokens))))


def epoch_ends(streams: Streams, training: Training) -> Sequence[int]:
    """The number of steps taken by the end of each epoch."""
    epochs, dataset = training.epochs, streams.dataset
    if epochs == "auto":
        tokens = sum(len(example) + dataset.tokenizer.special_count for example in dataset.labelled)
        epochs = default_epochs(tokens, training.batch_tokens)
        while streams.labelled.epoch_ends(epochs)[-1] < (training.max_steps or 0):
            epochs += 1
    return streams.labelled.epoch_ends(epochs)


def _suits_rdrop(config: Config, splits: Splits) -> bool:
    """It lost on Chinese. A config that names any method, even to switch it off, has made its own choice."""
    return not config.model_fields_set & METHODS.keys() and language_kind(splits.train) != "Chinese"


def _transfers(splits: Splits) -> bool:
    """Whether the model is for a language in which it has text and no labels."""
    taught = {document.language for document in splits.train} | {None, UNKNOWN_LANGUAGE}
    return any(document.language not in taught for document in splits.other_text())


def _gpu_batch(tokens: int) -> int:
    """As large as still leaves enough steps."""
    batch = Training().batch_tokens
    while batch < LARGEST_GPU_BATCH and MIN_EPOCHS * tokens >= WANTED_STEPS * 2 * batch:
        batch *= 2
    return batch
