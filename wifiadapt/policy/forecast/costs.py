"""What waiting and waking are worth under the settings in force, in seconds of awake radio."""

import numpy as np

from wifiadapt.config import Config
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.policy.forecast.lag import Lag
from wifiadapt.policy.forecast.slots import Slots
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.limits import TOGGLES_PER_MINUTE
from wifiadapt.radio.prices import ACTION_S, TOGGLE_PAIR_S, WAKE_S, frames_share

# Above this γ, memories grow with it: one rare wait must be able to outweigh a long time awake.
USUAL_GAMMA = 30
# Up to this γ, one wait is worth about the longest default hold or less, so the holds suffice.
LARGE_GAMMA = 100
# Above it, a hold may be longer, but gives up on a silence that has cost this many waits.
GIVING_UP_WAITS = 6
# Where a hold must be carried out by the switch, about this share of the silences outlast it and so
# cost a pair of toggles.
TOGGLING_SHARE = 0.5
# Without frames, no appointment is made for a shorter lag than this. Each takes two toggles, and
# more frequent ones would use up the cap.
SHORTEST_SWITCHED_LAG_S = 1.1 * 2 * 60 / TOGGLES_PER_MINUTE
# An appointment opens at least this early, since the service may wake late.
EARLY_S = 0.04
# Losses are divided by the price of one wait, but by no less than this. Otherwise at a small γ the
# losses for time awake would swamp the learner.
_LEAST_WAIT_S = 1.0


class Costs:
    """The prices of holds and windows at one polling time.

    Nothing here is learned, so it can be made anew at any time. `wait_s` is the price of one packet
    meeting a dozing radio.
    """

    def __init__(
        self, slots: Slots, radio: Radio, config: Config, beacons: int, fitted: Fitted
    ) -> None:
        self._fitted, self._timer_s, self._frames = fitted, slots.timer_s, radio.frames
        self.polling_s = beacons * radio.beacon_s
        # A packet that meets a dozing radio waits for half a polling time on average.
        self.wait_s = (gamma := config.gamma) * self.polling_s / 2
        if config.profile == "steady" and radio.tunable:
            self.wait_s *= fitted.steady_wait_factor
        self.patience = max(gamma / USUAL_GAMMA, 1)
        self._awake_price = 1 + radio.frames * frames_share(slots.timer_s)
        self._waking_s = WAKE_S + ACTION_S if radio.frames else TOGGLE_PAIR_S

        reach_s = slots.holds_s[-1]
        if gamma > LARGE_GAMMA and len(slots.holds_s) > 1:
            reach_s = max(reach_s, GIVING_UP_WAITS * self.wait_s)
        # With n slots and h holds within reach, this has the shape (n, h): 1 where a hold is awake.
        edges_s = np.array(slots.edges_s)
        awake = edges_s[1:, None] <= edges_s[edges_s <= reach_s]
        toggles_s = awake[0] * (0 if radio.frames else TOGGLING_SHARE * TOGGLE_PAIR_S)
        # Shape (2n + 1, h). An outcome times this is what each hold would cost in that silence:
        # the price of its time awake, a wait for any packet that comes after it, and its toggles.
        self.of_holds = np.vstack([self._awake_price * awake, self.wait_s * ~awake, toggles_s])
        # In nats, so that the weights move as quickly at a large γ as at the default.
        self.of_holds *= fitted.nats_per_wait / max(self.wait_s, _LEAST_WAIT_S)

    def half_window_s(self, lag: Lag, chance: float) -> float:
        """How early to wake for a packet that comes with this chance, or 0 if it does not pay."""
        if not self._frames and lag.mean_s < SHORTEST_SWITCHED_LAG_S:
            return 0
        half_s = EARLY_S + self._fitted.window_spreads * lag.spread_s
        # The packet ends the window. If none comes, it lasts for one timer at least.
        awake_s = half_s + (1 - chance) * max(half_s, self._timer_s - half_s)
        price_s = self._waking_s + self._awake_price * awake_s
        return half_s if chance * self.wait_s > self._fitted.window_margin * price_s else 0
