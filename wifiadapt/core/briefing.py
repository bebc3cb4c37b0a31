"""When a policy hears of traffic."""

from wifiadapt.core.actuator import Actuator
from wifiadapt.policy.base import Policy
from wifiadapt.policy.types import Plan
from wifiadapt.radio.types import Observation

# Later in a burst the actuator's looks thin out, by how much depending on the hold.
LONGEST_UNTOLD_S = 0.9


class Briefing:
    """Early in a burst the core looks again before the timer ends, so a plan can wait until then.

    That spares the learner a quarter of its calls, which are the dearest part of a wake.
    """

    def __init__(self) -> None:
        self._plan = Plan("")
        self._untold: Observation | None = None

    def plan(self, policy: Policy, observation: Observation, actuator: Actuator) -> Plan:
        now, last, radio = observation.now, self._plan, actuator.awake.radio
        timer_s = radio.timer_s_at(actuator.awake.setting.timer_ms)
        flowing = observation.packets and actuator.flow.goes_on(now, timer_s)
        if self._untold:
            observation, self._untold = _joined(self._untold, observation), None
        # A timer or the switch is set before the burst ends. With glances, the look is the first.
        can_wait = radio.frames and not radio.tunable and last.heeds_packets and not last.glances
        if flowing and can_wait and now - observation.packets[0][0] < LONGEST_UNTOLD_S:
            self._untold = observation
            return Plan("traffic is flowing", last.hold_s, heeds_packets=True)
        self._plan = policy.step(observation)
        return self._plan


def _joined(first: Observation, second: Observation) -> Observation:
    return Observation(
        second.now,
        [*first.packets, *second.packets],
        first.rx_bytes + second.rx_bytes,
        first.frames + second.frames,
        first.overflowed or second.overflowed,
        first.group_frames + second.group_frames,
    )
