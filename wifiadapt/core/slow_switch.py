"""Slow a plan down for a fragile card, which gets no frames and should seldom be toggled."""

from collections import deque

from wifiadapt.core.actuator import STREAM_S
from wifiadapt.core.logbook import Logbook
from wifiadapt.policy.types import Plan
from wifiadapt.radio.types import NEVER, Observation

# Traffic is lively once inbound packets have come at _MOMENTS moments, at least _MOMENT_S apart,
# within _WITHIN_S. A call, a stream, typing or a ping each second is; a page load or a heartbeat is
# not.
_MOMENTS, _WITHIN_S = 6, 6.0
_MOMENT_S = 0.4
# It is a real pause when traffic has not been lively for this long.
_PAUSE_S = 15.0


class SlowSwitch:
    """Turns the policy's many short holds into one window, which lasts while traffic is lively."""

    def __init__(self) -> None:
        self._moments = deque([-NEVER], maxlen=_MOMENTS)
        self._awake = (-NEVER, -NEVER)

    def slowed(self, plan: Plan, observation: Observation, book: Logbook) -> Plan:
        moments, streaming = self._moments, book.last_packet - book.burst_from >= STREAM_S
        # A policy that asks for no hold has found that waiting costs less, as at a small γ.
        wanted = plan.hold_s > book.radio.timer_s or streaming
        for time, inbound, _ in observation.packets:
            if inbound and time - moments[-1] >= _MOMENT_S:
                moments.append(time)
                if wanted and time - moments[0] < _WITHIN_S:
                    self._awake = time, time + _PAUSE_S
        lively = observation.now < self._awake[1]
        reason = (
            "staying awake until traffic pauses"
            if lively
            else "left to doze until traffic is lively"
        )
        return plan._replace(reason=reason, hold_s=0, windows=[self._awake], heeds_packets=True)
