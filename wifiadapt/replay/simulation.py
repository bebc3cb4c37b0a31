"""One contender steering the radio model through a stream of packets."""

from collections.abc import Iterable

import numpy as np

from wifiadapt.core.actuator import STREAM_S
from wifiadapt.core.agenda import Agenda
from wifiadapt.radio.awake import ROUNDING_S
from wifiadapt.radio.hardware import USUAL_TIMER_S, Radio
from wifiadapt.radio.prices import ACTION_S, WAKE_S
from wifiadapt.radio.types import NEVER, Means, Observation, Setting
from wifiadapt.replay.contender import Contender
from wifiadapt.replay.radio_model import RadioModel
from wifiadapt.replay.score import Score, delay_percentiles

# Time, whether inbound, bytes, whether unicast, flow.
Event = tuple[float, bool, int, bool, int]

# A long silence is not played to its end. After twice this many steps in one, the contender is
# taken to go on as it did in the second half of them. The busiest baseline gets there in half an
# hour.
_STEADY_STEPS = 2000


class Simulation:
    """Wakes the contender as the service would. It sees only what was delivered.

    `sampled` says that the packets stand for the samples of a counter recording.
    """

    def __init__(self, contender: Contender, radio: Radio, sampled: bool = False) -> None:
        self._contender, self._sampled = contender, sampled
        decision = contender.step(Observation(0.0))
        self._agenda, self._decision = Agenda(decision, 0.0), decision
        self.model = RadioModel(radio, decision.setting or Setting(power_save=True))
        self._broadcast_bytes = self._broadcasts = self._inbound_packets = 0
        self._wakes = self._toggles = self._frames = self._writes = 0
        self._woke_at, self._noticed_at = 0.0, -NEVER
        # What was not played of long silences, and what it adds to each of `_totals`.
        self._skipped_s, self._skipped = 0.0, np.zeros(5)

    def play(self, events: Iterable[Event]) -> None:
        """Play the next stretch of the recording."""
        model, agenda = self.model, self._agenda
        for time, inbound, size, unicast, flow in events:
            time -= self._skipped_s
            if time > agenda.due or time > model.fetch_at:
                if self._sampled and unicast and self._continues_burst(time):
                    self._add_up_step(time)
                else:
                    time = self.run_until(time)
            if unicast:
                self._inbound_packets += inbound
                model.offer(time, inbound, size, flow)
                if agenda.heeding and model.delivered:
                    self._notice_packet(time)
            else:
                self._broadcasts += 1
                self._broadcast_bytes += size * inbound
        if agenda.step_at == NEVER:
            model.delivered.clear()  # a fixed setting will never look at them

    def finish(self, duration_s: float) -> Score:
        """Let the time run out, and score the run."""
        end = self.run_until(duration_s - self._skipped_s)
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

    def run_until(self, time: float) -> float:
        """Play a silence. Returns the time of its end, less whatever was skipped on the way."""
        model, agenda, steps = self.model, self._agenda, 0
        while (due := agenda.due if agenda.due < model.fetch_at else model.fetch_at) < time:
            if due == model.fetch_at:
                model.wake(due)
            elif due < agenda.step_at:
                self._send_frames(due, min(time, agenda.step_at))
            else:
                self._step(due)
                steps += 1
                if steps == _STEADY_STEPS:
                    steady_from, before = due, self._totals(due)
                elif steps == 2 * _STEADY_STEPS:
                    repeats = (time - due) // (due - steady_from)
                    self._skipped += repeats * (self._totals(due) - before)
                    self._skipped_s += repeats * (due - steady_from)
                    time -= repeats * (due - steady_from)
            if agenda.heeding and model.delivered:
                self._notice_packet(due)
        return time

    def _totals(self, time: float) -> "np.typing.NDArray[np.float64]":
        counts = self._wakes, self._toggles, self._frames, self._writes
        return np.array([self.model.saved_s(time), *counts])

    def _continues_burst(self, time: float) -> bool:
        """Whether a sample comes before a young burst has ended, and while its step is pending."""
        return (
            time - self.model.stirred_at < USUAL_TIMER_S + ROUNDING_S
            and time < self._noticed_at + STREAM_S
        )

    def _add_up_step(self, time: float) -> None:
        """Charge for the step between two busy samples, and put it off until after the second.

        Samples are a whole timer apart, so the core would be stepped for each. All that it could do
        is send one frame, since the next sample starts the timer again. It is charged for that
        frame if its last decision had a hold.
        """
        self._wakes += 2
        self._frames += self._decision.means is Means.FRAMES
        self._agenda.due = self._agenda.step_at = time + self._decision.step_after_packet_s

    def _notice_packet(self, now: float) -> None:
        if self._agenda.watching:
            self._wakes, self._woke_at = self._wakes + 1, now
        self._agenda.packet_came(now)
        self._noticed_at = now
        if self._agenda.due <= now:
            self._step(now)

    def _send_frames(self, now: float, until: float) -> None:
        """Add up a train without playing each frame. One that fetches a packet is its last."""
        model = self.model
        _, gap_s, count = train = self._agenda.take_frames(
            until if model.fetch_at == NEVER else now
        )
        model.wake(now)
        if count > 1:
            model.stir(now, now + (count - 1) * gap_s)
        self._frames += count
        self._wakes += count - (now == self._woke_at)
        self._contender.frames_sent(train)

    def _step(self, now: float) -> None:
        model = self.model
        packets, rx_bytes, model.delivered = model.delivered, self._broadcast_bytes, []
        for _, inbound, size in packets:
            rx_bytes += size * inbound
        decision = self._contender.step(Observation(now, packets, rx_bytes, self._broadcasts))
        self._broadcast_bytes = self._broadcasts = 0
        self._wakes, self._woke_at = self._wakes + (now != self._woke_at), now
        self._agenda.follow(decision, now)
        self._noticed_at, self._decision = -NEVER, decision
        setting, before = decision.setting, model.setting
        if setting and setting != before:
            self._toggles += setting.dozes != before.dozes
            self._writes += setting.timer_ms != before.timer_ms
            self._writes += setting.listen_beacons != before.listen_beacons
            model.apply(model.radio, setting, now)
