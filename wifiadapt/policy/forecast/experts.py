"""The default policy's experts: what each would do with a silence, and what that would cost."""

import numpy as np

from wifiadapt.learning.forward import Floats
from wifiadapt.policy.forecast.contexts import LEVELS, Context, Contexts
from wifiadapt.policy.forecast.costs import Costs
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.policy.forecast.polling import tracker
from wifiadapt.policy.forecast.recent import Recent
from wifiadapt.policy.forecast.slots import Shape, Slots
from wifiadapt.radio.types import NEVER

FORECASTERS = len(LEVELS)
# A hold this long has half the prior weight of a very short one.
_PRIOR_HALVED_S = 2.0
# Never dozing has the prior weight of a hold this long.
_NEVER_AS_S = 30.0
# With fewer rounds behind it, one late packet would make a long hold look worth its price.
_SURE_ROUNDS = 40
# A smaller wait is scaled as this one, or time awake would swamp the learner.
_LEAST_WAIT_S = 1.0
_SHAPES = 256


class Experts:
    """The forecasters, which also keep the appointments; the holds; and one that never dozes."""

    def __init__(self, slots: Slots, fitted: Fitted) -> None:
        self.slots, self._fitted = slots, fitted
        self.contexts = Contexts(slots, fitted)
        self.labels = [*LEVELS, *(f"{hold_s:g} s" for hold_s in slots.holds_s), "never doze"]
        holds_s = [0] * FORECASTERS + [*slots.holds_s, NEVER]
        self._schedules = np.array([slots.hold(hold_s) for hold_s in holds_s])
        self._holds = np.array([slots.hold(edge_s) > 0 for edge_s in slots.edges_s])
        self._shapes: Recent[bytes, Shape] = Recent(_SHAPES)

        holds = 1 / (_PRIOR_HALVED_S + np.array([*slots.holds_s, _NEVER_AS_S]))
        holds *= (1 - fitted.forecasters_share) / holds.sum()
        forecasters = [fitted.forecasters_share / FORECASTERS] * FORECASTERS
        self.learner = tracker(np.concatenate([forecasters, holds]))
        self._weigh()

    def vote(self, context: Context, costs: Costs) -> Shape:
        """Awake wherever over half the weight is. Among holds, that is the weighted median."""
        self._consult(context, costs)
        schedule = (self.weights.dot(self._schedules) > costs.quorum).tobytes()
        return self._shapes.use(schedule, lambda: self.slots.shape(schedule))

    def charge(self, outcome: Floats, left: Floats, kept_s: float, costs: Costs) -> Floats:
        """Charge each for its part in the last vote, and return the losses.

        The forecasters pay `kept_s` for the appointments, and then only for what those `left`.
        """
        charges = outcome.dot(costs.waits) - self._schedules.dot(outcome.dot(costs.gains))
        if left is not outcome:
            charges[:FORECASTERS] = -self._schedules[:FORECASTERS].dot(left.dot(costs.gains))
        if kept_s:
            charges[:FORECASTERS] += kept_s
        # Rounding can leave a cost just under 0.
        losses: Floats = np.abs(charges)
        losses *= self._fitted.nats_per_wait / max(costs.wait_s, _LEAST_WAIT_S)
        self.learner.update(losses)
        self._weigh()
        return losses

    def _consult(self, context: Context, costs: Costs) -> None:
        """Have each forecaster choose the slots that have paid after such a burst."""
        forecasts, halves = self.contexts.forecasts(context, costs.patience), 2 * self.slots.count
        gains = forecasts.dot(costs.choices)
        # The best unbroken hold is kept whole: a gap in it saves little, and a typist feels it.
        holds = gains[:, halves:].argmax(axis=1)
        if costs.frames:
            rounds = forecasts[:, -1]
            # Alone, the short memory would never be sure, and leave gaps among keystrokes.
            rounds[1] = rounds[0] / 2
            holds *= rounds > _SURE_ROUNDS
        self._schedules[:FORECASTERS] = (gains[:, :halves] > 0) | self._holds.take(holds, axis=0)

    def _weigh(self) -> None:
        self.weights = self.learner.weights
        weights = self.weights.tolist()
        self.keep_appointments: bool = sum(weights[:FORECASTERS]) + weights[-1] > 0.5
