"""The start of one run, kept for drawing."""

from wifiadapt.policy.types import Belief, Decision, LearningPolicy, Observation, Packet, Setting

# More than this is too dense to read, and would let memory grow with the recording.
SHOWN_S = 180.0


class Excerpt:
    def __init__(self) -> None:
        self.packets: list[Packet] = []
        self.wakes: list[tuple[float, Setting, Belief]] = []

    def note(self, policy: LearningPolicy, observation: Observation, decision: Decision) -> None:
        if self.wakes and self.wakes[-1][0] > SHOWN_S:
            return
        self.packets += observation.packets
        self.wakes.append((observation.now, decision.setting, policy.belief()))

    def end_s(self) -> float:
        return min(self.wakes[-1][0] + 1, SHOWN_S)
