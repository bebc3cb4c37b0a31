"""The default policy: Learn-α over holds and forecasters, charged what each silence would cost."""

from functools import lru_cache

from wifiadapt.config import Config
from wifiadapt.policy.base import Policy
from wifiadapt.policy.forecast.contexts import context_of
from wifiadapt.policy.forecast.costs import Costs
from wifiadapt.policy.forecast.cues import Cues
from wifiadapt.policy.forecast.experts import Experts
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.policy.forecast.lag import SURE_CHANCE, Appointment
from wifiadapt.policy.forecast.polling import Polling
from wifiadapt.policy.forecast.senders import Senders
from wifiadapt.policy.forecast.slots import SHORTEST_SILENCE_S, Slots
from wifiadapt.policy.types import Belief, Plan
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import NEVER, Observation

# Added to the shortest silence, so that the 100 ms between the samples of a counter recording
# never counts as one.
_ROUNDING_S = 1e-4
# An appointment whose window opens within this first share of the silence leaves the radio little
# time to doze. A hold would cost hardly more and be surer, so the contexts are still told of the
# packet, and may come to propose one.
_LEAST_DOZE_SHARE = 0.3


class RadioPolicy(Policy):
    """Learns from each silence when to be awake in the next, and how often to poll."""

    def __init__(self, config: Config, radio: Radio, fitted: Fitted | None = None) -> None:
        self._fitted = fitted or Fitted()
        self._experts = Experts(self._slots_for(config, radio), self._fitted)
        self._polling = Polling(config, radio)
        self._senders, self._cues, self._network = Senders(), Cues(), ""
        self._ending, self._burst_packets, self._began_inbound = (0, 0), 0, False
        self._last_packet = self._planned_at = -NEVER
        self._cued: list[Appointment] = []
        self.retune(config, radio)

    def retune(self, config: Config, radio: Radio) -> None:
        slots, before = self._slots_for(config, radio), self._experts.slots
        if (slots.holds_s, slots.timer_s) != (before.holds_s, before.timer_s):
            self._experts = Experts(slots, self._fitted)
        self._polling.retune(config, radio)
        self._costs_by_beacons = {
            beacons: Costs(slots, radio, config, beacons, self._fitted)
            for beacons in self._polling.choices
        }
        self._consult()

    def interrupt(self, network: str) -> None:
        if network != self._network:
            self._senders, self._cues, self._network = Senders(), Cues(), network
            self._experts.contexts.forget_bursts()
        self._lose_track(-NEVER)

    def step(self, observation: Observation) -> Plan:
        if observation.overflowed:
            self._lose_track(observation.now)
        elif observation.packets:
            self._hear(observation)
        self._planned_at, costs = observation.now, self._costs
        # A packet that is late may still be waiting for the next poll.
        self._senders.pass_time(observation.now - costs.polling_s)
        regular, overdue_at = self._senders.bookings(costs)
        windows = sorted([each[:2] for each in regular + self._cued])
        ask_at = overdue_at + costs.polling_s + _ROUNDING_S
        return Plan(
            _reason(self._hold_s), self._hold_s, windows, self._polling.beacons, True, ask_at
        )

    def belief(self) -> Belief:
        experts = self._experts
        cued = [each for each in self._cued if each.end > self._planned_at]
        expects = _in_words(self._senders.bookings(self._costs).appointments, cued)
        weights = list(zip(experts.labels, experts.weights, strict=True))
        alpha = experts.learner.alpha
        return Belief(weights, alpha, self._hold_s, self._polling.requested_ms, expects)

    def _slots_for(self, config: Config, radio: Radio) -> Slots:
        # Holds that end within the timer are all the same.
        holds_s = sorted({max(ms / 1000, radio.timer_s) for ms in config.hold_times_ms})
        return Slots(holds_s, radio.timer_s, self._fitted.blur)

    def _lose_track(self, last_packet: float) -> None:
        """Packets have gone unseen, so nothing is known of the silences among them."""
        self._last_packet, self._cued = last_packet, []
        self._cues.lose_track()

    def _hear(self, observation: Observation) -> None:
        """Learn from each silence among these packets, and then prepare for the next."""
        senders, (before, last), consulted = self._senders, self._ending, True
        for time, inbound, size in observation.packets:
            if time - self._last_packet > SHORTEST_SILENCE_S + _ROUNDING_S:
                if not consulted:
                    self._ending = before, last
                    self._consult()
                if self._last_packet > -NEVER:
                    self._learn(time, inbound, size, observation.waits.get(time, 0))
                last, self._burst_packets, self._began_inbound = 0, 0, inbound
            elif inbound and time >= senders.next_from:
                senders.heard_in_burst(time, size)
            before, last, consulted = last, size if inbound else -size, False
            self._burst_packets += 1
            self._last_packet = time
        self._ending = before, last
        self._consult()

    def _consult(self) -> None:
        """Ask the experts and the cues about the silence that may now begin."""
        self._costs = costs = self._costs_by_beacons[self._polling.beacons]
        self._context = context_of(self._began_inbound, self._burst_packets, *self._ending)
        self._hold_s = self._experts.vote(self._context, costs)
        self._cued = self._cues.appointments(self._context[-1], self._last_packet, costs)

    def _learn(self, time: float, inbound: bool, size: int, doubt_s: float) -> None:
        """One round: this packet has ended a silence. It may have waited for up to `doubt_s`."""
        experts, costs, last = self._experts, self._costs, self._last_packet
        met: list[Appointment] = []
        if inbound:
            self._senders.pass_time(last)
            booked = self._senders.bookings(costs).appointments + self._cued
            met = [each for each in booked if each.start < time <= each.end]
        # The fixed holds are charged for the `outcome`, and the forecasters for what is `left` of
        # it beside the appointments. The contexts learn the `lesson`, which is one of those two.
        outcome = left = lesson = experts.slots.outcome(time - last, inbound)
        if met:
            # Count the silence as having ended, with no wait, when the window opened. Otherwise a
            # heartbeat would teach the forecasters to stay awake from each beat to the next.
            opened_s = min(met).start - last
            left = experts.slots.outcome(opened_s, inbound=False)
            sure = any(each.chance > SURE_CHANCE for each in met)
            if sure and opened_s > _LEAST_DOZE_SHARE * (time - last):
                lesson = left
        losses = experts.charge(outcome, left, costs)
        experts.contexts.learn(self._context, lesson, costs.patience)
        self._polling.learn(time - last - self._hold_s, waited=inbound and doubt_s > 0)
        self._cues.burst_ended(self._context[-1], last, self._cued)
        # A cue that also foretold a punctual sender's packet would only add windows that miss.
        if inbound and not self._senders.heard_after_silence(time, size, doubt_s):
            self._cues.heard_after_silence(time, doubt_s, doubt_s > 0 and not met)
        if self.on_round:
            alpha = experts.learner.alpha
            self.on_round(time, experts.labels, losses, experts.weights, alpha)


@lru_cache(maxsize=256)
def _reason(hold_s: float) -> str:
    return f"staying awake for {round(hold_s, 2):g} s after the last packet"


def _in_words(regular: list[Appointment], cued: list[Appointment]) -> str | None:
    if periods := _sure_lags(regular):
        senders = "a regular sender" if len(periods) == 1 else "regular senders"
        return f"waking {' and '.join(f'each {period:g} s' for period in periods)} for {senders}"
    if lags := _sure_lags(cued):
        return f"waking for a packet that tends to follow this traffic after {lags[0]:g} s"
    return None


def _sure_lags(appointments: list[Appointment]) -> list[float]:
    lags_s = (each.lag_s for each in appointments if each.chance > SURE_CHANCE)
    return sorted({round(lag_s, 1 if lag_s < 10 else 0) for lag_s in lags_s})
