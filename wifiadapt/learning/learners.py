"""Learn-α, and Fixed-share and Static-expert as its special cases."""

import math

import numpy as np
from numpy.typing import ArrayLike

from wifiadapt.learning.forward import SAFE_WEIGHT, Floats, LinearForward, LogForward


class LearnAlpha:
    """Track the best of `n_experts`, and learn which of the `alphas` it changes at.

    The defaults give the paper's algorithm. `forgetting` is the share of the rates' weight that
    is spread evenly after each round, so that a learner with no horizon never freezes. `prior`
    gives the first weights, and a switch lands on the other experts in proportion to it.
    """

    def __init__(
        self,
        n_experts: int,
        alphas: ArrayLike,
        *,
        forgetting: float = 0.0,
        prior: ArrayLike | None = None,
    ) -> None:
        if n_experts < 1:
            raise ValueError(f"there must be at least one expert, not {n_experts}")
        rates = np.array(alphas, dtype=np.float64)
        if rates.ndim != 1 or not rates.size or not np.all((rates >= 0) & (rates <= 1)):
            raise ValueError(f"alphas must be one or more rates from 0 to 1, not {rates}")
        if not 0 <= forgetting <= 1:
            raise ValueError(f"forgetting must be from 0 to 1, not {forgetting}")
        first = _first_weights(n_experts, prior)
        least_weight = first.min() * np.minimum(rates, 1 - rates).min()
        forward = LinearForward if least_weight > SAFE_WEIGHT else LogForward
        self._forward = forward(first, _switches(first), rates, forgetting)
        self._alphas = rates
        self._shape = first.shape

    def update(self, losses: ArrayLike) -> float:
        """Learn from one loss for each expert, and return the round's log-loss."""
        array = np.asarray(losses, np.float64)
        if array.shape != self._shape:
            raise ValueError(
                f"expected {self._shape[0]} losses, one for each expert, not shape {array.shape}"
            )
        # On a few experts the built-ins are several times faster than numpy's reductions.
        values: list[float] = array.tolist()
        least = min(values)
        if not (least >= 0 and sum(values) < math.inf):
            raise ValueError(f"losses must be finite and not negative, not {values}")
        return least - self._forward.step(least - array)

    @property
    def weights(self) -> Floats:
        """The distribution over experts for the next round."""
        weights: Floats = self._forward.experts.dot(self._forward.rates)
        return weights

    @property
    def alpha_weights(self) -> Floats:
        """The distribution over `alphas` for the next round."""
        return self._forward.rates.copy()

    @property
    def alpha(self) -> float:
        """The posterior mean of the switching rate."""
        return float(self._alphas.dot(self._forward.rates))


class FixedShare(LearnAlpha):
    """Track a best expert that changes with probability `alpha` in each round."""

    def __init__(self, n_experts: int, alpha: float) -> None:
        super().__init__(n_experts, [alpha])


class StaticExpert(FixedShare):
    """Find the one expert that is best over all rounds."""

    def __init__(self, n_experts: int) -> None:
        super().__init__(n_experts, 0.0)


def _first_weights(n_experts: int, prior: ArrayLike | None) -> Floats:
    weights = np.ones(n_experts) if prior is None else np.asarray(prior, np.float64)
    if weights.shape != (n_experts,) or not np.all((weights > 0) & np.isfinite(weights)):
        raise ValueError(f"prior must be {n_experts} finite weights above 0, not {weights}")
    return weights / float(weights.sum())


def _switches(prior: Floats) -> Floats:
    """Column j says where a switch away from expert j lands. A lone expert stays."""
    if len(prior) == 1:
        return np.ones((1, 1))
    others = prior[:, None] * (1 - np.eye(len(prior)))
    switches: Floats = others / others.sum(axis=0)
    return switches
