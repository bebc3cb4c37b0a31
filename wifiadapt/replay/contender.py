"""What can steer the model of the radio: the service's own core, or any rule to compare it with."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from wifiadapt.config import Config
from wifiadapt.core.precedence import Wishes, usual_profile
from wifiadapt.core.steering import Steering, learning_policy
from wifiadapt.policy.base import Policy
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import Decision, Link, Observation, Setting, Train

DecisionListener = Callable[[Policy, Observation, Decision], None]


class Contender(ABC):
    """Steers a modelled radio. The simulation carries out each decision, and refuses none."""

    @abstractmethod
    def step(self, observation: Observation) -> Decision: ...

    def frames_sent(self, train: Train) -> object:  # noqa: B027
        """Some of the frames that it decided on have gone."""


@dataclass
class _ObedientKernel:
    """Reports whatever it was last told."""

    radio: Radio
    reported: Setting
    found: bool = True


class Steered(Contender):
    """The service's core in mode adapt, on a radio that does as it is told.

    A radio whose timer can be set is taken to be a Raspberry Pi's, with no battery.
    """

    def __init__(
        self,
        config: Config,
        radio: Radio,
        make_policy: Callable[[Config, Radio], Policy] = learning_policy,
        on_decision: DecisionListener | None = None,
    ) -> None:
        self._kernel, self.on_decision = _ObedientKernel(radio, Setting(True)), on_decision
        config = config.model_copy(update={"mode": "adapt", "networks": {}})
        wishes = Wishes(config, usual_profile=usual_profile(radio.tunable, has_battery=False))
        self.core = Steering(self._kernel, wishes, 0.0, make_policy=make_policy)
        self.core.link_read(Link("recorded", bytes(6), radio.beacon_s, radio.dtim), 0.0)

    def step(self, observation: Observation) -> Decision:
        core, now = self.core, observation.now
        if core.check_due(now):
            core.checked(now)
        decision = core.step(observation)
        if decision.setting != self._kernel.reported:
            self._kernel.reported = decision.setting or self._kernel.reported
            core.done(now)
        if self.on_decision:
            self.on_decision(core.policy, observation, decision)
        return decision

    def frames_sent(self, train: Train) -> object:
        return self.core.frames_sent(train)
