import numpy as np
import pytest
from scipy import stats

from globalpointer_ner.evaluation.reliability import calibration_error
from globalpointer_ner.evaluation.seeds import compare_arms
from globalpointer_ner.inference.calibration import fit_calibration, tune_threshold


def test_arms_are_compared_by_a_paired_t_interval():
    first, second = [0.70, 0.75, 0.72], [0.72, 0.76, 0.75]
    compared = compare_arms({"a": [{"f1": v} for v in first], "b": [{"f1": v} for v in second]})["b"]["f1"]
    assert compared["interval"] == pytest.approx(list(stats.ttest_rel(second, first).confidence_interval()))
    assert (compared["difference"], compared["sd"]) == pytest.approx((0.02, stats.tstd(second)))


def test_calibration_recovers_a_known_curve():
    generator = np.random.default_rng(0)
    scores = generator.uniform(0, 10, 20_000)
    hits = generator.random(20_000) < stats.logistic.cdf(0.5 * scores - 1)
    fitted = fit_calibration(scores, hits)
    assert (fitted.scale, fitted.shift) == pytest.approx((0.5, -1), abs=0.06)
    assert calibration_error(stats.logistic.cdf(fitted.scale * scores + fitted.shift), hits) < 0.02


def test_calibration_error_by_hand():
    scores, hits = np.array([0.95, 0.95, 0.95, 0.55]), np.array([True, True, False, True])
    assert calibration_error(scores, hits) == pytest.approx((3 * (0.95 - 2 / 3) + 0.45) / 4)


def test_the_threshold_moves_from_its_prior_to_where_the_hits_end_as_dev_grows():
    def tuned(entities):
        scores = np.linspace(-4, 4, entities * 4 // 3)
        return tune_threshold(scores, scores > -2, entities, prior=1.0)

    assert tuned(6000) == pytest.approx(-2, abs=0.26)
    assert tuned(150) == pytest.approx(-0.5, abs=0.26)
    assert tuned(12) == 1
