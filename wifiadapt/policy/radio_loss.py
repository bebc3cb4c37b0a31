"""The default policy: experts are holds, each charged what a silence would have cost it."""

import math

import numpy as np

from wifiadapt.config import Config
from wifiadapt.learning import LearnAlpha, optimal_alphas
from wifiadapt.policy.hardware import Radio
from wifiadapt.policy.holding import keep_hold
from wifiadapt.policy.types import Belief, Decision, Observation

HORIZON = 50
FORGETTING = 1e-3
SHORTEST_SILENCE_S = 0.1001
BEACON_WAKE_S = 0.003
TOGGLE_CHARGE_S = 0.5


class RadioPolicy:
    """Learns from each silence how long to stay awake after a packet, and how often to poll."""

    def __init__(self, config: Config, radio: Radio) -> None:
        self._radio = radio
        shortest_hold_s = 0 if radio.tunable else radio.timer_s
        holds = sorted({max(ms / 1000, shortest_hold_s) for ms in config.hold_times_ms})
        self._requested_ms = {
            radio.nearest_beacons(ms, config.skip_dtim): ms
            for ms in sorted(config.polling_times_ms, reverse=True)
        }
        self._experts = [
            (hold, beacons) for hold in holds for beacons in sorted(self._requested_ms)
        ]
        self._holds = np.array([hold for hold, _ in self._experts])
        polling = np.array([beacons * radio.beacon_s for _, beacons in self._experts])
        self._doze_rate = BEACON_WAKE_S / polling
        self._wait_charge = config.gamma * polling / 2
        self._toggle_charge = TOGGLE_CHARGE_S * (self._holds > radio.timer_s)
        self._learner = LearnAlpha(
            len(self._experts), optimal_alphas(1 / (2 * HORIZON)), forgetting=FORGETTING
        )
        self._last_packet = -math.inf
        self._choice = self._choose()

    def interrupt(self) -> None:
        self._last_packet = -math.inf

    def step(self, observation: Observation) -> Decision:
        last = self._last_packet
        if observation.overflowed:
            last = observation.now
        else:
            for time, inbound, _ in observation.packets:
                if SHORTEST_SILENCE_S < time - last < math.inf:
                    self._learn(time - last, inbound)
                last = time
        self._last_packet = last
        return keep_hold(self._radio, *self._choice, last, observation.now)

    def belief(self) -> Belief:
        labels = [f"hold {hold:g} s, {beacons} beacons" for hold, beacons in self._experts]
        experts = list(zip(labels, self._learner.weights.tolist(), strict=True))
        hold_s, beacons = self._choice
        return Belief(experts, self._learner.alpha, hold_s, self._requested_ms[beacons])

    def _learn(self, gap: float, inbound: bool) -> None:
        awake = np.minimum(self._holds, gap)
        dozed = self._toggle_charge + self._wait_charge * inbound
        self._learner.update(awake + (gap - awake) * self._doze_rate + dozed * (gap > awake))
        self._choice = self._choose()

    def _choose(self) -> tuple[float, int]:
        return self._experts[int(self._learner.weights.cumsum().searchsorted(0.5))]
