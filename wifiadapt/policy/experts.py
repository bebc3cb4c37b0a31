"""The default policy's experts, and what a silence would have cost each of them."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from wifiadapt.config import Config
from wifiadapt.learning.forward import Floats
from wifiadapt.policy.hardware import BEACON_WAKE_S, Radio
from wifiadapt.policy.prices import cheapest_means, upkeep_s

# Silences within 3% of each other share their losses, so each set is worked out only once.
STEPS_PER_LOG = 32
# Past this, a longer silence changes no choice.
LONGEST_SILENCE_S = 3600


@dataclass(frozen=True)
class Tuning:
    """The fitted constants. `tests/bench/tuning.py` cross-validates them."""

    blur: float = 0.2  # the relative doubt about a silence's length
    prior_halved_s: float = 2.0  # a hold this long has half the prior weight of a very short one
    # A tunable radio replaces a 2 s timer, under which few packets wait, so waits count for more.
    tunable_wait_factor: float = 1.5


class Experts:
    """Every pair of a hold and a polling time that the radio can tell apart, ordered by hold."""

    def __init__(self, config: Config, radio: Radio, tuning: Tuning) -> None:
        self._radio, self._tuning = radio, tuning
        asked_holds = np.unique(config.hold_times_ms) / 1000
        holds, merged_into = np.unique(
            asked_holds if radio.tunable else np.maximum(asked_holds, radio.timer_s),
            return_inverse=True,
        )
        self.holds_s: list[float] = holds.tolist()
        self.requested_polling_ms = {
            radio.nearest_beacons(ms, config.skip_dtim): ms
            for ms in sorted(config.polling_times_ms, reverse=True)
        }
        self.beacons = sorted(self.requested_polling_ms)

        self._holds = holds[:, None]
        self._polling_s = np.array(self.beacons) * radio.beacon_s
        gamma = config.gamma * (tuning.tunable_wait_factor if radio.tunable else 1)
        self._wait_charge = gamma * self._polling_s / 2
        self._known_losses: dict[tuple[int, bool], Floats] = {}

        hold_prior = np.bincount(merged_into, 1 / (tuning.prior_halved_s + asked_holds))
        self.prior: Floats = np.ravel(hold_prior[:, None] / self._polling_s)

    def losses(self, silence_s: float, waits: bool) -> Floats:
        """In seconds of awake radio. `waits` says that the next packet waits if the radio dozes."""
        step = round(math.log(min(silence_s, LONGEST_SILENCE_S)) * STEPS_PER_LOG)
        losses = self._known_losses.get((step, waits))
        if losses is None:
            losses = self._cost_s(math.exp(step / STEPS_PER_LOG), waits).ravel()
            self._known_losses[step, waits] = losses
        return losses

    def median(self, weights: Floats) -> tuple[float, int]:
        """The weighted median of the holds, and of the polling times in beacons."""
        values, columns = weights.tolist(), len(self.beacons)
        hold_s = self.holds_s[_middle(values) // columns]
        if columns == 1:
            return hold_s, self.beacons[0]
        return hold_s, self.beacons[_middle([sum(values[at::columns]) for at in range(columns)])]

    def _cost_s(self, silence_s: float, waits: bool) -> Floats:
        holds, radio = self._holds, self._radio
        awake = np.minimum(holds, silence_s)
        cost: Floats = awake + (silence_s - awake) * BEACON_WAKE_S / self._polling_s
        cost += waits * self._wait_charge * self._outlasts(silence_s, holds)
        upkeep = [
            [upkeep_s(radio, cheapest_means(radio, hold_s), min(hold_s, silence_s))]
            for hold_s in self.holds_s
        ]
        return cost + np.array(upkeep)

    def _outlasts(self, silence_s: float, times_s: Floats) -> Floats:
        """The chance that a silence like this one lasts beyond each time."""
        return 1 / (1 + (times_s / silence_s) ** (1 / self._tuning.blur))


def _middle(weights: list[float]) -> int:
    return bisect_left(list(accumulate(weights)), 0.5)
