"""The core's two measurements, on a radio that is real and whose packets can be timed."""

from wifiadapt.measure.broadcasts import BroadcastCheck
from wifiadapt.measure.measurement import Measurement
from wifiadapt.policy.types import Plan
from wifiadapt.radio.awake import Wakefulness
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import Link, Observation

# A trial's window joins the plans this long before it. The longest idle wait is shorter.
TRIAL_NOTICE_S = 60.0


class Instruments:
    def __init__(self, seed: float) -> None:
        self.measurement = Measurement()
        self.broadcasts = BroadcastCheck(seed)
        self._network: str | None = None

    def new_link(self, link: Link | None) -> None:
        self.measurement.interrupt()
        self.broadcasts.interrupt()
        if link and link.ssid != self._network:
            self._network = link.ssid
            self.broadcasts.start_over()

    def observe(
        self, observation: Observation, awake: Wakefulness, assumed: Radio, checking: bool
    ) -> bool:
        """Returns whether what is known of the radio may have changed."""
        if checking:
            self.broadcasts.observe(observation, _polled(awake, awake.radio) * assumed.beacon_s)
        elif self.broadcasts.window:
            self.broadcasts.interrupt()
        if observation.overflowed:
            self.measurement.restart_silence(observation.now)
        elif observation.packets:
            return self.measurement.observe(observation.packets, awake, assumed)
        return False

    def proved_deaf(self) -> bool:
        """True once for each proof, since the next try needs its own."""
        if deaf := self.broadcasts.hears is False:
            self.broadcasts.start_over()
        return deaf

    def amend(self, plan: Plan, now: float) -> Plan:
        """Add the time awake that the check for lost broadcasts needs."""
        window = self.broadcasts.window
        if window is None or now >= window[1]:
            return plan
        reason = "awake for a moment, to count broadcasts" if now >= window[0] else plan.reason
        return plan._replace(reason=reason, windows=sorted([*plan.windows, window]))

    def measured(self, awake: Wakefulness, assumed: Radio) -> dict[str, float | bool | None]:
        dozes, timer_s, timer_obeyed, frames_work = self.measurement.findings
        if timer_obeyed:
            timer_s = assumed.timer_s_at(awake.setting.timer_ms)
        polled = self.measurement.polled.get(_polled(awake, assumed))
        return {
            "dozes": dozes,
            "timer_ms": timer_s and round(timer_s * 1000),
            "polling_ms": polled and round(polled * assumed.beacon_s * 1000, 1),
            "frames_work": frames_work,
            "hears_broadcasts": self.broadcasts.hears,
        }


def _polled(awake: Wakefulness, radio: Radio) -> int:
    return awake.setting.listen_beacons or radio.dtim
