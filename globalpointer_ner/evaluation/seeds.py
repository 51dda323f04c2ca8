"""Compare the arms of a sweep over their seeds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def compare_arms(runs: Mapping[str, Sequence[Mapping[str, float]]]) -> dict[str, dict[str, dict[str, Any]]]:
    """For each arm and measure: mean, standard deviation, and the difference from the first arm, paired by seed.

    The interval is Student's, at 95%. With one seed there is neither spread nor interval.
    """
    from scipy.stats import t

    first = next(iter(runs.values()))
    compared: dict[str, dict[str, dict[str, Any]]] = {arm: {} for arm in runs}
    for arm, seeds in runs.items():
        for name in (name for name in seeds[0] if all(name in seed for seed in seeds)):
            values = np.array([seed[name] for seed in seeds], dtype=float)
            several = len(seeds) > 1
            entry = {"values": values.tolist(), "mean": values.mean(), "sd": values.std(ddof=1) if several else None}
            if seeds is not first and all(name in seed for seed in first):
                gaps = values - [seed[name] for seed in first]
                entry |= {"difference": gaps.mean(), "interval": None}
                if several:
                    margin = t.ppf(0.975, len(gaps) - 1) * gaps.std(ddof=1) / len(gaps) ** 0.5
                    entry["interval"] = [gaps.mean() - margin, gaps.mean() + margin]
            compared[arm][name] = entry
    return compared
