"""How sure a score is, and whether one system is worse than another. It needs no scipy, which an export may lack."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.documents import Document
from globalpointer_ner.evaluation.samples import Sample, Totals
from globalpointer_ner.evaluation.scores import Predictions

# How often `Comparison.worse` may be true, overall or for any label, of a model that is as good as its baseline.
FALSE_ALARMS = 0.05
# Even on endless test data two seeds' F1 differ, the more the less well a label is learned. The standard deviation is
# about F1 (1 - F1)² times these, as fitted to the runs of scripts/benchmarks/regression_gate.py.
LABEL_SEED_NOISE = 0.45
OVERALL_SEED_NOISE = 0.1

Interval = list[float]
Statistic = Callable[[Totals], NDArray[np.float64]]


@dataclass(frozen=True)
class Difference:
    """A system against its baseline, overall or on one label.

    Attributes:
        f1: The baseline's.
        difference: The system's F1 less the baseline's.
        p_value: Two-sided, by approximate randomisation. It covers the luck of the test data alone.
        worse: Whether the fall is more than the test data, the seed and the number of labels explain.
    """

    f1: float
    difference: float
    difference_interval: Interval
    p_value: float
    worse: bool


@dataclass(frozen=True)
class Comparison:
    """A system against its baseline on the same documents."""

    overall: Difference
    labels: dict[str, Difference]

    @property
    def worse(self) -> bool:
        """Whether the system is worse beyond chance, overall or on any label."""
        return any(difference.worse for difference in (self.overall, *self.labels.values()))


def score_intervals(sample: Sample) -> dict[str, Interval]:
    """The 95% intervals of the first system's precision, recall and F1, by their names in JSON."""
    draws = sample.bootstrap(), sample.posterior()
    statistics = {"precision_interval": _precision, "recall_interval": _recall, "f1_interval": _f1}
    return {name: _interval(statistic, sample, draws) for name, statistic in statistics.items()}


def compare(documents: Sequence[Document], predictions: Predictions, baseline: Predictions) -> Comparison:
    """The paired differences in F1, overall and for each label."""
    sample = Sample.of(documents, predictions, baseline)
    by_label = sample.by_label()
    # One-sided, with Bonferroni's correction for a test of each label and one overall.
    critical = NormalDist().inv_cdf(1 - FALSE_ALARMS / (1 + len(by_label)))
    labels = {label: _difference(own, critical, LABEL_SEED_NOISE) for label, own in by_label.items()}
    return Comparison(_difference(sample, critical, OVERALL_SEED_NOISE), labels)


def _difference(sample: Sample, critical: float, seed_noise: float) -> Difference:
    """The difference on this sample. To be worse, F1 must fall by `critical` standard deviations."""
    baseline_f1 = float(_f1(sample.totals(), system=1))
    difference = float(_f1_difference(sample.totals()))
    by_chance = _f1_difference(sample.swaps())
    as_large = np.count_nonzero(np.abs(by_chance) >= abs(difference) - 1e-12)
    deviation = math.hypot(by_chance.std(), seed_noise * baseline_f1 * (1 - baseline_f1) ** 2)
    return Difference(
        f1=baseline_f1,
        difference=difference,
        difference_interval=_interval(_f1_difference, sample, (sample.bootstrap(), sample.posterior())),
        p_value=(1 + int(as_large)) / (1 + len(by_chance)),
        worse=difference < -critical * deviation,
    )


def _interval(statistic: Statistic, sample: Sample, draws: Sequence[Totals]) -> Interval:
    """The range that holds the observed value and the middle 95% of each kind of draw.

    The bootstrap allows for mistakes that come in clusters. It is too narrow where units or mistakes are few, and has
    no width at all for a flawless score; the posterior is right there.
    """
    bounds = [statistic(sample.totals())]
    for totals in draws:
        bounds.extend(np.quantile(statistic(totals), [0.025, 0.975]))
    return [float(min(bounds)), float(max(bounds))]


def _precision(totals: Totals) -> NDArray[np.float64]:
    return _ratio(totals[..., 0, 2], totals[..., 0, 1])


def _recall(totals: Totals) -> NDArray[np.float64]:
    return _ratio(totals[..., 0, 2], totals[..., 0, 0])


def _f1(totals: Totals, system: int = 0) -> NDArray[np.float64]:
    return _ratio(2 * totals[..., system, 2], totals[..., system, 0] + totals[..., system, 1])


def _f1_difference(totals: Totals) -> NDArray[np.float64]:
    return _f1(totals) - _f1(totals, system=1)


def _ratio(part: NDArray[np.float64], whole: NDArray[np.float64]) -> NDArray[np.float64]:
    return part / np.where(whole > 0, whole, 1)
