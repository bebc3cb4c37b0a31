"""The paper's policy: experts are polling times, and the loss counts received bytes."""

import numpy as np
from numpy.typing import NDArray

from wifiadapt.config import Config
from wifiadapt.learning import LearnAlpha, optimal_alphas
from wifiadapt.policy.base import Policy
from wifiadapt.policy.types import Belief, Plan
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import NEVER, Observation

# The paper's horizon: four hours of sleeps that average 550 ms.
HORIZON = 26_100
# A service has no horizon, so it lets go of an old switching rate over about that many rounds.
FORGETTING = 1 / HORIZON


def paper_losses(
    polling_ms: NDArray[np.float64], rx_bytes: float, slept_ms: float, gamma: float
) -> NDArray[np.float64]:
    """Equation 17: the loss of each polling time after a sleep that brought rx_bytes."""
    return gamma * rx_bytes / (2 * slept_ms) * polling_ms**2 + 1 / polling_ms


class PaperPolicy(Policy):
    """Sleeps for the weighted mean of the polling times, and learns once from each sleep."""

    def __init__(self, config: Config, radio: Radio) -> None:
        self._polling_ms = np.empty(0)
        self._sleep: Plan | None = None
        self._slept_from = 0.0
        self._rx_bytes = 0
        self.retune(config, radio)

    def retune(self, config: Config, radio: Radio) -> None:
        self._config, self._radio, self._sleep = config, radio, None
        polling_ms = np.array(sorted(set(config.polling_times_ms)), dtype=np.float64)
        if not np.array_equal(polling_ms, self._polling_ms):
            self._polling_ms = polling_ms
            self._learner = LearnAlpha(
                len(polling_ms), optimal_alphas(1 / (2 * HORIZON)), forgetting=FORGETTING
            )

    def interrupt(self, network: str) -> None:
        self._sleep = None

    def step(self, observation: Observation) -> Plan:
        now = observation.now
        self._rx_bytes += observation.rx_bytes
        if self._sleep is not None:
            if now < self._sleep.ask_at:
                return self._sleep
            slept_ms = (now - self._slept_from) * 1000
            gamma = self._config.paper.gamma
            losses = paper_losses(self._polling_ms, self._rx_bytes, slept_ms, gamma)
            self._learner.update(losses)
            if self.on_round:
                weights = self._learner.weights.tolist()
                self.on_round(now, self._labels(), losses.tolist(), weights, self._learner.alpha)
        sleep_ms = self._mean_polling_ms()
        self._slept_from, self._rx_bytes = now, 0
        self._sleep = Plan(
            f"the received bytes call for polling every {sleep_ms:.0f} ms",
            hold_s=NEVER if sleep_ms / 1000 < self._radio.beacon_s / 2 else 0,
            listen_beacons=self._radio.nearest_beacons(sleep_ms, self._config.skip_dtim),
            ask_at=now + sleep_ms / 1000,
        )
        return self._sleep

    def belief(self) -> Belief:
        experts = list(zip(self._labels(), self._learner.weights.tolist(), strict=True))
        return Belief(experts, self._learner.alpha, self._radio.timer_s, self._mean_polling_ms())

    def _labels(self) -> list[str]:
        return [f"poll {polling_ms:g} ms" for polling_ms in self._polling_ms]

    def _mean_polling_ms(self) -> float:
        return float(self._learner.weights @ self._polling_ms)
