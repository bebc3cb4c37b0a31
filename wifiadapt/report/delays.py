"""Work back from when packets were delivered to when they reached the access point."""

from collections.abc import Sequence

from wifiadapt.radio.awake import Wakefulness
from wifiadapt.radio.types import NEVER, Packet

# What follows a held packet this closely was held with it, or answers it.
_FETCH_S = 0.015
# Soon after other traffic, packets come early in a polling time more often than late. With half,
# the waiting of the benchmark's traces under stock power save came out about an eighth too low.
_BUSY_SHARE = 0.6
# A third if the doze was long, since a poll fetches the longer waits first, and a half if short.
_FRAMED_SHARE = 0.4
# Its multiples spread evenly over 0 to 1, so a few guesses average out as many random ones would.
_GOLDEN_RATIO = 0.618034


class Delays:
    """A packet that ends a doze came at an unknown time since the last poll. Others are on time."""

    def __init__(self) -> None:
        self.waiting_s = 0.0
        self._guess, self._last_packet = 0.0, -NEVER
        self._held_s, self._fetched_by = 0.0, -NEVER

    def undelay(self, packets: Sequence[Packet], awake: Wakefulness) -> list[Packet]:
        """Takes the radio as it was before these packets, and stirs it."""
        polling_s = awake.radio.beacon_s * (awake.setting.listen_beacons or awake.radio.dtim)
        arrivals = []
        for time, inbound, size in packets:
            # A frame of ours that ends a doze fetches what waits, sooner than a poll would.
            framed = self._last_packet < awake.woke_at <= time < awake.woke_at + _FETCH_S / 3
            self._last_packet = time
            if inbound and (framed or awake.dozing(time)):
                dozed_s = awake.woke_at - awake.dozed_from if framed else time - awake.dozes_at
                longest_s = min(dozed_s, polling_s)
                share = _BUSY_SHARE if dozed_s < 2 * polling_s else 0.5
                self.waiting_s += longest_s * (_FRAMED_SHARE if framed else share)
                # Always half would tie every arrival to one phase of a model's beacons.
                self._guess = (self._guess + _GOLDEN_RATIO) % 1
                self._held_s, self._fetched_by = self._guess * longest_s, time + _FETCH_S
            awake.stir(time)
            arrivals.append((time - self._held_s * (time < self._fetched_by), inbound, size))
        return arrivals
