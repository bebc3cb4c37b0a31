"""What a radio on a given link can be told to do."""

from dataclasses import dataclass, replace
from typing import get_args

from wifiadapt.names import Hardware

USUAL_BEACON_S = 0.1024
USUAL_DTIM = 2
# The time awake that hearing one beacon costs a dozing radio.
BEACON_WAKE_S = 0.003
# mac80211 and the common laptop drivers doze after this much silence.
USUAL_TIMER_S = 0.1
# Broadcom's firmware takes these timers. Its driver asks for the longest, or lately for 0.2 s.
LONGEST_TIMER_S = 2.0
NEWER_TIMER_S = 0.2
TIMER_STEP_MS = 10
# What Broadcom's own host drivers put in the association request.
USUAL_LISTEN_INTERVAL = 10


@dataclass(frozen=True)
class Radio:
    """The controls of one radio and the timing of its link."""

    timer_s: float = USUAL_TIMER_S  # the driver's own time awake after each packet
    timer_fixed: bool = False  # it was measured to be so, whatever the firmware reports
    tunable: bool = False  # the timer and the listen interval can be set
    firmware_hold: bool = False  # it can be told not to doze, with the switch left on
    frames: bool = True  # frames can be sent, and each keeps it awake for one timer
    beacon_s: float = USUAL_BEACON_S
    dtim: int = USUAL_DTIM
    dtim_known: bool = True
    listen_interval: int = USUAL_LISTEN_INTERVAL  # beacons that the access point buffers for

    @property
    def longest_timer_s(self) -> float:
        return LONGEST_TIMER_S if self.tunable else self.timer_s

    def on_link(self, beacon_s: float, dtim: int) -> "Radio":
        """With a link's timing, where 0 is unknown and counts as the usual."""
        return replace(
            self, beacon_s=beacon_s or USUAL_BEACON_S, dtim=dtim or USUAL_DTIM, dtim_known=dtim > 0
        )

    def without_vendor_controls(self) -> "Radio":
        return replace(self, tunable=False, firmware_hold=False)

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

    def timer_ms_for(self, hold_s: float) -> int:
        """The value nearest to a hold that a tunable radio's timer accepts."""
        steps = round(min(hold_s, LONGEST_TIMER_S) * 1000 / TIMER_STEP_MS)
        return max(steps, 1) * TIMER_STEP_MS

    def timer_s_at(self, timer_ms: int | None) -> float:
        """The time awake after each packet, with the timer so set or left to the driver."""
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


# The radios that replay can model, by the names of --hardware.
HARDWARE_NAMES: tuple[str, ...] = get_args(Hardware)
_PI = Radio(timer_s=LONGEST_TIMER_S, tunable=True, firmware_hold=True)
MODELLED = dict(zip(HARDWARE_NAMES, (Radio(), _PI), strict=True))


def modelled_radio(hardware: str, dtim: int, vendor_controls: bool = True) -> Radio:
    radio = replace(MODELLED[hardware], dtim=dtim)
    return radio if vendor_controls else radio.without_vendor_controls()
