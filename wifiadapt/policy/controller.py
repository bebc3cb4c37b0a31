"""The one controller behind the service, the dry run and replay: a policy, kept within the caps."""

from wifiadapt.config import Config
from wifiadapt.policy.hardware import Radio
from wifiadapt.policy.limits import TOGGLES_PER_MINUTE, TUNINGS_PER_MINUTE, MinuteCap
from wifiadapt.policy.paper_loss import PaperPolicy
from wifiadapt.policy.radio_loss import RadioPolicy
from wifiadapt.policy.types import Decision, LearningPolicy, Observation, Policy, Setting


def learning_policy(config: Config, radio: Radio) -> LearningPolicy:
    """The policy that the configured loss calls for."""
    return (PaperPolicy if config.loss == "paper" else RadioPolicy)(config, radio)


class Controller:
    """Passes on a policy's decisions, and holds back those that would write too often."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.setting = Setting(power_save=True)
        self._toggles = MinuteCap(TOGGLES_PER_MINUTE)
        self.tunings = MinuteCap(TUNINGS_PER_MINUTE)

    def step(self, observation: Observation) -> Decision:
        decision = self.policy.step(observation)
        if decision.setting == self.setting:
            return decision
        decision = self._cap_toggle(self._cap_tuning(decision, observation.now), observation.now)
        self.setting = decision.setting
        return decision

    def note_power_save(self, power_save: bool) -> None:
        """Take note of a state that the controller did not ask for."""
        self.setting = self.setting._replace(power_save=power_save)

    def note_exempt_toggle(self, now: float) -> None:
        """Count a toggle that the cap may not refuse, so that the next doze makes up for it."""
        self._toggles.spend(now)

    def _cap_toggle(self, decision: Decision, now: float) -> Decision:
        wanted = decision.setting
        if wanted.power_save == self.setting.power_save:
            return decision
        # Dozing needs a second toggle to wake with.
        free_at = self._toggles.free_at(2 if wanted.power_save else 1)
        if free_at <= now:
            self._toggles.spend(now)
            return decision
        return decision._replace(
            setting=wanted._replace(power_save=self.setting.power_save),
            reason=f"no change for now: the cap is {TOGGLES_PER_MINUTE} toggles a minute",
            wake_at=min(decision.wake_at, free_at),
        )

    def _cap_tuning(self, decision: Decision, now: float) -> Decision:
        untuned = self.setting._replace(power_save=decision.setting.power_save)
        if decision.setting == untuned:
            return decision
        free_at = self.tunings.free_at()
        if free_at <= now:
            self.tunings.spend(now)
            return decision
        return decision._replace(setting=untuned, wake_at=min(decision.wake_at, free_at))
