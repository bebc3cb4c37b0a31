"""A station and its access point: what dozing saves, and when packets wait."""

import math
from collections import Counter

from wifiadapt.radio.awake import ROUNDING_S, Wakefulness
from wifiadapt.radio.hardware import BEACON_WAKE_S, Radio
from wifiadapt.radio.types import NEVER, Interval, Packet, Setting

DOZE_POWER = 0.01  # as a share of the power when awake
# Pictures show the start of a run. More is too dense to read, and would grow with the recording.
SHOWN_S = 180.0


class RadioModel(Wakefulness):
    """Takes packets and settings in order of time, and keeps the totals that a score needs."""

    def __init__(self, radio: Radio, setting: Setting) -> None:
        super().__init__(radio, setting, 0.0)
        self._queue: list[Packet] = []
        self._waiting_flows: set[int] = set()
        self._beacons_heard = 0

        self.fetch_at = NEVER  # the beacon at which the radio will hear of what waits
        self.delivered: list[Packet] = []  # the caller empties this
        self.waiting_s = 0.0
        self.delays_ms: Counter[int] = Counter()  # of the inbound packets that waited
        self.first_dozes: list[Interval] = []  # those that began within SHOWN_S

    def offer(self, time: float, inbound: bool, size: int, flow: int) -> None:
        """A unicast packet reaches the access point, or is ready to be sent."""
        if time > self.dozes_at + ROUNDING_S:
            # An outbound packet behind a waiting one is its reply, which cannot exist yet.
            if inbound or flow in self._waiting_flows:
                if not self._queue:
                    self.fetch_at = self._next_beacon(time)
                self._queue.append((time, inbound, size))
                self._waiting_flows.add(flow)
                return
            self.wake(time)
        elif time > self.stirred_at:
            self.stir(time, time)
        self.delivered.append((time, inbound, size))
        if self.radio.busy_packets:
            self.count_packet(time, inbound)

    def wake(self, time: float) -> None:
        """End any doze, and fetch what waits."""
        self.stir(time, time)
        if self._queue:
            self.waiting_s += time - self._queue[0][0]
            for arrival, inbound, size in self._queue:
                self.offer(time, inbound, size, 0)
                if inbound:
                    self.delays_ms[round((time - arrival) * 1000)] += 1
            self._queue.clear()
            self._waiting_flows.clear()
            self.fetch_at = NEVER

    def apply(self, radio: Radio, setting: Setting, time: float) -> None:
        super().apply(radio, setting, time)
        if not self.dozing(time):
            if self._queue:
                self.wake(time)
        elif self._queue:
            self.fetch_at = self._next_beacon(time)

    def saved_s(self, time: float) -> float:
        """The energy saved by then, in seconds of awake radio."""
        beacons = self._beacons_heard + self._beacons_until(time)
        return self.dozed_s(time) * (1 - DOZE_POWER) - beacons * BEACON_WAKE_S

    def _count_doze(self, until: float) -> None:
        self._beacons_heard += self._beacons_until(until)
        if self.dozes_at < SHOWN_S:
            self.first_dozes.append((self.dozes_at, until))
        super()._count_doze(until)

    def _beacons_until(self, time: float) -> int:
        """How many beacons the radio has listened to by then, in the doze under way."""
        if time <= self.dozes_at:
            return 0
        period_s = self.polling_s
        return math.floor((time + ROUNDING_S) / period_s) - math.floor(self.dozes_at / period_s)

    def _next_beacon(self, time: float) -> float:
        return max(time, math.ceil(time / self.polling_s) * self.polling_s)
