"""One round of Learn-α, in two arithmetics that give the same result.

Both keep `experts`, with one column of expert weights for each switching rate, and `rates`, the
weights of those columns. `step` takes each expert's gain, the round's least loss minus its own,
and returns the logarithm of the mixture's likelihood under those gains.
"""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# A weight kept above this can be multiplied by another such weight without underflow.
SAFE_WEIGHT = 1e-100


class LinearForward:
    """Plain probabilities: fast, and exact while switching keeps every expert above SAFE_WEIGHT.

    At these sizes the cost is the number of numpy calls, and broadcasting doubles a call's cost.
    """

    def __init__(self, prior: Floats, switches: Floats, alphas: Floats, forgetting: float) -> None:
        self.experts: Floats = np.outer(prior, np.ones_like(alphas))
        self.rates: Floats = np.full_like(alphas, 1 / len(alphas))
        self._switches = switches
        self._move = np.outer(np.ones_like(prior), alphas)
        self._stay = 1 - self._move
        self._kept = 1 - forgetting
        self._shared = self.rates * forgetting
        # Without enough forgetting a rate can fall below the smallest float and still come back.
        self._log_rates = np.log(self.rates) if forgetting < SAFE_WEIGHT else None

    def step(self, gains: Floats) -> float:
        likelihoods = np.exp(gains)
        by_rate = likelihoods.dot(self.experts)
        experts = self.experts
        experts *= likelihoods[:, None]
        experts /= by_rate
        moved = self._switches.dot(experts)
        moved *= self._move
        experts *= self._stay
        experts += moved

        mixture = float(self.rates.dot(by_rate))
        if self._log_rates is None:
            by_rate *= self._kept / mixture
            self.rates *= by_rate
            self.rates += self._shared
        else:
            by_rate /= mixture
            self._log_rates += np.log(by_rate)
            self.rates = np.exp(self._log_rates)
        return math.log(mixture)


class LogForward:
    """Logarithms: for rates at 0 or 1, where an expert can fall behind without limit."""

    def __init__(self, prior: Floats, switches: Floats, alphas: Floats, forgetting: float) -> None:
        self.experts: Floats = np.outer(prior, np.ones_like(alphas))
        self.rates: Floats = np.full_like(alphas, 1 / len(alphas))
        self._log_experts, self._log_rates = np.log(self.experts), np.log(self.rates)
        with np.errstate(divide="ignore"):
            self._log_switches = np.log(switches)[:, :, None]
            self._log_move, self._log_stay = np.log(alphas), np.log1p(-alphas)
            self._log_kept = np.log1p(-forgetting)
            self._log_shared = np.log(forgetting) + self._log_rates

    def step(self, gains: Floats) -> float:
        experts, by_rate = _normalise(self._log_experts + gains[:, None])
        moved = np.logaddexp.reduce(self._log_switches + experts, axis=1)
        self._log_experts = np.logaddexp(self._log_stay + experts, self._log_move + moved)
        rates, mixture = _normalise(self._log_rates + by_rate)
        self._log_rates = np.logaddexp(self._log_kept + rates, self._log_shared)
        self.experts, self.rates = np.exp(self._log_experts), np.exp(self._log_rates)
        return float(mixture)


def _normalise(logs: Floats) -> tuple[Floats, Floats]:
    """Logarithms of each column's shares, and of its sum."""
    # Subtract the peak first: beside 1e12, the logarithm of the sum would round to four digits.
    peak = logs.max(axis=0)
    logs = logs - peak
    total = np.logaddexp.reduce(logs, axis=0)
    return logs - total, peak + total
