"""How often a dozing radio should poll, and the learner that both choices use."""

import numpy as np

from wifiadapt.config import Config
from wifiadapt.learning import LearnAlpha, optimal_alphas
from wifiadapt.learning.forward import Floats
from wifiadapt.radio.hardware import BEACON_WAKE_S, Radio

# The number of rounds that the grid of switching rates is made for. A longer one gives more rates.
HORIZON = 50
# Rates above 1/2 bet against the expert that has just done best.
ALPHAS = [alpha for alpha in optimal_alphas(1 / (2 * HORIZON)) if alpha <= 0.5]
FORGETTING = 0.01
# What a second of waiting costs a polling time in its learner, whatever γ is.
_NATS_PER_WAITING_S = 45


def tracker(prior: Floats) -> LearnAlpha:
    """Learn-α with forgetting, so that it never freezes in a service that runs without end."""
    return LearnAlpha(len(prior), ALPHAS, forgetting=FORGETTING, prior=prior)


class Polling:
    """Learns the listen interval, which is `beacons`.

    Its experts are the configured polling times that the radio can tell apart.
    """

    def __init__(self, config: Config, radio: Radio) -> None:
        self.choices: list[int] = []  # in beacons
        self.retune(config, radio)

    def retune(self, config: Config, radio: Radio) -> None:
        self._requested_ms = {
            radio.nearest_beacons(ms, config.skip_dtim): ms
            for ms in sorted(config.polling_times_ms, reverse=True)
        }
        before, self.choices = self.choices, sorted(self._requested_ms)
        if config.profile in ("steady", "responsive"):
            del self.choices[1:]  # slower polling only saves energy, which was not asked for
        polling_s = np.array(self.choices) * radio.beacon_s
        self._per_dozing_s = _NATS_PER_WAITING_S * BEACON_WAKE_S / polling_s / config.gamma
        self._per_wait = _NATS_PER_WAITING_S * polling_s / 2
        if len(before) != len(self.choices):
            # Without evidence, quick polling risks least.
            self._learner = tracker(1 / polling_s)
        self._choose()

    @property
    def requested_ms(self) -> float:
        return self._requested_ms[self.beacons]

    def learn(self, dozed_s: float, waited: bool) -> None:
        if dozed_s > 0 and len(self.choices) > 1:
            losses = dozed_s * self._per_dozing_s
            self._learner.update(losses + self._per_wait if waited else losses)
            self._choose()

    def _choose(self) -> None:
        self.beacons = self.choices[self._learner.weights.argmax()]
