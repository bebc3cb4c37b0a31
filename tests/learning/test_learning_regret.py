"""Measured regret lies between the paper's bounds."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wifiadapt.learning import FixedShare, LearnAlpha, optimal_alphas
from wifiadapt.learning.regret import (
    Hindsight,
    hindsight,
    learn_alpha_bound,
    lower_bound,
    total_loss,
    upper_bound,
)


def switching_losses(seed, rate, margin, rounds=80, experts=3):
    """Noise, with one expert better by `margin`, which changes in a share `rate` of the rounds."""
    random = np.random.default_rng(seed)
    switches = np.zeros(rounds, int)
    switches[1 + random.permutation(rounds - 1)[: round(rate * (rounds - 1))]] = 1
    losses = margin + random.random((rounds, experts))
    losses[np.arange(rounds), switches.cumsum() % experts] -= margin
    return losses


@settings(derandomize=True, deadline=None, max_examples=12, database=None)
@given(st.integers(0, 1000), st.floats(0.1, 0.7), st.floats(2, 6))
def test_regret_lies_between_the_bounds(seed, rate, margin):
    losses = switching_losses(seed, rate, margin)
    best = hindsight(losses)
    assert 0 < best.sharpness < 1
    for alpha in (1e-4, 0.01, 0.1, 0.3, 0.5, 0.8, 0.999):
        regret = total_loss(FixedShare(3, alpha), losses) - best.loss
        assert max(lower_bound(best, alpha), 0) - 1e-3 <= regret <= upper_bound(best, alpha) + 1e-3
    alphas = optimal_alphas(1 / (2 * len(losses)))
    regret = total_loss(LearnAlpha(3, alphas), losses) - best.loss
    assert 0 <= regret <= learn_alpha_bound(best, alphas)


def test_with_one_plausible_sequence_the_upper_bound_is_met():
    losses = switching_losses(0, 20 / 79, margin=60)
    best = hindsight(losses)
    assert (best.alpha, best.sharpness) == pytest.approx((20 / 79, 1), rel=1e-4)
    regret = total_loss(FixedShare(3, 0.6), losses) - best.loss
    assert regret == pytest.approx(upper_bound(best, 0.6), rel=1e-5)


@pytest.mark.parametrize("alpha", [0.1, 0.6])
def test_lower_bound_follows_the_theorem(alpha):
    star, steps, beta = 0.3, 4, 0.8
    q1 = 1 / (1 + steps / (1 - beta) * (1 - star) / star)
    q0 = 1 / (1 + steps / (1 - beta) * star / (1 - star))
    q = (
        {1: q1, (star - q1) / (1 - q1): 1 - q1}
        if alpha >= star
        else {0: q0, star / (1 - q0): 1 - q0}
    )
    expected = -math.log(
        sum(
            mass * ((alpha / star) ** x * ((1 - alpha) / (1 - star)) ** (1 - x)) ** steps
            for x, mass in q.items()
        )
    )
    assert lower_bound(Hindsight(steps + 1, star, 0, beta), alpha) == pytest.approx(expected)


def test_a_best_rate_of_zero_has_no_lower_bound():
    best = hindsight(switching_losses(0, 0, margin=5))
    assert best.alpha == 0
    assert upper_bound(best, 0.1) == pytest.approx(-79 * math.log(0.9))
    with pytest.raises(ValueError, match="strictly between"):
        lower_bound(best, 0.1)
