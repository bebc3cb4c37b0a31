"""The paper's bounds on regret: log-loss beyond that of the best switching rate in hindsight.

They are about one fixed matrix of losses, with a row for each round, and a learner with no
forgetting and no prior.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wifiadapt.learning.forward import Floats
from wifiadapt.learning.grid import optimal_alphas, relative_entropy
from wifiadapt.learning.learners import FixedShare, LearnAlpha

_GOLDEN = (math.sqrt(5) - 1) / 2


class Hindsight(NamedTuple):
    rounds: int
    alpha: float  # the best rate, α*
    loss: float  # Fixed-share's total log-loss at that rate
    sharpness: float  # the paper's β*, from 0 to 1; not a number where α* is 0 or 1


def total_loss(learner: LearnAlpha, losses: Floats) -> float:
    return math.fsum(map(learner.update, losses))


def hindsight(losses: Floats) -> Hindsight:
    """Find the best rate: the best point of a grid, refined between its neighbours."""
    rounds, n_experts = losses.shape
    if rounds < 2:
        raise ValueError(f"a switching rate needs at least 2 rounds, not {rounds}")

    def loss_at(alpha: float) -> float:
        return total_loss(FixedShare(n_experts, alpha), losses)

    grid = [0.0, *optimal_alphas(1e-3), 1.0]
    nearest = int(np.argmin([loss_at(alpha) for alpha in grid]))
    low, high = grid[max(nearest - 1, 0)], grid[min(nearest + 1, len(grid) - 1)]
    for _ in range(30):
        left, right = high - _GOLDEN * (high - low), low + _GOLDEN * (high - low)
        low, high = (low, right) if loss_at(left) < loss_at(right) else (left, high)
    loss, alpha = min((loss_at(alpha), alpha) for alpha in (grid[nearest], (low + high) / 2))
    if alpha in (0, 1):
        return Hindsight(rounds, alpha, loss, math.nan)
    step = min(alpha, 1 - alpha) / 200
    curvature = (loss_at(alpha - step) - 2 * loss + loss_at(alpha + step)) / step**2
    return Hindsight(rounds, alpha, loss, alpha * (1 - alpha) / (rounds - 1) * curvature)


def upper_bound(best: Hindsight, alpha: float) -> float:
    """Theorem 1: the most regret that Fixed-share can have at this rate."""
    return (best.rounds - 1) * relative_entropy(best.alpha, alpha)


def lower_bound(best: Hindsight, alpha: float) -> float:
    """Theorem 2: the least regret that Fixed-share can have at this rate. It may be negative."""
    if not (0 < best.alpha < 1 and 0 < alpha < 1 and best.sharpness < 1):
        raise ValueError(
            "the lower bound needs both rates strictly between 0 and 1 and a sharpness under 1, "
            f"not {best.alpha}, {alpha} and {best.sharpness}"
        )
    # Below α* the theorem is the same with switches and stays exchanged.
    star, rate = (best.alpha, alpha) if alpha >= best.alpha else (1 - best.alpha, 1 - alpha)
    steps = best.rounds - 1
    at_one = 1 / (1 + steps / (1 - best.sharpness) * (1 - star) / star)
    costs = [
        math.log(mass) + steps * (relative_entropy(point, star) - relative_entropy(point, rate))
        for point, mass in ((1.0, at_one), ((star - at_one) / (1 - at_one), 1 - at_one))
    ]
    return -float(np.logaddexp.reduce(costs))


def learn_alpha_bound(best: Hindsight, alphas: Sequence[float]) -> float:
    """The corollary to Theorem 1: the most regret that Learn-α can have with these rates."""
    return math.log(len(alphas)) + min(upper_bound(best, alpha) for alpha in alphas)
