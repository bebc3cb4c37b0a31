"""What waiting and waking are worth under the settings in force, in seconds of awake radio."""

import numpy as np

from wifiadapt.learning.forward import Floats
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.policy.forecast.lag import Lag
from wifiadapt.policy.forecast.slots import Slots
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.limits import SILENT_AFTER_S, TOGGLES_PER_MINUTE
from wifiadapt.radio.prices import ACTION_S, WAKE_S, WEAR_S, frames_share
from wifiadapt.radio.types import NEVER

# Above this γ, memories grow with it: one rare wait must be able to outweigh a long time awake.
USUAL_GAMMA = 30
# Up to this γ, one wait is worth about the longest default hold or less, so the holds suffice.
LARGE_GAMMA = 100
# Above it, even a radio that is never to doze gives up on a silence that has cost this many waits.
GIVING_UP_WAITS = 6
# Glancing would be cheapest even for slow typing, where a person feels the short waits it leaves.
GLANCE_AVERSION = 1.5
# Where a hold takes the switch, about this share of the silences outlast it and so cost toggles.
TOGGLING_SHARE = 0.5
# By the switch, more frequent appointments would use up the toggles that dozing needs.
SHORTEST_SWITCHED_LAG_S = 1.1 * 2 * 60 / TOGGLES_PER_MINUTE
# An appointment opens at least this early, since the service may wake late.
EARLY_S = 0.04


class Costs:
    """For one polling time. Nothing here is learned, so it can be made anew at any time."""

    def __init__(
        self, slots: Slots, radio: Radio, gamma: float, beacons: int, fitted: Fitted
    ) -> None:
        self._fitted, self._timer_s, self.frames = fitted, slots.timer_s, radio.frames
        self.polling_s = beacons * radio.beacon_s
        factor = fitted.tunable_wait_factor if radio.tunable else 1
        self.wait_s = factor * gamma * self.polling_s / 2
        self.patience = max(gamma / USUAL_GAMMA, 1)
        self.awake_price = 1 + radio.frames * frames_share(slots.timer_s)
        self.waking_s = WAKE_S + ACTION_S if radio.frames else WEAR_S

        reach_s = slots.holds_s[-1]
        if gamma > LARGE_GAMMA and len(slots.holds_s) > 1:
            reach_s = max(reach_s, GIVING_UP_WAITS * self.wait_s)
        allowed = slots.hold(reach_s)
        # The share of the weight that it takes to be awake in each slot.
        self.quorum = np.where(allowed, 0.5, NEVER)
        # An outcome times these gives: what dozing throughout would cost;
        self.waits = np.repeat([0, self.wait_s, 0], [slots.count, slots.count, 1])
        # what each 1 of a schedule gains over that;
        self.gains = self._gains(slots)
        if not (radio.frames or radio.tunable):
            self.gains[-1, 0] = -TOGGLING_SHARE * WEAR_S
        # the same where it is allowed, followed by what a hold to each edge of a slot gains.
        offered = self.gains * allowed
        by_slot = offered[:, : slots.count] + offered[:, slots.count :]
        by_hold = np.pad(by_slot.cumsum(axis=1), ((0, 0), (1, 0)))
        # Without frames a window costs two toggles, so only the holds are on offer.
        self.choices = np.hstack([offered * radio.frames, by_hold])

    def half_window_s(self, lag: Lag, chance: float) -> float:
        """How early to wake for a packet that comes with this chance, or 0 if it does not pay."""
        if not self.frames and lag.mean_s < SHORTEST_SWITCHED_LAG_S:
            return 0
        half_s = EARLY_S + self._fitted.window_spreads * lag.spread_s
        # The packet ends the window. If none comes, it lasts for one timer at least.
        awake_s = half_s + (1 - chance) * max(half_s, self._timer_s - half_s)
        price_s = self.waking_s + self.awake_price * awake_s
        return half_s if chance * self.wait_s > self._fitted.window_margin * price_s else 0

    def _gains(self, slots: Slots) -> Floats:
        # Half the packets come between glances, and wait for the next glance or poll.
        shorter, longer = sorted((self._timer_s, self.polling_s))
        left = GLANCE_AVERSION * (shorter / 2 - shorter**2 / (6 * longer)) / self.polling_s
        # At a half, both halves of a slot gain the same, so there are no glances.
        lefts = np.where(slots.hold(SILENT_AFTER_S)[: slots.count], min(left, 0.5), 0.5)
        awake = -self.awake_price / 2 * np.eye(slots.count)
        spared = [np.diag(self.wait_s * share) for share in (1 - lefts, lefts)]
        return np.block([[awake, awake], spared, [np.zeros((1, 2 * slots.count))]])
