import random

import pytest

from globalpointer_ner.training.methods.multiplier import Multiplier


def test_steps_computed_by_hand():
    multiplier, seen = Multiplier(rate=0.5, cap=1.0, damping=2.0), []
    for violation in (0.2, 0.1, -0.05, -1.0, 4.0):
        multiplier.update(violation)
        seen += [multiplier.value, multiplier.weight]
    assert seen == pytest.approx([0.1, 0.5, 0.15, 0.35, 0.125, 0.025, 0, 0, 1, 1])


def test_it_rises_under_violation_and_returns_to_zero_otherwise():
    multiplier, weights = Multiplier(rate=0.1, cap=10), []
    for violation in [0.5] * 4 + [-0.5] * 6:
        multiplier.update(violation)
        weights.append(multiplier.weight)
    assert weights == pytest.approx([0.05, 0.1, 0.15, 0.2, 0.15, 0.1, 0.05, 0, 0, 0])


def test_a_fixed_weight_never_moves():
    multiplier = Multiplier.fixed(0.3)
    for violation in (5.0, -5.0):
        multiplier.update(violation)
        assert multiplier.weight == 0.3


@pytest.mark.parametrize(("bound", "optimum", "price"), [(1.0, 1.0, 2.0), (-1.0, 0.0, 0.0)])
def test_it_reaches_the_known_optimum_of_x_squared_above_a_bound(bound, optimum, price):
    multiplier, x = Multiplier(rate=0.05, cap=10, damping=1), 3.0
    for _ in range(2000):
        x -= 0.05 * (2 * x - multiplier.weight)
        multiplier.update(bound - x)
    assert (x, multiplier.weight) == pytest.approx((optimum, price), abs=1e-3)


def test_damping_settles_a_linear_problem_that_would_circle():
    def late_error(damping):
        multiplier, x, errors = Multiplier(rate=0.05, cap=10, damping=damping), 0.5, []
        for _ in range(2000):
            x -= 0.05 * (1 - multiplier.weight)
            multiplier.update(1 - x)
            errors.append(abs(1 - x))
        return max(errors[-300:])

    assert late_error(1) < 1e-3 < 0.5 < late_error(0)


@pytest.mark.parametrize("rate", [0.02, 0.2, 2, 200])
def test_a_learned_weight_settles_at_any_rate_though_the_violation_is_late_and_noisy(rate):
    multiplier, generator = Multiplier.learned(rate, cap=10, damping=8), random.Random(0)
    effect, weights = 0.0, []
    for _ in range(3000):
        effect += 0.05 * (multiplier.weight - effect)  # A model takes some twenty steps to answer.
        multiplier.update(0.1 * (2 - effect) + generator.gauss(0, 0.05))
        weights.append(multiplier.weight)
    assert max(abs(weight - 2) for weight in weights[-500:]) < 0.6


def test_a_higher_rate_is_always_faster():
    rates = [Multiplier.learned(rate, cap=10).rate for rate in (0.001, 0.02, 0.2, 2, 200)]
    assert rates == sorted(set(rates)) and rates[0] == pytest.approx(0.001, rel=0.01)
