"""One contender steering the radio model through a stream of packets."""

from collections.abc import Callable, Iterable
from typing import Protocol

import numpy as np

from wifiadapt.config import Config
from wifiadapt.core.modes import Orders
from wifiadapt.core.steering import Steering, learning_policy
from wifiadapt.policy.base import Policy
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.prices import ACTION_S, WAKE_S
from wifiadapt.radio.types import NEVER, Decision, Link, Observation, Setting
from wifiadapt.replay.radio_model import RadioModel
from wifiadapt.replay.score import Score, delay_percentiles

# Time, whether inbound, bytes, whether unicast, flow.
Event = tuple[float, bool, int, bool, int]
DecisionListener = Callable[[Policy, Observation, Decision], None]

# A contender that has woken twice this often in one silence is taken to go on as in the second
# half. For the busiest baseline that is after half an hour.
_STEADY_WAKES = 2000


class Contender(Protocol):
    """Anything that can steer the model. Each decision is carried out."""

    def step(self, observation: Observation) -> Decision: ...


class Steered:
    """The service's own core, past the owner's window, on a radio that does as it is told."""

    found = True

    def __init__(
        self,
        config: Config,
        radio: Radio,
        make_policy: Callable[[Config, Radio], Policy] = learning_policy,
        on_decision: DecisionListener | None = None,
    ) -> None:
        self.radio, self.reported = radio, Setting(power_save=True)
        self.on_decision = on_decision
        self._core = Steering(self, Orders(config, "adapt"), 0.0, make_policy=make_policy)
        self._core.link_read(Link("recorded", bytes(6), radio.beacon_s, radio.dtim), 0.0)

    @property
    def policy(self) -> Policy:
        return self._core.policy

    def step(self, observation: Observation) -> Decision:
        core, now = self._core, observation.now
        if core.check_due(now):
            core.checked(now)
        decision = core.step(observation)
        self.reported = decision.setting or self.reported
        core.done(now, frame_sent=True)
        if self.on_decision:
            self.on_decision(core.policy, observation, decision)
        return decision


class Simulation:
    """Wakes the contender as the service would. It sees only what was delivered."""

    def __init__(self, contender: Contender, radio: Radio) -> None:
        self._contender = contender
        self._decision = contender.step(Observation(0.0))
        self.model = RadioModel(radio, self._decision.setting or Setting(power_save=True))
        self._group_rx_bytes = self._group_frames = self._inbound_packets = 0
        self._wakes = self._toggles = self._frames = self._writes = 0
        # What was not played of long silences, and what it adds to each of `_totals`.
        self._skipped_s, self._skipped = 0.0, np.zeros(5)

    def play(self, events: Iterable[Event]) -> None:
        """Play the next stretch of the recording."""
        model = self.model
        for time, inbound, size, unicast, flow in events:
            time -= self._skipped_s
            if time > self._decision.wake_at or time > model.fetch_at:
                time = self._run_until(time)
            if unicast:
                self._inbound_packets += inbound
                model.offer(time, inbound, size, flow)
                if self._decision.wake_on_traffic and model.delivered:
                    self._wake(time)
            else:
                self._group_frames += 1
                self._group_rx_bytes += size * inbound
        if self._decision.wake_at == NEVER:
            model.delivered.clear()  # a fixed setting will never look at them

    def finish(self, duration_s: float) -> Score:
        """Let the time run out, and score the run."""
        end = self._run_until(duration_s - self._skipped_s)
        self.model.wake(end)
        per_s = (self._totals(end) + self._skipped) / duration_s
        saved, wakes, toggles, frames, writes = per_s.tolist()
        return Score(
            energy=1 - saved + WAKE_S * wakes + ACTION_S * (toggles + frames + writes),
            waiting_ms_per_s=self.model.waiting_s * 1000 / duration_s,
            toggles_per_min=toggles * 60,
            frames_per_min=frames * 60,
            wakes_per_s=wakes,
            delay_ms=delay_percentiles(self.model.delays_ms, self._inbound_packets),
        )

    def _totals(self, time: float) -> "np.typing.NDArray[np.float64]":
        counts = self._wakes, self._toggles, self._frames, self._writes
        return np.array([self.model.saved_s(time), *counts])

    def _run_until(self, time: float) -> float:
        """Returns that time, less whatever was skipped on the way."""
        model, wakes = self.model, 0
        while (due := min(model.fetch_at, self._decision.wake_at)) < time:
            if due == model.fetch_at:
                model.wake(due)
                if not self._decision.wake_on_traffic:
                    continue
            self._wake(due)
            wakes += 1
            if wakes == _STEADY_WAKES:
                steady_from, before = due, self._totals(due)
            elif wakes == 2 * _STEADY_WAKES:
                repeats = (time - due) // (due - steady_from)
                self._skipped += repeats * (self._totals(due) - before)
                self._skipped_s += repeats * (due - steady_from)
                time -= repeats * (due - steady_from)
        return time

    def _wake(self, now: float) -> None:
        model = self.model
        packets, rx_bytes = model.delivered, self._group_rx_bytes
        if packets:
            rx_bytes += sum([size for _, inbound, size in packets if inbound])
        observation = Observation(now, packets, rx_bytes, self._group_frames + len(packets))
        model.delivered, self._group_rx_bytes, self._group_frames = [], 0, 0
        self._wakes += 1
        decision = self._decision = self._contender.step(observation)
        setting, before = decision.setting, model.setting
        if setting and setting != before:
            self._toggles += setting.dozes != before.dozes
            self._writes += setting.timer_ms != before.timer_ms
            self._writes += setting.listen_beacons != before.listen_beacons
            model.apply(model.radio, setting, now)
        if decision.frame:
            self._frames += 1
            model.wake(now)
        if decision.wake_on_traffic and model.delivered:
            self._wake(now)  # waking the radio fetched something
