"""What the core asks of a policy."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from wifiadapt.config import Config
from wifiadapt.policy.types import Belief, Plan
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import Observation

# The time; each expert's label, its loss and its weight after the round; and α.
RoundListener = Callable[[float, list[str], list[float], list[float], float], None]


class Policy(ABC):
    """Chooses when the radio should be awake, and leaves the means to the core."""

    on_round: RoundListener | None = None

    @abstractmethod
    def step(self, observation: Observation) -> Plan: ...

    def interrupt(self, network: str) -> None:  # noqa: B027
        """Learn nothing from the time since the last step: the link was down, or not adapting."""

    def retune(self, config: Config, radio: Radio) -> None:  # noqa: B027
        """Go on under other settings or on another link, keeping all that still applies."""

    def belief(self) -> Belief:
        return Belief([], 0, 0, 0)
