"""The paper's regret-optimal set of switching rates."""

import math
from collections.abc import Callable

# About 11,000 rates, enough for a horizon of fifty million rounds.
SMALLEST_DELTA = 1e-8


def relative_entropy(p: float, q: float) -> float:
    """D(p || q) of two Bernoulli distributions, in nats."""
    if p == q:
        return 0.0
    if q in (0, 1):
        return math.inf
    heads = p * math.log(p / q) if p > 0 else 0.0
    tails = (1 - p) * (math.log1p(-p) - math.log1p(-q)) if p < 1 else 0.0
    return heads + tails


def optimal_alphas(delta: float) -> list[float]:
    """Rising rates such that every rate in [0, 1] is within relative entropy `delta` of one.

    For a horizon of T rounds the best `delta` is 1 / (2 T).
    """
    if not SMALLEST_DELTA <= delta < math.inf:
        raise ValueError(f"delta must be finite and at least {SMALLEST_DELTA:g}, not {delta}")
    lower_half = []
    alpha = -math.expm1(-delta)
    while alpha < 0.5:
        lower_half.append(alpha)
        alpha = _next_alpha(alpha, delta)
    return [*lower_half, 0.5, *(1 - alpha for alpha in reversed(lower_half))]


def _next_alpha(alpha: float, delta: float) -> float:
    edge = _last_true(lambda rate: relative_entropy(rate, alpha) <= delta, alpha)
    return _last_true(lambda rate: relative_entropy(edge, rate) <= delta, edge)


def _last_true(is_true: Callable[[float], bool], low: float) -> float:
    """Bisect [low, 1] for the point where `is_true` stops being true."""
    high = 1.0
    while low < (middle := (low + high) / 2) < high:
        if is_true(middle):
            low = middle
        else:
            high = middle
    return low
