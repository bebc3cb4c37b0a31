"""The station's one book of time awake, and its one estimate of how long packets waited."""

from collections.abc import Sequence

from wifiadapt.radio.awake import Wakefulness
from wifiadapt.radio.hardware import FETCH_S, USUAL_TIMER_S, Radio
from wifiadapt.radio.types import NEVER, Packet, Setting

# A longer gap ends a burst. It is a little over the timer, so that the samples of a counter
# recording, which are 100 ms apart, make one burst.
BURST_GAP_S = USUAL_TIMER_S * 1.01
# The share of its longest possible wait that a packet waits on average: after a long doze, and
# after one of under two polling times. Soon after other traffic, packets more often come early in a
# polling time. A half there too would put stock power save's waiting an eighth too low, on the
# benchmark's traces.
_IDLE_SHARE, _BUSY_SHARE = 0.5, 0.6
# The same where a frame of ours ended the doze, and so fetched the packet before a poll would have.
# That is a third after a long doze, since polls have taken the longer waits, and a half otherwise.
_FRAMED_SHARE = 0.4


class Logbook(Wakefulness):
    """Follows the real radio from the packets that were delivered and the frames that were sent.

    A packet is seen only once it is delivered. If it ended a doze, it reached the access point at
    some unknown time since the radio last polled.
    """

    def __init__(self, radio: Radio, setting: Setting, now: float) -> None:
        super().__init__(radio, setting, now)
        self.last_packet = self.last_inbound = self.burst_from = -NEVER
        self.waiting_s = 0.0
        # The times of inbound packets that found the radio awake only thanks to frames. The caller
        # empties this.
        self.met_by_frames: list[float] = []

    def hear(self, packets: Sequence[Packet], waits: dict[float, float]) -> None:
        """Take in some packets. `waits` gains the longest wait of each that met a dozing radio."""
        last, counted = self.last_packet, self.radio.busy_packets
        # Across a shorter gap the radio stays awake and the burst goes on, so there is no work.
        short_gap_s = -NEVER if counted else min(self.timer_s, BURST_GAP_S)
        for time, inbound, _ in packets:
            if time - last > short_gap_s:
                self.stir(-NEVER, last)
                if inbound:
                    self._meet(time, last, waits)
                if time - last > BURST_GAP_S:
                    self.burst_from = time
                self.stir(time, time)
                if counted:
                    self.count_packet(time, inbound)
            if inbound:
                self.last_inbound = time
            last = time
        self.last_packet = last
        self.stir(-NEVER, last)

    def dozed_within(self, seconds: float, now: float) -> bool:
        """Whether the radio dozes now, or woke less than so long ago."""
        return self.dozing(now) or now - self.woke_at < seconds

    def _meet(self, time: float, packet_before: float, waits: dict[float, float]) -> None:
        """Enter how an inbound packet found the radio.

        Either a frame of ours fetched it, or a poll did, or only frames had kept the radio awake
        for it. A packet that came within the timer of the one before needs no entry.
        """
        if packet_before < self.woke_at <= time < self.woke_at + FETCH_S:
            waits[time] = min(self.woke_at - self.dozed_from, self.polling_s)
            self.waiting_s += waits[time] * _FRAMED_SHARE
        elif self.dozing(time):
            dozed_s = time - self.dozes_at
            waits[time] = min(dozed_s, self.polling_s)
            share = _BUSY_SHARE if dozed_s < 2 * self.polling_s else _IDLE_SHARE
            self.waiting_s += waits[time] * share
        elif packet_before + self.timer_s < time and self.stirred_at > packet_before:
            self.met_by_frames.append(time)
