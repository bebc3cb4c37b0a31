"""The default policy: Learn-α over holds and forecasters, charged what each silence would cost."""

from functools import lru_cache

from wifiadapt.config import Config
from wifiadapt.policy.base import Policy
from wifiadapt.policy.forecast.contexts import context_of
from wifiadapt.policy.forecast.costs import Costs
from wifiadapt.policy.forecast.cues import Cues
from wifiadapt.policy.forecast.experts import Experts
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.policy.forecast.lag import Appointment
from wifiadapt.policy.forecast.polling import Polling
from wifiadapt.policy.forecast.senders import Senders
from wifiadapt.policy.forecast.slots import Slots
from wifiadapt.policy.types import Belief, Plan
from wifiadapt.radio.hardware import USUAL_TIMER_S, Radio
from wifiadapt.radio.types import NEVER, Observation

# So that the 100 ms between the samples of a counter recording is never a silence.
ROUNDING_S = 1e-4
# A packet that comes this soon after a frame was waiting at the access point.
FETCH_S = 0.005
# An appointment that is less sure may have met its packet by luck, so the contexts learn of it.
SURE_CHANCE = 0.6
# So they do if it opened within this share of the silence: a hold costs little more, and is surer.
LEAST_DOZE_SHARE = 0.3


class RadioPolicy(Policy):
    """Learns from each silence when to be awake in the next, and how often to poll."""

    def __init__(self, config: Config, radio: Radio, fitted: Fitted | None = None) -> None:
        self._fitted = fitted or Fitted()
        self._experts = Experts(self._slots_for(config, radio), self._fitted)
        self._polling = Polling(config, radio)
        self._senders, self._cues, self._network = Senders(), Cues(), ""
        self._ending, self._burst_packets, self._began_inbound = (0, 0), 0, False
        self._last_packet = self._planned_at = self._plan_lapses_at = -NEVER
        self._listening = self._consulted = False
        self._cued: list[Appointment] = []
        self._plan = Plan("")
        self.retune(config, radio)

    def retune(self, config: Config, radio: Radio) -> None:
        slots, before = self._slots_for(config, radio), self._experts.slots
        if (slots.holds_s, slots.timer_s) != (before.holds_s, before.timer_s):
            self._experts = Experts(slots, self._fitted)
        self._polling.retune(config, radio)
        self._costs_by_beacons = {
            beacons: Costs(slots, radio, config.gamma, beacons, self._fitted)
            for beacons in self._polling.choices
        }
        self._consult()
        self._make_plan(self._planned_at)
        self._plan_lapses_at = -NEVER

    def interrupt(self, network: str) -> None:
        if network != self._network:
            self._senders, self._cues, self._network = Senders(), Cues(), network
            self._experts.contexts.forget_bursts()
        self._lose_track()

    def step(self, observation: Observation) -> Plan:
        now = observation.now
        if observation.overflowed:
            self._lose_track()
        elif not observation.packets and now < self._plan_lapses_at:
            return self._plan
        if not self._listening:
            self._listening = True
            self._senders.skip_to(now)
        if observation.overflowed:
            self._last_packet = now
        else:
            self._hear(observation)
        self._make_plan(now)
        return self._plan

    def belief(self) -> Belief:
        experts, expects = self._experts, None
        if experts.keep_appointments:
            cued = [each for each in self._cued if each.end > self._planned_at]
            expects = _in_words(self._senders.bookings(self._costs).appointments, cued)
        weights = list(zip(experts.labels, experts.weights.tolist(), strict=True))
        alpha = experts.learner.alpha
        return Belief(weights, alpha, self._plan.hold_s, self._polling.requested_ms, expects)

    def _slots_for(self, config: Config, radio: Radio) -> Slots:
        # Holds within a timer that cannot be changed are all the same.
        least_s = 0 if radio.tunable else radio.timer_s
        holds_s = sorted({max(ms / 1000, least_s) for ms in config.hold_times_ms})
        return Slots(holds_s, least_s or USUAL_TIMER_S, self._fitted)

    def _lose_track(self) -> None:
        self._last_packet = self._plan_lapses_at = -NEVER
        self._listening = self._consulted = False
        self._cues.lose_track()

    def _hear(self, observation: Observation) -> None:
        shortest_s = self._experts.slots.shortest_silence_s + ROUNDING_S
        senders = self._senders
        for time, inbound, size in observation.packets:
            if time - self._last_packet > shortest_s:
                if self._last_packet > -NEVER:
                    self._learn(time, inbound, size)
                elif inbound:
                    senders.heard_after_silence(time, size, self._costs.polling_s)
                self._ending, self._burst_packets, self._began_inbound = (0, 0), 0, inbound
            elif inbound and time >= senders.next_from:
                senders.heard_in_burst(time, size)
            self._ending = self._ending[1], size if inbound else -size
            self._burst_packets += 1
            self._last_packet, self._consulted = time, False

    def _consult(self) -> None:
        """Ask the experts about the silence that may now begin."""
        self._costs = costs = self._costs_by_beacons[self._polling.beacons]
        self._context = context_of(self._began_inbound, self._burst_packets, *self._ending)
        self._shape = self._experts.vote(self._context, costs)
        self._cued = self._cues.appointments(self._context[-1], self._last_packet, costs)
        self._consulted = True

    def _learn(self, time: float, inbound: bool, size: int) -> None:
        """One round: this packet has ended a silence."""
        if not self._consulted:
            self._consult()
        experts, costs, last = self._experts, self._costs, self._last_packet
        hold_ends = last + self._plan.hold_s
        doubt_s = self._doubt_s(time, hold_ends) if inbound else 0
        outcome = left = experts.slots.outcome(time - last, inbound, doubt_s)

        self._senders.pass_time(last)
        kept_s, met_from, met_chance = 0.0, NEVER, 0.0
        for start, end, chance, _ in self._senders.bookings(costs).appointments + self._cued:
            if start < time:
                if (beyond_hold_s := min(end, time) - max(start, hold_ends)) > 0:
                    kept_s += costs.waking_s + costs.awake_price * beyond_hold_s
                if inbound and time <= end:
                    met_from, met_chance = min(met_from, start), max(met_chance, chance)
        if met_chance:
            # So a heartbeat does not teach the forecasters to hold.
            left = experts.slots.outcome(met_from - last, inbound=False)

        losses = experts.charge(outcome, left, kept_s, costs)
        foretold = met_chance > SURE_CHANCE and met_from - last > LEAST_DOZE_SHARE * (time - last)
        lesson = left if foretold else outcome
        experts.contexts.learn(self._context, lesson, costs.patience)
        self._polling.learn(time - hold_ends, waited=doubt_s > 0)
        self._cues.burst_ended(self._context[-1], last, self._cued)
        # A cue that also foretold a regular sender's packet would only add windows that miss.
        if inbound and not self._senders.heard_after_silence(time, size, doubt_s):
            self._cues.heard_after_silence(time, doubt_s, doubt_s > 0 and not met_chance)
        if self.on_round:
            weights, alpha = experts.weights.tolist(), experts.learner.alpha
            self.on_round(time, experts.labels, losses.tolist(), weights, alpha)

    def _doubt_s(self, time: float, hold_ends: float) -> float:
        """How long a packet that was delivered then may have waited, under the plan in force."""
        timer_s, dozed_at = self._experts.slots.timer_s, hold_ends
        for start, end in self._plan.windows:
            if start + FETCH_S < time:
                dozed_at = max(dozed_at, end, start + timer_s)
        longest_s = self._costs.polling_s
        for start, end in self._plan.glances:
            if start + FETCH_S < time < end:
                longest_s = min(longest_s, timer_s / 2)
        return min(max(time - dozed_at, 0), longest_s)

    def _make_plan(self, now: float) -> None:
        if not self._consulted:
            self._consult()
        experts, costs, last = self._experts, self._costs, self._last_packet
        hold_s, windows, glances = self._shape
        windows = [(last + start, last + end) for start, end in windows] if windows else []
        glances = [(last + start, last + end) for start, end in glances] if glances else []
        # A packet that is late may still be waiting for the next poll.
        self._senders.pass_time(now - costs.polling_s)
        ask_at = NEVER
        if experts.keep_appointments:
            regular, overdue_at = self._senders.bookings(costs)
            ask_at = overdue_at + costs.polling_s + ROUNDING_S
            windows += [each[:2] for each in regular + self._cued]
            windows.sort()

        if now < (until := last + hold_s):
            reason = _holding(hold_s)
        elif now < (until := max([end for _, end in windows + glances], default=now)):
            reason = "waking only when a packet is expected"
        else:
            reason, until = "dozing: the link is silent", NEVER
        self._plan = Plan(reason, hold_s, windows, self._polling.beacons, True, ask_at, glances)
        self._planned_at, self._plan_lapses_at = now, min(until, ask_at)


@lru_cache(maxsize=256)
def _holding(hold_s: float) -> str:
    return f"staying awake for {round(hold_s, 2):g} s after the last packet"


def _in_words(regular: list[Appointment], cued: list[Appointment]) -> str | None:
    if periods := _sure_lags(regular):
        senders = "a regular sender" if len(periods) == 1 else "regular senders"
        return f"waking {' and '.join(f'each {period} s' for period in periods)} for {senders}"
    if lags := _sure_lags(cued):
        return f"waking for a packet that tends to follow this traffic after {lags[0]} s"
    return None


def _sure_lags(appointments: list[Appointment]) -> list[str]:
    lags_s = sorted(each.lag_s for each in appointments if each.chance > SURE_CHANCE)
    return [f"{round(lag_s, 1 if lag_s < 10 else 0):g}" for lag_s in lags_s]
