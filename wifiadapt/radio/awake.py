"""When a radio is awake. The core, the report and the model of the radio all go by this rule."""

from collections import deque

from wifiadapt.radio.hardware import COUNTED_PERIOD_S, Radio
from wifiadapt.radio.types import NEVER, Setting

# A packet that comes just as the timer ends finds the radio awake, whichever way floats round.
ROUNDING_S = 1e-6


class Wakefulness:
    """A radio is awake while it may not doze, and for its timer after each packet or frame."""

    def __init__(self, radio: Radio, setting: Setting, now: float) -> None:
        self._take(radio, setting)
        self.stirred_at = now
        self.dozes_at = now + self.timer_s
        self.dozed_from = self.woke_at = -NEVER  # the latest doze that has ended
        self._dozed_s = 0.0
        # For a driver that counts packets: the times of the latest ones, sent and received.
        self._counted = [deque([-NEVER], radio.busy_packets + 1) for _ in range(2)]

    def dozing(self, time: float) -> bool:
        return time > self.dozes_at + ROUNDING_S

    def dozed_s(self, time: float) -> float:
        """The total time dozing, if nothing stirs the radio before then."""
        return self._dozed_s + max(time - self.dozes_at, 0)

    def stir(self, first: float, last: float) -> None:
        """Packets or frames pass from `first` to `last`, with no gap as long as the timer."""
        if first > self.dozes_at:
            self._count_doze(first)
        if last > self.stirred_at:
            self.stirred_at = last
            if last + self.timer_s > self.dozes_at:
                self.dozes_at = last + self.timer_s

    def count_packet(self, time: float, inbound: bool) -> None:
        """Count a packet for a driver that has no timer (`radio.busy_packets`). Call after `stir`.

        More than that many packets one way within a counted period keep the radio awake for
        another.
        """
        latest = self._counted[inbound]
        latest.append(time)
        if time - latest[0] < COUNTED_PERIOD_S:
            self.dozes_at = max(self.dozes_at, time + COUNTED_PERIOD_S)

    def apply(self, radio: Radio, setting: Setting, time: float) -> None:
        """A new timer acts at once but wakes nothing. A toggle starts the timer again."""
        toggled = setting.dozes != self.setting.dozes
        dozing = self.dozing(time)
        if dozing:
            self._count_doze(time)
        self._take(radio, setting)
        if toggled:
            self.stirred_at = time
        if dozing and not toggled:
            # Just before now, so that a packet at this instant still meets a dozing radio.
            self.dozes_at = time - 2 * ROUNDING_S
        else:
            self.dozes_at = max(time, self.stirred_at + self.timer_s)

    def _take(self, radio: Radio, setting: Setting) -> None:
        self.radio, self.setting = radio, setting
        self.timer_s = radio.timer_s_at(setting.timer_ms) if setting.dozes else NEVER
        self.polling_s = radio.beacon_s * (setting.listen_beacons or radio.dtim)

    def _count_doze(self, until: float) -> None:
        self._dozed_s += until - self.dozes_at
        self.dozed_from, self.woke_at, self.dozes_at = self.dozes_at, until, until
