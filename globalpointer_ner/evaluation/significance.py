"""How sure a score or a difference is: over documents by resampling, and over seeds."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.documents import Document
from globalpointer_ner.evaluation.scores import Counts, Predictions

RESAMPLES = 2000
_DRAWS_AT_A_TIME = 500_000

Table = NDArray[np.float64]
Units = NDArray[np.int64]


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
    return np.array([(row.gold + row.predicted, 2 * row.correct) for row in rows.values()], dtype=float).reshape(-1, 2)


def f1_interval(table: Table, resamples: int = RESAMPLES) -> list[float]:
    """A 95% percentile bootstrap interval.

    Drawing units is a multinomial draw over the distinct rows, which are few. That takes no scipy, which a small
    installation that scores an export may lack.
    """
    if not len(table):
        return [0.0, 0.0]
    rows, counts = np.unique(table, axis=0, return_counts=True)
    drawn = np.random.default_rng(0).multinomial(len(table), counts / len(table), resamples)
    return [float(bound) for bound in np.quantile(_f1(drawn @ rows), [0.025, 0.975])]


def paired_test(table: Table, baseline: Table, resamples: int = RESAMPLES) -> dict[str, Any]:
    """The difference in F1, its paired bootstrap interval, and a two-sided p-value by approximate randomisation."""
    from scipy.stats import monte_carlo_test

    total, baseline_total = table.sum(0), baseline.sum(0)

    def resampled_difference(drawn: Units) -> Table:
        return _f1(_totals(table, drawn)) - _f1(_totals(baseline, drawn))

    def swapped_gap(swapped: Units, axis: int) -> Table:
        moved = swapped @ (baseline - table)
        return abs(_f1(total + moved) - _f1(baseline_total - moved))

    # If the two were equally good, which of them gave a unit's predictions would be a coin toss. scipy's
    # `permutation_test` is the same test, but loops over the units in Python.
    generator = np.random.default_rng(1)
    test = monte_carlo_test(
        np.zeros(len(table)),
        lambda size: generator.integers(0, 2, size),
        swapped_gap,
        n_resamples=resamples,
        batch=_batch(len(table)),
        alternative="greater",
    )
    return {
        "f1": float(_f1(baseline_total)),
        "difference": float(_f1(total) - _f1(baseline_total)),
        "difference_interval": _interval(resampled_difference, len(table), resamples),
        "p_value": float(test.pvalue),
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


def _totals(table: Table, drawn: Units) -> Table:
    """The sum of the rows in each resample: `[resample, unit]` to `[resample, column]`."""
    return np.stack([column.take(drawn).sum(-1) for column in table.T], -1)


def _interval(statistic: Callable[[Units], Table], units: int, resamples: int) -> list[float]:
    from scipy.stats import bootstrap

    everything = np.arange(units)
    if units < 2:  # Every resample is the same, which scipy refuses.
        return [float(statistic(everything))] * 2
    result = bootstrap(
        [everything],
        lambda drawn, axis: statistic(drawn),
        n_resamples=resamples,
        batch=_batch(units),
        method="percentile",
        random_state=np.random.default_rng(0),
    )
    return [float(bound) for bound in result.confidence_interval]


def _batch(units: int) -> int:
    """How many resamples to hold at a time, so that memory does not grow with their number."""
    return 1 + _DRAWS_AT_A_TIME // (1 + units)
