"""Work back from when packets were delivered to when they reached the access point."""

from collections.abc import Sequence
from copy import copy

from wifiadapt.policy.awake import Wakefulness
from wifiadapt.policy.types import NEVER, Packet

# What follows a held packet this closely was held with it, or answers it.
_FETCH_S = 0.015
# Soon after other traffic, packets come early in a polling time more often than late. With half,
# the waiting of the benchmark's traces under stock power save came out about an eighth too low.
_BUSY_SHARE = 0.6
# Its multiples spread evenly over 0 to 1, so a few guesses average out as many random ones would.
_GOLDEN_RATIO = 0.618034


class Delays:
    """A packet that ends a doze came at an unknown time since the last poll. Others are on time."""

    def __init__(self) -> None:
        self.waiting_s = 0.0
        self._guess = 0.0
        self._held_s, self._fetched_by = 0.0, -NEVER

    def undelay(self, packets: Sequence[Packet], awake: Wakefulness) -> list[Packet]:
        """Takes the radio as it was before these packets, and leaves it so."""
        awake = copy(awake)
        polling_s = awake.radio.beacon_s * (awake.setting.listen_beacons or awake.radio.dtim)
        arrivals = []
        for time, inbound, size in packets:
            if inbound and awake.dozing(time):
                dozed_s = time - awake.dozes_at
                longest_s = min(dozed_s, polling_s)
                self.waiting_s += longest_s * (_BUSY_SHARE if dozed_s < 2 * polling_s else 0.5)
                # Always half would tie every arrival to one phase of a model's beacons.
                self._guess = (self._guess + _GOLDEN_RATIO) % 1
                self._held_s, self._fetched_by = self._guess * longest_s, time + _FETCH_S
            awake.stir(time)
            arrivals.append((time - self._held_s * (time < self._fetched_by), inbound, size))
        return arrivals
