import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import precision_recall_curve

from globalpointer_ner.evaluation.breakdown import precision_recall
from globalpointer_ner.evaluation.reliability import calibration_error
from globalpointer_ner.evaluation.significance import compare_arms, f1_interval, paired_test
from globalpointer_ner.inference.calibration import fit_calibration, tune_threshold


def tables(generator, recalls, units=150):
    """Systems on the same documents, which are hard or easy for all of them."""
    gold, ease = generator.poisson(2, units), generator.uniform(0.7, 1, units)
    correct = [generator.binomial(gold, ease * recall) for recall in recalls]
    return [np.stack([gold + own + generator.poisson(0.3, units), 2 * own], 1).astype(float) for own in correct]


def test_the_paired_test_cries_wolf_about_one_time_in_twenty():
    generator = np.random.default_rng(0)
    alarms = [paired_test(*tables(generator, [0.9, 0.9]), resamples=99)["p_value"] <= 0.05 for _ in range(400)]
    assert 0.025 <= np.mean(alarms) <= 0.075


def test_the_paired_test_finds_a_real_difference_and_none_between_equals():
    better, worse = tables(np.random.default_rng(0), [1, 0.7])
    result = paired_test(better, worse)
    assert result["p_value"] < 0.01 and 0 < result["difference_interval"][0] < result["difference"]
    assert paired_test(better, better)["p_value"] == 1


def test_the_paired_interval_of_coin_tosses_is_the_binomial_one():
    table = np.array([[2.0, 2.0]] * 700 + [[2.0, 0.0]] * 300)
    expected = np.array(stats.binom.interval(0.95, 1000, 0.7)) / 1000
    assert paired_test(table, table * [1, 0])["difference_interval"] == pytest.approx(expected, abs=0.003)


def test_the_f1_interval_is_scipys_percentile_bootstrap():
    (table,) = tables(np.random.default_rng(0), [0.9])
    options = {"paired": True, "method": "percentile", "random_state": 0}
    expected = stats.bootstrap(tuple(table.T), lambda total, twice: twice.sum() / total.sum(), **options)
    assert f1_interval(table) == pytest.approx(list(expected.confidence_interval), abs=0.004)


def test_the_p_value_is_the_share_of_swaps_that_differ_as_much():
    # Of the 32 ways to swap five documents, two leave all the correct ones on one side.
    assert paired_test(np.array([[2.0, 2.0]] * 5), np.array([[2.0, 0.0]] * 5))["p_value"] == pytest.approx(
        2 / 32, abs=0.015
    )


def test_one_document_has_an_interval_of_no_width():
    table = np.array([[4.0, 2.0]])
    assert f1_interval(table) == [0.5, 0.5]
    assert paired_test(table, table * [1, 0]) == {
        "f1": 0,
        "difference": 0.5,
        "difference_interval": [0.5, 0.5],
        "p_value": 1,
    }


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


def test_the_precision_recall_curve_is_scikit_learns():
    generator = np.random.default_rng(0)
    scores, hits = generator.random(60).round(1), generator.random(60) < 0.6
    precision, recall, _ = precision_recall_curve(hits, scores)
    points = precision_recall(scores, hits, hits.sum())[::-1]
    assert [point["precision"] for point in points] == pytest.approx(precision[:-1])
    assert [point["recall"] for point in points] == pytest.approx(recall[:-1])
