import numpy as np
import pytest
from scipy import stats

from globalpointer_ner import Document, Evaluation, Span
from globalpointer_ner.evaluation import significance
from globalpointer_ner.evaluation.samples import Sample
from globalpointer_ner.evaluation.significance import compare

ONE = (Span(0, 1, "A"),)


def simulated(generator, recalls, units=150, labels="A"):
    """Documents, and systems for which each document is as hard or easy. A recall may be given by label."""
    documents = []
    systems = [[] for _ in recalls]
    for count, ease in zip(generator.poisson(2, units), generator.uniform(0.7, 1, units), strict=True):
        gold = tuple(Span(at, at + 1, labels[generator.integers(len(labels))]) for at in range(count))
        documents.append(Document("", gold))
        for found, recall in zip(systems, recalls, strict=True):
            chances = recall if isinstance(recall, dict) else dict.fromkeys(labels, recall)
            spurious = [Span(50 + generator.integers(9), 60, labels[0])] * (generator.random() < 0.3)
            found.append([span for span in gold if generator.random() < ease * chances[span.label]] + spurious)
    return documents, *systems


def test_the_paired_test_cries_wolf_about_one_time_in_twenty(monkeypatch):
    monkeypatch.setattr("globalpointer_ner.evaluation.samples.RESAMPLES", 200)
    generator = np.random.default_rng(0)

    def p_value():
        units = np.arange(150).repeat(generator.poisson(2.3, 150))
        gold = generator.random(len(units)) < 0.8
        chance = np.where(gold, 0.9 * generator.uniform(0.7, 1, 150)[units], 0.5)
        marks = np.stack([gold, *(generator.random((2, len(units))) < chance)], 1)
        return significance._difference(
            Sample(units, np.full(len(units), "A"), marks), critical=2, seed_noise=0
        ).p_value

    assert 0.035 <= np.mean([p_value() <= 0.05 for _ in range(1000)]) <= 0.065


def test_the_paired_test_finds_a_real_difference_and_none_between_equals():
    documents, better, worse = simulated(np.random.default_rng(0), [1, 0.7])
    result = compare(documents, better, worse)
    assert result.overall.p_value < 0.01 and 0 < result.overall.difference_interval[0] < result.overall.difference
    assert not result.worse and compare(documents, worse, better).worse
    same = compare(documents, better, better)
    assert (same.overall.difference, same.overall.p_value, same.worse) == (0, 1, False)


def test_the_p_value_is_the_fraction_of_swaps_that_differ_as_much():
    # Of the 32 ways to swap five documents, two leave all the correct ones on one side.
    result = compare([Document("a", ONE)] * 5, [ONE] * 5, [[Span(0, 1, "B")]] * 5)
    assert result.overall.p_value == pytest.approx(2 / 32, abs=0.015)


def test_the_paired_interval_of_coin_tosses_is_the_binomial_one():
    wrong = [Span(0, 1, "B")]
    result = compare([Document("a", ONE)] * 1000, [ONE] * 700 + [wrong] * 300, [wrong] * 1000)
    expected = np.array(stats.binom.interval(0.95, 1000, 0.7)) / 1000
    assert result.overall.difference_interval == pytest.approx(expected, abs=0.004)


def test_where_mistakes_cluster_the_intervals_are_scipys_percentile_bootstrap():
    generator = np.random.default_rng(0)
    gold = tuple(Span(at, at + 1, "A") for at in range(10))
    correct, spurious = generator.integers(0, 11, (2, 150))
    found = [
        [*gold[:right], *(Span(at, 20, "A") for at in range(wrong))]
        for right, wrong in zip(correct, spurious, strict=True)
    ]
    statistics = {
        "precision_interval": lambda right, wrong: right.sum() / (right + wrong).sum(),
        "recall_interval": lambda right, wrong: right.mean() / 10,
        "f1_interval": lambda right, wrong: 2 * right.sum() / (10 + right + wrong).sum(),
    }
    ours = Evaluation([Document("a", gold)] * 150, found).to_json()
    for name, statistic in statistics.items():
        options = {"paired": True, "method": "percentile", "random_state": 0, "n_resamples": 2000}
        expected = stats.bootstrap((correct, spurious), statistic, **options).confidence_interval
        assert ours[name] == ours["labels"]["A"][name] == pytest.approx(list(expected), abs=0.006)


@pytest.mark.parametrize("count", [1, 5, 50])
def test_a_flawless_score_has_jeffreys_interval(count):
    result = Evaluation([Document("a", ONE)] * count, [ONE] * count).to_json()
    lowest = stats.beta.ppf(0.025, count + 0.5, 0.5)
    for name in ("precision_interval", "recall_interval"):
        assert result[name] == [pytest.approx(lowest, abs=0.12 * (1 - lowest)), 1]
    assert result["f1_interval"][0] < 0.98


def test_one_long_document_has_the_interval_of_its_passages():
    gold = tuple(Span(50 * at, 50 * at + 1, "A") for at in range(400))
    low, high = Evaluation([Document(" " * 20_000, gold)], [gold[:200]]).to_json()["recall_interval"]
    assert [low, high] == pytest.approx(np.array(stats.binom.interval(0.95, 40, 0.5)) / 40, abs=0.03)


def test_nothing_to_score_has_the_widest_interval():
    result = Evaluation([Document("a", ())], [[]], [[]]).to_json()
    assert result["f1_interval"][0] == 0 and result["f1_interval"][1] > 0.8 and not result["baseline"]["worse"]


def test_a_fall_in_one_label_is_found_though_the_others_hide_it():
    usual = dict.fromkeys("ABCDEF", 0.9)
    systems = simulated(np.random.default_rng(0), [dict.fromkeys(usual, 0.96) | {"C": 0.65}, usual], 800, "ABCDEF")
    result = compare(*systems)
    assert result.overall.difference > -0.01 and [label for label, each in result.labels.items() if each.worse] == ["C"]


def test_many_labels_raise_no_more_false_alarms(monkeypatch):
    monkeypatch.setattr("globalpointer_ner.evaluation.samples.RESAMPLES", 200)
    generator = np.random.default_rng(0)
    results = [compare(*simulated(generator, [0.9, 0.9], 200, "ABCDEFGHIJKLMNOPQRST")) for _ in range(30)]
    uncorrected = sum(
        any(each.difference < 0 and each.p_value < 0.05 for each in own.labels.values()) for own in results
    )
    assert sum(result.worse for result in results) <= 2 < uncorrected


def test_a_fall_as_small_as_a_seeds_is_not_worse_however_large_the_test_data():
    baseline = [ONE] * 8000 + [[Span(0, 1, "B")]] * 2000
    result = compare([Document("a", ONE)] * 10_000, [[Span(0, 1, "B")]] * 50 + baseline[50:], baseline)
    assert result.overall.p_value < 0.001 and not result.worse
