"""How long traffic has been flowing, and so how long the service may sleep through it."""

import math

from wifiadapt.radio.hardware import USUAL_TIMER_S
from wifiadapt.radio.prices import WAKE_S
from wifiadapt.radio.types import NEVER, Observation

# Twice what OpenSSH sends to disguise typing. Its owner may be typing `iw ... power_save off`,
# which the kernel would drop unseen while we had the switch off.
HEAVY_BYTES_PER_S = 32_000
SUSTAINED_AFTER_S = 2.0
# A sender that limits its rate sends a burst now and then. Each stretch must hold one.
_STRETCH_S = _LONGEST_GAP_S = 0.6
# A little over the timer, so that the samples of a counter recording make one burst.
_BURST_GAP_S = USUAL_TIMER_S * 1.01
_RAREST_LOOK_S = 2.0
# A burst is taken to go on while its last packet is younger than this share of the timer.
_FLOWING_SHARE = 0.3


class Flow:
    """Judges one stretch of time after another."""

    def __init__(self) -> None:
        self.sustained = False  # the service may switch power save off and sleep
        self.last_packet = -NEVER
        self.burst_s = 0.0  # the length of the latest burst
        self._burst_from = self._heavy_since = self._stretch_from = -NEVER
        self._bytes = 0.0

    def observe(self, observation: Observation) -> None:
        now = observation.now
        if observation.packets:
            last, size_sum = self.last_packet, 0
            # Where packets were missed, a gap within one look may be no gap.
            gap_s = 2 * _RAREST_LOOK_S if observation.overflowed else _BURST_GAP_S
            for time, _, size in observation.packets:
                if time - last > gap_s:
                    self._burst_from = time
                    if time - last > _LONGEST_GAP_S:
                        self._heavy_since = time
                last = time
                size_sum += size
            self.last_packet, self.burst_s = last, last - self._burst_from
            self._bytes += NEVER if observation.overflowed else size_sum
        if now - self._stretch_from < _STRETCH_S:
            return
        heavy = self._bytes > HEAVY_BYTES_PER_S * (now - self._stretch_from)
        if not heavy or now - self.last_packet > _LONGEST_GAP_S:
            self._heavy_since = now
        self.sustained = now - self._heavy_since >= SUSTAINED_AFTER_S
        self._stretch_from, self._bytes = now, 0

    def goes_on(self, now: float, timer_s: float) -> bool:
        return now - self.last_packet < _FLOWING_SHARE * timer_s

    def sustained_look_s(self, now: float) -> float:
        """Balances the price of wakes against half a look awake, if it lasts as long again."""
        look_s = math.sqrt(2 * WAKE_S * (now - self._heavy_since))
        return min(max(look_s, _STRETCH_S), _RAREST_LOOK_S)

    @property
    def burst_look_s(self) -> float:
        """A burst that has gone on for a while is unlikely to end within a tenth of that while."""
        return min(self.burst_s / 10, _RAREST_LOOK_S)
