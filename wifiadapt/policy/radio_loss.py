"""The default policy: Learn-α over holds, each charged what a silence would have cost it."""

import math

from wifiadapt.config import Config
from wifiadapt.learning import LearnAlpha, optimal_alphas
from wifiadapt.policy.experts import Experts, Tuning
from wifiadapt.policy.hardware import Radio
from wifiadapt.policy.prices import ACTION_S, WAKE_S
from wifiadapt.policy.rhythm import Rhythm
from wifiadapt.policy.types import Belief, Observation, Plan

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
        self._tuning = tuning or Tuning()
        self._experts = Experts(config, radio, self._tuning)
        self._start_learning()
        self.retune(config, radio)
        self.interrupt("")

    def retune(self, config: Config, radio: Radio) -> None:
        before, self._radio, self._gamma = self._experts, radio, config.gamma
        self._experts = experts = Experts(config, radio, self._tuning)
        if (experts.holds_s, len(experts.beacons)) != (before.holds_s, len(before.beacons)):
            self._start_learning()
        self._shortest_silence_s = min(SHORTEST_SILENCE_S, experts.holds_s[0]) + ROUNDING_S
        self._choose()

    def interrupt(self, network: str) -> None:
        self._last_packet = -math.inf
        self._busy_since = math.inf
        self._rhythm = Rhythm()

    def step(self, observation: Observation) -> Plan:
        now = observation.now
        if observation.overflowed:
            self._last_packet, self._busy_since = now, min(self._busy_since, now)
        elif observation.packets:
            self._learn(observation)
        look_s = min(BUSY_LOOK_SHARE * (self._last_packet - self._busy_since), RAREST_LOOK_S)
        windows, period_s = [], self._rhythm.period_s
        reason = "dozing: the link is silent"
        if period_s is not None and self._rhythm_pays:
            due = self._last_packet + period_s
            if now < due + self._slack_s:
                windows.append((due - self._slack_s, due + self._slack_s))
                reason = f"waking for traffic that comes after {period_s:.1f} s of silence"
        if now < self._last_packet + self._hold_s:
            reason = f"staying awake for {self._hold_s:g} s after the last packet"
        return Plan(reason, self._hold_s, windows, self._beacons, max(look_s, LEARNING_LOOK_S))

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
        early_wake_cost_s = 2 * (self._slack_s + WAKE_S + ACTION_S)
        self._rhythm_pays = self._gamma * polling_s / 2 > early_wake_cost_s

    def _start_learning(self) -> None:
        prior = self._experts.prior
        # Rates above 1/2 bet against the expert that has just done best.
        alphas = [alpha for alpha in optimal_alphas(1 / (2 * HORIZON)) if alpha <= 0.5]
        self._learner = LearnAlpha(len(prior), alphas, forgetting=FORGETTING, prior=prior)
