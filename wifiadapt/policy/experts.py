"""The default policy's experts: what each would do with a silence, and what that would cost."""

import numpy as np

from wifiadapt.learning.forward import Floats
from wifiadapt.policy.contexts import LEVELS, Context, Contexts
from wifiadapt.policy.polling import tracker
from wifiadapt.policy.recent import Recent
from wifiadapt.policy.slots import Shape, Slots
from wifiadapt.policy.terms import Terms
from wifiadapt.policy.tuning import Tuning
from wifiadapt.policy.types import NEVER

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

    def __init__(self, slots: Slots, tuning: Tuning) -> None:
        self.slots, self._tuning = slots, tuning
        self.contexts = Contexts(slots, tuning)
        self.labels = [*LEVELS, *(f"{hold_s:g} s" for hold_s in slots.holds_s), "never doze"]
        holds_s = [0] * FORECASTERS + [*slots.holds_s, NEVER]
        self._schedules = np.array([slots.hold(hold_s) for hold_s in holds_s])
        self._holds = np.array([slots.hold(edge_s) > 0 for edge_s in slots.edges_s])
        self._shapes: Recent[bytes, Shape] = Recent(_SHAPES)

        holds = 1 / (_PRIOR_HALVED_S + np.array([*slots.holds_s, _NEVER_AS_S]))
        holds *= (1 - tuning.forecasters_share) / holds.sum()
        forecasters = [tuning.forecasters_share / FORECASTERS] * FORECASTERS
        self.learner = tracker(np.concatenate([forecasters, holds]))
        self._weigh()

    def vote(self, context: Context, terms: Terms) -> Shape:
        """Awake wherever over half the weight is. Among holds, that is the weighted median."""
        self._consult(context, terms)
        schedule = (self.weights.dot(self._schedules) > terms.quorum).tobytes()
        return self._shapes.use(schedule, lambda: self.slots.shape(schedule))

    def charge(self, outcome: Floats, left: Floats, kept_s: float, terms: Terms) -> Floats:
        """Charge each for its part in the last vote, and return the losses.

        The forecasters pay `kept_s` for the appointments, and then only for what those `left`.
        """
        costs = outcome.dot(terms.waits) - self._schedules.dot(outcome.dot(terms.gains))
        if left is not outcome:
            costs[:FORECASTERS] = -self._schedules[:FORECASTERS].dot(left.dot(terms.gains))
        if kept_s:
            costs[:FORECASTERS] += kept_s
        # Rounding can leave a cost just under 0.
        losses: Floats = np.abs(costs)
        losses *= self._tuning.nats_per_wait / max(terms.wait_s, _LEAST_WAIT_S)
        self.learner.update(losses)
        self._weigh()
        return losses

    def _consult(self, context: Context, terms: Terms) -> None:
        """Have each forecaster choose the slots that have paid after such a burst."""
        forecasts, halves = self.contexts.forecasts(context, terms.patience), 2 * self.slots.count
        gains = forecasts.dot(terms.choices)
        # The best unbroken hold is kept whole: a gap in it saves little, and a typist feels it.
        holds = gains[:, halves:].argmax(axis=1)
        if terms.frames:
            rounds = forecasts[:, -1]
            # Alone, the short memory would never be sure, and leave gaps among keystrokes.
            rounds[1] = rounds[0] / 2
            holds *= rounds > _SURE_ROUNDS
        self._schedules[:FORECASTERS] = (gains[:, :halves] > 0) | self._holds.take(holds, axis=0)

    def _weigh(self) -> None:
        self.weights = self.learner.weights
        weights = self.weights.tolist()
        self.keep_appointments: bool = sum(weights[:FORECASTERS]) + weights[-1] > 0.5
