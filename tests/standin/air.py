"""A radio and its access point, with no code in common with the product's model of them."""

import heapq
import math
from collections import deque

from tests.standin.kernel import Mailbox
from wifiadapt.linux.counters import Counts
from wifiadapt.radio.types import Observation

BEACON_S = 0.1024


class Air:
    """Really holds back what meets a dozing radio. Is also the service's sensor and its socket."""

    def __init__(self, kernel, clock):
        self.kernel, self.clock = kernel, clock
        kernel.on_change = self._before_change
        self.frames_work = True
        self.send_error = None
        self.timer_s = self.polled_beacons = None  # where they are not what the kernel thinks
        self.busy_packets = None  # as Realtek's drivers do, it counts packets and has no timer
        self._tick, self._counts, self._busy_until = 0, [0, 0], 0
        self.delivered = []  # when each packet passed, either way
        self.lag_s, self.beacon_s = lambda: 0, BEACON_S
        self.broadcasts, self.hears = deque(), lambda: True  # the second, while dozing
        self.frames = []  # when each of the service's was sent
        self.delays = []  # of each inbound packet
        self.traffic, self.socket = self, Mailbox()
        self._coming, self._waiting = [], []
        self._fetch_at, self._broadcasts_heard, self._kept_broadcasts = math.inf, 0, deque()
        self._dozed_s, self._stirred_at = 0, clock()
        self._said_dozing = False  # the access point holds packets until it hears otherwise
        self._dozes_from = self._stirred_at  # the earliest, under the present setting

    def expect(self, time, size=98, answered=True, inbound=True):
        heapq.heappush(self._coming, (time, size, answered, inbound))

    def dozed_s(self):
        return self._dozed_s + max(self.clock() - self._dozes_at(), 0)

    def dozing(self):
        return self.clock() > self._dozes_at()

    def next_event(self):
        packet = self._coming[0][0] if self._coming else math.inf
        return min(self._fetch_at, packet, self.broadcasts[0] if self.broadcasts else math.inf)

    def play_event(self):
        time = self.next_event()
        if self.broadcasts and self.broadcasts[0] == time:
            self.broadcasts.popleft()
            if not self.dozing():
                self._broadcasts_heard += 1
            elif self.hears():  # the access point keeps it until the next DTIM
                period_s = self.beacon_s * self.kernel.dtim
                self._kept_broadcasts.append(math.ceil(time / period_s) * period_s)
        elif time == self._fetch_at:
            self._stir()
        elif (packet := heapq.heappop(self._coming)) and self.kernel.connected:
            self._waiting.append(packet)
            is_request = not packet[3] and len(self._waiting) == 1  # a reply waits with its cause
            if is_request or not (self.dozing() or self._said_dozing):
                self._stir()
            elif len(self._waiting) == 1:
                period_s = self.beacon_s * (self.polled_beacons or self.kernel.listen_beacons())
                self._fetch_at = math.ceil(time / period_s) * period_s + self.lag_s()

    def has_packets(self):
        return bool(self.socket.queue)

    def observe(self):
        packets = [self.socket.recv() for _ in range(len(self.socket.queue))]
        rx_bytes = sum(size for _, inbound, size in packets if inbound)
        self.counts = Counts(rx_bytes, 0, 0, 0)
        while self._kept_broadcasts and self._kept_broadcasts[0] <= self.clock():
            self._broadcasts_heard += bool(self._kept_broadcasts.popleft())
        group, self._broadcasts_heard = self._broadcasts_heard, 0
        return Observation(self.clock(), packets, rx_bytes, group)

    def send_frame(self, bssid):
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
        if self.busy_packets:
            return max(self._stirred_at + 0.01, self._dozes_from, self._busy_until)
        return max(self._stirred_at + (self.timer_s or self.kernel.timer_s), self._dozes_from)

    def _count(self, inbound):
        """rtw88's watchdog: a busy period of 2 s keeps the radio awake for the next."""
        if (tick := self.clock() // 2) != self._tick:
            self._tick, self._counts = tick, [0, 0]
        self._counts[inbound] += 1
        if self._counts[inbound] > (self.busy_packets or math.inf):
            self._busy_until = 2 * (tick + 2)

    def _before_change(self):
        self._said_dozing |= self.dozing()
        self._dozed_s, self._dozes_from = self.dozed_s(), self.clock()
        if not self.kernel.dozes and self.kernel.restarts_timer:
            self._stirred_at = self.clock()

    def _stir(self):
        self._dozed_s, self._said_dozing = self.dozed_s(), False
        now = self._stirred_at = self._dozes_from = self.clock()
        for arrived, size, answered, inbound in self._waiting:
            self.delays += [now - arrived] * inbound
            self.socket.post((now, inbound, size))
            self.delivered.append(now)
            self._count(inbound)
            if answered:
                self.socket.post((now, False, 98))
        self._waiting.clear()
        self._fetch_at = math.inf
