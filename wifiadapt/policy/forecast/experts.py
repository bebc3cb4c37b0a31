"""The default policy's experts: the hold that each proposes, and what that would have cost."""

import numpy as np

from wifiadapt.learning.forward import Floats
from wifiadapt.policy.forecast.contexts import FORECASTERS, Context, Contexts
from wifiadapt.policy.forecast.costs import Costs
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.policy.forecast.polling import tracker
from wifiadapt.policy.forecast.slots import Slots

# A hold this long has half the prior weight of a very short one.
_PRIOR_HALVED_S = 2.0


class Experts:
    """The forecasters, whose holds depend on the burst; and then one for each configured hold."""

    def __init__(self, slots: Slots, fitted: Fitted) -> None:
        self.slots = slots
        self.contexts = Contexts(slots, fitted)
        self.labels = [*FORECASTERS, *(f"{hold_s:g} s" for hold_s in slots.holds_s)]
        # Each expert's latest hold, as the number of an edge of the slots.
        self._holds = [0] * len(FORECASTERS) + [slots.edges_s.index(each) for each in slots.holds_s]

        fixed = 1 / (_PRIOR_HALVED_S + np.array(slots.holds_s))
        fixed *= (1 - fitted.forecasters_share) / fixed.sum()
        forecasters = [fitted.forecasters_share / len(FORECASTERS)] * len(FORECASTERS)
        self.learner = tracker(np.concatenate([forecasters, fixed]))
        self.weights: list[float] = self.learner.weights.tolist()

    def vote(self, context: Context, costs: Costs) -> float:
        """The weighted median of the holds: the longest that over half the weight would keep."""
        forecasts = self.contexts.forecasts(context, costs.patience)
        self._holds[: len(FORECASTERS)] = forecasts.dot(costs.of_holds).argmin(1).tolist()
        holds, weight = sorted(zip(self._holds, self.weights)), 0.0  # noqa: B905
        while weight <= 0.5:
            hold, its_weight = holds.pop()
            weight += its_weight
        return self.slots.edges_s[hold]

    def charge(self, outcome: Floats, left: Floats, costs: Costs) -> list[float]:
        """Charge each expert what its hold in the last vote would have cost. Returns those losses.

        `outcome` is that of the whole silence. If an appointment met the packet, `left` is that of
        the silence up to the appointment, and otherwise the same. Appointments count as the
        forecasters' own, so forecasters pay only for `left`.
        """
        by_hold = outcome.dot(costs.of_holds).tolist()
        losses = [by_hold[hold] for hold in self._holds]
        if left is not outcome:
            count = len(FORECASTERS)
            losses[:count] = left.dot(costs.of_holds)[self._holds[:count]].tolist()
        self.learner.update(losses)
        self.weights = self.learner.weights.tolist()
        return losses
