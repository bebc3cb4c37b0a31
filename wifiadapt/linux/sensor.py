"""Counters and the traffic socket, turned into what a policy observes."""

import logging
from contextlib import suppress

from wifiadapt.linux import clock
from wifiadapt.linux.counters import Counters, Counts
from wifiadapt.linux.traffic import TrafficSocket
from wifiadapt.radio.chatter import is_traffic
from wifiadapt.radio.types import Observation, Packet

log = logging.getLogger(__name__)

# If the wall clock's offset changes by more than this, the clock was set. It is far more than
# passes between reading two clocks, and less than any silence that is learned from.
_CLOCK_STEP_S = 0.05
# How often the socket's filter is fitted to the machine's subnets. After a change of subnet,
# broadcasts that arrive as unicast can pass for traffic for this long.
ADDRESSES_EVERY_S = 60
# Made-up packets (see `stand_ins`) are the first of these apart, which is too short for a radio to
# doze in. They reach back at most the second: the service's longest sleep while traffic flows.
_FLOOD_GAP_S, _LONGEST_FLOOD_S = 0.05, 4.5


class Sensor:
    """Watches one interface. Without the traffic socket it works from the counters alone."""

    def __init__(self, name: str, counts_sent: bool = False) -> None:
        self._counters = Counters(name)
        self.counts = Counts(0, 0, 0, 0)  # the growth up to the latest observation
        self._observed_at = self._addresses_at = clock.now()
        self._wall_offset = clock.wall_offset()
        self.traffic: TrafficSocket | None = None
        try:
            self.traffic = TrafficSocket(name)
        except OSError as error:
            log.warning(
                "%s: no traffic socket (%s), so working from the counters alone, which cannot "
                "tell broadcast from unicast",
                name,
                error.strerror,
            )
        # The counters of what was sent are read only if asked for or needed: the socket shows sent
        # packets anyway, and reading counters is the dearest part of a wake.
        self._counts_sent = counts_sent or not self.traffic

    def observe(self) -> Observation:
        """What has happened since the last call. Raises OSError once the interface is gone."""
        wall_offset = clock.wall_offset()
        stepped = abs(wall_offset - self._wall_offset) > _CLOCK_STEP_S
        self._wall_offset = wall_offset
        packets: list[Packet] = []
        flooded = False
        if self.traffic and self.traffic.has_packets():
            flooded = self.traffic.discard_if_full()
            packets = [] if flooded else self.traffic.read(wall_offset)
        now = clock.now()
        counts = self.counts = self._counters.advance(sent=self._counts_sent)
        counted = counts.rx_packets + counts.tx_packets
        was_deaf = False
        if not self.traffic:
            packets = _lumped(counts, now, now - self._observed_at)
        elif packets or flooded:
            # Only a packet can show that the filter is out of date, so silence costs nothing.
            if now - self._addresses_at >= ADDRESSES_EVERY_S:
                self._addresses_at = now
                with suppress(OSError):  # the old filter serves until the next try
                    self.traffic.follow_addresses()
        elif (self.traffic.take_error() or counted) and not self.traffic.is_bound():
            was_deaf = counted > 0
            self._bind_again(self.traffic)
        unsure = flooded or was_deaf or (stepped and bool(packets))
        # A wall clock that was set and set back leaves the offset as it was, but the packets
        # stamped meanwhile lie outside the time since the last observation.
        if packets and not self._observed_at - 1 < packets[0][0] <= packets[-1][0] < now + 0.01:
            unsure = True
        if unsure:
            packets = stand_ins(counts, now, now - self._observed_at)
        self._observed_at = now
        broadcasts = self.traffic.take_broadcasts() if self.traffic and counts.rx_packets else 0
        return Observation(now, packets, counts.rx_bytes, broadcasts, unsure)

    def close(self) -> None:
        self._counters.close()
        if self.traffic:
            self.traffic.close()

    def _bind_again(self, traffic: TrafficSocket) -> None:
        with suppress(OSError):  # it has left again, and its next packet brings another try
            if name := self._counters.present_name():
                traffic.bind(name)
                log.info("%s: back from another network namespace; watching it again", name)


def stand_ins(counts: Counts, now: float, seconds: float) -> list[Packet]:
    """Made-up packets in place of those whose times were lost, as when the ring overflowed.

    The real ones are taken to have come without a pause, so these are inbound and evenly spaced.
    """
    most = int(min(seconds, _LONGEST_FLOOD_S) / _FLOOD_GAP_S)
    count = max(min(most, counts.rx_packets + counts.tx_packets), 1)
    size = counts.rx_bytes // count
    return [(now - _FLOOD_GAP_S * left, True, size) for left in reversed(range(count))]


# Without the traffic socket: all the counters' growth, as at most one packet each way.
def _lumped(counts: Counts, now: float, seconds: float) -> list[Packet]:
    if not is_traffic(counts.rx_bytes, counts.tx_bytes, seconds):
        return []
    both = [(now, True, counts.rx_bytes), (now, False, counts.tx_bytes)]
    return [packet for packet in both if packet[2]]
