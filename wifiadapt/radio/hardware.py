"""What a radio on a given link does, and what it can be told to do."""

from dataclasses import dataclass, replace

USUAL_BEACON_S = 0.1024
USUAL_DTIM = 2
# The time awake that hearing one beacon costs a dozing radio.
BEACON_WAKE_S = 0.003
# A packet that the access point has buffered arrives within this long of the radio asking for it.
FETCH_S = 0.02
# mac80211 and the common laptop drivers doze after this much silence.
USUAL_TIMER_S = 0.1
# Broadcom's firmware takes these timers. Its driver asks for the longest, or lately for 0.2 s.
LONGEST_TIMER_S = 2.0
NEWER_TIMER_S = 0.2
TIMER_STEP_MS = 10
# What Broadcom's own host drivers put in the association request.
USUAL_LISTEN_INTERVAL = 10
# Realtek's drivers have no timer. They count the packets of each such period.
COUNTED_PERIOD_S = 2.0


@dataclass(frozen=True)
class Radio:
    """The controls of one radio and the timing of its link."""

    timer_s: float = USUAL_TIMER_S  # the driver's own time awake after each packet
    timer_fixed: bool = False  # `verify` measured it so, whatever the firmware reports
    timer_is_beacon: bool = False  # the timer is one beacon interval of the link
    busy_packets: int = 0  # in place of a timer: awake above so many, one way, in a counted period
    dozes: bool = True  # only status and the report read it, so a wrong False stops no guard
    obeys_switch: bool = True
    tunable: bool = False  # the timer and the listen interval can be set
    firmware_switch: bool = False  # the firmware can be told not to doze, with the switch left on
    frames: bool = True  # frames can be sent, and each keeps it awake for one timer
    fragile: bool = False  # it is reported to fail when it dozes or wakes, so it is toggled seldom
    beacon_s: float = USUAL_BEACON_S
    dtim: int = USUAL_DTIM
    dtim_known: bool = True
    listen_interval: int = USUAL_LISTEN_INTERVAL  # beacons that the access point buffers for

    def on_link(self, beacon_s: float, dtim: int) -> "Radio":
        """With a link's timing, where 0 is unknown and counts as the usual."""
        beacon_s = beacon_s or USUAL_BEACON_S
        return replace(
            self,
            timer_s=beacon_s if self.timer_is_beacon else self.timer_s,
            beacon_s=beacon_s,
            dtim=dtim or USUAL_DTIM,
            dtim_known=dtim > 0,
        )

    def without_vendor_controls(self) -> "Radio":
        return replace(self, tunable=False, firmware_switch=False)

    def with_short_timer(self, shortest_hold_s: float) -> "Radio":
        """This radio with its timer cut to the shortest hold, if the timer can be set.

        Frames stretch that timer to any longer hold. It stays at 100 ms or more, so that they can
        keep up.
        """
        steps = round(max(shortest_hold_s, USUAL_TIMER_S) * 1000 / TIMER_STEP_MS)
        timer_s = min(steps * TIMER_STEP_MS / 1000, self.timer_s)
        return replace(self, timer_s=timer_s) if self.tunable else self

    def reachable_beacons(self, skip_dtim: bool) -> list[int]:
        """The listen intervals that may be used, shortest first."""
        if not self.tunable:
            return [self.dtim]
        if not self.dtim_known:
            return [1]  # any other might sleep through broadcasts
        longest = self.listen_interval if skip_dtim else 1
        return sorted({1, self.dtim, *range(1, longest + 1)})

    def nearest_beacons(self, polling_ms: float, skip_dtim: bool) -> int:
        """The usable listen interval nearest to a polling time."""
        wanted = polling_ms / 1000 / self.beacon_s
        return min(self.reachable_beacons(skip_dtim), key=lambda beacons: abs(beacons - wanted))

    def timer_s_at(self, timer_ms: int | None) -> float:
        """The time awake after each packet, with the timer so set or left to the driver."""
        if self.busy_packets:
            return FETCH_S
        return timer_ms / 1000 if timer_ms and not self.timer_fixed else self.timer_s

    def polling_limit(self, skip_dtim: bool) -> str:
        """Why an effective polling time can differ from the one requested."""
        if not self.tunable:
            return "the driver polls at each DTIM"
        if not self.dtim_known:
            return "each beacon, since the DTIM period is not known"
        if skip_dtim:
            return f"whole beacons, within the listen interval of {self.listen_interval}"
        return "one beacon or the DTIM period, since skip_dtim is off"
