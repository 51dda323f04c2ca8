"""How sure a score or a difference is: over documents by resampling, and over seeds."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.documents import Document
from globalpointer_ner.evaluation.scores import Counts, Predictions

RESAMPLES = 2000
_AT_A_TIME = 100

Table = NDArray[np.float64]


def count_table(documents: Sequence[Document], predictions: Predictions) -> Table:
    """A row for each independent unit: its gold plus predicted entities, and twice its correct ones.

    The sentences of an article share their names and their mistakes, so where a corpus has enough articles, those are
    the units.
    """
    by_article = len({document.group for document in documents}) >= 30
    rows: dict[str | int, Counts] = {}
    for index, (document, spans) in enumerate(zip(documents, predictions, strict=True)):
        key = (by_article and document.group) or index
        rows[key] = rows.get(key, Counts()) + Counts.of(document.spans, spans)
    return np.array([(row.gold + row.predicted, 2 * row.correct) for row in rows.values()], dtype=float)


def f1_interval(table: Table, resamples: int = RESAMPLES) -> list[float]:
    """A 95% percentile bootstrap interval."""
    values = np.concatenate([_f1(weights @ table) for weights in _resample(len(table), resamples)])
    return [float(bound) for bound in np.quantile(values, [0.025, 0.975])]


def paired_test(table: Table, baseline: Table, resamples: int = RESAMPLES) -> dict[str, Any]:
    """The difference in F1, its paired bootstrap interval, and a two-sided p-value by approximate randomisation."""
    total, baseline_total = table.sum(0), baseline.sum(0)
    observed = float(_f1(total) - _f1(baseline_total))
    resampled = [_f1(weights @ table) - _f1(weights @ baseline) for weights in _resample(len(table), resamples)]
    generator, as_large = np.random.default_rng(1), 0
    for _ in range(resamples // _AT_A_TIME):
        # If the two were equally good, which of them gave a unit's predictions would be a coin toss.
        moved = generator.integers(0, 2, (_AT_A_TIME, len(table))) @ (baseline - table)
        as_large += int(np.sum(abs(_f1(total + moved) - _f1(baseline_total - moved)) >= abs(observed) - 1e-12))
    return {
        "f1": float(_f1(baseline_total)),
        "difference": observed,
        "difference_interval": np.quantile(np.concatenate(resampled), [0.025, 0.975]).tolist(),
        "p_value": (as_large + 1) / (resamples + 1),
    }


def compare_arms(runs: Mapping[str, Sequence[Mapping[str, float]]]) -> dict[str, dict[str, dict[str, Any]]]:
    """For each arm and measure: mean, standard deviation, and the difference from the first arm, paired by seed.

    The interval is Student's, at 95%. With one seed there is neither spread nor interval.
    """
    from scipy.stats import t

    first = next(iter(runs.values()))
    compared: dict[str, dict[str, dict[str, Any]]] = {arm: {} for arm in runs}
    for arm, seeds in runs.items():
        for name in (name for name in seeds[0] if all(name in seed for seed in seeds)):
            values, several = np.array([seed[name] for seed in seeds], dtype=float), len(seeds) > 1
            entry = {"values": values.tolist(), "mean": values.mean(), "sd": values.std(ddof=1) if several else None}
            if seeds is not first and all(name in seed for seed in first):
                gaps = values - [seed[name] for seed in first]
                entry |= {"difference": gaps.mean(), "interval": None}
                if several:
                    margin = t.ppf(0.975, len(gaps) - 1) * gaps.std(ddof=1) / len(gaps) ** 0.5
                    entry["interval"] = [gaps.mean() - margin, gaps.mean() + margin]
            compared[arm][name] = entry
    return compared


def _f1(totals: Table) -> Table:
    return totals[..., 1] / np.maximum(totals[..., 0], 1)


def _resample(count: int, resamples: int) -> Iterator[NDArray[np.int64]]:
    """How often each unit is drawn, `[resample, unit]`, a few resamples at a time."""
    generator = np.random.default_rng(0)
    for _ in range(resamples // _AT_A_TIME):
        yield np.stack([np.bincount(row, minlength=count) for row in generator.integers(0, count, (_AT_A_TIME, count))])
