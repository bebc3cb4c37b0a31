"""What the core asks of a policy, and which one the settings call for."""

from typing import Protocol

from wifiadapt.config import Config
from wifiadapt.policy.hardware import Radio
from wifiadapt.policy.paper_loss import PaperPolicy
from wifiadapt.policy.radio_loss import RadioPolicy
from wifiadapt.policy.types import Belief, Observation, Plan


class Policy(Protocol):
    """Chooses when the radio should be awake, and leaves the means to the core."""

    def step(self, observation: Observation) -> Plan: ...

    def interrupt(self, network: str) -> None:
        """Learn nothing from the time since the last step: the link was down or not ours."""

    def retune(self, config: Config, radio: Radio) -> None:
        """Go on under other settings or on another link, keeping all that still applies."""

    def belief(self) -> Belief: ...


def learning_policy(config: Config, radio: Radio) -> Policy:
    return (PaperPolicy if config.loss == "paper" else RadioPolicy)(config, radio)
