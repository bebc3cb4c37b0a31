"""A station and its access point: when the radio is awake, and when packets wait."""

import math
from collections import Counter

from wifiadapt.policy.hardware import BEACON_WAKE_S, Radio
from wifiadapt.policy.types import NEVER, Packet, Setting

DOZE_POWER = 0.01  # as a share of the power when awake
# A packet that comes just as the timer ends finds the radio awake, whichever way floats round.
_ROUNDING_S = 1e-6


class RadioModel:
    """Takes packets and settings in order of time, and keeps the totals that a score needs."""

    def __init__(self, radio: Radio, setting: Setting) -> None:
        self._radio = radio
        self.setting = setting
        self._take_timing()
        self._last_activity = 0.0
        self._dozes_at = self._timer_s if setting.power_save else NEVER
        self._queue: list[Packet] = []
        self._waiting_flows: set[int] = set()

        self.fetch_at = NEVER  # the beacon at which the radio will hear of what waits
        self.delivered: list[Packet] = []  # the caller empties this
        self.dozing_s = 0.0
        self.beacons_heard = 0
        self.waiting_s = 0.0
        self.toggles = 0
        self.delays_ms: Counter[int] = Counter()  # of the inbound packets that waited

    def offer(self, time: float, inbound: bool, size: int, flow: int) -> None:
        """A unicast packet reaches the access point, or is ready to be sent."""
        if time > self._dozes_at + _ROUNDING_S:
            # An outbound packet behind a waiting one is its reply, which cannot exist yet.
            if inbound or flow in self._waiting_flows:
                if not self._queue:
                    self.fetch_at = self._next_beacon(time)
                self._queue.append((time, inbound, size))
                self._waiting_flows.add(flow)
                return
            self.wake(time)
        self.delivered.append((time, inbound, size))
        self._last_activity = time
        if self.setting.power_save:
            self._dozes_at = time + self._timer_s

    def wake(self, time: float) -> None:
        """End a doze, and fetch what waits."""
        self.account_doze(time)
        if self._queue:
            self.waiting_s += time - self._queue[0][0]
            for arrival, inbound, size in self._queue:
                self.delivered.append((time, inbound, size))
                if inbound:
                    self.delays_ms[round((time - arrival) * 1000)] += 1
            self._queue.clear()
            self._waiting_flows.clear()
            self.fetch_at = NEVER
        self._last_activity = time
        self._dozes_at = time + self._timer_s

    def apply(self, setting: Setting, time: float) -> None:
        """Change the setting."""
        dozing = time > self._dozes_at + _ROUNDING_S
        toggled = setting.power_save != self.setting.power_save
        if dozing and toggled:
            self.wake(time)
        elif dozing:
            self.account_doze(time)
        self.setting = setting
        self._take_timing()
        if toggled:
            self.toggles += 1
            self._last_activity = time  # turning power save on restarts the timer
        if not setting.power_save:
            self._dozes_at = NEVER
        elif toggled or not dozing:
            self._dozes_at = max(time, self._last_activity + self._timer_s)
        else:
            # Just before now, so that a packet at this instant still meets a dozing radio.
            self._dozes_at = time - 2 * _ROUNDING_S
            if self._queue:
                self.fetch_at = self._next_beacon(time)

    def account_doze(self, time: float) -> None:
        """Add the doze under way, if any, to the totals."""
        start, period = self._dozes_at, self._listen_s
        if time > start:
            self.dozing_s += time - start
            self.beacons_heard += math.floor((time + _ROUNDING_S) / period) - math.floor(
                start / period
            )
            self._dozes_at = time

    def energy(self, duration_s: float) -> float:
        """The energy used so far, as a share of a radio that is always awake."""
        saved_s = self.dozing_s * (1 - DOZE_POWER) - self.beacons_heard * BEACON_WAKE_S
        return 1 - saved_s / duration_s

    def _take_timing(self) -> None:
        radio, (_, timer_ms, listen_beacons) = self._radio, self.setting
        self._timer_s = radio.timer_s_at(timer_ms)
        self._listen_s = radio.beacon_s * (listen_beacons or radio.dtim)

    def _next_beacon(self, time: float) -> float:
        return max(time, math.ceil(time / self._listen_s) * self._listen_s)
