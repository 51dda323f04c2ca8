"""Roughly how long an encoder takes here, from its size alone, so that one can be chosen before any is downloaded."""

import math
import time
from functools import cache

import torch

from globalpointer_ner.config import Config
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.training.methods import METHODS, sections_in_use
from globalpointer_ner.training.planning.precision import resolve_precision
from globalpointer_ner.training.planning.presets import Preset, count_tokens

DEFAULT_MINUTES = 15
# The fraction of the matrix-multiply rate that a whole run reaches.
EFFICIENCY = 0.55
# The time that a token costs whatever the encoder, as that of so many weights.
TOKEN_OVERHEAD = 1_500_000
# bf16 speeds up only the products, so however fast those are, a run gains no more than this.
MOST_BF16_GAIN = 2
# The fastest product of this long a time gives the rate, so that a busy moment does not choose the encoder.
MEASURING_SECONDS = 0.5


def has_gpu(device: str = "auto") -> bool:
    """Whether a run on this device would use CUDA."""
    return device.startswith(("auto", "cuda")) and torch.cuda.is_available()


def budget_seconds(config: Config) -> float:
    """The run's time budget, or else the default one."""
    return 60 * (config.training.minutes or DEFAULT_MINUTES)


def run_seconds(config: Config, preset: Preset, trained: float, scored: float) -> float:
    """The time to train on so many tokens, with the config's methods, and to score so many."""
    if has_gpu(config.training.device):
        return 0.0
    return trained * _seconds_a_token(config, preset) + scored / tagging_rate(preset)


def affordable_tokens(config: Config, splits: Splits, preset: Preset) -> float:
    """How many tokens the budget has time to train on. A GPU is taken to have time for any."""
    if has_gpu(config.training.device):
        return math.inf
    scoring = count_tokens([*splits.dev, *splits.test]) / tagging_rate(preset)
    return (budget_seconds(config) - scoring) / _seconds_a_token(config, preset)


def tagging_rate(preset: Preset) -> float:
    """The tokens that an encoder tags a second on the CPU, before any export."""
    return EFFICIENCY * multiply_rate("fp32", preset.width) / (2 * (preset.weights + TOKEN_OVERHEAD))


def multiply_rate(precision: str, width: int) -> float:
    """The CPU's FLOP a second on matrices like an encoder's, in the precision that one so wide would get."""
    full = _measure_rate(torch.float32, torch.get_num_threads())
    if resolve_precision(precision, torch.device("cpu"), width) != "bf16":
        return full
    return min(MOST_BF16_GAIN * full, _measure_rate(torch.bfloat16, torch.get_num_threads()))


def _seconds_a_token(config: Config, preset: Preset) -> float:
    """The time to train on one token with the config's methods, at 6 FLOP for each weight."""
    passes = 1 + sum(METHODS[name].cost for name in sections_in_use(config))
    rate = EFFICIENCY * multiply_rate(config.training.precision, preset.width)
    return 6 * (preset.weights + TOKEN_OVERHEAD) * passes / rate


@cache
def _measure_rate(dtype: torch.dtype, threads: int) -> float:
    """The CPU's FLOP a second. It is cached, so that the arms of a sweep get the same encoder."""
    states = torch.ones(512, 768, dtype=dtype)
    weights = torch.ones(768, 768, dtype=dtype)
    fastest = math.inf
    end = time.perf_counter() + MEASURING_SECONDS
    while time.perf_counter() < end:
        started = time.perf_counter()
        states @ weights
        fastest = min(fastest, time.perf_counter() - started)
    return 2 * 512 * 768**2 / fastest
