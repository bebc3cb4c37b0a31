"""What a radio on a given link can be told to do."""

from dataclasses import dataclass

USUAL_BEACON_S = 0.1024
USUAL_DTIM = 2
# The time awake that hearing one beacon costs a dozing radio.
BEACON_WAKE_S = 0.003
# mac80211 and the common laptop drivers doze after this much silence.
USUAL_TIMER_S = 0.1
# brcmfmac asks its firmware for the longest timer that it accepts.
BRCMFMAC_TIMER_S = 2.0
BRCMFMAC_TIMER_STEP_MS = 10
# What Broadcom's own host drivers put in the association request.
USUAL_LISTEN_INTERVAL = 10

HARDWARE_NAMES = ("switch", "brcmfmac")


@dataclass(frozen=True)
class Radio:
    """The controls of one radio and the timing of its link."""

    timer_s: float = USUAL_TIMER_S  # the driver's own time awake after each packet
    tunable: bool = False  # the timer and the listen interval can be set
    beacon_s: float = USUAL_BEACON_S
    dtim: int = USUAL_DTIM
    listen_interval: int = USUAL_LISTEN_INTERVAL  # beacons that the access point buffers for

    def reachable_beacons(self, skip_dtim: bool) -> list[int]:
        """The listen intervals that may be used, shortest first."""
        if not self.tunable:
            return [self.dtim]
        longest = self.listen_interval if skip_dtim else 1
        return sorted({1, self.dtim, *range(1, longest + 1)})

    def nearest_beacons(self, polling_ms: float, skip_dtim: bool) -> int:
        """The usable listen interval nearest to a polling time."""
        wanted = polling_ms / 1000 / self.beacon_s
        return min(self.reachable_beacons(skip_dtim), key=lambda beacons: abs(beacons - wanted))

    def timer_ms_for(self, hold_s: float) -> int:
        """The value nearest to a hold that a tunable radio's timer accepts."""
        steps = round(min(hold_s, self.timer_s) * 1000 / BRCMFMAC_TIMER_STEP_MS)
        return max(steps, 1) * BRCMFMAC_TIMER_STEP_MS

    def timer_s_at(self, timer_ms: int | None) -> float:
        """The time awake after each packet, with the timer so set or left to the driver."""
        return timer_ms / 1000 if timer_ms else self.timer_s

    def polling_limit(self, skip_dtim: bool) -> str:
        """Why an effective polling time can differ from the one requested."""
        if not self.tunable:
            return "the driver polls at each DTIM"
        if skip_dtim:
            return f"whole beacons, within the listen interval of {self.listen_interval}"
        return "one beacon or the DTIM period, since skip_dtim is off"


def modelled_radio(hardware: str, dtim: int, vendor_controls: bool = True) -> Radio:
    """The radio that a name in HARDWARE_NAMES stands for."""
    if hardware == "brcmfmac":
        return Radio(timer_s=BRCMFMAC_TIMER_S, tunable=vendor_controls, dtim=dtim)
    return Radio(dtim=dtim)
