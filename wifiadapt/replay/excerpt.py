"""The start of one run, kept for drawing."""

from wifiadapt.policy.base import Policy
from wifiadapt.policy.types import Belief
from wifiadapt.radio.awake import Wakefulness
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import Decision, Interval, Observation, Packet, Setting

# More than this is too dense to read, and would let memory grow with the recording.
SHOWN_S = 180.0


class Excerpt:
    def __init__(self) -> None:
        self.wakes: list[tuple[Observation, Decision, Belief]] = []

    def note(self, policy: Policy, observation: Observation, decision: Decision) -> None:
        if not self.wakes or self.wakes[-1][0].now <= SHOWN_S:
            self.wakes.append((observation, decision, policy.belief()))

    def packets(self) -> list[Packet]:
        return [packet for observation, _, _ in self.wakes for packet in observation.packets]

    def dozes(self, radio: Radio) -> list[Interval]:
        awake = _Dozes(radio, Setting(power_save=True), 0.0)
        for observation, decision, _ in self.wakes:
            for time, _, _ in observation.packets:
                awake.stir(time)
            awake.apply(radio, decision.setting or awake.setting, observation.now)
            if decision.frame:
                awake.stir(observation.now)
        awake.stir(self.end_s())
        return awake.dozes

    def end_s(self) -> float:
        return min(self.wakes[-1][0].now + 1, SHOWN_S)


class _Dozes(Wakefulness):
    def __init__(self, radio: Radio, setting: Setting, now: float) -> None:
        super().__init__(radio, setting, now)
        self.dozes: list[Interval] = []

    def _count_doze(self, until: float) -> None:
        self.dozes.append((self.dozes_at, until))
        super()._count_doze(until)
