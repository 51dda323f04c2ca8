"""The encoder for `encoder: auto`: the largest preset that has time to beat the one below it."""

import math

from globalpointer_ner.config import Config
from globalpointer_ner.config.schema import Training
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.documents import UNKNOWN_LANGUAGE
from globalpointer_ner.training.planning.costs import budget_seconds, has_gpu, run_seconds
from globalpointer_ner.training.planning.presets import Preset, choose_encoder, count_tokens

# More epochs than this teach nothing more.
MAX_EPOCHS = 30
# On a corpus of this many tokens, an encoder needs one epoch to beat the next smaller; on a quarter of it, two.
ONE_EPOCH_TOKENS = 300_000


def picks_encoder(config: Config) -> bool:
    """Whether the config leaves the encoder to the plan."""
    return config.model.encoder == "auto" and not config.model.start_from


def names_length(training: Training) -> bool:
    """Whether epochs or steps set the run's length, and not the clock."""
    return training.epochs != "auto" or training.max_steps is not None


def choose_preset(config: Config, splits: Splits, minutes: float | None = None) -> Preset:
    """The encoder that suits the data and the time. `minutes` stands in for the config's."""
    training = config.training
    budget = 60 * minutes if minutes else budget_seconds(config)
    tokens = count_tokens(splits.taught)
    scored = count_tokens([*splits.dev, *splits.test])

    def needed_tokens(preset: Preset) -> float:
        if names_length(training):
            by_epochs = math.inf if training.epochs == "auto" else training.epochs * tokens
            return min(by_epochs, (training.max_steps or math.inf) * training.batch_tokens)
        needed = min(math.sqrt(tokens * ONE_EPOCH_TOKENS), MAX_EPOCHS * tokens) * preset.slowness
        # Transfer takes a deep encoder more than it takes epochs.
        return needed / 2 if transfers(splits) else needed

    def fits(preset: Preset) -> bool:
        return run_seconds(config, preset, needed_tokens(preset), scored) <= budget

    return choose_encoder([*splits.taught, *splits.other_text()], has_gpu(training.device), fits, config.model.layers)


def transfers(splits: Splits) -> bool:
    """Whether the model is for a language in which it has text and no labels."""
    taught = {document.language for document in splits.taught} | {None, UNKNOWN_LANGUAGE}
    return any(document.language not in taught for document in splits.other_text())
