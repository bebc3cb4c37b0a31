"""A radio and its access point, with no code in common with the product's model of them."""

import heapq
import math

from tests.standin.kernel import Mailbox
from wifiadapt.linux.counters import Counts
from wifiadapt.policy.types import Observation

BEACON_S = 0.1024


class Air:
    """Really holds back what meets a dozing radio. Is also the service's sensor and its socket."""

    def __init__(self, kernel, clock):
        self.kernel, self.clock = kernel, clock
        kernel.on_change = self._before_change
        self.frames_work = True
        self.send_error = None
        self.frames = []  # when each of the service's was sent
        self.delays = []  # of each inbound packet
        self.traffic, self.socket = self, Mailbox()
        self._coming, self._waiting = [], []
        self._dozed_s, self._stirred_at = 0, clock()
        self._said_dozing = False  # the access point holds packets until it hears otherwise
        self._dozes_from = self._stirred_at  # the earliest, under the present setting

    def expect(self, time, size=98, answered=True):
        heapq.heappush(self._coming, (time, size, answered))

    def dozed_s(self):
        return self._dozed_s + max(self.clock() - self._dozes_at(), 0)

    def dozing(self):
        return self.clock() > self._dozes_at()

    def next_event(self):
        period_s = BEACON_S * self.kernel.listen_beacons()
        fetch = math.ceil(self._waiting[0][0] / period_s) * period_s if self._waiting else math.inf
        return min(fetch, self._coming[0][0] if self._coming else math.inf)

    def play_event(self):
        if self._coming and self._coming[0][0] <= self.next_event():
            packet = heapq.heappop(self._coming)
            if not self.kernel.connected:
                return
            self._waiting.append(packet)
            if self.dozing() or self._said_dozing:
                return
        self._stir()

    def observe(self):
        packets = [self.socket.recv() for _ in range(len(self.socket.queue))]
        rx_bytes = sum(size for _, inbound, size in packets if inbound)
        self.counts = Counts(rx_bytes, 0, 0, 0)
        return Observation(self.clock(), packets, rx_bytes, len(packets))

    def nudge(self, bssid):
        assert bssid == self.kernel.bssid or not self.kernel.connected
        if self.send_error:
            raise OSError(self.send_error, "refused by the stand-in")
        self.frames.append(self.clock())
        if self.frames_work or not self.kernel.dozes:
            self._stir()

    def close(self):
        pass

    def _dozes_at(self):
        if not self.kernel.dozes:
            return math.inf
        return max(self._stirred_at + self.kernel.timer_s, self._dozes_from)

    def _before_change(self):
        self._said_dozing |= self.dozing()
        self._dozed_s, self._dozes_from = self.dozed_s(), self.clock()
        if not self.kernel.dozes and self.kernel.restarts_timer:
            self._stirred_at = self.clock()

    def _stir(self):
        self._dozed_s, self._said_dozing = self.dozed_s(), False
        now = self._stirred_at = self._dozes_from = self.clock()
        for arrived, size, answered in self._waiting:
            self.delays.append(now - arrived)
            self.socket.post((now, True, size))
            if answered:
                self.socket.post((now, False, 98))
        self._waiting.clear()
