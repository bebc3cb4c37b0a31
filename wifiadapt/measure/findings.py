"""What `wifiadaptctl verify` has found of a device, and how that changes what is assumed."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from wifiadapt.radio.hardware import Radio

# A measured timer is believed only up to this. No driver's is this long, and a longer one would
# space a guard's frames so widely that they did nothing.
_LONGEST_BELIEVED_S = 4.0


class Measured(NamedTuple):
    """What status shows under `measured`. None is not known."""

    dozes: bool | None
    timer_ms: int | None
    polling_ms: float | None
    frames_work: bool | None
    hears_broadcasts: bool | None


@dataclass(frozen=True)
class Findings:
    """What `verify` found of one device. None is not known."""

    kernel: str = ""  # the release that they were made under; another may have another driver
    dozes: bool | None = None
    timer_ms: int | None = None
    least_timer_ms: int | None = None  # the shortest that fits as well. Early frames do no harm.
    frames_work: bool | None = None
    obeys_timer: bool | None = None  # the firmware acts on the timer that it is given
    # How many beacons pass between two polls. That applies only on links with this DTIM period.
    polled_beacons: int | None = None
    dtim: int | None = None

    def applied_to(self, radio: Radio) -> Radio:
        """The radio with what was found in place of what was assumed."""
        polled_beacons = self.polled_beacons_on(radio)
        if self.obeys_timer is False:
            radio = replace(radio, tunable=False, timer_fixed=True)
        # A tunable radio's timer is read from its firmware, which is more exact.
        if self.least_timer_ms and not (radio.tunable or radio.busy_packets):
            timer_s = min(self.least_timer_ms / 1000, _LONGEST_BELIEVED_S)
            radio = replace(radio, timer_s=timer_s, timer_fixed=True)
        return replace(
            radio,
            dtim=radio.dtim if radio.tunable else polled_beacons or radio.dtim,
            frames=radio.frames and self.frames_work is not False,
            dozes=radio.dozes if self.dozes is None else self.dozes,
        )

    def polled_beacons_on(self, radio: Radio) -> int | None:
        return self.polled_beacons if self.dtim == radio.dtim else None
