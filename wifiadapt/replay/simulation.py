"""One policy steering the radio model through a stream of packets."""

from collections.abc import Callable, Iterable

from wifiadapt.policy.hardware import Radio
from wifiadapt.policy.types import NEVER, Decision, Observation, Policy
from wifiadapt.replay.radio_model import RadioModel
from wifiadapt.replay.score import Score, delay_percentiles

# Time, whether inbound, bytes, whether unicast, flow.
Event = tuple[float, bool, int, bool, int]


class Watched:
    """A policy whose every decision is also shown to an onlooker."""

    def __init__(self, policy: Policy, onlooker: Callable[[Observation, Decision], None]) -> None:
        self._policy = policy
        self._onlooker = onlooker

    def step(self, observation: Observation) -> Decision:
        decision = self._policy.step(observation)
        self._onlooker(observation, decision)
        return decision


class Simulation:
    """Wakes the policy as the service would. The policy sees only what was delivered."""

    def __init__(self, policy: Policy, radio: Radio) -> None:
        self._policy = policy
        self._decision = self._policy.step(Observation(0.0))
        self.model = RadioModel(radio, self._decision.setting)
        self._group_rx_bytes = 0
        self._group_frames = 0
        self._inbound_packets = 0
        self._wakes = 0

    def play(self, events: Iterable[Event]) -> None:
        """Play the next stretch of the recording."""
        model = self.model
        for time, inbound, size, unicast, flow in events:
            if time > self._decision.wake_at or time > model.fetch_at:
                self._run_until(time)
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
        self._run_until(duration_s)
        model = self.model
        model.wake(duration_s)
        return Score(
            energy=model.energy(duration_s),
            waiting_ms_per_s=model.waiting_s * 1000 / duration_s,
            toggles_per_min=model.toggles * 60 / duration_s,
            wakes_per_s=self._wakes / duration_s,
            delay_ms=delay_percentiles(model.delays_ms, self._inbound_packets),
        )

    def _run_until(self, time: float) -> None:
        model = self.model
        while (due := min(model.fetch_at, self._decision.wake_at)) < time:
            if due == model.fetch_at:
                model.wake(due)
                if not self._decision.wake_on_traffic:
                    continue
            self._wake(due)

    def _wake(self, now: float) -> None:
        model = self.model
        packets, model.delivered = model.delivered, []
        rx_bytes = self._group_rx_bytes + sum([size for _, inbound, size in packets if inbound])
        frames = self._group_frames + len(packets)
        self._group_rx_bytes = self._group_frames = 0
        self._wakes += 1
        self._decision = self._policy.step(Observation(now, packets, rx_bytes, frames))
        if self._decision.setting != model.setting:
            model.apply(self._decision.setting, now)
            if self._decision.wake_on_traffic and model.delivered:
                self._wake(now)  # waking the radio fetched something
