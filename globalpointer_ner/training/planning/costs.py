"""Roughly how long an encoder takes here, from its size alone, so that one can be chosen before any is downloaded."""

import math

from globalpointer_ner.config import Config
from globalpointer_ner.training.methods import METHODS, sections_in_use
from globalpointer_ner.training.planning.presets import Preset
from globalpointer_ner.training.planning.speed import has_gpu, multiply_rate

# The share of the matrix-multiply rate that a whole run reaches, and the time that a token costs whatever the encoder,
# as that of so many weights.
EFFICIENCY, TOKEN_OVERHEAD = 0.55, 1_500_000


def run_seconds(config: Config, choice: Preset, trained: float, scored: float) -> float:
    """For so many tokens. Training costs 6 FLOP for each token and weight. A GPU is taken to have time for anything."""
    if has_gpu(config.training.device):
        return 0.0
    passes = 1 + sum(METHODS[name].cost for name in sections_in_use(config))
    rate = EFFICIENCY * multiply_rate(config.training.precision, choice.width)
    return 6 * (choice.weights + TOKEN_OVERHEAD) * passes * trained / rate + scored / tagging_rate(choice)


def affordable_tokens(config: Config, choice: Preset, seconds: float, scored: float) -> float:
    """How many there is time to train on, besides scoring so many."""
    each = run_seconds(config, choice, 1, 0)
    return (seconds - run_seconds(config, choice, 0, scored)) / each if each else math.inf


def tagging_rate(choice: Preset) -> float:
    """In tokens a second on the CPU, before any export."""
    return EFFICIENCY * multiply_rate("fp32", choice.width) / (2 * (choice.weights + TOKEN_OVERHEAD))
