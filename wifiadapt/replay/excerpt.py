"""The start of one run, kept for drawing."""

from wifiadapt.policy.base import Policy
from wifiadapt.policy.types import Belief
from wifiadapt.radio.types import Decision, Observation, Packet
from wifiadapt.replay.radio_model import SHOWN_S


class Excerpt:
    def __init__(self) -> None:
        self.steps: list[tuple[float, Belief]] = []
        self.packets: list[Packet] = []

    def note(self, policy: Policy, observation: Observation, decision: Decision) -> None:
        if not self.steps or self.steps[-1][0] <= SHOWN_S:
            self.steps.append((observation.now, policy.belief()))
            self.packets += observation.packets
