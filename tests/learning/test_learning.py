"""The learners, against a sum over every sequence of experts and at the extremes."""

import decimal
import itertools
import math
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wifiadapt.learning import FixedShare, LearnAlpha, StaticExpert, optimal_alphas
from wifiadapt.learning.grid import relative_entropy

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
rates = st.one_of(st.sampled_from([0.0, 1e-200, 1e-90, 1.0]), st.floats(1e-6, 1 - 1e-6))


def matrices(experts, rounds, largest):
    loss = st.one_of(st.floats(0, 5), st.floats(0, largest))
    return st.integers(*experts).flatmap(
        lambda n: st.lists(st.lists(loss, min_size=n, max_size=n), min_size=1, max_size=rounds)
    )


def oracle(losses, alphas, prior=None):
    """Total log-loss, next weights and rate weights, from every path in exact-enough decimals."""
    n = len(losses[0])
    with decimal.localcontext(prec=50, Emin=decimal.MIN_EMIN):
        prior = [Decimal(p) for p in prior or [1] * n]
        prior = [p / sum(prior) for p in prior]
        likelihood = [[(-Decimal(loss)).exp() for loss in row] for row in losses]
        by_expert, by_rate = [0] * n, [0] * len(alphas)
        for index, alpha in enumerate(map(Decimal, alphas)):
            for path in itertools.product(range(n), repeat=len(losses) + 1):
                mass = prior[path[0]] / len(alphas)
                for row, (old, new) in zip(likelihood, itertools.pairwise(path), strict=True):
                    move = 1 - alpha if old == new else alpha * prior[new] / (1 - prior[old])
                    mass *= row[old] * move
                by_expert[path[-1]] += mass
                by_rate[index] += mass
        total = sum(by_rate)
        return (
            float(-total.ln()),
            [float(mass / total) for mass in by_expert],
            [float(mass / total) for mass in by_rate],
        )


@quick
@given(matrices((2, 3), 4, 1e5), st.lists(rates, min_size=1, max_size=3), st.booleans())
def test_learn_alpha_equals_the_sum_over_every_sequence(losses, alphas, with_prior):
    n = len(losses[0])
    prior = [5, 1, 2][:n] if with_prior else None
    learner = LearnAlpha(n, alphas, prior=prior)
    total = sum(learner.update(row) for row in losses)
    expected_total, weights, alpha_weights = oracle(losses, alphas, prior)
    assert total == pytest.approx(expected_total, rel=1e-9, abs=1e-9)
    assert learner.weights == pytest.approx(weights, abs=1e-8)
    assert learner.alpha_weights == pytest.approx(alpha_weights, abs=1e-8)
    assert learner.alpha == pytest.approx(np.dot(alphas, alpha_weights), abs=1e-8)


@pytest.mark.parametrize("alpha", [0, 0.1, 1])
def test_fixed_share_equals_the_sum_over_every_sequence(alpha):
    losses = [[0.5, 2, 1], [3, 0, 1], [0.2, 0.1, 4]]
    learner = FixedShare(3, alpha)
    total, weights, _ = oracle(losses, [alpha])
    assert sum(map(learner.update, losses)) == pytest.approx(total)
    assert learner.weights == pytest.approx(weights)


@quick
@given(
    matrices((1, 6), 20, 1e12),
    st.lists(rates, min_size=1, max_size=4),
    st.sampled_from([0, 1e-3, 1]),
)
def test_weights_stay_a_distribution(losses, alphas, forgetting):
    learner = LearnAlpha(len(losses[0]), alphas, forgetting=forgetting)
    for row in losses:
        loss = learner.update(row)
        assert type(loss) is float
        assert min(row) - 1e-9 <= loss <= max(row) * (1 + 1e-12) + 1e-9
        for weights in (learner.weights, learner.alpha_weights):
            assert weights.min() >= 0
            assert weights.sum() == pytest.approx(1, abs=1e-12)


def test_static_expert_recalls_an_expert_that_fell_far_behind():
    learner = StaticExpert(2)
    learner.update([0, 1e5])
    assert learner.weights.tolist() == [1, 0]
    assert learner.update([1e5 + 1, 0]) == pytest.approx(1e5 - math.log(1 + 1 / math.e))
    assert learner.weights == pytest.approx([1 / (1 + math.e), 1 / (1 + 1 / math.e)])


def test_a_rate_comes_back_from_below_the_smallest_float():
    learner = LearnAlpha(2, [0.01, 0.99])
    for _ in range(500):
        learner.update([0, 99])
    assert learner.alpha_weights[1] == 0
    for turn in range(1, 520):
        learner.update([99, 0] if turn % 2 else [0, 99])
    assert learner.alpha == pytest.approx(0.99)


@pytest.mark.parametrize("alphas", [[0], [1], [0.1, 0.5]])
def test_one_expert_pays_its_own_loss(alphas):
    learner = LearnAlpha(1, alphas)
    assert [learner.update([loss]) for loss in (0, 3, 1e12)] == pytest.approx([0, 3, 1e12])
    assert learner.weights == pytest.approx([1])


def test_a_uniform_prior_is_the_papers_algorithm():
    paper, uniform = LearnAlpha(4, [0.1, 0.6]), LearnAlpha(4, [0.1, 0.6], prior=[0.25] * 4)
    for row in np.random.default_rng(0).exponential(size=(30, 4)):
        assert uniform.update(row) == paper.update(row)


@pytest.mark.parametrize("alphas", [[0.1, 0.6], [0, 0.6]])
def test_forgetting_spreads_a_share_over_the_rates(alphas):
    paper, forgetful = LearnAlpha(2, alphas), LearnAlpha(2, alphas, forgetting=0.2)
    for learner in (paper, forgetful):
        learner.update([0, 4])
        learner.update([0, 4])
    assert forgetful.alpha_weights == pytest.approx(0.8 * paper.alpha_weights + 0.1)


def rounds_to_follow_a_change(learner):
    for turn in range(1, 1000):
        learner.update([9, 0] if turn % 2 else [0, 9])
        if learner.alpha > 0.5:
            return turn
    return math.inf


def test_with_forgetting_a_long_calm_does_not_freeze_the_rates():
    def after_calm(rounds, forgetting):
        learner = LearnAlpha(2, optimal_alphas(0.01), forgetting=forgetting)
        calm = np.array([0.0, 9.0])
        for _ in range(rounds):
            learner.update(calm)
        return learner

    young, old = after_calm(1000, 1e-3), after_calm(20_000, 1e-3)
    # The state has stopped changing, so any longer calm ends in the same place.
    assert old.alpha_weights == pytest.approx(young.alpha_weights, rel=1e-9)
    assert rounds_to_follow_a_change(old) <= rounds_to_follow_a_change(after_calm(0, 1e-3)) + 5
    assert rounds_to_follow_a_change(after_calm(20_000, 0)) == math.inf


@pytest.mark.parametrize(
    ("losses", "cause"),
    [
        ([1, 2], "expected 3 losses"),
        (1.0, "expected 3 losses"),
        ([[1, 2, 3]], "expected 3 losses"),
        ([math.nan, 1, 2], "finite"),
        ([1, math.nan, 2], "finite"),
        ([1, 2, math.inf], "finite"),
        ([1, -1e-9, 2], "not negative"),
    ],
)
def test_bad_losses_are_refused_and_teach_nothing(losses, cause):
    learner = FixedShare(3, 0.1)
    with pytest.raises(ValueError, match=cause):
        learner.update(losses)
    assert learner.weights == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"n_experts": 0}, "at least one expert"),
        ({"alphas": []}, "alphas"),
        ({"alphas": [1.5]}, "alphas"),
        ({"alphas": [math.nan]}, "alphas"),
        ({"forgetting": -0.1}, "forgetting"),
        ({"prior": [1]}, "prior"),
        ({"prior": [1, 0]}, "prior"),
    ],
)
def test_bad_settings_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        LearnAlpha(**{"n_experts": 2, "alphas": [0.1]} | arguments)


def test_callers_share_no_array_with_the_learner():
    learner, losses = LearnAlpha(2, [0.1, 0.5], forgetting=0.01), np.array([1.0, 2.0])
    learner.weights[:] = learner.alpha_weights[:] = 0
    learner.update(losses)
    assert losses.tolist() == [1, 2]
    assert learner.weights.sum() == pytest.approx(1)


def test_grid_for_known_horizons():
    assert optimal_alphas(1 / 100)[:4] == pytest.approx(
        [0.00995017, 0.0563955, 0.138023, 0.248381], rel=1e-5
    )
    assert [len(optimal_alphas(1 / (2 * horizon))) for horizon in (50, 26_100)] == [11, 255]
    assert optimal_alphas(1) == [0.5]


@quick
@given(st.floats(-3.5, 1))
def test_grid_covers_every_rate_within_delta(exponent):
    delta = 10**exponent
    grid = optimal_alphas(delta)
    assert grid == sorted(set(grid))
    assert grid == pytest.approx([1 - alpha for alpha in reversed(grid)])
    worst = [relative_entropy(0, grid[0])]
    for low, high in itertools.pairwise(grid):
        # The paper's equation 16: the rate that is equally far from two neighbours.
        stays = math.log((1 - low) / (1 - high))
        worst.append(relative_entropy(stays / (stays + math.log(high / low)), low))
    assert max(worst) <= delta * (1 + 1e-6)


@pytest.mark.parametrize("delta", [0, -1, 1e-30, math.nan, math.inf])
def test_grid_refuses_an_impossible_delta(delta):
    with pytest.raises(ValueError, match="delta"):
        optimal_alphas(delta)
