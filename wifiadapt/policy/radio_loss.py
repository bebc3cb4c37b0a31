"""The default policy: Learn-α over holds, each charged what a silence would have cost it."""

import math

from wifiadapt.config import Config
from wifiadapt.learning import LearnAlpha, optimal_alphas
from wifiadapt.policy.experts import Experts, Tuning
from wifiadapt.policy.hardware import Radio
from wifiadapt.policy.holding import keep_hold
from wifiadapt.policy.rhythm import Rhythm
from wifiadapt.policy.types import Belief, Decision, Observation

HORIZON = 50
FORGETTING = 0.01
SHORTEST_SILENCE_S = 0.1
# So that the 100 ms between the samples of a counter recording is never a silence.
ROUNDING_S = 1e-4
# How unpunctual a periodic sender may be, on top of the wait for a beacon.
JITTER_S = 0.05

# While the radio's own timer keeps the hold, a look serves only to learn.
LEARNING_LOOK_S = 0.7
# Traffic that has gone on for a while is looked at after this share of that while.
BUSY_LOOK_SHARE = 0.1
RAREST_LOOK_S = 2.0


class RadioPolicy:
    """Learns from each silence how long to stay awake after a packet, and how often to poll."""

    def __init__(self, config: Config, radio: Radio, tuning: Tuning | None = None) -> None:
        self._radio, self._gamma, self._tuning = radio, config.gamma, tuning or Tuning()
        self._experts = experts = Experts(config, radio, self._tuning)
        # Rates above 1/2 bet against the expert that has just done best, which only adds toggles.
        alphas = [alpha for alpha in optimal_alphas(1 / (2 * HORIZON)) if alpha <= 0.5]
        self._learner = LearnAlpha(
            len(experts.prior), alphas, forgetting=FORGETTING, prior=experts.prior
        )
        self._shortest_silence_s = min(SHORTEST_SILENCE_S, experts.holds_s[0]) + ROUNDING_S
        self._choose()
        self.interrupt()

    def interrupt(self) -> None:
        self._last_packet = -math.inf
        self._busy_since = math.inf
        self._rhythm = Rhythm()

    def step(self, observation: Observation) -> Decision:
        now = observation.now
        if observation.overflowed:
            self._last_packet, self._busy_since = now, min(self._busy_since, now)
        elif observation.packets:
            self._learn(observation)
        decision = keep_hold(self._radio, self._hold_s, self._beacons, self._last_packet, now)
        if decision.wake_on_traffic:
            return self._meet_rhythm(decision, now)
        look_s = min(BUSY_LOOK_SHARE * (self._last_packet - self._busy_since), RAREST_LOOK_S)
        if decision.setting.power_save:
            wake_at = max(self._last_packet + self._hold_s, now + LEARNING_LOOK_S, now + look_s)
        else:
            wake_at = max(decision.wake_at, now + look_s)
        return Decision(decision.setting, decision.reason, wake_at)

    def belief(self) -> Belief:
        experts = self._experts
        by_hold = self._learner.weights.reshape(len(experts.holds_s), -1).sum(axis=1).tolist()
        return Belief(
            list(zip([f"{hold_s:g} s" for hold_s in experts.holds_s], by_hold, strict=True)),
            self._learner.alpha,
            self._hold_s,
            experts.requested_polling_ms[self._beacons],
        )

    def _learn(self, observation: Observation) -> None:
        last, shortest_s, learned = self._last_packet, self._shortest_silence_s, False
        for time, inbound, _ in observation.packets:
            silence_s, last = time - last, time
            if silence_s <= shortest_s:
                continue
            if silence_s > self._hold_s:
                self._busy_since = time
            if silence_s < math.inf:
                met = self._rhythm.note(silence_s, inbound, self._slack_s) and self._rhythm_pays
                self._learner.update(self._experts.losses(silence_s, inbound and not met))
                learned = True
        self._last_packet = last
        if learned:
            self._choose()

    def _choose(self) -> None:
        self._hold_s, self._beacons = self._experts.median(self._learner.weights)
        polling_s = self._beacons * self._radio.beacon_s
        # A packet that met a dozing radio was seen up to one polling time late.
        self._slack_s = polling_s + JITTER_S
        early_wake_cost_s = self._slack_s + self._tuning.toggle_charge_s
        self._rhythm_pays = self._gamma * polling_s / 2 > early_wake_cost_s

    def _meet_rhythm(self, dozing: Decision, now: float) -> Decision:
        """Break a doze around the time at which periodic traffic is due."""
        period_s = self._rhythm.period_s
        if period_s is None or not self._rhythm_pays:
            return dozing
        due = self._last_packet + period_s
        if now < due - self._slack_s:
            reason = f"dozing until traffic that comes after {period_s:.1f} s of silence is due"
            return Decision(dozing.setting, reason, due - self._slack_s, wake_on_traffic=True)
        if now < due + self._slack_s:
            reason = f"awake for traffic that comes after {period_s:.1f} s of silence"
            awake = dozing.setting._replace(power_save=False)
            return Decision(awake, reason, due + self._slack_s, wake_on_traffic=True)
        return dozing
